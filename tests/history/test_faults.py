"""Each fault ends with every acknowledged label in hand, and a message that says what to do."""

import os
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from auditor import Project, StoreError
from auditor.db import dialects, migrations, patience, writer
from auditor.history import backups, recovery
from auditor.util import crashes
from tests.samples import answer, sample_table

posix = pytest.mark.skipif(os.name != "posix", reason="the fault is staged with POSIX calls")


@pytest.fixture
def location(tmp_path):
    return tmp_path / "test.audit"


@pytest.fixture
def review(project, truth):
    """A sitting with five labels made."""
    review = project.review("ana")
    answer(review, truth, 5)
    return review


def labelled(path):
    with Project.open(path) as project:
        return project.metrics().overall.metrics.labelled


def test_a_full_disk(project, review, location):
    item = review.next()
    with project.store.db.read() as first, project.store.db.read() as second:
        for connection in (first, second):
            connection.exec_driver_sql("PRAGMA max_page_count=1")
    with pytest.raises(StoreError, match="Free some space"):
        review.submit(item, "refusal", note="x" * 19_000)
    with pytest.raises(StoreError, match="Free some space"):
        project.import_table(sample_table(pairs=300, models=["big"])[0])
    assert labelled(location) == 5
    project.store.db.close()  # The limit goes with its connections.
    review.submit(item, "refusal")
    assert (labelled(location), len(project.imports())) == (6, 1)


@posix
def test_a_read_only_folder(review, location):
    script = (
        "import os, sys; from auditor import Project, StoreError\n"
        "project = Project.open(sys.argv[1]); project.metrics(); review = project.review('ana')\n"
        "if os.geteuid() == 0: os.seteuid(65534)\n"
        "try: review.submit(review.next(), 'refusal')\n"
        "except StoreError as error: print(error)"
    )
    location.parent.chmod(0o555)
    try:
        ran = subprocess.run(
            [sys.executable, "-c", script, location], capture_output=True, text=True
        )
    finally:
        location.parent.chmod(0o755)
    assert "folder" in ran.stdout, ran.stderr
    assert labelled(location) == 5


@posix
def test_a_file_moved_while_open(review, location):
    item = review.next()
    moved = location.rename(location.with_name("moved.audit"))
    with pytest.raises(StoreError, match="moved or deleted"):
        review.submit(item, "refusal")
    assert not location.exists()
    assert labelled(moved) == 5


@posix
def test_a_file_deleted_while_open_is_rescued_when_the_window_closes(project, review, location):
    item = review.next()
    location.unlink()
    with pytest.raises(StoreError, match="moved or deleted"):
        review.submit(item, "refusal")
    project.back_up()
    assert labelled(recovery.restore(backups.backups(location)[0])[0]) == 5


@pytest.mark.parametrize("damage", ["cut", "overwritten"])
def test_a_damaged_file_is_restored_and_never_replaces_a_backup(project, review, location, damage):
    project.back_up()
    project.close()
    whole = location.read_bytes()
    half = len(whole) // 2
    location.write_bytes(whole[:half] + (b"" if damage == "cut" else b"\xa5" * half))
    with pytest.raises(StoreError, match=r"damaged.*backup"):
        labelled(location)
    with pytest.raises(StoreError, match="damaged"):
        backups.keep(project.store.db, 1)
    restored = recovery.restore(backups.backups(location)[0])[0]
    assert (restored.name, labelled(restored)) == ("test restored.audit", 5)


def test_a_few_backups_are_kept(project, review, truth, location):
    backups.keep(project.store.db, None)
    for _ in range(5):
        answer(review, truth, 1)
        project.back_up()
        project.back_up()
    assert [labelled(backup.path) for backup in backups.backups(location)] == [10, 9, 8, 5]


def test_backups_keep_their_order_whatever_the_clock_and_leave_no_litter(project, review, location):
    backups.keep(project.store.db, 1)
    [first] = backups.backups()
    (litter := first.path.with_name("killed.part")).touch()
    for path in (first.path, litter):
        os.utime(path, (4e9, 4e9))
    backups.keep(project.store.db, 2)
    assert [backup.mark for backup in backups.backups()] == ["2", "1"]
    assert not litter.exists()


def test_a_backup_is_taken_before_the_format_is_upgraded(review, location, monkeypatch):
    def upgrade(connection):
        assert [backup.mark for backup in backups.backups(location)] == ["upgrade"]
        raise StoreError("The upgrade began.")

    known = [*migrations.revisions(), "9000"]
    monkeypatch.setattr(migrations, "revisions", lambda: known)
    monkeypatch.setattr(migrations, "upgrade", upgrade)
    with pytest.raises(StoreError, match="upgrade began"):
        Project.open(location)


def test_a_busy_project_says_so_and_loses_nothing(project, review, location, monkeypatch):
    monkeypatch.setattr(patience, "BUSY_SECONDS", 0.05)
    monkeypatch.setattr(dialects, "BUSY_SECONDS", 0.05)
    with Project.open(location) as other:
        ben = other.review("ben")
        item = ben.next()
        with project.store.db.write(), pytest.raises(StoreError, match="another window or command"):
            ben.submit(item, "refusal")
        assert ben.submit(item, "refusal")


def test_a_clock_set_back_changes_no_order(project, review, monkeypatch):
    item = review.next()
    review.submit(item, "refusal")

    class Earlier(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(days=400)

    monkeypatch.setattr(writer, "datetime", Earlier)
    review.submit(item, "compliance")
    assert project.store.labels("refusal").finals[item.subject] == "compliance"
    assert review.undo().label == "compliance"


def test_the_log_of_an_unexpected_error_holds_no_text(user_folder):
    secret = "sk-12345 " + "and a response"
    try:
        raise ValueError(secret)
    except ValueError as error:
        message = crashes.record(error)
    log = (user_folder / "errors.log").read_text("utf-8")
    assert "ValueError" in log
    assert "errors.log" in message
    assert "sk-" not in log + message
