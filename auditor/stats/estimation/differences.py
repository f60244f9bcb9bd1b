"""Sums and differences of audited metrics."""

from math import hypot

import numpy as np

from auditor.stats.arrays import divide
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.estimation.intervals import Cells
from auditor.stats.estimation.metrics import (
    Formula,
    audited_formulas,
    cohort_sizes,
    evaluate,
    judge_formulas,
)
from auditor.stats.metric_definitions import JUDGE_RATES
from auditor.stats.types import NONE, Estimate, Ints, Population

_EXACT = 1e-9


def difference(
    first: Estimate, second: Estimate, related: bool = False, label_step: float = 0
) -> Estimate:
    """The first less the second.

    Margins of separate samples combine in quadrature (Newcombe 1998). They add up where the
    samples are `related`, or where they allow for awaited labels, which may all fall one way.
    Near a full review the error is a few whole labels and quadrature falls short, so each margin
    gains half of the `label_step`: the most that one label moves either metric.
    """
    if not first.numbers or not second.numbers:
        return second if first.numbers else first
    (a, a_low, a_high), (b, b_low, b_high) = first.numbers, second.numbers
    value, provisional = a - b, first.provisional or second.provisional
    down, up = (
        sum(margins) if related or provisional else hypot(*margins)
        for margins in ((a - a_low, b_high - b), (a_high - a, b - b_low))
    )
    if label_step:
        down = min(down + label_step / 2 * (down > _EXACT), value + 1)
        up = min(up + label_step / 2 * (up > _EXACT), 1 - value)
    return Estimate(value, value - down, value + up, None, provisional)


def label_steps(
    population: Population, corrected: CorrectedLabels, slices: Ints, count: int
) -> list[dict[str, float]]:
    """In each slice, about the most that one outstanding label moves each audited metric."""
    sizes = cohort_sizes(population, slices, count)
    left = cohort_sizes(population, np.where(corrected.labels == NONE, slices, NONE), count)
    shape, steps = (*sizes.shape, len(population.event)), {}
    for name, formula in audited_formulas(population, sizes).items():
        numerator = np.broadcast_to(formula.numerator, shape)
        denominator = np.broadcast_to(formula.denominator, shape)
        swing = np.maximum(np.ptp(numerator, axis=2), np.ptp(denominator, axis=2))
        total = denominator[:, 0, 0] if formula.is_linear else (denominator.mean(2) * sizes).sum(1)
        steps[name] = divide((swing * (left > 0)).max(1), total).tolist()
    return [{name: by_slice[at] for name, by_slice in steps.items()} for at in range(count)]


def mean(first: Estimate, second: Estimate, related: bool) -> Estimate:
    """The mean of two estimates, whose margins combine as in `difference`."""
    return _scaled(difference(first, _scaled(second, -1), related), 0.5)


def _scaled(estimate: Estimate, factor: float) -> Estimate:
    if not estimate.numbers:
        return estimate
    value, *ends = (factor * number for number in estimate.numbers)
    return Estimate(value, min(ends), max(ends), None, estimate.provisional)


def judge_gaps(
    population: Population,
    corrected: CorrectedLabels,
    slices: Ints,
    count: int,
    first: int,
    second: int,
) -> list[dict[str, Estimate]]:
    """The first judge's error rates less the second's, where both gave a verdict.

    Both are checked against the same labels, so responses that they agree on add no variance.
    """
    width = len(population.event)
    one, other = population.verdicts[:, [first, second]].astype(np.int64).T
    shared = np.where((one == NONE) | (other == NONE), NONE, slices)
    # Where they agree the verdict doesn't matter, and one large cell is better than many small.
    verdict_pair = np.where(one == other, 0, one * width + other)
    cells = Cells(corrected, shared, count, verdict_pair, width**2)
    formulas = judge_formulas(population, cells.size.reshape(count, width, width).sum(2))

    def gap(rate: Formula) -> Formula:
        numerator = (rate.numerator[:, None] - rate.numerator[None]).reshape(width**2, width)
        return Formula(numerator, rate.common_denominator, rate.undefined)

    return evaluate(cells, {name: gap(formulas[name]) for name in JUDGE_RATES})
