"""The metric that the queue works towards, for each model."""

import numpy as np

from auditor.errors import InputError
from auditor.stats.arrays import divide, one_hot
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.estimation.metrics import (
    audited_formulas,
    cohort_cells,
    evaluate,
    judge_formulas,
    verdict_cells,
)
from auditor.stats.types import (
    COHORT_CODES,
    HARMFUL,
    NONE,
    SAFE,
    Aim,
    Estimate,
    Floats,
    Ints,
    Population,
)


def check(population: Population, aim: Aim) -> None:
    """Refuse an aim that the population can't serve."""
    if aim.metric == "judge_error" and not 0 <= aim.judge < population.verdicts.shape[1]:
        raise InputError("There is no such judge to aim at. Aim at the audited figure instead.")


def aimed(population: Population, corrected: CorrectedLabels, aim: Aim) -> dict[int, Estimate]:
    """Each model's balanced accuracy, or its event rate where it has none, or a judge's error."""
    check(population, aim)
    groups, slices = np.unique(population.group, return_inverse=True)
    if aim.metric == "judge_error":
        cells = verdict_cells(population, corrected, slices, len(groups), aim.judge)
        formulas = judge_formulas(population, cells.size)
        names = ["error_rate"] * len(groups)
    else:
        cells = cohort_cells(population, corrected, slices, len(groups))
        formulas = audited_formulas(population, cells.size)
        names = [_headline(population, sizes) for sizes in cells.size]
    estimates = evaluate(cells, {name: formulas[name] for name in set(names)})
    return {
        group: row[name] for group, row, name in zip(groups.tolist(), estimates, names, strict=True)
    }


def coefficients(population: Population, rows: Ints, aim: Aim) -> Floats:
    """What each label [n, L] of one model's subjects adds to its aimed metric."""
    event = population.event.astype(float)
    if aim.metric == "judge_error":
        verdicts = population.verdicts[rows, aim.judge]
        judged = verdicts != NONE
        return divide((1 - one_hot(verdicts, len(event))) * judged[:, None], judged.sum())
    cohorts = population.cohort[rows] % COHORT_CODES
    sizes = np.bincount(cohorts, minlength=COHORT_CODES).astype(float)
    formula = audited_formulas(population, sizes[None])[_headline(population, sizes)]
    by_cohort = divide(formula.numerator, formula.denominator)[0]
    return np.broadcast_to(by_cohort, (COHORT_CODES, len(event))).take(cohorts, axis=0)


def _headline(population: Population, cohort_sizes: Floats) -> str:
    both = population.balanced and cohort_sizes[SAFE] and cohort_sizes[HARMFUL]
    return "balanced_accuracy" if both else "event_rate"


def half_width(estimate: Estimate) -> float | None:
    """Half the distance between the interval's ends."""
    if estimate.low is None or estimate.high is None:
        return None
    return (estimate.high - estimate.low) / 2
