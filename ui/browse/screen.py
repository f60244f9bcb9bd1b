"""Every response in a table, with search, sorting and filters."""

from functools import partial
from typing import NamedTuple

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QStackedWidget

from auditor.browse.query import Query
from auditor.browse.table import BrowseTable
from auditor.domain import keymap
from auditor.stats.types import Ints
from auditor.ui.browse.detail import Detail
from auditor.ui.browse.filters import Filters
from auditor.ui.browse.rows import Rows, RowsView
from auditor.ui.dialogs.export import export_data
from auditor.ui.problems import guarded
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.widgets.basics import Card, Empty, Line, Text, button, column, holder, row
from auditor.ui.widgets.bindings import Bindings
from auditor.util.words import pluralize

_AFTER_PAINT_MS, _SLOW_MS = 30, 200


class Found(NamedTuple):
    sheet: BrowseTable
    query: Query
    rows: Ints
    whole: bool = True


class BrowseScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.filters, self.rows = Filters(), Rows()
        self.table = RowsView(self.rows, self.open_row)
        self.detail = Detail(session, self._step, self._back)
        self.count, self._empty = Line("", "muted"), Empty()
        self._export = button("Export…", self._export_rows)
        self.shown: Query | None = None
        self._card = Card(self.table, self._empty)
        self._card.body.setContentsMargins(8, 6, 8, 6)
        top = row(Text("Browse", "title"), 4, (self.count, 1), self._export)
        self._list = holder(column(top, self.filters, (self._card, 1), gap=10))
        self._pages = QStackedWidget()
        self._pages.addWidget(self._list)
        self._pages.addWidget(self.detail)
        self.arrange(self._pages)
        self._empty.hide()
        self.setFocusProxy(self.table)
        self._found, self._rest = Refresher(self, self._show), Refresher(self, self._complete)
        self._sorts: Refresher[object] = Refresher(self, lambda _: None, lambda _: None)
        self._sorted_for: object = None
        self._slow = QTimer(self, singleShot=True, interval=_SLOW_MS)
        self._slow.timeout.connect(lambda: self.count.setText("Working…"))
        self._keys = Bindings("Browse")
        self._keys.bind(keymap.SEARCH, self._search)
        self.filters.changed.connect(self.refresh)
        self.filters.search.returnPressed.connect(self.table.setFocus)
        self.table.horizontalHeader().sectionClicked.connect(
            lambda section: self.filters.sort_by(self.rows.columns[section])
        )

    def take(self, request: object) -> None:
        if isinstance(request, Query):
            self.filters.use(request)
            self._back()

    def refresh(self) -> None:
        session, query, known = self.session, self.filters.query, self.rows.sheet
        rubric = session.rubric.name
        if known and known.rubric.name != rubric and self.shown == query:
            self.shown = None
            self.take(Query(query.search))  # Another rubric has other judges and labels.
            query = self.filters.query
        self._export.setVisible(session.reviewer.is_lead)
        if self._pages.currentWidget() is self.detail:
            return  # The rows stay as they were, so that Next and Previous do too.

        fresh = query != self.shown  # Otherwise the rows on screen must keep their places.

        def find() -> Found:
            sheet = session.reviewer.browse(rubric, known)
            for name in _columns(sheet, query):
                if name != "prompt":
                    sheet.column(name)
            return Found(sheet, query, *sheet.begin(query, hurry=fresh))

        self._found.request(find)
        self._slow.start()

    def _complete(self, found: Found) -> None:
        if (found.sheet, found.query) == (self.rows.sheet, self.shown):
            self._show(found)

    def _show(self, found: Found) -> None:
        sheet, query, rows, whole = found
        self._slow.stop()
        self._export.setEnabled(whole)
        if not whole:
            rest = partial(self._rest.request, lambda: Found(sheet, query, sheet.select(query)))
            QTimer.singleShot(_AFTER_PAINT_MS, self, rest)
        if (sheet.data_version, sheet.rubric.name) != self._sorted_for:
            self._sorted_for = sheet.data_version, sheet.rubric.name
            prepare = partial(self.session.reviewer.prepare_sorts, sheet)
            QTimer.singleShot(_AFTER_PAINT_MS, self, partial(self._sorts.request, prepare))
        same = query == self.shown
        position, scrolled = self.table.currentIndex().row(), self.table.verticalScrollBar().value()
        self.shown, self.filters.sheet = query, sheet
        columns = _columns(sheet, query)
        self.rows.cover_harmful = self.session.preferences.cover_harmful
        self.rows.show(sheet, rows, columns)
        self.table.fit_columns()
        order = Qt.SortOrder.DescendingOrder if query.descending else Qt.SortOrder.AscendingOrder
        section = columns.index(query.sort) if query.sort in columns else -1
        self.table.horizontalHeader().setSortIndicator(section, order)
        if same and len(rows):
            self.table.setCurrentIndex(self.rows.index(min(position, len(rows) - 1), 0))
        self.table.updateGeometries()
        self.table.verticalScrollBar().setValue(scrolled if same else 0)
        total = pluralize(len(sheet.ids), sheet.rubric.subject)
        some = f"{len(rows):,} of {total}" if whole else "Counting…"
        self.count.setText(total if len(rows) == len(sheet.ids) else some)
        if self.table.hasFocus() and not len(rows):
            self.filters.search.setFocus()
        self.table.setVisible(bool(len(rows)))
        self._empty.setVisible(not len(rows))
        if len(sheet.ids):
            self._empty.say("Nothing matches", "Try fewer words, or remove a filter.")
        else:
            self._empty.say("Nothing here yet", "Imported responses will be listed here.")

    def open_row(self, position: int) -> None:
        sheet, at = self.rows.sheet, int(self.rows.rows[position])
        assert sheet
        twin = next((int(sheet.ids[twin]) for twin in sheet.twins(at)), None)
        with guarded(self):
            self.detail.open(int(sheet.ids[at]), twin)
            self.table.setCurrentIndex(self.rows.index(position, 0))
            self._pages.setCurrentWidget(self.detail)
            self.setFocusProxy(self.detail)
            self.setFocus()

    def _step(self, rows: int) -> None:
        position = self.table.currentIndex().row() + rows
        if 0 <= position < len(self.rows.rows):
            self.open_row(position)

    def _back(self) -> None:
        self._pages.setCurrentWidget(self._list)
        self.setFocusProxy(self.table)
        self.setFocus()
        self.refresh()

    def _export_rows(self) -> None:
        sheet, rows = self.rows.sheet, self.rows.rows
        if sheet:
            export_data(self, self.session, (sheet, rows))

    def _search(self) -> None:
        self._back()
        self.filters.search.setFocus()
        self.filters.search.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._keys.press(event):
            super().keyPressEvent(event)


def _columns(sheet: BrowseTable, query: Query) -> list[str]:
    """The usual columns, and any other that the rows are sorted by."""
    if sheet.about_prompts:
        usual = ["id", "cohort", "category", "prompt"]
    else:
        usual = ["id", "model", "cohort", "prompt"]
    usual += [*(f"judge:{name}" for name in sheet.judges), "final", "state"]
    return [*usual, query.sort] if query.sort and query.sort not in [*usual, "response"] else usual
