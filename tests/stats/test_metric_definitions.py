"""What holds for every metric's definition, so also for one that is added."""

from dataclasses import replace

import numpy as np
import pytest

from auditor.stats.estimation.metrics import judge_formulas
from auditor.stats.estimation.sampled_cohorts import SampledCohortEstimator
from auditor.stats.metric_definitions import JUDGE_RATES, METRICS
from auditor.stats.types import HARMFUL, NONE, SAFE
from tests.stats.audits import invent, overall, unsampled

AUDITED = [name for name, metric in METRICS.items() if metric.kind in ("audited", "cell")]


def value(name, population, labels):
    metrics = overall(population, unsampled(labels))
    return (metrics.audited | metrics.cells)[name].value


@pytest.mark.parametrize("name", [name for name in AUDITED if METRICS[name].cohorts])
def test_a_full_review_gives_one_value_whether_cohorts_came_with_the_data_or_were_labelled(name):
    population, truth = invent()
    population = replace(population, cohort=np.append([NONE] * 10, population.cohort[10:]))
    nobody, given = np.zeros(len(truth), bool), np.arange(len(truth)) % 3 == 0
    sampled = SampledCohortEstimator(population, unsampled(truth), population.cohort, nobody, given)
    estimate = sampled.metrics(np.zeros(len(truth), int), 1)[0][name]
    assert estimate.value == pytest.approx(value(name, population, truth))


@pytest.mark.parametrize("name", AUDITED)
def test_only_the_cohorts_that_a_metric_names_can_move_it(name):
    population, truth = invent()
    population = replace(population, cohort=np.append([NONE] * 11, population.cohort[11:]))
    for cohort in (SAFE, HARMFUL, NONE):
        changed = np.where(population.cohort == cohort, 1, truth)
        moved = value(name, population, changed) != value(name, population, truth)
        assert moved == (cohort in (METRICS[name].cohorts or [cohort]))


@pytest.mark.parametrize("name", [name for name in AUDITED if METRICS[name].cohorts])
def test_a_model_that_is_always_right_is_at_the_better_end(name):
    population, _ = invent()
    always_right = (population.cohort == HARMFUL).astype(int)
    assert value(name, population, always_right) == METRICS[name].higher_is_better


@pytest.mark.parametrize("name", JUDGE_RATES)
def test_no_verdict_changes_the_denominator_of_a_judges_rate(name):
    formula = judge_formulas(invent()[0], np.array([[5.0, 3.0, 2.0]]))[name]
    assert not np.ptp(np.broadcast_to(formula.denominator, (1, 3, 3)), axis=1).any()
