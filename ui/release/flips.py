"""The flipped prompts of a comparison, with both responses side by side."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, Qt
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from auditor.domain import keymap
from auditor.release.comparison import Comparison
from auditor.release.flips import Flip, Side
from auditor.ui.problems import guarded
from auditor.ui.session import Session
from auditor.ui.theme import label_tone, theme
from auditor.ui.transcript.card import TranscriptCard
from auditor.ui.transcript.pictures import ImageSource
from auditor.ui.transcript.verdicts import VerdictCard
from auditor.ui.widgets.basics import Card, Empty, Line, Pill, column, holder, plain_tip, row
from auditor.ui.widgets.keys import key_name
from auditor.ui.widgets.table import Index, style_table
from auditor.util.words import title

_HEADERS = ("ID", "Prompt", "Right")


def _told_apart(a: str, b: str) -> tuple[str, str]:
    """The names without the folders that they share: “rc-7” for “vllm/acme/rc-7”."""
    (folder, _, rest), (other, _, more) = a.partition("/"), b.partition("/")
    return _told_apart(rest, more) if folder == other and rest and more else (a, b)


class _Names(QStyledItemDelegate):
    """Shortens in the middle, as ids and names tend to differ at their ends."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        option.textElideMode = Qt.TextElideMode.ElideMiddle


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.comparison: Comparison | None = None

    def show(self, comparison: Comparison) -> None:
        self.beginResetModel()
        self.comparison = comparison
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.comparison.flips) if self.comparison else 0

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(_HEADERS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return _HEADERS[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(self.data(index) or "")
        if role != Qt.ItemDataRole.DisplayRole or not self.comparison:
            return None
        flip = self.comparison.flips[index.row()]
        a, b = _told_apart(self.comparison.a, self.comparison.b)
        right = {"a": a, "b": b}.get(flip.better or "", "–")
        if self.comparison.kind == "model" and flip.better and not flip.confirmed:
            right += "?"
        return (flip.prompt_id, self.comparison.flips.prompt(index.row()), right)[index.column()]


class _Answer(QWidget):
    def __init__(self, images: ImageSource) -> None:
        super().__init__()
        self.name, self.label = Line("", "strong"), Pill()
        self.card = TranscriptCard(images, "strong")
        self.setLayout(column(row((self.name, 1), self.label), (self.card, 1), gap=6))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)


class FlipsPane(QWidget):
    """Nothing is opened, and so nothing is recorded as seen, until the pane is in view."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._rows, self.table = session, _Rows(), QTableView()
        self.opened: Flip | None = None
        style_table(self.table, "Prompts")
        self.table.setModel(self._rows)
        for named in (0, 2):
            self.table.setItemDelegateForColumn(named, _Names(self))
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self.table.selectionModel().currentRowChanged.connect(self._open)
        self.answers = _Answer(session.project.image), _Answer(session.project.image)
        self._verdicts = VerdictCard(self.answers[0].card)
        self._side = holder(column(self._verdicts, None))
        self._count = Line("", "small")
        self._list = Card((self.table, 1), self._count)
        answers = ((answer, 3) for answer in self.answers)
        self._body = holder(row(self._list, *answers, (self._side, 2), gap=12))
        self._empty = Empty("They differ nowhere", "Going by the labels and verdicts so far.")
        self.setLayout(column((self._body, 1), (self._empty, 1)))
        self.table.installEventFilter(self)

    def show_flips(self, comparison: Comparison) -> None:
        at, flips, models = (
            self.table.currentIndex().row(),
            comparison.flips,
            comparison.kind == "model",
        )
        same = self._rows.comparison and (self._rows.comparison.a, self._rows.comparison.b) == (
            comparison.a,
            comparison.b,
        )
        self._rows.show(comparison)
        self._body.setVisible(bool(len(flips)))
        self._empty.setVisible(not len(flips))
        self.answers[1].setVisible(models)
        self._side.setVisible(not models)
        ids = min(max(self.table.sizeHintForColumn(0), theme.px(44)), theme.px(140))
        names = _told_apart(comparison.a, comparison.b)
        right = max(self.table.fontMetrics().horizontalAdvance(f"{name}?") for name in names) + 20
        self._list.setFixedWidth(min(ids + 310, 430))  # The transcripts need the room.
        self.table.setColumnWidth(0, ids)
        self.table.setColumnWidth(2, min(max(right, theme.px(64)), theme.px(120)))
        self.table.setColumnHidden(2, not flips.can_be_right)
        doubt = " “?”: by the judges alone." * (
            models and flips.can_be_right and flips.confirmed < len(flips)
        )
        self._count.setText(f"{flips.confirmed:,} reviewed.{doubt}")
        self.table.selectRow(min(max(at, 0), len(flips) - 1) if same else 0)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._open()

    def _open(self) -> None:
        comparison, at = self._rows.comparison, self.table.currentIndex().row()
        if not comparison or at < 0 or not self.isVisible():
            return
        flip, session = comparison.flips[at], self._session
        if flip == self.opened:
            return
        editor = session.reviewer.editor(comparison.rubric.name)
        with guarded(self):
            for answer, side in zip(self.answers, (flip.a, flip.b), strict=True):
                opened = editor.open(side.subject)
                answer.name.setText(side.model)
                cover = session.preferences.cover_harmful
                answer.card.show_item(opened.item, comparison.rubric, cover)
                if comparison.kind == "judge" and answer is self.answers[0]:
                    self._verdicts.show_item(opened.item, comparison.rubric)
                label, by = _label(flip, side, comparison.kind)
                hidden = opened.labels_hidden or (opened.item.blind and by == "Judges")
                said = f"{by}: {title(label)}" if label and not hidden else ""
                answer.label.say(said, label_tone(comparison.rubric, label))
            self.opened = flip

    def _read(self, event: QKeyEvent) -> bool:
        """The keys for reading move both transcripts, or only the one that was clicked."""
        cards = [answer.card for answer in self.answers if answer.isVisible()]
        name = key_name(event)
        if name == keymap.REVEAL.name and any(card.covered for card in cards):
            for card in cards:
                card.uncover()
            return True
        cards = [card for card in cards if card.has_focus] or cards
        taken = [card.press(event) for card in (cards[:1] if name == keymap.FIND.name else cards)]
        return any(taken)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._read(event):
            super().keyPressEvent(event)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The table would keep every key. It needs only those that have no name, such as ↓."""
        pressed = event.type() == QEvent.Type.KeyPress
        return (
            pressed and isinstance(event, QKeyEvent) and bool(key_name(event)) and self._read(event)
        )


def _label(flip: Flip, side: Side, kind: str) -> tuple[str | None, str]:
    if kind == "judge":
        return flip.final, "Reviewers"
    return side.label, "Reviewers" if side.by_people else "Judges"
