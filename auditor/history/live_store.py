"""The store of an open project, which keeps its second copy and notices if it is replaced."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn, Self

from auditor.db import edition, reads
from auditor.db.database import Database
from auditor.db.remote import Rivals
from auditor.db.writer import Writer
from auditor.domain.entries import PurgeBody
from auditor.domain.entry_reading import read_body
from auditor.errors import BusyError, ReopenError, StoreError
from auditor.history import backups, recovery
from auditor.history.disk_cache import DiskCache
from auditor.history.log import RIVALS
from auditor.history.second_copy import SecondCopy, key_of
from auditor.history.store import Store

_log = logging.getLogger("auditor")


class LiveStore(Store):
    """Each write to a file also goes to its second copy.

    What the file lacks of that is brought back, on opening and before the next write.
    """

    def __init__(self, db: Database, opened_as: str, read_only: bool) -> None:
        self.notices: list[str] = []
        """What the user has yet to be shown in a window. Each is also logged as a warning."""
        self.second_copy = (
            SecondCopy(db.path, key_of(db.identity)) if db.path and not read_only else None
        )
        self.outdated = False
        """What it has read no longer holds, so the project must be opened again."""
        self._thread = threading.local()
        self._copying = threading.RLock()
        self._wrote = self._cannot_copy = False
        self._purges = 0
        super().__init__(db, opened_as=opened_as)

    @classmethod
    def open(cls, location: str | Path, create: bool = False, read_only: bool = False) -> Self:
        upgraded = False

        def before_upgrade(db: Database) -> None:
            nonlocal upgraded
            backups.keep(db, None)
            upgraded = True

        db = Database.open(location, create, read_only=read_only, before_upgrade=before_upgrade)
        try:
            store = cls(db, str(location), read_only)
            if upgraded:
                before = db.path and backups.backups(db.path)
                kept = f" A copy from before is kept as {before[0].path}." if before else ""
                store._tell(
                    f"{db.name} was upgraded to this version's format, with all of its work. "
                    f"Older versions of Auditor can no longer open it.{kept}"
                )
            try:
                store._catch_up(opening=True)
            except StoreError as error:
                if isinstance(error, BusyError):
                    raise
                store._tell(f"{db.name} may lack work that can't be brought back yet. {error}")
        except BaseException:
            db.close()
            raise
        return store

    def close(self) -> None:
        """A second copy that began in mid-project is of little use until there is a backup."""
        with suppress(StoreError):
            if self._wrote and self.second_copy and not backups.any_of(self.second_copy):
                self.back_up(only_if_quick=True)
        self.db.close()

    def sync(self) -> bool:
        """Also raises `ReopenError` if what this process has read no longer holds."""
        if self.db.path:
            self._follow_file()
        changed = super().sync()
        if not self.db.path and (purges := len(self.of_kind(PurgeBody))) != self._purges:
            self._is_as_read()  # Only a purge outdates a server, so it is asked only then.
            self._purges = purges
        return changed

    @contextmanager
    def write(self, rivals: Rivals = RIVALS) -> Iterator[Writer]:
        self._catch_up()
        self._thread.writing = True
        try:
            with super().write(rivals) as writer:
                before = self.seq
                yield writer
        finally:
            self._thread.writing = False
        if self.second_copy and self.seq > before:
            self._wrote = True
            self._copy_since(self.second_copy, before)

    def disk_cache(self) -> DiskCache:
        return DiskCache.of(self.db)

    def back_up(self, only_if_quick: bool = False) -> None:
        """Back up a project file if it has changed since its last backup."""
        if not (path := self.db.path):
            return
        if only_if_quick and path.exists() and path.stat().st_size > backups.QUICK_BYTES:
            return
        self._catch_up()  # An older copy must not push out the backups that have more.
        if self.seq:
            backups.keep(self.db, self.stored[self.seq].id)

    def _follow_file(self) -> None:
        """If an older copy has taken the file's place, make it again what was read here."""
        if self._is_as_read():
            return
        if self.second_copy and not getattr(self._thread, "writing", False):  # That takes the lock.
            self._bring_back(self.second_copy)
        if not self._is_as_read():
            self._give_up()

    def _is_as_read(self) -> bool:
        """Whether the database still has the last entry that was read, in its place."""
        seq = self.seq
        with self.db.read() as connection:
            now, id_ = edition.read(connection, seq)
        if self.outdated or now != self.db.edition:
            self._give_up()
        return not seq or id_ == self.stored[seq].id

    def _give_up(self) -> NoReturn:
        self.outdated = True
        raise ReopenError(
            f"{self.db.name} was replaced by another file, or purged, while it was open, so this "
            "wasn't done. Open it again: an older copy gets back what this computer had saved."
        )

    def _catch_up(self, opening: bool = False) -> None:
        """Make sure that the file has all that its second copy has."""
        if not (second := self.second_copy):
            return
        self._follow_file()
        if (mark := second.last_mark()) is None or mark in self._by_id:
            return
        self.sync()
        if mark not in self._by_id:
            self._bring_back(second)
            if opening:
                self.db.read_meta()  # No text has been read yet, so a new edition does no harm.
            self.sync()

    def _bring_back(self, second: SecondCopy) -> None:
        recovered = recovery.bring_back(self.db, second)
        if said := recovered.sentences():
            self._tell(" ".join([f"{self.db.name} was replaced by an older copy.", *said]))
        # That copy may hold work from another computer.
        with self.db.read() as connection:
            entries = list(reads.entries(connection, 0, read_body))
        with self._copying, self._despite_faults(second):
            if entries:
                new = [entry for entry in entries if entry.id not in recovered.kept]
                second.add(self.db, new, entries[-1].id)

    def _copy_since(self, second: SecondCopy, before: int) -> None:
        """Add what follows the last mark, which covers a process that was killed before it did."""
        whole = True
        with self._copying, self._despite_faults(second):
            if (mark := second.last_mark()) is None:
                second.make_folder()
                last, meta = (self.stored[before].id, None) if before else (0, self.db.meta)
                second.start_file(second.next_number(), last, meta)
            with self.lock:
                start = self._by_id[mark].seq if mark and mark in self._by_id else before
                new = [e for seq in range(start, self.seq) if (e := self.stored.get(seq + 1))]
            if new:
                whole = second.add(self.db, new, new[-1].id)
        if not whole:
            with self._despite_faults(second):
                self.back_up(only_if_quick=True)

    @contextmanager
    def _despite_faults(self, second: SecondCopy) -> Iterator[None]:
        """The project has the change safely, so a second copy that fails stops nothing."""
        try:
            yield
        except BusyError:
            pass  # The next write adds it.
        except (OSError, StoreError) as error:
            if not self._cannot_copy:
                self._tell(
                    f"Your work is saved in {self.db.name}, but its second copy in {second.folder} "
                    f"can't be written. {getattr(error, 'strerror', None) or error}"
                )
            self._cannot_copy = True

    def _tell(self, notice: str) -> None:
        self.notices.append(notice)
        _log.warning("%s", notice)
