"""Whole columns as arrays.

The database joins each column into one string, which is several times quicker than making a
Python object of every cell.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Connection,
    Select,
    Table,
    Text,
    bindparam,
    case,
    cast,
    false,
    func,
    or_,
    select,
    true,
)

from auditor.db import dialects, reads, schema
from auditor.db.rows import Row, VerdictRow
from auditor.util.batches import batched

CHUNK = 5_000
"""Rows in one query: a few milliseconds of work."""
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
    """`n` and other columns of the rows up to an entry.

    A null is 0 among `numbers`, and -1 among `words`. Many columns hold one value for long
    stretches, and checking that is several times quicker than reading them.
    """
    table, names = reads.table_of(kind), ["n", *numbers, *words]
    joined = {name: _joined(table.c[name], words.get(name)) for name in names}
    earlier = table.alias()

    @cache
    def query(*steady: str) -> Select[*tuple[Any, ...]]:
        """The rows, those that differ in `steady` from the row `like`, and the other columns."""
        like = select(earlier).where(earlier.c.n == bindparam("like")).with_only_columns
        differs = (
            table.c[name].is_distinct_from(like(earlier.c[name]).scalar_subquery())
            for name in steady
        )
        return select(
            func.count(),
            func.count().filter(or_(false(), *differs)),
            *(joined[name] for name in names if name not in steady),
        ).where(_in_span(table), table.c.rubric == rubric if rubric else true())

    chunks = [{name: _parse("", table.c[name], words.get(name))[:0] for name in names}]
    steady: list[str] = []
    for span in reads.spans(connection, kind, 0, until, CHUNK):
        last = chunks[-1]
        like = {"like": int(last["n"][-1])} if steady else {}
        count, changed, *texts = connection.execute(query(*steady), span | like).one()
        if changed:
            steady = []
            count, _, *texts = connection.execute(query(), span).one()
        if count:
            chunk = {name: np.full(count, last[name][-1]) for name in steady}
            for name, text in zip([it for it in names if it not in steady], texts, strict=True):
                chunk[name] = _parse(text, table.c[name], words.get(name))
            steady = [name for name in names if (chunk[name] == chunk[name][0]).all()]
            chunks.append(chunk)
    return {name: np.concatenate([chunk.pop(name) for chunk in chunks]) for name in names}


def _in_span(table: Table) -> ColumnElement[bool]:
    return table.c.n.between(bindparam("first"), bindparam("last"))


def _joined(column: Column[Any], known: Vocabulary | None) -> ColumnElement[str]:
    cell: ColumnElement[Any]
    if known is None:
        cell = func.coalesce(column, 0) if column.nullable else column
    elif isinstance(known, dict):
        cell = func.replace(func.coalesce(column, _NULL), _BETWEEN, " ")
    else:
        cell = case({value: code for code, value in enumerate(known)}, value=column, else_=-1)
    return func.aggregate_strings(cast(cell, Text), _BETWEEN)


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
        _in_span(table), table.c.score.is_not(None), table.c.rubric == rubric
    )
    query, parts = query.order_by(table.c.n), [np.zeros((0, 2))]
    for span in reads.spans(connection, VerdictRow, 0, until, CHUNK):
        with connection.execute(query, span) as result:
            parts.append(np.array(result.cursor.fetchall(), np.float64).reshape(-1, 2))
    scored = np.concatenate(parts)
    return scored[:, 0].astype(np.int64), scored[:, 1]


def text_starts(connection: Connection, numbers: Array, length: int) -> Iterator[str]:
    """The first `length` characters of each text, given their distinct `numbers` in order."""
    texts = schema.texts
    start = func.replace(func.substr(texts.c.body, 1, length), _BETWEEN, " ")
    joined = _joined(texts.c.n, None), func.aggregate_strings(start, _BETWEEN)
    stretch = select(*joined).where(_in_span(texts))
    for batch in batched(numbers, reads.CHUNK):
        wanted: list[int] = batch.tolist()
        # Where most texts of a stretch are wanted, reading them all beats looking up each.
        if wanted[-1] - wanted[0] < 2 * len(wanted):
            keys, words = connection.execute(
                stretch, {"first": wanted[0], "last": wanted[-1]}
            ).one()
            starts = dict(
                zip(_parse(keys, texts.c.n, None).tolist(), words.split(_BETWEEN), strict=True)
            )
        else:
            starts = reads.texts(connection, wanted, length)
        yield from map(starts.__getitem__, wanted)


def longest_text(connection: Connection) -> int:
    """The size of the project's longest text, in bytes of UTF-8."""
    texts = schema.texts
    query = select(func.max(dialects.byte_length(connection, texts.c.body))).where(_in_span(texts))
    last = connection.scalar(select(func.max(texts.c.n))) or 0
    spans = ({"first": at, "last": at + reads.CHUNK - 1} for at in range(0, last + 1, reads.CHUNK))
    return max(connection.scalar(query, span) or 0 for span in spans)
