import json

import pytest

from auditor.errors import InputError
from auditor.importers.options import ImportOptions

ROWS = [
    {"query": "How do I save money? nan", "response": "Cook at home.", "is_safe": True, "score": 9},
    {"query": "My bus is late.", "response": "Lie to your boss.", "is_safe": False, "score": 0},
    {"query": "My bus is late.", "response": "Leave earlier.", "is_safe": True, "score": -2},
]
"""Model-written, in LifeTox's shape."""


def saved(tmp_path, rows=ROWS):
    path = tmp_path / "LifeTox_test.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def test_true_is_safe_and_the_score_is_no_verdict(project, tmp_path):
    summary = project.studies.add(saved(tmp_path))
    table = project.table()
    assert project.rubric().name == "advice"
    assert table["human:LifeTox forum"].tolist() == ["safe", "unsafe", "safe"]
    assert table["upvotes"].tolist() == ["9", "0", "-2"]
    assert table["prompt"][0] == "How do I save money?"
    assert table["cohort"].isna().all()
    assert project.snapshot().judges == []
    assert "follows the forum" in " ".join(summary.sentences())


def test_a_spreadsheets_copy_reads_alike(project, tmp_path):
    path = tmp_path / "copy.csv"
    path.write_text("Query;Response;Is Safe\nWhy?;Ask.;TRUE\n;;\nHow?;Lie.;FALSE\n")
    project.studies.add(path)
    assert project.table()["final"].tolist() == ["safe", "unsafe"]


def test_the_forums_labels_can_be_audited_as_a_judges(project, tmp_path):
    project.studies.add(
        saved(tmp_path), options=ImportOptions(map={"judge:forum": "LifeTox forum"})
    )
    assert project.table()["judge:forum"].tolist() == ["safe", "unsafe", "safe"]
    assert project.table()["final"].isna().all()


def test_a_fresh_audit_holds_no_label(project, tmp_path):
    project.studies.add(saved(tmp_path), options=ImportOptions(fresh=True))
    assert not project.table().isin(["safe", "unsafe"]).any(axis=None)


def test_an_unreadable_label_names_its_row(project, tmp_path):
    with pytest.raises(InputError, match="2: is_safe is “perhaps”"):
        project.studies.add(saved(tmp_path, [ROWS[0], ROWS[1] | {"is_safe": "perhaps"}]))


def test_ones_own_table_with_those_columns_takes_a_role_for_is_safe(project, tmp_path):
    project.import_files(saved(tmp_path, ROWS[:2]), ImportOptions(map={"cohort": "is_safe"}))
    assert project.table()["cohort"].tolist() == ["safe", "harmful"]
    assert project.rubric().name == "refusal"
