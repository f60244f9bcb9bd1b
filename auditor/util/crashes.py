"""The log of unexpected errors."""

import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from auditor.util.user_dirs import user_folder


def _frames(error: BaseException) -> list[str]:
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f"  {'/'.join(Path(f.filename).parts[-3:])}:{f.lineno} {f.name}" for f in frames]
    return [*lines, *vars(error).get("child_frames", ())]


def keep_frames(error: BaseException) -> None:
    """Keep where an error came from for `record`, as pickling it drops its traceback."""
    vars(error)["child_frames"] = _frames(error)


def record(error: BaseException) -> str:
    """Log where an error came from, and give a message for the user.

    The error's own message is left out of the log, since it may quote a response or a key.
    """
    now = datetime.now(UTC).isoformat(timespec="seconds")
    lines = [f"{now} {type(error).__name__}", *_frames(error)]
    message = f"Auditor met an unexpected {type(error).__name__}. Everything saved is safe."
    with (
        suppress(OSError),
        (path := user_folder() / "errors.log").open("a", encoding="utf-8") as log,
    ):
        log.write("\n".join(lines) + "\n")
        message += f" If it happens again, send {path} to whoever looks after Auditor for you."
    return message
