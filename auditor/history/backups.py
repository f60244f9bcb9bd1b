"""Rolling backups of project files.

They are kept in the user's own folder, so that they outlive the project's.
"""

import shutil
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from auditor.db.database import Database
from auditor.db.file_copy import snapshot
from auditor.errors import InputError, StoreError
from auditor.history import journal
from auditor.history.log import History
from auditor.util.ids import stable_id
from auditor.util.user_dirs import free_name, user_folder

KEPT = 3
UPGRADE, LABELS = "upgrade", "labels"
QUICK_BYTES = 64 * 2**20
"""Copying a larger file would hold up a label, so it is backed up only when it is closed."""
_ABANDONED_SECONDS = 3600
"""An unfinished copy that is this old was left by a kill, and may be gigabytes long."""


@dataclass(frozen=True)
class Backup:
    path: Path
    original: Path
    number: int
    """Counts up for each project, whatever the clock says."""
    mark: str
    """The id of its last entry; `UPGRADE` for the copy taken before a change of format; or
    `LABELS` for the empty project that stands in until a large one has its first backup."""
    at: datetime

    @property
    def taken(self) -> str:
        remarks = {UPGRADE: " (before an upgrade)", LABELS: " (labels only: import the rest again)"}
        return f"{self.at:%d %b %Y, %H:%M}{remarks.get(self.mark, '')}"


def _folder(original: Path) -> Path:
    return user_folder() / "backups" / f"{stable_id(original):016x}"


def _make_folder(original: Path) -> None:
    _folder(original).mkdir(mode=0o700, parents=True, exist_ok=True)
    (_folder(original) / "original.txt").write_text(str(original), "utf-8")


def _journal(original: Path, db: Database) -> Path:
    """Named by the project, since another may come to have the same path."""
    return _folder(original) / f"{stable_id(db.project_id):016x}.labels"


def start_journal(store: History) -> None:
    """From now on, keep a second copy of each label that reaches a project file."""
    if path := store.db.path:
        with suppress(OSError):
            _make_folder(path)
        store.followers[journal] = partial(journal.note, _journal(path, store.db), store)


def backups(original: Path | None = None) -> list[Backup]:
    """The backups of one project file, latest first; or those of all, project by project."""
    if original:
        return _kept_in(_folder(original.expanduser().resolve()))
    projects = filter(None, map(_kept_in, (user_folder() / "backups").glob("*")))
    latest_first = sorted(
        projects, key=lambda of_project: max(b.at for b in of_project), reverse=True
    )
    return [backup for of_project in latest_first for backup in of_project]


def _kept_in(folder: Path) -> list[Backup]:
    listed = []
    for path in folder.glob("*.audit"):
        with suppress(OSError, ValueError):
            number, mark = path.stem.split("-")
            source = Path((folder / "original.txt").read_text("utf-8"))
            at = datetime.fromtimestamp(path.stat().st_mtime)
            listed.append(Backup(path, source, int(number), mark, at))
    return sorted(listed, key=lambda backup: backup.number, reverse=True)


def keep(db: Database, mark: str) -> None:
    """Add a backup, unless the latest has this mark, and drop the oldest beyond `KEPT`."""
    if db.path is None:
        return
    earlier, folder = backups(db.path), _folder(db.path)
    if earlier and earlier[0].mark == mark != UPGRADE:
        return
    aside = folder / f"{time.monotonic_ns()}.part"
    try:
        _make_folder(db.path)
        for part in folder.glob("*.part*"):
            if abs(time.time() - part.stat().st_mtime) > _ABANDONED_SECONDS:
                part.unlink(missing_ok=True)
        if mark == LABELS:
            Database.open(aside, create=True, meta=db.meta).close()
        else:
            snapshot(db, aside)
        aside.replace(folder / f"{earlier[0].number + 1 if earlier else 1}-{mark}.audit")
        for old in [backup for backup in backups(db.path) if backup.mark != UPGRADE][KEPT:]:
            old.path.unlink(missing_ok=True)
    except OSError as error:
        raise StoreError(
            f"A backup of {db.name} can't be written to {folder}: {error.strerror}. The project "
            "itself is unharmed. Check that the folder has space, and that you may write to it."
        ) from None
    finally:
        with suppress(OSError):
            aside.unlink()


def back_up(store: History, only_if_quick: bool = False) -> None:
    """Back up a project file if it has changed since its last backup."""
    path = store.db.path
    if path is None or not store.seq:
        return
    if not (only_if_quick and path.exists() and path.stat().st_size > QUICK_BYTES):
        keep(store.db, f"{store.stored[store.seq].id:x}")
    elif not backups(path):
        keep(store.db, LABELS)


def restore(backup: Backup) -> Path:
    """Copy a backup to a new file beside its original, and add the labels made since."""
    original = backup.original
    target = free_name(
        original.with_stem(f"{original.stem} restored") if original.exists() else original
    )
    try:
        shutil.copyfile(backup.path, target)
    except OSError as error:
        target.unlink(missing_ok=True)
        raise InputError(f"{target} can't be written: {error.strerror}.") from None
    if backup.mark != UPGRADE:  # Opening that one would upgrade it.
        with closing(Database.open(target)) as db:
            journal.replay(_journal(original, db), History(db))
    return target
