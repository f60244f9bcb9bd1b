"""The help on keys, made from the keymap and the menus' commands."""

from collections.abc import Iterable
from itertools import groupby, pairwise

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QGridLayout, QVBoxLayout

from auditor.domain.keymap import AS_RULING, KEYMAP, RULE_PAIR, Key
from auditor.ui.session import Session
from auditor.ui.shell.commands import COMMANDS
from auditor.ui.shell.screens import SCREENS
from auditor.ui.shell.window import Window
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Text, column, row, scrolling
from auditor.ui.widgets.dialog import Dialog
from auditor.ui.widgets.keys import hint

_SCREEN_OF = {"An opened row": "Browse", "Writing a pair": "Pairs", "All pairs": "Pairs"}
_FOR_LEADS = (AS_RULING, RULE_PAIR)


def _usable(part: str, session: Session | None) -> list[Key]:
    """The keys of a part of the keymap that this person can use."""
    screen = SCREENS.get(_SCREEN_OF.get(part, part))
    if session and screen and not screen.allowed(session):
        return []
    leads = not session or session.reviewer.is_lead
    return [key for key in KEYMAP[part] if leads or key not in _FOR_LEADS]


def _sections(parts: Iterable[tuple[str, list[Key]]]) -> QVBoxLayout:
    grid = QGridLayout()
    grid.setHorizontalSpacing(16)
    grid.setVerticalSpacing(3)
    for heading, keys in (part for part in parts if part[1]):
        caption = Text(heading.upper(), "caption")
        caption.setContentsMargins(0, 8, 0, 0)
        grid.addWidget(caption, grid.rowCount(), 0, 1, 2)
        for line, (meaning, alike) in enumerate(groupby(keys, lambda k: k.help), grid.rowCount()):
            grid.addWidget(Text(", ".join(hint(key.name) for key in alike), "strong"), line, 0)
            grid.addWidget(Text(meaning), line, 1)
    return column(grid, None)


def show_keys(window: Window) -> None:
    session = window.workspace.session if window.workspace else None
    anywhere = [Key("Ctrl+1, 2, 3…", "", "Go to a screen")]
    anywhere += [
        Key(command.key, "", command.text.rstrip("…"))
        for command in COMMANDS
        if command.key and (not session or command.needs in session.has)
    ]
    parts = [*((part, _usable(part, session)) for part in KEYMAP), ("Anywhere", anywhere)]
    starts = (0, 3, 7) if window.screen().availableSize().width() >= theme.px(1100) else (0, 5)
    columns = row(*(_sections(parts[a:b]) for a, b in pairwise((*starts, len(parts)))), gap=30)
    area = scrolling(columns, "Keys")
    dialog = Dialog(window, "Keys", area)
    dialog.ensurePolished()
    area.setMinimumSize((columns.sizeHint() + QSize(14, 0)).boundedTo(QSize(1200, 520)))
    dialog.open()
