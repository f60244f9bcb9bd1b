"""Which of the open re-checks a reviewer can be given. `auditor.stats.rechecks` has the rules."""

from collections.abc import Callable, Iterator, Set
from datetime import UTC, datetime, timedelta

from auditor.db.rows import LabelSource
from auditor.domain.entries import LeanBody
from auditor.history.log import History
from auditor.history.people import may_write_as
from auditor.history.review_rules import QueueEntry, follow_up, leaning
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.stats import rechecks

GoalsMet = Callable[[Snapshot], Set[str]]
"""Names the goals, such as the aim, that are met apart from any open re-checks."""
_FORGOTTEN = timedelta(hours=1)
"""After this long, a person's own label may come back however few they have given since."""


def record_leaning(snapshot: Snapshot) -> None:
    """Store who has been found to lean, so that it lasts and the queue needs no statistics."""
    store, rubric = snapshot.store, snapshot.rubric.name
    found = {person for person in snapshot.rechecks.leaning if may_write_as(store, person)}
    if found - leaning(store, rubric):
        with store.append() as writer:
            for reviewer in sorted(found - leaning(store, rubric)):
                writer.entry(LeanBody(rubric, reviewer))


def open_rechecks(
    store: Store, rubric: str, goals_met: GoalsMet
) -> tuple[tuple[int, ...], Set[str]]:
    """What a `Schedule` is updated with. It reads the dataset, so a `Worker` runs it."""
    snapshot = Snapshot(store, rubric)
    record_leaning(snapshot)
    return snapshot.rechecks.open, goals_met(snapshot)


class Rechecker:
    """One reviewer's part in the re-checks under one rubric. Every call is quick."""

    def __init__(self, history: History, rubric: str, reviewer: int) -> None:
        self._history, self._rubric, self._reviewer = history, rubric, reviewer
        self._label_index = history.labels(rubric)

    def needs(self, subject: int) -> LabelSource | None:
        """The look that a subject on the list of open re-checks still waits for."""
        state = self._label_index.label_state(subject)
        if state.contested:
            return LabelSource.THIRD_LOOK
        unchecked = state.first and not (state.looked_again or state.ruling)
        return LabelSource.RECHECK if unchecked else None

    def offers(
        self, subjects: Iterator[int], at_once: bool, by_clock: bool = True
    ) -> Iterator[QueueEntry]:
        """Others' labels, and the reviewer's own once they have waited, or `at_once`."""
        for subject in subjects:
            source = self.needs(subject)
            if source and (at_once or self._has_waited(subject, source, by_clock)):
                # A second review or a tie-break that is due anyway does the same job.
                due = follow_up(self._history, self._rubric, self._reviewer, subject)
                yield due or QueueEntry(subject, source)

    def _has_waited(self, subject: int, source: LabelSource, by_clock: bool) -> bool:
        index = self._label_index
        own = [
            entry
            for entry, row in index.records[subject]
            if row.reviewer == self._reviewer and (row.label or row.saw_others)
        ]
        if not own:
            return True
        others = index.made_by.keys() - {row.reviewer for _, row in index.records[subject]}
        labels = rechecks.wait(source == LabelSource.THIRD_LOOK, colleague=bool(others))
        made = index.made_by.get(self._reviewer, [])
        if not labels or (len(made) >= labels and own[-1].seq < made[-labels].entry.seq):
            return True
        then = datetime.fromisoformat(own[-1].at).astimezone(UTC)
        return by_clock and datetime.now(UTC) - then > _FORGOTTEN
