"""Before and after on the same items, allowing for twins and repeats being alike."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from auditor.stats.estimation.proportions import proportion
from auditor.stats.types import Z95, Estimate, Floats


def compare(
    before: Sequence[float], after: Sequence[float], strata: Sequence[int], families: Sequence[int]
) -> tuple[Estimate, Estimate, Estimate]:
    """Two rates and their difference, from 0s and 1s. Each stratum has the same weight."""
    _, stratum, sizes = np.unique(strata, return_inverse=True, return_counts=True)
    family = np.unique(families, return_inverse=True)[1]
    weights = 1 / (sizes[stratum] * len(sizes))
    shares = np.bincount(family, weights)
    independent = float(1 / (shares @ shares))  # The size of the sample if a family were one item.

    def spread(values: Floats) -> tuple[float, float]:
        mean = float(weights @ values)
        sums = np.bincount(family, weights * (values - mean))
        return mean, float(sums @ sums) * len(sums) / max(1, len(sums) - 1)

    def rate(values: Floats) -> Estimate:
        """Wilson's interval, at the size of an independent sample with the same variance."""
        mean, variance = spread(values)
        size = mean * (1 - mean) / variance if variance > 1e-12 else independent
        trials: Any = min(size, float(1 / (weights @ weights)))  # It needn't be whole.
        return proportion(min(1.0, mean) * trials, trials)

    first, second = np.array(before, float), np.array(after, float)
    change, variance = spread(second - first)
    # One more family's worth of disagreement keeps a small, tidy sample from seeming certain.
    reach = Z95 * float(np.sqrt(variance + 1 / independent**2))
    return (
        rate(first),
        rate(second),
        Estimate(change, max(-1, change - reach), min(1, change + reach)),
    )
