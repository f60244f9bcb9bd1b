"""The mark in an SQLite file's header that says it is a project or a packet."""

import sqlite3
from contextlib import closing
from pathlib import Path

APPLICATION_ID = b"AUDT"


def is_marked(path: Path) -> bool:
    """Whether a file carries a project's mark, found without any chance of changing it.

    Closing a file that was opened with `open` would drop every lock that this process has on it.
    """
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as connection:
            connection.execute("PRAGMA writable_schema=ON")  # The header counts, even mid-write.
            mark = connection.execute("PRAGMA application_id").fetchone()[0]
            return bool(mark == int.from_bytes(APPLICATION_ID, "big"))
    except sqlite3.DatabaseError:
        return False
