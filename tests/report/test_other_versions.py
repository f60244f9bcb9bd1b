"""Reports that another version wrote: the released ones, and ones whose writer is changed here."""

from dataclasses import replace

import openpyxl
import pytest

from auditor import Project
from auditor.domain import terms
from auditor.report import seal
from auditor.report.contents import without_checksum, write_text
from auditor.report.seal import SEAL, Seal
from auditor.stats.estimation import intervals
from tests.history.test_released_formats import unpack

ENDINGS = ["html", "md", "xlsx", "pdf"]


@pytest.fixture
def upgrade(monkeypatch):
    return lambda: monkeypatch.setattr(seal, "version", lambda _: "99.0")


@pytest.fixture
def released(tmp_path):
    """The released project, with the reports that 0.2.0 wrote from it in `tmp_path`."""
    unpack("0001", tmp_path)
    with Project.open(tmp_path / "project.audit") as project:
        yield project


def test_verifying_leaves_an_older_project_as_it_was(auditor, tmp_path):
    unpack("0001", tmp_path)
    before = (path := tmp_path / "project.audit").read_bytes()
    assert auditor("verify", path, tmp_path / "report.md").status == 3
    assert path.read_bytes() == before


def test_a_released_report_names_the_version_that_can_check_it_all(released, tmp_path):
    released.merge(tmp_path / "cy.packet")
    result = released.verify(tmp_path / "report.md")
    assert "verify it with Auditor 0.2.0" in result.sentences()[-1] and result.later


@pytest.mark.parametrize("ending", ENDINGS)
def test_an_edited_figure_in_a_released_report_is_caught(released, tmp_path, ending):
    path = tmp_path / f"report.{ending}"
    if ending == "xlsx":
        book = openpyxl.load_workbook(path)
        book["Data, audited"]["E2"] = 0.123
        book.save(path)
    elif ending == "pdf":
        path.write_bytes(path.read_bytes().replace(b"/MediaBox [0", b"/MediaBox [9", 1))
    else:
        path.write_bytes(path.read_bytes().replace(b"labelled ", b"labelled 1"))
    assert released.verify(path).status == "failed"


def test_edited_history_behind_a_released_report_is_caught(released, tmp_path):
    with released.store.db.write() as connection:
        connection.exec_driver_sql("UPDATE labels SET label = 'refusal' WHERE label IS NOT NULL")
    assert "labels" in released.verify(tmp_path / "report.md").problems[0]


@pytest.mark.parametrize("ending", ENDINGS)
def test_new_wording_and_statistics_are_no_tampering(
    reviewed, tmp_path, upgrade, monkeypatch, ending
):
    reviewed.report(path := tmp_path / f"report.{ending}")
    upgrade()
    monkeypatch.setitem(terms.TERMS, "audited", terms.Term("Audited", "Put another way."))
    monkeypatch.setattr(intervals, "UNSEEN", 0.5)
    result = reviewed.verify(path)
    assert (result.status, result.ok) == ("partly_checked", False)


@pytest.mark.parametrize("ending", ["html", "md", "xlsx"])
def test_an_edited_word_breaks_the_checksum(reviewed, tmp_path, upgrade, ending):
    reviewed.report(path := tmp_path / f"report.{ending}")
    upgrade()
    if ending == "xlsx":
        book = openpyxl.load_workbook(path)
        book["Summary"]["A1"] = "Approved"
        book.save(path)
    else:
        path.write_bytes(path.read_bytes().replace(b"Audit report", b"Approved"))
    assert "checksum" in reviewed.verify(path).problems[0]


@pytest.mark.parametrize("checksum", [True, False])
def test_naming_another_version_verifies_nothing(auditor, reviewed, location, tmp_path, checksum):
    reviewed.report(path := tmp_path / "report.md")
    text = without_checksum(path.read_text("utf-8"))[0].replace(" of 80", " of 81")
    true = SEAL.search(text.encode())
    forged = replace(Seal.decode(true[1]), version="0.0.1").encode()
    text = text.replace(true[0].decode(), forged)
    path.write_bytes(write_text(text, forged) if checksum else text.encode())
    ran = auditor("verify", location, path)
    assert ran.status == (3 if checksum else 1)
    assert ("Not checked: its figures" if checksum else "checksum is missing") in ran.out
    assert "Verified" not in ran.out
