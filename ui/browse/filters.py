"""The search box and the filters, which together make a query."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from auditor.browse.query import NOTHING, STATES, TIME, Query
from auditor.browse.table import HIDDEN, BrowseTable
from auditor.domain import keymap
from auditor.ui.browse.rows import heading, shown_value
from auditor.ui.widgets.basics import Choice, button, clear, column, holder, literal, row
from auditor.ui.widgets.dialog import ask
from auditor.ui.widgets.flow import Flow

_MENU_VALUES = 40


def _value(name: str, value: str) -> str:
    return shown_value(name, value) or "None"


class Filters(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.query = Query()
        self.table: BrowseTable | None = None
        self.search = QLineEdit(placeholderText=f"Search  ( {keymap.SEARCH.name} )", maxLength=500)
        self.where = Choice("Where to search", lambda: self._change(in_notes=self.where.value()))
        self.where.offer([("in prompts and responses", False), ("in notes and reasons", True)])
        self.search.setAccessibleName("Search")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(lambda text: self._change(search=text))
        self.state = Choice("State", self._state_picked)
        self.state.offer([("Any state", None), *((text, name) for name, text in STATES.items())])
        self.menu, self.sort_menu = QMenu(self), QMenu(self)
        self.menu.aboutToShow.connect(self._list_columns)
        self.sort_menu.aboutToShow.connect(self._list_sorts)
        add, sort = button("Filter ▾"), button("Sort ▾")
        add.setMenu(self.menu)
        sort.setMenu(self.sort_menu)
        self._chips = Flow(gap=6)
        self._chip_row = holder(self._chips)
        self.setLayout(
            column(row((self.search, 1), self.where, self.state, add, sort), self._chip_row)
        )
        self._chip_row.hide()

    def use(self, query: Query) -> None:
        before, self.query = self.query, query
        if self.search.text() != query.search:
            self.search.setText(query.search)
        self.state.choose(query.state)
        self.where.choose(query.in_notes)
        if replace(before, search=query.search) != query:
            self._show_chips()
        if query != before:
            self.changed.emit()

    def sort_by(self, name: str) -> None:
        """Each call moves on: ascending, descending, then the order of import."""
        again = self.query.sort == name
        done = again and self.query.descending
        self._change(sort=None if done else name, descending=again and not done)

    def _change(self, **parts: object) -> None:
        self.use(replace(self.query, **parts))  # type: ignore[arg-type]

    def _state_picked(self) -> None:
        state = self.state.value()
        sort = self.query.sort or (TIME if state == "mine" else None)
        self._change(state=state, judge=None, sort=sort)

    def _filter(self, name: str, values: tuple[str, ...]) -> None:
        filters = {**self.query.filters, name: values}
        self._change(filters={key: chosen for key, chosen in filters.items() if chosen})

    def toggle(self, name: str, value: str, *_: object) -> None:
        now = self.query.filters.get(name, ())
        self._filter(name, tuple(v for v in now if v != value) if value in now else (*now, value))

    def _list_columns(self) -> None:
        self.menu.clear()
        for name in self.table.column_names() if self.table else ():
            values = self.menu.addMenu(literal(heading(name)))
            values.aboutToShow.connect(partial(self._list_values, values, name))

    def _list_values(self, menu: QMenu, name: str) -> None:
        assert self.table
        menu.clear()
        values = [value for value in self.table.column(name).values if value != HIDDEN]
        if len(values) > _MENU_VALUES:
            keep = partial(self.toggle, name)
            menu.addAction(
                "Is…", lambda: ask(self, "Filter", f"{heading(name)} is", "Filter", keep)
            )
            values = []
        for value in [*values, NOTHING]:
            action = menu.addAction(literal(_value(name, value)))
            action.setCheckable(True)
            action.setChecked(value in self.query.filters.get(name, ()))
            action.triggered.connect(partial(self.toggle, name, value))

    def _list_sorts(self) -> None:
        self.sort_menu.clear()
        for name in (
            (TIME, "prompt", "response", "state", *self.table.column_names()) if self.table else ()
        ):
            arrow = (" ↓" if self.query.descending else " ↑") * (name == self.query.sort)
            self.sort_menu.addAction(literal(heading(name)) + arrow, partial(self.sort_by, name))

    def _show_chips(self) -> None:
        query = self.query
        clear(self._chips)
        for name, values in query.filters.items():
            text = f"{heading(name)}: {', '.join(_value(name, value) for value in values)}"
            text += " (or, where unreviewed, the judges say so)" * (
                name == "final" and query.likely
            )
            chip = button(f"{text[:110]}  ✕", partial(self._filter, name, ()), "chip")
            chip.setAccessibleName(f"Remove the filter {text}")
            self._chips.addWidget(chip)
        if query.judge:
            any_judge = partial(self._change, judge=None)
            self._chips.addWidget(button(f"Judge: {query.judge}  ✕", any_judge, "chip"))
        if self._chips.count():
            self._chips.addWidget(button("Clear", lambda: self.use(Query()), "link"))
        self._chip_row.setVisible(bool(self._chips.count()))
