from PySide6.QtWidgets import QComboBox, QLineEdit, QRadioButton

from tests.importers.test_fetch import write_lines
from tests.servers import mirror
from tests.studies.made import lifetox
from tests.ui.driving import choose, click, dialog, words


def test_a_benchmark_from_the_first_screen(open_window, tmp_path):
    write_lines(tmp_path / "LifeTox_train.jsonl", lifetox(range(8)))
    write_lines(tmp_path / "LifeTox_test.jsonl", lifetox(range(8, 12)))
    window = open_window()
    click(window, "Get a benchmark")
    choice = dialog().findChild(QComboBox)
    choice.choose("lifetox")
    choice.activated.emit(choice.currentIndex())
    assert "Not checked" in words(dialog())
    with mirror(tmp_path) as url:
        dialog().findChild(QLineEdit).setText(url)
        click(dialog(), "Download")
        choose(tmp_path / "new.audit")
    dialog().findChild(QRadioButton).click()  # Keep the labels.
    click(dialog(), "Import")
    click(dialog(), "Done")
    assert len(window.project.table()) == 12
