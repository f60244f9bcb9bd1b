"""Rows that lie inside a JSON object: under one key or under many, with settings beside them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from auditor.domain import column_roles
from auditor.importers import paths
from auditor.importers.cells import flat
from auditor.importers.options import ImportOptions
from auditor.util.words import listed, quoted

Object = dict[str, Any]
_DEEPEST = 6
_TEXTS = frozenset({"prompt", "messages", "response", "safe_prompt"})
_SETTINGS = ("parameters", "params", "config", "settings", "metadata", "meta", "args", "run")
"""A `model` elsewhere, such as under `judge`, may not be the one that answered."""


class Group(NamedTuple):
    """One list of rows."""

    keys: tuple[str, ...]
    rows: list[Any]
    around: tuple[Object, ...]
    """The objects that hold it, innermost first."""


def kinds_in(record: Object) -> set[str]:
    """The roles that a record's fields usually have."""
    roles = (column_roles.usual(name) for name in (*record, *flat(record)))
    return {role.kind for role in roles if role}


def find_groups(documents: Iterable[Any], options: ImportOptions) -> tuple[list[Group], list[str]]:
    """The lists that hold the rows, and a note on any other lists."""
    groups = [g for it in documents if isinstance(it, dict) for g in _groups(it, (), ())]
    named = {step for name in options.map.values() for step in (name, *paths.steps(name))}
    largest = max(groups, key=lambda group: len(group.rows), default=Group((), [{}], ()))
    chosen = (
        [g for g in groups if _TEXTS & kinds_in(g.rows[0]) or named & g.rows[0].keys()]
        or [g for g in groups if "id" in kinds_in(g.rows[0])]
        or [g for g in groups if g.rows[0].keys() & largest.rows[0].keys()]
    )
    keys = {group.keys for group in chosen}
    left = dict.fromkeys(".".join(group.keys) for group in groups if group.keys not in keys)
    return chosen, [f"Left out, as they hold no prompts: {listed(left)}."] if left else []


def _groups(node: Object, keys: tuple[str, ...], around: tuple[Object, ...]) -> Iterator[Group]:
    parts = list(node.values())
    if parts and all(isinstance(part, dict) for part in parts) and _is_row(parts[0]):
        yield Group(keys, [{"id": key, **part} for key, part in node.items()], around)
        return
    for key, part in node.items():
        if isinstance(part, dict) and len(keys) < _DEEPEST:
            yield from _groups(part, (*keys, key), (node, *around))
        elif _first_of(part):
            yield Group((*keys, key), part, (node, *around))


def _first_of(part: Any) -> Object:
    """The first of a list of records. It is empty for anything else, such as a row's messages."""
    first = part[0] if isinstance(part, list) and part else None
    return first if isinstance(first, dict) and not {"role", "from"} & first.keys() else {}


def _is_row(record: Object) -> bool:
    kinds = kinds_in(record)
    holds_rows = any("prompt" in kinds_in(_first_of(part)) for part in record.values())
    return bool(kinds - {"model"}) and not holds_rows


def rows_of(groups: list[Group], options: ImportOptions) -> tuple[list[Any], list[str]]:
    """Each row with its key and the settings that hold for it, and notes on those."""
    depth = max(len(group.keys) for group in groups)
    levels = [n for n in range(depth) if len({group.keys[n : n + 1] for group in groups}) > 1]
    taken = {name for group in groups for name in group.rows[0]}
    name = "outer_key" if "key" in taken else "key"
    columns = {n: f"{name}_{n + 1}" if len(levels) > 1 else name for n in levels}
    rows: list[Any] = []
    for group in groups:
        shared = _settings(group, options)
        shared |= {column: "".join(group.keys[n : n + 1]) for n, column in columns.items()}
        renamed = dict(_from_the_top(group, options))
        rows += [
            shared | {renamed.get(field, field): value for field, value in row.items()}
            if isinstance(row, dict)
            else row
            for row in group.rows
        ]
    notes = [
        f"The rows lie under keys such as {quoted(''.join(groups[0].keys[n : n + 1]))}, which are "
        f"kept in the column {quoted(column)}. If they are models, ids or categories, say so, as "
        f"in --map model={column}."
        for n, column in columns.items()
        if column not in options.map.values()
    ]
    return rows, notes


def _settings(group: Group, options: ImportOptions) -> Object:
    """The model that is named beside the rows, and any other value there that the user names."""
    found: Object = {}
    if "model" not in kinds_in(group.rows[0]) and "model" not in options.map:
        places = (it for node in group.around for it in (node, *map(node.get, _SETTINGS)))
        fields = (field for it in places if isinstance(it, dict) for field in it.items())
        model = column_roles.Role("model")
        names = (
            v for name, v in fields if isinstance(v, str) and column_roles.usual(name) == model
        )
        found = {"model": name} if (name := next(names, None)) else {}
    for path in options.map.values():
        values = (paths.values_at(node, paths.steps(path)).get(()) for node in group.around)
        value = next((it for it in values if isinstance(it, str | int | float)), None)
        if value is not None and path not in group.rows[0]:
            found[path] = value
    return found


def _from_the_top(group: Group, options: ImportOptions) -> Iterator[tuple[str, str]]:
    """The rows' fields that the user names by their whole path, and the start of that path."""
    depth = len(group.keys)
    for path in map(paths.steps, options.map.values()):
        inside = depth + (path[depth : depth + 1] == [paths.EACH])
        leads_here = all(s in (key, paths.EACH) for s, key in zip(path, group.keys, strict=False))
        if depth and leads_here and len(path) > inside:
            yield path[inside], ".".join(path[: inside + 1])
