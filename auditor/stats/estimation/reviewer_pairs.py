"""Agreement within every pair of reviewers at once, summed up for teams too large to list."""

from dataclasses import dataclass

import numpy as np

from auditor.stats.arrays import divide
from auditor.stats.types import NONE, Floats, Ints

QUANTILES = {
    "lowest": 0,
    "lower_quartile": 0.25,
    "median": 0.5,
    "upper_quartile": 0.75,
    "highest": 1,
}
FEWEST_SHARED = 5
"""With fewer items in common, a pair's agreement is mostly luck."""
_CHUNK, _OUTLIERS = 4096, 3


@dataclass(frozen=True)
class PairSummary:
    pairs: int
    """Those that have `FEWEST_SHARED` items in common, which the rest is about."""
    percent: dict[str, float]
    """By the names in `QUANTILES`; empty if no pair has the figure."""
    cohen_kappa: dict[str, float]
    furthest: dict[int, float]
    """The reviewers who agree least with the others, by column, with how often they do."""


def _together(first: Ints, second: Ints, weights: Floats) -> Floats:
    """[i, j]: the weight of the items that are marked in column i of one and j of the other."""
    total = np.zeros((first.shape[1], second.shape[1]))
    for start in range(0, len(weights), _CHUNK):
        rows = slice(start, start + _CHUNK)
        total += (first[rows].T * weights[rows]) @ second[rows].astype(float)
    return total


def items_in_common(ratings: Ints) -> Floats:
    """[i, j]: how many items two columns of `ratings` both labelled, for i < j, and else 0."""
    rated = ratings != NONE
    return np.triu(_together(rated, rated, np.ones(len(ratings))), 1)


def _quantiles(values: Floats) -> dict[str, float]:
    if not len(values):
        return {}
    return dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values())).tolist(), strict=True))


def summarise_pairs(ratings: Ints, labels: int, weights: Floats, common: Floats) -> PairSummary:
    """`common` is `items_in_common(ratings)`."""
    weights = weights if weights.any() else np.ones(len(weights))
    rated = ratings != NONE
    both = _together(rated, rated, weights)
    same, chance = np.zeros_like(both), np.zeros_like(both)
    for code in range(labels):
        gave = ratings == code
        same += _together(gave, gave, weights)
        share = divide(_together(gave, rated, weights), both)
        chance += share * share.T
    counted = (common >= FEWEST_SHARED) & (both > 0)
    percent, chance = divide(same, both)[counted], chance[counted]
    defined = chance < 1 - 1e-9
    kappa = (percent - chance)[defined] / (1 - chance[defined])
    either = counted | counted.T
    with_others = divide((same * either).sum(1), (both * either).sum(1)).round(12)
    order = [int(at) for at in np.argsort(with_others, kind="stable") if either[at].any()]
    furthest = {at: float(with_others[at]) for at in order[:_OUTLIERS]}
    return PairSummary(int(counted.sum()), _quantiles(percent), _quantiles(kappa), furthest)
