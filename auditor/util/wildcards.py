"""Wildcards in the names of files, which Windows leaves to the program."""

import os
from collections.abc import Iterable
from pathlib import Path


def expand(paths: Iterable[str | Path]) -> list[Path]:
    """`*`, `**` and `?` as a Unix shell reads them. A name that matches nothing stays as it is."""
    expanded: list[Path] = []
    for path in (Path(given).expanduser() for given in paths):
        # Brackets are common in real names, so they stand for themselves.
        pattern = str(path.relative_to(path.anchor)).replace("[", "[[]")
        wild = ("*" in pattern or "?" in pattern) and not os.path.lexists(path)
        try:
            expanded += (wild and sorted(Path(path.anchor).glob(pattern))) or [path]
        except (OSError, ValueError):  # Such as `a**`. Opening it will say that it isn't there.
            expanded.append(path)
    return expanded
