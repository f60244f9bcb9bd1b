"""Where Auditor keeps things for this user, outside any project."""

import os
from itertools import chain, count
from pathlib import Path

from platformdirs import user_data_path


def user_folder() -> Path:
    """Holds preferences, the demo and logs. `AUDITOR_HOME` moves it."""
    folder = Path(os.environ.get("AUDITOR_HOME") or user_data_path("auditor", appauthor=False))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def free_name(wanted: Path) -> Path:
    """A path for a new file: `wanted`, numbered if it is taken, at home if it can't be there."""
    if not os.access(wanted.parent, os.W_OK):
        wanted = Path.home() / wanted.name
    numbered = (wanted.with_stem(f"{wanted.stem} {number}") for number in count(2))
    return next(path for path in chain([wanted], numbered) if not path.exists())
