"""Making a file that no more people can read than can read another."""

from pathlib import Path


def create_like(path: Path, model: Path | None) -> None:
    """Create an empty file. With no model, or one that is gone, it is for its owner alone.

    Windows has no such modes: there, a file gets the permissions of its folder.
    """
    like = model.stat() if model and model.exists() else None
    path.touch(0o600 | (like.st_mode & 0o066 if like else 0), exist_ok=False)
    made = path.stat()
    if like and made.st_gid != like.st_gid and made.st_mode & 0o066:
        # Its group is other people, so both they and the rest get what the model gives to all.
        everyone = like.st_mode & like.st_mode >> 3 & 0o006
        path.chmod(made.st_mode & (0o600 | everyone << 3 | everyone))
