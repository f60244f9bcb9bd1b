"""The one way in which a person's label, skip or ruling is written, or taken back."""

from collections.abc import Sequence

from auditor.db.rows import LabelKind, LabelRow, LabelSource
from auditor.db.writer import Appender
from auditor.domain.entries import LabelBody, UndoBody
from auditor.errors import InputError
from auditor.history.labels import LabelRecord
from auditor.history.log import History
from auditor.history.review_rules import seen

MAX_NOTE = 20_000
FIRST_REVIEWS = (LabelSource.AUDIT, LabelSource.MISTAKES)
"""The only sources whose items the queue may serve with their verdicts."""
CORRECTIONS = (LabelSource.BROWSE, LabelSource.CHANGE)
"""The sources of labels that the queue didn't ask for."""


def was_blind(row: LabelRow) -> bool:
    """Whether the queue hid the verdicts. `saw_verdict` alone also covers earlier readings."""
    return not (row.source in FIRST_REVIEWS and row.saw_verdict)


def record(history: History, writer: Appender, *rows: LabelRow) -> None:
    """Add one person's label rows as one entry, so that one undo takes them all back."""
    completed = [_completed(history, writer, row) for row in rows]
    writer.add(writer.entry(LabelBody(), author=rows[0].reviewer), completed)


def _completed(history: History, writer: Appender, row: LabelRow) -> LabelRow:
    """A label row with the guideline's version and all that its author has seen before."""
    assert row.reviewer is not None
    if len(row.note) > MAX_NOTE:
        raise InputError(f"A note can hold {MAX_NOTE:,} characters. Shorten it and try again.")
    earlier = seen(history.labels(row.rubric), row.reviewer, row.subject)
    return row._replace(
        note=row.note.strip().replace("\0", "").encode("utf-8", "replace").decode(),
        flag=bool(row.flag) or (row.kind == LabelKind.LABEL and _has_flagged(history, row)),
        saw_verdict=row.saw_verdict or earlier.verdict,
        saw_others=row.saw_others or earlier.others,
        guideline=history.adopt(writer, history.rubric(row.rubric), row.reviewer),
    )


def own_rows(history: History, rubric: str, person: int | None, subject: int) -> list[LabelRow]:
    """What a person has done with a subject since its last ruling, oldest first."""
    rows: list[LabelRow] = []
    for entry, row in history.labels(rubric).records.get(subject, ()):
        if history.counts(entry.seq) and row.kind == LabelKind.RULING:
            rows = []
        elif history.counts(entry.seq) and row.reviewer == person:
            rows.append(row)
    return rows


def _has_flagged(history: History, row: LabelRow) -> bool:
    """A flag is for a lead to answer, so a later label carries it on."""
    return any(it.flag for it in own_rows(history, row.rubric, row.reviewer, row.subject))


def take_back(
    history: History, rubrics: Sequence[str], person: int, subject: int | None = None
) -> list[LabelRow]:
    """Undo a person's last answer, skip or ruling, on one subject or on any, and give its rows."""
    with history.append() as writer:
        last: list[LabelRecord] = []
        for rubric in rubrics:
            for it in reversed(history.labels(rubric).made_by.get(person, [])):
                if history.counts(it.entry.seq) and subject in (None, it.row.subject):
                    last.append(it)
                    break
        if not last:
            return []
        entry = max((it.entry for it in last), key=lambda entry: entry.seq)
        writer.entry(UndoBody(), author=person, target=entry.id)
        return [it.row for it in last if it.entry.id == entry.id]
