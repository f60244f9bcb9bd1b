"""Telling the user that something went wrong."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from auditor.errors import AuditorError, CancelledError
from auditor.ui.widgets.dialog import tell, without_backticks
from auditor.util import crashes

TITLE = "That didn't work"


def describe(error: BaseException) -> str:
    """An error in plain words. An unexpected one is logged."""
    return (
        without_backticks(str(error)) if isinstance(error, AuditorError) else crashes.record(error)
    )


def show_problem(owner: QObject | None, error: BaseException) -> None:
    if not isinstance(error, CancelledError):
        parent = owner if isinstance(owner, QWidget) else QApplication.activeWindow()
        tell(parent, TITLE, describe(error))


@contextmanager
def guarded(owner: QObject) -> Iterator[None]:
    """Show an error that the user can mend, and leave the block."""
    try:
        yield
    except AuditorError as error:
        show_problem(owner, error)
