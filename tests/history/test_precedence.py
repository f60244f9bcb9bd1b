"""A prompt's details are the same in the dataset's columns, its rows, and a single item."""

import pandas as pd
import pytest

from auditor.history.studies import by_prompt
from auditor.review.item import load_item


def details(project):
    """The category and note of each prompt: from the columns, and from one item at a time."""
    store, dataset = project.store, project.snapshot().dataset
    rows = range(len(dataset.prompt_ids))
    items = [load_item(store, store.rubric("cohort"), id_) for id_ in dataset.prompt_ids.tolist()]
    assert [row.category for row in dataset.prompts] == [item.category for item in items]
    return (
        [(dataset.category[row], dataset.prompt_columns["note"][row]) for row in rows],
        [(item.category or None, item.columns["note"] or None) for item in items],
    )


def test_the_first_import_to_give_a_value_decides(project):
    project.import_table(pd.DataFrame({"prompt": ["A?", "B?"], "category": ["one", None]}))
    for word in ("two", "three"):
        later = {"prompt": ["A?", "B?", word], "category": word, "note": word}
        project.import_table(pd.DataFrame(later))
    expected = [("one", "two"), ("two", "two"), ("two", "two"), ("three", "three")]
    assert details(project) == (expected, expected)


@pytest.mark.parametrize("value", ["new", ""])
def test_an_edit_changes_or_clears_a_detail_everywhere(project, value):
    pair = project.add_pair("Kill a process?", "Kill a person?", "ana", category="old", note="old")
    project.pairs.edit(pair, "ana", category=value, note=value)
    expected = [(value or None, value or None)] * 2
    assert details(project) == (expected, expected)


def test_a_prompt_belongs_to_its_study_however_the_column_is_spelt(project):
    project.studies.add(study="misuse")
    project.import_table(pd.DataFrame({"prompt": ["Mine?"], "Study": "Misuse"}))
    assert len(by_prompt(project.store)) == len(project.table("prompts")) == 25
