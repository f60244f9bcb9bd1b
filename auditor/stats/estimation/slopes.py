"""What each label adds to a metric, which is what the queue's chances are aimed by."""

import numpy as np

from auditor.stats.arrays import divide, frequency_weights_of, sum_by
from auditor.stats.estimation.metrics import Formula, audited_formulas, judge_formulas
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
    numerator, total = _tables(population, rows, metric, judge, expected, linearised=True)
    return divide(numerator, total).take(_cells(population, rows, judge), axis=0)


def plain_figure(
    population: Population, rows: Ints, metric: str, judge: int | None, labels: Floats
) -> float:
    """The metric on these rows alone, given their one-hot labels. NaN where they give none."""
    if metric == "pair_accuracy":
        return np.nan  # A sample of responses seldom holds both twins.
    numerator, total = _tables(population, rows, metric, judge, labels, linearised=False)
    top = numerator[_cells(population, rows, judge)] * labels
    return float(top.sum() / total) if total > 0 else np.nan


def _cells(population: Population, rows: Ints, judge: int | None) -> Ints:
    if judge is None:
        return population.cohort[rows] % COHORT_CODES
    cells: Ints = population.verdicts[rows, judge] % (len(population.event) + 1)
    return cells


def _tables(
    population: Population,
    rows: Ints,
    metric: str,
    judge: int | None,
    labels: Floats,
    linearised: bool,
) -> tuple[Floats, float]:
    """The numerator by cell and label, with a last cell of zeros, and the denominator's total."""
    width = len(population.event)
    count = COHORT_CODES if judge is None else width
    cells, weights = _cells(population, rows, judge), frequency_weights_of(population)[rows]
    sizes = np.bincount(cells, weights, count + 1)[None, :count].astype(float)
    formulas = audited_formulas if judge is None else judge_formulas
    formula: Formula = formulas(population, sizes)[metric]
    numerator = np.broadcast_to(formula.numerator, (1, count, width))[0]
    total = float(formula.denominator.sum())
    if not formula.is_linear:
        denominator = np.broadcast_to(formula.denominator, (1, count, width))[0]
        sums = sum_by(cells, labels * weights[:, None], count + 1)[:count]
        total = float((denominator * sums).sum())
        if linearised:
            numerator = numerator - divide((numerator * sums).sum(), total) * denominator
    return np.vstack([numerator, np.zeros(width)]), total
