"""Reading the history. Long reads go in chunks, so that they never hold up a commit for long."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from sys import intern
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, Select, Table, bindparam, func, select

from auditor.db import schema
from auditor.db.rows import (
    ENTRY_COLUMNS,
    TABLE_OF,
    ActorRow,
    B,
    Entry,
    LabelRow,
    RoundRow,
    Row,
    VerdictRow,
)
from auditor.util.batches import batched
from auditor.util.ids import text_id

R = TypeVar("R", bound=Row)
CHUNK, _KEYS = 2_000, 500
"""Rows, and keys, in one query: a few milliseconds of work."""
_SERVER_SCALE = 25
_entries, _texts = schema.entries, schema.texts
_ENTRIES = (
    select(*(_entries.c[name] for name in ENTRY_COLUMNS))
    .where(_entries.c.seq > bindparam("after"))
    .order_by(_entries.c.seq)
    .limit(CHUNK)
)
_TEXTS = select(_texts.c.n, _texts.c.body).where(_texts.c.n.in_(bindparam("keys")))
_TEXT_STARTS = select(_texts.c.n, func.substr(_texts.c.body, 1, bindparam("length"))).where(
    _texts.c.n.in_(bindparam("keys"))
)
_TEXTS_WITH_IDS = _TEXTS.add_columns(_texts.c.id, _texts.c.searchable)
_images, _uses = schema.images, schema.image_uses
_IMAGE = select(_images.c.data).where(_images.c.sha256 == bindparam("sha256"))
_HELD_IMAGES = select(_images.c.sha256).where(_images.c.sha256.in_(bindparam("keys")))
_IMAGE_USES = select(_uses).where(_uses.c.transcript.in_(bindparam("keys")))
EVERYTHING = 2**31 - 1


class NewEntries(NamedTuple):
    """Entries by `seq`, with their label, round and actor rows, each under its entry's `seq`."""

    entries: dict[int, Entry]
    labels: list[tuple[int, LabelRow]]
    rounds: list[tuple[int, RoundRow]]
    actors: list[tuple[int, ActorRow]]

    def keeping(self, wanted: Callable[[Entry], bool]) -> "NewEntries":
        entries = {seq: entry for seq, entry in self.entries.items() if wanted(entry)}
        return NewEntries._make(
            [entries, *([pair for pair in rows if pair[0] in entries] for rows in self[1:])]
        )


def _scaled(connection: Connection, size: int) -> int:
    """On a server a reader holds up nobody, and each query costs a round trip."""
    return size if connection.dialect.name == "sqlite" else size * _SERVER_SCALE


def in_batches(
    connection: Connection, query: Select[*tuple[Any, ...]], keys: Collection[Any], **values: int
) -> Iterator[Any]:
    """Run a query that has a `keys` list, within the databases' limits on parameters."""
    for batch in batched(sorted(keys), _scaled(connection, _KEYS)):
        yield from connection.execute(query, {"keys": batch, **values}).all()


def entries(
    connection: Connection, after: int, read_body: Callable[[str, str], B]
) -> Iterator[Entry[B]]:
    """The entries whose `seq` is above `after`. `read_body` takes a kind and its JSON."""
    while True:
        chunk = connection.execute(_ENTRIES, {"after": after}).all()
        yield from entries_from(chunk, read_body)
        if len(chunk) < CHUNK:
            return
        after = chunk[-1][0]


def entries_from(found: Iterable[Any], read_body: Callable[[str, str], B]) -> Iterator[Entry[B]]:
    """Entries from rows of `ENTRY_COLUMNS`."""
    for seq, id_, clock, kind, at, author, target, stored in found:
        body = read_body(kind, stored)
        yield Entry(seq, id_, clock, body.kind, at, author, target, body, intern(stored))


def table_of(kind: type[Any]) -> Table:
    return schema.metadata.tables[TABLE_OF[kind]]


def last_number(connection: Connection, kind: type[Row]) -> int:
    """About how many rows of this kind are stored, found without counting them."""
    return connection.scalar(select(func.max(table_of(kind).c.n))) or 0


@cache
def _span(table: Table) -> Select[Any, Any]:
    """Rows are added in the order of their entries, so a span of entries is a span of `n`."""
    n = select(table.c.n).limit(1)
    first = n.where(table.c.entry > bindparam("after")).order_by(table.c.entry, table.c.n)
    last = n.where(table.c.entry <= bindparam("until")).order_by(
        table.c.entry.desc(), table.c.n.desc()
    )
    return select(first.scalar_subquery(), last.scalar_subquery())


@cache
def _select(table: Table, fields: tuple[str, ...], key: str | None) -> Select[*tuple[Any, ...]]:
    query = select(table.c.entry, *(table.c[name] for name in fields)).order_by(table.c.n)
    if key:
        return query.where(table.c[key].in_(bindparam("keys")))
    return query.where(table.c.n.between(bindparam("first"), bindparam("last")))


def spans(
    connection: Connection, kind: type[Any], after: int, until: int, size: int = CHUNK
) -> Iterator[dict[str, int]]:
    """The `first` and `last` n of each chunk of the rows with `after` < entry <= `until`."""
    first, last = connection.execute(_span(table_of(kind)), {"after": after, "until": until}).one()
    size = _scaled(connection, size)
    if first is not None and last is not None:
        for start in range(first, last + 1, size):
            yield {"first": start, "last": min(start + size - 1, last)}


def chunks(connection: Connection, kind: type[Any], after: int, until: int) -> Iterator[list[Any]]:
    """Plain (entry, *fields) tuples for the entries with `after` < seq <= `until`."""
    for span in spans(connection, kind, after, until):
        with connection.execute(_select(table_of(kind), kind._fields, None), span) as result:
            chunk = list(result.cursor.fetchall())
        if chunk:
            yield chunk


def rows(connection: Connection, kind: type[R], after: int, until: int) -> Iterator[tuple[int, R]]:
    """(entry's seq, row) for the entries with `after` < seq <= `until`."""
    make: Any = kind._make
    for chunk in chunks(connection, kind, after, until):
        for row in chunk:
            yield row[0], make(row[1:])


def lookup(connection: Connection, kind: type[R], keys: Collection[int]) -> list[tuple[int, R]]:
    """(entry's seq, row) for the rows with these ids or, for verdicts, these subjects."""
    make: Any = kind._make
    query = _select(table_of(kind), kind._fields, "id" if "id" in kind._fields else "subject")
    return [(row[0], make(row[1:])) for row in in_batches(connection, query, keys)]


def texts(
    connection: Connection, numbers: Collection[int], length: int | None = None
) -> dict[int, str]:
    """Texts by `n`: whole, or only their first `length` characters."""
    if length is None:
        return {row[0]: row[1] for row in in_batches(connection, _TEXTS, numbers)}
    return {row[0]: row[1] for row in in_batches(connection, _TEXT_STARTS, numbers, length=length)}


def reasoned(
    connection: Connection, rubric: str, words: Collection[str], until: int
) -> Iterator[tuple[int, int]]:
    """(entry, subject) of the verdicts whose reasons hold all of the words. No index has those."""
    verdicts = schema.verdicts.c
    query = (
        select(verdicts.entry, verdicts.subject)
        .join(_texts, _texts.c.n == verdicts.rationale)
        .where(verdicts.n.between(bindparam("first"), bindparam("last")), verdicts.rubric == rubric)
        .where(*(_texts.c.body.icontains(word, autoescape=True) for word in words))
    )
    for span in spans(connection, VerdictRow, 0, until):
        yield from ((entry, subject) for entry, subject in connection.execute(query, span).all())


def intact_texts(connection: Connection, numbers: Collection[int]) -> dict[int, str]:
    """Texts by `n`, less any that no longer gives the id that it was stored under."""
    stored = in_batches(connection, _TEXTS_WITH_IDS, numbers)
    return {n: body for n, body, id_, searchable in stored if id_ == text_id(body, searchable)}


def image(connection: Connection, sha256: str) -> bytes | None:
    data = connection.scalar(_IMAGE, {"sha256": sha256})
    return None if data is None else bytes(data)


def held_images(connection: Connection, hashes: Collection[str]) -> set[str]:
    """Those of these hashes whose images are stored."""
    return {row[0] for row in in_batches(connection, _HELD_IMAGES, hashes)}


def image_uses(connection: Connection, transcripts: Collection[int]) -> set[tuple[int, str]]:
    """Each of these transcripts' `n`, with the hash of each image that it shows."""
    return {(row[0], row[1]) for row in in_batches(connection, _IMAGE_USES, transcripts)}


def used_images(connection: Connection) -> list[str]:
    """The hash of every image that a transcript shows."""
    return list(connection.scalars(select(_uses.c.sha256).distinct()))
