"""The window reaches a project only through `Project`, so it can't show what is masked.

An import-linter contract holds the imports, and these tests hold the attributes.
"""

import ast
import os
import threading
from pathlib import Path

import pytest

from auditor import ui
from auditor.access.info import Changed
from auditor.ui import tasks
from auditor.ui.progress import run_long
from auditor.ui.shell.screens import SCREENS
from tests.ui.shared_worker import process_id

UI = Path(ui.__file__).parent
STORE = {"store", "_store", "_history", "db", "worker", "_worker", "dataset", "actors"}
UNMASKED = {"Snapshot", "snapshot", "metrics", "release", "simulate", "team", "export"}
FOR_LEADS = {listing.factory.split(".")[2] for listing in SCREENS.values() if listing.leads_only}


def names_in(path):
    """The attributes that a file uses, and the names that it imports."""
    nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return attributes | {node.name for node in nodes if isinstance(node, ast.alias)}


def offenders(paths, banned):
    used = {path.relative_to(UI).as_posix(): names_in(path) & banned for path in paths}
    return {path: names for path, names in used.items() if names}


def test_no_file_touches_the_store():
    assert not offenders(UI.rglob("*.py"), STORE)


def test_only_what_is_for_leads_reads_unmasked_verdicts_and_labels():
    shared = [p for p in UI.rglob("*.py") if p.relative_to(UI).parts[0] not in FOR_LEADS]
    # Exporting is a lead's command, and `ReviewerAccess.snapshot` refuses anyone else.
    assert offenders(shared, UNMASKED) == {"dialogs/export.py": {"snapshot", "export"}}


@pytest.fixture
def announced(open_window, project, truth):
    heard = []
    open_window(project, screen="Team").session.changed.connect(heard.append)
    return heard


def test_writes_are_announced_together_with_what_they_changed(project, announced):
    project.configure(reviews=3)
    project.rename("model", "beta", "gamma")
    tasks.settle()
    assert announced == [Changed.CONTENTS]


def test_screens_wait_for_a_dialogs_work_to_end(open_window, project, truth, qtbot):
    window, heard, finish = open_window(project, screen="Team"), [], threading.Event()
    window.session.changed.connect(heard.append)
    run_long(window, "Working", lambda _: (project.configure(reviews=3), finish.wait(10)))
    qtbot.waitUntil(lambda: project.info.settings.reviews == 3)
    qtbot.wait(20)
    assert not heard
    finish.set()
    tasks.settle()
    assert heard == [Changed.CONTENTS]


def test_slow_work_runs_in_another_process(open_window, project, truth):
    open_window(project)
    assert project.worker.call(process_id) != os.getpid()
