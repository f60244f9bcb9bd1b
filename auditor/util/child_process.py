"""Calling functions in another Python process, with their progress, cancelling and errors.

The child is a fresh interpreter that imports only what a call needs. `multiprocessing` would also
import the user's main script, and so run it again unless it had a `__main__` guard.

The two exchange pickles over the child's standard input and output. The parent sends a function.
The child sends any number of ("progress", arguments), each answered with None or the error that
cancels the work, and then ("result", value) or ("error", exception).
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import IO, Any, TypeVar

from auditor.errors import AbandonedError, AuditorError, CancelledError
from auditor.util import crashes
from auditor.util.progress import Progress, silent

T = TypeVar("T")


class ProcessStoppedError(AuditorError):
    """The child process ended in the middle of a call."""


class ChildProcess:
    """Runs one call at a time. The first call launches it, as does the first after it died.

    `environment` adds to this process's variables, and `stderr` takes what the child prints.
    """

    def __init__(
        self, environment: Mapping[str, str] | None = None, stderr: IO[bytes] | None = None
    ) -> None:
        self._environment, self._stderr = environment or {}, stderr
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closed = False

    @property
    def pid(self) -> int | None:
        """None while no process is running."""
        return self._process.pid if self._process else None

    def call(self, work: Callable[[Progress], T], progress: Progress = silent) -> T:
        """Wait for `work(progress)`, where `work` is a module's function or a `partial` of one.

        Raises what `work` raises, `ProcessStoppedError` if the child dies, and `CancelledError`
        once this is closed.
        """
        with self._lock:
            if self._closed:
                raise CancelledError
            try:
                kind, value = self._exchange(work, progress)
            except BaseException:
                self._kill()  # Otherwise the next call would read this one's answer.
                if self._closed:
                    raise CancelledError from None
                raise
        if kind == "error":
            raise value
        result: T = value
        return result

    def _exchange(self, work: object, progress: Progress) -> tuple[str, Any]:
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env={**os.environ, **self._environment},
        )
        assert process.stdin and process.stdout
        kind, value = _ask(process.stdin, process.stdout, work)
        while kind == "progress":
            cancellation = None
            try:
                progress(*value)
            except CancelledError as error:
                cancellation = error
            kind, value = _ask(process.stdin, process.stdout, cancellation)
        return kind, value

    def _kill(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()

    def close(self) -> None:
        """Stop at once, from any thread. A write that this cuts short is rolled back."""
        self._closed = True
        if process := self._process:
            process.kill()
        with self._lock:
            self._kill()


def _ask(outgoing: IO[bytes], incoming: IO[bytes], message: object) -> Any:
    """Send a message to the other process, and wait for its next one."""
    data = pickle.dumps(message)
    try:
        outgoing.write(data)
        outgoing.flush()
        return pickle.load(incoming)
    except (OSError, EOFError, pickle.UnpicklingError):
        raise ProcessStoppedError("Auditor's background process stopped. Try again.") from None


def serve() -> None:
    """The child's main function. It ends when the parent does."""
    ask = partial(_ask, sys.stdout.buffer, sys.stdin.buffer)
    pipe, sys.stdout = sys.stdout, sys.stderr  # A stray `print` would corrupt a message.

    def progress(step: str, done: int, total: int) -> None:
        try:
            cancellation = ask(("progress", (step, done, total)))
        except ProcessStoppedError:
            raise AbandonedError from None
        if cancellation:
            raise cancellation

    with suppress(ProcessStoppedError, EOFError, OSError, KeyboardInterrupt), pipe:
        work = pickle.load(sys.stdin.buffer)
        while True:
            work = ask(_outcome(work, progress))


def _outcome(work: Callable[[Progress], object], progress: Progress) -> tuple[str, object]:
    try:
        return "result", work(progress)
    except Exception as error:
        crashes.keep_frames(error)
        try:
            return "error", pickle.loads(pickle.dumps(error))
        except Exception:  # A library's error that doesn't survive pickling.
            return "error", AuditorError(crashes.record(error))
