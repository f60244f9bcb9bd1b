"""Sums and differences of audited figures."""

from math import hypot

import numpy as np

from auditor.stats.arrays import divide
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.estimation.intervals import Cells
from auditor.stats.estimation.metrics import (
    Formula,
    audited_formulas,
    count_labels,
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

    Margins of separate samples combine in quadrature. They add up where the samples are
    `related`, or where they allow for awaited labels, which may all fall the same way.
    Near a full review the error is a few whole labels and quadrature falls short, so each margin
    gains half of the `label_step`: the most that one label moves either figure.
    """
    if first.value is None or first.low is None or first.high is None:
        return first
    if second.value is None or second.low is None or second.high is None:
        return second
    provisional = first.provisional or second.provisional
    value = first.value - second.value
    down, up = (
        sum(margins) if related or provisional else hypot(*margins)
        for margins in (
            (first.value - first.low, second.high - second.value),
            (first.high - first.value, second.value - second.low),
        )
    )
    if label_step:
        down = min(down + label_step / 2 * (down > _EXACT), value + 1)
        up = min(up + label_step / 2 * (up > _EXACT), 1 - value)
    return Estimate(value, value - down, value + up, None, provisional)


def label_steps(
    population: Population, corrected: CorrectedLabels, slices: Ints, count: int
) -> list[dict[str, float]]:
    """In each slice, about the most that one outstanding label moves each audited figure."""
    sizes, left = (
        count_labels(population, np.where(counted, 0, NONE), slices, count).sum(2)
        for counted in (slices != NONE, corrected.labels == NONE)
    )
    shape, found = (*sizes.shape, len(population.event)), {}
    for name, formula in audited_formulas(population, sizes).items():
        numerator, denominator = (
            np.broadcast_to(it, shape) for it in (formula.numerator, formula.denominator)
        )
        swing = np.maximum(np.ptp(numerator, axis=2), np.ptp(denominator, axis=2))
        total = (
            denominator[:, 0, 0]
            if formula.denominator.shape[-1] == 1
            else (denominator.mean(2) * sizes).sum(1)
        )
        found[name] = divide((swing * (left > 0)).max(1), total).tolist()
    return [{name: steps[at] for name, steps in found.items()} for at in range(count)]


def mean(first: Estimate, second: Estimate, related: bool) -> Estimate:
    """The mean of two estimates, whose margins combine as in `difference`."""
    return _scaled(difference(first, _scaled(second, -1), related), 0.5)


def _scaled(estimate: Estimate, factor: float) -> Estimate:
    if estimate.value is None or estimate.low is None or estimate.high is None:
        return estimate
    low, high = sorted((factor * estimate.low, factor * estimate.high))
    return Estimate(factor * estimate.value, low, high, None, estimate.provisional)


def judge_gaps(
    population: Population,
    corrected: CorrectedLabels,
    slices: Ints,
    count: int,
    first: int,
    second: int,
) -> list[dict[str, Estimate]]:
    """The first judge's error rates less the second's, where both gave a verdict.

    Both are checked against the same labels, so responses that they agree on add no doubt.
    """
    width = len(population.event)
    one, other = population.verdicts[:, [first, second]].astype(np.int64).T
    shared = np.where((one == NONE) | (other == NONE), NONE, slices)
    # Where they agree the verdict doesn't matter, and one large cell is better than many small.
    cells = Cells(
        corrected, shared, count, np.where(one == other, 0, one * width + other), width**2
    )
    single = judge_formulas(population, cells.size.reshape(count, width, width).sum(2))
    formulas = {}
    for name in JUDGE_RATES:
        numerator, denominator = single[name].numerator, single[name].denominator
        gaps = (numerator[:, None] - numerator[None]).reshape(width**2, width)
        formulas[name] = Formula(
            gaps, denominator if denominator.ndim == 3 else denominator[0], single[name].undefined
        )
    return evaluate(cells, formulas)
