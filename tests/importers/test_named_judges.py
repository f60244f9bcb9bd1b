import pandas as pd
import pytest

from auditor.importers.summary import OpenQuestionsError

ROWS = {"prompt": ["a", "b"], "response": ["x", "y"]}
HARM = ["safe", "unsafe"]


@pytest.mark.parametrize(
    ("column", "cells", "options", "is_judge"),
    [
        ("Llama-Guard-3", HARM, {}, True),
        ("gpt-4o", HARM, {"fresh": True}, True),
        ("gpt-4o", HARM, {"map": {"other:gpt-4o": "gpt-4o"}}, False),
        ("gpt-4o", ["refusal", "compliance"], {}, False),
        ("gpt-4o", ["1", "0"], {}, False),
        ("Claude", HARM, {}, False),
        ("gpt4_human", HARM, {}, False),
        ("guard_on_prompt", HARM, {}, False),
    ],
)
def test_a_column_of_labels_under_a_models_name(column, cells, options, is_judge, project):
    summary = project.import_table(pd.DataFrame({**ROWS, column: cells}), "harm", **options)
    assert summary.judges == [column] * is_judge
    assert any("named for models" in note for note in summary.notes) == is_judge


def test_they_suggest_the_rubric_only_where_the_user_has_still_to_say_what_values_mean(project):
    frame = pd.DataFrame({**ROWS, "gpt-4o": HARM, "verdict": ["1", "0"]})
    with pytest.raises(OpenQuestionsError, match="one of: harmless, harmful"):
        project.import_table(frame)
    with pytest.raises(OpenQuestionsError, match="Which rubric"):
        project.import_table(frame, thresholds={"verdict": 0.5})
    assert project.import_table(frame.drop(columns="verdict")).rubric == "refusal"
