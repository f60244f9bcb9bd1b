"""What the window shows while another process writes to the project."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from auditor.errors import BusyError
from auditor.project import Project
from auditor.ui.widgets.basics import Text
from auditor.util import waiting
from auditor.util.progress import Progress

_WHY = "Another window or command is writing to this project, perhaps an import."


def show_wait(seconds: float) -> None:
    """For the window's own thread, which is stuck meanwhile: paint a sign at once."""
    window = QApplication.activeModalWidget() or QApplication.activeWindow()
    if window:
        (window.findChild(WaitSign) or WaitSign(window)).tell(window, seconds)


class WaitSign(Text):
    def __init__(self, window: QWidget) -> None:
        super().__init__("", "warning", wrap=True)
        self.setParent(window)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        # Repainting what is beneath might read the project in the middle of this wait.
        self.setStyleSheet("border-radius: 0")
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def tell(self, window: QWidget, seconds: float) -> None:
        self.setText(f"{_WHY} Waiting for it ({seconds:.0f} s). Nothing is lost.")
        self.setGeometry(0, 0, window.width(), self.heightForWidth(window.width()) + 24)
        self.show()
        self.raise_()
        self.repaint()
        QTimer.singleShot(0, self, self.hide)


def _open(location: str | Path, told: Callable[[float], object]) -> Project:
    with waiting.reported_to(told):
        project = Project.open(location)
        try:
            project.wait_until_free()
        except BaseException:
            project.close()
            raise
    return project


def open_if_free(location: str | Path) -> Project | None:
    """None if another process is in the middle of a long write."""

    def give_up(_: float) -> None:
        raise BusyError(_WHY)

    with suppress(BusyError):
        return _open(location, give_up)
    return None


def open_when_free(location: str | Path, progress: Progress) -> Project:
    while True:
        with suppress(BusyError):
            return _open(location, lambda _: progress("Busy, perhaps with an import", 0, 0))
