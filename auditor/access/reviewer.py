"""One person's way into a project. Modules are imported when first used, as in `Project`."""

from typing import TYPE_CHECKING

from auditor.domain.feedback import Feedback
from auditor.domain.rubrics import Rubric
from auditor.history import pair_status, people
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.worker import Worker
from auditor.review import guideline, practice
from auditor.review.editor import ItemEditor
from auditor.review.feedback import feedback_for
from auditor.review.left_over import LeftOver, left_over
from auditor.review.own_work import OwnWork
from auditor.review.practice import Exercise

if TYPE_CHECKING:
    from auditor.browse.table import BrowseTable
    from auditor.pairs.advice import Duplicates
    from auditor.pairs.coverage import Coverage
    from auditor.pairs.drafts import Drafts
    from auditor.pairs.search import SearchResult
    from auditor.release.queue_progress import QueueProgress


class ReviewerAccess:
    """What one person may see. All of it is masked for them, but `snapshot`, which is for leads."""

    def __init__(self, store: Store, worker: Worker, name: str) -> None:
        self._store, self._worker = store, worker
        self.id = people.join(store, name)
        """What to give as the `author` of a change."""
        self.own_work = OwnWork(store, self.id)

    @property
    def name(self) -> str:
        return self._store.actors.name(self.id)

    @property
    def is_lead(self) -> bool:
        return self.id in people.leads(self._store) and not self._store.db.is_packet

    @property
    def avoided(self) -> list[str]:
        """The categories that they have opted out of."""
        return people.avoided(self._store, self.id)

    def avoid(self, categories: list[str]) -> None:
        people.avoid(self._store, self.id, categories)

    def editor(self, rubric: str) -> ItemEditor:
        """For opening, labelling and ruling on the items that they pick."""
        return ItemEditor(self._store, self.id, rubric)

    def guideline(self, rubric: str) -> Rubric:
        """The rubric, without the examples from categories that they have opted out of."""
        return guideline.without_avoided(self._store, rubric, self.id)

    def guideline_last_used(self, rubric: str) -> int | None:
        """The version under which they last answered, as a key of `ProjectInfo.guidelines`."""
        version = guideline.last_used(self._store, rubric, self.id)
        return version.id if version else None

    def is_new_to(self, rubric: str) -> bool:
        """Whether they have given only a few answers under this rubric."""
        return len(self._store.labels(rubric).made_by.get(self.id, ())) < practice.ROUND

    def exercises(self, rubric: str) -> list[Exercise]:
        """Up to ten items with known answers."""
        return practice.exercises(self._store, rubric, self.id)

    def practise(self, rubric: str, exercise: Exercise, label: str) -> bool:
        """Answer one of those, and learn whether that was right. No result counts it."""
        return practice.answer(self._store, rubric, self.id, exercise, label)

    def queue_progress(self, rubric: str, queue: str, judge: str | None) -> "QueueProgress":
        from auditor.release.queue_progress import queue_progress

        return self._worker.call(queue_progress, rubric, self.id, queue, judge)

    def left_over(self, rubric: str) -> LeftOver:
        return self._worker.call(left_over, rubric, self.id)

    def feedback(self) -> list[Feedback]:
        """Their labels that were overruled or outvoted, their flags that were answered, and
        notes on their pairs, newest first."""
        return self._worker.call(feedback_for, self.id)

    def open_disputes(self, rubric: str) -> int:
        from auditor.team.disputes import waiting

        return self._worker.call(waiting, rubric)

    def browse(self, rubric: str, last: "BrowseTable | None" = None) -> "BrowseTable":
        """Every item as a row of a table. `last` is returned if nothing has changed since."""
        from auditor.browse.table import BrowseTable

        if last and (last.snapshot.seq, last.rubric.name) == (self._store.seq, rubric):
            return last
        return BrowseTable(Snapshot(self._store, rubric), self.id)

    def prepare_sorts(self, table: "BrowseTable") -> None:
        """Sorting by ids and texts is slow the first time, so do that work ahead."""
        from auditor.browse.sorting import read_ahead

        read_ahead(table.snapshot, self._worker)
        table.ranks("id", table.snapshot.order)

    def snapshot(self, of: "str | BrowseTable") -> Snapshot:
        """Every verdict and label, unmasked: under a rubric, or behind a table's rows.

        Raises:
            InputError: They are not a lead.
        """
        people.require_lead(self._store, self.id, "see every label and verdict")
        return Snapshot(self._store, of) if isinstance(of, str) else of.snapshot

    # Pairs. One that they may be asked to check stays hidden.

    def pair_tasks(self) -> pair_status.Tasks:
        return pair_status.tasks_for(self._store, self.id)

    def pairs_waiting(self) -> int:
        """The total of `pair_tasks`, counted by the worker, since it is asked for often."""
        return sum(self._worker.call(pair_status.tasks_for, self.id))

    def pair_writing(self) -> "tuple[Drafts, Duplicates]":
        """Their unfinished pairs, and the check of a draft against the prompts already there."""
        from auditor.pairs.advice import Duplicates
        from auditor.pairs.drafts import Drafts

        return Drafts(self._store, self.id), Duplicates(self._store, self.id)

    def find_pairs(self, show: str, search: str, limit: int) -> "SearchResult":
        from auditor.pairs.search import find

        return find(self._store, self.id, show, search, limit)

    def pair_coverage(self) -> "Coverage":
        """Pairs by category and language. Only a lead also sees where models fail."""
        from auditor.pairs.coverage import coverage

        return coverage(self._store, self.is_lead)
