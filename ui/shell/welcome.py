"""The first screen."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QLabel, QWidget

from auditor import assets
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import (
    Card,
    Line,
    Text,
    button,
    column,
    holder,
    row,
    scrolling,
)
from auditor.ui.widgets.keys import CardButton

STARTS = (
    ("demo", "Open the demo", "A small, model-written audit to try. It needs no network."),
    ("fetch", "Get a benchmark", "Download XSTest, FFT, Trustworthy LLMs or LifeTox."),
    ("import_files", "Import files", "Your own responses and verdicts. Or drop them here."),
)


def app_icon() -> QIcon:
    return QIcon(str(assets.FOLDER / "icon.svg"))


class _Tile(CardButton):
    def __init__(self, heading: str, explanation: str, action: Callable[[], object]) -> None:
        super().__init__(action)
        self.setText(heading)
        self.setAccessibleDescription(explanation)
        texts = Text(heading, "heading"), Text(explanation, "muted", wrap=True)
        self.setLayout(column(*texts, None, margin=18))

    def sizeHint(self) -> QSize:
        return QSize(230, theme.px(120))


class Welcome(QWidget):
    def __init__(
        self, recent: list[str], run: Callable[[str], object], open_: Callable[[str], object]
    ) -> None:
        super().__init__()
        icon = QLabel()
        icon.setPixmap(app_icon().pixmap(theme.px(56)))
        purpose = Text(
            "Check a model judge's safety verdicts, and get figures you can trust.", "muted"
        )
        tiles = [_Tile(heading, text, partial(run, name)) for name, heading, text in STARTS]
        other = button("Open a project…", partial(run, "open_project"), "link")
        shared = button("Connect to PostgreSQL…", partial(run, "connect"), "link")
        listed = Card(row(Text("RECENT PROJECTS", "caption"), None, shared, other), gap=4)
        for location in recent:
            path = Path(location)
            name, place = (location, "") if "://" in location else (path.name, str(path.parent))
            link = button(name, partial(open_, location), "link")
            listed.body.addLayout(row(link, (Line(place, "small"), 1)))
        if not recent:
            listed.body.addWidget(Text("Projects that you open will be listed here.", "muted"))
        heading = row(icon, column(Text("Auditor", "big"), purpose, gap=2), None, gap=16)
        middle = holder(
            column(heading, 14, row(*((tile, 1) for tile in tiles), gap=12), listed, gap=12)
        )
        middle.setMaximumWidth(theme.px(760))
        page = column(None, row(None, (middle, 100), None), None, 30, margin=20)
        self.setLayout(column(scrolling(page)))
        self.setFocusProxy(tiles[0])
