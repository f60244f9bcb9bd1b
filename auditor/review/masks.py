"""What a person may not see outside the queue. Every screen goes through this."""

from functools import cached_property

import numpy as np

from auditor.db import leases
from auditor.history.pair_status import to_check
from auditor.history.people import leads
from auditor.history.reuse import identical
from auditor.history.review_rules import blind_lot, follow_up, is_blind
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.stats.arrays import present
from auditor.stats.types import Bools, Floats


class Masks:
    """One person's blind spots under one rubric, at one moment.

    Until their own label is in, a plain reviewer sees nobody else's, nor any verdict that could
    come to them blind. A lead has to see the whole project, so for them only the items that are
    waiting in their queue are masked.
    """

    def __init__(self, store: Store, rubric: str, person: int) -> None:
        self._store, self._rubric, self._person = store, rubric, person
        self._label_index = store.labels(rubric)
        self._lead = person in leads(store)

    @cached_property
    def _drawn(self) -> set[int]:
        with self._store.db.read() as connection:
            held = leases.held(connection, self._person, self._rubric)
        with self._store.lock:
            rounds = [made.round for made in self._store.rounds(self._rubric)]
        return {id_ for made in rounds for id_ in made.draws} | ({held} if held else set())

    @cached_property
    def unchecked(self) -> set[int]:
        """The written prompts that this person may yet check, whose intent they mustn't see."""
        return {prompt for pair in to_check(self._store, self._person) for prompt in pair.meant}

    def _second_review(self, subject: int) -> bool:
        offer = follow_up(self._store, self._rubric, self._person, subject)
        return offer is not None and offer.source == "second"

    def hides_labels(self, subject: int) -> bool:
        if self._person in self._label_index.label_state(subject).labels:
            return False
        return not self._lead or self._second_review(subject)

    def hides_verdicts(self, subject: int) -> bool:
        """A response's verdicts would give away those of an identical one that is hidden."""
        if self._hides_own_verdicts(subject):
            return True
        if self._answered(subject) or self._store.rubric(self._rubric).subject == "prompt":
            return False
        dataset = self._store.dataset_at_hand()
        rows = present(dataset.ids, [subject])
        others = dataset.ids[identical(self._store, dataset, rows)]
        return any(map(self._hides_own_verdicts, others.tolist()))

    def _answered(self, subject: int) -> bool:
        label_state = self._label_index.label_state(subject)
        return self._person in label_state.labels or label_state.ruling is not None

    def _hides_own_verdicts(self, subject: int) -> bool:
        label_state = self._label_index.label_state(subject)
        if self._answered(subject):
            return False
        if label_state.labels:
            return self._second_review(subject) or not (self._lead or label_state.final)
        waiting = not self._lead or subject in self._drawn
        return waiting and is_blind(self._store, self._rubric, subject)

    def over(self, snapshot: Snapshot) -> tuple[Bools, Bools]:
        """For each row: whether its verdicts are hidden, and whether its labels are."""
        verdicts, labels = np.full((2, len(snapshot.ids)), not self._lead)
        if not self._lead:
            verdicts &= (
                snapshot.shared("blind lots", lambda: _lots(snapshot))
                < snapshot.settings.blind_share
            )
        # That holds for all the rows that nobody has met. The rest are asked about one by one.
        rows = present(snapshot.ids, self._drawn | snapshot.label_states.keys())
        met = snapshot.ids[rows].tolist()
        verdicts[rows] = [self._hides_own_verdicts(id_) for id_ in met]
        labels[rows] = [self.hides_labels(id_) for id_ in met]
        if not snapshot.about_prompts:
            alike = identical(self._store, snapshot.dataset, np.flatnonzero(verdicts))
            verdicts[alike] = [not self._answered(id_) for id_ in snapshot.ids[alike].tolist()]
        return verdicts, labels


def _lots(snapshot: Snapshot) -> Floats:
    return np.fromiter(
        (blind_lot(snapshot.rubric.name, id_) for id_ in map(int, snapshot.ids)), float
    )
