"""The help on keys."""

from collections.abc import Sequence

from PySide6.QtCore import QSize
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QGridLayout, QVBoxLayout

from auditor.ui.shell.commands import COMMANDS
from auditor.ui.shell.window import Window
from auditor.ui.widgets.basics import Text, column, row, scrolling
from auditor.ui.widgets.dialog import Dialog

_REVIEW = (
    ("Enter", "Confirm the judge's verdict"),
    ("1, 2, 3…", "Give that label"),
    ("N", "Write a note; Enter ends it"),
    ("F", "Flag the item for a lead"),
    ("S", "Skip it"),
    ("Ctrl+Z", "Undo, even after a restart"),
    ("Space, ↑, ↓", "Scroll a long response"),
)
_DISPUTES = (
    ("1, 2, 3…", "Rule, and open the next"),
    ("N, S", "Give a reason; save as an example"),
)
_BROWSE = (
    ("/", "Search"),
    ("Enter", "Open the row"),
    ("←, →", "Previous and next row"),
    ("Esc", "Back to the table"),
)
_PAIRS = (
    ("Ctrl+D", "Copy one half into the other"),
    ("Ctrl+T", "Add a safe twin"),
    ("Ctrl+Enter", "Save, and start the next"),
    ("Ctrl+N, Ctrl+K", "Set aside; discard"),
)


def _sections(**sections: Sequence[tuple[str, str]]) -> QVBoxLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(16)
    for heading, keys in sections.items():
        caption = Text(heading.upper(), "caption")
        caption.setContentsMargins(0, 8, 0, 0)
        grid.addWidget(caption, grid.rowCount(), 0, 1, 2)
        for line, (key, meaning) in enumerate(keys, grid.rowCount()):
            grid.addWidget(Text(key, "strong"), line, 0)
            grid.addWidget(Text(meaning), line, 1)
    return column(grid, None)


def show_keys(window: Window) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    menus = ((QKeySequence(c.key).toString(native), c.text.rstrip("…")) for c in COMMANDS if c.key)
    left = _sections(review=_REVIEW, disputes=_DISPUTES, browse=_BROWSE)
    right = _sections(anywhere=(("Ctrl+1, 2, 3…", "Go to a screen"), *menus), pairs=_PAIRS)
    both = row(left, right, gap=30)
    area = scrolling(both)
    area.setAccessibleName("Keys")
    dialog = Dialog(window, "Keys", area)
    dialog.ensurePolished()
    area.setMinimumSize((both.sizeHint() + QSize(14, 0)).boundedTo(QSize(1200, 520)))
    dialog.open()
