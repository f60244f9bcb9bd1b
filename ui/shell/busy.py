"""What the window shows while another process writes to the project."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication, QWidget

from auditor.errors import BusyError
from auditor.project import Project
from auditor.ui import tasks
from auditor.ui.widgets.basics import Card, Text, button, row
from auditor.util import waiting
from auditor.util.progress import Progress

_TURN_MS = 100
"""How long the window runs between two tries for the lock."""
_CLICKS = QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick, QEvent.Type.Drop


def show_wait(seconds: float) -> None:
    """For the window's own thread, in the middle of an action that must wait for the lock."""
    if window := QApplication.activeModalWidget() or QApplication.activeWindow():
        direct = Qt.FindChildOption.FindDirectChildrenOnly
        (window.findChild(WaitSign, options=direct) or WaitSign(window)).wait(window, seconds)


class WaitSign(Card):
    """Keeps the window painting, scrolling and resizing, but lets no second action begin.

    Keys and tasks' callbacks are kept for afterwards. Esc, its button or closing ends the wait.
    """

    def __init__(self, window: QWidget) -> None:
        self._text = Text("", "warning", wrap=True)
        self._button = button("Stop waiting", self._stop)
        super().__init__(row((self._text, 1), self._button))
        self.body.setContentsMargins(18, 19, 18, 19)
        self.setParent(window)
        self._button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._turn, self._stopped = QEventLoop(self), False
        self._keys: list[QEvent] = []
        # This fires only once the action has returned to the window's own event loop.
        self._afterwards = QTimer(self, singleShot=True, interval=0)
        self._afterwards.timeout.connect(self._end)

    def wait(self, window: QWidget, seconds: float) -> None:
        app = QApplication.instance()
        assert app
        self._text.setText(f"{waiting.WHY} Waiting for it ({seconds:.0f} s). Nothing is lost.")
        self.setGeometry(0, 0, window.width(), self.heightForWidth(window.width()))
        self.show()
        self.raise_()
        self._afterwards.stop()
        tasks.hold(True)
        app.installEventFilter(self)
        QTimer.singleShot(_TURN_MS, self._turn, self._turn.quit)
        with waiting.reported_to(waiting.give_up):
            self._turn.exec()
        app.removeEventFilter(self)
        tasks.hold(False)
        self._afterwards.start()
        if self._stopped:
            self._stopped, self._keys = False, []
            raise BusyError(f"{waiting.WHY} You stopped waiting, so try again once it has ended.")

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Close:
            event.ignore()
            self._stop()
        elif isinstance(event, QKeyEvent):
            event.accept()  # So that it is no shortcut either.
            if event.key() == Qt.Key.Key_Escape:
                self._stop()
            elif kind == QEvent.Type.KeyPress:
                self._keys.append(event.clone())
        elif not (kind in _CLICKS and target.isWidgetType() and target is not self._button):
            return False
        return True

    def _stop(self) -> None:
        self._stopped = True

    def _end(self) -> None:
        self.hide()
        keys, self._keys = self._keys, []
        for key in keys:
            QApplication.sendEvent(QApplication.focusWidget() or self.window(), key)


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
    with suppress(BusyError):
        return _open(location, waiting.give_up)
    return None


def open_when_free(location: str | Path, progress: Progress) -> Project:
    while True:
        with suppress(BusyError):
            return _open(location, lambda _: progress("Busy, perhaps with an import", 0, 0))
