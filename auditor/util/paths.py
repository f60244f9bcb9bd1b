"""Paths as users give them, with any wildcards, which Windows leaves to the program."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from auditor.errors import InputError

Location = str | os.PathLike[str]


def expand(paths: Location | Iterable[Location]) -> list[Path]:
    """`*`, `**` and `?` as a Unix shell reads them. A name that matches nothing stays as it is."""
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    expanded: list[Path] = []
    for path in (Path(it).expanduser() for it in given):
        # Brackets are common in real names, so they stand for themselves.
        pattern = str(path.relative_to(path.anchor)).replace("[", "[[]")
        wild = ("*" in pattern or "?" in pattern) and not os.path.lexists(path)
        try:
            expanded += (wild and sorted(Path(path.anchor).glob(pattern))) or [path]
        except (OSError, ValueError):  # Such as `a**`. Opening it will say that it isn't there.
            expanded.append(path)
    return expanded


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn the system's error on a user's file into one that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}. Check the name.") from None
