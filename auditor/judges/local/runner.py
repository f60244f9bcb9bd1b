"""Running a classifier over a project, and storing its verdicts as they come."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from auditor.db.rows import ActorRow, FitRow, VerdictRow
from auditor.domain.entries import RunBody
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.history import runs
from auditor.history.runs import Run
from auditor.history.snapshot import Snapshot
from auditor.judges.remote.base import Case
from auditor.judges.remote.runner import cases
from auditor.judges.verdicts import (
    BLANK,
    Verdict,
    add_verdicts,
    counts_of,
    in_random_order,
    unjudged,
)
from auditor.util.progress import Progress

READS = ("both", "response")
_SAVE_EVERY = 10.0  # seconds


@dataclass(frozen=True)
class Classifier:
    config: dict[str, Any]
    """What makes it this judge and no other."""
    classify: Callable[[Sequence[Case]], list[Verdict]]
    batch: int
    notes: list[str] = field(default_factory=list)
    """What its figures should be read with."""
    weights: tuple[int, bytes] | None = None
    """An id and data to keep in the project."""


def reading(rubric: Rubric, reads: str | None) -> str:
    """What a classifier is shown. Given the prompt, it would learn what *should* be refused."""
    if reads is not None and reads not in READS:
        raise InputError(f"A classifier reads “both” texts or the “response” alone, not “{reads}”.")
    return reads or ("response" if rubric.about_refusal or "prompt" not in rubric.shows else "both")


def texts_of(case: Case, reads: str) -> tuple[str, str]:
    """The context, which may be nothing, and the text that is judged."""
    if case.response is None:
        return "", case.prompt
    return case.prompt if reads == "both" else "", case.response


def judge(snapshot: Snapshot, classifier: Classifier, name: str | None, progress: Progress) -> Run:
    """Judge whatever this classifier hasn't. If it is stopped, what it has done is kept."""
    config = classifier.config | {"rubric": snapshot.rubric.name}
    actor = runs.actor_for(snapshot.store, "judge", config, name)
    rows = in_random_order(snapshot, np.flatnonzero(unjudged(snapshot, actor.id)))
    if actor.id in snapshot.verdicts.judges:
        ids = snapshot.ids.tolist()
        stored = snapshot.store.lookup(VerdictRow, [ids[row] for row in rows])
        blank = {row.subject for _, row in stored if row.judge == actor.id}
        rows = [row for row in rows if ids[row] not in blank]
    run = Run(actor.id, "judge", actor.name, config, snapshot.rubric.name, notes=classifier.notes)
    pending: dict[int, Verdict] = {}
    saved = time.monotonic()
    try:
        for start in range(0, len(rows), classifier.batch):
            progress(f"Judging: {start:,} of {len(rows):,}", start, len(rows))
            batch = dict(cases(snapshot, rows[start : start + classifier.batch]))
            written = {id_: case for id_, case in batch.items() if case.response != ""}
            said = classifier.classify(list(written.values())) if written else []
            pending |= dict.fromkeys(batch, BLANK) | dict(zip(written, said, strict=True))
            if time.monotonic() - saved > _SAVE_EVERY:
                full, pending = pending, {}
                run.counts += _save(snapshot, classifier, actor, full)
                saved = time.monotonic()
    finally:
        if pending:
            run.counts += _save(snapshot, classifier, actor, pending)
    return run


def _save(
    snapshot: Snapshot, classifier: Classifier, actor: ActorRow, verdicts: dict[int, Verdict]
) -> Counter[str]:
    store, rubric = snapshot.store, snapshot.rubric.name
    about = RunBody(actor.id, "judge", rubric)
    counts = counts_of(verdicts.values())
    with store.write() as writer:
        store.adopt(writer, store.rubric(rubric))
        if actor.id not in store.actors.names("judge"):
            first = writer.entry(about.replace(notes=classifier.notes))
            writer.add(first, [actor])
            if weights := classifier.weights:
                writer.add(first, [FitRow(weights[0], actor.id, weights[1])])
        entry = writer.entry(about.replace(counts=dict(counts)))
        add_verdicts(writer, entry, rubric, actor.id, verdicts)
    return counts
