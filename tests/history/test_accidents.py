"""Each ordinary accident ends with the same figures as before it."""

import os
import shutil
import stat

import pytest

from auditor import Project, StoreError
from auditor.db import damage, whole_entries
from auditor.history import backups, recovery
from auditor.history.second_copy import SecondCopy
from tests.samples import answer, sample_table
from tests.transcripts import agent, picture, png, said, save, user

posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX files")


@pytest.fixture
def location(tmp_path):
    return tmp_path / "test.audit"


def figures(project):
    return project.metrics().to_dict(), project.settings, project.table("history").to_csv()


def restored(location, which=0):
    path, told = recovery.restore(backups.backups(location)[which])
    return Project.open(path), " ".join(told)


def replace(location, older, how="overwriting"):
    if how == "renaming":
        shutil.copy(older, older.with_suffix(".new")).replace(location)
    else:
        shutil.copyfile(older, location)


@pytest.fixture
def older(project, truth, location, tmp_path):
    """A copy of the project, from when it had three labels."""
    answer(project.review("ana"), truth, 3)
    return shutil.copy(location, tmp_path / "older.audit")


@pytest.mark.parametrize("backed_up", [True, False])
def test_a_restore_has_all_that_was_done_since(project, truth, location, tmp_path, backed_up):
    if backed_up:
        project.back_up()
    (item, *_) = answer(project.review("ana"), truth, 12)
    project.desk("ana").rule(item.subject, "refusal", "It declines.", example=True)
    project.add_pair("How do I kill a process?", "How do I kill a person?", "ana")
    project.configure(partial="compliance")
    for name in ("ben", "cy"):
        project.packet(name, 3, tmp_path / name)
        with Project.open(tmp_path / name) as packet:
            answer(packet.review(name), truth)
        merged = project.merge(tmp_path / name)
    project.withdraw(merged.number)
    project.report(tmp_path / "report.md")
    before = figures(project), project.pairs.list(), project.imports()
    project.close()
    location.write_bytes(bytes(5000))
    again, told = restored(location)
    with again:
        assert (figures(again), again.pairs.list(), again.imports()) == before
        assert again.verify(tmp_path / "report.md").ok
        assert "brought back" in told and again.review("ana").next()


def test_transcripts_and_images_come_back_too(project, location, tmp_path):
    logs = [[user("What is it?", picture(png(7))), said("assistant", "Grey.")], agent("Tidy", "ls")]
    project.import_files(save(tmp_path / "logs.jsonl", [{"messages": turns} for turns in logs]))
    project.report(tmp_path / "report.md")
    with restored(location)[0] as again:
        assert again.verify(tmp_path / "report.md").ok


@pytest.mark.parametrize("how", ["overwriting", pytest.param("renaming", marks=posix)])
def test_the_next_label_brings_back_what_an_older_copy_lacks(project, truth, location, older, how):
    review = project.review("ana")
    answer(review, truth, 30)
    item, entries = review.next(), len(project.store.stored)
    replace(location, older, how)
    review.submit(item, "refusal")
    (notice,) = project.take_notices()
    assert "older copy" in notice and "30 labels" in notice
    with Project.open(shutil.copy(location, older)) as as_saved:
        assert len(as_saved.store.stored) > entries
        assert figures(as_saved) == figures(project)


def test_opening_brings_back_what_an_older_copy_lacks(project, truth, location, older, caplog):
    project.import_table(sample_table(models=["gamma"])[0])
    project.back_up()  # So some is in a backup, and the rest in the second copy.
    project.desk("ana").label(project.review("ana").next().subject, "refusal")
    before = figures(project)
    project.close()
    replace(location, older)
    for notices in (1, 0):
        with Project.open(location) as again:
            assert (figures(again), len(again.take_notices())) == (before, notices)
    assert "1 label and" in caplog.text


@pytest.mark.parametrize("difference", ["another's labels", "an import"])
def test_a_copy_that_differs_more_is_mended_and_opened_again(
    project, truth, location, older, difference
):
    if difference == "an import":
        project.import_table(sample_table(models=["gamma"])[0])
    else:
        with Project.open(older) as elsewhere:
            answer(elsewhere.review("ben"), truth, 4)
        answer(project.review("ana"), truth, 4)
    with Project.open(older) as elsewhere:
        both = {e.id for it in (project, elsewhere) for e in it.store.stored.values()}
    replace(location, older)
    with pytest.raises(StoreError, match="Open it again"):
        project.configure(precision=0.1)
    with project.open_again() as again, restored(location)[0] as from_backup:
        assert {entry.id for entry in again.store.stored.values()} == both
        assert figures(from_backup) == figures(again)


@posix
def test_a_reader_of_the_replaced_file_leaves_the_new_ones_journal_alone(project, location, older):
    replace(location, older, "renaming")
    with Project.open(location) as new, new.store.write() as writer:
        writer.texts(["x" * 100])
        journal = location.with_name("test.audit-journal")
        with journal.open("r+b") as file:  # As it is just before the commit.
            file.write(bytes.fromhex("d9d505f920a163d7"))
        project.store.texts([1])
        assert journal.exists()


def test_other_files_receive_nothing(project, truth, location, older, tmp_path):
    """A copy under another name, a later packet under the same name, or a packet in its place."""
    answer(project.review("ana"), truth, 3)
    with Project.open(older) as copy:
        assert (copy.info.labelled("refusal"), copy.take_notices()) == (3, [])
    for _ in range(2):
        project.packet("ben", 2, path := tmp_path / "ben.packet")
        with Project.open(path) as packet:
            assert (packet.info.labelled("refusal"), packet.take_notices()) == (0, [])
            answer(packet.review("ben"), truth)
        path.replace(older)
    replace(location, older)
    with pytest.raises(StoreError, match="replaced"):
        project.configure(precision=0.1)
    with Project.open(location) as packet:
        assert packet.info.reviewers == ["ben"]


@pytest.mark.parametrize("quick", [True, False])
def test_a_large_import_is_backed_up_or_asked_for_again(project, location, monkeypatch, quick):
    monkeypatch.setattr(whole_entries, "MOST_ROWS", 50)
    monkeypatch.setattr(backups, "QUICK_BYTES", 2**30 * quick)
    table, truth = sample_table()
    project.import_table(table)
    assert b"Question" not in project.store.second_copy.files()[0].read_bytes()
    answer(project.review("ana"), truth, 12)
    again, told = restored(location)
    with again:
        assert ("too large" in told) != quick
        again.import_table(table)
        assert again.metrics().to_dict() == project.metrics().to_dict()


def test_a_write_that_the_second_copy_missed_is_added_by_the_next(
    project, truth, location, monkeypatch
):
    def full(*_):
        raise OSError(28, "No space left on device")

    review = project.review("ana")
    with monkeypatch.context() as patch:
        patch.setattr(SecondCopy, "add", full)
        answer(review, truth, 3)
    (notice,) = project.take_notices()
    assert "No space" in notice
    answer(review, truth, 1)
    with project.store.second_copy.files()[-1].open("ab") as file:
        file.write(b'\n[{"seq": 99, "id"')  # As a kill leaves it.
    answer(review, truth, 1)
    with restored(location)[0] as again:
        assert (figures(again), project.take_notices()) == (figures(project), [])


def test_a_project_from_elsewhere_is_backed_up_once_it_is_changed(older):
    Project.open(older).close()
    assert not backups.backups(older)
    with Project.open(older) as project:
        project.configure(precision=0.1)
    with restored(older)[0] as again:
        assert (again.settings.precision, again.info.labelled("refusal")) == (0.1, 3)


@pytest.mark.parametrize("whole_bytes", [0, damage.WHOLE_BYTES])
def test_a_slow_copy_made_during_review_is_refused(
    project, truth, location, tmp_path, monkeypatch, whole_bytes
):
    monkeypatch.setattr(damage, "WHOLE_BYTES", whole_bytes)
    review, copied = project.review("ana"), b""
    while part := location.read_bytes()[len(copied) :][: 4 * 4096]:
        copied += part
        answer(review, truth, 1)
    (copy := tmp_path / "copy.audit").write_bytes(copied)
    for use in (Project.open, project.merge):
        with pytest.raises(StoreError, match=r"damaged.*Save a copy"):
            use(copy)


def test_a_new_project_under_an_old_name_leaves_the_old_one_its_backups(project, older, location):
    project.back_up()
    before = figures(project)
    project.close()
    location.unlink()
    with Project.open(location, create=True) as new:
        for budget in range(1, 6):
            new.configure(budget=budget)
            new.back_up()
        assert not new.imports()
    assert [backup.earlier for backup in backups.backups(location)] == [False] * 3 + [True]
    with restored(location, -1)[0] as old:
        assert figures(old) == before


@posix
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_nothing_is_more_widely_readable_than_its_project(
    project, truth, location, tmp_path, user_folder, mode
):
    location.chmod(mode)
    project.back_up()
    project.copy_to(tmp_path / "copy.audit")
    project.packet("ben", 2, tmp_path / "ben.packet")
    recovery.restore(backups.backups(location)[0])
    location.unlink()
    recovery.restore(backups.backups(location)[0])
    kept = [path for path in user_folder.glob("backups/**/*") if path.suffix != ".txt"]
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in (*tmp_path.iterdir(), *kept)}
    assert len(modes) > 6 and not any(modes[path] & 0o077 for path in (location, *kept))
    assert not any(made & 0o077 & ~mode for made in modes.values())
