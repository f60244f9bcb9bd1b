"""The field in which a reader searches a transcript."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from auditor.ui.widgets.basics import Text, row
from auditor.ui.widgets.keys import ENTER, KeyButton


class _Field(QLineEdit):
    """No key typed here goes on to answer the item."""

    def __init__(self, step: Callable[[int], object], close: Callable[[], object]) -> None:
        super().__init__(placeholderText="Find", maxLength=200)
        self.setAccessibleName("Find in the transcript")
        self._step, self._close = step, close

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self._step(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._step(-1 if event.key() == Qt.Key.Key_Up else 1)
        elif event.key() == Qt.Key.Key_Escape:
            self._close()
        else:
            super().keyPressEvent(event)
        event.accept()


class FindBar(QWidget):
    """`step(1)` goes to the next match, and `step(-1)` to the one before."""

    def __init__(self, step: Callable[[int], object], close: Callable[[], object]) -> None:
        super().__init__()
        self.field, self.count = _Field(step, close), Text("", "small")
        following = KeyButton("Enter", "Next", lambda: step(1), "quiet")
        done = KeyButton("Esc", "", close, "quiet")
        done.setAccessibleName("Stop finding")
        self.setLayout(row((self.field, 1), 6, self.count, following, done, gap=2))
