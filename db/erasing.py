"""Erasing rows, and the texts and images that only they held. Only a purge does this."""

from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Delete, Table, Update, except_, select

from auditor.db import dialects, reads, schema, word_index
from auditor.db.rows import Entry
from auditor.db.schema import (
    actors,
    entries,
    image_uses,
    images,
    labels,
    prompts,
    responses,
    texts,
    verdicts,
)
from auditor.db.writer import Writer
from auditor.util.batches import batched
from auditor.util.ids import text_id
from auditor.util.progress import Progress

_NAMING = {prompts: ("id",), responses: ("id", "prompt")}
"""A row of these goes with any subject that it names."""
_REMARKS: dict[Table, dict[str, Any]] = {
    labels: {"note": ""},
    verdicts: {"rationale": None, "raw": None},
}
"""A row of these outlasts its subject, in case that is imported again, with these values."""
_AT_ONCE = 500


@dataclass
class Erasure:
    """What goes with some entries, found by `find`."""

    subjects: set[int] = field(default_factory=set)
    """The prompts and responses that no other entry holds, those purged before included."""
    counts: dict[str, int] = field(default_factory=dict)
    """How many `prompts` and `responses` go, and how many `labels` and `verdicts` lose remarks."""
    pairs: set[int] = field(default_factory=set)
    """The pairs that only those prompts were in."""
    prompt_texts: set[int] = field(default_factory=set)
    changed: set[int] = field(default_factory=set)
    """The `seq` of each entry that loses something."""
    deleted: dict[Table, list[int]] = field(default_factory=dict)
    blanked: dict[Table, list[int]] = field(default_factory=dict)
    """Rows, by their table's first column."""


def _scan(connection: Connection, table: Table, *names: str) -> Sequence[Any]:
    return connection.execute(select(*(table.c[name] for name in ("n", "entry", *names)))).all()


def find(connection: Connection, dead: Set[int], purged: Set[int]) -> Erasure:
    """What goes with the entries whose `seq` is in `dead`, and with subjects purged before."""
    found = Erasure()
    asked = _scan(connection, prompts, "id", "text", "pair")
    answered = _scan(connection, responses, "id", "prompt")
    kept = [row for row in asked if row.entry not in dead]
    live = {row.id for row in kept}
    unasked = {*purged, *(row.id for row in asked)} - live
    live |= {row.id for row in answered if row.entry not in dead and row.prompt not in unasked}
    found.subjects = gone = (unasked | {row.id for row in answered}) - live
    found.pairs = {row.pair for row in asked} - {row.pair for row in kept} - {None}
    found.prompt_texts = {row.text for row in asked} - {row.text for row in kept}
    for table, rows in ((prompts, asked), (responses, answered)):
        going = [row for row in rows if row.entry in dead or row.id in gone]
        found.deleted[table] = [row.n for row in going]
        found.changed.update(row.entry for row in going)
        found.counts[table.name] = len({row.id for row in going} - live)
    for table, blank in _REMARKS.items():
        deleted, blanked = found.deleted.setdefault(table, []), found.blanked.setdefault(table, [])
        found.counts[table.name] = 0
        for n, entry, subject, *remarks in _scan(connection, table, "subject", *blank):
            if entry in dead or (subject in gone and any(remarks)):
                (deleted if entry in dead else blanked).append(n)
                found.changed.add(entry)
                found.counts[table.name] += any(remarks)
    configured = _scan(connection, actors, "config")
    found.blanked[actors] = [
        row.n for row in configured if row.entry in dead and row.config not in (None, "{}")
    ]
    return found


def answered_prompts(connection: Connection, dead: Set[int]) -> set[int]:
    """The prompts that have a response outside these entries."""
    held = connection.execute(select(responses.c.entry, responses.c.prompt))
    return {prompt for entry, prompt in held if entry not in dead}


def quotes_a_prompt(connection: Connection, found: Erasure, bodies: Collection[str]) -> bool:
    """Whether any of these is the text of a prompt that goes."""
    query = select(texts.c.n).where(texts.c.id.in_([text_id(body, True) for body in bodies]))
    return not found.prompt_texts.isdisjoint(connection.scalars(query))


def erase(writer: Writer, found: Erasure, rewritten: Iterable[Entry], progress: Progress) -> None:
    """`rewritten` are the entries that get another body. Call `compact` after the commit."""
    if dialects.is_sqlite(writer.connection):
        writer.connection.exec_driver_sql("PRAGMA secure_delete=ON")
    for entry in rewritten:
        writer.change(entries.update().where(entries.c.seq == entry.seq).values(body=entry.stored))
    blanks = {**_REMARKS, actors: {"config": "{}"}}  # With none, a judge would pass for built in.
    changes: list[tuple[Table, Delete | Update, list[int]]] = [
        *((table, table.delete(), rows) for table, rows in found.deleted.items()),
        *((table, table.update().values(blanks[table]), n) for table, n in found.blanked.items()),
    ]
    for table, statement, rows in changes:
        for start in range(0, len(rows), _AT_ONCE):
            progress(f"Erasing {table.name}", start, len(rows))
            writer.change(statement.where(table.c[0].in_(rows[start : start + _AT_ONCE])))
    _erase_unused(writer)
    _index_again(writer.connection, progress)


def _erase_unused(writer: Writer) -> None:
    columns = (column for table in schema.HISTORY_TABLES for column in table.c)
    uses = [select(column) for column in columns if column.name in schema.TEXT_COLUMNS]
    for key, used in (
        (texts.c.n, uses),
        (image_uses.c.transcript, [select(texts.c.n)]),
        (images.c.sha256, [select(image_uses.c.sha256)]),
    ):
        writer.change(key.table.delete().where(key.in_(except_(select(key), *used))))


def _index_again(connection: Connection, progress: Progress) -> None:
    """A file's word index only hides what is deleted from it. `compact` rebuilds a server's."""
    if dialects.is_sqlite(connection):
        connection.exec_driver_sql("INSERT INTO words(words) VALUES ('delete-all')")
        numbers = list(connection.scalars(select(texts.c.n).where(texts.c.searchable)))
        for batch in batched(numbers, reads.CHUNK, progress, "Indexing what stays"):
            bodies = reads.texts(connection, batch)
            word_index.index_words(connection, sorted(bodies.items()))


def compact(connection: Connection) -> None:
    """Write the tables afresh, since deleted rows linger in free space. Not within a write."""
    names = ", ".join(schema.metadata.tables)
    sqlite = dialects.is_sqlite(connection)
    connection.exec_driver_sql("VACUUM" if sqlite else f"VACUUM (FULL, ANALYZE) {names}")


def without(
    table: Table, names: Sequence[str], rows: list[list[Any]], gone: Set[int]
) -> list[list[Any]]:
    """Rows on their way in from a copy, as they would be had they been here for a purge."""
    if gone and table in _NAMING:
        naming = [names.index(name) for name in _NAMING[table]]
        return [row for row in rows if gone.isdisjoint(row[at] for at in naming)]
    if gone and table in _REMARKS:
        subject, blank = names.index("subject"), _REMARKS[table]
        return [list(map(blank.get, names, row)) if row[subject] in gone else row for row in rows]
    return rows
