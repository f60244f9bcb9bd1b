"""The help on keys, made from the keymap and the menus' commands."""

from collections.abc import Iterable
from itertools import groupby, pairwise

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QVBoxLayout

from auditor.domain.keymap import KEYMAP, Key
from auditor.ui.shell.commands import COMMANDS
from auditor.ui.shell.window import Window
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Text, column, row, scrolling
from auditor.ui.widgets.dialog import Dialog
from auditor.ui.widgets.keys import hint


def _sections(parts: Iterable[tuple[str, Iterable[Key]]]) -> QVBoxLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(16)
    for heading, keys in parts:
        caption = Text(heading.upper(), "caption")
        caption.setContentsMargins(0, 8, 0, 0)
        grid.addWidget(caption, grid.rowCount(), 0, 1, 2)
        for line, (meaning, alike) in enumerate(groupby(keys, lambda k: k.help), grid.rowCount()):
            grid.addWidget(Text(", ".join(hint(key.name) for key in alike), "strong"), line, 0)
            grid.addWidget(Text(meaning), line, 1)
    return column(grid, None)


def show_keys(window: Window) -> None:
    anywhere = [Key("Ctrl+1, 2, 3…", "", "Go to a screen")]
    anywhere += [
        Key(command.key, "", command.text.rstrip("…")) for command in COMMANDS if command.key
    ]
    parts = [*KEYMAP.items(), ("Anywhere", anywhere)]
    starts = (0, 3, 7) if window.screen().availableSize().width() >= theme.px(1100) else (0, 5)
    columns = row(*(_sections(parts[a:b]) for a, b in pairwise((*starts, len(parts)))), gap=30)
    area = scrolling(columns, "Keys")
    dialog = Dialog(window, "Keys", area)
    dialog.ensurePolished()
    area.setMinimumSize((columns.sizeHint() + QSize(14, 0)).boundedTo(QSize(1200, 520)))
    dialog.open()
