"""Which draws need no review, because they reuse the label of an identical response."""

from auditor.history.reuse import Copies
from auditor.history.store import Store
from auditor.stats.arrays import present


class Reused:
    """The draws that reuse a label now. The corpus is read only once a draw's copy has a label."""

    def __init__(self, store: Store, rubric: str) -> None:
        self._store, self._rubric, self._book = store, rubric, store.labels(rubric)
        self._rounds_read = 0
        self._alike: set[int] = set()
        """The draws that had copies when they were drawn, and those copies."""
        self._copies: Copies | None = None
        self._found_for = 0

    def __contains__(self, subject: int) -> bool:
        copies = self._copies
        return copies is not None and copies.lender(subject, self._book.standings) is not None

    def catch_up(self) -> None:
        """Take in new draws and data. It may read the corpus, so hold no lock."""
        store = self._store
        with store.lock:
            new = store.rounds(self._rubric)[self._rounds_read :]
            self._rounds_read += len(new)
            for made in new:
                self._alike.update(*made.entry.body.get("copies", ()))
            if not self._copies and self._book.finals.keys().isdisjoint(self._alike):
                return
        corpus, count = store.corpus_at_hand(), len(self._alike)
        if self._copies and self._copies.corpus is corpus and count == self._found_for:
            return
        if count != self._found_for and len(present(corpus.ids, self._alike)) < count:
            corpus = store.corpus()  # Some are among a run's latest answers.
        self._copies, self._found_for = Copies.of(store, corpus, self._alike), count
