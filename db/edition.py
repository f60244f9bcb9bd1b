"""Telling whether a database is still the one that a process has read.

A process keeps entries by `seq` and texts by `n`, and takes both never to change. The rare write
that breaks this renews the database's edition, after which other processes must open it again.
"""

import secrets

from sqlalchemy import Connection

from auditor.db import schema
from auditor.db.writer import Writer

IDENTITY = """
    SELECT value || CASE WHEN NOT EXISTS (SELECT 1 FROM meta WHERE key = 'packet') THEN '' ELSE
        ' ' || coalesce((SELECT min(id) FROM entries WHERE kind = 'packet'), 0) END
    FROM meta WHERE key = 'project'
"""
"""The query for what a file shares with its copies. A packet is no copy of its project."""
_EDITION = f"""
    SELECT ({IDENTITY}), (SELECT version_num FROM alembic_version),
        (SELECT value FROM meta WHERE key = 'edition')
"""
Edition = tuple[str, str, str | None]
"""A database's identity, its format, and what `renew` last stored."""


def renew(writer: Writer) -> None:
    writer.change(schema.meta.delete().where(schema.meta.c.key == "edition"))
    writer.change(schema.meta.insert().values(key="edition", value=secrets.token_hex(8)))


def read(connection: Connection, seq: int = 0) -> tuple[Edition, int | None]:
    """The edition, and the id of the entry that has this `seq`."""
    query = f"{_EDITION}, (SELECT id FROM entries WHERE seq = {seq:d})"
    identity, revision, renewed, id_ = connection.exec_driver_sql(query).one()
    return (identity, revision, renewed), id_
