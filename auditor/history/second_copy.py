"""The second copy: every entry that a project file has gained since its backups were taken.

It is kept beside them, in files of lines that only grow, and each backup starts a new file. A line
is an entry (see `db/whole_entries.py`) or a mark. A mark ends each write, and names the last entry
that the project then had, so the last few bytes tell whether the project has fallen behind.
"""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from auditor.db import whole_entries
from auditor.db.database import Database
from auditor.db.rows import Entry
from auditor.db.whole_entries import Line
from auditor.util.ids import stable_id
from auditor.util.user_dirs import user_folder

_MARK, _MARK_BYTES = re.compile(rb"\n#([0-9a-f]{16})"), 18
_NAME = re.compile(r"(?:(\d+)-)?([0-9a-f]{16})\.(?:entries|labels)")
"""A file's number and its project. Version 0.2.0 kept one file, of labels, with no number."""


def folder_of(original: Path) -> Path:
    """Holds the backups and second copies of every project that has had this path."""
    return user_folder() / "backups" / f"{stable_id(original):016x}"


def key_of(identity: str) -> str:
    """A `Database.identity` as it appears in the names of files."""
    return f"{stable_id(identity):016x}"


def files_in(folder: Path) -> list[tuple[int, str, Path]]:
    """The number, project's key and path of each file of a second copy, oldest first."""
    with suppress(OSError):
        names = filter(None, map(_NAME.fullmatch, os.listdir(folder)))  # noqa: PTH208 (quicker)
        return sorted((int(name[1] or 0), name[2], folder / name[0]) for name in names)
    return []


def start_of(file: Path) -> dict[str, str] | None:
    """The project's `meta`, if this file holds it from its very first entry."""
    with suppress(OSError, ValueError), file.open("rb") as lines:
        return dict(json.loads(lines.readline()))
    return None


class SecondCopy:
    """That of one project at one path. A copy of the project elsewhere has its own."""

    def __init__(self, original: Path, key: str) -> None:
        self.original, self.key, self.folder = original, key, folder_of(original)

    def files(self) -> list[Path]:
        return [path for _, key, path in files_in(self.folder) if key == self.key]

    def last_mark(self) -> int | None:
        """The id of an entry; 0 if the last write was cut short; None if there is no file."""
        if not (files := self.files()):
            return None
        with suppress(OSError), files[-1].open("rb") as file:
            file.seek(-_MARK_BYTES, os.SEEK_END)
            if mark := _MARK.fullmatch(file.read(_MARK_BYTES)):
                return int(mark[1], 16)
        return 0

    def lines(self) -> Iterator[Line]:
        """The entries, oldest first. Two processes may both have added one."""
        for path in self.files():
            with suppress(FileNotFoundError), path.open("rb") as file:
                for text in (text for text in file if text.startswith(b"[")):
                    try:
                        line = json.loads(text)
                    except ValueError:  # Cut short by a kill.
                        continue
                    yield line

    def next_number(self) -> int:
        """Files and backups count up together, whichever project they are of."""
        numbers = (path.name.partition("-")[0] for path in self.folder.glob("*-*"))
        return max((int(number) for number in numbers if number.isdecimal()), default=0) + 1

    def make_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / "original.txt").write_text(str(self.original), "utf-8")

    def start_file(self, number: int, mark: int, meta: Mapping[str, str] | None = None) -> None:
        """Go on in a new file. Give `meta` if the project has no entries yet."""
        head = json.dumps(meta) if meta else ""
        _append(self.folder / f"{number}-{self.key}.entries", [head], mark)

    def add(self, db: Database, entries: Sequence[Entry], mark: int) -> bool:
        """Add entries of this database. False if an import was too large to be kept whole."""
        with db.read() as connection:
            lines = list(whole_entries.lines(connection, entries))
        # Each starts its own line, so that one cut short by a kill spoils no other.
        texts = (f"\n{whole_entries.encode(line)}" for line in lines)
        for newest in self.files()[-1:]:
            _append(newest, texts, mark)
        return all(map(whole_entries.is_whole, lines))


def _append(path: Path, texts: Iterable[str], mark: int) -> None:
    """In one call, so that another process's lines can't come in between."""
    data = "".join([*texts, f"\n#{mark:016x}"]).encode()
    with open(path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(data)
