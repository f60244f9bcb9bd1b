"""Rows that are parsed once, however often an import goes through them."""

import marshal
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

T = TypeVar("T", bound=tuple[int, Any])
_MOST_BYTES, _BUFFER, _LENGTH = 2**30, 2**18, 8


class Replay(Generic[T]):
    """The first whole pass is kept in a temporary file, which lasts as long as `stack` is open.

    Rows are made of plain values. If they can't be kept, each pass reads the source again.
    """

    def __init__(self, read: Callable[[], Iterable[T]], stack: ExitStack) -> None:
        self._read = read
        self._path = Path(stack.enter_context(TemporaryDirectory()), "rows")
        self._kept = self._busy = self._given_up = False

    def __call__(self) -> Iterator[T]:
        if self._kept:
            with self._path.open("rb", _BUFFER) as file:
                while size := int.from_bytes(file.read(_LENGTH)):
                    yield marshal.loads(file.read(size))
        elif self._busy or self._given_up:
            yield from self._read()
        else:
            yield from self._first_pass()

    def _first_pass(self) -> Iterator[T]:
        file, size, self._busy = self._path.open("wb", _BUFFER), 0, True
        try:
            for row in self._read():
                if not self._given_up:
                    try:
                        data = marshal.dumps(row)
                        size += file.write(len(data).to_bytes(_LENGTH) + data)
                        self._given_up = size > _MOST_BYTES
                    except (OSError, ValueError):  # A full disk, or a value nested too deeply.
                        self._given_up = True
                yield row
            with suppress(OSError):
                file.flush()
                self._kept = not self._given_up
        finally:
            self._busy = False
            with suppress(OSError):
                file.close()
            if not self._kept:
                self._path.unlink(missing_ok=True)
