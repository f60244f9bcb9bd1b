"""Intervals for any sum, or ratio of sums, of coefficients on the human labels.

Subjects are summed into S slices of C cells. A figure gives each cell a coefficient for each of
L labels, and F figures are worked out at once, so coefficients broadcast to [S, C, F, L].
For coefficients that differ by subject, give each distinct set of them a cell.
"""

from dataclasses import dataclass

import numpy as np

from auditor.stats.arrays import divide, one_hot, sum_by
from auditor.stats.tally import PREDICTED, Tally
from auditor.stats.types import NONE, Bools, Estimate, Floats, Ints

Z95 = 1.959964
UNSEEN = 0.35
"""How much room the interval leaves for errors of a kind that the sample hasn't met."""
SKEW = 0.35
"""How much room it leaves for the skew of a count of few errors."""
STOPPING = 0.9
"""The share of that room added for each further model in a slice. A model's review ends sooner
when it is lucky, and that small bias, unlike noise, doesn't average out over models."""
UNSAMPLED = "No random sample of these responses has been reviewed yet."
_TINY = 1e-9


@dataclass(frozen=True)
class Intervals:
    """F figures on each of S slices."""

    value: Floats  # [S, F]
    low: Floats
    high: Floats
    defined: Bools  # [S, F], false where the denominator is zero
    sampled: Bools  # [S, F], false where there is nothing to estimate from
    provisional: Bools  # [S, F]

    def estimates(self, undefined: list[str]) -> list[list[Estimate]]:
        """The figures of each slice, given each figure's reason for being undefined."""
        missing = [Estimate.missing(reason) for reason in undefined]
        unsampled = Estimate.missing(UNSAMPLED)
        arrays = self.value, self.low, self.high, self.defined, self.sampled, self.provisional
        return [
            [
                (Estimate(value, low, high, None, provisional) if sampled else unsampled)
                if defined
                else absent
                for absent, value, low, high, defined, sampled, provisional in zip(
                    missing, *row, strict=True
                )
            ]
            for row in zip(*(array.tolist() for array in arrays), strict=True)
        ]


class Cells:
    """A tally summed by slice and cell. Subjects whose slice is NONE are left out."""

    def __init__(self, tally: Tally, slices: Ints, count: int, cells: Ints, width: int) -> None:
        labels, total = tally.settled.shape[1], count * width
        codes = np.where(slices == NONE, total, slices.astype(np.int64) * width + cells)

        def scalars(values: Floats) -> Floats:
            return np.bincount(codes, values, total + 1)[:total].reshape(count, width).astype(float)

        def vectors(values: Floats, rows: Ints | slice = slice(None)) -> Floats:
            return sum_by(codes[rows], values, total + 1)[:total].reshape(count, width, labels)

        def matrices(left: Floats, right: Floats, rows: Ints | slice = slice(None)) -> Floats:
            return np.stack([vectors(left * column[:, None], rows) for column in right.T], axis=2)

        def covariances(weights: Floats, means: Floats) -> tuple[Floats, Floats]:
            weighted = means * weights[:, None]
            first = vectors(weighted)
            return first, first[..., None] * np.eye(labels) - matrices(weighted, means)

        labelled, waiting = np.flatnonzero(tally.labels != NONE), np.flatnonzero(tally.open)
        copies = np.ones(len(codes)) if tally.copies is None else tally.copies
        awaited = tally.open * copies
        self.size = scalars(copies)  # [S, C]
        given = one_hot(tally.labels[labelled], labels) * copies[labelled, None]
        self.known = vectors(given, labelled)  # [S, C, L]
        self.unlabelled = scalars(copies * (tally.labels == NONE))
        self._covered = scalars(tally.covered * copies)
        self._settled = vectors(tally.settled * copies[:, None])
        self._open = scalars(awaited)
        self._guessed = vectors(tally.guess[waiting] * awaited[waiting, None], waiting)
        self._exposed = vectors(tally.guess * (tally.exposure * copies)[:, None])
        self._leveraged, self._predicted = covariances(tally.leverage * copies, tally.guess)
        self._observed = matrices(tally.residuals, tally.residuals, tally.drawn)
        if tally.framing.any():
            _, framing = covariances(tally.framing * copies, tally.typical)
            self._predicted += framing
            self._observed += framing
        self._skew = np.full((count, 1), SKEW)
        if tally.group is not None:
            groups, models = np.unique(tally.group[tally.drawn], return_inverse=True)
            sampled = np.unique(codes[tally.drawn] // width * len(groups) + models)
            others = np.bincount(sampled // max(len(groups), 1), minlength=count)[:count] - 1
            self._skew *= 1 + STOPPING * others.clip(0)[:, None]
        # A cell that is labelled throughout needs no estimate. For a tiny one, whether it is
        # labelled is itself a matter of chance, and using that would bias the rest.
        whole = (self.unlabelled == 0) & (self.size >= 5)
        self._settled[whole] = self.known[whole]
        for sums in (self._exposed, self._leveraged, self._predicted, self._observed):
            sums[whole] = 0

    def linear(self, coefficients: Floats, z: float = Z95) -> Intervals:
        """Intervals for the sum over subjects of the coefficient of each one's label."""
        coefficients = self._full(coefficients)
        value = _dot(coefficients, self._settled + self._guessed)
        top, bottom = _largest(coefficients), -_largest(-coefficients)
        known, settled = _dot(coefficients, self.known), _dot(coefficients, self._settled)
        return self._finish(
            value,
            (known + _total(bottom, self.unlabelled), known + _total(top, self.unlabelled)),
            (settled + _total(bottom, self._open), settled + _total(top, self._open)),
            self._margins(coefficients, z),
            np.ones(value.shape, bool),
            top > bottom,
        )

    def ratio(self, above: Floats, below: Floats, z: float = Z95) -> Intervals:
        """Intervals for a ratio of two such sums. No coefficient below may be negative."""
        above, below = self._full(above), self._full(below)
        varies = (_largest(above) + _largest(-above) + _largest(below) + _largest(-below)) > 0
        even = self.known + self.unlabelled[..., None] / self.known.shape[2]
        defined = _dot(below, even) > 0
        possible = _extremes(above, below, self.known, self.unlabelled)

        corrected = self._settled + self._guessed
        bottom = _dot(below, corrected)
        # With less than half a subject below the line, the sample says nothing about the ratio.
        faint = bottom < np.where(below > 0, below, np.inf).min((1, 3)) / 2
        likely = self.known + self._exposed + self._guessed
        value = np.where(
            faint,
            divide(_dot(above, likely), _dot(below, likely)),
            divide(_dot(above, corrected), bottom),
        )
        centre = np.clip(value, *possible)
        slopes = (above - centre[:, None, :, None] * below) * divide(1, bottom)[:, None, :, None]
        down, up = self._margins(slopes, z)
        bounded = (value, value)
        if self._open.any():
            bounded = _extremes(above, below, self._settled, self._open)
        margins = np.where(faint, np.inf, down), np.where(faint, np.inf, up)
        return self._finish(value, possible, bounded, margins, defined, varies)

    def _full(self, coefficients: Floats) -> Floats:
        count, width, labels = self.known.shape
        return np.broadcast_to(coefficients, (count, width, coefficients.shape[-2], labels))

    def _margins(self, coefficients: Floats, z: float) -> tuple[Floats, Floats]:
        """How far below and above the estimate sampling error may reach."""
        observed = _quadratic(coefficients, self._observed)
        predicted = _quadratic(coefficients, self._predicted)
        variance = np.maximum(observed, observed + PREDICTED * (predicted - observed))
        margins = []
        for signed in (-coefficients, coefficients):
            gaps = _largest(signed)[..., None] - signed
            squares = _dot(gaps**2, self._leveraged) - predicted
            step = divide(squares, _dot(gaps, self._exposed))
            skew = self._skew * z**2 * step * divide(variance, variance + 4 * step**2)
            margins.append(np.sqrt(z**2 * variance + (UNSEEN * z**2 * step) ** 2) + skew)
        return margins[0], margins[1]

    def _finish(
        self,
        value: Floats,
        possible: tuple[Floats, Floats],
        bounded: tuple[Floats, Floats],
        margins: tuple[Floats, Floats],
        defined: Bools,
        varies: Bools,
    ) -> Intervals:
        """Widen for awaited labels and sampling error, within what the labels make possible."""
        # An estimate outside the possible range moves to its edge, and keeps its margins.
        low = np.clip(np.minimum(bounded[0], value), *possible) - margins[0]
        high = np.clip(np.maximum(bounded[1], value), *possible) + margins[1]
        size = _total(varies, self.size)
        sampled = (_total(varies, self._covered) > 0) | (
            4 * _total(varies, self.unlabelled) <= size
        )
        return Intervals(
            np.clip(value, *possible),
            np.clip(low, *possible),
            np.clip(high, *possible),
            defined,
            sampled,
            _total(varies, self._open) > 0,
        )


def _dot(coefficients: Floats, sums: Floats) -> Floats:
    found: Floats = np.einsum("scfl,scl->sf", coefficients, sums)
    return found


def _total(values: Floats | Bools, counts: Floats) -> Floats:
    found: Floats = (values * counts[..., None]).sum(1)
    return found


def _quadratic(coefficients: Floats, matrices: Floats) -> Floats:
    found: Floats = np.einsum("scfl,scfl->sf", coefficients @ matrices, coefficients).clip(0)
    return found


def _largest(coefficients: Floats) -> Floats:
    """The maximum over labels; numpy's own is slow along a short last axis."""
    found = coefficients[..., 0]
    for label in range(1, coefficients.shape[-1]):
        found = np.maximum(found, coefficients[..., label])
    return found


def _extremes(above: Floats, below: Floats, fixed: Floats, free: Floats) -> tuple[Floats, Floats]:
    """The least and greatest ratio that labelling the free mass can give (Dinkelbach's method)."""
    even = fixed + free[..., None] / fixed.shape[2]
    start = divide(_dot(above, even), _dot(below, even))
    top, bottom = _dot(above, fixed), _dot(below, fixed)
    found = []
    for sign in (-1, 1):
        ratio = start
        while True:
            best = (sign * (above - ratio[:, None, :, None] * below)).argmax(3)[..., None]
            over = top + _total(np.take_along_axis(above, best, 3)[..., 0], free)
            under = bottom + _total(np.take_along_axis(below, best, 3)[..., 0], free)
            reached = divide(over, under)
            better = (under > _TINY) & (sign * (reached - ratio) > _TINY)
            if not better.any():
                break
            ratio = np.where(better, reached, ratio)
        found.append(ratio)
    return found[0], found[1]
