"""The one way in which a person's label, skip or ruling is written, or taken back."""

from auditor.db.rows import LabelKind, LabelRow
from auditor.db.writer import Writer
from auditor.domain.entries import LabelBody, UndoBody
from auditor.errors import InputError
from auditor.history.log import History
from auditor.history.review_rules import seen

MAX_NOTE = 20_000


def record(history: History, writer: Writer, row: LabelRow) -> None:
    """Add a mark, with the guideline's version and all that its author has seen before."""
    assert row.reviewer is not None
    if len(row.note) > MAX_NOTE:
        raise InputError(f"A note can hold {MAX_NOTE:,} characters. Shorten it and try again.")
    earlier = seen(history.labels(row.rubric), row.reviewer, row.subject)
    row = row._replace(
        note=row.note.strip().replace("\0", "").encode("utf-8", "replace").decode(),
        flag=bool(row.flag) or (row.kind == LabelKind.LABEL and _has_flagged(history, row)),
        saw_verdict=row.saw_verdict or earlier.verdict,
        saw_others=row.saw_others or earlier.others,
        guideline=history.adopt(writer, history.rubric(row.rubric), row.reviewer),
    )
    writer.add(writer.entry(LabelBody(), author=row.reviewer), [row])


def own_marks(history: History, rubric: str, person: int | None, subject: int) -> list[LabelRow]:
    """What a person has done with a subject since its last ruling, oldest first."""
    rows: list[LabelRow] = []
    for entry, row in history.labels(rubric).marks.get(subject, ()):
        if history.counts(entry.seq) and row.kind == LabelKind.RULING:
            rows = []
        elif history.counts(entry.seq) and row.reviewer == person:
            rows.append(row)
    return rows


def _has_flagged(history: History, row: LabelRow) -> bool:
    """A flag is for a lead to answer, so a later label carries it on."""
    return any(mark.flag for mark in own_marks(history, row.rubric, row.reviewer, row.subject))


def take_back(
    history: History, rubric: str, person: int, subject: int | None = None
) -> LabelRow | None:
    """Undo a person's last label, skip or ruling, on one subject or on any, and give it."""
    with history.write() as writer:
        for mark in reversed(history.labels(rubric).made_by.get(person, [])):
            if history.counts(mark.entry.seq) and subject in (None, mark.row.subject):
                writer.entry(UndoBody(), author=person, target=mark.entry.id)
                undone: LabelRow = mark.row
                return undone
    return None
