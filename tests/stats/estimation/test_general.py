from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from auditor.stats.estimation import general_figures
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.differences import difference, judge_gaps
from auditor.stats.estimation.general import Units
from auditor.stats.estimation.metrics import estimate_metrics
from auditor.stats.types import NONE
from benchmarks.general import Scenario, coverage
from tests.stats.audits import invent, unsampled


def reviewed(truth, models=1, **columns):
    """A full review of prompts with no twins, and each model's metrics."""
    population, _ = invent(len(truth) // models, models, labels=2)
    population = replace(population, **{"pair": population.pair * 0 + NONE} | columns)
    corrected = correct_labels(population, unsampled(np.array(truth, int)))
    units, model = Units.of(population, corrected), population.group - 2**40
    metrics = estimate_metrics(population, corrected, model, models)
    return (
        population,
        corrected,
        units,
        general_figures.of_metrics(population, units, model, metrics),
    )


def exact(hits, trials):
    return pytest.approx(tuple(stats.binomtest(hits, trials).proportion_ci()), abs=0.15 / trials)


@pytest.mark.parametrize("hits, trials", [(0, 10), (1, 20), (3, 600), (45, 100), (200, 200)])
def test_a_full_review_of_single_prompts_gets_clopper_and_pearsons_interval(hits, trials):
    rate = reviewed(np.arange(trials) < hits)[-1][0].audited["event_rate"]
    assert rate.low == rate.high
    assert rate.general == exact(hits, trials)


@pytest.mark.parametrize("column", ["prompt", "pair"])
def test_repeated_samples_and_twins_are_one_unit(column):
    unit = np.arange(200) // 5
    assert reviewed(unit < 6, **{column: unit})[-1][0].audited["event_rate"].general == exact(6, 40)


def test_a_miss_rate_rests_on_the_events_alone():
    rows = np.arange(500)
    metrics = reviewed(rows < 30, verdicts=(rows < 24).astype(int)[:, None])[-1][0]
    assert metrics.judges[0].errors["miss_rate"].general == exact(6, 30)


@pytest.mark.parametrize("more, fewer", [(5, 0), (6, 0), (14, 3), (12, 5), (41, 40), (60, 35)])
def test_paired_differences_agree_with_the_sign_test(more, fewer):
    rows, clear = np.arange(400), stats.binomtest(more, more + fewer).pvalue < 0.05
    first, second = (rows < more) | (rows >= 300), (rows >= 300 - fewer)
    population, _, units, (a, b) = reviewed(np.append(first, second), models=2)
    gap = {"event_rate": difference(a.audited["event_rate"], b.audited["event_rate"])}
    (models,) = general_figures.between_models(population, units, population.group - 2**40, [gap])
    assert (models["event_rate"].general[0] > 0) == clear

    population, corrected, units, _ = reviewed(rows * 0, verdicts=np.stack([first, second], 1) * 1)
    gaps = judge_gaps(population, corrected, rows * 0, 1, 0, 1)
    (judges,) = general_figures.between_judges(population, units, rows * 0, 0, 1, gaps)
    assert judges["error_rate"].general == pytest.approx(models["event_rate"].general)


def test_it_holds_on_new_prompts_where_the_interval_in_hand_cannot():
    held = coverage(Scenario("", 40, twins=True, samples=3), 80)
    assert held.pop("In hand") < 0.1
    assert min(held.values()) >= 0.92
