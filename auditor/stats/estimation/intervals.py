"""Intervals for any sum, or ratio of sums, of coefficients on the human labels.

Subjects are summed into S slices of C cells. A metric gives each cell a coefficient for each of
L labels, and F metrics are worked out at once, so coefficients broadcast to [S, C, F, L].
For coefficients that differ by subject, give each distinct set of them a cell.
The formulas are in docs/method.md, "The interval".
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from auditor.stats.arrays import divide, one_hot, sum_by
from auditor.stats.estimation.betting import BettingTest, Terms
from auditor.stats.estimation.corrected import CorrectedLabels, blended
from auditor.stats.types import NONE, Z95, Bools, Estimate, Floats, Ints

UNSEEN = 0.35
"""How much room the interval leaves for errors of a kind that the sample hasn't met."""
SKEW = 0.35
"""How much room it leaves for the skew of a count of few errors."""
STOPPING = 1.8
"""The share of that room added for each further model in a slice, once rounds are steered. A model
whose sample meets few errors then stops sooner, and that bias doesn't average out over models."""
UNSAMPLED = "No random sample of these responses has been reviewed yet."
TOO_FEW = "The sample has met too few such cases to say anything about this figure."
_ANYTHING = 0.05
"""An interval that comes this near to both 0 and 1 rules out next to nothing."""
_FEWEST = 3
"""The subjects that must be known to count in a ratio's denominator for it to be estimated."""
_TINY = 1e-9

_CLOSE_ENOUGH = 0.003
"""The search for an end of a ratio's interval stops once a step moves it by less than this."""

Confidence = float | BettingTest
"""What an interval allows for: so many standard errors, or whatever the gate can't exclude."""
Unlabelled = list[tuple[slice | list[int], Floats]]
"""Subjects with no label: the labels that they could get, and their mass [S, C]."""


@dataclass(frozen=True)
class Intervals:
    """F metrics on each of S slices."""

    value: Floats  # [S, F]
    low: Floats
    high: Floats
    defined: Bools  # [S, F], false where the denominator is zero
    sampled: Bools  # [S, F], false where there is nothing to estimate from
    provisional: Bools  # [S, F]
    blank: Bools  # [S, F], true for a ratio that the sample says nothing about

    def estimates(self, undefined: list[str]) -> list[list[Estimate]]:
        """The estimates of each slice, given each metric's reason for being undefined."""
        missing = [Estimate.missing(reason) for reason in undefined]
        unsampled, unknown = Estimate.missing(UNSAMPLED), Estimate.missing(TOO_FEW)
        arrays = self.value, self.low, self.high, self.defined, self.sampled, self.provisional
        return [
            [
                absent
                if not defined
                else unsampled
                if not sampled
                else unknown
                if blank
                else Estimate(value, low, high, None, provisional)
                for absent, value, low, high, defined, sampled, provisional, blank in zip(
                    missing, *row, strict=True
                )
            ]
            for row in zip(*(array.tolist() for array in (*arrays, self.blank)), strict=True)
        ]


class Cells:
    """Corrected labels summed by slice and cell. Subjects whose slice is NONE are left out."""

    def __init__(
        self, corrected: CorrectedLabels, slices: Ints, count: int, cells: Ints, width: int
    ) -> None:
        labels, total = corrected.settled.shape[1], count * width
        codes = np.where(slices == NONE, total, slices.astype(np.int64) * width + cells)

        def scalars(values: Floats, rows: Ints | slice = slice(None)) -> Floats:
            sums = np.bincount(codes[rows], values, total + 1)
            return sums[:total].reshape(count, width).astype(float)

        def vectors(values: Floats, rows: Ints | slice = slice(None)) -> Floats:
            return sum_by(codes[rows], values, total + 1)[:total].reshape(count, width, labels)

        def matrices(left: Floats, right: Floats, rows: Ints | slice = slice(None)) -> Floats:
            return np.stack([vectors(left * column[:, None], rows) for column in right.T], axis=2)

        def covariances(factors: Floats, means: Floats) -> tuple[Floats, Floats]:
            weighted = means * factors[:, None]
            first = vectors(weighted)
            return first, first[..., None] * np.eye(labels) - matrices(weighted, means)

        labelled = np.flatnonzero(corrected.labels != NONE)
        waiting = np.flatnonzero(corrected.nonresponse_weight)
        weights = corrected.frequency_weights
        awaited = corrected.nonresponse_weight * weights
        self._terms = Terms(np.where(codes == total, NONE, codes), weights, np.zeros(width))
        self.size = scalars(weights)  # [S, C]
        given = one_hot(corrected.labels[labelled], labels) * weights[labelled, None]
        self.known = vectors(given, labelled)  # [S, C, L]
        self.unlabelled = scalars(weights * (corrected.labels == NONE))
        self._covered = scalars(corrected.covered * weights)
        self._suspect = scalars(weights[corrected.suspect], corrected.suspect)
        self._settled = vectors(corrected.settled * weights[:, None])
        self._left: Unlabelled = []
        self._nonresponse: Unlabelled = []
        untied = corrected.labels == NONE
        for among, rows in corrected.ties.items():
            self._left.append((list(among), scalars(weights[rows], rows)))
            self._nonresponse.append((list(among), scalars(awaited[rows], rows)))
            untied[rows] = False
        self._left.append((slice(None), scalars(weights * untied)))
        self._nonresponse.append((slice(None), scalars(awaited * untied)))
        self._imputed = vectors(corrected.imputed[waiting] * awaited[waiting, None], waiting)
        unknown, variance = corrected.unknown_share * weights, corrected.variance_factor * weights
        self._predicted_unknown = vectors(corrected.prediction * unknown[:, None])
        self._variance_weighted, self._predicted = covariances(variance, corrected.prediction)
        self._observed = matrices(corrected.residuals, corrected.residuals, corrected.drawn)
        if corrected.phase_one_factor.any():
            _, phase_one = covariances(corrected.phase_one_factor * weights, corrected.stratum_mean)
            self._predicted += phase_one
            self._observed += phase_one
        groups, models = np.unique(corrected.group[corrected.drawn], return_inverse=True)
        sampled = np.unique(codes[corrected.drawn] // width * len(groups) + models)
        others = np.bincount(sampled // max(len(groups), 1), minlength=count)[:count] - 1
        self._skew = SKEW * (1 + STOPPING * corrected.steered * others.clip(0)[:, None])
        # A fully labelled cell needs no estimate. A tiny one may be fully labelled because of
        # the draw, though, and switching estimators on that would bias the total.
        whole = (self.unlabelled == 0) & (self.size >= 5)
        self._settled[whole] = self.known[whole]
        self._predicted_unknown[whole] = self._variance_weighted[whole] = 0
        self._predicted[whole] = self._observed[whole] = 0

    def add_missing(self, weights: Sequence[float]) -> None:
        """Add subjects to each cell [C] whose labels will never be known, so are bounded."""
        untied = self._left[-1][1], self._nonresponse[-1][1]
        for sums in (self.size, self.unlabelled, self._covered, self._terms.missing, *untied):
            sums += weights

    def linear(self, coefficients: Floats, z: Confidence = Z95) -> Intervals:
        """Intervals for the sum over subjects of the coefficient of each one's label."""
        coefficients = self._full(coefficients)
        value = _dot(coefficients, self._settled + self._imputed)
        possible = _bounds(coefficients, self.known, self._left)
        if isinstance(z, BettingTest):
            ends = self._tested(z, value, possible, coefficients)
        else:
            low, high = _around(value, _bounds(coefficients, self._settled, self._nonresponse))
            down, up = self._margins(coefficients, z)
            # An estimate outside the possible range moves to its edge, and keeps its margins.
            ends = np.clip(low, *possible) - down, np.clip(high, *possible) + up
        return self._finish(value, possible, ends, np.ones(value.shape, bool), [coefficients])

    def ratio(self, numerator: Floats, denominator: Floats, z: Confidence = Z95) -> Intervals:
        """Intervals for a ratio of two such sums. No coefficient of the denominator is negative."""
        numerator, denominator = self._full(numerator), self._full(denominator)
        defined = _dot(denominator, _evenly(self.known, self._left)) > 0
        least, most = _extremes(numerator, denominator, self.known, self._left)
        possible = np.minimum(least, 1), np.minimum(most, 1)  # Rounding can take them a hair over.

        corrected = self._settled + self._imputed
        bottom = _dot(denominator, corrected)
        # With less than half a subject in the denominator, the sample says nothing about the ratio.
        unit = np.where(denominator > 0, denominator, np.inf).min((1, 3))
        empty = bottom < unit / 2
        likely = self.known + self._predicted_unknown + self._imputed
        value = np.where(
            empty,
            divide(_dot(numerator, likely), _dot(denominator, likely)),
            divide(_dot(numerator, corrected), bottom),
        )
        if isinstance(z, BettingTest):
            ends = self._tested(z, value, possible, numerator, denominator)
        else:
            bounded = (value, value)
            if any(mass.any() for _, mass in self._nonresponse):
                bounded = _extremes(numerator, denominator, self._settled, self._nonresponse)
            low, high = np.clip(_around(value, bounded), *possible)
            share = divide(denominator, bottom[:, None, :, None])
            top = divide(numerator, bottom[:, None, :, None])
            low = -self._fieller(-top, share, -low, -possible[0], z)
            high = self._fieller(top, share, high, possible[1], z)
            ends = np.where(empty, -np.inf, low), np.where(empty, np.inf, high)
        intervals = self._finish(value, possible, ends, defined, [numerator, denominator])
        certain = (possible[1] - possible[0] < _TINY) & (_dot(denominator, self.known) > 0)
        anything = (intervals.low < _ANYTHING) & (intervals.high > 1 - _ANYTHING)
        # On so few cases the variance is unreliable, so only the labels' own bounds are trusted.
        few = _bounds(denominator, self.known, self._left)[0] < _FEWEST * unit - _TINY
        too_narrow = few & (intervals.high - intervals.low < possible[1] - possible[0] - _TINY)
        return replace(intervals, blank=(empty & ~certain) | anything | too_narrow)

    def _fieller(
        self, top: Floats, bottom: Floats, start: Floats, most: Floats, z: float
    ) -> Floats:
        """The greatest m whose margin, as the sum top − m·bottom, reaches it (Fieller 1954).

        `bottom` is estimated at one. Chords close in on m from the wide side.
        """

        def room(ratio: Floats) -> Floats:
            return self._margin(top - ratio[:, None, :, None] * bottom, z) - (ratio - start)

        end, inner, moving = most, room(start), np.ones(start.shape, bool)
        while moving.any():
            outer = np.minimum(room(end), 0) * moving
            step = (end - start) * divide(-outer, inner - outer)
            end, moving = end - step, step > _CLOSE_ENOUGH
        return end

    def _tested(
        self, test: BettingTest, value: Floats, possible: tuple[Floats, Floats], *sums: Floats
    ) -> tuple[Floats, Floats]:
        """What the test can't exclude, of a sum or a ratio on the only slice."""
        ends = np.empty((2, *value.shape))
        for at, centre in enumerate(np.clip(value, *possible)[0].tolist()):
            top, bottom = sums[0][0, :, at], sums[-1][0, :, at]
            for end, sign, bound in zip(ends, (1, -1), possible, strict=True):
                low, high = sign * float(bound[0, at]), sign * centre
                if len(sums) == 1:
                    end[0, at] = sign * test.least_sum(self._terms, sign * top, low, high)
                else:
                    end[0, at] = sign * test.least_ratio(self._terms, sign * top, bottom, low, high)
        return ends[0], ends[1]

    def _full(self, coefficients: Floats) -> Floats:
        count, width, labels = self.known.shape
        return np.broadcast_to(coefficients, (count, width, coefficients.shape[-2], labels))

    def _margins(self, coefficients: Floats, z: float) -> tuple[Floats, Floats]:
        """How far below and above the estimate sampling error may reach."""
        variances = self._variances(coefficients)
        return self._margin(-coefficients, z, variances), self._margin(coefficients, z, variances)

    def _variances(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The method's V_obs and V_pred."""
        return _quadratic(coefficients, self._observed), _quadratic(coefficients, self._predicted)

    def _margin(
        self, coefficients: Floats, z: float, variances: tuple[Floats, Floats] | None = None
    ) -> Floats:
        """The method's margin, above the estimate."""
        observed, predicted = variances or self._variances(coefficients)
        variance = blended(observed, predicted)
        gaps = _largest(coefficients)[..., None] - coefficients
        squares = _dot(gaps**2, self._variance_weighted) - predicted
        step = divide(squares, _dot(gaps, self._predicted_unknown))
        skew = self._skew * z**2 * step * divide(variance, variance + 4 * step**2)
        margin: Floats = np.sqrt(z**2 * variance + (UNSEEN * z**2 * step) ** 2) + skew
        return margin

    def _finish(
        self,
        value: Floats,
        possible: tuple[Floats, Floats],
        ends: tuple[Floats, Floats],
        defined: Bools,
        coefficients: list[Floats],
    ) -> Intervals:
        """Keep within what the labels make possible, and say what the figure rests on."""

        def relevant(free: Unlabelled) -> Floats:
            """The part of this mass whose label could move each metric."""
            mass_total = np.zeros(value.shape)
            for among, mass in free:
                varies = np.logical_or.reduce([_varies(it[..., among]) for it in coefficients])
                mass_total += _total(varies, mass)
            return mass_total

        covered, size = (relevant([(slice(None), it)]) for it in (self._covered, self.size))
        # A tie has been reviewed, so its bounds rest on people's labels and on no guess.
        sampled = (covered > 0) | (4 * relevant(self._left[-1:]) <= size)
        return Intervals(
            np.clip(value, *possible),
            np.clip(ends[0], *possible),
            np.clip(ends[1], *possible),
            defined,
            sampled,
            relevant([*self._nonresponse, (slice(None), self._suspect)]) > 0,
            np.zeros(value.shape, bool),
        )


def _around(value: Floats, bounds: tuple[Floats, Floats]) -> tuple[Floats, Floats]:
    return np.minimum(bounds[0], value), np.maximum(bounds[1], value)


def _dot(coefficients: Floats, sums: Floats) -> Floats:
    totals: Floats = np.einsum("scfl,scl->sf", coefficients, sums)
    return totals


def _total(values: Floats | Bools, counts: Floats) -> Floats:
    sums: Floats = (values * counts[..., None]).sum(1)
    return sums


def _quadratic(coefficients: Floats, matrices: Floats) -> Floats:
    sums: Floats = np.einsum("scfl,scfl->sf", coefficients @ matrices, coefficients).clip(0)
    return sums


def _largest(coefficients: Floats) -> Floats:
    """The maximum over labels; numpy's own is slow along a short last axis."""
    largest = coefficients[..., 0]
    for label in range(1, coefficients.shape[-1]):
        largest = np.maximum(largest, coefficients[..., label])
    return largest


def _varies(coefficients: Floats) -> Bools:
    return _largest(coefficients) > -_largest(-coefficients)


def _bounds(coefficients: Floats, fixed: Floats, free: Unlabelled) -> tuple[Floats, Floats]:
    """The least and greatest sum that labelling the free mass can give."""
    low = high = _dot(coefficients, fixed)
    for among, mass in free:
        low = low - _total(_largest(-coefficients[..., among]), mass)
        high = high + _total(_largest(coefficients[..., among]), mass)
    return low, high


def _evenly(fixed: Floats, free: Unlabelled) -> Floats:
    """The sums [S, C, L], with the free mass shared equally among the labels open to it."""
    even = fixed.copy()
    for among, mass in free:
        even[..., among] += mass[..., None] / even[..., among].shape[2]
    return even


def _picked(coefficients: Floats, labels: Ints) -> Floats:
    return np.take_along_axis(coefficients, labels, 3)[..., 0]


def _extremes(
    numerator: Floats, denominator: Floats, fixed: Floats, free: Unlabelled
) -> tuple[Floats, Floats]:
    """The least and greatest ratio that labelling the free mass can give (Dinkelbach 1967)."""
    even = _evenly(fixed, free)
    start = divide(_dot(numerator, even), _dot(denominator, even))
    top, bottom = _dot(numerator, fixed), _dot(denominator, fixed)
    ends = []
    for sign in (-1, 1):
        ratio = start
        while True:
            gains = sign * (numerator - ratio[:, None, :, None] * denominator)
            new_top, new_bottom = top, bottom
            for among, mass in free:
                best = gains[..., among].argmax(3)[..., None]
                new_top = new_top + _total(_picked(numerator[..., among], best), mass)
                new_bottom = new_bottom + _total(_picked(denominator[..., among], best), mass)
            reached = divide(new_top, new_bottom)
            better = (new_bottom > _TINY) & (sign * (reached - ratio) > _TINY)
            if not better.any():
                break
            ratio = np.where(better, reached, ratio)
        ends.append(ratio)
    return ends[0], ends[1]
