"""A second process for a project's heavy sums.

Threads share one interpreter, so a refit on one would stall key presses on another. There,
`serve` reads pickled calls from the process that started it, and ends when that one does.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any, Concatenate, ParamSpec, TypeVar

from auditor.errors import AuditorError, CancelledError
from auditor.history.store import Store
from auditor.util import crashes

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

    def __init__(self, store: Store) -> None:
        self._store = store
        self._wanted = self._closed = False
        self._process: subprocess.Popen[bytes] | None = None
        self._turn = threading.Lock()

    def start(self) -> None:
        """From now on, use the process. It is launched by the next call."""
        self._wanted = True

    def call(
        self, function: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """`function(store, ...)`, which must be importable by its name. Waits for the result."""
        if not self._wanted:
            return function(self._store, *args, **kwargs)
        with self._turn:
            if self._closed:
                raise CancelledError
            process = self._process = self._process or self._launch()
            assert process.stdin and process.stdout
            try:
                name = f"{function.__module__}:{function.__qualname__}"
                pickle.dump((self._store.opened_as, name, args, kwargs), process.stdin)
                process.stdin.flush()
                error, result = pickle.load(process.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                self._end()
                if self._closed:
                    raise CancelledError from None
                raise AuditorError("Auditor's background process stopped. Try again.") from None
        if error:
            raise error
        self._store.sync()
        found: T = result
        return found

    def _launch(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-P", "-c", "from auditor.history.worker import serve; serve()"]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | _ENVIRONMENT
        )

    def _end(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def close(self) -> None:
        """Stop at once. A write that this cuts short is rolled back, like any other."""
        self._closed = True
        if process := self._process:
            process.kill()
        with self._turn:
            self._end()


def serve() -> None:
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        _answer_calls()


def _answer_calls() -> None:
    calls, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    store = None
    while True:
        location, name, args, kwargs = pickle.load(calls)
        answer: tuple[AuditorError | None, Any]
        try:
            store = store or Store.open(location)
            store.sync()
            answer = None, resolve_name(name)(store, *args, **kwargs)
        except AuditorError as error:
            answer = AuditorError(str(error)), None
        except Exception as error:
            answer = AuditorError(crashes.record(error)), None
        pickle.dump(answer, answers)
        answers.flush()
