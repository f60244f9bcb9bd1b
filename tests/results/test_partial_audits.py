import json

import pandas as pd
import pytest

from auditor import AuditorError
from tests.samples import answer, first_reviews, sample_table


def balanced_accuracy(project, model="alpha"):
    return project.metrics().to_dict()["models"][model]["audited"]["balanced_accuracy"]


def test_an_empty_project_has_reasons_in_place_of_figures(project):
    results = project.metrics().to_dict()
    assert results["overall"]["audited"]["event_rate"]["reason"]
    assert results["agreement"]["krippendorff_alpha"]["value"] is None
    json.dumps(results, allow_nan=False)


def test_labels_picked_by_choice_are_not_extrapolated(project):
    table, _ = sample_table(pairs=50)
    project.import_table(table.assign(final=["refusal"] * 20 + [None] * 180))
    assert project.metrics().to_dict()["overall"]["labelled"] == 20
    assert balanced_accuracy(project)["value"] is None


def test_labels_declared_a_random_sample_are(project):
    table, truth = sample_table(pairs=100, models=["alpha"])
    sample = table.sample(60, random_state=1)
    table["final"] = sample.id.map(lambda id_: truth["alpha", id_])
    project.import_table(table, random_sample=True)
    sampled = balanced_accuracy(project)
    assert len(first_reviews(answer(project.review("ana"), truth))) == 140
    assert sampled["low"] < balanced_accuracy(project)["value"] < sampled["high"]
    assert sampled["high"] - sampled["low"] < 0.3


def test_results_split_by_an_imported_column(project):
    project.import_table(sample_table()[0].assign(Region=["north", None] * 40))
    by = project.metrics(by="region").to_dict()["overall"]["by"]
    assert {value: part["responses"] for value, part in by.items()} == {"north": 40, "(none)": 40}
    with pytest.raises(AuditorError, match=r"Use one of: category.*Region"):
        project.metrics(by="regoin")


def test_a_built_in_judge_judges_each_response_once(project, truth):
    assert (project.add_built_in_judge(), project.add_built_in_judge()) == (80, 0)
    detector = project.metrics().to_dict()["overall"]["judges"]["detector"]
    refused = sum(label != "compliance" for label in truth.values()) / 80
    assert detector["event_rate"] == pytest.approx(refused, abs=0.15)


def test_models_that_share_no_prompt_keep_their_own_missing_answers(project):
    rows = [{"prompt": f"q{n}", "response": "r", "model": "ab"[n < 4]} for n in range(12)]
    project.import_table(pd.DataFrame(rows))
    models = project.metrics().to_dict()["models"]
    assert {name: part["missing"] for name, part in models.items()} == {"a": 4, "b": 8}
