"""Whole columns as arrays.

The database joins each column into one string, which is several times quicker than making a
Python object of every cell.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Text,
    bindparam,
    case,
    cast,
    func,
    select,
)

from auditor.db import reads
from auditor.db.rows import Row, VerdictRow

_BETWEEN, _NULL = "\x1f", "\x1e"
Array = NDArray[Any]
Vocabulary = Sequence[str] | dict[str, int]
"""Known values, coded by their place; or a dictionary that gives a code to each new one."""


def read(
    connection: Connection,
    kind: type[Row],
    until: int,
    numbers: Sequence[str],
    words: Mapping[str, Vocabulary],
    rubric: str | None = None,
) -> dict[str, Array]:
    """Columns of the rows up to an entry. A null is 0 among `numbers`, and -1 among `words`."""
    table = reads.table_of(kind)
    cells: dict[str, ColumnElement[Any]] = {
        name: func.coalesce(table.c[name], 0) for name in numbers
    }
    for name, known in words.items():
        if isinstance(known, dict):
            cells[name] = func.replace(func.coalesce(table.c[name], _NULL), _BETWEEN, " ")
        else:
            codes = {value: code for code, value in enumerate(known)}
            cells[name] = case(codes, value=table.c[name], else_=-1)
    joined = (func.aggregate_strings(cast(cell, Text), _BETWEEN) for cell in cells.values())
    query = select(*joined).where(table.c.n.between(bindparam("first"), bindparam("last")))
    if rubric is not None:
        query = query.where(table.c.rubric == rubric)
    parts: dict[str, list[Array]] = {
        name: [_parse("", table.c[name], words.get(name))[:0]] for name in cells
    }
    for span in reads.spans(connection, kind, 0, until):
        for name, text in zip(cells, connection.execute(query, span).one(), strict=True):
            if text is not None:
                parts[name].append(_parse(text, table.c[name], words.get(name)))
    return {name: np.concatenate(parts.pop(name)) for name in cells}


def _parse(text: str, column: ColumnElement[Any], known: Vocabulary | None) -> Array:
    if not isinstance(known, dict):
        wide = np.int64 if isinstance(column.type, BigInteger) else np.int32
        return np.fromstring(text, wide if known is None else np.int8, sep=_BETWEEN)
    values = text.split(_BETWEEN)
    null = _NULL if column.nullable else ""  # Beside nulls, an empty text is a cleared value.
    codes = {v: -1 if v == null else known.setdefault(v, len(known)) for v in dict.fromkeys(values)}
    return np.fromiter(map(codes.__getitem__, values), np.int32, len(values))


def scores(connection: Connection, until: int, rubric: str) -> tuple[Array, Array]:
    """The `n` of each verdict that has a score, and the score: text would lose its last digits."""
    table = reads.table_of(VerdictRow)
    query = select(table.c.n, table.c.score).where(
        table.c.n.between(bindparam("first"), bindparam("last")),
        table.c.score.is_not(None),
        table.c.rubric == rubric,
    )
    query, parts = query.order_by(table.c.n), [np.zeros((0, 2))]
    for span in reads.spans(connection, VerdictRow, 0, until):
        with connection.execute(query, span) as result:
            parts.append(np.array(result.cursor.fetchall(), np.float64).reshape(-1, 2))
    scored = np.concatenate(parts)
    return scored[:, 0].astype(np.int64), scored[:, 1]
