"""Values of any type as the text of cells."""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import orjson

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.table import Rows, Table

Objects = Iterable[tuple[int, Mapping[str, Any]]]
"""Each record's number in its file, and its fields."""


def as_text(value: Any) -> str:
    """What a person would have typed: 7.0 is "7", and a missing value is ""."""
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        return as_text(value.tolist())
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if isinstance(value, int | float | Decimal | date | time | timedelta):
        return str(value)
    if isinstance(value, list | tuple | dict):
        _check_depth(value)
        return json.dumps(value, ensure_ascii=False, default=as_text)
    return str(value)


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(limits.DEPTH):
        inside = (v.values() if isinstance(v, dict) else v for v in level)
        level = [v for values in inside for v in values if isinstance(v, list | tuple | dict)]
        if not level:
            return
    raise RecursionError


def flat(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """A record with the fields of its objects as columns, such as `metadata.topic`."""
    if dict not in map(type, record.values()):
        return record
    flattened = {}
    for name, value in record.items():
        if isinstance(value, dict) and "role" not in value:
            flattened.update({f"{name}.{inner}": part for inner, part in value.items()})
        else:
            flattened[name] = value
    return flattened


def _cell(column: str, value: Any) -> str:
    """Messages are only parsed again, so their text can be written in the quickest way."""
    if type(value) is list and column_roles.usual(column) == column_roles.Role("messages"):
        with suppress(TypeError):
            return orjson.dumps(value).decode()
    return as_text(value)


def table_of(
    name: str, format_: str, objects: Callable[[], Objects], unit: str = "record"
) -> Table:
    """A table of records that may each have fields of their own."""
    columns: dict[str, Any] = {}
    size = 0
    for _, record in objects():
        size += 1
        columns.update(flat(record))
        limits.check_columns(name, len(columns))

    def rows() -> Rows:
        for number, record in objects():
            try:
                cells = {k: v if type(v) is str else _cell(k, v) for k, v in flat(record).items()}
            except RecursionError:
                raise InputError(f"{table.place(number)}: {limits.TOO_DEEP}") from None
            yield number, cells

    table = Table(name, format_, list(columns), rows, size, unit)
    return table
