import pytest

from auditor.ui import tasks
from auditor.ui.shell.window import Window
from auditor.util import crashes


@pytest.fixture(autouse=True)
def no_unexpected_errors(monkeypatch):
    """An error that the window would log and show fails the test."""
    met = []
    monkeypatch.setattr(crashes, "record", lambda error: met.append(error) or "Unexpected.")
    yield
    if met:
        raise met[0]


@pytest.fixture
def open_window(qtbot):
    """Opens the window on a project, as a reviewer, at a screen."""
    windows = []

    def open_(project=None, name="ana", screen=None):
        window = Window(project)
        windows.append(window)
        window.resize(1280, 720)
        window.show()
        window.activateWindow()
        if project and name:
            window.enter(name)
        if screen:
            window.workspace.go(screen)
        tasks.settle()
        return window

    yield open_
    for window in windows:
        window.close()
        tasks.settle()
        window.deleteLater()
