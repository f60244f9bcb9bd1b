"""Whole copies of a project's file, taken while it is open, and a quick look inside them."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from auditor.db import damage
from auditor.db.database import Database
from auditor.db.edition import IDENTITY
from auditor.db.faults import explain
from auditor.errors import StoreError
from auditor.util.project_mark import sqlite_uri


def snapshot(db: Database, target: Path) -> None:
    """Copy through an open connection, which still works after the file has been deleted."""
    try:
        with db.read() as connection, closing(sqlite3.connect(target)) as copy:
            source = connection.connection.driver_connection
            assert isinstance(source, sqlite3.Connection)
            copy.execute("PRAGMA fullfsync=ON")
            source.backup(copy)
            if damage.found(lambda query: copy.execute(query).fetchone()[0], thorough=True):
                raise StoreError(f"{db.name} is damaged. Keep it, and restore a backup.")
    except sqlite3.Error as error:
        raise explain(error, f"The backup of {db.name}", was_open=True) from None


def identity_in(copy: Path) -> str:
    """The `Database.identity` of a copy in any format, or "" if it is too damaged to say."""
    return next(iter(_column(copy, IDENTITY)), "")


def entries_in(copy: Path) -> set[int]:
    """The ids of a copy's entries: none if it is too damaged to say."""
    return set(_column(copy, "SELECT id FROM entries"))


def _column(copy: Path, query: str) -> list[Any]:
    try:
        with closing(sqlite3.connect(f"{sqlite_uri(copy)}?immutable=1", uri=True)) as connection:
            return [row[0] for row in connection.execute(query)]
    except sqlite3.DatabaseError:
        return []
