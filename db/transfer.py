"""Carrying entries, with their rows, texts and images, from one database to another."""

from collections.abc import Sequence, Set
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from auditor.db import dialects, erasing, reads, schema
from auditor.db.database import Database
from auditor.db.rows import ENTRY_COLUMNS, TABLE_OF, Entry
from auditor.db.writer import Writer
from auditor.errors import StoreError
from auditor.util.batches import batched
from auditor.util.progress import Progress

CHUNK = 5_000
_TEXTS_AT_ONCE = 1_000
"""Fewer than the rows in a chunk, since a transcript can take megabytes."""
_texts = schema.texts
_TEXTS = select(_texts.c.n, _texts.c.searchable, _texts.c.body).where(
    _texts.c.n.in_(bindparam("keys"))
)


def transfer(
    source: Database,
    entries: Sequence[Entry],
    target: Connection,
    progress: Progress,
    purged: Set[int] = frozenset(),
) -> bool:
    """Append these entries of `source`, given in its order, within the target's transaction.

    Text about the `purged` subjects is left out. True if there was any.
    """
    left_out = False
    if not entries:
        return left_out
    last = target.scalar(select(func.max(schema.entries.c.seq))) or 0
    seqs = {entry.seq: last + step for step, entry in enumerate(entries, 1)}
    rows = [tuple(entry._replace(seq=seqs[entry.seq]).columns().values()) for entry in entries]
    dialects.insert_many(target, schema.entries, ENTRY_COLUMNS, rows)
    with source.read() as connection:
        chunks = [
            (reads.table_of(kind), span)
            for kind in TABLE_OF
            for span in reads.spans(connection, kind, entries[0].seq - 1, entries[-1].seq, CHUNK)
        ]
    for done, (table, span) in enumerate(chunks):
        progress(f"Copying {table.name}", done, len(chunks))
        names = [column.name for column in table.c if column.name != "n"]
        query = select(*(table.c[name] for name in names)).order_by(table.c.n)
        with source.read() as connection:
            result = connection.execute(query.where(table.c.n.between(span["first"], span["last"])))
            found = [[seqs[row[0]], *row[1:]] for row in result if row[0] in seqs]
        wanted = erasing.without(table, names, found, purged)
        left_out |= wanted != found
        at = [index for index, name in enumerate(names) if name in schema.TEXT_COLUMNS]
        _carry_texts(source, target, wanted, at)
        dialects.insert_many(target, table, names, list(map(tuple, wanted)))
    return left_out


def _carry_texts(
    source: Database, target: Connection, rows: list[list[Any]], columns: list[int]
) -> None:
    """Store the texts that these columns point at, and point them at the target's numbers."""
    wanted = sorted({row[column] for row in rows for column in columns} - {None})
    if not wanted:
        return
    numbers: dict[int | None, int | None] = {None: None}
    for batch in batched(wanted, _TEXTS_AT_ONCE):
        with source.read() as connection:
            texts = list(reads.in_batches(connection, _TEXTS, batch))
        if len(texts) < len(batch):
            raise StoreError(f"{source.name} is damaged: texts are missing. Use an earlier copy.")
        for searchable in (True, False):
            alike = {n: body for n, kind, body in texts if kind == searchable}
            stored = Writer(target).texts(list(alike.values()), searchable)
            numbers.update(zip(alike, stored, strict=True))
    with source.read() as connection:
        uses = reads.image_uses(connection, wanted)
    if uses:
        carry_images(source, Writer(target), {sha256 for _, sha256 in uses})
        Writer(target).image_uses({(numbers[n] or 0, sha256) for n, sha256 in uses})
    for row in rows:
        for column in columns:
            row[column] = numbers[row[column]]


def carry_images(source: Database, target: Writer, hashes: Set[str]) -> None:
    """Store those of these images that the target lacks, one at a time."""
    for sha256 in sorted(hashes - reads.held_images(target.connection, hashes)):
        with source.read() as connection:
            data = reads.image(connection, sha256)
        if data is None:
            raise StoreError(f"{source.name} is damaged: images are missing. Use an earlier copy.")
        target.images({sha256: data})


def transfer_drafts(source: Database, target: Connection) -> None:
    """Copy unfinished writing, which is outside the history, into a new database."""
    with source.read() as connection:
        rows = list(map(tuple, connection.execute(select(schema.drafts))))
    dialects.insert_many(target, schema.drafts, schema.drafts.c.keys(), rows)
