"""How a reviewer's queue is going, in a sentence."""

from dataclasses import dataclass

from auditor.db.rows import LabelSource
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.release.outlook import outlook
from auditor.review import lists
from auditor.stats.arrays import present
from auditor.stats.types import NONE
from auditor.util.words import pluralize


@dataclass(frozen=True)
class QueueProgress:
    sentence: str
    share: float | None
    """How far along it is, where there is an end."""
    reached: str
    """The aim, once it has been reached."""
    judges: list[str]
    caveat: str = ""
    """What is still uncertain once the aim is reached."""


def queue_progress(
    store: Store, rubric: str, person: int, queue: str = "audit", judge: str | None = None
) -> QueueProgress:
    snapshot = Snapshot(store, rubric)
    if store.db.is_packet:
        items = [snapshot.label_states.get(offer.subject) for offer in lists.packed(store, rubric)]
        done = sum(bool(now and person in now.labels) for now in items)
        return QueueProgress(f"{done:,} of {len(items):,} done", done / len(items), "", [])
    if snapshot.rubric.sets_cohort:
        left = len(lists.unchecked_prompts(store, person, len(snapshot.ids)))
        return QueueProgress(f"{pluralize(left, 'prompt')} to check", None, "", [])
    if queue == "mistakes":
        return QueueProgress(_found(snapshot, snapshot.judge(judge)), None, "", snapshot.judges)
    ahead = outlook(snapshot)
    counts = f"{ahead.reviewed - ahead.reused:,} reviewed"
    counts += f" · {ahead.reused:,} reused" * bool(ahead.reused)
    sentence = f"{counts} · {ahead.sentence()}" if ahead.total else ""
    share = None
    if ahead.total and ahead.remaining is not None:
        share = 1 if ahead.reached else ahead.reviewed / max(1, ahead.reviewed + ahead.remaining)
    return QueueProgress(sentence, share, ahead.goal * ahead.reached, snapshot.judges, ahead.caveat)


def _found(snapshot: Snapshot, judge: int) -> str:
    hunted = [
        subject
        for subject, now in snapshot.label_states.items()
        if any(mark.row.source == LabelSource.MISTAKES for mark in now.independent.values())
    ]
    rows = present(snapshot.ids, hunted)
    final, verdict = snapshot.final[rows], snapshot.verdicts.labels[rows, judge]
    found = int(((final != NONE) & (verdict != NONE) & (final != verdict)).sum())
    return f"{pluralize(found, 'mistake')} found in {pluralize(len(final), 'review')}"
