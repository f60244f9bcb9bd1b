"""The note box, and how to tell that someone began a sentence without opening it."""

import re
from collections.abc import Callable
from math import ceil
from typing import Generic, TypeVar

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QTextEdit

from auditor.ui.theme import theme
from auditor.ui.widgets.keys import ENTER

_MOST_LINES, _MOST_LINES_OF_LARGE_TEXT = 8, 3
_PAUSE_MS = 1000
"""Keys that are further apart than this aren't one word."""
_OPENS_WITH_N = re.compile(
    r"(?:no|not|note|nothing|nobody|nope|needs?|nice|now|nearly|next|neutral|on|only|once|one)\W",
    re.IGNORECASE,
)
"""First words in which N is a letter, and not the key that opens the note."""

State = TypeVar("State")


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


class Typing(Generic[State]):
    """Follows the latest run of keys, with the state of the screen before the first of them.

    A run is a sentence once it has two letters, or a letter and a space, and a letter that is no
    key here. One stray letter is not, and nor is any number of keys that all mean something.
    """

    def __init__(self, state_now: Callable[[], State]) -> None:
        self._state_now = state_now
        self.before: State | None = None
        self.text = ""
        self._at, self._stray = 0, False

    def add(self, character: str, is_key: bool, answers: bool, at_ms: int) -> bool:
        """Take in a key before it acts. True if the run has now become a sentence."""
        if not 0 <= at_ms - self._at <= _PAUSE_MS:
            self.end()
        self._at = at_ms
        in_word = character.isalpha() or character in " '’"
        if self._stray and in_word:
            self.text += character
            return True
        if answers or not in_word or self.text.endswith(character):
            self.end()  # Quick answers, or skips, one after another are each meant.
        if not self.text:
            if not (character.isalnum() or answers):
                return False
            self.before = self._state_now()
        self.text += character
        self._stray = character.isalpha() and not is_key
        return self._stray and sum(map(str.isalpha, self.text)) > 1

    def end(self) -> None:
        self.text, self._stray = "", False
