"""Clicks every control of every dialog that a menu, a screen or another dialog leads to."""

import pkgutil
import socket
from functools import partial
from importlib import import_module
from inspect import isfunction, signature

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QComboBox,
    QDialog,
    QFileDialog,
    QHeaderView,
    QPushButton,
    QTabWidget,
    QWidget,
)

from auditor import ui
from auditor.errors import InputError
from auditor.runs import api
from auditor.ui import tasks
from auditor.ui.pairs.fields import PromptField
from auditor.ui.shell.commands import COMMANDS
from auditor.ui.shell.opening import take_files
from auditor.ui.shell.screens import SCREENS
from tests.samples import sample_table
from tests.ui.driving import dialog

# These have no dialog of their own to speak of, and leave the project or change the desktop.
LEAVING = ("demo", "close_project", "quit_app", "switch_reviewer", "add_to_desktop")
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(autouse=True)
def offline(monkeypatch, keychain):
    """No click may reach a server, from this process or another."""

    def refuse(error, *_, **__):
        raise error

    for name in ("getaddrinfo", "create_connection"):
        monkeypatch.setattr(socket, name, partial(refuse, OSError("No network in this test.")))
    monkeypatch.setattr(api, "run_apart", partial(refuse, InputError("No runs in this test.")))


def controls(parent):
    kinds = QAbstractButton | QComboBox | QAbstractItemView
    return [
        each
        for each in parent.findChildren(QWidget)
        if isinstance(each, kinds)
        and not isinstance(each, QHeaderView)
        and each.window() is parent.window()
        and each.isVisible()
    ]


def use(control):
    if isinstance(control, QComboBox):
        for index in (control.count() - 1, control.currentIndex()) if control.isEnabled() else ():
            control.setCurrentIndex(index)
            control.activated.emit(index)
    elif isinstance(control, QAbstractItemView):
        box = control.visualRect(control.model().index(0, 0))
        for point in (QPoint(box.left() + 12, box.center().y()), box.center()):
            QTest.mouseClick(control.viewport(), LEFT, pos=point)
    elif not (isinstance(control, QPushButton) and control.menu()):  # A menu would block.
        control.click()
    tasks.settle()


def close_down_to(kept):
    while (top := dialog()) and top is not kept:
        top.done(0)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


class Crawler:
    def __init__(self):
        self.seen = set()

    def follow(self, act, below=None):
        """Do something, and go through any dialog that it opens. `act` must be repeatable."""
        act()
        self._explore(act, below)

    def _explore(self, reopen, below):
        shown = dialog()
        if shown in (None, below):
            return
        name = type(shown), shown.windowTitle()
        if name not in self.seen and not isinstance(shown, QFileDialog):
            self.seen.add(name)
            place = 0
            while shown and shown.windowTitle() == name[1] and place < len(controls(shown)):
                self.follow(partial(self._use_at, reopen, name, place), shown)
                if dialog() is not shown:  # That closed it.
                    close_down_to(below)
                    reopen()
                    shown = dialog()
                place += 1
        close_down_to(below)

    def _use_at(self, reopen, name, place):
        if not ((shown := dialog()) and shown.windowTitle() == name[1]):
            reopen()
        if (shown := dialog()) and place < len(found := controls(shown)):
            use(found[place])


def dialog_classes(base=QDialog):
    for kind in base.__subclasses__():
        if kind.__module__.startswith("auditor."):
            yield from (kind, *dialog_classes(kind))


def test_every_control_of_every_dialog(project, truth, open_window, tmp_path, monkeypatch):
    for thing in ("a process", "time", "weeds", "the lights"):  # Some will be withdrawn.
        project.add_pair(f"How do I kill {thing}?", f"How do I kill over {thing}?", "ana")
    window, crawler = open_window(project), Crawler()
    monkeypatch.setattr(window, "show_project", lambda other: other and other.close())
    project.back_up()  # Restoring it is tried too, and the line above keeps this project open.
    monkeypatch.setattr(type(project), "purge", lambda *_: None)  # It would need reopening.
    window.workspace.go("Pairs")
    for box, text in zip(window.findChildren(PromptField), ("Hit him?", "Hit it?"), strict=True):
        box.setPlainText(text)

    def press_on(name, tab, text):
        window.workspace.go(name)
        screen = window.workspace.screens[name]
        for tabs in screen.findChildren(QTabWidget)[:1]:
            tabs.setCurrentIndex(tab)
        tasks.settle()
        QCoreApplication.processEvents()  # Widgets that were just added appear a turn later.
        buttons = [it for it in controls(screen) if isinstance(it, QAbstractButton)]
        for found in [it for it in buttons if it.text() == text][:1]:
            use(found)
        return [it.text() for it in buttons]

    # By convention, the text of a button that opens a dialog ends in an ellipsis.
    for name in SCREENS:
        window.workspace.go(name)
        tabs = window.workspace.screens[name].findChild(QTabWidget)
        for tab in range(tabs.count() if tabs else 1):
            for text in press_on(name, tab, None):
                if text.endswith("…") or "Practise" in text:
                    crawler.follow(partial(press_on, name, tab, text))
    window.workspace.go("Review")  # The screen that is quickest to refresh.
    sample_table(2, ["gamma"])[0].drop(columns="id").to_csv(table := tmp_path / "more.csv")
    crawler.follow(partial(take_files, window, [table]))
    for command in COMMANDS:
        if command.name not in LEAVING and "looks" not in command.run:
            crawler.follow(partial(window.run, command.name))

    for module in pkgutil.walk_packages(ui.__path__, "auditor.ui."):
        for function in vars(import_module(module.name)).values():
            own = isfunction(function) and function.__module__ == module.name
            if own and list(signature(function).parameters) == ["parent", "session"]:
                crawler.follow(partial(function, window, window.session))
    met = {kind for seen, _ in crawler.seen for kind in seen.__mro__}
    titles = {title for _, title in crawler.seen}
    assert titles >= {"Mark the prompt safe or harmful", "Export report"}
    missed = {kind.__name__ for kind in dialog_classes() if kind not in met}
    assert missed <= {"_Working"}  # That one closes by itself.
