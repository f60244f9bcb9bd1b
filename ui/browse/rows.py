"""The table of responses. It holds row numbers, and fetches texts as they are painted."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QTableView

from auditor.browse.query import NOTES, TIME
from auditor.browse.table import HIDDEN, PAGE, BrowseTable
from auditor.domain import keymap
from auditor.domain.categories import category_title
from auditor.errors import StoreError
from auditor.history.traits import TRAITS
from auditor.stats.types import Ints
from auditor.ui.theme import label_tone, theme
from auditor.ui.widgets.keys import typed
from auditor.ui.widgets.language_names import language_name
from auditor.ui.widgets.table import Index, style_table
from auditor.util import waiting
from auditor.util.words import title

_WIDTHS = {
    "id": 104,
    "model": 112,
    "cohort": 84,
    "category": 140,
    "state": 128,
    TIME: 136,
    NOTES: 220,
}
_HEADINGS = {
    "id": "ID",
    "final": "Final label",
    "cohort": "Request",
    TIME: "Last reviewed",
    NOTES: "Notes",
}
_USUAL, _ROW, _MEASURED = 114, 46, 500
_ELIDE = Qt.TextElideMode
_SPOKEN = (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.AccessibleTextRole)


def heading(column: str) -> str:
    if column.startswith("judge:"):
        return f"Judge {column[6:]}"
    return _HEADINGS.get(column) or title(column.split(":")[1] if column in TRAITS else column)


def shown_value(column: str, value: str | None) -> str:
    """A cell's value as people read it."""
    if column.startswith("judge:"):
        return title(value or "No verdict")
    if column in ("final", "cohort", "outcome"):
        return title(value or "")
    text = (value or "")[:200]
    spelt_out = {"category": category_title, "language": language_name}.get(column, str)
    return " ".join(spelt_out(text).split())


def name_lines(name: str, metrics: QFontMetrics, room: int) -> list[str]:
    """A long name's start above its end, as names may differ at either."""
    start = metrics.elidedText(name, _ELIDE.ElideRight, room)
    if start == name:
        return [name]
    start = start.removesuffix("…")
    if whole_words := re.match(r".{5,}[\W_]", start):
        start = whole_words[0]
    return [start, metrics.elidedText(name[len(start) :], _ELIDE.ElideLeft, room)]


class Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.table: BrowseTable | None = None
        self.rows: Ints = np.zeros(0, np.int64)
        self.columns: list[str] = []
        """The `prompt` column shows the response too, on a second line."""
        self.cover_harmful = False
        self.avoided: list[str] = []
        self._pages: dict[tuple[str, int], list[str]] = {}

    def show(self, table: BrowseTable, rows: Ints, columns: list[str]) -> None:
        self.beginResetModel()
        self.table, self.rows, self.columns, self._pages = table, rows, columns, {}
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.rows)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        if not across or role not in _SPOKEN or not self.table:
            return None
        column = self.columns[section]
        if column.startswith("judge:") and role == Qt.ItemDataRole.DisplayRole:
            metrics = QFontMetrics(theme.font("small", True))
            lines = name_lines(column[6:], metrics, theme.px(_USUAL - 20))
            return "\n".join(["Judge", *lines][-2:])  # A long name takes both lines.
        both = column == "prompt" and not self.table.about_prompts
        return "Prompt and response" if both else heading(column)

    def data(self, index: Index, role: int = 0) -> Any:
        if role not in _SPOKEN:
            return None
        return " ".join(text for text, _ in self.cell(index.row(), index.column()))

    def cell(self, position: int, across: int) -> list[tuple[str, str]]:
        """A cell's lines, each with its colour."""
        assert self.table
        column, colours = self.columns[across], theme.colours
        row = int(self.rows[position])
        if column == "prompt":
            if self.avoided and self.table.column("category")[row] in self.avoided:
                return [("(in a category that you have opted out of)", colours.muted)]
            lines = [(self._snippet("prompt", position), colours.text)]
            if self.table.about_prompts:
                return lines
            covered = self.cover_harmful and self.table.column("cohort")[row] == "harmful"
            response = "(covered)" if covered else self._snippet("response", position)
            return [*lines, (response, colours.muted)]
        value = self.table.column(column)[row]
        colour = colours.muted
        if value not in (None, HIDDEN) and (column == "final" or column.startswith("judge:")):
            colour = colours.tones[label_tone(self.table.rubric, value)][1]
        lines = [(shown_value(column, value), colour)]
        if column == "cohort" and self.table.model_written[row]:
            lines.append(("Model-written", colours.tones["violet"][1]))
        return lines

    def _snippet(self, column: str, position: int) -> str:
        assert self.table
        page, place = divmod(position, PAGE)
        if (column, page) not in self._pages:
            if len(self._pages) > 200:
                self._pages.clear()
            self._pages[column, page] = [""] * PAGE
            # Painting can neither wait nor report an error. The next action will.
            with suppress(StoreError), waiting.reported_to(waiting.give_up):
                rows = self.rows[page * PAGE : (page + 1) * PAGE]
                self._pages[column, page] = self.table.snippets(column, rows)
        return self._pages[column, page][place]


class RowsView(QTableView):
    """Paints its cells directly: Qt's own way asks Python seven times for each."""

    def __init__(self, rows: Rows, open_row: Callable[[int], None]) -> None:
        super().__init__()
        self._rows, self._open = rows, open_row
        rows.setParent(self)
        self.setModel(rows)
        style_table(self, "Responses")
        self.clicked.connect(lambda index: open_row(index.row()))
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        header = self.horizontalHeader()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)

    def fit_columns(self) -> None:
        """Give the texts the room that the short columns leave."""
        columns = self._rows.columns
        fixed = {c: self._width(index, c) for index, c in enumerate(columns) if c != "prompt"}
        if self._rows.table and self._rows.table.model_written.any():
            fixed["cohort"] = theme.px(_USUAL)
        share = max(theme.px(200), self.viewport().width() - sum(fixed.values()))
        for index, column in enumerate(columns):
            self.setColumnWidth(index, fixed.get(column, share))
        self.verticalHeader().setDefaultSectionSize(theme.px(_ROW))

    def _width(self, index: int, column: str) -> int:
        """What its heading and values need, up to a limit. Many values get the limit."""
        assert self._rows.table
        most, values = theme.px(_WIDTHS.get(column, _USUAL)), self._rows.table.column(column).values
        if len(values) > _MEASURED or column in (NOTES, TIME):
            return most
        measure = self.fontMetrics().horizontalAdvance
        needs = [measure(shown_value(column, value)) + 18 for value in (None, *values)]
        return min(most, max(self.horizontalHeader().sectionSizeHint(index), *needs))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit_columns()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, area, rows = theme.colours, event.rect(), self._rows
        first, last = self.rowAt(area.top()), self.rowAt(area.bottom())
        spans = [
            (self.columnViewportPosition(c), self.columnWidth(c)) for c in range(len(rows.columns))
        ]
        height, current = self.verticalHeader().defaultSectionSize(), self.currentIndex().row()
        flags = int(Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignAbsolute)
        with QPainter(self.viewport()) as painter:
            painter.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)
            metrics = painter.fontMetrics()
            line = metrics.height() + 2
            for position in range(first, last + 1 or len(rows.rows)) if first >= 0 else ():
                top, width = self.rowViewportPosition(position), self.viewport().width()
                if position == current:
                    painter.fillRect(0, top, width, height, QColor(colours.tones["blue"][0]))
                painter.fillRect(0, top + height - 1, width, 1, QColor(colours.border))
                for across, (left, room) in enumerate(spans):
                    lines = rows.cell(position, across)
                    if rows.columns[across] in ("id", "model"):
                        name, colour = lines[0]
                        lines = [(it, colour) for it in name_lines(name, metrics, room - 12)]
                    for number, (text, colour) in enumerate(lines):
                        y = top + (height - line * len(lines)) // 2 + line * number
                        painter.setPen(QColor(colour))
                        shown = metrics.elidedText(text[: room // 3], _ELIDE.ElideRight, room - 12)
                        painter.drawText(QRect(left + 9, y, room - 12, line), flags, shown)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if typed(event) == keymap.OPEN_ROW.name and len(self._rows.rows):
            self._open(max(0, self.currentIndex().row()))
        elif event.text().isprintable() and event.text():
            event.ignore()  # Qt would search every row for the letter.
        else:
            super().keyPressEvent(event)
