"""Writing a file whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from auditor.errors import InputError
from auditor.util.project_mark import is_marked


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a path beside `path`, with the same ending, that takes its place on success."""
    path = Path(os.path.realpath(Path(path).expanduser()))
    aside = path.parent / f".{secrets.token_hex(4)}{path.suffix}"
    try:
        _check(path)
        aside.touch(path.stat().st_mode & 0o777 | 0o600 if path.exists() else 0o666, exist_ok=False)
        yield aside
        with aside.open("rb+") as file:
            os.fsync(file.fileno())
        _check(path)
        aside.replace(path)
    except OSError as error:
        raise InputError(
            f"{path} can't be written: {error.strerror or error}. Close it if it is open in "
            "another program, or choose another place."
        ) from None
    finally:
        with suppress(OSError):
            aside.unlink()


def _check(path: Path) -> None:
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} doesn't exist. Create it, or choose another.")
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path} is a folder or a device. Give the name of a file.")
    if is_marked(path):
        raise InputError(f"{path.name} is a project, and was left as it is. Choose another name.")
