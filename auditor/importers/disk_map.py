"""A look-up for joining one file to another, kept on disk so that memory doesn't grow."""

import json
import sqlite3
from contextlib import ExitStack, closing
from typing import Any


class DiskMap:
    """JSON values by key, in a temporary file that lasts as long as `stack` is open."""

    def __init__(self, stack: ExitStack) -> None:
        # The window opens files, previews and imports on different threads, one after another.
        self._db = stack.enter_context(closing(sqlite3.connect("", check_same_thread=False)))
        self._db.executescript("CREATE TABLE map (key, value); CREATE INDEX keys ON map (key)")
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def add(self, key: Any, value: Any) -> None:
        self._db.execute("INSERT INTO map VALUES (?, ?)", (json.dumps(key), json.dumps(value)))
        self._size += 1

    def get(self, key: Any) -> list[Any]:
        """Every value under the key, in the order that they were added."""
        query = "SELECT value FROM map WHERE key = ? ORDER BY rowid"
        return [json.loads(value) for (value,) in self._db.execute(query, [json.dumps(key)])]
