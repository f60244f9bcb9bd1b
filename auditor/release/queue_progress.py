"""How a reviewer's queue is going, in a sentence."""

from dataclasses import dataclass, replace

from auditor.db.rows import LabelKind, LabelSource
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
        return _in_packet(store, rubric, person)
    if snapshot.rubric.sets_cohort:
        left = len(lists.unchecked_prompts(store, person, len(snapshot.ids)))
        return QueueProgress(f"{pluralize(left, 'prompt')} to check", None, "", [])
    if queue == "mistakes":
        return QueueProgress(_found(snapshot, snapshot.judge(judge)), None, "", snapshot.judges)
    ahead = outlook(snapshot)
    ahead = replace(ahead, goal=ahead.plain_goal)
    counts = f"{ahead.reviewed - ahead.reused:,} reviewed"
    counts += f" · {ahead.reused:,} identical" * bool(ahead.reused)
    sentence = f"{counts} · {ahead.sentence()}" if ahead.total else ""
    share = None
    if ahead.total and ahead.remaining is not None:
        share = 1 if ahead.reached else ahead.reviewed / max(1, ahead.reviewed + ahead.remaining)
    return QueueProgress(sentence, share, ahead.goal * ahead.reached, snapshot.judges, ahead.caveat)


def _in_packet(store: Store, rubric: str, person: int) -> QueueProgress:
    """What they skipped or opted out of is done too, as it is for whoever waits for the packet."""
    index, items = store.labels(rubric), lists.packed(store, rubric)
    labelled = passed = 0
    for offer in items:
        marks = (m.row for m in index.marks.get(offer.subject, ()) if store.counts(m.entry.seq))
        if person in index.label_state(offer.subject).labels:
            labelled += 1
        else:
            passed += any(row.kind in (LabelKind.SKIP, LabelKind.PASS) for row in marks)
    done = labelled + passed
    left = f", {passed:,} of them left to others" * bool(passed)
    return QueueProgress(f"{done:,} of {len(items):,} done{left}", done / len(items), "", [])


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
