"""Files that share no ids, joined side by side because the user says that their rows line up."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from auditor.domain import column_roles
from auditor.domain.sources import JOINED
from auditor.errors import InputError
from auditor.importers.column_mapping import find
from auditor.importers.options import ImportOptions
from auditor.importers.table import Rows, Table, is_filled
from auditor.util.words import listed, pluralize

_KEYS = ("id", "prompt", "messages", "safe_prompt")


def _stands_alone(table: Table, options: ImportOptions) -> bool:
    mapped = (column_roles.parse(role) for role, name in options.map.items() if find(table, name))
    usual = (column_roles.usual(name) for name in table.columns if name not in options.ignore)
    return any(role and role.kind in _KEYS for role in (*mapped, *usual))


def _filled(table: Table) -> Rows:
    return (row for row in table.rows() if is_filled(row[1]))


def join(tables: Sequence[Table], options: ImportOptions) -> list[Table]:
    """With `by_row_order`, the tables that have no prompts or ids join the one that has."""
    sides = [table for table in tables if not _stands_alone(table, options)]
    mains = [table for table in tables if table not in sides]
    if not (options.by_row_order and sides and mains):
        return list(tables)
    if len(mains) > 1:
        raise InputError(
            "Rows can be joined by their order to only one file with prompts or ids, and there "
            f"are {listed(table.name for table in mains)}. Import each with its own files."
        )
    return [reduce(_beside, sides, mains[0])]


def could_join(tables: Sequence[Table], options: ImportOptions) -> list[str]:
    """The files with no prompts or ids that have as many rows as the only one that has."""
    mains = [table for table in tables if _stands_alone(table, options)]
    if len(mains) != 1 or len(tables) == 1 or (size := _size(mains[0])) < 2:
        return []
    return [table.name for table in tables if table is not mains[0] and _size(table) == size]


def _size(table: Table) -> int:
    return sum(1 for _ in _filled(table))


def _beside(main: Table, side: Table) -> Table:
    size, side_size = _size(main), _size(side)
    # An empty row is a gap in the layout, unless the counts show that nothing was said there.
    keeps_empty = side_size < size == sum(1 for _ in side.rows())
    if side_size != size and not keeps_empty:
        raise InputError(
            f"{main.name} has {pluralize(size, 'row')} and {side.name} has {side_size:,}, so they "
            "can't be joined by their order. Give both a column of ids."
        )
    names = {c: f"{side.stem}.{c}" if c in main.columns else c for c in side.columns}

    def rows() -> Rows:
        others = side.rows() if keeps_empty else _filled(side)
        for (number, cells), (_, more) in zip(_filled(main), others, strict=True):
            yield number, cells | {names[c]: text for c, text in more.items() if c in names}

    note = f"{side.name} was joined to {main.name} by the order of their rows, as you said."
    return replace(
        main,
        columns=[*main.columns, *names.values()],
        rows=rows,
        about={**main.about, JOINED + side.name: side.sha256},
        notes=[*main.notes, *side.notes, note],
    )
