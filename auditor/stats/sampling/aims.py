"""The metric that the queue works towards, for each model."""

import numpy as np

from auditor.errors import InputError
from auditor.stats.arrays import softened, votes
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.estimation.intervals import TOO_FEW, UNSAMPLED
from auditor.stats.estimation.metrics import (
    audited_formulas,
    cohort_cells,
    evaluate,
    judge_formulas,
    verdict_cells,
)
from auditor.stats.estimation.products import pair_accuracy
from auditor.stats.estimation.slopes import slopes
from auditor.stats.metric_definitions import COEFFICIENTS, JUDGE_ERRORS
from auditor.stats.types import (
    COHORT_CODES,
    HARMFUL,
    SAFE,
    Aim,
    Estimate,
    Floats,
    Ints,
    Population,
)


def check(population: Population, aim: Aim) -> None:
    """Refuse an aim that the population can't serve."""
    if aim.metric in JUDGE_ERRORS and not 0 <= aim.judge < population.verdicts.shape[1]:
        raise InputError("There is no such judge to aim at. Aim at the audited figure instead.")


def aimed(population: Population, corrected: CorrectedLabels, aim: Aim) -> dict[int, Estimate]:
    """Each model's aimed metric."""
    check(population, aim)
    groups, slices = np.unique(population.group, return_inverse=True)
    if aim.metric == "pair_accuracy":
        pairs = pair_accuracy(population, corrected, slices, len(groups))
        return {group: it for group, (_, it) in zip(groups.tolist(), pairs, strict=True)}
    if aim.metric in JUDGE_ERRORS:
        cells = verdict_cells(population, corrected, slices, len(groups), aim.judge)
        formulas = judge_formulas(population, cells.size)
    else:
        cells = cohort_cells(population, corrected, slices, len(groups))
        formulas = audited_formulas(population, cells.size)
    names = [_name(population, aim, sizes) for sizes in cells.size]
    estimates = evaluate(cells, {name: formulas[name] for name in set(names)})
    return {
        group: row[name] for group, row, name in zip(groups.tolist(), estimates, names, strict=True)
    }


def metric_of(population: Population, rows: Ints, aim: Aim) -> tuple[str, int | None]:
    """One model's aimed metric, and its judge if it has one."""
    sizes = np.bincount(population.cohort[rows] % COHORT_CODES, minlength=COHORT_CODES)
    judge = aim.judge if aim.metric in JUDGE_ERRORS else None
    return _name(population, aim, sizes.astype(float)), judge


def coefficients(
    population: Population, rows: Ints, aim: Aim, expected: Floats | None = None
) -> Floats:
    """What each label [n, L] of one model's subjects adds to its aimed metric.

    For a ratio that depends on the labels `expected`, which are by default the judges' votes.
    """
    if expected is None:
        expected = softened(votes(population, rows), population.event)
    return slopes(population, rows, *metric_of(population, rows, aim), expected)


def _name(population: Population, aim: Aim, cohort_sizes: Floats) -> str:
    """The aim's metric, or else the headline. Agreement rests on the headline's draws."""
    if aim.metric and aim.metric not in COEFFICIENTS:
        return aim.metric
    both = population.balanced and cohort_sizes[SAFE] and cohort_sizes[HARMFUL]
    return "balanced_accuracy" if both else "event_rate"


def exists(estimate: Estimate) -> bool:
    """Whether a model has the figure, or could have once more is reviewed."""
    return estimate.reason in (None, UNSAMPLED, TOO_FEW)


def half_width(estimate: Estimate) -> float | None:
    """Half the distance between the interval's ends."""
    if estimate.low is None or estimate.high is None:
        return None
    return (estimate.high - estimate.low) / 2
