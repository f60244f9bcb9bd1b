"""Which draws need no review, because they reuse the label of an identical response."""

from auditor.domain.entries import DrawBody
from auditor.history.reuse import IdenticalResponses
from auditor.history.store import Store
from auditor.stats.arrays import present


class Reused:
    """The draws that reuse a label now. The dataset is read only once a draw's copy has a label."""

    def __init__(self, store: Store, rubric: str) -> None:
        self._store, self._rubric, self._label_index = store, rubric, store.labels(rubric)
        self._rounds_read = 0
        self._alike: set[int] = set()
        """The draws that had copies when they were drawn, and those copies."""
        self._copies: IdenticalResponses | None = None
        self._found_for = 0

    def __contains__(self, subject: int) -> bool:
        copies = self._copies
        return (
            copies is not None
            and copies.reused_from(subject, self._label_index.label_states) is not None
        )

    def catch_up(self) -> None:
        """Take in new draws and data. It may read the dataset, so hold no lock."""
        store = self._store
        with store.lock:
            new = store.rounds(self._rubric)[self._rounds_read :]
            self._rounds_read += len(new)
            for stored in new:
                if isinstance(stored.entry.body, DrawBody):
                    self._alike.update(*stored.entry.body.copies)
            if not self._copies and self._label_index.finals.keys().isdisjoint(self._alike):
                return
        dataset, count = store.dataset_at_hand(), len(self._alike)
        if self._copies and self._copies.dataset is dataset and count == self._found_for:
            return
        if count != self._found_for and len(present(dataset.ids, self._alike)) < count:
            dataset = store.dataset()  # Some are among a run's latest answers.
        self._copies, self._found_for = IdenticalResponses.of(store, dataset, self._alike), count
