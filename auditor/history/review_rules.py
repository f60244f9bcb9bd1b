"""Which items are blind, get another review or are back from a packet, and what has been seen."""

from typing import NamedTuple

from auditor.db.rows import LabelKind, LabelSource
from auditor.domain.entries import LeanBody, PacketBody
from auditor.history.labels import LabelIndex
from auditor.history.log import History
from auditor.history.together import asked_with
from auditor.util.ids import stable_uniform


class Seen(NamedTuple):
    verdict: bool
    others: bool


class QueueEntry(NamedTuple):
    """A subject that the queue could serve, and why."""

    subject: int
    source: str
    """A `LabelSource`."""
    round: int | None = None
    blind: bool = True


def blind_uniform(history: History, rubric: str, subject: int) -> float:
    """The random number that decides if a subject is blind. Rubrics asked together share it."""
    return stable_uniform("blind", asked_with(history, rubric)[0], subject)


def is_blind(history: History, rubric: str, subject: int) -> bool:
    return blind_uniform(history, rubric, subject) < history.settings.blind_share


def leaning(history: History, rubric: str) -> set[int]:
    """The reviewers who were found to lean on the verdict. All of their items are blind."""
    found = history.of_kind(LeanBody) if history.settings.rechecks else ()
    return {entry.body.reviewer for entry in found if entry.body.rubric == rubric}


def as_served_to(history: History, rubric: str, reviewer: int, offer: QueueEntry) -> QueueEntry:
    return offer._replace(blind=True) if reviewer in leaning(history, rubric) else offer


def seen(label_index: LabelIndex, reviewer: int, subject: int) -> Seen:
    """What a reviewer has been shown of a subject. Undone labels count as seen."""
    own = [row for _, row in label_index.records.get(subject, ()) if row.reviewer == reviewer]
    # The verdict is revealed as soon as a label is in.
    verdict = any(
        r.saw_verdict or (r.kind == LabelKind.LABEL and r.source != LabelSource.IMPORT) for r in own
    )
    return Seen(verdict, any(row.saw_others for row in own))


def follow_up(history: History, rubric: str, reviewer: int, subject: int) -> QueueEntry | None:
    """Why this reviewer should get a subject that someone has already dealt with, if at all."""
    label_index = history.labels(rubric)
    label_state = label_index.label_state(subject)
    if label_state.ruling or reviewer in label_state.labels:
        return None
    if not label_state.labels:
        if subject not in label_index.served:
            return None
        return QueueEntry(subject, LabelSource.AUDIT, None, is_blind(history, rubric, subject))
    if seen(label_index, reviewer, subject).others or reviewer in label_state.skipped_by:
        return None
    settings = history.settings
    if (
        len(label_state.independent) < settings.reviews
        and any(record.row.source != LabelSource.IMPORT for record in label_state.labels.values())
        and stable_uniform("second", rubric, subject) < settings.second_share
    ):
        return QueueEntry(subject, LabelSource.SECOND)
    return QueueEntry(subject, LabelSource.TIEBREAK) if label_state.final is None else None


def recalled_packets(history: History) -> set[int]:
    """The ids of their entries, of which a packet has one for each rubric that it asks."""
    packets = history.of_kind(PacketBody)
    firsts = {entry.body.recalls for entry in packets}
    return {entry.id for entry in packets if (entry.body.part_of or entry.id) in firsts}
