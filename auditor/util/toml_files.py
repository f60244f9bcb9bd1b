"""Reading the TOML files that users write."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from auditor.errors import InputError

T = TypeVar("T")
MAX_BYTES = 2**20


def read_toml(path: Path, check: Callable[[dict[str, Any]], T]) -> T:
    """What `check` makes of a file's contents. Any error names the file."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError("It can be 1 MB at most. Is this the right file?")
        return check(tomllib.loads(data.decode("utf-8-sig")))
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML in UTF-8: {error}.") from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None
