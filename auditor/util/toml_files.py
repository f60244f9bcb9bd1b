"""Reading the TOML files that users write."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from auditor.errors import InputError
from auditor.util.paths import reading

T = TypeVar("T")
MAX_BYTES = 2**20


def read_toml(path: Path, check: Callable[[dict[str, Any]], T]) -> T:
    """What `check` makes of a file's contents. Any error names the file."""
    with reading(path), path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    try:
        if len(data) > MAX_BYTES:
            raise InputError("It can be 1 MB at most. Is this the right file?")
        return check(tomllib.loads(data.decode("utf-8-sig")))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML in UTF-8: {error}.") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
