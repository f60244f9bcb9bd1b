"""Word that this thread is waiting for another writer, for whoever wants to show that or stop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[float], object]
"""Told the seconds so far, a few times a second. It may raise, to stop waiting."""

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
"""Each thread has its own."""


@contextmanager
def reported_to(told: Listener) -> Iterator[None]:
    before = listener.set(told)
    try:
        yield
    finally:
        listener.reset(before)
