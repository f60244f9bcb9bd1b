"""A judge's scores as a threshold curve, with the best threshold for each category."""

from dataclasses import dataclass, field
from math import floor
from typing import Any

import numpy as np

from auditor.domain.policy import pick
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.release.compare import categories
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.thresholds import Cut, Scores
from auditor.stats.types import Floats

CHOSEN = (
    "The best threshold is the one with the fewest estimated errors. It is chosen and measured on "
    "the same labels, so expect a few more errors on new responses, above all in small categories."
)


@dataclass(frozen=True)
class Thresholds:
    judge: str
    rising: bool
    """Whether scores at or above a threshold are flagged; otherwise, at or below."""
    curve: list[Cut]
    best: Cut | None
    """None until people have reviewed a sample."""
    categories: dict[str, Cut]
    scores: Floats = field(repr=False, compare=False)
    """Those that the judge gave, ascending."""

    def flags(self, cut: Cut) -> str:
        if cut.threshold is None:
            return "nothing"
        return f"{self._short(cut.threshold):g} or {'more' if self.rising else 'less'}"

    def _short(self, threshold: float) -> float:
        """With as few decimals as flag the same responses."""
        sign = 1 if self.rising else -1
        for step in (100, 1000, 10_000, 100_000):
            short = sign * floor(sign * threshold * step + 1e-9) / step
            ends = self.scores.searchsorted([short, threshold], "left" if self.rising else "right")
            if ends[0] == ends[1]:
                return short
        return threshold

    def to_dict(self) -> dict[str, Any]:
        def plain(cut: Cut) -> dict[str, Any]:
            return {k: v if k == "threshold" else v.to_dict() for k, v in vars(cut).items()}

        return {
            "judge": self.judge,
            "flags": "at_or_above" if self.rising else "at_or_below",
            "best": plain(self.best) if self.best else None,
            "categories": {name: plain(cut) for name, cut in self.categories.items()},
            "curve": list(map(plain, self.curve)),
        }


def scoring_judges(snapshot: Snapshot) -> list[str]:
    scored = np.isfinite(snapshot.population.scores).T
    return [judge for judge, gives in zip(snapshot.judges, scored, strict=True) if gives.any()]


def thresholds(snapshot: Snapshot, judge: str) -> Thresholds:
    judge = pick("judge", judge, snapshot.judges)
    if judge not in scoring_judges(snapshot):
        raise InputError(f"“{judge}” gave no scores. Import them in a column called score:{judge}.")
    corrected, by = correct_labels(snapshot.population, snapshot.evidence), categories(snapshot)
    scores = Scores(snapshot.population, corrected, snapshot.judge(judge))
    best = scores.best(np.zeros(len(snapshot.rows), np.int64), 1)[0]
    each = scores.best(by.codes[snapshot.rows], len(by.values)) if by.values else []
    return Thresholds(
        judge,
        scores.rising,
        scores.curve(),
        None if best.error_rate.value is None else best,
        {
            n: cut
            for n, cut in zip(by.values, each, strict=True)
            if cut.error_rate.value is not None
        },
        np.unique(snapshot.population.scores[:, snapshot.judge(judge)]),
    )
