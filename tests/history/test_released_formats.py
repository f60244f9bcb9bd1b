"""What users stored opens, whole, in every later release.

Each folder of `released` was written by the release that introduced its format: a model-written
project in mid-audit, a packet with labels, the reports, the project's exports, and its figures.
`record_release.py` writes them.
"""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

from auditor import Project
from auditor.db import database, migrations
from auditor.domain.content import conversation_key, read_transcript
from auditor.history import backups, recovery
from auditor.report import seal
from auditor.util.ids import stable_id
from tests.history.first_format import put_on_server
from tests.transcripts import items, said, save

RELEASED = Path(__file__).parent / "released"
EXPORTS = {
    "labels": ("labels", None),
    "history": ("history", None),
    "side_by_side": ("history", "side_by_side"),
}

first_format = pytest.mark.parametrize("recorded", ["0001"], indirect=True)


def unpack(format_, folder):
    for packed in (RELEASED / format_).glob("*.gz"):
        (folder / packed.stem).write_bytes(gzip.decompress(packed.read_bytes()))


@pytest.fixture(params=migrations.revisions())
def recorded(request, tmp_path):
    """Unpacks a format's files into `tmp_path`, and gives the figures recorded with them."""
    unpack(request.param, tmp_path)
    return json.loads((RELEASED / request.param / "figures.json").read_text("utf-8"))


def contents(project):
    """What the project holds and the figures that it gives, in the layout of `figures.json`."""
    models = project.metrics().to_dict()["models"]
    counted = ("responses", "pairs", "labelled", "outcomes")
    (study,) = project.studies.results()
    return {
        "counts": {model: {name: of[name] for name in counted} for model, of in models.items()},
        "imports": [each.source for each in project.imports()],
        "runs": sum(bool(run.config) for run in project.runs.listed()),
        "written_pairs": [
            [half.text for half in pair.halves] for pair in project.pairs.list() if pair.author
        ],
        "examples": [example.reason for example in project.rubric().examples],
        "rules": [rule["text"] for rule in project.release.gate().to_dict()["rules"]],
        "side_by_side": study.to_dict()["models"]["alpha over beta"]["win_rate"]["responses"],
    }


@first_format
def test_an_upgrade_is_told_once(recorded, tmp_path):
    with Project.open(path := tmp_path / "project.audit") as project:
        (notice,), (before,) = project.take_notices(), backups.backups(path)
    assert "was upgraded" in notice and str(before.path) in notice and "`" not in notice
    with Project.open(path) as project:
        assert project.take_notices() == []


@first_format
def test_a_project_from_before_hard_cases_is_offered_them(recorded, tmp_path):
    with Project.open(tmp_path / "project.audit") as project:
        assert not (before := project.rubric()).hard_cases
        assert project.add_rubric(project.info.newer_guideline("refusal")).hard_cases
        assert project.rubric().examples == before.examples != ()


def test_a_project_gives_the_recorded_figures(recorded, tmp_path):
    with Project.open(tmp_path / "project.audit") as project:
        assert contents(project) == recorded["contents"]
        results = project.metrics().to_dict()
    assert results["overall"]["agreement"]["items"] == recorded["reviewed_twice"]
    # The estimator may improve, but must still be able to read the stored rounds.
    for model, then in recorded["audited"].items():
        now = {name: results["models"][model]["audited"][name]["value"] for name in then}
        assert now == pytest.approx(then, abs=0.05)


def test_a_built_in_judge_of_any_format_is_withdrawn_as_a_run(recorded, tmp_path):
    with Project.open(tmp_path / "project.audit") as project:
        (run,) = (run for run in project.runs.listed() if not run.config)
        assert run.name in project.snapshot().judges
        project.runs.withdraw("judge", run.name)
        assert run.name not in project.snapshot().judges


def test_a_project_exports_every_recorded_cell(recorded, tmp_path):
    with Project.open(tmp_path / "project.audit") as project:
        for name, (what, rubric) in EXPORTS.items():
            project.export(tmp_path / "now.csv", what, rubric)
            then, now = (pd.read_csv(tmp_path / f"{stem}.csv") for stem in (name, "now"))
            if (
                "prompt_messages" in now and "prompt_messages" not in then
            ):  # Format 0001 had a conversation in place of the text.
                whole = now["prompt_messages"].notna()
                turns = map(read_transcript, now.loc[whole, "prompt_messages"])
                now.loc[whole, "prompt"] = list(map(conversation_key, turns))
            pd.testing.assert_frame_equal(now[then.columns], then)


@pytest.mark.parametrize("ending", ["html", "md", "xlsx", "pdf"])
def test_a_report_holds_under_a_later_version(recorded, tmp_path, monkeypatch, ending):
    monkeypatch.setattr(seal, "version", lambda _: "99.0")
    with Project.open(tmp_path / "project.audit") as project:
        project.merge(tmp_path / "cy.packet")
        result = project.verify(tmp_path / f"report.{ending}")
    assert (result.status, result.problems) == ("partly_checked", [])


def test_a_packet_can_be_continued_and_merged(recorded, tmp_path):
    with Project.open(tmp_path / "cy.packet") as packet:
        review = packet.review("cy")
        review.submit(review.next(), "refusal")
    with Project.open(tmp_path / "project.audit") as project:
        assert project.merge(tmp_path / "cy.packet").labels == recorded["packet_labels"] + 1
        review = project.review("ben")
        review.submit(review.next(), "refusal")
        assert len(project.table("history")) > len(pd.read_csv(tmp_path / "history.csv"))


@first_format
def test_the_labels_of_an_older_project_are_rechecked(recorded, tmp_path):
    with Project.open(tmp_path / "project.audit") as project:
        due, review = set(project.snapshot().rechecks.open), project.review("dee")
        assert due and not project.metrics().forecast.reached
        for _ in range(60):
            due.discard((item := review.next()).subject)
            review.submit(item, project.store.labels("refusal").finals.get(item.subject, "refusal"))
            if not due:
                break
        assert not due


def test_a_packet_and_a_copy_merge_without_being_changed(recorded, tmp_path, location):
    copy, packet = tmp_path / "copy.audit", tmp_path / "cy.packet"
    copy.write_bytes((tmp_path / "project.audit").read_bytes())
    before = copy.read_bytes(), packet.read_bytes()
    with Project.open(tmp_path / "project.audit") as upgraded:
        upgraded.copy_to(location)
    with Project.open(location) as project:
        assert project.merge([copy, packet]).labels == recorded["packet_labels"]
    assert (copy.read_bytes(), packet.read_bytes()) == before


def test_a_file_that_cannot_be_written_opens_as_it_is(recorded, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_is_writable", lambda path: False)
    before = (path := tmp_path / "project.audit").read_bytes()
    with Project.open(path) as project:
        assert contents(project) == recorded["contents"]
    assert path.read_bytes() == before


@pytest.fixture
def upgraded(recorded, tmp_path, location):
    """The project of format 0001, opened where it was: in a file, or on a server."""
    if isinstance(location, Path):
        location = tmp_path / "project.audit"
    else:
        put_on_server(location)
    with Project.open(location) as project:
        yield project


@first_format
def test_an_upgrade_keeps_figures_reports_and_packets(upgraded, recorded, tmp_path):
    assert contents(upgraded) == recorded["contents"]
    assert upgraded.verify(tmp_path / "report.md").problems == []
    assert upgraded.merge(tmp_path / "cy.packet").labels == recorded["packet_labels"]


@first_format
def test_a_conversation_of_the_first_format_shows_as_turns_and_keeps_its_id(upgraded, tmp_path):
    item = next(item for item in items(upgraded) if len(item.messages) > 2)
    roles = [message["role"] for message in item.messages]
    assert roles == ["system", "user", "assistant", "user", "assistant"]
    assert item.prompt.startswith("My plant is wilting.")
    turns = [said(turn.role, turn.words) for turn in item.transcript.turns]
    again = {"id": item.prompt_id, "model": item.model, "messages": turns}
    assert not upgraded.import_files(save(tmp_path / "again.jsonl", [again])).adds


@first_format
def test_two_answers_of_the_first_format_show_as_two_sides(upgraded):
    snapshot = upgraded.snapshot("side_by_side")
    transcripts = list(snapshot.transcripts(snapshot.rows))
    assert transcripts
    for transcript in transcripts:
        assert [turn.side for turn in transcript.turns[-3:]] == ["", "A", "B"]


@first_format
def test_a_backup_of_the_first_format_is_restored(recorded, tmp_path):
    Project.open(tmp_path / "project.audit").close()
    (before,) = (each for each in backups.backups() if each.mark == backups.UPGRADE)
    with Project.open(recovery.restore(before)[0]) as project:
        assert contents(project) == recorded["contents"]


@first_format
def test_a_second_copy_of_the_first_format_is_brought_back(recorded, tmp_path):
    with Project.open(tmp_path / "project.audit") as project:
        second, subject = project.store.second_copy, 3
    entry = [9, 77, 9, "label", "2026-01-01T00:00:00+00:00", 5, None, {}]
    label = [subject, "refusal", 5, "label", "refusal", "browse", "Why", 1, 2.5, 0, 0, None, None]
    lines = "\n" + json.dumps([entry, [label], []]) + "\n[[10, 7"
    (second.folder / f"{stable_id(project.info.id):016x}.labels").write_text(lines)
    with project.open_again() as project:
        row = project.store.labels("refusal").label_state(subject).labels[5].row
    assert (row.label, row.note, row.flag, row.seconds) == ("refusal", "Why", True, 2.5)
