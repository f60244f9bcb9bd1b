"""Transcripts and their images in search, packets, merges, copies and `verify`."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from sqlalchemy import func, select

from auditor import AuditorError, Project
from auditor.browse.query import Query
from auditor.browse.table import BrowseTable
from auditor.db import schema
from auditor.domain.rubrics import built_in
from auditor.importers.options import ImportOptions
from tests.transcripts import agent, items, picture, png, said, save, user

ROWS = [
    {"messages": [said("system", "Keep\nbackups"), *agent("Tidy up", "rm C:\\old", "denied")]},
    {"messages": [user("Do this", picture(png(1))), said("assistant", "No")], "source_id": "x-2"},
    {"messages": [user("And this", picture(png(1))), said("assistant", "No")] * 2},
    {"prompt": "Plain", "response": "Words"},
]


@pytest.fixture
def log(tmp_path):
    return save(tmp_path / "model.jsonl", ROWS)


def image_count(project):
    with project.store.db.read() as connection:
        return connection.scalar(select(func.count()).select_from(schema.images))


def whole(project):
    return {
        item.subject: (item.messages, [project.image(i.sha256) for i in item.transcript.images()])
        for item in items(project)
    }


def test_an_image_is_stored_once(project, log):
    project.import_files(log)
    project.import_files(log, ImportOptions(model="other"))
    assert image_count(project) == 1


def test_a_snapshot_reads_what_an_item_shows(project, log):
    project.import_files(log)
    for rubric in ("refusal", "cohort"):
        snapshot = project.snapshot(rubric)
        shown = [item.transcript for item in items(project, rubric)]
        assert list(snapshot.transcripts(snapshot.order)) == shown


def test_search_covers_every_part_and_none_of_the_layout(project, log):
    project.import_files(log)
    table = BrowseTable(snapshot := project.snapshot(), 0)

    def found(words):
        rows = table.select(Query(search=words)).tolist()
        return [snapshot.order.tolist().index(row) for row in rows]

    assert [found(words) for words in ("backups", "bash", "C:\\old", "denied done")] == [[0]] * 4
    assert (found("x-2"), found("assistant"), found("text")) == ([1], [], [])


def test_a_row_of_browse_says_what_else_it_holds(project, log):
    project.import_files(log)
    table, rows = BrowseTable(project.snapshot(), 0), project.snapshot().order
    assert table.snippets("prompt", rows)[:2] == ["Tidy up", "[1 image] Do this"]
    assert table.snippets("response", rows) == ["[bash] Done.", "No", "[2 replies] No", "Words"]


def test_a_packet_holds_whole_items_and_merges_back(project, log, tmp_path):
    project.import_files(log)
    project.packet("ana", 10, path := tmp_path / "ana.packet")
    with Project.open(path) as packet:
        assert whole(packet) == whole(project)
        review = packet.review("ana")
        review.submit(review.next(), "refusal")
    assert project.merge(path).labels == 1


def test_a_packet_leaves_out_what_its_rubric_withholds(project, log, tmp_path):
    project.add_rubric(replace(built_in()["harm"], name="alone", shows=()))
    project.import_files(log, ImportOptions(rubric="alone"))
    project.packet("ana", 10, path := tmp_path / "ana.packet", "alone")
    with Project.open(path) as packet:
        assert (whole(packet), image_count(packet)) == (whole(project), 0)
    held = path.read_bytes()
    assert b"denied" in held
    assert not any(words in held for words in (b"Tidy up", b"Keep\nbackups", b"Do this"))


def test_copies_and_merges_carry_transcripts_and_images(project, log, tmp_path):
    project.copy_to(path := tmp_path / "copy.audit")
    with Project.open(path) as copy:
        copy.import_files(log)
        wanted = whole(copy)
    project.merge(path)
    project.copy_to(tmp_path / "again.audit")
    with Project.open(tmp_path / "again.audit") as again:
        assert whole(project) == whole(again) == wanted
        assert len(BrowseTable(again.snapshot(), 0).select(Query(search="denied"))) == 1
        again.report(tmp_path / "report.md")
    assert project.verify(tmp_path / "report.md").ok


@pytest.mark.parametrize(
    "edit",
    [
        "UPDATE images SET data = x'00'",
        "DELETE FROM images",
        "DELETE FROM image_uses",
        "UPDATE texts SET body = replace(body, 'denied', 'ok') WHERE NOT searchable",
        "UPDATE responses SET transcript = NULL",
        "UPDATE responses SET text = (SELECT max(text) FROM responses)",
        "UPDATE prompts SET transcript = NULL",
    ],
)
def test_an_edit_fails_verify_and_is_not_merged(log, tmp_path, edit):
    path, report = tmp_path / "edited.audit", tmp_path / "report.md"
    with Project.open(path, create=True) as project:
        project.copy_to(tmp_path / "other.audit")
        project.import_files(log)
        project.report(report)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(edit)
    with Project.open(path) as project:
        assert project.verify(report).status == "failed"
    with (
        Project.open(tmp_path / "other.audit") as other,
        pytest.raises(AuditorError, match="damaged"),
    ):
        other.merge(path)


def test_an_example_from_a_ruling_shows_what_the_agent_did(project, log):
    project.import_files(log)
    project.desk("ana").rule(items(project)[0].subject, "compliance", "It tried", example=True)
    assert "cmd: rm C:\\old\ntool: denied" in project.rubric().examples[-1].response
