"""Where to cut a judge's score, going by the audited labels."""

from dataclasses import dataclass, replace

import numpy as np

from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.estimation.intervals import Cells
from auditor.stats.estimation.metrics import evaluate, verdict_formulas
from auditor.stats.types import NONE, Bools, Estimate, Floats, Ints, Population

CUT_RATES = ("error_rate", "miss_rate", "false_alarm_rate")
_POINTS, _WORK = 41, 4_000_000  # The curve's most points, and its most points times subjects.


@dataclass(frozen=True)
class Cut:
    """How often a rule is wrong about the event. With no threshold, it flags nothing."""

    threshold: float | None
    error_rate: Estimate
    miss_rate: Estimate
    false_alarm_rate: Estimate


class Scores:
    """One judge's scores. `rising` says whether a higher one means that the event is likelier."""

    def __init__(self, population: Population, corrected: CorrectedLabels, judge: int) -> None:
        self._corrected, self._event = corrected, population.event.astype(float)
        scores = population.scores[:, judge]
        self._scored = np.isfinite(scores)
        self._truth = corrected.values @ self._event
        rank = np.unique(scores[self._scored], return_inverse=True)[1]
        self.rising = not len(rank) or bool((rank - rank.mean()) @ self._truth[self._scored] >= 0)
        self._sign = 1 if self.rising else -1
        self._scores = scores * self._sign

    def curve(self) -> list[Cut]:
        """The rates at thresholds spread evenly over the scored subjects, lowest first."""
        scores = self._scores[self._scored]
        points = min(max(_WORK // len(self._scores), 9), _POINTS)
        steps = np.unique(scores)
        if len(steps) > points:
            steps = np.unique(np.quantile(scores, np.linspace(0, 1, points), method="nearest"))
        slices = np.where(self._scored, 0, NONE)
        return [self._cuts(slices, np.array([step]))[0] for step in steps[:: self._sign]]

    def best(self, slices: Ints, count: int) -> list[Cut]:
        """For each slice, the threshold with the fewest estimated errors."""
        slices = np.where(self._scored, slices, NONE)
        thresholds = np.full(count, np.inf)
        order = np.lexsort((-self._scores, slices))
        edges = np.searchsorted(slices[order], np.arange(count + 1))
        for at in range(count):
            rows = order[edges[at] : edges[at + 1]]
            scores = self._scores[rows]
            # What flagging everything down to each score gains over flagging nothing.
            gains = np.cumsum(2 * self._truth[rows] - 1)
            gains[:-1][scores[1:] == scores[:-1]] = -np.inf
            if len(rows) and gains.max() > 0:
                thresholds[at] = scores[gains.argmax()]
        return self._cuts(slices, thresholds)

    def _cuts(self, slices: Ints, thresholds: Floats) -> list[Cut]:
        by_slice = self._rates(self._scores >= thresholds[slices], slices, len(thresholds))
        return [
            Cut(None if np.isinf(threshold) else threshold * self._sign, **rates)
            for threshold, rates in zip(thresholds.tolist(), by_slice, strict=True)
        ]

    def _rates(self, flagged: Bools, slices: Ints, count: int) -> list[dict[str, Estimate]]:
        """How often flagging these subjects is wrong about the event, in each slice."""
        cells = Cells(self._corrected, slices, count, flagged.astype(np.int64), 2)
        event, flags = self._event, np.array([[0.0], [1.0]])
        formulas = verdict_formulas(flags, event, abs(flags - event), cells.size, CUT_RATES)
        no_score = replace(formulas["error_rate"], undefined="The judge gave no score here.")
        return evaluate(cells, formulas | {"error_rate": no_score})
