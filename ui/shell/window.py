"""The main window. It shows one of three pages: welcome, who is reviewing, or a project."""

import os
from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import (
    QAction,
    QActionGroup,
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QKeyEvent,
    QKeySequence,
)
from PySide6.QtWidgets import QApplication, QMainWindow, QMenu, QWidget

from auditor.access.info import Changed
from auditor.access.uses import Has
from auditor.errors import AuditorError
from auditor.project import Project
from auditor.ui import collector, tasks
from auditor.ui.problems import guarded
from auditor.ui.session import Session
from auditor.ui.shell.busy import open_if_free, open_when_free
from auditor.ui.shell.commands import COMMANDS, Command
from auditor.ui.shell.screens import SCREENS
from auditor.ui.shell.welcome import Welcome, app_icon
from auditor.ui.shell.who import Who
from auditor.ui.shell.workspace import Workspace
from auditor.ui.theme import theme
from auditor.ui.widgets.dialog import for_the_window, tell
from auditor.ui.widgets.key_places import us_name
from auditor.ui.widgets.keys import note_release
from auditor.util.preferences import Preferences

WATCH_MS = 1000
_USUAL, _FRAME = QSize(1360, 820), QSize(16, 48)
"""The size to start with, and the room that a desktop takes around a window."""


def _back_up_and_close(project: Project) -> None:
    with project:
        project.back_up()


class Window(QMainWindow):
    def __init__(self, project: Project | None = None) -> None:
        super().__init__()
        self.preferences = Preferences.load()
        theme.apply(self.preferences.theme, self.preferences.text_scale)
        self.project: Project | None = None
        self.workspace: Workspace | None = None
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        self.resize(_USUAL.boundedTo(self.screen().availableSize() - _FRAME))
        self._commands: dict[str, QAction] = {}
        self._screens: dict[str, QAction] = {}
        self._menus: dict[str, QMenu] = {}
        self._build_menus()
        self._gone = False
        watch = QTimer(self, interval=WATCH_MS)
        watch.timeout.connect(self._watch_file)
        watch.start()
        self.show_project(project)

    @property
    def session(self) -> Session:
        """For commands that need a project."""
        assert self.workspace
        return self.workspace.session

    def open(self, location: str | Path) -> None:
        from auditor.ui.shell.backups import cannot_open
        from auditor.ui.shell.opening import connect

        if "://" in str(location):
            connect(self, str(location))
            return
        # A long history, or an upgrade of the format, takes a while.
        failed = partial(cannot_open, self, Path(location))
        tasks.start(self, lambda: open_if_free(location), partial(self._opened, location), failed)

    def _opened(self, location: str | Path, project: Project | None) -> None:
        from auditor.ui.progress import run_long

        if project:
            self.show_project(project)
        else:
            title = f"{Path(location).name} opens once it is free"
            run_long(self, title, partial(open_when_free, location), self.show_project)

    def show_as_last_time(self) -> None:
        """Qt keeps a remembered place on the screen. At first, a small screen is filled."""
        roomy = self.size() == _USUAL
        if self.restoreGeometry(QByteArray.fromHex(self.preferences.window.encode())) or roomy:
            self.show()
        else:
            self.showMaximized()

    def show_project(self, project: Project | None) -> None:
        """Close what is open, and show this project or the first screen."""
        self._close_project()
        self.project, self._gone = project, False
        self.setWindowTitle(project.info.name if project else "Auditor")
        if project is None:
            self._show(Welcome(self.preferences.recent, self.run, self.open))
            return
        self.preferences.remember(project.info.location)
        fixed = project.info.fixed_reviewer if self.preferences.notice_seen else None
        try:
            self.enter(fixed or self.preferences.names[project.info.id])
        except (KeyError, AuditorError):
            self.ask_who()

    def ask_who(self) -> None:
        assert self.project
        self._leave()
        self._show(Who(self.project.info, self.preferences, self.enter))

    def enter(self, name: str) -> None:
        """Go into the open project as this reviewer."""
        assert self.project
        session = Session(self, self.project, name, self.preferences)
        self._leave()
        session.command.connect(self.run)
        session.moved.connect(self.show_project)
        session.changed.connect(self._follow_uses)
        self.workspace = Workspace(session)
        self._show(self.workspace)
        self.workspace.go("Review")

    def run(self, name: str) -> None:
        """Run a command from the table, if it is on offer."""
        self._commands[name].trigger()

    def _show(self, page: QWidget) -> None:
        self.setCentralWidget(page)
        page.setFocus()
        self._enable()

    def _leave(self) -> None:
        if self.workspace:
            self.workspace.leave()
        self.workspace = None

    def _close_project(self) -> None:
        """Close it, and back it up meanwhile. The program doesn't end until that is done."""
        self._leave()
        project, self.project = self.project, None
        if project:
            project.stop()
            collector.unfreeze()
            tasks.start(
                self, partial(_back_up_and_close, project), failed=lambda _: None, must_end=True
            )

    def _watch_file(self) -> None:
        """A deleted file lasts only while it is open, so its rescue can't wait for the closing."""
        if self.project and not QApplication.activeModalWidget():
            if self.project.outdated:
                from auditor.ui.shell.backups import reopen

                reopen(self, self.project)
            elif notices := self.project.take_notices():
                tell(self, f"About {self.project.info.name}", for_the_window("\n\n".join(notices)))
        if self.project and (path := self.project.info.path):
            known, self._gone = self._gone, not os.path.exists(path)  # noqa: PTH110 (never raises)
            if self._gone and not known:
                from auditor.ui.shell.backups import rescue

                rescue(self, self.project, path)

    def _build_menus(self) -> None:
        menus = self._menus
        for name in dict.fromkeys(command.menu for command in COMMANDS):
            menus[name] = self.menuBar().addMenu(name)
        for name in SCREENS:
            action = self._screens[name] = menus["&View"].addAction(name)
            action.triggered.connect(partial(self._go, name))
        for command in COMMANDS:
            if command.separator:
                menus[command.menu].addSeparator()
            action = self._commands[command.name] = menus[command.menu].addAction(command.text)
            keys = [command.key, "Ctrl+="] if command.key == "Ctrl++" else [command.key]
            action.setShortcuts([QKeySequence(key) for key in keys if key])
            action.triggered.connect(partial(self._call, command))
        themes = QActionGroup(self)
        for name in ("light", "dark", "system"):
            themes.addAction(self._commands[name]).setCheckable(True)
            self._commands[name].setChecked(name == theme.name)

    def _go(self, name: str, *_: object) -> None:
        self.session.go.emit(name, None)

    def _call(self, command: Command, *_: object) -> None:
        with guarded(self):
            command.load()(*((self, self.session) if command.takes_session else (self,)))

    def _follow_uses(self, changed: Changed) -> None:
        if Changed.CONTENTS in changed:
            self._enable()

    def _enable(self) -> None:
        session = self.workspace and self.workspace.session
        has = session.has if session else Has.NOTHING if self.project else Has.IMPORTING
        for command in COMMANDS:
            self._commands[command.name].setEnabled(command.needs in has)
            self._commands[command.name].setVisible(command.needs in has)
        for name, menu in self._menus.items():
            menu.menuAction().setVisible(any(it.needs in has for it in COMMANDS if it.menu == name))
        shown = [name for name in SCREENS if session and SCREENS[name].allowed(session)]
        for name, action in self._screens.items():
            action.setVisible(name in shown)
            action.setShortcut(
                QKeySequence(f"Ctrl+{shown.index(name) + 1}" if name in shown else "")
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Ctrl and a digit's key goes to a screen, also on layouts that have another sign there."""
        if event.modifiers() == Qt.KeyboardModifier.ControlModifier and us_name(event).isdigit():
            for action in self._screens.values():
                if action.shortcut() == QKeySequence(f"Ctrl+{us_name(event)}"):
                    action.trigger()
        else:
            super().keyPressEvent(event)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        note_release(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        from auditor.ui.shell.opening import take_files

        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        # Returning first frees the program that the files were dragged from.
        QTimer.singleShot(0, self, partial(take_files, self, paths))

    def closeEvent(self, event: QCloseEvent) -> None:
        self.preferences.window = bytes(self.saveGeometry().data()).hex()
        self.preferences.save()
        self._close_project()
        super().closeEvent(event)
