import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from auditor.ui.widgets.keys import key_name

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
