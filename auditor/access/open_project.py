"""The part of `Project` that opens its store, keeps it safe and closes it."""

import os
from typing import TYPE_CHECKING, Self
from weakref import WeakSet

from auditor.access.info import ProjectInfo
from auditor.db import dialects
from auditor.db.remote import Batch
from auditor.errors import BusyError, StoreError
from auditor.history.live_store import LiveStore
from auditor.history.worker import Worker
from auditor.review.session import Review
from auditor.util.paths import Location
from auditor.util.progress import Progress, silent

if TYPE_CHECKING:
    from auditor.history.purging import Purge


class OpenProject:
    """A store with its worker and its queues. `Project` adds all that can be done with them."""

    def __init__(self, store: LiveStore) -> None:
        self._use(store)

    def _use(self, store: LiveStore) -> None:
        self.store = store
        self.worker = Worker(store)
        self.info = ProjectInfo(store)
        self._reviews: WeakSet[Review] = WeakSet()

    @classmethod
    def open(cls, location: Location, create: bool = False, read_only: bool = False) -> Self:
        """Open a project. `close` it afterwards, or use it in a `with` block.

        Args:
            location: A file's path, or a `postgresql://` address.
            create: Make the project if there is none there.
            read_only: Leave a file just as it is, even one in an older format.

        Raises:
            StoreError: It is missing, damaged, unreachable, or from a newer version.
        """
        return cls(LiveStore.open(os.fspath(location), create, read_only))

    @staticmethod
    def address(url: str, password: str) -> str:
        """A PostgreSQL address with a password in it, whatever signs the password holds."""
        return dialects.with_password(url, password)

    def stop(self) -> None:
        """Give back any items that reviewers hold, and end the worker. `close` does this too."""
        for review in list(self._reviews):
            review.close()
        self.worker.close()

    def close(self) -> None:
        """Stop all work, and close the database. Every write is already saved."""
        self.stop()
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # For a program that stays open

    def sync(self) -> bool:
        """Read what other processes have written, and return whether there was any."""
        return self.store.sync()

    def wait_until_free(self) -> None:
        """Wait for any other writer, such as an import, to finish.

        Raises:
            BusyError: It hasn't after half a minute.
        """
        try:
            if self.store.db.is_remote:
                self.store.db.send(Batch())
            else:
                with self.store.write():
                    pass
        except StoreError as error:
            if isinstance(error, BusyError):  # A project that is read-only is free as well.
                raise

    def start_worker(self) -> None:
        """From now on, do slow work in a second process, where it cannot stall this one."""
        self.worker.start()

    @property
    def outdated(self) -> bool:
        """Whether it was replaced or purged while open, so that only `open_again` can go on."""
        return self.store.outdated

    def open_again(self) -> Self:
        """Return the same project, opened anew. This one is still to be closed."""
        return self.open(self.store.opened_as)

    def take_notices(self) -> list[str]:
        """Return what there is to tell since the last call, such as that labels were brought back.

        Each is also logged as a warning, which Python prints unless told otherwise.
        """
        notices = self.store.notices
        return [notices.pop(0) for _ in range(len(notices))]

    def back_up(self, while_reviewing: bool = False) -> None:
        """Back up a project file, if it has changed since its last backup.

        Args:
            while_reviewing: Leave it to the worker, and skip a file too large to copy quickly.

        Raises:
            StoreError: The backup can't be written.
        """
        if while_reviewing:
            self.worker.call(LiveStore.back_up, only_if_quick=True)
        else:
            self.store.back_up()

    # Purging, which opens the store anew

    def preview_purge(self) -> "Purge":
        """What `purge` would erase. Nothing is written."""
        from auditor.history.purging import preview

        return preview(self.store)

    def purge(self, progress: Progress = silent, author: int | None = None) -> "Purge":
        """Erase for good the text of all that was withdrawn, here and in the project's backups.

        Queues and editors from before it are of no more use, and other programs that have the
        project open must open it again.

        Returns:
            What was erased.

        Raises:
            StoreError: On PostgreSQL, this isn't the account that created the project.
        """
        from auditor.history.purging import purge

        self.stop()
        erased, old = purge(self.store, author, progress), self.store
        self._use(LiveStore.open(old.opened_as))
        old.close()
        return erased
