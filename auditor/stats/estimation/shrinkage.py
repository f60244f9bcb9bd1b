"""Regression shrinkage, a guard against predictions that are worse than none at all.

Only an imported random sample needs it: its predictions are the judges' votes, where the queue's
predictor has already learned how far to trust them.
"""

import numpy as np

from auditor.stats.arrays import divide, even_odds, sum_by
from auditor.stats.types import Bools, Floats, Ints

EVIDENCE = 3.0
"""The squared number of standard errors by which the draws must show that shrinkage helps."""


def shrink(
    predictions: Floats, truth: Floats, cohorts: Ints, event: Bools, drawn: Ints, weights: Floats
) -> Floats:
    """Move each fit's predictions [F, n, L] towards the cohorts' means, as far as the draws show.

    This is a regression estimator whose coefficient is exactly zero, and so adds no bias, unless
    the weighted draws contradict the fit. Returns each draw's leverage [F, D]: its weight in its
    own prediction, which makes its residual look smaller than it is.
    """
    if not weights.any():
        return np.zeros((len(predictions), len(drawn)))
    # Scaled to add up to the effective number of draws, beside which the prior counts as one.
    weights = weights * weights.sum() / (weights @ weights)
    cohorts, truth = cohorts % 3, truth[drawn]
    sums = sum_by(cohorts[drawn], weights[:, None] * truth, 3) + even_odds(event)
    totals = sums.sum(1)
    means = sums / totals[:, None]
    predicted = predictions[:, drawn] @ event
    pull, missed = (means @ event)[cohorts[drawn]] - predicted, truth @ event - predicted
    spread = pull**2 @ weights
    slope = divide((pull * missed) @ weights, spread).clip(0)
    noise = np.maximum(
        (pull**2 * predicted * (1 - predicted)) @ weights**2,
        (pull * (missed - slope[:, None] * pull)) ** 2 @ weights**2,
    )
    shares = (slope - EVIDENCE * divide(noise, slope * spread**2)).clip(0, 1)
    for fit in np.flatnonzero(shares):
        predictions[fit] += shares[fit] * (means[cohorts] - predictions[fit])
    return np.outer(shares, weights / totals[cohorts[drawn]])
