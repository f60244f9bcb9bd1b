"""Work off the window's thread. Callbacks run on it, and only while their owner exists."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QCoreApplication, QObject, Qt, Signal
from shiboken6 import isValid

from auditor.errors import ReopenError
from auditor.ui.problems import show_problem

T = TypeVar("T")
_STEPS_SECONDS = 0.015


class _Dispatcher(QObject):
    call = Signal(object)
    task_ended = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.call.connect(self._run, Qt.ConnectionType.QueuedConnection)
        self.held = False
        self._due: deque[Callable[[], None]] = deque()

    def _run(self, function: Callable[[], None]) -> None:
        self._due.append(function)
        while self._due and not self.held:
            self._due.popleft()()


_dispatcher = _Dispatcher()
_running: dict[threading.Thread, QObject] = {}
"""The owner of each task that is under way."""


def post(owner: QObject, function: Callable[..., object], *arguments: Any) -> None:
    """From any thread, have `function` called on the window's."""
    with suppress(RuntimeError):  # The program is ending, and the dispatcher has gone.
        _dispatcher.call.emit(lambda: isValid(owner) and function(*arguments))


def hold(held: bool) -> None:
    """Keep every callback back while the window is in the middle of something, or let them go."""
    _dispatcher.held = held
    _dispatcher.call.emit(lambda: None)


def start(
    owner: QObject,
    work: Callable[[], T],
    done: Callable[[T], object] | None = None,
    failed: Callable[[Exception], object] | None = None,
    must_end: bool = False,
) -> None:
    """Run `work`, which must touch no widget. By default an error is shown in a dialog.

    With `must_end`, quitting waits for it.
    """

    def run() -> None:
        try:
            result = work()
        except Exception as error:
            post(owner, failed or (lambda problem: show_problem(owner, problem)), error)
        else:
            if done:
                post(owner, done, result)
        finally:
            post(_dispatcher, _end, thread)

    thread = threading.Thread(target=run, name="auditor-task", daemon=not must_end)
    _running[thread] = owner
    thread.start()


def in_steps(owner: QObject, steps: Iterator[object]) -> None:
    """For long work on widgets: take steps for about a frame, let the window run, and go on."""
    until = time.perf_counter() + _STEPS_SECONDS
    if any(time.perf_counter() > until for _ in steps):
        start(owner, lambda: steps, partial(in_steps, owner))  # As a task, `settle` waits for it.


def _end(thread: threading.Thread) -> None:
    del _running[thread]
    _dispatcher.task_ended.emit()


def on_end(slot: Callable[[], object]) -> None:
    """Have a `QObject`'s method called after each task, for as long as that object exists."""
    _dispatcher.task_ended.connect(slot)


def running_for(owner: QObject | None) -> bool:
    return any(each is owner for each in _running.values())


def settle() -> None:
    """Wait for all work, and for whatever its callbacks start."""
    QCoreApplication.processEvents()
    while _running:
        next(iter(_running)).join(0.005)
        QCoreApplication.processEvents()


class Refresher(Generic[T]):
    """Work that may be asked for at any rate: one run at a time, and the last request wins."""

    def __init__(
        self,
        owner: QObject,
        done: Callable[[T], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        self._owner, self._done = owner, done
        self._failed = failed or self._report
        self._waiting: Callable[[], T] | None = None
        self.busy = False

    def request(self, work: Callable[[], T]) -> None:
        if self.busy:
            self._waiting = work
            return
        self.busy = True
        start(
            self._owner,
            work,
            lambda result: self._finish(self._done, result),
            lambda error: self._finish(self._failed, error),
        )

    def _report(self, error: Exception) -> None:
        if not isinstance(error, ReopenError):  # The window is about to open the project again.
            show_problem(self._owner, error)

    def _finish(self, callback: Callable[[Any], object], outcome: object) -> None:
        self.busy, waiting, self._waiting = False, self._waiting, None
        if waiting:
            self.request(waiting)
        callback(outcome)
