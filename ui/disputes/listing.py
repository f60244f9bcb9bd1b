"""The list of disputes, which may run to thousands."""

from collections.abc import Callable

from PySide6.QtCore import QModelIndex, QRect, QSize, QStringListModel, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from auditor.team.disputes import Dispute
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import rounded
from auditor.ui.widgets.table import Index

WHY = {
    "tie": ("Tie", "orange"),
    "flagged": ("Flagged", "violet"),
    "split": ("Split", "neutral"),
    "ruled": ("Ruled", "good"),
}
"""Each reason's word and tone."""


class _Rows(QStyledItemDelegate):
    """The reason over the start of the prompt. A row's text is “reason: prompt”."""

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, theme.px(50))

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        word, _, prompt = str(index.data()).partition(": ")
        box, colours = option.rect, theme.colours
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            rounded(painter, box.toRectF(), 7, colours.tones["blue"][0])
        line = QRect(box.x() + 10, box.y() + 5, box.width() - 20, (box.height() - 10) // 2)
        painter.setFont(theme.font("small", True))
        painter.setPen(QColor(colours.tones[WHY[word.lower()][1]][1]))
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, word)
        painter.setFont(theme.font("body", False))
        painter.setPen(QColor(colours.text))
        shown = painter.fontMetrics().elidedText(prompt, Qt.TextElideMode.ElideRight, line.width())
        painter.drawText(line.translated(0, line.height()), Qt.AlignmentFlag.AlignVCenter, shown)
        painter.restore()


class DisputeList(QListView):
    """It never has the focus: the screen's own keys step through it."""

    def __init__(self, picked: Callable[[int], object]) -> None:
        super().__init__()
        self.disputes: list[Dispute] = []
        self._rows = QStringListModel(self)
        self.setModel(self._rows)
        self.setItemDelegate(_Rows(self))
        self.setAccessibleName("Disputes")
        self.setUniformItemSizes(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.clicked.connect(lambda index: picked(self.disputes[index.row()].subject))

    def fill(self, disputes: list[Dispute]) -> None:
        if disputes != self.disputes:
            self.disputes = disputes
            self._rows.setStringList([f"{WHY[d.why][0]}: {d.prompt}" for d in disputes])

    def place(self, subject: int | None) -> int | None:
        return next((at for at, d in enumerate(self.disputes) if d.subject == subject), None)

    def mark(self, subject: int | None) -> None:
        at = self.place(subject)
        self.setCurrentIndex(QModelIndex() if at is None else self._rows.index(at))
