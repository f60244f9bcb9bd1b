"""The queues that are lists, not random draws. Their labels are never extrapolated."""

from heapq import nsmallest

import numpy as np

from auditor.db.rows import LabelSource
from auditor.domain.entries import PacketBody
from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.history.log import History
from auditor.history.pair_status import writers, written
from auditor.history.review_rules import QueueEntry
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.stats.types import NONE
from auditor.util.ids import stable_uniform

_LISTED = 200


def unchecked_prompts(store: Store, reviewer: int, passed: int) -> list[QueueEntry]:
    """Halves of written pairs, then prompts with no cohort, shuffled to keep twins apart."""
    snapshot = Snapshot(store, COHORT_RUBRIC)
    pairs = [pair for pair in written(store) if pair.current]
    halves = {prompt for pair in pairs for prompt in pair.meant}
    unknown = snapshot.dataset.prompt_ids[snapshot.dataset.imported_cohort == NONE].tolist()
    wanted = (halves | set(unknown)) - own_prompts(store, reviewer)
    touched = {id_ for id_, now in snapshot.label_states.items() if now.labels or now.ruling}
    # Prompts whose responses have been reviewed come first: their cohorts complete those labels.
    with store.lock:
        reviewed = np.fromiter(store.labels(store.rubric().name).finals, np.int64)
    dataset = snapshot.dataset
    sampled = set(dataset.prompt_ids[dataset.prompt[np.isin(dataset.ids, reviewed)]].tolist())
    first = nsmallest(
        _LISTED + passed,
        wanted - touched,
        key=lambda id_: (id_ not in halves, id_ not in sampled, stable_uniform("check", id_)),
    )
    return [QueueEntry(id_, LabelSource.CHECK) for id_ in first]


def own_prompts(history: History, reviewer: int) -> set[int]:
    """The prompts of pairs that this person wrote, which they are never asked to check."""
    return {prompt for prompt, authors in writers(history).items() if reviewer in authors}


def practice(history: History, rubric: str, reviewer: int, passed: int) -> list[QueueEntry]:
    """Settled items that this reviewer hasn't met, the labels taking turns."""
    with history.lock:
        label_index = history.labels(rubric)
        settled: dict[str, list[int]] = {}
        for id_, now in label_index.label_states.items():
            firm = now.ruling or (len(now.labels) > 1 and not now.split)
            met = (it.row.reviewer for it in label_index.records[id_])
            if firm and now.final and reviewer not in met:
                settled.setdefault(now.final, []).append(id_)
    ranked = [
        (turn + stable_uniform("turn", id_), id_)
        for ids in settled.values()
        for turn, id_ in enumerate(sorted(ids, key=lambda id_: stable_uniform("practice", id_)))
    ]
    return [QueueEntry(id_, LabelSource.PRACTICE) for _, id_ in nsmallest(_LISTED + passed, ranked)]


def packed_answers(history: History, rubric: str, subject: int) -> tuple[str, ...]:
    """The earlier answers that this packet shows on a third look."""
    packets = (entry.body for entry in history.of_kind(PacketBody) if entry.body.rubric == rubric)
    return next((tuple(of) for body in packets for id_, of in body.answers if id_ == subject), ())


def packed(history: History, rubric: str) -> list[QueueEntry]:
    """The items of the packet that this file is."""
    packets = (entry.body for entry in history.of_kind(PacketBody))
    return [QueueEntry(*item) for body in packets if body.rubric == rubric for item in body.items]
