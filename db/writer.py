"""Appending to the history, inside one write."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from datetime import UTC, datetime

from sqlalchemy import Connection, Delete, Insert, Update, bindparam, func, select, text

from auditor.db import dialects, reads, schema, staging, word_index
from auditor.db.body import Body
from auditor.db.rows import ENTRY_COLUMNS, TABLE_OF, Entry, Row
from auditor.util.ids import fresh_id, text_id

_entries, _texts = schema.entries, schema.texts
_LAST = select(
    select(func.coalesce(func.max(_entries.c.seq), 0)).scalar_subquery(),
    select(func.coalesce(func.max(_entries.c.clock), 0)).scalar_subquery(),
)
_KNOWN_TEXTS = select(_texts.c.id, _texts.c.n).where(_texts.c.id.in_(bindparam("keys")))


class Appender(ABC):
    """Adds entries and their rows. Made by `History.append`, which commits them together."""

    def entry(self, body: Body, author: int | None = None, target: int | None = None) -> Entry:
        """Add a new entry. `target` is the id of an entry that it retracts."""
        at, stored = datetime.now(UTC).isoformat(timespec="seconds"), body.to_json()
        return self._append(Entry(0, fresh_id(), 0, body.kind, at, author, target, body, stored))

    @abstractmethod
    def _append(self, entry: Entry) -> Entry:
        """Add an entry under the next `seq` and `clock`."""

    @abstractmethod
    def add(self, entry: Entry, rows: Sequence[Row]) -> None:
        """Add rows, all of one type, to an entry made in this write."""

    @abstractmethod
    def texts(self, bodies: Sequence[str], searchable: bool = False) -> list[int]:
        """Store each text once, however often it comes, and give the numbers that rows hold."""

    @abstractmethod
    def image_uses(self, uses: Set[tuple[int, str]]) -> None:
        """Record that each transcript, by its text's number, shows the image with that hash."""


class Writer(Appender):
    """An appender whose `connection` reads what it has added. Made by `History.write`."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._stage: staging.Stage | None = connection.get_execution_options().get("stage")
        self._seq, self._clock = connection.execute(_LAST).one()

    def _append(self, entry: Entry) -> Entry:
        return self.copy(entry._replace(clock=self._clock + 1))

    def copy(self, entry: Entry) -> Entry:
        """Add an entry as it is, perhaps from another copy, under the next `seq` here."""
        self._seq += 1
        self._clock = max(self._clock, entry.clock)
        entry = entry._replace(seq=self._seq)
        row = tuple(entry.columns().values())
        dialects.insert_many(self.connection, _entries, ENTRY_COLUMNS, [row])
        return entry

    def describe(self, entry: Entry, body: Body) -> Entry:
        """Complete the body of an entry made in this write, such as an import's counts."""
        entry = entry.with_body(body)
        table = dialects.written_name(self.connection, _entries)
        change = text(f"UPDATE {table} SET body = :body WHERE seq = {entry.seq:d}")
        self.connection.execute(change, {"body": entry.stored})
        return entry

    def change(self, statement: Insert | Update | Delete) -> None:
        """Change what is stored, as a purge does. On a server that happens at the commit."""
        if self._stage:
            self._stage.changes.append(dialects.spelt_out(self.connection, statement))
        else:
            self.connection.execute(statement)

    def add(self, entry: Entry, rows: Sequence[Row]) -> None:
        if rows:
            table = schema.metadata.tables[TABLE_OF[type(rows[0])]]
            owned = [(entry.seq, *row) for row in rows]
            dialects.insert_many(self.connection, table, ("entry", *rows[0]._fields), owned)

    def texts(self, bodies: Sequence[str], searchable: bool = False) -> list[int]:
        ids = [text_id(body, searchable) for body in bodies]
        stored = reads.in_batches(self.connection, _KNOWN_TEXTS, set(ids))
        known: dict[int, int] = {row[0]: row[1] for row in stored}
        last = self.connection.scalar(select(func.max(_texts.c.n))) or 0
        last = max(last, staging.FIRST_TEXT) if self._stage else last
        new: list[tuple[int, int, bool, str]] = []
        for id_, body in zip(ids, bodies, strict=True):
            if id_ not in known:
                known[id_] = last + len(new) + 1
                new.append((known[id_], id_, searchable, body))
        dialects.insert_many(self.connection, _texts, ("n", "id", "searchable", "body"), new)
        if searchable:
            word_index.index_words(self.connection, ((row[0], row[3]) for row in new))
        return [known[id_] for id_ in ids]

    def images(self, images: Mapping[str, bytes]) -> None:
        """Store each image once, under its hash."""
        held = reads.held_images(self.connection, images.keys())
        new = [(sha256, data) for sha256, data in images.items() if sha256 not in held]
        dialects.insert_many(self.connection, schema.images, ("sha256", "data"), new)

    def image_uses(self, uses: Set[tuple[int, str]]) -> None:
        new = uses - reads.image_uses(self.connection, {number for number, _ in uses})
        dialects.insert_many(
            self.connection, schema.image_uses, ("transcript", "sha256"), sorted(new)
        )
