"""A judge's F1 for each label, and their unweighted mean, against a full human review."""

from dataclasses import dataclass

import numpy as np

from auditor.stats.arrays import divide
from auditor.stats.estimation.intervals import Cells, Intervals
from auditor.stats.metric_definitions import NO_VERDICT
from auditor.stats.types import Z95, Estimate, Floats

_UNUSED = "Neither the judge nor people have given this label here."


@dataclass(frozen=True)
class F1:
    macro: Estimate
    """The mean over the labels that the judge or people gave."""
    labels: list[Estimate]


def f1_scores(cells: Cells, z: float = Z95) -> list[F1]:
    """The scores on each slice of `metrics.verdict_cells`."""
    unit = np.eye(cells.known.shape[2])
    judged, true = unit[:, :, None], unit[None, :, :]  # [verdict, figure, human label]
    numerator, denominator = 2 * judged * true, judged + true
    each = cells.ratio(numerator, denominator, z)
    counts = cells.size + cells.known.sum(1)
    used = counts > 0
    # A label that the judge never gives scores zero, however many responses deserve it.
    value, low, high = (np.where(cells.size > 0, it, 0) for it in (each.value, each.low, each.high))
    sampled = each.sampled | (cells.size == 0)
    labels = Intervals(
        value, low, high, used, sampled, each.provisional, each.blank & (cells.size > 0)
    )

    def mean(values: Floats) -> Floats:
        return divide(values.sum(1, keepdims=True), used.sum(1, keepdims=True))

    # The scores move together, so the mean's margins come from its slope on each human label.
    totals = cells.size + cells.linear(true, z).value
    slopes = (numerator - value[:, None, :, None] * denominator) * divide(1, totals)[
        :, None, :, None
    ]
    weights = divide(1, used.sum(1))[:, None, None, None]
    moved = cells.linear(slopes.sum(2, keepdims=True) * weights, z)
    centre, waiting = mean(value), each.provisional.sum(1, keepdims=True) > 0
    # A slope holds nearby only, and awaited labels may move the scores far.
    down = np.where(waiting, np.inf, moved.value - moved.low)
    up = np.where(waiting, np.inf, moved.high - moved.value)
    lowest = np.maximum(centre - down, mean(low))
    # An unreviewed response may yet have a label that nobody has given, which would score zero.
    possible = np.minimum(used.sum(1) + cells.unlabelled.sum(1), len(unit))
    lowest *= divide(used.sum(1), possible)[:, None]
    macro = Intervals(
        centre,
        lowest,
        np.minimum(centre + up, mean(high)),
        used.any(1, keepdims=True),
        sampled.all(1, keepdims=True),
        waiting,
        np.zeros_like(waiting),
    )
    rows = zip(macro.estimates([NO_VERDICT]), labels.estimates([_UNUSED] * len(unit)), strict=True)
    return [F1(overall, own) for (overall,), own in rows]
