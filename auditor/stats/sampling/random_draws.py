"""Sampling with unequal, known inclusion probabilities: docs/method.md, "Drawing"."""

import numpy as np

from auditor.stats.arrays import divide, verdict_patterns
from auditor.stats.records import SamplingFrame
from auditor.stats.types import Bools, Floats, Ints, Population

PHASE_ONE_SIZE = 3000
"""Models with more unlabelled subjects than this are audited through a first-phase sample."""
PHASE_ONE_PER_LABEL = 24
LEAST_PER_STRATUM = 20  # in each stratum
FLOOR = (0.25, 0.75)
"""The least inclusion probability, relative to an equal one, after 0 and `FLOOR_RISES` labels."""
FLOOR_RISES = 100
_STRATA = 24
_BETTING_FLOOR = 0.4
_DOUBT = 4.0  # for the gate, the weight of a term's standard deviation beside how far it could fall


def _phase_one_size(taken: Bools) -> int:
    """The first-phase sample size, beyond those taken. It grows so that it never runs out."""
    count = int(taken.sum())
    return max(PHASE_ONE_SIZE, min(PHASE_ONE_PER_LABEL * count, 4 * PHASE_ONE_SIZE + 2 * count))


def still_serves(frame: SamplingFrame, ids: Ints, taken: Bools) -> bool:
    """Whether a frame lists these subjects, with a first phase neither used up nor too large."""
    if not np.array_equal(frame.ids, ids):
        return False
    share = (frame.in_phase_one & ~taken).sum() / _phase_one_size(taken)
    return bool(share <= 2 and (share > 1 / 3 or frame.in_phase_one.all()))


def new_frame(
    population: Population, rows: Ints, taken: Bools, rng: np.random.Generator
) -> SamplingFrame:
    """A model's frame. Subjects labelled or drawn already are certain to be in its first phase."""
    free = np.flatnonzero(~taken)
    wanted = _phase_one_size(taken)
    strata = np.zeros(len(rows), np.int16)
    if len(free) <= wanted:
        return SamplingFrame(population.ids[rows], strata, np.ones(len(rows), bool))

    _, kinds, counts = np.unique(
        verdict_patterns(population, rows[free]), return_inverse=True, return_counts=True
    )
    rank = np.minimum(np.argsort(np.argsort(-counts, kind="stable")), _STRATA)
    strata[free] = 1 + 3 * rank[kinds] + population.cohort[rows[free]] % 3
    sizes = np.bincount(strata[free])
    # Between proportional and equal allocation, so that rare verdicts and cohorts are covered.
    shares = sizes / sizes.sum() + np.sqrt(sizes) / np.sqrt(sizes).sum()
    in_phase_one = taken.copy()
    for stratum in np.flatnonzero(sizes):
        count = min(sizes[stratum], max(LEAST_PER_STRATUM, round(wanted * shares[stratum] / 2)))
        in_phase_one[rng.choice(np.flatnonzero(strata == stratum), count, replace=False)] = True
    return SamplingFrame(population.ids[rows], strata, in_phase_one)


def sizes(
    frame: SamplingFrame, coefficients: Floats, probabilities: Floats, free: Bools, betting: bool
) -> Floats:
    """Each first-phase subject's size measure: the predicted standard deviation of its term.

    For `betting` that the terms' sum is high, it also counts how far each term could fall.
    """
    strata = frame.strata[frame.in_phase_one]
    expansion = np.bincount(frame.strata)[strata] / np.bincount(strata)[strata]
    reach = np.ptp(coefficients, axis=1)
    # Subjects that the aimed metric ignores still count in other metrics.
    reach = np.where(reach > 0, reach, reach[reach > 0].min() / 2 if reach.any() else 1) * expansion
    mean = (coefficients * probabilities).sum(1, keepdims=True)
    deviation = np.sqrt(((coefficients - mean) ** 2 * probabilities).sum(1)) * expansion
    # As the predictor learns, errors that it can't foresee become the larger risk.
    floor = float(np.interp(np.count_nonzero(~free), (0, FLOOR_RISES), FLOOR))
    if betting:
        fall = (mean[:, 0] - coefficients.min(1)) * expansion
        deviation, floor = fall + _DOUBT * deviation, _BETTING_FLOOR
    size: Floats = np.maximum(
        divide(deviation, deviation[free].sum()), floor * reach / reach[free].sum()
    )
    return size


def scale_for(sizes: Floats, count: int) -> float:
    """The scale at which the probabilities min(1, scale * size) add up to `count`."""
    if count >= len(sizes):
        return 1.0  # Stored sizes are at least 1.
    descending = np.sort(sizes)[::-1]
    tails = np.cumsum(descending[::-1])[::-1][:count]
    scales = (count - np.arange(count)) / tails
    return float(scales[np.argmax(scales * descending[:count] <= 1)])


def pivotal(probabilities: Floats, count: int, rng: np.random.Generator) -> Ints:
    """An ordered pivotal sample (Deville and Tillé 1998), returned in random order.

    Like a systematic sample it is spread along the list, and unlike one it lets the gate bet on
    each draw. Laid end to end, the probabilities make `count` stretches of length one. In each,
    a subject is picked in proportion to its part, and meets the one that straddles the stretch's
    end: one of the two is drawn, and the other carries the remainder into the next stretch.
    """
    unsure = np.flatnonzero(probabilities < 1)
    picks, edges = np.flatnonzero(probabilities >= 1).tolist(), np.cumsum(probabilities[unsure])
    count, carried, carried_to = count - len(picks), 0, 0.0
    for end, (where, duel) in enumerate(rng.random((count, 2)).tolist(), 1):
        last = len(edges) - 1 if end == count else int(np.searchsorted(edges, end))
        start = float(edges[last - 1]) if last else 0.0
        point = end - 1 + where * (start - end + 1)
        picked = carried if point < carried_to else int(np.searchsorted(edges, point, "right"))
        before, after = end - start, max(float(edges[last]) - end, 0)
        drawn, carried = (last, picked) if duel * (1 - after) < before else (picked, last)
        picks.append(int(unsure[drawn]))
        carried_to = float(edges[last])
    return rng.permutation(np.unique(picks))
