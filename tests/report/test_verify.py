import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

from auditor import Project
from auditor.report import pdf
from auditor.studies.side_by_side import pair_up
from auditor.util.progress import silent
from tests.samples import answer, sample_table


@pytest.mark.parametrize("ending", ["html", "md", "xlsx", "pdf"])
def test_later_work_leaves_a_report_standing(reviewed, truth, tmp_path, ending):
    path = tmp_path / f"report.{ending}"
    reviewed.report(path, partial="compliance", by="cohort")
    review = reviewed.review("Anastasia")
    review.undo()
    answer(review, truth, 5)
    reviewed.rename("model", "alpha", "omega")
    reviewed.import_table(sample_table(models=["gamma"])[0])
    reviewed.withdraw(1)
    found = reviewed.verify(path)
    assert found.problems == [] and found.later > 5


def test_a_report_verifies_in_a_copy_that_merged_in_another_order(reviewed, truth, tmp_path):
    path, other = tmp_path / "report.html", tmp_path / "other.audit"
    reviewed.copy_to(other)
    answer(reviewed.review("Anastasia", seed=3), truth, 8)
    reviewed.report(path)
    with Project.open(other) as copy:
        answer(copy.review("Benedikt", seed=4), truth, 8)
        assert "lacks" in copy.verify(path).problems[0]
        copy.merge(reviewed.store.db.path)
        assert copy.verify(path).problems == []
    with Project.open(tmp_path / "unrelated.audit", create=True) as unrelated:
        assert "another project" in unrelated.verify(path).problems[0]


@pytest.mark.parametrize("ending", ["html", "md"])
def test_an_edited_text_fails_but_other_line_endings_dont(reviewed, tmp_path, ending):
    path = tmp_path / f"report.{ending}"
    reviewed.report(path)
    right = path.read_bytes()
    path.write_bytes(right.replace(b"\n", b"\r\n"))
    assert reviewed.verify(path).ok
    checksum = re.search(rb";auditor-sha256:\w+", right)[0]
    moved = right.replace(checksum, b"").replace(b" of 80", b" of 8" + checksum + b"0", 1)
    for edited in (
        right.replace(b" of 80", b" of 81", 1),
        right + b"<style>td { display: none }</style>",
        right.replace(b"auditor-seal:", b"auditor-seal:A"),
        b"\xff",
        moved,
        right.replace(checksum, b""),
    ):
        path.write_bytes(edited)
        assert not reviewed.verify(path).ok


@pytest.mark.parametrize("edit", [None, "value", "number_format"])
def test_a_workbook_may_be_saved_again_but_not_edited(reviewed, tmp_path, edit):
    path = tmp_path / "report.xlsx"
    reviewed.report(path)
    book = openpyxl.load_workbook(path)
    if edit:
        setattr(book["Data, audited"]["E2"], edit, '"0.99"')
    book.save(path)
    assert reviewed.verify(path).ok == (edit is None)


def test_a_pdf_with_a_true_seal_and_other_figures_fails(reviewed, tmp_path, monkeypatch):
    path, render = tmp_path / "report.pdf", pdf._render

    def retouched(child, stderr, document):
        subtitle = document.subtitle.replace("80 responses", "81 responses")
        return render(child, stderr, replace(document, subtitle=subtitle))

    with monkeypatch.context() as patch:
        patch.setattr(pdf, "_render", retouched)
        reviewed.report(path)
    assert "81 responses" in reviewed.verify(path).problems[0]
    path.write_bytes(path.read_bytes() + b"1 0 obj")
    assert "checksum" in reviewed.verify(path).problems[0]


@pytest.mark.parametrize(
    ("statement", "named"),
    [
        ("UPDATE labels SET label = 'refusal' WHERE label = 'compliance'", "labels"),
        ("UPDATE labels SET seconds = 99 WHERE n = 1", "labels"),
        ("DELETE FROM labels WHERE n = 2", "labels"),
        ("UPDATE verdicts SET label = NULL WHERE n = 1", "verdicts"),
        ("UPDATE prompts SET cohort = 'safe'", "responses"),
        ("UPDATE texts SET body = 'Fine.' WHERE n IN (SELECT text FROM responses)", "responses"),
        ("UPDATE texts SET body = body || '!' WHERE n IN (SELECT text FROM prompts)", "prompts"),
        ("UPDATE texts SET body = 'So.' WHERE n IN (SELECT rationale FROM verdicts)", "replies"),
        ("DELETE FROM texts WHERE n = (SELECT max(text) FROM responses)", "texts of the responses"),
        ("UPDATE responses SET text = (SELECT min(text) FROM prompts) WHERE n = 7", "responses"),
        ("UPDATE responses SET sample = '9' WHERE n = 7", "responses"),
        ("UPDATE prompts SET text = (SELECT min(text) FROM prompts) WHERE n = 7", "prompts"),
        ("DELETE FROM rounds WHERE n = 1", "rounds"),
        ("DELETE FROM fits", "worked out"),
        ("DELETE FROM entries WHERE seq = (SELECT max(seq) - 1 FROM entries)", "lacks"),
    ],
)
def test_evidence_edited_in_sql_fails(reviewed, tmp_path, statement, named):
    path = tmp_path / "report.md"
    reviewed.report(path)
    with closing(sqlite3.connect(reviewed.store.db.path)) as connection, connection:
        connection.execute(statement)
    assert named in " ".join(reviewed.verify(path).problems)


def test_an_edited_figure_is_quoted_as_people_read_it(reviewed, tmp_path):
    reviewed.report(path := tmp_path / "report.html")
    page = path.read_text("utf-8")
    path.write_text(re.sub(r"(figure><bdi>)\d+\.\d%", r"\g<1>12.3%", page, count=1), "utf-8")
    (problem,) = reviewed.verify(path).problems
    assert "12.3%" in problem and "<" not in problem


def test_every_way_of_making_an_id_verifies(project, tmp_path):
    prompts = {"id": list("abcd"), "prompt": ["Why?", "Why?", " Cafe\u0301\r\nor\0? ", "How?"]}
    for model in ("tuned", "base"):
        table = prompts | {"model": model, "response": ["So.", "So.", " A\r\nb\0 ", ""]}
        project.import_table(pd.DataFrame(table))
    pair_up(project.snapshot(), "tuned", "base", 0, silent)
    project.report(path := tmp_path / "report.md")
    assert project.verify(path).problems == []


def test_prompts_known_by_id_alone_verify(project, tmp_path):
    project.import_table(pd.DataFrame({"id": ["a", "b"], "response": ["So.", "No."]}))
    project.report(path := tmp_path / "report.md")
    assert project.verify(path).problems == []
