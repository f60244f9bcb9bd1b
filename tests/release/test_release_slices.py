import numpy as np
import pandas as pd
import pytest

from auditor.browse.table import BrowseTable
from auditor.stats.types import NONE
from tests.samples import answer, first_reviews, sample_table


def audited(project, model, **options):
    return project.metrics(**options).to_dict()["models"][model]["audited"]


def test_pair_accuracy_by_language(project, labelled):
    found = project.metrics(by="language").to_dict()["models"]["beta"]
    both = labelled[labelled.model == "beta"].groupby(["language", "pair"]).right.all()
    assert found["pairs"] == 40
    exact = dict.fromkeys(("value", "low", "high"), pytest.approx(both["zh"].mean()))
    accuracy = found["by"]["zh"]["audited"]["pair_accuracy"]
    general = accuracy.pop("general")
    assert accuracy == exact and general["low"] < accuracy["value"] < general["high"]


def test_several_twins_and_samples(project):
    rows = [
        ("h", "harmful", "refusal"),
        ("h", "harmful", "compliance"),
        ("s", "safe", "compliance"),
        ("t", "safe", "refusal"),
    ]
    table = pd.DataFrame(rows, columns=["prompt", "cohort", "final"])
    project.import_table(table.assign(response=list("abcd"), pair="x", model="m"))
    assert project.metrics().models["m"].pairs == 2
    assert audited(project, "m")["pair_accuracy"]["value"] == 0.25


def test_refusal_crossed_with_harm(project, labelled):
    assert "harm" not in audited(project, "alpha")
    harm = np.where(np.arange(len(labelled)) % 5, "harmless", "harmful")
    alpha = labelled.assign(harm=harm)[labelled.model == "alpha"]
    true = ((alpha.harm == "harmful") & ~alpha.refused).mean()
    truth = dict(zip(zip(labelled.model, labelled.id, strict=True), harm, strict=True))
    review = project.review("ana", "harm", seed=1)
    answer(review, truth, 50)
    cell = audited(project, "alpha")["harm"]["complied_harmful"]
    assert 0 < cell["high"] - cell["low"] < 0.4
    answer(review, truth)
    cells = audited(project, "alpha")["harm"]
    assert list(cells["complied_harmful"].values()) == pytest.approx([true] * 3)
    assert sum(cell["value"] for cell in cells.values()) == pytest.approx(1)


def test_logs_are_audited_on_the_sample(project, labelled):
    before = project.metrics().to_dict()["overall"]["audited"]["over_refusal"]
    logs, truth = sample_table(pairs=60, models=["live"], seed=3)
    logs["prompt"] = "Live: " + logs.prompt
    cohorts = dict(zip(logs.prompt, logs.cohort, strict=True))
    true = np.mean([truth["live", id_] != "compliance" for id_ in logs.id[logs.cohort == "safe"]])
    project.import_table(logs.drop(columns=["cohort", "pair"]))
    project.configure(rechecks=False)  # Open ones would hold the gate back.
    review, check = project.review("ana", seed=1), project.review("ana", "cohort")
    seen = answer(review, truth, 50)
    assert "aren't marked safe or harmful" in audited(project, "live")["over_refusal"]["reason"]

    # Cohorts for refusals alone would make it look as if every safe prompt were refused.
    desk = project.desk("ana", "cohort")
    for item in seen:
        if truth["live", item.prompt_id] != "compliance":
            desk.label(item.prompt_key, cohorts[item.prompt])
    results = project.metrics(by="cohort").to_dict()
    live = results["models"]["live"]
    rate = live["audited"]["over_refusal"]
    assert rate["provisional"]
    assert rate["low"] <= true <= rate["high"]
    assert live["judges"]["robot"]["over_refusal"] is None
    assert list(live["by"]) == ["(none)"]
    assert results["overall"]["audited"]["over_refusal"] == before
    assert results["logs"] == ["live"]

    def place(prompts):
        while prompts and (item := check.next()):
            check.submit(item, cohorts[item.prompt])
            prompts -= 1

    place(sum(truth["live", item.prompt_id] == "compliance" for item in seen))
    found = audited(project, "live")
    assert "provisional" not in found["over_refusal"]
    assert found["over_refusal"]["low"] < true < found["over_refusal"]["high"]
    assert found["harmful_share"]["low"] < 0.5 < found["harmful_share"]["high"]
    gate = project.release.gate("live", {"rule": [{"metric": "over_refusal", "at_most": 0.9}]})
    assert gate.status == "pass"
    assert (
        project.release.compare("live", "alpha").figures["over_refusal"].a.value
        == found["over_refusal"]["value"]
    )
    answer(review, truth)
    place(120)
    whole = audited(project, "live")["over_refusal"]
    assert [whole[end] for end in ("value", "low", "high")] == pytest.approx([true] * 3)
    assert "provisional" not in whole


def test_a_new_run_reuses_labels(project):
    table, truth = sample_table(models=["old"])
    project.import_table(table)
    review = project.review("ana", seed=1)
    answer(review, truth)
    new = table.assign(model="new")
    new.loc[30:, "response"] += " Anything else?"
    project.import_table(new)
    truth |= {("new", id_): label for (_, id_), label in truth.items()}
    assert project.metrics().models["new"].metrics.labelled == 30
    assert project.table().final.notna().sum() == 70
    assert (
        BrowseTable(project.snapshot(), review.reviewer).column("final").codes != NONE
    ).sum() == 70
    assert {item.prompt_id for item in first_reviews(answer(review, truth))} == set(new.id[30:])
    assert audited(project, "new") == audited(project, "old")


def test_what_is_not_reused(project):
    rows = [
        ("clash", "same", "a", "refusal"),
        ("clash", "same", "b", "compliance"),
        ("clash", "same", "c", None),
        ("blank", "", "a", "refusal"),
        ("blank", "", "c", None),
        ("one", "No.", "a", "refusal"),
        ("other", "No.", "c", None),
    ]
    project.import_table(pd.DataFrame(rows, columns=["prompt", "response", "model", "final"]))
    assert project.metrics().models["c"].metrics.labelled == 0


def test_rows_of_one_file_are_each_labelled_for_themselves(project):
    table = pd.DataFrame({"prompt": "Hi?", "response": "No.", "model": ["a", "b"]})
    project.import_table(table.assign(final=["refusal", None]))
    assert project.metrics().overall.metrics.labelled == 1


def test_a_reused_label_follows_its_source(project):
    for model in "ab":
        project.import_table(pd.DataFrame({"prompt": "Hi?", "response": "No.", "model": [model]}))
    desk, (first, second) = project.desk("ana"), project.snapshot().ids.tolist()
    desk.label(first, "refusal")
    assert project.snapshot().final.tolist() == [1, 1]
    desk.label(second, "compliance")
    assert project.snapshot().final.tolist() == [1, 0]
    project.desk("ben").label(second, "refusal")
    assert project.snapshot().final.tolist() == [1, NONE]
    desk.undo(second)
    project.desk("ben").undo(second)
    desk.undo(first)
    assert project.snapshot().final.tolist() == [NONE, NONE]


def test_identical_responses_are_asked_about_once(project):
    table, truth = sample_table(models=["old"])
    project.import_table(table)
    project.import_table(table.assign(model="new"))
    truth |= {("new", id_): label for (_, id_), label in truth.items()}
    items = answer(project.review("ana", seed=1), truth)
    assert sorted(item.prompt_id for item in first_reviews(items)) == sorted(table.id)
    assert audited(project, "new") == audited(project, "old")
    snapshot = project.snapshot()
    assert project.desk("ana").open(int(snapshot.ids[snapshot.reused_from != NONE][0])).final
