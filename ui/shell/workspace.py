"""An open project: the sidebar beside the current screen."""

import sys
from functools import partial
from importlib import import_module

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QStackedWidget, QWidget

from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.shell.screens import SCREENS, ScreenSpec
from auditor.ui.shell.sidebar import Sidebar
from auditor.ui.tasks import Refresher, start
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import row


class Workspace(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        session.setParent(self)
        self.sidebar, self._stack = Sidebar(session), QStackedWidget()
        self.screens: dict[str, Screen] = {}
        self.current, self._ready = "Review", False
        self.setLayout(row(self.sidebar, (self._stack, 1), gap=0))
        self._counts = Refresher(self, self.sidebar.show_counts, lambda _: None)
        # The sidebar follows a moment later, so that it costs a key press nothing.
        self._soon = QTimer(self, singleShot=True, interval=250)
        self._soon.timeout.connect(self._refresh)
        session.changed.connect(lambda _: self._soon.start())
        session.go.connect(self.go)
        theme.changed.connect(self.sidebar.refresh)
        self.sidebar.refresh()
        session.settled.connect(self._soon.start)
        self.go("Review")

    def go(self, name: str, request: object = None) -> None:
        if not SCREENS[name].allowed(self.session):
            return
        if name not in self.screens:
            self.screens[name] = SCREENS[name].make(self.session)
            self._stack.addWidget(self.screens[name])
        self.current, screen = name, self.screens[name]
        if request is not None:
            screen.take(request)
        self._stack.setCurrentWidget(screen)
        self.sidebar.mark(name)
        screen.setFocus()

    def _refresh(self) -> None:
        session = self.session
        self.sidebar.refresh()
        if not SCREENS[self.current].allowed(session):
            self.go("Review")
        shown = [spec for spec in SCREENS.values() if spec.allowed(session)]
        if not self._ready:
            self._start_importing(shown)
        self._counts.request(lambda: {spec.name: spec.badge(session) for spec in shown})

    def _start_importing(self, specs: list[ScreenSpec]) -> None:
        """Import the screens ahead: what has no Qt in it on a thread, and then the rest."""
        self._ready = True
        slow = [spec.slow_import for spec in specs if spec.slow_import]
        start(self, lambda: [*map(import_module, slow)], lambda _: self._import_ahead(specs))

    def _import_ahead(self, specs: list[ScreenSpec]) -> None:
        """One screen's module in each turn of the event loop, to shorten its first showing."""
        if left := [spec for spec in specs if spec.module not in sys.modules]:
            import_module(left[0].module)
            QTimer.singleShot(50, self, partial(self._import_ahead, left[1:]))

    def leave(self) -> None:
        self._soon.stop()
        self.session.stop()
        for screen in self.screens.values():
            screen.leave()
