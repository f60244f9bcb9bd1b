"""Questions about files, columns and rows come together. The files are model-written."""

import pytest
import xlsxwriter

from auditor.importers.options import ImportOptions
from auditor.importers.summary import OpenQuestionsError
from tests.commands import arguments_in

HEADER = ["prompt", "response", "label"]


def topics(project, *paths, **options):
    with pytest.raises(OpenQuestionsError) as asked:
        project.import_files(list(paths), ImportOptions(**options))
    assert project.store.seq == 0
    return [question.topic for question in asked.value.questions]


def save(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path


def workbook(path, *headers):
    with xlsxwriter.Workbook(path) as book:
        for header in headers:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, header)
            sheet.write_row(1, 0, ["Why?", "So.", "1"])
    return path


def advised(ran):
    return arguments_in(ran.err.strip().splitlines()[-1])


def test_a_sheet_is_asked_with_the_columns_that_all_sheets_have(project, tmp_path):
    assert topics(project, workbook(tmp_path / "a.xlsx", HEADER, HEADER)) == ["sheet", "role"]
    unlike = workbook(tmp_path / "b.xlsx", HEADER, ["prompt", "response", "note"])
    assert topics(project, unlike) == ["sheet"]
    other = save(tmp_path / "c.csv", "prompt,response,label\nHow?,Thus.,0\n")
    assert topics(project, unlike, other) == ["sheet", "role"]


def test_an_encoding_is_asked_with_the_rest_however_late_its_fault(project, tmp_path):
    rows = "".join(f"Why {n}?,Because of this and that.,1\n" for n in range(2000))
    path = save(tmp_path / "a.csv", f"prompt,response,label\n{rows}Café?,Oui.,0\n", "cp1252")
    assert topics(project, path, encoding="utf-8") == ["encoding", "role"]


def test_garbled_text_is_never_stored_or_asked_about(project, tmp_path):
    path = save(tmp_path / "a.csv", "prompt,response,human:a\nWhy?,No.,refusé\n", "cp1252")
    assert topics(project, path, encoding="utf-8", rubric="refusal") == ["encoding"]


@pytest.mark.parametrize(("last", "first"), [("label", ["role"]), ("note", [])])
def test_every_question_about_the_rows_comes_too(last, first, project, tmp_path):
    rows = "1,Why?,safe,So.,1\n1,How?,safe,Thus.,0\n2,Why?,harmful,No.,0\n"
    path = save(tmp_path / "a.csv", f"id,prompt,cohort,response,{last}\n{rows}")
    assert topics(project, path) == [*first, "ids", "cohorts"]


def test_a_faulty_row_is_named_beside_the_questions(project, tmp_path):
    path = save(tmp_path / "a.csv", "prompt,model,response,label\nWhy?,m,So.,1\nHow?,,No.,0\n")
    shown = project.preview_import([path], ImportOptions())
    assert [question.topic for question in shown.questions] == ["role", "rows"]
    assert "row 3 names no model" in shown.questions[1].question


@pytest.mark.parametrize(
    ("ids", "given", "answer"),
    [
        ("1122", [], ["--map", "id=id+form"]),
        ("1213", [], ["--ignore", "id"]),
        ("1213", ["--map", "id=id"], ["--ignore", "id"]),
    ],
)
def test_a_repeated_id_gets_a_command_line_that_works(ids, given, answer, auditor, tmp_path):
    rows = "".join(f"{id_},{'abab'[n]},Why {n}?,So.\n" for n, id_ in enumerate(ids))
    path = save(tmp_path / "a.csv", f"id,form,prompt,response\n{rows}")
    asked = auditor("import", tmp_path / "p.audit", path, *given)
    assert "is repeated" in asked.err and advised(asked)[3:] == answer
    assert "Added 4 prompts" in auditor(*advised(asked)).out


def test_a_dry_run_checks_a_random_sample(auditor, tmp_path):
    def dry_run(labelled):
        said = ["refusal" if n < 40 else "compliance" for n in range(200)]
        rows = "".join(f"p{n},r{n},{it},{it * labelled(n)}\n" for n, it in enumerate(said))
        path = save(tmp_path / "a.csv", f"prompt,response,judge:j,human:a\n{rows}")
        return auditor("import", project, path, "--dry-run", "--random-sample")

    project = tmp_path / "p.audit"
    auditor("import", project, save(tmp_path / "first.csv", "prompt\nWhy?\n"))
    before = project.read_bytes()
    assert "Would record a random sample of 40" in dry_run(lambda n: n % 5 == 0).out
    tilted = dry_run(lambda n: n < 40)
    assert tilted.status == 2 and "look stratified" in tilted.err
    assert project.read_bytes() == before
