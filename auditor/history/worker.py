"""A second process for a project's heavy computations.

Threads share one interpreter, so a refit on one would stall key presses on another.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from auditor.history.live_store import LiveStore
from auditor.util.child_process import ChildProcess
from auditor.util.progress import Progress

P = ParamSpec("P")
T = TypeVar("T")
_ENVIRONMENT = {
    # One thread for its arithmetic leaves a core to the window.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # Otherwise glibc keeps as much memory as the largest refit ever needed.
    "MALLOC_MMAP_THRESHOLD_": str(2**18),
    "MALLOC_TRIM_THRESHOLD_": str(2**20),
}


class Worker:
    """Calls functions on its own `Store` of a project, one at a time.

    Until `start`, they run in the caller's thread instead, on the caller's store.
    """

    def __init__(self, store: LiveStore) -> None:
        self._store = store
        self._started = False
        self.process = ChildProcess(_ENVIRONMENT)

    def start(self) -> None:
        """From now on, use the process. It is launched by the next call."""
        self._started = True

    def call(
        self, function: Callable[Concatenate[LiveStore, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Wait for `function(store, ...)`, which must be importable by its name."""
        if not self._started:
            return function(self._store, *args, **kwargs)
        result = self.process.call(partial(_call, self._store.opened_as, function, args, kwargs))
        self._store.sync()
        return result

    def close(self) -> None:
        self.process.close()


_open_once = cache(LiveStore.open)


def _call(location: str, function: Callable[..., T], args: Any, kwargs: Any, _: Progress) -> T:
    """The child process's side of `Worker.call`."""
    store = _open_once(location)
    store.sync()
    return function(store, *args, **kwargs)
