"""Word that this thread is waiting for another writer, for whoever wants to show that or stop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from auditor.errors import BusyError

WHY = "Another window or command is writing to this project, perhaps an import."

Listener = Callable[[float], object]
"""Told the seconds so far, again and again. It may raise, to stop waiting."""

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
"""Each thread has its own."""


@contextmanager
def reported_to(told: Listener) -> Iterator[None]:
    before = listener.set(told)
    try:
        yield
    finally:
        listener.reset(before)


def give_up(_: float) -> None:
    """A listener for work that mustn't wait."""
    raise BusyError(WHY)
