"""Dialogs. None of them blocks: each takes a callback."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QFormLayout, QLineEdit, QWidget

from auditor.errors import AuditorError
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Part, Text, button, column, row


def for_the_window(message: str) -> str:
    """A message without the command that follows a menu entry, and with no terminal's backticks."""
    message = re.sub(r"(▸ [\w ]+), or `auditor [^`]+`", r"\1", message)
    return re.sub(r"`([^`\n]+)`", r"“\1”", message)


class Dialog(QDialog):
    """A title, some parts, and buttons. Show it with `open`.

    `save` runs on the main button. If it raises an error that the user can mend, the dialog
    shows the message and stays open with all that was typed. If it `erases` for good, its button
    is red, and Enter and Space cancel.
    """

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        *parts: Part,
        action: str = "Close",
        save: Callable[[], object] | None = None,
        width: int = 480,
        cancel: str = "Cancel",
        erases: bool = False,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._save = save
        self.error = Text("", "error", wrap=True)
        self.main_button = button(action, self.accept, "danger" if erases else "primary")
        cancels = [button(cancel, self.reject)] if save else []
        self.buttons = row(None, *cancels, self.main_button)
        heading = Text(title, "title", wrap=True)
        self._column = column(heading, *parts, self.error, 4, self.buttons, gap=12, margin=22)
        self.setLayout(self._column)
        self.error.hide()
        (cancels[0] if erases else self.main_button).setDefault(True)
        if erases:
            cancels[0].setFocus()
        self.setMinimumWidth(min(theme.px(width), 1100))

    def open(self) -> None:
        if not self.testAttribute(Qt.WidgetAttribute.WA_Resized):
            self.fit()
        super().open()

    def fit(self) -> None:
        """Be as tall as the parts need at the real width. Qt reckons with a narrower one."""
        self.ensurePolished()
        self._column.activate()
        width = max(self.sizeHint().width(), self.minimumWidth())
        wanted = QSize(width, self._column.totalHeightForWidth(width))
        self.resize(wanted.boundedTo(self.screen().availableSize()))

    def make_room(self) -> None:
        """Qt makes room for only one line of a message that wraps."""
        self._column.activate()
        needed = QSize(self.width(), self._column.totalMinimumHeightForWidth(self.width()))
        self.resize(self.size().expandedTo(needed.boundedTo(self.screen().availableSize())))

    def offer(self, text: str, action: Callable[[], object]) -> None:
        """Add another way out, apart from the buttons."""

        def take() -> None:
            self.reject()
            action()

        self.buttons.insertWidget(0, button(text, take))

    def accept(self) -> None:
        try:
            if self._save:
                self._save()
        except AuditorError as error:
            self.error.say(for_the_window(str(error)))
            self.make_room()
        else:
            super().accept()


def form(*fields: tuple[str, QWidget]) -> QFormLayout:
    """Labelled fields, each named for screen readers."""
    layout = QFormLayout()
    layout.setHorizontalSpacing(14)
    layout.setVerticalSpacing(8)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for name, field in fields:
        field.setAccessibleName(field.accessibleName() or name)
        label = Text(name)
        label.setMinimumHeight(min(field.sizeHint().height(), theme.px(32)))
        layout.addRow(label, field)
    return layout


def tell(parent: QWidget | None, title: str, message: str) -> None:
    text = Text(message, wrap=True)
    text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    dialog = Dialog(parent, title, text)
    dialog.open() if parent else dialog.exec()


def confirm(
    parent: QWidget, title: str, message: str, action: str, then: Callable[[], object]
) -> None:
    Dialog(parent, title, Text(message, wrap=True), action=action, save=then).open()


def ask(
    parent: QWidget,
    title: str,
    name: str,
    action: str,
    then: Callable[[str], object],
    value: str = "",
) -> None:
    """Ask for one line of text."""
    field = QLineEdit(value)
    field.selectAll()
    Dialog(
        parent, title, form((name, field)), action=action, save=lambda: then(field.text())
    ).open()


def choose_files(
    parent: QWidget, title: str, kinds: str, then: Callable[[list[Path]], object]
) -> None:
    """`kinds` is as in "Projects (*.audit);;All files (*)"; with none, a folder is chosen."""
    dialog = QFileDialog(parent, title, "", kinds)
    modes = QFileDialog.FileMode
    dialog.setFileMode(modes.ExistingFiles if kinds else modes.Directory)
    _run(dialog, then)


def choose_destination(
    parent: QWidget, title: str, suggested: str, kinds: str, then: Callable[[Path], object]
) -> None:
    """Ask where to save. A name typed without an ending gets that of the chosen kind.

    A project or a packet never replaces a file, so the chooser doesn't offer to.
    """
    replaces = Path(suggested).suffix not in (".audit", ".packet")

    def chosen(paths: list[Path]) -> None:
        if replaces or not paths[0].exists():
            then(paths[0])
        else:
            advice = f"{paths[0].name} is left as it is. Choose another name."
            tell(parent, "That name is taken", advice)

    dialog = QFileDialog(parent, title, suggested, kinds)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, not replaces)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(suggested).suffix)
    dialog.filterSelected.connect(
        lambda kind: dialog.setDefaultSuffix(kind.partition("*.")[2].split()[0].rstrip(")"))
    )
    _run(dialog, chosen)


def _run(dialog: QFileDialog, then: Callable[[list[Path]], object]) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.resize(QSize(theme.px(840), theme.px(500)).boundedTo(dialog.screen().availableSize()))
    dialog.accepted.connect(lambda: then([Path(name) for name in dialog.selectedFiles()]))
    dialog.open()
