"""A small read-only table."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QSizePolicy,
    QTableView,
    QTableWidget,
    QTableWidgetItem,
)

from auditor.ui.theme import theme
from auditor.ui.widgets.basics import plain_tip

Index = QModelIndex | QPersistentModelIndex


def style_table(table: QTableView, name: str) -> None:
    """The look and manner that every table has: whole rows, no grid, Tab leaves it."""
    table.setAccessibleName(name)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
    table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
    table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(theme.px(32))
    header = table.horizontalHeader()
    header.setHighlightSections(False)
    header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)


class Table(QTableWidget):
    """Rows of text. Column `stretch` takes the spare width; with `fit`, it never scrolls."""

    def __init__(self, name: str, stretch: int = 0, fit: bool = False) -> None:
        super().__init__()
        style_table(self, name)
        self._stretch, self._fit = stretch, fit
        if fit:
            self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)

    def fill(self, headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        self.verticalHeader().setDefaultSectionSize(theme.px(32))
        self.setColumnCount(len(headers))
        self.setHorizontalHeaderLabels(list(headers))
        self.setRowCount(len(rows))
        for y, cells in enumerate(rows):
            for x, text in enumerate(cells):
                cell = QTableWidgetItem(text)
                cell.setToolTip(plain_tip(text) if len(text) > 30 else "")
                self.setItem(y, x, cell)
        self.resizeColumnsToContents()
        if self._stretch < len(headers):
            self.horizontalHeader().setSectionResizeMode(
                self._stretch, QHeaderView.ResizeMode.Stretch
            )
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        if not self._fit:
            return super().sizeHint()
        height = self.horizontalHeader().sizeHint().height() + self.verticalHeader().length()
        return QSize(200, height + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint() if self._fit else super().minimumSizeHint()
