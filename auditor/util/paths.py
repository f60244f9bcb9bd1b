"""Paths as users give them, with any wildcards, which Windows leaves to the program."""

import os
from collections.abc import Iterable
from pathlib import Path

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
