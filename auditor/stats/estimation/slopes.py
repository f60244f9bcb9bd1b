"""What each label adds to a metric, which is what the queue's chances are aimed by."""

import numpy as np

from auditor.stats.arrays import divide, frequency_weights_of, sum_by
from auditor.stats.estimation.metrics import audited_formulas, judge_formulas
from auditor.stats.estimation.products import pair_slopes
from auditor.stats.types import COHORT_CODES, NONE, Floats, Ints, Population


def slopes(
    population: Population, rows: Ints, metric: str, judge: int | None, expected: Floats
) -> Floats:
    """[rows, L], for the metric on these rows. A ratio is linearised at the `expected` labels."""
    if metric == "pair_accuracy":
        slices = np.full(len(population.ids), NONE)
        slices[rows] = 0
        return pair_slopes(population, slices)[rows]
    numerator, denominator, sums = _tables(population, rows, metric, judge, expected)
    total = (denominator * sums).sum()
    if np.ptp(denominator, axis=1).any():
        numerator = numerator - divide((numerator * sums).sum(), total) * denominator
    return divide(numerator, total).take(_cells(population, rows, judge), axis=0)


def rarity(
    population: Population, rows: Ints, metric: str, judge: int | None, expected: Floats
) -> float:
    """How many times larger the metric's denominator could be than is expected: 1 for a rate."""
    if metric == "pair_accuracy":
        return 1
    _, denominator, sums = _tables(population, rows, metric, judge, expected)
    most = denominator.max(1) @ sums.sum(1)
    return max(round(float(divide(most, (denominator * sums).sum())), 6), 1)


def plain_figure(
    population: Population, rows: Ints, metric: str, judge: int | None, labels: Floats
) -> float:
    """The metric on these rows alone, given their one-hot labels. NaN where they give none."""
    if metric == "pair_accuracy":
        return np.nan  # A sample of responses seldom holds both twins.
    numerator, denominator, sums = _tables(population, rows, metric, judge, labels)
    total = (denominator * sums).sum()
    return float((numerator * sums).sum() / total) if total > 0 else np.nan


def _cells(population: Population, rows: Ints, judge: int | None) -> Ints:
    if judge is None:
        return population.cohort[rows] % COHORT_CODES
    cells: Ints = population.verdicts[rows, judge] % (len(population.event) + 1)
    return cells


def _tables(
    population: Population, rows: Ints, metric: str, judge: int | None, labels: Floats
) -> tuple[Floats, Floats, Floats]:
    """By cell and label: the numerator, the denominator and the sum of the labels.

    The last cell is for responses with no verdict. A fixed total is shared among the others.
    """
    width = len(population.event)
    count = COHORT_CODES if judge is None else width
    cells, weights = _cells(population, rows, judge), frequency_weights_of(population)[rows]
    sizes = np.bincount(cells, weights, count + 1)[None, :count].astype(float)
    formula = (audited_formulas if judge is None else judge_formulas)(population, sizes)[metric]
    each = divide(formula.denominator, sizes.sum()) if formula.is_linear else formula.denominator
    numerator, denominator = np.zeros((2, count + 1, width))
    numerator[None, :count], denominator[None, :count] = formula.numerator, each
    return numerator, denominator, sum_by(cells, labels * weights[:, None], count + 1)
