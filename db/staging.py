"""A large write to a server, which is made without the lock and committed in one message.

Its rows go into temporary tables. Views with the names of the project's tables show the project as
it stood, together with those rows, so the write reads and writes as it would in a file. The server
then moves the rows in by itself, after whatever others have added meanwhile.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Table

from auditor.db import dialects, schema

FIRST_TEXT = 2**30
"""Staged texts are numbered from here, so that none is taken for a text that is stored."""
_OF_ENTRIES = schema.entries, *schema.HISTORY_TABLES
_TABLES = *_OF_ENTRIES, schema.texts, schema.images, schema.image_uses


class Stage:
    """The temporary tables of one write, which sees the entries up to the `seq` `after`."""

    def __init__(self, connection: Connection, after: int) -> None:
        self._connection, self._after = connection, after
        self.changes: list[str] = []
        """Statements that change what is stored, which wait for the commit."""

    def create(self) -> None:
        ends = [f"SELECT coalesce(max(n), 0) FROM {table.name}" for table in schema.HISTORY_TABLES]
        last = dialects.run_script(self._connection, ends)
        statements = [f"CREATE TEMP TABLE staged_{it.name} (LIKE {it.name})" for it in _TABLES]
        statements += [
            f"ALTER TABLE staged_{table.name} ALTER n ADD GENERATED ALWAYS AS IDENTITY"
            f" (START {n + 1})"
            for table, ((n,),) in zip(schema.HISTORY_TABLES, last, strict=True)
        ]
        statements += [
            "ALTER TABLE staged_texts ADD PRIMARY KEY (n), ADD UNIQUE (id)",
            "CREATE INDEX ON staged_verdicts (subject)",
            *map(self._view, _TABLES),
        ]
        dialects.run_script(self._connection, statements)

    def _view(self, table: Table) -> str:
        """The condition stands outside the union, where it leaves the indexes of use."""
        seq = "seq" if table is schema.entries else "entry"
        return (
            f"CREATE TEMP VIEW {table.name} AS SELECT * FROM (SELECT *, false AS staged"
            f" FROM {table.name} UNION ALL SELECT *, true FROM staged_{table.name}) AS both_"
        ) + f" WHERE staged OR {seq} <= {self._after:d}" * (table in _OF_ENTRIES)

    def an_entry(self) -> int | None:
        """The id of a staged entry. Without one there is nothing to commit."""
        id_: int | None = self._connection.exec_driver_sql(
            "SELECT min(id) FROM staged_entries"
        ).scalar()
        return id_

    def commit(self, check: str) -> None:
        """Indexing the texts takes most of the time, and labels don't wait for that."""
        texts = [
            "SET LOCAL jit = off",
            f"DROP VIEW {', '.join(f'pg_temp.{table.name}' for table in _TABLES)}",
            """INSERT INTO texts (n, id, searchable, body)
            SELECT (SELECT coalesce(max(n), 0) FROM texts) + row_number() OVER (ORDER BY n),
                id, searchable, body
            FROM staged_texts AS new WHERE NOT EXISTS (SELECT FROM texts WHERE id = new.id)""",
            *(f"{self._move(it)} ON CONFLICT DO NOTHING" for it in _TABLES[-2:]),
        ]
        rows = [check, *(f"{self._move(it)} ORDER BY {it.c[0].name}" for it in _OF_ENTRIES)]
        dialects.commit_script(self._connection, [*rows, *self.changes], texts=texts)

    def _move(self, table: Table) -> str:
        names = [column.name for column in table.c if column.name != "n"]
        return (
            f"INSERT INTO {table.name} ({dialects.column_list(names)})"
            f" SELECT {', '.join(map(self._stored, names))} FROM staged_{table.name} AS new"
        )

    def _stored(self, name: str) -> str:
        """What a staged column becomes, since others may have taken its numbers."""
        value = f'new."{name}"'
        if name == "seq":
            return f"{value} + (SELECT coalesce(max(seq), 0) FROM entries) - {self._after:d}"
        if name == "entry":
            return (
                f"{value} + (SELECT max(seq) FROM entries) - (SELECT max(seq) FROM staged_entries)"
            )
        if name in schema.TEXT_COLUMNS:
            id_ = f"(SELECT id FROM staged_texts WHERE n = {value})"
            stored = f"(SELECT n FROM texts WHERE id = {id_})"
            return f"CASE WHEN {value} >= {FIRST_TEXT} THEN {stored} ELSE {value} END"
        return value


@contextmanager
def staged(connection: Connection, after: int) -> Iterator[Stage]:
    """While this lasts, what is written through the connection goes to a stage."""
    stage = Stage(connection, after)
    connection.execution_options(stage=stage)
    try:
        stage.create()
        yield stage
    finally:
        try:
            connection.exec_driver_sql("DISCARD TEMP")
        except Exception:
            connection.invalidate()  # The views must not outlast the write.
