"""Database errors, told in plain words."""

import sqlite3

from auditor.errors import BusyError, OvertakenError, StoreError

DAMAGED = (
    "{name} is damaged. Keep it, and use File ▸ Restore a backup, or `auditor restore`. If it was "
    "copied while in use, copy it again with File ▸ Save a copy, or `auditor copy`."
)
_SQLITE = {
    "SQLITE_BUSY": "{name} is busy: another window or command is writing to it, perhaps an "
    "import. Nothing was lost. Try again when that has finished.",
    "SQLITE_FULL": "The disk that holds {name} is full, so this change wasn't saved. Everything "
    "saved before it is safe. Free some space and try again.",
    "SQLITE_READONLY_DBMOVED": "{name} was moved or deleted while it was open, so this change "
    "wasn't saved. Open it from its new place, or restore a backup.",
    "SQLITE_READONLY": "{name} or its folder is read-only, so this change wasn't saved. Copy "
    "it to a folder that you can write to, and open the copy.",
    "SQLITE_CANTOPEN": "{name} can't be opened. Check that it is still there, and that you may "
    "write to its folder.",
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_NOTADB": DAMAGED,
    "SQLITE_IOERR": "The disk that holds {name} reported an error, so this change wasn't saved. "
    "Check that the disk is connected and has space, then try again.",
}
_DROPPED = (
    "The connection to {name} is down, so this couldn't be done. Everything shown as saved is "
    "safe. Check the network and the server, then try again: Auditor reconnects by itself."
)
# By the start of the SQLSTATE code.
_POSTGRESQL = {
    "08": _DROPPED,
    "57P": _DROPPED,
    "55P03": _SQLITE["SQLITE_BUSY"],
    "53100": _SQLITE["SQLITE_FULL"],
    "25006": "{name} is read-only, so this change wasn't saved. Connect to the primary server.",
    "AU001": "{name} refused this, and nothing was changed: {cause}.",  # From guards.sql.
    "AU002": "Others kept changing {name} while this was being prepared, so it wasn't saved. Try "
    "again when their import, merge or run has finished.",  # From `remote.Rivals`.
    "42501": "Your account isn't allowed to do this in {name}. To work on a project, ask its "
    "creator to admit you, on the Team screen or with `auditor team PROJECT --admit ACCOUNT`. To "
    "start one, use a database that you own. The server said: {cause}.",
}
# A failure to connect has no code, only the server's words.
_REFUSALS = {
    "authentication failed": "{name} refused the sign-in. Check the account and its password.",
    "no password supplied": "{name} asks for a password. Give it when you connect, or set "
    "PGPASSWORD for a command.",
    "does not exist": "{name} can't be opened ({cause}). Check the address, or ask the server's "
    "administrator to create it.",
}


def explain(error: BaseException, name: str, was_open: bool) -> StoreError:
    """Turn a driver's error into one that names the cause and the next step."""
    code: str = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None) or ""
    cause = " ".join(str(error).split("\n")[0].rpartition("FATAL:")[2].split())
    known = [text for start, text in (_SQLITE | _POSTGRESQL).items() if code.startswith(start)]
    if isinstance(error, sqlite3.Error):
        known.append("{name} can't be used ({cause}). Open a backup or an earlier copy.")
    elif not code:
        known += [text for words, text in _REFUSALS.items() if words in cause]
        if was_open and type(error).__name__ in ("OperationalError", "ConnectionTimeout"):
            known.append(_DROPPED)
    known.append(
        "The database at {name} can't be reached or used ({cause}). Everything shown as saved "
        "is safe. Check the address, the connection and your account, then try again."
    )
    kinds = {_SQLITE["SQLITE_BUSY"]: BusyError, _POSTGRESQL["AU002"]: OvertakenError}
    return kinds.get(known[0], StoreError)(known[0].format(name=name, cause=cause))
