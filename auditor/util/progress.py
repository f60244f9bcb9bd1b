"""How long work reports its progress, and is cancelled."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with (what is happening, done, total); a total of 0 means unknown.

The callback cancels the work by raising `CancelledError`.
"""


def silent(step: str, done: int, total: int) -> None:
    """Report nothing."""
