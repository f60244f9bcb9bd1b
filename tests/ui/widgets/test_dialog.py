from auditor.errors import InputError
from auditor.ui.widgets.basics import Text
from auditor.ui.widgets.dialog import Dialog


def test_a_long_error_is_shown_whole(qtbot):
    def save():
        raise InputError("That can't be saved, for a reason that takes a while to give. " * 6)

    qtbot.addWidget(parent := Text())
    dialog = Dialog(parent, "Title", Text("Some words. " * 20, wrap=True), save=save)
    dialog.open()
    dialog.accept()
    qtbot.wait(1)
    assert dialog.error.height() >= dialog.error.heightForWidth(dialog.error.width())
    dialog.reject()
