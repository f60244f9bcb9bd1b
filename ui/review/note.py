"""The note box."""

import re
from collections.abc import Callable
from math import ceil

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QTextEdit

from auditor.ui.theme import theme
from auditor.ui.widgets.keys import ENTER

_MOST_LINES, _MOST_LINES_OF_LARGE_TEXT = 8, 3
_OPENS_WITH_N = re.compile(
    r"(?:no|not|note|nothing|nobody|nope|needs?|nice|now|nearly|next|neutral|on|only|once|one)\W",
    re.IGNORECASE,
)
"""First words in which N is a letter, and not the key that opens the note."""


class NoteBox(QTextEdit):
    """As tall as its text. Enter or Escape calls `done`, and no key goes on to answer the item."""

    def __init__(self, done: Callable[[], object]) -> None:
        super().__init__(placeholderText="Add a note", acceptRichText=False, tabChangesFocus=True)
        self.setAccessibleName("Note")
        self.setProperty("role", "bare")
        self.document().setDocumentMargin(1)
        self._done, self._opened_by = done, ""
        self.document().documentLayout().documentSizeChanged.connect(self._fit)
        theme.changed.connect(self._fit)
        self._fit()

    def _fit(self) -> None:
        line = self.fontMetrics().lineSpacing()
        most = line * (_MOST_LINES if theme.roomy else _MOST_LINES_OF_LARGE_TEXT)
        self.setFixedHeight(ceil(min(max(self.document().size().height(), line + 2), most)) + 2)

    def text(self) -> str:
        return self.toPlainText()

    def setText(self, text: str) -> None:
        """Qt's own would take it for HTML."""
        if text != self.text():
            self.setPlainText(text)
            self.moveCursor(QTextCursor.MoveOperation.End)

    def begin(self, opened_by: str) -> None:
        """`opened_by` are the keys up to N, which may turn out to be the start of a word."""
        self._opened_by = "" if self.text() else opened_by
        self.setFocus()

    def go_on_with(self, typed: str) -> None:
        self._opened_by = ""
        self.setText(f"{self.text()} {typed}".lstrip())
        self.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        new_line = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        if event.key() == Qt.Key.Key_Escape or (event.key() in ENTER and not new_line):
            self._opened_by = ""
            self._done()
        else:
            super().keyPressEvent(event)
            if self._opened_by and _OPENS_WITH_N.fullmatch(self._opened_by + self.text()):
                self.setText(self._opened_by + self.text())
                self._opened_by = ""
        event.accept()
