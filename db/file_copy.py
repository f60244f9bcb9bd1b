"""Whole copies of a project's file, taken while it is open."""

import sqlite3
from contextlib import closing
from pathlib import Path

from auditor.db.database import Database
from auditor.db.faults import explain
from auditor.errors import StoreError


def snapshot(db: Database, target: Path) -> None:
    """Copy through an open connection, which still works after the file has been deleted."""
    try:
        with db.read() as connection, closing(sqlite3.connect(target)) as copy:
            source = connection.connection.driver_connection
            assert isinstance(source, sqlite3.Connection)
            copy.execute("PRAGMA fullfsync=ON")
            source.backup(copy)
            if copy.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise StoreError(f"{db.name} is damaged. Keep it, and restore a backup.")
    except sqlite3.Error as error:
        raise explain(error, f"The backup of {db.name}", was_open=True) from None
