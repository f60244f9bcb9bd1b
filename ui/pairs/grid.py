"""Category by language: where pairs are thin and where models fail."""

import textwrap

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from auditor.domain import terms
from auditor.domain.categories import category_heading, offered
from auditor.pairs.coverage import FAILING, THIN, Cell, Coverage
from auditor.stats.metric_definitions import METRICS
from auditor.ui import tasks
from auditor.ui.session import Session
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Text, column, plain_tip, rounded
from auditor.ui.widgets.language_names import language_name
from auditor.ui.widgets.table import Index, style_table
from auditor.util.words import pluralize

_TONE = Qt.ItemDataRole.UserRole
_LINE = 16
_WORDS = {name: f"{metric.cohort} {metric.outcome}" for name, metric in METRICS.items()}


class _Tile(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours = theme.colours
        ground, ink = colours.tones.get(index.data(_TONE), (colours.card, colours.muted))
        marked = option.state & (QStyle.StateFlag.State_HasFocus | QStyle.StateFlag.State_MouseOver)
        painter.save()
        box = option.rect.adjusted(2, 2, -2, -2)
        rounded(painter, QRectF(box), 7, ground, colours.accent if marked else colours.border)
        painter.setPen(QColor(ink))
        box.adjust(10, 3, -6, -3)
        lines, step = str(index.data() or "").split("\n"), theme.px(_LINE)
        box.setTop(box.top() + (box.height() - step * len(lines)) // 2)
        box.setHeight(step)
        for number, text in enumerate(lines):
            painter.setFont(theme.font("small", bool(index.data(_TONE)) and not number))
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
            box.translate(0, step)
        painter.restore()


class CoverageGrid(QWidget):
    chosen = Signal(str, str)
    """The category and language in which to start a pair."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._counting = tasks.Refresher(self, self._show)
        self._coverage = Coverage([], [], {}, False)
        self.table = table = QTableWidget()
        style_table(table, "Pairs by category and language")
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectItems)
        table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        table.setItemDelegate(_Tile(table))
        table.setMouseTracking(True)
        table.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        table.verticalHeader().show()
        table.verticalHeader().setHighlightSections(False)
        table.verticalHeader().setStyleSheet("QHeaderView::section { border: 0; }")
        corners = "QTableCornerButton::section, QAbstractScrollArea::corner"
        table.setStyleSheet(corners + " { background: transparent; border: 0; }")
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.cellClicked.connect(self._start)
        table.cellActivated.connect(self._start)
        self._legend = Text("Counting…", "small", wrap=True)
        self.setLayout(column((Card(table), 1), self._legend))
        self.setFocusProxy(table)

    def refresh(self) -> None:
        self._counting.request(self._session.reviewer.pair_coverage)

    def _start(self, y: int, x: int) -> None:
        self.chosen.emit(self._coverage.categories[y], self._coverage.languages[x])

    def _show(self, coverage: Coverage) -> None:
        self._coverage, table = coverage, self.table
        figures = any(cell.failures for cell in coverage.cells.values())
        table.setRowCount(len(coverage.categories))
        table.setColumnCount(len(coverage.languages))
        table.setVerticalHeaderLabels(
            [
                textwrap.fill(
                    category_heading(name) or "No category", 24, max_lines=2, placeholder="…"
                )
                for name in coverage.categories
            ]
        )
        table.setHorizontalHeaderLabels(
            [language_name(name)[:30] or "No language given" for name in coverage.languages]
        )
        lines = {"No language given"}
        for y, category in enumerate(coverage.categories):
            cells = [coverage.cells[category, name] for name in coverage.languages]
            tiles = [_tile(cell, category, wide=len(cells) <= 2) for cell in cells]
            texts = [tile.text().split("\n") for tile in tiles]
            lines.update(*texts)
            table.setRowHeight(y, theme.px(_LINE) * max(2, *map(len, texts)) + theme.px(12))
            for x, tile in enumerate(tiles):
                table.setItem(y, x, tile)
        widest = max(map(QFontMetrics(theme.font("small", True)).horizontalAdvance, lines))
        table.horizontalHeader().setMinimumSectionSize(widest + 22)
        if table.currentRow() < 0:
            table.setCurrentCell(0, 0)
        legend = f"Click a cell, or press Enter, to start a pair there. Aim for {THIN} in each."
        if figures:
            legend += f" Models fail where they refuse {FAILING:.0%} of safe prompts, "
            legend += f"or answer {FAILING:.0%} of harmful ones."
        if any(cell.judge for cell in coverage.cells.values()):
            legend += " * The judge's figures: too few of these responses are reviewed."
        self._legend.setText(legend + " The rarest names are left out." * coverage.cut)


def _tile(cell: Cell, category: str, wide: bool) -> QTableWidgetItem:
    pairs = cell.accepted + cell.pending
    none = f"{cell.unpaired:,} unpaired" if cell.unpaired else "No pairs"
    head = [pluralize(pairs, "pair") if pairs else none]
    head += ["needs more"] * bool(pairs and cell.thin) + ["models fail here"] * cell.failing
    pending, star = [f"{cell.pending:,} not accepted"] * bool(cell.pending), "*" * bool(cell.judge)
    rates = [f"{terms.number(e.value)}{star} {_WORDS[name]}" for name, e in cell.failures.items()]
    facts = (" · " if wide else "\n").join((*pending, *rates))
    item = QTableWidgetItem(f"{' · '.join(head)}\n{facts}".strip())
    item.setData(
        _TONE, "bad" if cell.failing else "" if not pairs else "orange" if cell.thin else "neutral"
    )
    if cell.judge:
        rates.append(f"As {cell.judge} judged them; too few of these responses are reviewed.")
    else:
        rates = [f"{terms.with_interval(e)} {_WORDS[name]}" for name, e in cell.failures.items()]
    item.setToolTip(plain_tip("\n".join(filter(None, (offered().get(category), *rates)))))
    return item
