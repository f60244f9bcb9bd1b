"""The mark in an SQLite file's header that says it is a project or a packet."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path, PurePath
from urllib.parse import quote

APPLICATION_ID = b"AUDT"


def sqlite_uri(path: PurePath) -> str:
    """Unlike `Path.as_uri`, this keeps a Windows network path's server where SQLite takes it."""
    name = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{name}" if name.startswith("/") else f"file:{name}"


def is_marked(path: Path) -> bool:
    """Whether a file carries a project's mark, found without any chance of changing it.

    Closing a file that was opened with `open` would drop every lock that this process has on it.
    """
    try:
        with closing(sqlite3.connect(f"{sqlite_uri(path)}?immutable=1", uri=True)) as connection:
            connection.execute("PRAGMA writable_schema=ON")  # The header counts, even mid-write.
            mark = connection.execute("PRAGMA application_id").fetchone()[0]
            return bool(mark == int.from_bytes(APPLICATION_ID, "big"))
    except sqlite3.DatabaseError:
        return False
