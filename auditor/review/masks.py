"""What a person may not see outside the queue. Every screen goes through this."""

from collections.abc import Callable, Collection
from functools import cached_property

import numpy as np

from auditor.db import leases
from auditor.db.rows import LabelSource
from auditor.history.dataset import Dataset
from auditor.history.pair_status import to_check
from auditor.history.people import leads
from auditor.history.reuse import identical
from auditor.history.review_rules import blind_uniform, follow_up, leaning
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.stats.arrays import present
from auditor.stats.types import Bools, Floats, Ints


class Masks:
    """What is hidden from one person under one rubric, at one moment.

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
            rounds = [stored.round for stored in self._store.rounds(self._rubric)]
        return {id_ for round_ in rounds for id_ in round_.draws} | ({held} if held else set())

    @cached_property
    def unchecked(self) -> set[int]:
        """The written prompts that this person may yet check, whose intent they mustn't see."""
        return {prompt for pair in to_check(self._store, self._person) for prompt in pair.meant}

    def of(self, subject: int) -> tuple[bool, bool]:
        """Whether a subject's verdicts are hidden, and whether its labels are."""
        store, ids, dataset = self._store, np.array([subject]), None
        if store.rubric(self._rubric).subject == "response" and not self._answered(subject):
            dataset = store.dataset_at_hand()
            if not len(present(dataset.ids, ids)):  # A run has just added it.
                dataset = store.dataset()
            copies = identical(store, dataset, present(dataset.ids, ids))
            ids = np.sort(np.append(ids, dataset.ids[copies]))
        verdicts, labels = self._hidden(ids, dataset, lambda: self._lots(ids))
        row = np.searchsorted(ids, subject)
        return bool(verdicts[row]), bool(labels[row])

    def over(self, snapshot: Snapshot) -> tuple[Bools, Bools]:
        """The same for every row of a snapshot."""
        ids, dataset = snapshot.ids, None if snapshot.about_prompts else snapshot.dataset
        key = Masks._lots, self._store.settings.together
        return self._hidden(ids, dataset, lambda: snapshot.cache.get(key, lambda: self._lots(ids)))

    def _hidden(
        self, ids: Ints, dataset: Dataset | None, uniforms: Callable[[], Floats]
    ) -> tuple[Bools, Bools]:
        """`ids` ascend. With the `dataset` of responses, they include all that are identical."""
        leans = self._person in leaning(self._store, self._rubric)
        share = 1 if leans else self._store.settings.blind_share
        verdicts, labels = np.full((2, len(ids)), not self._lead)
        if self._lead:
            drawn = _rows_of(ids, self._drawn)
            verdicts[drawn] = self._lots(ids[drawn]) < share
        else:
            verdicts &= uniforms() < share
        with self._store.lock:
            touched = _rows_of(ids, self._label_index.label_states)
        for row, subject in zip(touched.tolist(), ids[touched].tolist(), strict=True):
            state = self._label_index.label_state(subject)
            second = self._awaits_second_review(subject)
            labels[row] = self._person not in state.labels and (second or not self._lead)
            if self._answered(subject):
                verdicts[row] = False
            elif state.labels:
                verdicts[row] = second or not (self._lead or state.final)
        if dataset and verdicts.any() and not verdicts.all():
            # A response's verdicts would give away those of an identical one that is hidden.
            hidden = present(dataset.ids, ids[verdicts])
            copies = dataset.ids[identical(self._store, dataset, hidden)]
            verdicts[present(ids, copies)] = [not self._answered(id_) for id_ in copies.tolist()]
        return verdicts, labels

    def _lots(self, ids: Ints) -> Floats:
        uniforms = (blind_uniform(self._store, self._rubric, id_) for id_ in map(int, ids))
        return np.fromiter(uniforms, float)

    def _awaits_second_review(self, subject: int) -> bool:
        offer = follow_up(self._store, self._rubric, self._person, subject)
        return offer is not None and offer.source == LabelSource.SECOND

    def _answered(self, subject: int) -> bool:
        state = self._label_index.label_state(subject)
        return self._person in state.labels or state.ruling is not None


def _rows_of(ids: Ints, wanted: Collection[int]) -> Ints:
    """The rows of the `wanted` among ascending `ids`, by going through whichever is shorter."""
    if len(wanted) < len(ids):
        return present(ids, wanted)
    return np.flatnonzero([id_ in wanted for id_ in ids.tolist()])
