"""Give the estimates of metrics, and of their differences, the interval of `general.py`.

Each function takes every slice's estimates by name, and returns them with `general` set on those
that have such an interval. For any other figure, give its rates to `UnitSums.widen`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from auditor.stats.arrays import divide, firsts, one_hot
from auditor.stats.estimation.general import Rate, Units, UnitSums, scaled
from auditor.stats.estimation.metrics import Metrics
from auditor.stats.estimation.products import twin_weights
from auditor.stats.metric_definitions import METRICS, Metric, Responses, Verdicts
from auditor.stats.types import (
    COHORT_CODES,
    HARMFUL,
    NONE,
    SAFE,
    Bools,
    Estimate,
    Floats,
    Ints,
    Population,
)

Estimates = Sequence[Mapping[str, Estimate]]
RatesByName = dict[str, list[Rate]]


def _figures(names: Iterable[str], rate: Callable[[Metric], Rate | None]) -> RatesByName:
    figures = {}
    for name in names:
        if name in METRICS and not METRICS[name].coefficient:
            parts = [rate(METRICS[part]) for part in METRICS[name].mean_of or [name]]
            if rates := [part for part in parts if part]:
                figures[name] = scaled(rates, 1 / len(parts))
    return figures


def audited_rates(responses: Responses, names: Iterable[str]) -> RatesByName:
    """The rates of those of the named metrics that are about a model."""
    return _figures(names, lambda it: Rate(*it.ratio(responses)) if it.ratio else None)


def judge_rates(event: Bools, verdicts: Ints, names: Iterable[str]) -> RatesByName:
    """The rates of those of the named metrics that are a judge's, given each cell's verdict."""
    is_event = event.astype(float)
    flagged, wrong = is_event[verdicts, None], 1 - np.eye(len(event))[verdicts]
    given = Verdicts(np.ones_like(flagged), flagged, is_event, wrong, np.zeros(0))
    return _figures(names, lambda it: Rate(*it.judge_ratio(given)) if it.judge_ratio else None)


def _by_cohort(population: Population, cohorts: Ints) -> Responses:
    safe, harmful = np.eye(COHORT_CODES)[[SAFE, HARMFUL]][:, cohorts, None]
    return Responses(np.ones_like(safe), safe, harmful, population.event.astype(float), 1)


def _names(estimates: Estimates) -> list[str]:
    return list(dict.fromkeys(name for by_name in estimates for name in by_name))


def of_judge(
    population: Population, units: Units, slices: Ints, judge: int, estimates: Estimates
) -> list[dict[str, Estimate]]:
    """For a judge's rates, and any metric that is the mean of two, where it gave a verdict."""
    verdicts, width = population.verdicts[:, judge], len(population.event)
    judged = np.where(verdicts == NONE, NONE, slices)
    figures = judge_rates(population.event, np.arange(width), _names(estimates))
    return UnitSums(units, judged, len(estimates), verdicts, width).widen(estimates, figures)


def between_judges(
    population: Population, units: Units, slices: Ints, first: int, second: int, gaps: Estimates
) -> list[dict[str, Estimate]]:
    """For the same of the first judge less those of the second, where both gave a verdict."""
    width = len(population.event)
    one, other = population.verdicts[:, [first, second]].astype(np.int64).T
    shared = np.where((one == NONE) | (other == NONE), NONE, slices)
    a, b = (
        judge_rates(population.event, verdicts, _names(gaps))
        for verdicts in np.divmod(np.arange(width**2), width)
    )
    figures = {name: [*a[name], *scaled(b[name], -1)] for name in a}
    return UnitSums(units, shared, len(gaps), one * width + other, width**2).widen(gaps, figures)


def _kappa_slopes(shares: Floats) -> Floats:
    """How kappa moves with each share [verdict, label] (Fleiss, Cohen and Everitt 1969)."""
    verdicts, labels = shares.sum(1), shares.sum(0)
    by_chance = 1 - verdicts @ labels
    lack = divide(1 - np.trace(shares), by_chance)
    return divide(np.eye(len(shares)) - lack * (labels[:, None] + verdicts), by_chance)


def of_kappas(
    population: Population, units: Units, first: Estimate, second: Estimate, gap: Estimate
) -> tuple[Estimate, Estimate, Estimate]:
    """For the population's two judges' kappas and their difference, where both gave a verdict."""
    width = len(population.event)
    one, other = population.verdicts.astype(np.int64).T
    shared = np.where((one == NONE) | (other == NONE), NONE, 0)
    sums = UnitSums(units, shared, 1, one * width + other, width**2)
    shares = sums.shares.reshape(width, width, width)
    a = _kappa_slopes(shares.sum(1)).repeat(width, axis=0)
    b = np.tile(_kappa_slopes(shares.sum(0)), (width, 1))
    return (
        sums.widen_coefficient(first, a, -1, 1),
        sums.widen_coefficient(second, b, -1, 1),
        sums.widen_coefficient(gap, a - b, -2, 2),
    )


def less(figures: RatesByName, second: Floats) -> RatesByName:
    """Each figure on the cells where `second` [C, 1] is 0, less the same where it is 1."""
    return {
        name: [
            Rate(rate.numerator * side, rate.denominator * side, rate.factor * sign)
            for side, sign in ((1 - second, 1), (second, -1))
            for rate in rates
        ]
        for name, rates in figures.items()
    }


def between_models(
    population: Population, units: Units, sides: Ints, gaps: Estimates
) -> list[dict[str, Estimate]]:
    """For audited metrics. `sides` is 2·slice for the first model, and one more for the second."""
    second, cohorts = np.divmod(np.arange(2 * COHORT_CODES), COHORT_CODES)
    rates = audited_rates(_by_cohort(population, cohorts), _names(gaps))
    cells = sides % 2 * COHORT_CODES + population.cohort % COHORT_CODES
    sums = UnitSums(units, sides // 2, len(gaps), cells, len(cohorts))
    return sums.widen(gaps, less(rates, second[:, None].astype(float)))


def of_pairs(
    population: Population, units: Units, slices: Ints, shares: Sequence[Estimate]
) -> list[Estimate]:
    """For pair accuracy. One model's answers to a set of twins count as one yes-or-no label."""
    rows, term, weight = twin_weights(population, slices)
    if not len(rows):
        return list(shares)
    labels, harmful = units.labels[rows], population.cohort[rows] == HARMFUL
    whole = np.bincount(slices[rows], labels == NONE)[slices[rows], None] == 0
    values = np.where(whole, one_hot(labels, len(population.event)), units.values[rows])
    right = (values * (population.event == harmful[:, None])).sum(1)
    sizes, sums = (
        np.bincount(2 * term + harmful, it).reshape(-1, 2) for it in (weight, weight * right)
    )
    both, first = divide(sums, sizes).prod(1), rows[firsts(term)]
    awaited = np.bincount(term, units.awaited[rows].sum(1))[:, None] * np.ones(2)
    pairs = Units(
        units.code[first],
        units.group[first],
        np.full(len(first), NONE),
        np.stack([1 - both, both], 1),
        awaited,
        sizes.prod(1),
        units.frequencies[first],
        units.unseen[first],
    )
    by_unit = UnitSums(pairs, slices[first], len(shares), np.zeros(len(first), int), 1)
    rates = {"": [Rate(np.array([0.0, 1.0]), np.ones(2))]}
    return [it[""] for it in by_unit.widen([{"": share} for share in shares], rates)]


def of_metrics(
    population: Population, units: Units, slices: Ints, metrics: Sequence[Metrics]
) -> list[Metrics]:
    """For the audited metrics, the four cells and the judges' rates."""
    audited = [part.audited | part.cells for part in metrics]
    rates = audited_rates(_by_cohort(population, np.arange(COHORT_CODES)), _names(audited))
    sums = UnitSums(units, slices, len(metrics), population.cohort % COHORT_CODES, COHORT_CODES)
    errors = [
        of_judge(population, units, slices, judge, [part.judges[judge].errors for part in metrics])
        for judge in range(population.verdicts.shape[1])
    ]
    return [
        replace(
            part,
            audited={name: by_name[name] for name in part.audited},
            cells={name: by_name[name] for name in part.cells},
            judges=[
                replace(it, errors=own[at]) for it, own in zip(part.judges, errors, strict=True)
            ],
        )
        for at, (part, by_name) in enumerate(zip(metrics, sums.widen(audited, rates), strict=True))
    ]
