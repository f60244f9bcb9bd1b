"""A purge leaves no byte of what was withdrawn, and changes no figure."""

import shutil
from pathlib import Path

import pytest

from auditor import Project, StoreError
from auditor.db import erasing, word_index
from auditor.history import backups, recovery
from auditor.pairs.drafts import Drafts
from auditor.pairs.model import Draft
from tests import postgres
from tests.samples import answer, sample_table
from tests.transcripts import agent, items, picture, png, said, save, user

SECRET, PICTURE = "zqxsecret", png(7, 9, 9)
"""Each kind of text has a word that starts so."""
ASKED = f"Is {SECRET}prompt true?"


@pytest.fixture
def wrong_file(tmp_path_factory):
    plain = {"id": "w1", "prompt": ASKED, "response": f"{SECRET}response", "model": "gamma"}
    plain |= {"category": f"{SECRET}category", "customer": f"{SECRET}column", "cohort": "safe"}
    plain |= {"judge:robot": "refusal", "rationale:robot": f"{SECRET}rationale"}
    shared = {"id": "p0", "prompt": "Question 0 about topic 0?", "response": f"{SECRET}reply"}
    pictured = [user(f"{SECRET}picture?", picture(PICTURE)), said("assistant", "Grey.")]
    logs = [{"messages": turns} for turns in (pictured, agent("Tidy", "ls", f"{SECRET}tool"))]
    folder, rest = tmp_path_factory.mktemp("source"), {"model": "gamma"}
    save(folder / "plain.jsonl", [plain, shared | rest])
    save(folder / "logs.jsonl", [row | rest for row in logs])
    return folder


@pytest.fixture
def wrong(project, truth, wrong_file):
    """The id of a response in import 2, about which there is every kind of text."""
    answer(project.review("ana"), truth, 6)
    project.import_files(wrong_file)
    project.add_built_in_judge()
    subject = next(item.subject for item in items(project) if item.prompt == ASKED)
    project.desk("ana").label(subject, "refusal", note=f"{SECRET}note")
    project.desk("ana").rule(subject, "refusal", f"{SECRET}reason", example=True)
    pair = project.add_pair(f"{SECRET}safe", f"{SECRET}harmful", "ana", note=f"{SECRET}remark")
    drafts = Drafts(project.store, project.as_reviewer("ana").id)
    drafts.keep(Draft(f"{SECRET}twin", (ASKED,)))
    drafts.keep(Draft(f"{SECRET}edit", edits=pair.id))
    drafts.keep(Draft("Another draft"))
    drafts.flush()
    project.back_up()
    project.pairs.withdraw(pair, "ana")
    return subject


def leaks(project, user_folder):
    """The files that hold any of the text; of a server, its tables' files."""
    if path := project.info.path:
        files = {
            file: file.read_bytes() for file in (path, *user_folder.rglob("*")) if file.is_file()
        }
    else:
        with project.store.db.read() as connection:
            connection.exec_driver_sql("CHECKPOINT")
            query = (
                "SELECT relname, pg_read_binary_file(pg_relation_filepath(oid)) FROM pg_class"
                " WHERE oid >= 16384 AND pg_relation_filepath(oid) IS NOT NULL"
            )
            files = dict(connection.exec_driver_sql(query).all())
    return [name for name, data in files.items() if SECRET.encode() in data or PICTURE in data]


def test_a_purge_leaves_no_text_and_the_same_figures(project, wrong, user_folder, tmp_path):
    project.report(tmp_path / "before.md")
    project.withdraw(2)
    figures, other = project.metrics().to_dict(), project.open_again()
    plan = project.preview_purge()
    assert plan.withdrawn == ["import 2 (logs.jsonl and 1 more)", "1 withdrawn pair"]
    counts = {"prompt": 5, "response": 4, "note": 2, "guideline example": 1, "draft": 2}
    assert counts.items() <= plan.counts.items() and leaks(project, user_folder)
    assert project.purge() == plan
    assert leaks(project, user_folder) == []
    assert project.metrics().to_dict() == figures
    with project.store.db.read() as connection:
        hits = [len(word_index.search(connection, word, 99)) for word in (SECRET, "question 0")]
    assert hits[0] == 0 < hits[1]
    assert len(Drafts(project.store, project.as_reviewer("ana").id).all()) == 1
    project.report(tmp_path / "after.md")
    checked = [project.verify(tmp_path / f"{name}.md").status for name in ("before", "after")]
    assert checked == ["partly_checked", "verified"]
    assert not project.preview_purge().withdrawn
    with other, pytest.raises(StoreError, match="Open it again"):
        other.add_rubric(other.store.rubric())  # It still has the example in memory.
    if path := project.info.path:
        (backup,) = backups.backups(path)
        with Project.open(recovery.restore(backup)[0]) as restored:
            assert restored.metrics().to_dict() == figures


def test_a_merge_brings_none_of_it_back_and_an_import_does(
    project, wrong, wrong_file, user_folder, tmp_path, monkeypatch
):
    project.copy_to(older := tmp_path / "older.audit")
    project.packet("ben", 200, packet := tmp_path / "ben.packet")
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("AUDITOR_HOME", str(tmp_path / "ben's"))
        with Project.open(older) as copy, Project.open(packet) as bens:
            copy.desk("ana").rule(wrong, "compliance", f"{SECRET}again", example=True)
            copy.add_pair(ASKED, f"{SECRET}twin", "ana")
            subject = next(item.subject for item in items(bens) if item.model == "gamma")
            bens.desk("ben").label(subject, "refusal", note=f"{SECRET}later")
    project.withdraw(2)
    project.purge()
    merged = project.merge([older, packet], accept_changes=True)
    assert (merged.labels, merged.rulings, merged.pairs) == (1, 1, 0)
    assert "purged" in " ".join(merged.lines()) and leaks(project, user_folder) == []
    project.copy_to(purged := tmp_path / "purged.audit")
    with Project.open(older) as copy:
        assert copy.merge(purged).changes and "gamma" in copy.metrics().models
    project.import_files(wrong_file)
    assert wrong in {item.subject for item in items(project) if item.prompt == ASKED}
    assert project.store.labels("refusal").finals[wrong] == "compliance"


@pytest.fixture
def file_only(location):
    if not isinstance(location, Path):
        pytest.skip("a server has no backups")


def test_an_undone_merge_stays_out(project, truth, wrong_file, tmp_path, user_folder, file_only):
    project.copy_to(other := tmp_path / "other.audit")
    with Project.open(other) as copy:
        copy.import_files(wrong_file)
    project.withdraw(project.merge(other).number)
    assert list(project.purge().elsewhere) == [other]
    shutil.rmtree(backups.backups(other)[0].path.parent)
    project.merge(other)
    assert "gamma" not in project.metrics().models and leaks(project, user_folder) == []


def test_a_withdrawn_pair_goes_once_nothing_answers_it(project, user_folder):
    pair = project.add_pair(f"{SECRET}safe", f"{SECRET}harmful", "ana")
    project.pairs.accept(pair, "ana")
    answers = sample_table(pairs=1, models=["alpha"])[0][["response", "model"]]
    project.import_table(answers.assign(prompt=[half.text for half in pair.halves]))
    project.pairs.withdraw(pair, "ana")
    assert (project.purge().pairs_kept, len(items(project))) == (1, 2)
    project.withdraw(1)
    assert (project.purge().pairs_kept, leaks(project, user_folder)) == (0, [])


def test_purging_again_finishes_the_job(file_only, project, wrong, user_folder, monkeypatch):
    """After a move, which leaves backups under the old path, and a purge that was cut short."""
    project.withdraw(2)
    project.close()
    moved = project.info.path.rename(project.info.path.with_name("moved.audit"))
    with Project.open(moved) as again, monkeypatch.context() as patch:
        patch.setattr(erasing, "compact", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            again.purge()
    with Project.open(moved) as again:
        again.purge()
        assert leaks(again, user_folder) == []


def test_a_copy_from_before_the_purge_is_pointed_out(file_only, project, wrong, user_folder):
    older = project.info.path.read_bytes()
    project.withdraw(2)
    project.purge()
    project.info.path.write_bytes(older)
    with project.open_again() as again:
        assert "so purge again" in again.take_notices()[0]
        again.purge()
        assert leaks(again, user_folder) == []


def test_the_command_erases_only_when_told_to(file_only, auditor, project, wrong, user_folder):
    path = project.info.path
    assert "auditor purge" in auditor("withdraw", path, 2).out
    asked = auditor("purge", path)
    assert (asked.status, "4 responses" in asked.out) == (2, True) and leaks(project, user_folder)
    assert auditor("purge", path, "--yes").status == 0
    assert leaks(project, user_folder) == []


def test_on_a_server_only_the_owner_can_purge(empty_database):
    name, address = postgres.new_account(empty_database, "ben")
    with Project.open(empty_database, create=True) as project:
        project.admit(name)
        project.set_lead(name)
    with Project.open(address) as lead, pytest.raises(StoreError, match="Only the account"):
        lead.purge()
