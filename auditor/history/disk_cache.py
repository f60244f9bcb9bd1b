"""Values that take a large project seconds to work out, kept on disk for its next process.

They hold no prompt, response or rationale, and may be deleted at any time.
"""

import pickle
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from auditor.db import reads
from auditor.db.database import Database
from auditor.db.rows import ResponseRow
from auditor.errors import InputError
from auditor.util.atomic_files import replacing
from auditor.util.ids import stable_id
from auditor.util.user_dirs import user_folder

T = TypeVar("T")
LARGE = 20_000
"""A project with fewer responses is quick to read, and keeps nothing."""
_PROJECTS_KEPT = 5
_INSTALLED_AT = Path(__file__).stat().st_mtime_ns
"""Another build of Auditor may work out other values, so it doesn't use these."""


@dataclass(frozen=True)
class DiskCache:
    """One file for each name. Without a folder, nothing is kept."""

    folder: Path | None = None
    depends_on: tuple[object, ...] = ()

    @classmethod
    def of(cls, db: Database) -> "DiskCache":
        with db.read() as connection:
            is_large = reads.last_number(connection, ResponseRow) >= LARGE
        return cls(_folder_of(db)) if is_large else cls()

    def depending_on(self, *more: object) -> "DiskCache":
        """The same cache, for values that are outdated once the `repr` of any of these changes."""
        return replace(self, depends_on=(*self.depends_on, *more))

    def get(self, name: str, work: Callable[[], T]) -> T:
        value: T | None = self.load(name)
        if value is None:
            self.save(name, value := work())
        return value

    def load(self, name: str) -> Any:
        """The value, or None if it is missing, outdated or unreadable."""
        if self.folder:
            # Unpickling a damaged file can raise any exception.
            with suppress(Exception), self._path(self.folder, name).open("rb") as file:
                return pickle.load(file)
        return None

    def save(self, name: str, value: object) -> None:
        """A full disk stops nothing: the value is then worked out again."""
        if not self.folder:
            return
        with suppress(OSError, InputError):
            self.folder.parent.mkdir(0o700, exist_ok=True)
            self.folder.mkdir(exist_ok=True)
            path = self._path(self.folder, name)
            for outdated in set(self.folder.glob(f"{path.stem}.*")) - {path}:
                outdated.unlink(missing_ok=True)
            with replacing(path) as aside, aside.open("wb") as file:
                pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
            by_age = sorted(self.folder.parent.iterdir(), key=lambda it: it.stat().st_mtime)
            for folder in by_age[:-_PROJECTS_KEPT]:
                shutil.rmtree(folder)

    def _path(self, folder: Path, name: str) -> Path:
        return folder / f"{stable_id(name):x}.{stable_id(_INSTALLED_AT, repr(self.depends_on)):x}"


def clear(db: Database) -> None:
    """Delete all that is kept for this project and its copies."""
    shutil.rmtree(_folder_of(db), ignore_errors=True)


def _folder_of(db: Database) -> Path:
    return user_folder() / "cache" / f"{stable_id(db.project_id):x}"
