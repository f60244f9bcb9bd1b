import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence

from auditor.ui.shell.key_help import show_keys
from auditor.ui.widgets.keys import KeyButton, key_name
from tests.ui.driving import dialog, words

PLAIN, SHIFT = Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.ShiftModifier


@pytest.mark.parametrize(
    ("text", "x11_code", "modifiers", "name"),
    [
        ("&", 10, PLAIN, "1"),  # French
        ("1", 10, SHIFT, "1"),
        ("a", 24, PLAIN, "A"),  # French again: a Latin letter is itself, wherever it is.
        ("ě", 11, PLAIN, "2"),  # Czech
        ("\N{CYRILLIC SMALL LETTER YERU}", 39, PLAIN, "S"),
        ("/", 11, PLAIN, "2"),  # Thai
        ("ด", 41, PLAIN, "F"),
        ("!", 10, SHIFT, "!"),
    ],
)
def test_keys_are_known_on_other_layouts(qapp, monkeypatch, text, x11_code, modifiers, name):
    monkeypatch.setattr("sys.platform", "linux")
    event = QKeyEvent(QEvent.Type.KeyPress, ord(text.upper()), modifiers, x11_code, 0, 0, text)
    assert key_name(event) == name


def test_hints_name_the_key_that_the_system_binds(project, truth, open_window, monkeypatch):
    def as_on_macos(keys, form=None):
        return portable(keys).replace("Ctrl+", "⌘" if form else "Ctrl+")

    portable = QKeySequence.toString
    monkeypatch.setattr(QKeySequence, "toString", as_on_macos)
    window = open_window(project, screen="Pairs")
    show_keys(window)
    buttons = [button.accessibleDescription() for button in window.findChildren(KeyButton)]
    shown = " ".join([words(dialog()), *buttons])
    assert "Key: ⌘D" in shown and "⌘O" in shown and "Ctrl" not in shown
