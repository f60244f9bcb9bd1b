"""The interval on more prompts like these: the audit's own, widened for the sampling of prompts.

A unit is a prompt with its twins and every answer to them. A figure is a weighted sum of rates,
such as a mean or a difference. The formulas are in docs/method.md, "On more prompts like these".
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from auditor.stats.arrays import (
    divide,
    frequency_weights_of,
    one_hot,
    renumbered,
    sum_by,
    unit_codes,
)
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.types import NONE, Z95, Estimate, Floats, Ints, Population


class Rate(NamedTuple):
    """A ratio of two sums that lies from 0 to 1, and the factor that a figure takes it with."""

    numerator: Floats  # broadcasts to [cells, labels]
    denominator: Floats  # likewise: what each subject adds, and never a fixed total
    factor: float = 1.0


def scaled(rates: Sequence[Rate], factor: float) -> list[Rate]:
    return [rate._replace(factor=rate.factor * factor) for rate in rates]


@dataclass(frozen=True)
class Units:
    """Each of N rows' unit, with what is known of its label."""

    code: Ints  # [N]
    group: Ints  # [N], dense codes of models
    labels: Ints  # [N], or NONE
    values: Floats  # [N, L], the corrected labels
    awaited: Floats  # [N, L], the part of `values` that stands in for an awaited label
    weights: Floats  # [N], what one subject of the row counts for
    frequencies: Floats  # [N], how many subjects the row stands for
    unseen: Floats  # [N, 2], others in its unit that were collapsed away: its model's, and all

    @classmethod
    def of(cls, population: Population, corrected: CorrectedLabels) -> "Units":
        """Where `corrected` is weighted, pass the population as it was before."""
        code, frequencies = unit_codes(population), frequency_weights_of(population)
        group = renumbered(population.group)
        unseen = np.zeros((len(code), 2))
        if population.unit_sizes is not None:
            # A row that stands for many has no one unit, so it is on its own.
            code = np.where(frequencies > 1, code.max(initial=0) + 1 + np.arange(len(code)), code)
            for at, key in enumerate((code * (group.max(initial=0) + 1) + group, code)):
                _, unit, seen = np.unique(key, return_inverse=True, return_counts=True)
                unseen[:, at] = population.unit_sizes[:, at] - seen[unit]
        awaited = corrected.nonresponse_weight[:, None] * corrected.imputed
        weights = divide(corrected.frequency_weights, frequencies)
        values = corrected.settled + awaited
        return cls(code, group, corrected.labels, values, awaited, weights, frequencies, unseen)


class UnitSums:
    """Corrected labels summed by slice, cell and unit. Rows whose slice is NONE are left out."""

    def __init__(self, units: Units, slices: Ints, count: int, cells: Ints, width: int) -> None:
        rows = np.flatnonzero(slices != NONE)
        keys = slices[rows].astype(np.int64) * (units.code.max(initial=0) + 1) + units.code[rows]
        order = np.argsort(keys, kind="stable")
        rows, keys = rows[order], keys[order]
        own, labels = slices[rows].astype(np.int64), units.labels[rows]
        codes, size = own * width + cells[rows], units.values.shape[1]
        whole = (np.bincount(codes, labels == NONE, count * width) == 0)[codes]
        values = np.where(whole[:, None], one_hot(labels, size), units.values[rows])
        weights, frequencies = units.weights[rows], units.frequencies[rows]

        def summed(vectors: Floats, factors: Floats) -> Floats:
            sums = sum_by(codes, vectors * (factors * frequencies)[:, None], count * width)
            return sums.reshape(count, width, size)

        # A subject is taken to go wholly with those of its unit that can't be seen.
        together = np.ones(len(rows))
        if units.unseen.any():
            groups = units.group.max() + 1
            models = np.bincount(np.unique(own * groups + units.group[rows]) // groups)[own]
            together = np.minimum(models * (1 + units.unseen[rows, 0]), 1 + units.unseen[rows, 1])
        self._first = summed(values, weights)
        self._second = summed(values, weights**2 * together).clip(0)
        self._third = summed(values, weights**3 * together**2).clip(0)
        self._awaited = summed(units.awaited[rows], weights)

        # Only rows that share a unit have products with one another.
        same = keys[1:] == keys[:-1]
        shared = np.flatnonzero(np.append(same, False) | np.append(False, same))[: len(keys)]
        self._starts = np.flatnonzero(np.diff(keys[shared], prepend=-1))
        self._slices = own[shared][self._starts]
        self._codes, self._weights = codes[shared], weights[shared]
        self._values = values[shared] * weights[shared, None]

    def widen(
        self, estimates: Sequence[Mapping[str, Estimate]], figures: Mapping[str, Sequence[Rate]]
    ) -> list[dict[str, Estimate]]:
        """Each slice's estimates, with `general` set on those that `figures` gives the rates of."""
        widened = [dict(by_name) for by_name in estimates]
        if not figures or not widened:
            return widened
        prompts, awaited = self._margins(list(figures.values()))
        for at, (name, rates) in enumerate(figures.items()):
            least, most = (sum(end(rate.factor, 0) for rate in rates) for end in (min, max))
            by_slice = zip(widened, prompts[:, at].tolist(), awaited[:, at].tolist(), strict=True)
            for by_name, sampling, bounds in by_slice:
                if (
                    name in by_name
                    and max(sampling) < np.inf
                    and (numbers := by_name[name].numbers)
                ):
                    value, low, high = numbers
                    down, up = map(_combined, (value - low, high - value), sampling, bounds)
                    ends = min(max(value - down, least), low), max(min(value + up, most), high)
                    by_name[name] = replace(by_name[name], general=ends)
        return widened

    def widen_coefficient(
        self, estimate: Estimate, slopes: Floats, least: float, most: float
    ) -> Estimate:
        """For a smooth function of the one slice's `shares`, given its `slopes` [C, L] in them."""
        if not estimate.numbers:
            return estimate
        # The slopes may all be equal, but one more unit of another kind would still move it.
        reach = max(float(np.ptp(slopes)), 1.0)
        rate = Rate((slopes - slopes.min()) / reach, np.ones_like(slopes), reach)
        prompts, awaited = (it[0, 0].tolist() for it in self._margins([[rate]]))
        value, low, high = estimate.numbers
        down, up = map(_combined, (value - low, high - value), prompts, awaited)
        ends = min(max(value - down, least), low), max(min(value + up, most), high)
        return replace(estimate, general=ends)

    @property
    def shares(self) -> Floats:
        """[C, L]: the first slice's subjects, by cell and label."""
        counts = self._first[0].clip(0)
        return divide(counts, counts.sum())

    def _margins(self, figures: list[Sequence[Rate]]) -> tuple[Floats, Floats]:
        """The margins [S, F, 2], down and up, for other prompts and for awaited labels."""
        rates = [rate for figure in figures for rate in figure]
        owner = np.repeat(np.arange(len(figures)), [len(figure) for figure in figures])
        shape, factors = self._first.shape[1:], np.array([rate.factor for rate in rates])
        top = np.stack([np.broadcast_to(rate.numerator, shape) for rate in rates])  # [K, C, L]
        bottom = np.stack([np.broadcast_to(rate.denominator, shape) for rate in rates])
        total = np.einsum("kcl,scl->sk", bottom, self._first)
        value = divide(np.einsum("kcl,scl->sk", top, self._first), total).clip(0, 1)
        per_subject = divide(1, total)[..., None, None]
        each = (top - value[..., None, None] * bottom) * per_subject * factors[:, None, None]
        slopes = np.add.reduceat(each, np.flatnonzero(np.diff(owner, prepend=-1)), axis=1)
        second, third = self._moments(slopes)

        # One more unit, as far out as a unit can be. It is of the kind that moves the figure most.
        sizes = self._overlaps(bottom, owner) * divide(1, total[:, :, None] * total[:, None])
        rooms = np.stack([-factors * value, factors * (1 - value)])
        prompts = np.empty((len(total), len(figures), 2))
        awaited, slices = np.empty_like(prompts), np.arange(len(total))[:, None]
        for side, sign in enumerate((-1, 1)):
            steps = np.einsum("skj,sj->sk", sizes.clip(0, 1), (sign * rooms).max(0))
            own = owner == np.arange(len(figures))[:, None]
            kind = np.where(own, steps[:, None], -1).argmax(2)
            count = np.maximum(divide(1, sizes[slices, kind, kind]), 1)
            prompts[..., side] = _bound(count, steps[slices, kind], second, sign * third)
            gaps = (sign * slopes).max(3, keepdims=True) - sign * slopes
            awaited[..., side] = np.einsum("sfcl,scl->sf", gaps, self._awaited)
        # A rate with next to nothing in its denominator has no such interval.
        prompts[np.einsum("fk,sk->sf", own, total <= 0)] = np.inf
        return prompts, awaited

    def _by_row(self, coefficients: Floats) -> Floats:
        """[F, row]: coefficients [S, F, C, L] on the labels of the rows that share a unit."""
        _, figures, _, size = coefficients.shape
        tables = coefficients.transpose(3, 1, 0, 2).reshape(size, figures, -1)
        sums = np.zeros((figures, len(self._codes)))
        for table, values in zip(tables, self._values.T, strict=True):
            sums += table.take(self._codes, axis=1) * values
        return sums

    def _by_unit(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self._starts, axis=1)

    def _by_slice(self, values: Floats) -> Floats:
        return sum_by(self._slices, values.T, len(self._first))

    def _moments(self, slopes: Floats) -> tuple[Floats, Floats]:
        """Σ e² and Σ e³ [S, F] over units, where e is what a unit adds to a figure's error.

        A power of one subject's term is linear in its label, so its corrected label estimates it.
        Different subjects' corrected labels have almost independent errors, so they multiply.
        """
        squared = slopes * slopes
        second = np.einsum("sfcl,scl->sf", squared, self._second)
        third = np.einsum("sfcl,scl->sf", squared * slopes, self._third)
        if len(self._starts):
            terms, squares = self._by_row(slopes), self._by_row(squared) * self._weights
            own = terms * terms
            sums, same = self._by_unit(terms), self._by_unit(own)
            second += self._by_slice(sums * sums - same)
            triples = sums * (sums * sums - 3 * same + 3 * self._by_unit(squares))
            third += self._by_slice(triples + self._by_unit(terms * (2 * own - 3 * squares)))
        return second.clip(0), third

    def _overlaps(self, bottom: Floats, owner: Ints) -> Floats:
        """[S, K, K]: Σ over units of the product of two denominators, where one figure has both."""
        sums: Floats = np.einsum("kjcl,scl->skj", bottom[:, None] * bottom, self._second)
        if len(self._starts):
            # Many rates have the same denominator.
            kinds: dict[bytes, int] = {}
            kind = np.array([kinds.setdefault(it.tobytes(), len(kinds)) for it in bottom])
            distinct = bottom[np.unique(kind, return_index=True)[1]]
            terms = self._by_row(np.broadcast_to(distinct, (len(sums), *distinct.shape)))
            first, other = np.triu_indices(len(distinct))
            by_unit = self._by_unit(terms)
            products = by_unit[first] * by_unit[other] - self._by_unit(terms[first] * terms[other])
            between = np.empty((len(sums), len(distinct), len(distinct)))
            between[:, first, other] = between[:, other, first] = self._by_slice(products).clip(0)
            sums += between[:, kind[:, None], kind]
        related: Floats = sums * (owner[:, None] == owner)
        return related


def _bound(units: Floats, step: Floats, second: Floats, third: Floats) -> Floats:
    """The upper margin of a mean over so many units, after Gaffke (2005).

    It is a quantile of the mean under Dirichlet weights, once a unit that adds `step` has joined.
    That is found from three moments, with the cube of Wilson and Hilferty (1931).
    """
    shift = step * units / (units + 1)
    squares, cubes = (second + step**2) * units**2, (third + step**3) * units**3
    spread = (squares / (units + 1) - shift**2).clip(0)
    lean = (cubes - 3 * shift * squares) / (units + 1) + 2 * shift**3
    deviation = np.sqrt(spread / (units + 2))
    skew = divide(2 * lean / ((units + 2) * (units + 3)), deviation**3).clip(-2, 2)
    half = Z95 / 6 - skew / 36
    margin: Floats = shift + deviation * 2 * half * (3 + 3 * skew * half + (skew * half) ** 2)
    return margin


def _combined(audit: float, prompts: float, awaited: float) -> float:
    """Two sampling errors are independent. Room for awaited labels is a bound, so it is added."""
    awaited = min(max(awaited, 0), audit)
    return awaited + float(((audit - awaited) ** 2 + prompts**2) ** 0.5)
