"""Rolling backups of project files.

They are kept in the user's own folder, so that they outlive the project's.
"""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from auditor.db import whole_entries
from auditor.db.database import Database
from auditor.db.file_copy import entries_in, identity_in, snapshot
from auditor.errors import StoreError
from auditor.history.log import History
from auditor.history.second_copy import SecondCopy, files_in, folder_of, key_of, start_of
from auditor.util.user_dirs import user_folder

KEPT = 3
UPGRADE, START = "upgrade", "start"
QUICK_BYTES = 64 * 2**20
"""Copying a larger file would hold up a label, so it is backed up only when it is closed."""
_ABANDONED_SECONDS = 3600
"""An unfinished copy that is this old was left by a kill, and may be gigabytes long."""
_REMARKS = {UPGRADE: " (before an upgrade)", START: " (the second copy alone)"}


@dataclass(frozen=True)
class Backup:
    path: Path
    original: Path
    number: int
    """Counts up for each path, whatever the clock says."""
    mark: str
    """The id of its last entry; `UPGRADE` for the copy taken before a change of format; or
    `START` for the second copy of a new project, which stands in until its first backup."""
    at: datetime
    identity: str
    """As in `Database`, or "" if it is too damaged to say."""
    earlier: bool = False
    """Another project has taken its path since."""

    @property
    def key(self) -> str:
        return self.identity and key_of(self.identity)

    @property
    def taken(self) -> str:
        whose = " (an earlier project of this name)" * self.earlier
        return f"{self.at:%d %b %Y, %H:%M}{_REMARKS.get(self.mark, '')}{whose}"


def backups(original: Path | None = None) -> list[Backup]:
    """The backups of one project file, latest first; or those of all, file by file."""
    if original:
        return _kept_in(folder_of(original.expanduser().resolve()))
    projects = filter(None, map(_kept_in, (user_folder() / "backups").glob("*")))
    latest_first = sorted(
        projects, key=lambda of_project: max(b.at for b in of_project), reverse=True
    )
    return [backup for of_project in latest_first for backup in of_project]


def taken_of(second: SecondCopy) -> list[Backup]:
    """The backups that go with this second copy, latest first."""
    return [b for b in _kept_in(second.folder) if b.key in (second.key, "") and b.mark != START]


def any_of(second: SecondCopy) -> bool:
    """Whether there is anything from which its project could be restored."""
    return any(backup.key == second.key for backup in _kept_in(second.folder))


def _kept_in(folder: Path) -> list[Backup]:
    def found(path: Path, number: int, mark: str, identity: str) -> Backup:
        original = Path((folder / "original.txt").read_text("utf-8"))
        at = datetime.fromtimestamp(path.stat().st_mtime)
        return Backup(path, original, number, mark, at, identity)

    listed = []
    for path in folder.glob("*.audit"):
        with suppress(OSError, ValueError):
            (count, mark), identity = path.stem.split("-"), identity_in(path)
            listed.append(found(path, int(count), mark, identity))
    for number, key, path in files_in(folder):
        if all(backup.key != key for backup in listed) and (meta := start_of(path)):
            with suppress(OSError):
                listed.append(found(path, number, START, meta["project"]))
    listed.sort(key=lambda backup: backup.number, reverse=True)
    latest = next((backup.key for backup in listed if backup.key), "")
    return [replace(backup, earlier=backup.key not in (latest, "")) for backup in listed]


def keep(db: Database, last: int | None) -> None:
    """Add a backup unless the latest is the same, and drop the project's oldest beyond `KEPT`.

    `last` is the id of the project's last entry, or None before an upgrade.
    """
    if db.path is None:
        return
    second = SecondCopy(db.path, key_of(db.identity))
    if last is None:
        _add(db, second, None)
    elif not any(b.key and b.mark == f"{last:x}" for b in taken_of(second)[:1]):
        _add(db, second, last)
        _drop_oldest(second)


def _add(db: Database, second: SecondCopy, last: int | None) -> int:
    """Gives the new backup's number."""
    mark = UPGRADE if last is None else f"{last:x}"
    aside = second.folder / f"{time.monotonic_ns()}.part"
    try:
        second.make_folder()
        for part in second.folder.glob("*.part*"):
            if abs(time.time() - part.stat().st_mtime) > _ABANDONED_SECONDS:
                part.unlink(missing_ok=True)
        aside.touch(0o600)
        snapshot(db, aside)
        number = second.next_number()
        aside.replace(second.folder / f"{number}-{mark}.audit")
        if last is not None:
            second.start_file(number, last)
    except OSError as error:
        raise StoreError(
            f"A backup of {db.name} can't be written to {second.folder}: {error.strerror}. The "
            "project itself is unharmed. Check that the folder has space, and that you may write "
            "to it."
        ) from None
    finally:
        with suppress(OSError):
            aside.unlink()
    return number


def _drop_oldest(second: SecondCopy) -> None:
    """Each goes with the part of the second copy that the backups after it hold."""
    old = [backup for backup in taken_of(second) if backup.mark != UPGRADE][KEPT:]
    with suppress(OSError):  # Windows can't delete one that is being read. The next backup will.
        for number, key, path in files_in(second.folder):
            if old and key == second.key and number <= old[0].number:
                path.unlink(missing_ok=True)
        for backup in old:
            backup.path.unlink(missing_ok=True)


def of_project(history: History) -> tuple[list[Backup], list[Backup]]:
    """The project's own backups, and those of its other copies and its packets.

    Those of a file that is gone, as after a move, are its own if it has all that they do.
    """
    db, ids = history.db, {entry.id for entry in history.stored.values()}

    def is_own(backup: Backup) -> bool:
        if backup.original == db.path:
            return backup.identity in (db.identity, "")
        if not db.path or backup.identity != db.identity or backup.original.exists():
            return False
        lines = SecondCopy(backup.original, backup.key).lines()
        later = {whole_entries.entry_columns(line)["id"] for line in lines}
        return entries_in(backup.path) | later <= ids

    own: list[Backup] = []
    others: list[Backup] = []
    for backup in backups():
        if is_own(backup):
            own.append(backup)
        elif backup.identity.startswith(db.project_id):
            others.append(backup)
    return own, others


def start_afresh(history: History) -> None:
    """Take a backup, and then delete the project's earlier ones and its second copy so far."""
    if not (path := history.db.path):
        return
    (own, others), key = of_project(history), key_of(history.db.identity)
    new = _add(history.db, SecondCopy(path, key), history.stored[history.seq].id)
    old = [backup.path for backup in own]
    for original in {path} | ({b.original for b in own} - {b.original for b in others}):
        folder = folder_of(original)
        of_key = [(number, file) for number, whose, file in files_in(folder) if whose == key]
        old += [file for number, file in of_key if original != path or number < new]
        old += folder.glob("*.part*")
    for file in old:
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(
                f"{history.db.name} was purged, but its backup {file} can't be deleted: "
                f"{error.strerror}. Close any other window on the project, and purge again."
            ) from None
