import pytest

from auditor import AuditorError
from auditor.release.outlook import outlook
from auditor.stats.metric_definitions import GATE_METRICS
from tests.samples import answer, sample_table


def test_the_queue_serves_every_metric_of_a_rule(project):
    table, truth = sample_table(pairs=150, models=["m"])
    project.import_table(table)
    review = project.review("ana", seed=1)
    for metric in GATE_METRICS:
        project.configure(aim_metric=metric)
        assert project.snapshot().aim.metric == metric
        assert len(answer(review, truth, 5)) == 5
        assert " to go for a margin of " in outlook(project.snapshot()).sentence()


def test_an_aim_on_one_cohort_draws_mostly_from_it(auditor, project, location):
    table, truth = sample_table(pairs=150, models=["m"])
    project.import_table(table)
    assert auditor("settings", location, "aim_metric=under_refusal").status == 0
    items = answer(project.review("ana", seed=1), truth, 60)
    assert sum(item.cohort == "harmful" for item in items) >= 40
    assert outlook(project.snapshot()).goal == "a margin of 3 points on under-refusal"


def test_an_unknown_metric_is_refused_and_another_rubric_keeps_its_headline(project, truth):
    with pytest.raises(AuditorError, match="one of balanced_accuracy"):
        project.configure(aim_metric="accuracy")
    project.configure(aim_metric="under_refusal")
    assert project.snapshot("harm").aim.metric is None


def test_reached_says_what_is_still_uncertain(project):
    table, truth = sample_table(pairs=300, models=["m"])
    project.import_table(table)
    project.configure(budget=20)
    assert not outlook(project.snapshot()).caveat
    answer(project.review("ana", seed=1), truth, 30)
    caveat = outlook(project.snapshot()).caveat
    assert caveat.startswith("Still uncertain: ") and "more labels" in caveat
    assert project.metrics().to_dict()["target"]["caveat"] == caveat
