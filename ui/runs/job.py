"""One run or tuning under way, as a card with its progress."""

import threading
import time
from collections.abc import Callable
from math import inf

from auditor.errors import AbandonedError
from auditor.ui import tasks
from auditor.ui.progress import ProgressLine
from auditor.ui.widgets.basics import Card, Line, button, row
from auditor.util.progress import Progress

LEAVING_SECONDS = 3.0
"""How long closing the project waits for calls that are already paid for."""


class Job(Card):
    """`ended` is given the work's result, or its error."""

    def __init__(
        self, title: str, work: Callable[[Progress], object], ended: Callable[["Job", object], None]
    ) -> None:
        line, stop = ProgressLine(), button("Stop", lambda: self.stop())
        stop.setAccessibleName(f"Stop: {title}")
        super().__init__(row((Line(title, "strong"), 1), stop), line, gap=4)
        self.title, self._line, self._stop = title, line, stop
        self._give_up_at = inf
        self._over = threading.Event()

        def run() -> object:
            try:
                return work(self._report)
            finally:
                self._over.set()

        tasks.start(self, run, lambda result: ended(self, result), lambda error: ended(self, error))

    def _report(self, step: str, done: int, total: int) -> None:
        if time.monotonic() >= self._give_up_at:
            raise AbandonedError
        self._line.report(step, done, total)

    def stop(self) -> None:
        """First let the calls under way end, so that none is paid for twice; then don't."""
        if self._line.cancelled.is_set():
            self._give_up_at = 0
        self._line.cancelled.set()
        self._stop.setText("Stop without waiting")

    def leave(self) -> None:
        self._give_up_at = time.monotonic() + LEAVING_SECONDS
        self._line.cancelled.set()

    def wait(self) -> None:
        self._over.wait(2 * LEAVING_SECONDS)
