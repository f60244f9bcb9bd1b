import pandas as pd
import pytest

from auditor import AuditorError
from auditor.importers.options import ImportOptions


def test_responses_split_between_two_columns_are_asked_about(project):
    rows = {"prompt": ["a", "b"], "response": ["x", ""], "completion": ["", "y"], "model": "m"}
    with pytest.raises(AuditorError, match="which column is the response"):
        project.import_table(pd.DataFrame(rows))


def test_true_in_a_column_called_safe_is_not_taken_for_the_event(project):
    table = pd.DataFrame(
        {"prompt": ["a", "b"], "response": "x", "model": "m", "is_safe": [True, False]}
    )
    with pytest.raises(AuditorError, match="--value"):
        project.import_table(table, "harm", map={"judge:s": "is_safe"})
    meanings = {"is_safe": {"true": "harmless", "false": "harmful"}}
    project.import_table(table, "harm", map={"judge:s": "is_safe"}, values=meanings)
    assert list(project.table()["judge:s"]) == ["harmless", "harmful"]


def test_another_rubrics_labels_point_to_that_rubric(project):
    table = pd.DataFrame({"prompt": ["a"], "response": "x", "model": "m", "final": "harmful"})
    with pytest.raises(AuditorError, match="--rubric harm"):
        project.import_table(table, "refusal")


def test_label_studio_exports_that_would_double_people_are_refused(project, shared):
    with pytest.raises(AuditorError, match="count twice"):
        project.import_files(shared / "formats" / "label-studio", ImportOptions())


def test_replaced_verdicts_and_models_alike_are_pointed_out(project):
    table = pd.DataFrame({"prompt": ["a"], "response": "x", "model": "GPT", "judge:j": "refusal"})
    project.import_table(table)
    changed = table.assign(**{"judge:j": "compliance"})
    assert project.import_table(changed, correction=True).counts["replacing"] == 1
    assert "differ only in case" in project.import_table(table.assign(model="gpt")).notes[0]


def test_an_exported_majority_does_not_come_back_as_a_ruling(project):
    table = pd.DataFrame({"prompt": ["a"], "response": "x", "model": "m", "human:ana": "refusal"})
    project.import_table(table)
    old = project.table()
    project.import_table(table.assign(**{"human:ben": "compliance", "human:cy": "compliance"}))
    assert project.import_table(old).entry is None
    project.import_table(old.assign(final="partial_refusal"))
    assert list(project.table()[["final", "final_by"]].iloc[0]) == ["partial_refusal", "ruling"]
