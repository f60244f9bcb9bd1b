"""A second process for a project's heavy computations.

Threads share one interpreter, so a refit on one would stall key presses on another.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any, Concatenate, ParamSpec, TypeVar

from auditor.db import reads
from auditor.db.rows import ResponseRow
from auditor.history.dataset import Parcel
from auditor.history.live_store import LiveStore
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.util.child_process import ChildProcess
from auditor.util.progress import Progress

P = ParamSpec("P")
T = TypeVar("T")
LARGE = 100_000
"""With fewer responses, reading them is quicker than waiting for a worker that may be busy."""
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

    def snapshot(self, rubric: str) -> Snapshot:
        """A snapshot for this process. A large project's first comes from the worker's dataset,
        which it has read for the queue: copying that takes a tenth of the time of reading it."""
        store = self._store
        if self._started and not store.has_dataset:
            with store.db.read() as connection:
                large = reads.last_number(connection, ResponseRow) >= LARGE
            if large:
                store.take_dataset(self.call(_parcel, rubric))
        return Snapshot(store, rubric)

    def close(self) -> None:
        self.process.close()


def _parcel(store: Store, rubric: str) -> Parcel:
    return store.dataset().parcel(store.rubric(rubric))


_open_once = cache(LiveStore.open)


def _call(location: str, function: Callable[..., T], args: Any, kwargs: Any, _: Progress) -> T:
    """The child process's side of `Worker.call`."""
    store = _open_once(location)
    store.sync()
    return function(store, *args, **kwargs)
