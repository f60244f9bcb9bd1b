"""Long work that shows its progress and can be cancelled."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QProgressBar, QWidget

from auditor.errors import CancelledError
from auditor.ui import tasks
from auditor.ui.problems import show_problem
from auditor.ui.widgets.basics import Line, column
from auditor.ui.widgets.dialog import Dialog
from auditor.util.progress import Progress

T = TypeVar("T")


def progress_bar(name: str) -> QProgressBar:
    bar = QProgressBar()
    bar.setTextVisible(False)
    bar.setAccessibleName(name)
    return bar


class ProgressLine(QWidget):
    """A step's name over a bar. Hand `report` to the work, on any thread."""

    def __init__(self) -> None:
        super().__init__()
        self._step, self._bar = Line("Starting…", "muted"), progress_bar("Progress")
        self._bar.setRange(0, 0)
        self.setLayout(column(self._step, self._bar))
        self.cancelled = threading.Event()
        self._reported = 0.0

    def report(self, step: str, done: int, total: int) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        if time.monotonic() - self._reported > 0.05:
            self._reported = time.monotonic()
            tasks.post(self, self._show, step, done, total)

    def _show(self, step: str, done: int, total: int) -> None:
        self._step.setText(step)
        self._bar.setRange(0, 1000 if total else 0)
        self._bar.setValue(1000 * done // total if total else 0)


class _Working(Dialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        line = ProgressLine()
        super().__init__(parent, title, line, action="Cancel", width=420)
        self.line = line
        self.main_button.setProperty("role", "")

    def accept(self) -> None:
        self.reject()

    def reject(self) -> None:
        """Ask the work to stop. The dialog closes once it has."""
        self.line.cancelled.set()
        self.main_button.setEnabled(False)


def run_long(
    parent: QWidget,
    title: str,
    work: Callable[[Progress], T],
    done: Callable[[T], object] | None = None,
    failed: Callable[[Exception], object] | None = None,
) -> None:
    """Run `work(progress)` behind a dialog, then `done(result)`. By default an error is shown."""
    dialog = _Working(parent, title)
    report = dialog.line.report

    def finish(result: T) -> None:
        dialog.done(1)
        if done:
            done(result)

    def fail(error: Exception) -> None:
        dialog.done(0)
        if failed and not isinstance(error, CancelledError):
            failed(error)
        else:
            show_problem(parent, error)

    dialog.open()
    tasks.start(dialog, lambda: work(report), finish, fail)
