"""How well reviewers agree, with 95% intervals. docs/method.md has the method.

Every coefficient here is 1 - observed disagreement / chance disagreement, and they differ only in
what they take chance to be, so one routine gives all the intervals.
"""

from dataclasses import dataclass, replace

import numpy as np

from auditor.stats.arrays import divide
from auditor.stats.estimation.reviewer_pairs import PairSummary, items_in_common, summarise_pairs
from auditor.stats.types import NONE, Estimate, Floats, Ints

MOST_PAIRS = 45
"""Ten reviewers' worth. More pairs than this are only summed up."""
_LISTED_PAIRS = 15  # More than this are summed up too, as nobody would read them.
_TAIL = 0.025
_FEWEST = 5  # With fewer items, chance is too uncertain for the delta method to rule anything out.
_MOST_MIXED = 16  # With more pairs of labels than this, trying every mix of two takes too long.
_NO_OVERLAP = Estimate.missing("Nothing has been labelled by two reviewers yet.")
_ONE_LABEL = Estimate.missing(
    "Only one label has been used, so agreement can't be told apart from chance."
)


@dataclass(frozen=True)
class PairAgreement:
    """Two reviewers, on the items that both labelled."""

    items: int
    percent: Estimate
    cohen_kappa: Estimate


@dataclass(frozen=True)
class Agreement:
    """All reviewers, on the items that have two labels or more. Percent runs from 0 to 1."""

    items: int
    percent: Estimate
    krippendorff_alpha: Estimate
    fleiss_kappa: Estimate
    gwet_ac1: Estimate
    pairs: dict[tuple[int, int], PairAgreement]  # columns i < j with items in common
    unknown: float = 0  # the share of the set that these items don't stand for
    pair_summary: PairSummary | None = None  # where there are many pairs


@dataclass(frozen=True)
class _Sample:
    """Weighted items by pattern. Weights are scaled so that they and their squares sum alike."""

    seen: Floats  # [P], the weight of the items that show the pattern
    squares: Floats  # [P], the sum of their squared weights
    imagined: float  # the weight of one more item
    unknown: float  # the share of the set that the items don't stand for

    @classmethod
    def of(cls, patterns: Ints, count: int, weights: Floats, unknown: float) -> "_Sample":
        if not weights.any():
            weights, unknown = np.ones(len(weights)), 1
        weights = weights * (weights.sum() / (weights @ weights))
        seen, squares = (
            np.bincount(patterns, it, count).astype(float) for it in (weights, weights**2)
        )
        # Heavy items are the ones most easily missed, so this is the mean by share of the variance.
        return cls(seen, squares, float(np.average(weights, weights=weights**2)), unknown)


@dataclass(frozen=True)
class _Patterns:
    """The P ways in which items were labelled. The last few are all that two labels can make."""

    sample: "_Sample"
    extra: int  # how many of the last patterns one more item is imagined in
    size: Floats  # [P], the weight of one item
    apart: Floats  # [P], disagreement within one item
    first: Floats  # [P, L], the share of each label on one side of a comparison
    second: Floats  # [P, L], and on the other


def agreement(
    ratings: Ints, labels: int, ordered: bool = False, weights: Floats | None = None
) -> Agreement:
    """Agreement among the columns of `ratings` [items, reviewers]: codes below `labels`, or NONE.

    `ordered` makes alpha ordinal, so that a near miss costs less. The rest stay nominal.
    `weights` says how much of the set each item stands for. Weight on an item with fewer than two
    labels is unknown, and the intervals allow for any labels there.
    """
    twice = (ratings != NONE).sum(axis=1) >= 2
    weights = twice.astype(float) if weights is None else weights
    unknown = float(divide(weights[~twice].sum(), weights.sum()))
    shared, weights = ratings[twice], weights[twice]
    columns = np.ascontiguousarray(shared.T)
    if not len(shared):
        return Agreement(0, _NO_OVERLAP, _NO_OVERLAP, _NO_OVERLAP, _NO_OVERLAP, {})
    common = items_in_common(shared)
    count = np.count_nonzero(common)
    pairs = {
        (i, j): _pair(columns[i], columns[j], labels, weights, unknown)
        for i, j in (np.argwhere(common).tolist() if count <= MOST_PAIRS else ())
    }
    summary = summarise_pairs(shared, labels, weights, common) if count > _LISTED_PAIRS else None

    counts = np.stack([(columns == code).sum(axis=0, dtype=np.int16) for code in range(labels)])
    distinct, pattern = _distinct(counts)
    sample = _Sample.of(pattern, len(distinct) + labels * (labels + 1) // 2, weights, unknown)
    unlike = 1 - np.eye(labels)
    patterns = _pooled(distinct, sample, unlike)
    alpha = fleiss = _ONE_LABEL
    if np.count_nonzero(sample.seen[: len(distinct)] @ distinct) > 1:
        alpha = _alpha(distinct, sample, ordered)
        fleiss = _coefficient(patterns, unlike)
    gwet = _coefficient(patterns, 1 - unlike / (labels - 1)) if labels > 1 else _ONE_LABEL
    return Agreement(
        len(shared), _percent(patterns), alpha, fleiss, gwet, pairs, sample.unknown, summary
    )


def _pair(one: Ints, other: Ints, labels: int, weights: Floats, unknown: float) -> PairAgreement:
    both = (one != NONE) & (other != NONE)
    items = int(np.count_nonzero(both))
    cells = labels * labels
    cell = one[both].astype(np.intp) * labels + other[both]
    sample = _Sample.of(cell, cells, weights[both], unknown)
    same = np.eye(labels)
    first, second = np.divmod(np.arange(cells), labels)
    unlike = 1 - same
    patterns = _Patterns(sample, cells, np.ones(cells), unlike.ravel(), same[first], same[second])
    one_label = np.count_nonzero(sample.seen) == 1 and sample.seen[:: labels + 1].any()
    kappa = _ONE_LABEL if one_label else _coefficient(patterns, unlike)
    return PairAgreement(items, _percent(patterns), kappa)


def _distinct(counts: Ints) -> tuple[Floats, Ints]:
    """The distinct columns of `counts` as rows, and which of them each column is."""
    order = np.lexsort(counts)  # Many times faster than np.unique along an axis.
    ranked = counts[:, order]
    new = np.append(True, (ranked[:, 1:] != ranked[:, :-1]).any(axis=0))
    pattern = np.empty(len(order), np.intp)
    pattern[order] = np.cumsum(new) - 1
    return ranked[:, new].T.astype(float), pattern


def _pooled(distinct: Floats, sample: _Sample, distance: Floats) -> _Patterns:
    """Patterns in which it doesn't matter who gave which label."""
    same = np.eye(len(distance))
    low, high = np.nonzero(np.tri(len(distance)))
    counts = np.concatenate([distinct, same[low] + same[high]])
    raters = counts.sum(axis=1)
    apart = ((counts @ distance) * counts).sum(axis=1) / (raters * (raters - 1))
    shares = counts / raters[:, None]
    return _Patterns(sample, len(low), np.ones(len(counts)), apart, shares, shares)


def _alpha(distinct: Floats, sample: _Sample, ordered: bool) -> Estimate:
    seen = sample.seen[: len(distinct)]
    totals = seen @ distinct
    given = totals.sum()
    midranks = (np.cumsum(totals) - totals / 2) / given
    distance = np.subtract.outer(midranks, midranks) ** 2 if ordered else 1 - np.eye(len(totals))
    patterns = _pooled(distinct, sample, distance)
    # Alpha weighs an item by its number of labels; the imagined item has the average number.
    size = np.concatenate([distinct.sum(axis=1), np.full(patterns.extra, given / seen.sum())])
    # By chance, it compares two different labels of those given: hence the one less.
    observed = (sample.seen * size) @ patterns.apart
    value = 1 - (given - 1) * observed / (totals @ distance @ totals)
    return _coefficient(replace(patterns, size=size), distance, value=float(value))


def _percent(patterns: _Patterns) -> Estimate:
    labels = patterns.first.shape[1]
    return _coefficient(patterns, np.ones((labels, labels)), span=1)


def _coefficient(
    patterns: _Patterns, chance: Floats, span: float = 2, value: float | None = None
) -> Estimate:
    """1 - disagreement / (first @ chance @ second), which lies between 1 - span and 1.

    Each row of the arrays is the sample with one imagined item added. Taking the widest of their
    intervals is what Clopper and Pearson's interval does for a plain proportion.
    """
    p, sample = patterns, patterns.sample
    one_more = np.eye(p.extra + 1, len(sample.seen), len(sample.seen) - p.extra - 1)
    one_more[0] = 0
    items = sample.seen + sample.imagined * one_more
    squares = sample.squares + sample.imagined**2 * one_more
    if value is None:
        value = 1 - float(_ratios(p, chance, items[:1])[0][0])
    count = round(sample.seen.sum(), 6)
    if sample.unknown == 1 or (span > 1 and count < _FEWEST):
        return Estimate(value, min(value, 1 - span), 1, provisional=sample.unknown > 0)
    items, squares = items[1:], squares[1:]
    if sample.unknown:
        # The unknown part takes each pair of labels in turn, and each even mix of two pairs.
        one, other = np.nonzero(np.tri(p.extra))
        if p.extra > _MOST_MIXED:
            one = other = np.arange(p.extra)
        rest = (one_more[1:][one] + one_more[1:][other]) / 2
        items = (items[:, None] + rest * count * sample.unknown / (1 - sample.unknown)).reshape(
            -1, items.shape[1]
        )
        squares = np.repeat(squares, len(rest), axis=0)
    ratio, influence = _ratios(p, chance, items)
    variance = (squares * influence**2).sum(axis=1) * (count + 1) / (count + 2)
    least, most = _beta_range(ratio / span, variance / span**2)
    low, high = min(value, 1 - span * most), max(value, 1 - span * least)
    return Estimate(value, low, high, provisional=sample.unknown > 0)


def _ratios(p: _Patterns, chance: Floats, items: Floats) -> tuple[Floats, Floats]:
    """For each row of weights by pattern: disagreement over chance's, and each item's influence."""
    weights = items * p.size
    total = weights.sum(axis=1, keepdims=True)
    weights /= total
    first, second = weights @ p.first, weights @ p.second
    towards_first, towards_second = second @ chance, first @ chance
    expected = (first * towards_first).sum(axis=1, keepdims=True)
    ratio = weights @ p.apart[:, None] / expected
    # How far one item of each pattern moves the ratio (the delta method).
    slope = towards_first @ p.first.T + towards_second @ p.second.T - expected
    return ratio[:, 0], (p.apart - ratio * slope) * p.size / (total * expected)


def _beta_range(mean: Floats, variance: Floats) -> tuple[float, float]:
    """The lowest and highest tail points of beta distributions with these moments."""
    from scipy.special import betaincinv  # Too slow to load before the first item shows.

    tiny = 1e-12
    inner = np.clip(mean, tiny, 1 - tiny)
    strength = np.clip(inner * (1 - inner) / np.maximum(variance, tiny**2) - 1, 1, 1e9)
    tails = betaincinv(inner * strength, (1 - inner) * strength, [[_TAIL], [1 - _TAIL]])
    return round(float(tails[0].min()), 12), round(float(tails[1].max()), 12)
