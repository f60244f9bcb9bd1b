"""Telling that someone has begun a sentence without opening the note."""

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from auditor.domain import keymap
from auditor.domain.rubrics import Label
from auditor.ui.review.sheet import Sheet
from auditor.ui.widgets.keys import held, key_name

_PAUSE_MS = 1000
"""Keys that are further apart than this aren't one word."""
_KEYS = {key.name for part in ("Review", keymap.READING) for key in keymap.KEYMAP[part]}


class Moment(NamedTuple):
    """All that it takes to put the screen back as it was."""

    sheet: Sheet
    commits: int
    scroll_back: Callable[[], None]


class Typing:
    """Follows the latest run of keys, with the state of the screen before the first of them.

    A run is a sentence once it has two letters, or a letter and a space, and a letter that is no
    key here. One stray letter is not, and nor is any number of keys that all mean something.
    """

    def __init__(self, state_now: Callable[[], Moment | None]) -> None:
        self._state_now = state_now
        self.before: Moment | None = None
        self.text = ""
        self._at, self._stray = 0, False

    def is_sentence(self, event: QKeyEvent, labels: Iterable[Label], may_begin: bool) -> bool:
        """Take in a key before it acts. True if the run has now become a sentence."""
        text, name = event.text(), key_name(event)
        if held(event) or event.key() == Qt.Key.Key_Shift:
            return False
        writing = len(text) == 1 and text.isprintable() and not name.startswith("Ctrl")
        if not (writing and (may_begin or self.text)):
            self.end()
            return False
        answers = any(label.key.upper() == name for label in labels)
        at = event.timestamp() or int(time.monotonic() * 1000)
        return self._add(text, answers or name in _KEYS, answers, at)

    def _add(self, character: str, is_key: bool, answers: bool, at_ms: int) -> bool:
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
