"""How a reviewer's queue is going, in a sentence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditor.db.rows import LabelKind, LabelSource
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.together import asked_with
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
    """The audit queue's covers the rubrics that are asked together: the furthest from its aim."""
    snapshot, asked = Snapshot(store, rubric), asked_with(store, rubric)
    if store.db.is_packet:
        return _in_packet(store, asked, person)
    if snapshot.rubric.sets_cohort:
        left = len(lists.unchecked_prompts(store, person, len(snapshot.ids)))
        return QueueProgress(f"{pluralize(left, 'prompt')} to check", None, "", [])
    if queue == "mistakes":
        return QueueProgress(_found(snapshot, snapshot.judge(judge)), None, "", snapshot.judges)
    outlooks = [outlook(snapshot if it == rubric else Snapshot(store, it)) for it in asked]
    ahead = max(outlooks, key=lambda it: (not it.reached, it.remaining or 0))
    behind = ahead.reviewed < max(it.reviewed for it in outlooks)
    which = f" for {store.rubric(asked[outlooks.index(ahead)]).title}" * behind
    # A rubric's pace is its share of each reading's time.
    minutes = ahead.minutes and ahead.minutes * len(asked)
    ahead = replace(ahead, goal=ahead.plain_goal, minutes=minutes)
    counts = f"{pluralize(ahead.reviewed - ahead.reused, 'item')} done{which}"
    counts += f" · {ahead.reused:,} identical" * bool(ahead.reused)
    sentence = f"{counts} · {ahead.sentence()}" if ahead.total else ""
    share = None
    if ahead.total and ahead.remaining is not None:
        share = 1 if ahead.reached else ahead.reviewed / max(1, ahead.reviewed + ahead.remaining)
    return QueueProgress(sentence, share, ahead.goal * ahead.reached, snapshot.judges, ahead.caveat)


def _in_packet(store: Store, rubrics: Sequence[str], person: int) -> QueueProgress:
    """What they skipped or opted out of is done too, as it is for whoever waits for the packet."""
    items, unlabelled, open_ = set[int](), set[int](), set[int]()
    for rubric in rubrics:
        index = store.labels(rubric)
        for id_ in (offer.subject for offer in lists.packed(store, rubric)):
            items.add(id_)
            if person not in index.label_state(id_).labels:
                unlabelled.add(id_)
                records = (m.row for m in index.records.get(id_, ()) if store.counts(m.entry.seq))
                if not any(row.kind in (LabelKind.SKIP, LabelKind.PASS) for row in records):
                    open_.add(id_)
    done, passed = len(items - open_), len(unlabelled - open_)
    left = f", {passed:,} of them left to others" * bool(passed)
    return QueueProgress(
        f"{done:,} of {len(items):,} done{left}", done / max(len(items), 1), "", []
    )


def _found(snapshot: Snapshot, judge: int) -> str:
    hunted = [
        subject
        for subject, now in snapshot.label_states.items()
        if any(record.row.source == LabelSource.MISTAKES for record in now.independent.values())
    ]
    rows = present(snapshot.ids, hunted)
    final, verdict = snapshot.final[rows], snapshot.verdicts.labels[rows, judge]
    found = int(((final != NONE) & (verdict != NONE) & (final != verdict)).sum())
    return f"{pluralize(found, 'mistake')} found in {pluralize(len(final), 'review')}"
