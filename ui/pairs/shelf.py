"""Beside the editor: unfinished drafts, and the pairs just written."""

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QListWidget

from auditor.pairs.model import Draft, Pair
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Text


def one_line(text: str) -> str:
    """The start of a text, isolated so that it runs in its own direction."""
    start = " ".join(text[:200].split())
    return start and f"\u2068{start}\u2069"


class _PairColumn(QListWidget):
    chosen = Signal(object)

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setUniformItemSizes(True)
        self._pairs: Sequence[Draft | Pair] = ()
        for signal in (self.itemClicked, self.itemActivated):
            signal.connect(lambda item: self.chosen.emit(self._pairs[self.row(item)]))

    def fill(self, pairs: Sequence[Draft | Pair], current: int | None = None) -> None:
        """Rows are reused: this runs at every key press, and from the list's own signals."""
        self._pairs = pairs
        while self.count() > len(pairs):
            self.takeItem(self.count() - 1)
        self.addItems([""] * (len(pairs) - self.count()))
        for index, pair in enumerate(pairs):
            texts = (*pair.safe, pair.harmful, pair.focus, pair.note)
            self.item(index).setText(next(filter(None, map(one_line, texts)), ""))
        self.setCurrentRow(next((n for n, pair in enumerate(pairs) if pair.id == current), -1))

    def sizeHint(self) -> QSize:
        return QSize(theme.px(120), theme.px(60))


class Shelf(Card):
    chosen = Signal(object)
    """A draft to go on with, or a pair to edit."""

    def __init__(self) -> None:
        self.drafts, self.written = _PairColumn("Drafts"), _PairColumn("Just written")
        captions = Text("DRAFTS", "caption"), Text("JUST WRITTEN", "caption")
        self._none = Text("None yet", "muted"), Text("None yet", "muted")
        super().__init__(
            *(captions[0], self._none[0], (self.drafts, 1)),
            *(captions[1], self._none[1], (self.written, 2)),
        )
        self.body.setContentsMargins(10, 14, 10, 10)
        for text in (*captions, *self._none):
            text.setIndent(8)
        for pile in (self.drafts, self.written):
            pile.chosen.connect(self.chosen)

    def show_work(self, drafts: Sequence[Draft], written: Sequence[Pair], current: int) -> None:
        self.drafts.fill(drafts, current)
        self.written.fill(written)
        for none, pairs in zip(self._none, (drafts, written), strict=True):
            none.setVisible(not pairs)
