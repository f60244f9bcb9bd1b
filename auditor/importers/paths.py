"""Paths such as `a.b.0.c` into the JSON in a table's cells, and lists of ratings."""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.cells import as_text
from auditor.importers.options import ImportOptions
from auditor.importers.table import Cells, Rows, Table
from auditor.util.words import quoted

Place = tuple[int, ...]
"""A value's position in each of the lists that its path goes through."""
EACH = "*"
RATER = "rater"
_RATINGS = ("human", "reviewer")
_SAID = frozenset({"label", "rating", "verdict", "value", "answer", "choice", "score"})
_HEAD = 200


def steps(path: str) -> list[str]:
    """`a.b[0].c` is the same as `a.b.0.c`, and `a[].c` as `a.*.c`."""
    return re.sub(r"\[(-?\d+|\*|)\]", lambda index: f".{index[1] or EACH}", path).split(".")


def values_at(value: Any, path: Sequence[str], place: Place = ()) -> dict[Place, Any]:
    """A step that isn't an index is taken in each entry of a list."""
    if not path:
        return {place: value}
    if isinstance(value, dict):
        for length in range(len(path), 0, -1):  # A key may have dots of its own.
            if (name := ".".join(path[:length])) in value:
                return values_at(value[name], path[length:], place)
    if not isinstance(value, list):
        return {}
    if re.fullmatch(r"-?\d{1,9}", path[0]):
        index = int(path[0])
        return values_at(value[index], path[1:], place) if -len(value) <= index < len(value) else {}
    rest = path[1:] if path[0] == EACH else path
    found: dict[Place, Any] = {}
    for index, entry in enumerate(value):
        found |= values_at(entry, rest, (*place, index))
    return found


def _parsed(cell: str) -> Any:
    """The list or object in a cell, as JSON or as pandas writes it. None for other text."""
    if not cell.lstrip().startswith(("[", "{")):
        return None
    try:
        try:
            return json.loads(cell, strict=False)
        except ValueError:
            return ast.literal_eval(cell.strip()) if len(cell) < limits.MB else None
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def offered(table: Table) -> list[str]:
    """The paths to the values in a table's first rows, for the user to choose from."""

    def below(path: str, value: Any, depth: int) -> Iterator[str]:
        if isinstance(value, dict) and depth:
            for name, inner in islice(value.items(), 50):
                yield from below(f"{path}.{name}", inner, depth - 1)
        elif isinstance(value, list) and value and depth:
            yield from below(f"{path}.{EACH}", value[0], depth - 1)
        else:
            yield path

    cells = (cell for _, row in islice(table.rows(), 20) for cell in row.items())
    paths = (path for name, text in cells for path in below(name, _parsed(text), 8))
    return [path for path in dict.fromkeys(paths) if path not in table.columns][:200]


def follow(table: Table, options: ImportOptions) -> Table:
    """The table with a column for each path that `options` names.

    Where a path goes through a list, or a column of labels holds lists, each entry gets a row.
    """
    roles = {name: column_roles.parse(role).kind for role, name in options.map.items()}
    table = _with_joint_id(table, options.map.get("id", ""))
    left_out = [
        name for name in options.ignore if name not in table.columns and _route(table, name)
    ]
    table = replace(table, columns=[*table.columns, *left_out])
    routes = {
        name: route
        for name in roles
        if name not in table.columns and (route := _route(table, name))
    }
    for column in table.columns:
        usual = column_roles.usual(column)
        if usual and usual.kind in _RATINGS and usual.kind not in roles.values():
            roles.setdefault(column, usual.kind)
    rated = [name for name, kind in roles.items() if kind in _RATINGS]
    for name in rated:
        if name not in options.ignore and (name in routes or name in table.columns):
            routes |= _ratings(table, name, *routes.get(name, (name, [])))
    if not routes:
        return replace(table, notes=[*table.notes, *_unused_lists(table, roles)])
    spread = {name: _depth(table, *route) for name, route in routes.items()}
    answers = max((n for name, n in spread.items() if roles.get(name) == "response"), default=0)
    listed = frozenset(n for n in rated if roles[n] == "human" and spread.get(n, 0) > answers)
    named = RATER in routes or "reviewer" in roles.values()
    numbered = bool(listed) and not named
    # The rest of a cell is kept, unless it is a list of rows or would give human labels away.
    spent = (name for name in routes if spread[name] or roles.get(name) in ("human", "final"))
    used = {routes[name][0] for name in spent} - roles.keys()

    def rows() -> Rows:
        for number, cells in table.rows():
            try:
                found = {name: _at(cells, *route) for name, route in routes.items()}
                for place in _deepest(place for values in found.values() for place in values):
                    row = cells | {name: _text_at(found[name], place) for name in found}
                    if numbered and len(place) > answers:
                        row[RATER] = f"{RATER} {place[-1] + 1}"
                    yield number, row
            except RecursionError:
                raise InputError(f"{table.place(number)}: {limits.TOO_DEEP}") from None

    notes = list(table.notes)
    if lists := dict.fromkeys(routes[name][0] for name in spread if spread[name]):
        notes.append(f"Each entry of {' and '.join(map(quoted, lists))} was read as a row.")
    if numbered:
        notes.append(
            "The ratings don't name their raters, so each place in the list counts as one person."
        )
    columns = [*(c for c in table.columns if c not in used or c in options.ignore), *routes]
    columns = list(dict.fromkeys(columns + [RATER] * numbered))
    return replace(table, columns=columns, rows=rows, notes=notes, listed=listed)


def _with_joint_id(table: Table, name: str) -> Table:
    """`a+b` names a prompt by two columns together."""
    parts = name.split("+")
    if name in table.columns or not set(parts) <= set(table.columns):
        return table

    def rows() -> Rows:
        for number, cells in table.rows():
            texts = [cells.get(part, "").strip() for part in parts]
            yield number, cells | {name: "+".join(texts) if any(texts) else ""}

    return replace(table, columns=[*table.columns, name], rows=rows)


def _at(cells: Cells, column: str, path: Sequence[str]) -> dict[Place, Any]:
    value = _parsed(text := cells.get(column, ""))
    if value is None and list(path) == [EACH]:  # A lone rating, among lists of them.
        value = [text] if text else []
    return values_at(value, path)


def _route(table: Table, name: str) -> tuple[str, list[str]] | None:
    """The column that a path starts in, and its other steps, if it leads to anything."""
    path = steps(name)
    for length in range(len(path) - 1, 0, -1):
        column, rest = ".".join(path[:length]), path[length:]
        if column in table.columns and any(_at(cells, column, rest) for _, cells in table.rows()):
            return column, rest
    return None


def _sample(table: Table, column: str, path: Sequence[str]) -> list[tuple[Place, Any]]:
    rows = islice(table.rows(), _HEAD)
    return [pair for _, cells in rows for pair in _at(cells, column, path).items()]


def _depth(table: Table, column: str, path: Sequence[str]) -> int:
    """How many lists a path goes through."""
    return next((len(at) for _, cells in table.rows() for at in _at(cells, column, path)), 0)


def _ratings(
    table: Table, name: str, column: str, path: list[str]
) -> dict[str, tuple[str, list[str]]]:
    """Routes to each rating and its rater, if the values at the end of a path are lists."""
    lists = (value for _, value in _sample(table, column, path) if isinstance(value, list))
    entries = [entry for each in lists for entry in each]
    fields = dict.fromkeys(str(f) for entry in entries if isinstance(entry, dict) for f in entry)
    if not fields:
        return {name: (column, [*path, EACH])} if entries else {}
    kinds = {field: role.kind for field in fields if (role := column_roles.usual(field))}
    said = [f for f in fields if kinds.get(f) == "human" or column_roles.key(f) in _SAID]
    if len(said) != 1:
        raise InputError(
            f"{table.name}: each entry of {quoted(name)} has {', '.join(fields)}. Name the "
            f"label with a path, as in --map human={name}.{(said or [*fields])[0]}."
        )
    routes = {name: (column, [*path, EACH, said[0]])}
    if who := [field for field, kind in kinds.items() if kind == "reviewer"]:
        routes[RATER] = column, [*path, EACH, who[0]]
    return routes


def _deepest(places: Iterable[Place]) -> list[Place]:
    distinct = set(places)
    above = {place[:length] for place in distinct for length in range(len(place))}
    return sorted(distinct - above) or [()]


def _text_at(found: dict[Place, Any], place: Place) -> str:
    """A value outside a list holds for each of that list's entries."""
    above = (place[:length] for length in range(len(place), -1, -1))
    return next((as_text(found[it]) for it in above if it in found), "")


def _unused_lists(table: Table, roles: Iterable[str]) -> Iterator[str]:
    """Notes on columns that seem to hold a rating from each rater."""
    if table.about.get("studies"):
        return
    _, first = next(iter(table.rows()), (0, {}))
    for column, text in first.items():
        named = re.search("label|rating|annotat|vote", column, re.IGNORECASE)
        if named and column not in roles and isinstance(_parsed(text), list):
            yield (
                f"{quoted(column)} holds lists. If they are ratings, with one entry for each "
                f"rater, pass --map human={column}."
            )
