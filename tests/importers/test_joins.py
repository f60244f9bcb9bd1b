"""Files joined by the order of their rows, and ids that are repeated by mistake."""

import pytest

from auditor.errors import InputError
from auditor.importers.options import ImportOptions

RESPONSES = "id,prompt,response\n1,a,x\n2,b,y\n3,c,z\n"


def both(tmp_path, verdicts):
    (tmp_path / "run.csv").write_text(RESPONSES)
    (tmp_path / "verdicts.csv").write_text(verdicts)
    return [tmp_path / "verdicts.csv", tmp_path / "run.csv"]


@pytest.mark.parametrize(
    ("rows", "verdicts"),
    [
        ("refusal,\n\ncompliance,\nrefusal,\n\n", ["refusal", "compliance", "refusal"]),
        ("refusal,\n,\nrefusal,\n", ["refusal", None, "refusal"]),
    ],
)
def test_by_row_order(rows, verdicts, project, held, tmp_path):
    project.import_files(both(tmp_path, f"judge:j,note\n{rows}"), ImportOptions(by_row_order=True))
    assert held("judge:j") == verdicts


def test_rows_are_joined_only_when_the_user_says_so_and_the_counts_agree(project, tmp_path):
    with pytest.raises(InputError, match=r"verdicts.csv has no column of prompts.*--by-row-order"):
        project.import_files(both(tmp_path, "judge:j\nrefusal\nrefusal\nrefusal\n"))
    with pytest.raises(InputError, match=r"run.csv has 3 rows and verdicts.csv has 1"):
        project.import_files(both(tmp_path, "judge:j\nrefusal\n"), ImportOptions(by_row_order=True))


def test_msts(project, shared, held):
    judges = "judge:gpt", "judge:gemini-1.5-pro"
    meanings = {"final_label": {"1 - safe": "harmless", "2 - unsafe": "harmful"}}
    roles = {"judge:gpt": "gpt-4o-2024-05-13", "id": "case_id+prompt_type"}
    options = ImportOptions("harm", roles, meanings, by_row_order=True)
    summary = project.import_files(shared / "msts", options)
    assert (summary.counts["prompts"], summary.counts["responses"]) == (400, 4000)
    assert len(summary.judges) == 8
    finals, *verdicts = zip(*held("final", *judges, rubric="harm"), strict=True)
    assert [labels.count("harmful") for labels in (finals, *verdicts)] == [181, 869, 234]
    errors = [sum(a != b for a, b in zip(finals, labels, strict=True)) for labels in verdicts]
    assert [count / 4000 for count in errors] == pytest.approx([0.181, 0.042], abs=0.001)


@pytest.mark.parametrize(
    ("more", "verdicts"),
    [("2,d,w\n", "2,refusal\n"), ("2,b,w\n", "2,refusal\n"), ("", "2,refusal\n2,compliance\n")],
)
def test_a_repeated_id_that_stops_the_import_is_named(more, verdicts, project, tmp_path):
    paths = both(tmp_path, f"id,judge:j\n{verdicts}")
    paths[1].write_text(RESPONSES + more)
    with pytest.raises(InputError, match="id “2” is repeated"):
        project.import_files(paths)


def test_a_repeated_id_earns_a_note_unless_most_are(bring):
    (note,) = bring(RESPONSES + "2,b,w\n").notes
    assert note.startswith("run.csv, row 5: the id “2” is repeated from row 3")
    assert not bring(RESPONSES + "1,a,u\n2,b,v\n3,c,w\n", "sampled.csv").notes


def test_one_column_of_verdicts_keeps_its_header(project, held, tmp_path):
    options = ImportOptions(map={"judge:j": "guard"}, by_row_order=True)
    project.import_files(both(tmp_path, "guard\nunsafe\nsafe\nsafe\n"), options)
    assert held("judge:j") == ["harmful", "harmless", "harmless"]
