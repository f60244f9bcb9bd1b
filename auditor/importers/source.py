"""A file, unpacked and ready to be read as text or bytes."""

import codecs
import gzip
import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.options import ImportOptions
from auditor.importers.table import QuestionError
from auditor.util.encoding import encoding_of
from auditor.util.progress import Progress
from auditor.util.words import quoted, storable


@dataclass
class Source:
    original: Path
    path: Path
    """Where its unpacked bytes are."""
    options: ImportOptions
    progress: Progress
    stack: ExitStack
    """Holds its temporary files, for as long as its table may be read."""
    provisional: bool = False
    """Its sheet or encoding is an open question. It is read only to find the other questions."""

    @classmethod
    def open(
        cls, path: Path, options: ImportOptions, stack: ExitStack, progress: Progress
    ) -> "Source":
        source = cls(path, path, options, progress, stack)
        if source.head.startswith(b"\x1f\x8b"):
            unpacked = Path(stack.enter_context(TemporaryDirectory())) / "unpacked"
            source._unpack(unpacked)
            source = cls(path, unpacked, options, progress, stack)
        return source

    def _unpack(self, target: Path) -> None:
        packed = self.path.stat().st_size
        try:
            with gzip.open(self.path) as file, target.open("wb") as out:
                while chunk := file.read(4 * limits.MB):
                    out.write(chunk)
                    limits.check_unpacked(self.name, packed, out.tell())
                    self.tick()
        except (EOFError, zlib.error, gzip.BadGzipFile):
            raise self.damaged() from None

    @property
    def name(self) -> str:
        return storable(self.original.name)

    def tick(self) -> None:
        """Give the user a chance to cancel."""
        self.progress(f"Reading {self.name}", 0, 0)

    def damaged(self) -> InputError:
        return InputError(f"{self.name} is cut short or damaged. Copy or export it again.")

    @cached_property
    def head(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(4096)

    @cached_property
    def sha256(self) -> str:
        with self.original.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    @cached_property
    def members(self) -> list[str]:
        """The names inside it, if it is a zip file."""
        if not self.head.startswith(b"PK\x03\x04"):
            return []
        try:
            with zipfile.ZipFile(self.path) as archive:
                infos = archive.infolist()
        except (zipfile.BadZipFile, ValueError, NotImplementedError):
            raise self.damaged() from None
        unpacked = sum(info.file_size for info in infos)
        limits.check_unpacked(self.name, self.path.stat().st_size, unpacked)
        return [info.filename for info in infos]

    @cached_property
    def encoding(self) -> str:
        name = self.options.encoding or encoding_of(self.path)
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except (LookupError, ValueError):
            raise InputError(
                f"{quoted(name)} is not an encoding. Try utf-8, utf-16 or cp1252."
            ) from None
        return "utf-8-sig" if (name := codecs.lookup(name).name) == "utf-8" else name

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        errors = "replace" if self.provisional else "strict"
        try:
            with self.path.open(encoding=self.encoding, errors=errors, newline="") as file:
                yield file
        except UnicodeError:
            line = self._first_fault(self.encoding)
            advice = (
                "Leave out --encoding, so that each file's own is detected, or name another."
                if self.options.encoding
                else "Name it with --encoding, such as cp1252 for a Western European Windows."
            )
            raise QuestionError(
                f"{self.name}, line {line:,}: this is not {self.encoding.removesuffix('-sig')} "
                "text. Which encoding does the file have?",
                f"{advice} Or save the file as UTF-8.",
                "encoding",
            ) from None

    def check_text(self) -> None:
        """Raise any question about the encoding now, and not midway through the rows."""
        with self.text() as file:
            decode = codecs.getincrementaldecoder(file.encoding)(file.errors or "strict").decode
            while chunk := file.buffer.read(limits.MB // 4):  # Far quicker than reading it as text.
                decode(chunk)
                self.tick()
            decode(b"", True)

    def encoding_note(self) -> str | None:
        """For text that isn't Unicode, its encoding and some of it to check that by."""
        if self.provisional or self.encoding.startswith("utf"):
            return None
        lines = enumerate(self.lines(), 1)
        number, line = next((it for it in lines if not it[1].isascii()), (0, ""))
        if not line:
            return None
        if not self.options.encoding and _is_utf8(line.encode(self.encoding, "replace")):
            raise QuestionError(
                f"{self.name}, line {self._first_fault('utf-8'):,}: this is not UTF-8 text, though "
                f"line {number:,} is. The file is damaged, or mixes two encodings.",
                "Correct or remove that line. If none of the file is UTF-8, name its --encoding.",
                "encoding",
            )
        at = next(index for index, letter in enumerate(line) if not letter.isascii())
        shown = " ".join(storable(line[max(0, at - 30) : at + 50]).split())
        return (
            f"{self.name} was read as {self.encoding}, in which line {number:,} has “{shown}”. If "
            "its letters look wrong, withdraw any import of it and name the right encoding."
        )

    def _first_fault(self, encoding: str) -> int:
        """The number of the first line that isn't text in this encoding."""
        with self.path.open(encoding=encoding, errors="replace") as file:
            lines = enumerate(iter(lambda: file.readline(limits.LINE), ""), 1)
            return next((number for number, text in lines if "\ufffd" in text), 1)

    def document(self) -> str:
        """All of its text, for JSON that can only be parsed whole."""
        limits.check_document(self.name, self.path.stat().st_size)
        with self.text() as file:
            text = file.read()
        self._check_values(text)
        return text

    def _check_values(self, text: str) -> None:
        """Parsed, a few characters of JSON such as `[],` take many times their size."""
        if self.path != self.original:
            values = sum(map(text.count, "[{,"))
            size = len(text) + limits.VALUE * values
            limits.check_unpacked(self.name, self.original.stat().st_size, size)

    def lines(self) -> Iterator[str]:
        with self.text() as file:
            for number, line in enumerate(iter(lambda: file.readline(limits.LINE), ""), 1):
                if len(line) == limits.LINE:
                    raise InputError(
                        f"{self.name}, line {number:,}: it is longer than "
                        f"{limits.LINE // limits.MB} MB. Give each record a line of its own."
                    )
                if len(line) > limits.MB:
                    self._check_values(line)
                yield line


def _is_utf8(data: bytes) -> bool:
    return data.decode("utf-8", "ignore").encode() == data
