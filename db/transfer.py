"""Carrying entries, with their rows and texts, from one database to another."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from auditor.db import dialects, reads, schema
from auditor.db.database import Database
from auditor.db.rows import ENTRY_COLUMNS, TABLE_OF, Entry
from auditor.db.writer import Writer
from auditor.errors import StoreError
from auditor.util.progress import Progress

CHUNK = 5_000
_texts = schema.texts
_TEXTS = select(_texts.c.n, _texts.c.searchable, _texts.c.body).where(
    _texts.c.n.in_(bindparam("keys"))
)


def transfer(
    source: Database, entries: Sequence[Entry], target: Connection, progress: Progress
) -> None:
    """Append these entries of `source`, given in its order, within the target's transaction."""
    if not entries:
        return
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
            wanted = [[seqs[row[0]], *row[1:]] for row in result if row[0] in seqs]
        at = [index for index, name in enumerate(names) if name in schema.TEXT_COLUMNS]
        _carry_texts(source, target, wanted, at)
        dialects.insert_many(target, table, names, list(map(tuple, wanted)))


def _carry_texts(
    source: Database, target: Connection, rows: list[list[Any]], columns: list[int]
) -> None:
    """Store the texts that these columns point at, and point them at the target's numbers."""
    wanted = {row[column] for row in rows for column in columns} - {None}
    if not wanted:
        return
    with source.read() as connection:
        texts = list(reads.in_batches(connection, _TEXTS, wanted))
    if len(texts) < len(wanted):
        raise StoreError(f"{source.name} is damaged: texts are missing. Use an earlier copy.")
    numbers: dict[int | None, int | None] = {None: None}
    for searchable in (True, False):
        alike = {n: body for n, kind, body in texts if kind == searchable}
        stored = Writer(target).texts(list(alike.values()), searchable)
        numbers.update(zip(alike, stored, strict=True))
    for row in rows:
        for column in columns:
            row[column] = numbers[row[column]]


def transfer_drafts(source: Database, target: Connection) -> None:
    """Copy unfinished writing, which is outside the history, into a new database."""
    with source.read() as connection:
        rows = list(map(tuple, connection.execute(select(schema.drafts))))
    dialects.insert_many(target, schema.drafts, schema.drafts.c.keys(), rows)
