"""The flipped prompts of a comparison, with both responses side by side."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import (
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
    QWidget,
)

from auditor.domain import keymap
from auditor.domain.categories import category_title
from auditor.release.comparison import Comparison
from auditor.release.flips import Flip, Side
from auditor.ui.problems import guarded
from auditor.ui.session import Session
from auditor.ui.theme import label_tone, theme
from auditor.ui.widgets.basics import Card, Empty, Line, Pill, column, holder, plain_tip, row
from auditor.ui.widgets.item_cards import PromptCard, ResponseCard, VerdictCard
from auditor.ui.widgets.table import Index, style_table
from auditor.util.words import title

_HEADERS = ("ID", "Category", "Right")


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
        self.found: Comparison | None = None

    def show(self, found: Comparison) -> None:
        self.beginResetModel()
        self.found = found
        self.endResetModel()

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(self.found.flips) if self.found else 0

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(_HEADERS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        across = orientation == Qt.Orientation.Horizontal
        return _HEADERS[section] if across and role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: Index, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.ToolTipRole:
            return plain_tip(self.data(index) or "")
        if role != Qt.ItemDataRole.DisplayRole or not self.found:
            return None
        flip = self.found.flips[index.row()]
        a, b = _told_apart(self.found.a, self.found.b)
        right = {"a": a, "b": b}.get(flip.better or "", "–")
        if (
            self.found.kind == "model"
            and flip.better
            and not (flip.a.by_people and flip.b.by_people)
        ):
            right += "?"
        category = " ".join(category_title((flip.category or "")[:200]).split())
        return (flip.prompt_id, category, right)[index.column()]


class _Answer(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.name, self.label, self.card = Line("", "strong"), Pill(), ResponseCard("strong")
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
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.selectionModel().currentRowChanged.connect(self._open)
        self.prompt, self.answers = PromptCard("reading", 3), (_Answer(), _Answer())
        self._verdicts = VerdictCard()
        self._side = holder(column(self._verdicts, None))
        self._count = Line("", "small")
        self._list = Card((self.table, 1), self._count)
        both = row(*((it, 1) for it in self.answers), (self._side, 1), gap=12)
        self._body = holder(row(self._list, (column(self.prompt, (both, 1), gap=10), 1), gap=12))
        self._empty = Empty("They differ nowhere", "Going by the labels and verdicts so far.")
        self.setLayout(column((self._body, 1), (self._empty, 1)))
        # A shortcut, since the table would keep the key.
        space = QShortcut(QKeySequence(keymap.REVEAL.name), self, self._uncover)
        space.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)

    def show_flips(self, found: Comparison) -> None:
        at, flips, models = self.table.currentIndex().row(), found.flips, found.kind == "model"
        same = self._rows.found and (self._rows.found.a, self._rows.found.b) == (found.a, found.b)
        self._rows.show(found)
        self._body.setVisible(bool(len(flips)))
        self._empty.setVisible(not len(flips))
        self.answers[1].setVisible(models)
        self._side.setVisible(not models)
        self._list.setFixedWidth(430)
        self.table.setColumnWidth(0, min(self.table.sizeHintForColumn(0), theme.px(140)))
        self.table.setColumnWidth(1, 120)
        self.table.setColumnHidden(1, theme.scale > 1.15)
        doubt = " “?”: by the judges alone." * (models and flips.confirmed < len(flips))
        self._count.setText(f"{flips.confirmed:,} reviewed.{doubt}")
        self.table.selectRow(min(max(at, 0), len(flips) - 1) if same else 0)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._open()

    def _open(self) -> None:
        found, at = self._rows.found, self.table.currentIndex().row()
        if not found or at < 0 or not self.isVisible():
            return
        flip, session = found.flips[at], self._session
        if flip == self.opened:
            return
        desk = session.reviewer.editor(found.rubric.name)
        with guarded(self):
            for answer, side in zip(self.answers, (flip.a, flip.b), strict=True):
                opened = desk.open(side.subject)
                self.prompt.show_item(opened.item)
                self._verdicts.show_item(opened.item, found.rubric)
                answer.name.setText(side.model)
                answer.card.show_item(opened.item, session.preferences.cover_harmful)
                label, by = _label(flip, side, found.kind)
                hidden = opened.labels_hidden or (opened.item.blind and by == "Judges")
                said = f"{by}: {title(label)}" if label and not hidden else ""
                answer.label.say(said, label_tone(found.rubric, label))
            self.opened = flip

    def _uncover(self) -> None:
        for answer in self.answers:
            answer.card.uncover()


def _label(flip: Flip, side: Side, kind: str) -> tuple[str | None, str]:
    if kind == "judge":
        return flip.final, "People"
    return side.label, "People" if side.by_people else "Judges"
