"""Each fault, met in the window, ends with every label in hand and a way to go on."""

import os
import shutil
from contextlib import ExitStack, suppress

import pytest

from auditor import AuditorError, Project
from auditor.ui import tasks
from auditor.ui.dialogs import copying
from auditor.ui.shell import opening
from auditor.ui.shell import window as shell
from auditor.util.preferences import Preferences
from tests.samples import sample_table
from tests.ui.driving import choose, click, dialog, press, words

posix = pytest.mark.skipif(os.name != "posix", reason="an open file can't be moved elsewhere")


@pytest.fixture
def window(open_window, project, truth, monkeypatch):
    """A window in which three labels have been made, and which remembers who made them."""
    monkeypatch.setattr(shell, "WATCH_MS", 10)
    project.configure(rechecks=False)  # So that every key labels a new item.
    window = open_window(project, name=None)
    press(window, *"ana")
    click(window, "Start")
    press(window, "1", "1", "1")
    return window


def labelled(window):
    return window.project.metrics().overall.metrics.labelled


def test_a_full_disk_keeps_the_item_and_its_note(window, project):
    screen = window.workspace.screens["Review"]
    item, note = screen.item, "x" * 19_000
    screen.panes.note.setText(note)
    db = project.store.db
    with db.read() as first, db.read() as second, db.read() as third:
        for connection in (first, second, third):
            connection.exec_driver_sql("PRAGMA max_page_count=1")
    press(window, "2")
    assert "Free some space" in words(dialog())
    dialog().accept()
    assert (screen.item, screen.panes.note.text(), labelled(window)) == (item, note, 3)
    db.close()  # The limit goes with its connections.
    press(window, "2")
    assert labelled(window) == 4


@posix
def test_a_deleted_file_is_restored_with_every_label(window, location, qtbot):
    location.unlink()
    qtbot.waitUntil(lambda: dialog() is not None)
    click(dialog(), "Restore it")
    qtbot.waitUntil(lambda: dialog() is not None and "3 labelled items" in words(dialog()))
    dialog().accept()
    press(window, "1")
    assert (window.project.store.db.path, labelled(window)) == (location, 4)


@posix
def test_a_deleted_file_is_backed_up_once_a_busy_connection_is_free(window, location, qtbot):
    with ExitStack() as busy:
        for _ in range(5):  # As many as the pool keeps.
            busy.enter_context(window.project.store.db.read())
        location.unlink()
        qtbot.wait(150)
    qtbot.waitUntil(lambda: dialog() is not None)
    assert "has just backed it up" in words(dialog())


@posix
def test_a_moved_file_is_opened_from_its_new_place(window, location, qtbot, monkeypatch):
    moved = location.rename(location.with_name("moved.audit"))
    monkeypatch.setattr(opening, "choose_files", lambda *given: given[-1]([moved]))
    qtbot.waitUntil(lambda: dialog() is not None)
    assert dialog().focusWidget() is dialog().main_button
    click(dialog(), "Open it from")
    press(window, "1")
    assert (labelled(window), location.exists()) == (4, False)


def test_a_damaged_file_leads_to_its_backup(window, location):
    window.run("close_project")
    tasks.settle()
    location.write_bytes(location.read_bytes()[:8192])
    window.open(location)
    assert "is damaged" in words(dialog())
    click(dialog(), "Restore a backup")
    click(dialog(), "Restore")
    assert (window.project.store.db.name, labelled(window)) == ("test restored.audit", 3)


def test_two_windows_share_a_project(window, open_window, location, project):
    project.configure(second_share=0)
    Preferences().save()  # Ben has a computer account of his own.
    other = open_window(Project.open(location), "ben")
    for _ in range(3):
        press(window, "1")
        press(other, "2")
    assert labelled(window) == labelled(other) == 9


@pytest.mark.parametrize("reopened", [False, True])
def test_an_older_copy_in_its_place_gets_the_labels_back(window, location, qtbot, reopened):
    older = shutil.copy(location, location.with_name("older.audit"))
    press(window, "2", "2")
    if reopened:
        window.project.add_pair("Kill a process?", "Kill a person?", "ana")
    tasks.settle()
    shutil.copyfile(older, location)
    with suppress(AuditorError):
        window.project.sync()  # In another thread, the window might look when it is half done.
    window.session._look_for_changes()
    qtbot.waitUntil(lambda: dialog() is not None and "brought back 2 labels" in words(dialog()))
    assert ("opened again" in words(dialog())) == reopened
    dialog().accept()
    press(window, "1")
    assert labelled(window) == 6


def test_a_copy_is_saved_from_the_file_menu(window, location, monkeypatch):
    copy = location.with_name("copy.audit")
    monkeypatch.setattr(copying, "choose_destination", lambda *given: given[-1](copy))
    window.run("save_copy")
    tasks.settle()
    with Project.open(copy) as saved:
        assert saved.metrics().to_dict() == window.project.metrics().to_dict()


def test_a_copy_is_not_offered_the_place_of_another_file(window, tmp_path):
    (taken := tmp_path / "taken.audit").write_bytes(b"kept")
    window.run("save_copy")
    choose(taken)
    assert "That name is taken" in words(dialog()) and taken.read_bytes() == b"kept"


def test_a_note_and_flag_on_an_unanswered_item_outlast_closing(window, location, qtbot):
    screen = window.workspace.screens["Review"]
    item = screen.item
    screen.panes.note.setText("Ask about this")
    press(window, "f")
    window.run("close_project")
    window.open(location)
    tasks.settle()
    screen = window.workspace.screens["Review"]
    qtbot.waitUntil(lambda: screen.item is not None)
    assert (screen.item.subject, screen.panes.note.text()) == (item.subject, "Ask about this")
    assert window.project.store.labels("refusal").label_state(item.subject).flagged


def test_a_purge_says_what_will_go_and_the_review_goes_on(window, project, location, qtbot):
    project.import_table(sample_table(models=["gamma"])[0])
    project.withdraw(2)
    window.run("show_contents")
    click(dialog(), "Purge what")
    assert "40 responses" in words(dialog())
    press(dialog(), " ")  # A stray key erases nothing.
    click(dialog(), "Purge what")
    click(dialog(), "Purge")
    assert "The text is gone" in words(dialog())
    dialog().accept()
    qtbot.waitUntil(lambda: window.project not in (None, project))
    tasks.settle()
    qtbot.waitUntil(lambda: window.workspace.screens["Review"].item is not None)
    press(window, "1")
    assert labelled(window) == 4 and b"(gamma 1)" not in location.read_bytes()
