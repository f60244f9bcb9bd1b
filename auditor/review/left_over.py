"""What remains under a rubric when a reviewer's queue has run out."""

from typing import NamedTuple

from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.stats.types import NONE


class LeftOver(NamedTuple):
    total: int
    unlabelled: int
    """Without a final label. The next two are among these."""
    skipped: int
    """By this reviewer."""
    answered: int
    """By this reviewer, and waiting for someone else's answer or a ruling."""


def left_over(store: Store, rubric: str, person: int) -> LeftOver:
    snapshot = Snapshot(store, rubric)
    unlabelled = snapshot.ids[snapshot.final == NONE].tolist()
    states = [state for id_ in unlabelled if (state := snapshot.label_states.get(id_))]
    skipped = sum(person in it.skipped_by and person not in it.labels for it in states)
    answered = sum(person in it.labels for it in states)
    return LeftOver(len(snapshot.ids), len(unlabelled), skipped, answered)
