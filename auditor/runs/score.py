"""A judge's errors, estimated from the human labels already in hand."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from auditor.domain.terms import with_interval
from auditor.history.snapshot import Snapshot
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.metrics import estimate_metrics
from auditor.stats.types import NONE, Estimate
from auditor.util.words import pluralize


@dataclass(frozen=True)
class Score:
    labelled: int
    """How many of its verdicts have a final label beside them."""
    error_rate: Estimate
    """Over all its verdicts, as on the Results screen."""

    @property
    def sentence(self) -> str:
        if self.error_rate.value is None:
            return self.error_rate.reason or ""
        labels = pluralize(self.labelled, "label")
        return f"Error rate {with_interval(self.error_rate)}, from {labels}."

    def to_dict(self) -> dict[str, Any]:
        return {"labelled": self.labelled, "error_rate": self.error_rate.to_dict()}


def score(snapshot: Snapshot, judge: int) -> Score:
    if judge in snapshot.verdicts.judges:
        column, population = snapshot.verdicts.judges.index(judge), snapshot.population
        both = (population.verdicts[:, column] != NONE) & (snapshot.evidence.labels != NONE)
        if both.any():
            everything = np.zeros(len(snapshot.rows), np.int8)
            metrics = estimate_metrics(
                population, correct_labels(population, snapshot.evidence), everything, 1
            )[0]
            return Score(int(both.sum()), metrics.judges[column].error_rate)
    return Score(0, Estimate.missing("Review some of what it judged to learn its error rate."))
