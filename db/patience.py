"""Giving way to other writers: waiting in short spells, and making an overtaken write again."""

import sqlite3
import time
from collections.abc import Callable
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from auditor.errors import OvertakenError
from auditor.util import waiting

BUSY_SECONDS, SPELL_SECONDS = 30.0, 0.25
FILE_SPELL_SECONDS = 0.01
"""Asking a file again costs nothing, and a window stands still for the length of a spell."""
_BUSY = ("SQLITE_BUSY", "55P03")
T = TypeVar("T")
P = ParamSpec("P")


def patiently(attempt: Callable[[], T]) -> T:
    """Repeat what the database gives up on after a spell, for up to `BUSY_SECONDS`.

    Between spells the wait can be shown, or given up.
    """
    started = time.monotonic()
    while True:
        try:
            return attempt()
        except Exception as error:
            cause, waited = getattr(error, "orig", error), time.monotonic() - started
            code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
            if code not in _BUSY or waited >= BUSY_SECONDS:
                raise
        if waited >= SPELL_SECONDS and (told := waiting.listener.get()):
            told(waited)


def retried(write: Callable[P, T]) -> Callable[P, T]:
    """Start a function again when its write is overtaken, until that has gone on too long."""

    @wraps(write)
    def again(*args: P.args, **kwargs: P.kwargs) -> T:
        deadline = None
        while True:
            try:
                return write(*args, **kwargs)
            except OvertakenError:
                deadline = deadline or time.monotonic() + BUSY_SECONDS
                if time.monotonic() >= deadline:
                    raise

    return again


class _Cursor(sqlite3.Cursor):
    def execute(self, *statement: Any) -> Any:
        return patiently(partial(super().execute, *statement))


class PatientConnection(sqlite3.Connection):
    """Only a lone read, `BEGIN IMMEDIATE` and a commit can be busy, and each is safe to repeat."""

    def cursor(self, *_: Any) -> Any:
        return super().cursor(_Cursor)

    def execute(self, *statement: Any) -> Any:
        return self.cursor().execute(*statement)

    def commit(self) -> None:
        patiently(super().commit)
