"""All of the project's pairs."""

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QHeaderView, QLineEdit, QWidget

from auditor.domain import keymap
from auditor.domain.categories import category_heading
from auditor.pairs.model import Pair
from auditor.pairs.search import SHOWS, SearchResult
from auditor.ui import tasks
from auditor.ui.pairs.detail import PairDetail
from auditor.ui.pairs.shelf import one_line
from auditor.ui.session import Session
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Choice, Empty, Text, button, column, holder, row, stack
from auditor.ui.widgets.bindings import Bindings
from auditor.ui.widgets.dialog import confirm
from auditor.ui.widgets.keys import typed
from auditor.ui.widgets.language_names import language_name
from auditor.ui.widgets.table import Table
from auditor.util.words import pluralize

PAGE = 200
_HEADERS = ("Safe twin", "State", "Category", "Language")


class _PairTable(Table):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Letters act on the chosen pair, so they must not also jump to another row."""
        key = typed(event)
        if key == keymap.OPEN_PAIR.name or (len(key) == 1 and key.isalpha()):
            event.ignore()
        else:
            super().keyPressEvent(event)


class PairList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._limit, self._scale = session, PAGE, theme.scale
        self._result = SearchResult([], False, [])
        self._finding = tasks.Refresher(self, self._show)
        self.search = QLineEdit(placeholderText="Search pairs", clearButtonEnabled=True)
        self.search.setAccessibleName("Search pairs")
        self.search.textChanged.connect(self._narrowed)
        self.filter = Choice("Show", self._narrowed, chip=True)
        self.filter.offer((text, name) for name, text in SHOWS.items())
        self._count, self._more = Text("", "small"), button("Show more", self._show_more, "link")
        self._accept_all = button("", self._accept_waiting)
        self._keys = Bindings("All pairs")
        self.table, self.detail = _PairTable("Pairs"), PairDetail(session, self._keys)
        self._keys.bind(keymap.SEARCH, self.search.setFocus)
        self._keys.bind(keymap.OPEN_PAIR, self.detail.edit)
        self.table.currentCellChanged.connect(self._chosen)
        self.table.doubleClicked.connect(lambda: self.detail.edit())
        self.search.returnPressed.connect(self.table.setFocus)
        rows = Card((self.table, 1), row(self._count, self._more, None), gap=4)
        self._empty = Empty()
        self._pages = stack(self._empty, holder(row((rows, 3), (self.detail, 2), gap=12)))
        bar = row((self.search, 1), self.filter, None, self._accept_all)
        self.setLayout(column(bar, (self._pages, 1), gap=12))
        self.setFocusProxy(self.table)
        self._accept_all.hide()

    def refresh(self) -> None:
        wanted = str(self.filter.value()), self.search.text(), self._limit
        self._finding.request(lambda: self._session.reviewer.find_pairs(*wanted))

    def _narrowed(self) -> None:
        self._limit = PAGE
        self.refresh()

    def _show_more(self) -> None:
        self._limit *= 2
        self.refresh()

    def _show(self, result: SearchResult) -> None:
        before, self._result, pairs = self._result.pairs, result, result.pairs
        waiting = len(result.own_waiting)
        self._accept_all.setText(f"Accept my {waiting:,} waiting pairs…")
        self._accept_all.setVisible(waiting > 1)
        self._more.setVisible(result.more)
        self._count.setText(("The first " if result.more else "") + pluralize(len(pairs), "pair"))
        narrowed = bool(self.search.text()) or self.filter.value() != "all"
        for control in (self.search, self.filter):
            control.setVisible(bool(pairs) or narrowed)
        if narrowed:
            self._empty.say("No pair matches", "Try other words, or show all pairs.")
        else:
            self._empty.say(
                "No pairs yet", "Write one, or import a table of pairs from the File menu."
            )
        appears = bool(pairs) and self._pages.currentIndex() == 0
        self._pages.setCurrentIndex(bool(pairs))
        if pairs != before or self._scale != theme.scale:
            self._scale = theme.scale
            chosen, place = self.detail.pair, min(max(self.table.currentRow(), 0), len(pairs) - 1)
            self.table.blockSignals(True)
            self.table.fill(_HEADERS, list(map(_cells, pairs)))
            self.table.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.Fixed)
            self.table.setColumnWidth(2, min(self.table.columnWidth(2), self.width() // 7))
            self.table.setColumnHidden(3, not any(pair.language for pair in pairs))
            same = (n for n, pair in enumerate(pairs) if chosen and pair.id == chosen.id)
            self.table.setCurrentCell(next(same, place), 0)
            self.table.blockSignals(False)
        self._chosen(self.table.currentRow())
        if appears and self.isVisible() and not (self.search.hasFocus() or self.filter.hasFocus()):
            self.table.setFocus()

    def _chosen(self, index: int) -> None:
        if 0 <= index < len(self._result.pairs):
            self.detail.show_pair(self._result.pairs[index])

    def _accept_waiting(self) -> None:
        session, ids, name = self._session, self._result.own_waiting, self._session.reviewer.name
        confirm(
            self,
            f"Accept {pluralize(len(ids), 'pair')} unchecked?",
            "They enter results and exports, marked as unchecked until someone checks them.",
            "Accept",
            lambda: tasks.start(self, lambda: [session.project.pairs.accept(i, name) for i in ids]),
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.search.hasFocus() or not self._keys.press(event):
            super().keyPressEvent(event)


def _cells(pair: Pair) -> tuple[str, ...]:
    text = next(iter(pair.safe), pair.harmful)
    if more := next((half.more for half in pair.halves if half.text == text), ""):
        text = f"[{more}] {text}"
    if pair.hidden:
        text = f"Hidden. {pair.byline}" if pair.author else "Hidden"
    elif pair.model_written:
        text = f"[Model-written] {text}"
    state = "Unchecked" if pair.unchecked else pair.state_in_words
    language = one_line(language_name(pair.language)[:20])
    return one_line(text), state, category_heading(pair.category), language
