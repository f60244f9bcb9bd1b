"""The log of unexpected errors."""

import traceback
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from auditor.util.user_dirs import user_folder


def record(error: BaseException) -> str:
    """Log where an error came from, and give a message for the user.

    The error's own message is left out of the log, since it may quote a response or a key.
    """
    lines = [f"{datetime.now(UTC).isoformat(timespec='seconds')} {type(error).__name__}"]
    for frame in traceback.extract_tb(error.__traceback__):
        lines.append(f"  {'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} {frame.name}")
    message = f"Auditor met an unexpected {type(error).__name__}. Everything saved is safe."
    with (
        suppress(OSError),
        (path := user_folder() / "errors.log").open("a", encoding="utf-8") as log,
    ):
        log.write("\n".join(lines) + "\n")
        message += f" If it happens again, send {path} to whoever looks after Auditor for you."
    return message
