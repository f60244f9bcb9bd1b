"""Telling the user that something went wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication, QWidget

from auditor.errors import AuditorError, CancelledError
from auditor.ui.widgets.dialog import tell, without_backticks
from auditor.util import crashes

_COMMAND_AFTER_MENU = re.compile(r"(▸ [\w ]+), or `auditor [^`]+`")
"""A message may offer both. In the window, the menu entry is enough."""


def describe(error: BaseException) -> str:
    """An error in plain words. An unexpected one is logged."""
    if not isinstance(error, AuditorError):
        return crashes.record(error)
    return without_backticks(_COMMAND_AFTER_MENU.sub(r"\1", str(error)))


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
