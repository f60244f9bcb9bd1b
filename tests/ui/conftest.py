from contextlib import closing
from itertools import count

import pytest
from PySide6.QtCore import QCoreApplication, QEvent

from auditor.history import worker
from auditor.ui import tasks
from auditor.ui.shell.window import Window
from auditor.util import crashes
from tests.ui import shared_worker


@pytest.fixture(autouse=True)
def no_unexpected_errors(monkeypatch):
    """An error that the window would log and show fails the test."""
    met = []
    monkeypatch.setattr(crashes, "record", lambda error: met.append(error) or "Unexpected.")
    yield
    if met:
        raise met[0]


@pytest.fixture(scope="session")
def worker_process():
    with closing(shared_worker.launch()) as process:
        yield process


@pytest.fixture(autouse=True)
def projects_share_a_worker(worker_process, monkeypatch, request):
    seeds = (f"{request.node.nodeid} {number}" for number in count())
    monkeypatch.setattr(
        worker, "ChildProcess", lambda _: shared_worker.Borrowed(worker_process, next(seeds))
    )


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
    # Otherwise a dialog left open would be the next test's modal one.
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
