"""JSON and JSON Lines."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import orjson

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.cells import Objects, table_of
from auditor.importers.formats import nested_json
from auditor.importers.source import Source
from auditor.importers.table import NotDataError, Table

_COMMENTS = ("#", "//", "```")

_OPENING = re.compile(r'[{[]$|\{\s*"|\[\s*\{')
"""How JSON starts, as no header of a table does."""
_ABOVE = re.compile(r"\A(?:\s*+(?:#|//|```)[^\r\n]*+)++")


@dataclass(frozen=True)
class Json:
    """A file's values: the lines of JSON Lines, the items of a list, or its one object."""

    values: Callable[[], Iterable[tuple[int, Any]]]
    first: dict[str, Any]
    """The first of them, by which a format is known; empty if it is no object."""
    single: bool
    unit: str


def parse(text: str | bytes, place: str, lines: bool = False) -> Any:
    """Tools write NaN and half characters, which only the slower parser takes."""
    try:
        try:
            return orjson.loads(text)
        except orjson.JSONDecodeError:
            return json.loads(text, strict=False)
    except RecursionError:
        raise InputError(f"{place}: {limits.TOO_DEEP}") from None
    except ValueError as error:
        if isinstance(error, json.JSONDecodeError) and not lines:
            place = f"{place}, line {error.lineno:,}"
        raise InputError(
            f"{place}: this is not valid JSON ({getattr(error, 'msg', error)}). The file may be "
            "cut short. Correct it, or export it again."
        ) from None


def load(source: Source) -> Json | None:
    """None if the file isn't JSON."""
    with source.text() as file:
        start = [line.strip() for line in re.split("[\r\n]", file.read(65536))]
    start = [line for line in start if line and not line.startswith(_COMMENTS)]
    named = source.name.lower().removesuffix(".gz")
    if not start or (named.endswith((".csv", ".tsv")) and not _OPENING.match(start[0])):
        return None
    if not start[0].startswith(("{", "[")) and not named.endswith(("json", "jsonl")):
        return None

    def lines() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(source.lines(), 1):
            try:
                yield number, orjson.loads(line)
            except orjson.JSONDecodeError:
                if (text := line.strip().lstrip("\ufeff")) and not text.startswith(_COMMENTS):
                    yield number, parse(text, f"{source.name}, line {number:,}", True)
            if number % 5000 == 0:
                source.tick()

    if _is_lines(source):
        return Json(lines, _object(next(lines())[1]), False, "line")
    text = _ABOVE.sub(lambda lines: "\n" * lines[0].count("\n"), source.document())
    document = parse(text.rstrip().removesuffix("```"), source.name)
    items = document if isinstance(document, list) else [document]
    first = _object(items[0] if items else None)
    return Json(lambda: enumerate(items, 1), first, items is not document, "record")


def _is_lines(source: Source) -> bool:
    """Whether the first line is a whole value, and more follows it."""
    with source.text() as file:
        lines = (line.strip() for line in iter(lambda: file.readline(limits.LINE), ""))
        top = list(islice((line for line in lines if line and not line.startswith(_COMMENTS)), 2))
    if source.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        return top[0].startswith("{") and top[0] != "{"
    return len(top) == 2 and top[0].startswith("{") and top[0].endswith("}") and top[1][0] == "{"


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def read(source: Source, content: Json) -> Table:
    """An ordinary table: a record for each row."""
    unwrapped, notes = _unwrap(source, content)

    def records() -> Objects:
        for number, value in content.values() if unwrapped is None else enumerate(unwrapped, 1):
            if isinstance(value, list) and value and "role" in _object(value[0]):
                value = {"messages": value}
            if not isinstance(value, dict) and value is not None:
                raise (InputError if content.first else NotDataError)(
                    f"{source.name}, {content.unit} {number:,} is not an object with named fields, "
                    'such as {"prompt": "…"}. Correct or remove it.'
                )
            yield number, value or {}

    format_ = "JSON Lines" if content.unit == "line" else "JSON"
    unit = content.unit if unwrapped is None else "record"
    return replace(table_of(source.name, format_, records, unit), notes=notes)


def _unwrap(source: Source, content: Json) -> tuple[list[Any] | None, list[str]]:
    """The records, unless they are the file's values as they stand, and notes on finding them."""
    first, options = content.first, source.options
    if content.single and (records := _by_column(source.name, first)) is not None:
        return records, []
    kinds = nested_json.kinds_in(first)
    is_row = bool(kinds & {"prompt", "messages"}) or {"id", "judge"} <= kinds
    if is_row or not content.single:
        # Such an object is a row itself, unless the rows inside it have prompts of their own.
        inside, _ = nested_json.find_groups([first], options)
        wraps = any("prompt" in nested_json.kinds_in(group.rows[0]) for group in inside)
        if not wraps or (not content.single and (kinds - {"model"} or options.map)):
            return None, []
    groups, notes = nested_json.find_groups((value for _, value in content.values()), options)
    if not groups:
        return None, []
    records, more = nested_json.rows_of(groups, options)
    return records, notes + more


def _by_column(file: str, document: dict[str, Any]) -> list[Any] | None:
    """The records of an object that holds them by column, as pandas writes them."""
    parts = list(document.values())
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        names = list(map(str, document["columns"]))
        return [
            dict(zip(names, r, strict=False)) if isinstance(r, list) else r
            for r in document["data"]
        ]
    kinds = {role.kind for name in document if (role := column_roles.usual(name))}
    if kinds & {"prompt", "messages"} or {"id", "judge"} <= kinds:
        limits.check_columns(file, len(parts))
        if all(isinstance(part, dict) for part in parts):
            keys = dict.fromkeys(key for part in parts for key in part)
            return [{name: part.get(key) for name, part in document.items()} for key in keys]
        whole = all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts)
        if whole and not any(_is_record(_object(value)) for part in parts for value in part[:1]):
            return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    return None


def _is_record(value: dict[str, Any]) -> bool:
    """Whether it is a message or a row, and not one cell of a column."""
    return "role" in value or "prompt" in nested_json.kinds_in(value)
