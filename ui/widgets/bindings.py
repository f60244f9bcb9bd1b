"""Ties the keymap's keys to a screen's actions, and makes their buttons."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from auditor.domain.keymap import KEYMAP, Key
from auditor.ui.widgets.keys import KeyButton, held, key_name

Action = Callable[[], object]


class Labels(Protocol):
    def press(self, key: str) -> bool:
        """Choose the label that has this key. False if there is none."""


class Bindings:
    """The keys of one part of the keymap. A label's key comes first, and scrolling last."""

    def __init__(
        self,
        part: str,
        labels: Labels | None = None,
        scroll: Callable[[QKeyEvent], bool] = lambda _: False,
    ) -> None:
        self._part, self._labels, self._scroll = part, labels, scroll
        self._bound: list[tuple[Key, Action, Callable[[], object]]] = []

    def bind(self, key: Key, action: Action, when: Callable[[], object] = lambda: True) -> None:
        """Of a key's actions, the first whose `when` holds is taken."""
        assert key in KEYMAP[self._part], f"{key.name} isn't in the keymap under {self._part}"
        self._bound.append((key, action, when))

    def button(self, key: Key, action: Action, kind: str = "quiet") -> KeyButton:
        """Bind a key, and give its button. The key works only while the button is in view."""
        button = KeyButton(key.name, key.text, action, kind)
        self.bind(key, button.click, button.isVisible)
        return button

    def press(self, event: QKeyEvent) -> bool:
        """Act on a key press. False if it means nothing here."""
        name, fresh = key_name(event), not held(event)
        if fresh and self._labels and self._labels.press(name):
            return True
        for key, action, when in self._bound:
            if key.name == name and (fresh or key.repeats) and when():
                action()
                return True
        return self._scroll(event)

    def make_shortcuts(self, parent: QWidget) -> None:
        """In place of `press`, where text fields would take the keys first."""
        for key, action, _ in self._bound:
            names = {key.name, key.name.replace("Enter", "Return")}
            shortcut = QShortcut(parent)
            shortcut.setAutoRepeat(key.repeats)
            shortcut.setKeys([QKeySequence(name) for name in names])
            shortcut.activated.connect(action)
