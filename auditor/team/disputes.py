"""The items that wait for a lead's ruling."""

from typing import NamedTuple

from auditor.history.labels import LabelState
from auditor.history.log import in_order
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.stats.arrays import locate, present
from auditor.stats.types import NONE

_HEADLINE = 160


class Dispute(NamedTuple):
    subject: int
    why: str
    """tie, flagged, split (a narrow majority stands meanwhile) or ruled."""
    prompt: str
    """Its start, on one line."""


def why(label_state: LabelState) -> str | None:
    if label_state.disputed and label_state.final is None:
        return "tie"
    if label_state.flagged:
        return "flagged"
    return "split" if label_state.disputed else None


def waiting(store: Store, rubric: str) -> int:
    """How many disputes are open."""
    with store.lock:
        subjects = [id_ for id_, state in store.labels(rubric).label_states.items() if why(state)]
    if not subjects:
        return 0
    return len(present(store.dataset().subjects(store.rubric(rubric)), subjects))


def disputes(snapshot: Snapshot) -> list[Dispute]:
    """Ties first, since they widen the intervals; then flags, then close votes."""
    reasons = [
        (id_, reason) for id_, state in snapshot.label_states.items() if (reason := why(state))
    ]
    reasons.sort(key=lambda pair: (("tie", "flagged", "split").index(pair[1]), pair[0]))
    return _listed(snapshot, reasons)


def ruled(snapshot: Snapshot) -> list[Dispute]:
    """What leads have ruled on, latest first."""
    rulings = [
        state.ruling
        for state in snapshot.label_states.values()
        if state.ruling and state.ruling.row.reviewer
    ]
    rulings.sort(key=lambda ruling: in_order(ruling.entry), reverse=True)
    return _listed(snapshot, [(ruling.row.subject, "ruled") for ruling in rulings])


def _listed(snapshot: Snapshot, reasons: list[tuple[int, str]]) -> list[Dispute]:
    rows = locate(snapshot.ids, (subject for subject, _ in reasons))
    there = rows != NONE
    numbers: list[int] = snapshot.dataset.prompt_text[snapshot.prompt[rows[there]]].tolist()
    texts = snapshot.store.texts(numbers, _HEADLINE)
    existing = (pair for pair, listed in zip(reasons, there, strict=True) if listed)
    return [
        Dispute(*pair, " ".join(texts[number].split()))
        for pair, number in zip(existing, numbers, strict=True)
    ]
