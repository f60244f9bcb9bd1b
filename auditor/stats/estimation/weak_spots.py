"""The groups of subjects in which a judge is wrong clearly more often than in the rest.

The test is in docs/method.md, "Weak spots".
"""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from auditor.stats.arrays import divide, one_hot, renumbered
from auditor.stats.estimation.corrected import CorrectedLabels, blended
from auditor.stats.types import NONE, Bools, Floats, Ints

FALSE_FINDS = 0.1
"""With errors at random, the greatest share of audits that may show a weak spot of any judge."""
FEWEST_LABELS, FEWEST_ERRORS = 5, 3
"""To be tested, a group and the rest each need so many labels. To count, it needs the errors."""


class Subgroup(NamedTuple):
    column: int
    code: int


class _Sums(NamedTuple):
    """Totals over the subjects of each group."""

    size: Floats
    labels: Floats
    seen: Floats  # errors among the labels
    errors: Floats  # estimated
    observed: Floats  # the method's V_obs, of `errors`
    predicted: Floats  # its V_pred

    def rest(self) -> "_Sums":
        """For each group, the totals of all the others."""
        return _Sums(*(sums.sum() - sums for sums in self))

    @property
    def rate(self) -> Floats:
        possible = self.seen, self.seen + self.size - self.labels
        return divide(np.clip(self.errors, *possible), self.size)

    def effective_size(self, pooled: Floats, design_effect: Floats) -> Floats:
        """The size of a plain random sample of prompts like these that would say as much."""
        variance = blended(self.observed, self.predicted)
        rate = (self.rate + pooled) / 2  # A rate of 0 or 1 would have no variance to compare with.
        from_draws = divide(variance, self.size**2 * rate * (1 - rate))
        return divide(1, from_draws + divide(design_effect, self.size))


def find_weak_spots(
    corrected: CorrectedLabels,
    verdicts: Ints,
    among: Bools,
    units: Ints,
    columns: Sequence[Ints],
    judges: int = 1,
) -> list[Subgroup]:
    """Search the groups that each of `columns` [N] makes of the subjects `among`.

    Args:
        verdicts: [N], one judge's.
        units: [N], dense codes shared by the subjects whose errors may go together.
        judges: How many judges are searched, and so share `FALSE_FINDS`.
    """
    rows = np.flatnonzero(among & (verdicts != NONE))
    if not len(rows):
        return []
    each = _by_subject(corrected, verdicts, rows)
    unit = renumbered(units[rows])
    scores, tested = {}, 0
    for column, codes in enumerate(columns):
        group = codes[rows].astype(np.int64) + 1  # Group 0 is those with no value.
        inside = _by_group(each, group)
        outside = inside.rest()
        testable = np.minimum(inside.labels, outside.labels) >= FEWEST_LABELS
        testable[0] = False
        tested += int(testable.sum())
        worse = testable & (inside.seen >= FEWEST_ERRORS) & (inside.rate > outside.rate)
        if worse.any():
            effects = _design_effects(each.errors - inside.rate[group], inside, group, unit)
            score = _score(inside, outside, *effects)
            scores.update(
                {Subgroup(column, at - 1): score[at] for at in np.where(worse)[0].tolist()}
            )
    bar = NormalDist().inv_cdf(1 - FALSE_FINDS / (judges * max(tested, 1)))
    return [found for found, score in scores.items() if score > bar]


def _by_subject(corrected: CorrectedLabels, verdicts: Ints, rows: Ints) -> _Sums:
    said = one_hot(verdicts, corrected.settled.shape[1])

    def right(values: Floats) -> Floats:
        """The part of each subject's vector that lies on the judge's verdict."""
        part: Floats = values[rows, verdicts[rows]]
        return part

    prediction, stratum = right(corrected.prediction), right(corrected.stratum_mean)
    # An awaited label could fall either way.
    other = corrected.nonresponse_weight[rows] ** 2 / 4
    other += corrected.phase_one_factor[rows] * stratum * (1 - stratum)
    residuals = (corrected.residuals * said[corrected.drawn]).sum(1)
    labelled = corrected.labels[rows] != NONE
    return _Sums(
        size=np.ones(len(rows)),
        labels=labelled.astype(float),
        seen=(labelled & (corrected.labels != verdicts)[rows]).astype(float),
        errors=1 - right(corrected.values),
        observed=np.bincount(corrected.drawn, residuals**2, len(verdicts))[rows] + other,
        predicted=corrected.variance_factor[rows] * prediction * (1 - prediction) + other,
    )


def _by_group(each: _Sums, group: Ints) -> _Sums:
    sums = _Sums(*(np.bincount(group, values).astype(float) for values in each))
    whole = (sums.labels == sums.size) & (sums.size >= FEWEST_LABELS)  # It needs no estimate.
    return sums._replace(
        errors=np.where(whole, sums.seen, sums.errors),
        observed=sums.observed * ~whole,
        predicted=sums.predicted * ~whole,
    )


def _design_effects(
    residuals: Floats, inside: _Sums, group: Ints, unit: Ints
) -> tuple[Floats, Floats]:
    """For each group and its rest, how much errors that come by the unit add to the variance.

    It is 1 + ρ(m − 1), for units of m subjects whose errors have the correlation ρ (Kish 1965).
    """
    unit_size = np.bincount(unit)[unit]
    pairs, spread = (unit_size - 1).sum(), (inside.size * inside.rate * (1 - inside.rate)).sum()
    if not pairs or not spread:
        return np.ones(len(inside.size)), np.ones(len(inside.size))
    covariance = ((np.bincount(unit, residuals) ** 2).sum() - (residuals**2).sum()) / pairs
    correlation = np.clip(covariance * len(unit) / spread, 0, 1)
    cell = renumbered(unit * len(inside.size) + group)
    within = np.bincount(group, np.bincount(cell)[cell])
    without = unit_size.sum() - 2 * np.bincount(group, unit_size) + within
    return (
        1 + correlation * (divide(within, inside.size) - 1),
        1 + correlation * (divide(without, len(unit) - inside.size) - 1),
    )


def _score(inside: _Sums, outside: _Sums, effect: Floats, rest_effect: Floats) -> Floats:
    """The root of the likelihood ratio for two proportions, with a continuity correction."""
    overall = np.full(len(effect), inside.rate @ inside.size / inside.size.sum())
    n, m = inside.effective_size(overall, effect), outside.effective_size(overall, rest_effect)
    pooled = divide(n * inside.rate + m * outside.rate, n + m)
    high = np.maximum(inside.rate - divide(0.5, n), pooled)
    low = np.minimum(outside.rate + divide(0.5, m), pooled)
    root: Floats = np.sqrt(2 * (n * _divergence(high, pooled) + m * _divergence(low, pooled)))
    return root


def _divergence(rate: Floats, other: Floats) -> Floats:
    a, b = np.clip([rate, other], 1e-12, 1 - 1e-12)
    divergence: Floats = (a * np.log(a / b) + (1 - a) * np.log((1 - a) / (1 - b))).clip(0)
    return divergence
