"""Intervals for plain proportions."""

from math import hypot, sqrt

from auditor.stats.types import Z95, Bools, Estimate, Floats


def _wilson(hits: float, trials: float) -> tuple[float, float, float]:
    share = hits / trials
    centre = (hits + Z95**2 / 2) / (trials + Z95**2)
    reach = Z95 * sqrt(trials * share * (1 - share) + Z95**2 / 4) / (trials + Z95**2)
    return share, max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))


def proportion(
    hits: float, trials: float, reason: str = "There is nothing to count yet."
) -> Estimate:
    """The score interval of Wilson (1927)."""
    return Estimate(*_wilson(hits, trials)) if trials else Estimate.missing(reason)


def weighted_proportion(hits: Bools, weights: Floats, reason: str) -> Estimate:
    """Wilson's interval at the effective size of Kish (1965)."""
    if not weights.any():
        return Estimate.missing(reason)
    size = float(weights.sum() ** 2 / (weights @ weights))
    return Estimate(*_wilson(min(float(weights @ hits / weights.sum()), 1) * size, size))


def difference(hits: int, trials: int, other_hits: int, other_trials: int) -> Estimate:
    """The first proportion less the second, with the interval of Newcombe (1998)."""
    first, first_low, first_high = _wilson(hits, trials)
    second, second_low, second_high = _wilson(other_hits, other_trials)
    value = first - second
    return Estimate(
        value,
        value - hypot(first - first_low, second_high - second),
        value + hypot(first_high - first, second - second_low),
    )
