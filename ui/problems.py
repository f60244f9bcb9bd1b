"""Telling the user that something went wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from auditor.errors import AuditorError, CancelledError
from auditor.ui.widgets.dialog import for_the_window, tell
from auditor.util import crashes


def describe(error: BaseException) -> str:
    """An error in plain words. An unexpected one is logged."""
    if not isinstance(error, AuditorError):
        return crashes.record(error)
    return for_the_window(str(error))


def show_problem(owner: QObject | None, error: BaseException) -> None:
    if not isinstance(error, CancelledError):
        parent = owner if isinstance(owner, QWidget) else QApplication.activeWindow()
        tell(parent, "That didn't work", describe(error))


@contextmanager
def guarded(owner: QObject) -> Iterator[None]:
    """Show an error that the user can mend, and leave the block."""
    try:
        yield
    except AuditorError as error:
        show_problem(owner, error)
