"""One reviewer's errors, with the other reviewers of the same item as the truth."""

import numpy as np

from auditor.stats.arrays import renumbered
from auditor.stats.estimation.proportions import proportion
from auditor.stats.metric_definitions import METRICS
from auditor.stats.types import NONE, Bools, Estimate, Floats, Ints


def reviewer_errors(codes: Ints, event: Bools, weights: Floats, units: Ints) -> dict[str, Estimate]:
    """The miss and false-alarm rates of a reviewer taken at random from each item's.

    The others' majority decides whether it is the event. Where they are tied, it counts half each
    way, since leaving such items out would leave out the hard ones.

    Args:
        codes: [items, reviewers] label codes or NONE, with two labels or more in each row.
        weights: How many responses each item stands for.
        units: Codes that the items about one prompt and its twins share.
    """
    given = codes != NONE
    reviewers, flags = given.sum(1), (given & event[codes]).sum(1)

    def others_say_event(their_flags: Ints) -> Floats:
        share: Floats = (1 + np.sign(2 * their_flags - (reviewers - 1))) / 2
        return share

    flagged = flags / reviewers
    hits, misses = flagged * others_say_event(flags - 1), (1 - flagged) * others_say_event(flags)
    rates = {
        "miss_rate": (misses, hits + misses),
        "false_alarm_rate": (flagged - hits, 1 - hits - misses),
    }
    unit = renumbered(units)
    return {
        name: _ratio(top, bottom, weights, unit, METRICS[name].undefined)
        for name, (top, bottom) in rates.items()
    }


def _ratio(top: Floats, bottom: Floats, weights: Floats, unit: Ints, undefined: str) -> Estimate:
    """Wilson's interval at the effective sample size, for these responses and for more prompts."""
    if (total := float(weights @ bottom)) < 1e-9:
        return Estimate.missing(undefined)
    rate = min(float(weights @ top) / total, 1)
    shares, residuals = weights * bottom / total, weights * (top - rate * bottom) / total
    unseen = (1 - 1 / np.maximum(weights, 1)).clip(0)

    def ends(variance: float, least: float) -> tuple[float, float]:
        """`least` is one over the sample's size, for a rate at which the variance says little."""
        per_trial = max(variance / (rate * (1 - rate)) if 0 < rate < 1 else 0, least)
        numbers = proportion(rate / per_trial, 1 / per_trial).numbers if per_trial else None
        return numbers[1:] if numbers else (rate, rate)

    low, high = ends(float(residuals**2 @ unseen), float(shares**2 @ unseen))
    by_unit = (float((np.bincount(unit, it) ** 2).sum()) for it in (residuals, shares))
    least, most = ends(*by_unit)
    return Estimate(rate, low, high, general=(min(least, low), max(most, high)))
