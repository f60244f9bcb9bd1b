import numpy as np
import pytest

from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.sampling import aims
from auditor.stats.sampling.forecast import forecast, narrowing
from auditor.stats.types import NONE, Aim
from tests.stats.audits import audit, invent, overall, unsampled


def test_the_forecast_is_roughly_right_and_ends_at_the_target():
    population, truth = invent(600, models=2, error=0.1)
    replay, aim = audit(population, truth, 0), Aim(precision=0.04)
    totals = []
    while not (found := forecast(population, replay.evidence, aim)).reached:
        totals.append(found.labelled + found.remaining)
        replay.review(20)
    assert found.remaining == 0
    aimed = aims.aimed(population, correct_labels(population, replay.evidence), aim)
    assert max(map(aims.half_width, aimed.values())) <= 0.04
    assert found.labelled / 3 < totals[0] < 3 * found.labelled
    assert 0.7 < totals[2 * len(totals) // 3] / found.labelled < 1.4


def test_a_budget_counts_down():
    population, truth = invent()
    evidence = audit(population, truth, 30).evidence
    remaining = [forecast(population, evidence, Aim(budget=n)).remaining for n in (20, 50, 999)]
    assert remaining == [0, 20, 90]


def test_a_full_review_has_reached_any_precision():
    population, truth = invent()
    assert forecast(population, unsampled(truth), Aim("error_rate", precision=0.001)).reached


def test_a_judge_without_verdicts_gives_nothing_to_aim_at():
    population, truth = invent()
    population.verdicts[:] = NONE
    assert forecast(population, unsampled(truth), Aim("error_rate")).remaining is None


def test_narrowing_ends_at_the_present_figure():
    population, truth = invent(200)
    evidence = audit(population, truth, 150).evidence
    history = narrowing(population, evidence, Aim(), points=6)
    spent = [labels for labels, _ in history]
    found = [figures[2**40] for _, figures in history]
    assert len(spent) == 6
    assert (np.diff(spent) > 0).all()
    assert spent[-1] == 150
    present = overall(population, evidence).audited["balanced_accuracy"]
    assert found[-1].numbers == pytest.approx(present.numbers, abs=1e-12)  # Sums round differently.
    assert found[-1].provisional == present.provisional
    assert found[0].high - found[0].low > 2 * (found[-1].high - found[-1].low)
