"""What others have said of one person's work: rulings and votes on it, and notes on their pairs."""

from collections.abc import Iterator

from auditor.db.rows import LabelKind
from auditor.domain.entries import PersonBody
from auditor.domain.feedback import Feedback, FeedbackKind
from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.history.labels import LabelRecord, LabelState
from auditor.history.pair_status import writers
from auditor.history.store import Store

_MOST_NAMES = 2


def feedback_for(store: Store, person: int) -> list[Feedback]:
    """Newest first, under every rubric. A packet has only what it was sent with."""
    with store.lock:
        if store.db.is_packet:
            return [it for entry in store.of_kind(PersonBody) for it in entry.body.feedback]
        rubrics = dict.fromkeys([store.rubric().name, *store.rubrics, COHORT_RUBRIC])
        found = list(_notes_on_pairs(store, person))
        for rubric in rubrics:
            index = store.labels(rubric)
            for subject in dict.fromkeys(it.row.subject for it in index.made_by.get(person, ())):
                state = index.label_state(subject)
                if state.ruling:
                    found += _ruling(store, state.ruling, index.records[subject], person)
                elif own := state.labels.get(person):
                    found += _lost_vote(store, state, own)
    return sorted(found, key=lambda it: it.at, reverse=True)


def _ruling(
    store: Store, ruling: LabelRecord, records: list[LabelRecord], person: int
) -> Iterator[Feedback]:
    """Someone else's ruling, if it overruled this person or answered their flag."""
    if ruling.row.reviewer == person:
        return
    before = records[: records.index(ruling)]
    own = [row for entry, row in before if row.reviewer == person and store.counts(entry.seq)]
    label = next((row.label for row in reversed(own) if row.kind == LabelKind.LABEL), None)
    note = next((row.note for row in reversed(own) if row.note), "")
    if label not in (None, ruling.row.label):
        yield _from(store, ruling, "overruled", label, note)
    elif any(row.flag for row in own):
        yield _from(store, ruling, "flag", label, note)


def _lost_vote(store: Store, state: LabelState, own: LabelRecord) -> Iterator[Feedback]:
    won = [record for record in state.labels.values() if record.row.label == state.final]
    if won and own.row.label != state.final:
        names = [store.actors.name(record.row.reviewer) for record in won]
        yield Feedback(
            own.entry.id,  # So that one more vote doesn't make it unread again.
            "outvoted",
            max(record.entry.at for record in (own, *won)),
            " and ".join(names) if len(names) <= _MOST_NAMES else f"{len(names)} reviewers",
            own.row.rubric,
            own.row.subject,
            state.final,
            next((record.row.note for record in won if record.row.note), ""),
            own.row.label,
            own.row.note,
        )


def _notes_on_pairs(store: Store, person: int) -> Iterator[Feedback]:
    for prompt, authors in writers(store).items():
        for record in store.cohort_labels.records.get(prompt, ()) if person in authors else ():
            if record.row.note and record.row.reviewer != person and store.counts(record.entry.seq):
                yield _from(store, record, "pair")


def _from(
    store: Store, record: LabelRecord, kind: FeedbackKind, label: str | None = None, note: str = ""
) -> Feedback:
    entry, row = record
    who = store.actors.name(row.reviewer)
    return Feedback(
        entry.id, kind, entry.at, who, row.rubric, row.subject, row.label, row.note, label, note
    )
