"""Concurrent calls, handed back in small groups, whose results are kept if they are stopped."""

import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from queue import Empty, Queue
from typing import Generic, TypeVar

from auditor.errors import AbandonedError, AuditorError, CancelledError

T = TypeVar("T")
R = TypeVar("R")
GROUP_SECONDS = 0.2
"""The longest that a result waits to be stored. Fewer commits leave the file to reviewers."""


class BudgetSpentError(AuditorError):
    """The next request would be one more than was allowed."""


@dataclass
class Meter:
    """What one job has used over all its clients, the most it may, and whether it is stopping."""

    limit: float = float("inf")
    calls: int = 0
    tokens: tuple[int, int] = (0, 0)
    stopping: threading.Event = field(default_factory=threading.Event)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def take(self) -> None:
        """Count a request before it is sent. A retry is a request too."""
        with self._lock:
            if self.calls >= self.limit:
                raise BudgetSpentError("The budget of calls is spent. Allow more.")
            self.calls += 1

    def add(self, tokens: tuple[int, int]) -> None:
        with self._lock:
            self.tokens = self.tokens[0] + tokens[0], self.tokens[1] + tokens[1]


class Pool(Generic[T, R]):
    """Runs `work` on other threads. All else, reading `jobs` included, is on the caller's."""

    def __init__(self, work: Callable[[T], R], width: int, meter: Meter) -> None:
        self._work, self._width, self._meter = work, width, meter
        self._jobs: Queue[tuple[T] | None] = Queue()
        self._ended: Queue[tuple[T, R] | Exception] = Queue()
        self._threads = self._in_flight = self._interrupts = 0
        self._error: BaseException | None = None

    def run(
        self,
        jobs: Iterable[T],
        keep: Callable[[list[tuple[T, R]]], object],
        tick: Callable[[], object],
    ) -> None:
        """After an error or a cancellation, calls under way end and are kept; then it's raised."""
        waiting = iter(jobs)
        try:
            with self._counting_interrupts():
                while True:
                    self._tick(tick)
                    while not self._error and self._in_flight < 2 * self._width:
                        if (job := next(waiting, None)) is None:
                            break
                        self._start(job)
                    if not self._in_flight:
                        break
                    if group := self._gather():
                        keep(group)
        except BaseException:
            self._meter.stopping.set()
            raise
        finally:
            for _ in range(self._threads):
                self._jobs.put(None)
        if self._error:
            raise self._error

    @contextmanager
    def _counting_interrupts(self) -> Iterator[None]:
        """As an exception, Ctrl+C could land between taking a result and storing it."""
        default = signal.default_int_handler
        on_main = threading.current_thread() is threading.main_thread()
        if replaced := on_main and signal.getsignal(signal.SIGINT) is default:
            signal.signal(signal.SIGINT, self._interrupted)
        try:
            yield
        finally:
            if replaced:
                signal.signal(signal.SIGINT, default)

    def _interrupted(self, *_: object) -> None:
        self._interrupts += 1

    def _tick(self, tick: Callable[[], object]) -> None:
        if self._interrupts > 1:
            raise AbandonedError
        if self._interrupts:
            self._fail(CancelledError())
        try:
            tick()
        except AbandonedError:
            raise
        except CancelledError as error:
            self._fail(error)

    def _start(self, job: T) -> None:
        self._in_flight += 1
        self._jobs.put((job,))
        if self._threads < min(self._width, self._in_flight):
            self._threads += 1
            # Unlike an executor's, these can be left behind by a server that never answers.
            threading.Thread(target=self._serve, name="auditor-call", daemon=True).start()

    def _serve(self) -> None:
        while job := self._jobs.get():
            try:
                self._ended.put((job[0], self._work(job[0])))
            except Exception as error:
                self._ended.put(error)

    def _gather(self) -> list[tuple[T, R]]:
        """Collect results until they are due for storing, or the threads are short of jobs."""
        group: list[tuple[T, R]] = []
        due = time.monotonic() + GROUP_SECONDS
        with suppress(Empty):
            while self._in_flight and len(group) < self._width:
                ended = self._ended.get(timeout=max(0, due - time.monotonic()))
                self._in_flight -= 1
                if isinstance(ended, Exception):
                    self._fail(ended)
                else:
                    group.append(ended)
        return group

    def _fail(self, error: Exception) -> None:
        if self._error is None or isinstance(self._error, CancelledError):
            self._error = error
        if not isinstance(error, BudgetSpentError):  # A budget stops each call by itself.
            self._meter.stopping.set()


def gather(
    work: Callable[[T], R], jobs: list[T], width: int, meter: Meter, tick: Callable[[], object]
) -> list[R]:
    """Every job's result, in order."""
    results: dict[int, R] = {}
    Pool[int, R](lambda at: work(jobs[at]), width, meter).run(
        range(len(jobs)), results.update, tick
    )
    return [results[at] for at in range(len(jobs))]
