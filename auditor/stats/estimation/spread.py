"""Figures that aren't rates: how values vary, and how far two sets of them lie apart."""

from itertools import product

import numpy as np

from auditor.stats.types import Estimate, Floats


def variation(values: Floats) -> float | None:
    """The population standard deviation over the mean. None where the mean is 0."""
    return float(values.std() / values.mean()) if values.any() else None


def variation_range(low: Floats, high: Floats) -> tuple[float, float]:
    """The least and greatest variation of a few values, each within its own limits.

    Variation is quasi-convex, so it is greatest at a corner. It is least where every value is
    as near as it can be to one level, and that level is a limit or, with some values held at
    their limits, the sum of those values' squares over their sum.
    """
    corners = [variation(np.array(corner)) or 0 for corner in product(*zip(low, high, strict=True))]
    levels = np.unique([*low, *high])
    between = []
    for middle in (levels[1:] + levels[:-1]) / 2:
        held = np.concatenate([low[low > middle], high[high < middle]])
        between += [(held**2).sum() / held.sum()] if held.any() else []
    nearest = [variation(np.clip(level, low, high)) for level in (*levels, *between)]
    return min((it for it in nearest if it is not None), default=0), max(corners)


def pooled_distance(first: Floats, second: Floats) -> float:
    """The Wasserstein distance between two equally long sets of values, whatever their shape."""
    return paired_distance(np.sort(first, axis=None), np.sort(second, axis=None))


def paired_distance(first: Floats, second: Floats) -> float:
    return float(np.abs(first - second).mean())


def mean_of_sample(values: Floats) -> Estimate:
    """The mean of independent draws, with Student's interval."""
    from scipy.special import stdtrit

    if len(values) < 2:
        return Estimate.missing("It takes at least two scored responses.")
    mean = float(values.mean())
    reach = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))
    return Estimate(mean, mean - reach, mean + reach)
