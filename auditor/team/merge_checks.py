"""Checking a packet or a copy, so that nothing in it can break the project that takes it in."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

import msgspec

from auditor.db import checks, reads
from auditor.db.body import Whole
from auditor.db.database import Database
from auditor.db.rows import (
    ActorRow,
    FitRow,
    LabelKind,
    LabelRow,
    PromptRow,
    ResponseRow,
    RoundRow,
    VerdictRow,
)
from auditor.domain.entries import Kind, Part
from auditor.domain.entry_reading import BODIES, DamagedEntryError, NewerEntryError, read_body
from auditor.errors import InputError, StoreError
from auditor.history.actors import tidy
from auditor.history.dataset import COHORTS, OUTCOMES
from auditor.history.log import History
from auditor.history.rounds import fit_from
from auditor.history.store import Store
from auditor.history.text_check import altered_texts
from auditor.stats import records
from auditor.stats.arrays import locate
from auditor.stats.types import NONE
from auditor.util.progress import Progress

_UNREADABLE = (
    DamagedEntryError,
    InputError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RecursionError,
)
"""What values that were edited by hand can raise as they are read."""
_RETRACTIONS = (Kind.UNDO, Kind.WITHDRAW)
_DRAWS = list[tuple[Whole, Annotated[float, msgspec.Meta(gt=0, le=1)]]]
"""A round's subjects, each with its inclusion probability."""


def damaged(db: Database, fault: str) -> StoreError:
    return StoreError(
        f"{db.name} is damaged, or was changed outside Auditor: {fault}. Nothing was merged. Ask "
        "for it to be sent again."
    )


def checked(db: Database, progress: Progress) -> History:
    """The file's history, once all of it has been found sound."""
    part = "entries"
    try:
        _refuse(db, _entry_faults(db))
        part = "names or draws"
        history = Store(db)
        part = "rubrics"
        for rubric in history.rubrics.values():
            rubric.check_built_in()
        part = "rows"
        _refuse(db, _row_faults(history))
        part = "draws"
        _refuse(db, _draw_faults(history))
        part = "texts"
        # A packet's texts are never taken.
        if not db.is_packet and altered_texts(history, progress):
            raise damaged(db, "one of its texts has been rewritten")
    except NewerEntryError:
        raise NewerEntryError(db.name) from None
    except _UNREADABLE as error:
        cause = f" ({str(error).rstrip('.')})" if isinstance(error, InputError) else ""
        raise damaged(db, f"one of its {part} can't be read{cause}") from None
    return history


def _refuse(db: Database, faults: Iterator[str]) -> None:
    if fault := next(faults, None):
        raise damaged(db, fault)


def _entry_faults(db: Database) -> Iterator[str]:
    with db.read() as connection:
        faults = list(checks.faults(connection))
        entries = [] if faults else list(reads.entries(connection, 0, read_body))
    yield from faults
    if not db.meta.get("packet", "0").isdecimal():
        yield "it doesn't say whose packet it is"
    for entry in entries:
        datetime.fromisoformat(entry.at)
        entry.body.check()
        retracts = entry.kind in _RETRACTIONS
        if entry.kind != Kind.MERGE and retracts != (entry.target is not None):
            yield f"one of its “{entry.kind}” entries holds a value that can't be right"


def _row_faults(history: History) -> Iterator[str]:
    with history.db.read() as connection:
        actors = checks.count_by(connection, ActorRow, "kind", "name", "config")
        prompts = checks.count_by(connection, PromptRow, "cohort")
        responses = checks.count_by(connection, ResponseRow, "outcome")
        verdicts = checks.count_by(connection, VerdictRow, "rubric", "label")
        labels = checks.count_by(connection, LabelRow, "rubric", "kind", "label")
        extras = all(isinstance(json.loads(text), dict) for text in checks.extras(connection))
    if not extras:
        yield "a source's other columns can't be read"
    for _, kind, name, config, _ in actors:
        tidy(kind, name)
        configured = isinstance(json.loads(config or "{}").get("parameters", {}), dict)
        if kind not in ("model", "judge", "reviewer") or not configured:
            yield "one of its names isn't that of a model, a judge or a reviewer"
    if any(cohort not in (None, *COHORTS) for _, cohort, _ in prompts):
        yield "a prompt's cohort is neither safe nor harmful"
    if any(outcome not in OUTCOMES for _, outcome, _ in responses):
        yield "a response has an unknown outcome"
    for seq, *_ in (*prompts, *responses, *verdicts):
        if BODIES[history.stored[seq].kind].changes not in (Part.DATA, Part.RUNS):
            yield "it has data that no import, run or pair brought"
    for seq, rubric, label, _ in verdicts:
        if seq in history.entries and label not in (None, *history.rubric(rubric).names):
            yield "a verdict isn't one of its rubric's labels"
    for seq, rubric, kind, label, _ in labels:
        if kind not in tuple(LabelKind):
            yield "a label is of an unknown kind"
        elif history.stored[seq].kind not in (Kind.LABEL, Kind.IMPORT, Kind.SAMPLE):
            yield "it has a label that no review or import brought"
        elif seq in history.entries:
            given = kind in (LabelKind.LABEL, LabelKind.RULING, LabelKind.PRACTICE)
            if label not in (history.rubric(rubric).names if given else (None,)):
                yield "a label isn't one of its rubric's"


def _draw_faults(history: History) -> Iterator[str]:
    with history.db.read() as connection:
        stored = reads.rows(connection, FitRow, 0, history.seq)
        known = {row.id: fit_from(row) for _, row in stored}
        rounds = list(reads.rows(connection, RoundRow, 0, history.seq))
    for seq, row in rounds:
        if seq not in history.entries:
            continue
        try:
            frame = records.read_frame(known, row.fit).phase_one
            labels, size = records.read_fit(known[row.fit]).shares.shape
            bits = len(records.read_round(bytes(row.data)).known)
        except StoreError:
            yield "one of its draws can't be read"
            return
        draws = msgspec.json.decode(row.draws, type=_DRAWS)
        if (locate(frame, (subject for subject, _ in draws)) == NONE).any():
            yield "a draw isn't among the responses that it was drawn from"
        if (size, bits) != (len(frame), -(-size // 8)) or labels > len(
            history.rubric(row.rubric).names
        ):
            yield "a draw doesn't match the predictions that it was made with"
