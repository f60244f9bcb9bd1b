"""Every response in a table, with search, sorting and filters."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent

from auditor.access.uses import Has
from auditor.browse.query import NOTES, TIME, Query
from auditor.browse.table import BrowseTable
from auditor.domain import keymap
from auditor.stats.types import NONE, Ints
from auditor.ui.browse.detail import OpenedRow
from auditor.ui.browse.filters import Filters
from auditor.ui.browse.rows import Rows, RowsView
from auditor.ui.dialogs.export import export_data
from auditor.ui.problems import guarded
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.widgets.basics import Card, Empty, Line, Text, button, column, holder, row, stack
from auditor.ui.widgets.bindings import Bindings
from auditor.util.words import pluralize

_AFTER_PAINT_MS, _SLOW_MS = 30, 200


class Selection(NamedTuple):
    table: BrowseTable
    query: Query
    rows: Ints
    complete: bool = True


class BrowseScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.filters, self.rows = Filters(), Rows()
        self.view = RowsView(self.rows, self.open_row)
        self.detail = OpenedRow(session, self._step, self._back)
        self.count, self._empty = Line("", "muted"), Empty()
        self._export = button("Export…", self._export_rows)
        self.shown: Query | None = None
        self._card = Card(self.view, self._empty)
        self._card.body.setContentsMargins(8, 6, 8, 6)
        top = row(Text("Browse", "title"), 4, (self.count, 1), self._export)
        self._list = holder(column(top, self.filters, (self._card, 1), gap=10))
        self._pages = stack(self._list, self.detail)
        self.arrange(self._pages)
        self._empty.hide()
        self.setFocusProxy(self.view)
        self._selecting, self._rest = Refresher(self, self._show), Refresher(self, self._complete)
        self._sorts: Refresher[object] = Refresher(self, lambda _: None, lambda _: None)
        self._sorted_for: object = None
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._slow.timeout.connect(lambda: self.count.setText("Working…"))
        self._keys = Bindings("Browse")
        self._keys.bind(keymap.SEARCH, self._search)
        self.filters.changed.connect(self.refresh)
        self.filters.search.returnPressed.connect(self.view.setFocus)
        self.view.horizontalHeader().sectionClicked.connect(
            lambda section: self.filters.sort_by(self.rows.columns[section])
        )

    def take(self, request: object) -> None:
        if isinstance(request, Query):
            self.filters.use(request)
            self._back()

    def refresh(self) -> None:
        session, query, known = self.session, self.filters.query, self.rows.table
        rubric = session.rubric.name
        if known and known.rubric.name != rubric and self.shown == query:
            self.shown = None
            self.take(Query(query.search))  # Another rubric has other judges and labels.
            query = self.filters.query
        self._export.setVisible(Has.LEAD | Has.PROMPTS in session.has)
        if self._pages.currentWidget() is self.detail:
            return  # The rows stay as they were, so that Next and Previous do too.

        fresh = query != self.shown  # Otherwise the rows on screen must keep their places.

        def find() -> Selection:
            table = session.reviewer.browse(rubric, known)
            for name in _columns(table, query):
                if name != "prompt":
                    table.column(name)
            return Selection(table, query, *table.begin(query, hurry=fresh))

        self._selecting.request(find)
        self._slow.start()

    def _complete(self, selection: Selection) -> None:
        if (selection.table, selection.query) == (self.rows.table, self.shown):
            self._show(selection)

    def _show(self, selection: Selection) -> None:
        table, query, rows, complete = selection
        self._slow.stop()
        self._export.setEnabled(complete)
        if not complete:
            rest = partial(self._rest.request, lambda: Selection(table, query, table.select(query)))
            QTimer.singleShot(_AFTER_PAINT_MS, self, rest)
        if (table.data_version, table.rubric.name) != self._sorted_for:
            self._sorted_for = table.data_version, table.rubric.name
            prepare = partial(self.session.reviewer.prepare_sorts, table)
            QTimer.singleShot(_AFTER_PAINT_MS, self, partial(self._sorts.request, prepare))
        same = query == self.shown
        position, scrolled = self.view.currentIndex().row(), self.view.verticalScrollBar().value()
        self.shown, self.filters.table = query, table
        columns = _columns(table, query)
        self.rows.cover_harmful = self.session.preferences.cover_harmful
        self.rows.avoided = self.session.reviewer.avoided
        self.rows.show(table, rows, columns)
        self.view.fit_columns()
        order = Qt.SortOrder.DescendingOrder if query.descending else Qt.SortOrder.AscendingOrder
        section = columns.index(query.sort) if query.sort in columns else -1
        self.view.horizontalHeader().setSortIndicator(section, order)
        if same and len(rows):
            self.view.setCurrentIndex(self.rows.index(min(position, len(rows) - 1), 0))
        self.view.updateGeometries()
        self.view.verticalScrollBar().setValue(scrolled if same else 0)
        total = pluralize(len(table.ids), table.rubric.subject)
        some = f"{len(rows):,} of {total}" if complete else "Counting…"
        self.count.setText(total if len(rows) == len(table.ids) else some)
        if self.view.hasFocus() and not len(rows):
            self.filters.search.setFocus()
        self.view.setVisible(bool(len(rows)))
        self._empty.setVisible(not len(rows))
        if len(table.ids):
            self._empty.say("Nothing matches", "Try fewer words, or remove a filter.")
        else:
            self._empty.say("Nothing here yet", "Imported responses will be listed here.")

    def open_row(self, position: int) -> None:
        table, at = self.rows.table, int(self.rows.rows[position])
        assert table
        twin = next((int(table.ids[twin]) for twin in table.twins(at)), None)
        with guarded(self):
            self.detail.open(int(table.ids[at]), twin)
            self.view.setCurrentIndex(self.rows.index(position, 0))
            self._pages.setCurrentWidget(self.detail)
            self.setFocusProxy(self.detail)
            self.setFocus()

    def _step(self, rows: int) -> None:
        position = self.view.currentIndex().row() + rows
        if 0 <= position < len(self.rows.rows):
            self.open_row(position)

    def _back(self) -> None:
        self._pages.setCurrentWidget(self._list)
        self.setFocusProxy(self.view)
        self.setFocus()
        self.refresh()

    def _export_rows(self) -> None:
        table, rows = self.rows.table, self.rows.rows
        if table:
            export_data(self, self.session, (table, rows))

    def _search(self) -> None:
        self._back()
        self.filters.search.setFocus()
        self.filters.search.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._keys.press(event):
            super().keyPressEvent(event)


def _has_values(table: BrowseTable, column: str) -> bool:
    """The mark of a model-written prompt stands under its cohort."""
    marked = column == "cohort" and table.model_written.any()
    return bool(marked or (table.column(column).codes != NONE).any())


def _columns(table: BrowseTable, query: Query) -> list[str]:
    """The usual columns that hold anything, and any other that the rows are sorted by."""
    if table.about_prompts:
        usual = ["id", "cohort", "category", "prompt"]
    else:
        usual = ["id", "model", "cohort", "prompt"]
    usual = [it for it in usual if it not in ("cohort", "category") or _has_values(table, it)]
    if query.sort == TIME:  # At the far end, it would be out of sight on a small screen.
        usual[0] = TIME
    judges = [query.judge] if query.judge else table.judges
    usual += ["final", *(f"judge:{name}" for name in judges)]
    # The notes say why a verdict was overridden. The state is about all the judges.
    usual.append(NOTES if query.judge or query.state == "overridden" else "state")
    return [*usual, query.sort] if query.sort and query.sort not in [*usual, "response"] else usual
