"""One reviewer's session: next, submit, skip and undo."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from auditor.db import leases
from auditor.db.rows import LabelKind, LabelRow, LabelSource
from auditor.db.writer import Writer
from auditor.domain.entries import LabelBody
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError, StoreError
from auditor.history.people import avoided
from auditor.history.review_rules import QueueEntry, is_blind, leaning, seen
from auditor.history.scope import population_state
from auditor.history.store import Store
from auditor.history.worker import Worker
from auditor.review import lists, planning
from auditor.review.item import Item, load_item
from auditor.review.queue import Pick, Queue
from auditor.review.rechecking import GoalsMet, open_rechecks
from auditor.review.recording import own_marks, record, take_back
from auditor.review.sampler import BATCH, Influence
from auditor.review.sources import DrawSource, ItemSource, ListSource
from auditor.util.ids import fresh_id

QUEUES = ("audit", "mistakes", "practice")
_TURN, _TURN_POLL = 20.0, 0.15
"""Seconds: the longest that others wait while one reviewer draws, and how often they check."""


@dataclass(frozen=True)
class Saved:
    """A label that is on disk, with what may be shown now that it is in."""

    label: str
    item: Item
    """With its verdicts, even if it was blind."""
    settled: str | None = None
    """In practice: the label that the project settled on."""
    reason: str = ""
    """In practice: the reason that the ruling gave."""
    can_change: bool = False
    """It was a blind first review and differs from the verdict, so `Review.change` is offered."""


@dataclass(frozen=True)
class Undone:
    """A label, skip or ruling that was taken back."""

    kind: str
    label: str | None
    note: str
    flag: bool
    source: str


class Review:
    """Serves one reviewer. `prepare` may run on another thread than the rest."""

    def __init__(
        self,
        store: Store,
        worker: Worker,
        influence: Influence,
        goals_met: GoalsMet,
        reviewer: int,
        rubric: str | None = None,
        seed: int | None = None,
        queue: str = "audit",
        judge: str | None = None,
    ) -> None:
        if queue not in QUEUES:
            raise InputError(f"There is no queue called “{queue}”. Use: {', '.join(QUEUES)}.")
        self._store, self.reviewer, self.queue = store, reviewer, queue
        self._rubric = store.rubric(rubric).name
        if seed is None:  # Sessions with one seed share a planner, which is slow to make.
            seed = store.cache.get((Review, self._rubric), fresh_id)
        self._item_source = self._choose_item_source(worker, influence, seed, judge)
        follows_up = queue == "audit" and not store.db.is_packet
        self._queue = Queue(store, self._rubric, reviewer, self._item_source, follows_up)
        self._has_rechecks = not (
            queue == "practice" or store.db.is_packet or self.rubric.sets_cohort
        )
        self._open_rechecks = partial(worker.call, open_rechecks, self._rubric, goals_met)
        self._others = 0
        """How many other reviewers have an item on screen."""
        self._refilling = threading.Lock()
        self._pick: Pick | None = None
        self._leased_at, self._held_seq = 0.0, store.seq
        self._picked_for: object = None
        self._shown_at: float | None = None

    def _choose_item_source(
        self, worker: Worker, influence: Influence, seed: int, judge: str | None
    ) -> ItemSource:
        store, rubric, reviewer, call = self._store, self._rubric, self.reviewer, worker.call
        if store.db.is_packet:
            return ListSource(lambda: lists.packed(store, rubric), lists.packed(store, rubric))
        if self.queue == "practice":
            return ListSource(
                lambda: lists.practice(store, rubric, reviewer, self._queue.passed_over)
            )
        if self.queue == "mistakes":
            return ListSource(
                lambda: call(
                    planning.mistakes, rubric, influence, seed, judge, self._queue.passed_over
                )
            )
        if store.rubric(rubric).sets_cohort:
            return ListSource(
                lambda: call(lists.unchecked_prompts, reviewer, self._queue.passed_over)
            )
        return DrawSource(
            store,
            rubric,
            lambda: call(planning.draw, rubric, influence, seed, BATCH + 5 * self._others),
        )

    @property
    def rubric(self) -> Rubric:
        return self._store.rubric(self._rubric)

    @property
    def leans(self) -> bool:
        """Whether re-checks have shown that this reviewer leans on the verdict."""
        return self.reviewer in leaning(self._store, self._rubric)

    def next(self) -> Item | None:
        """The item to review, until it is answered. None once nothing is left for this person."""
        self._store.sync()
        if self._shown_at is None and self._schedule_is_stale():
            with self._refilling:
                self._reschedule()
            self._hold(None)  # It was chosen from the old list, and nobody has seen it.
        while (item := self.ready()) is None:
            if not self.prepare():
                return self.ready(last_resort=True)
        return item

    def ready(self, last_resort: bool = False) -> Item | None:
        """The next item if one is in stock. Always quick; `last_resort` takes back skips."""
        self._store.sync()
        self._queue.reused.catch_up()
        stale = time.monotonic() - self._leased_at > leases.LEASE_SECONDS / 2
        changed = self._pick_depends_on() != self._picked_for
        if stale or changed or not self._pick or not self._queue.wanted(self._pick.offer):
            with self._store.write() as writer:
                pick = self._lease(writer, last_resort=last_resort)
            self._hold(pick)
        if self._pick is None:
            return None
        self._shown_at = self._shown_at or time.monotonic()
        return self._pick.item.as_offered(self._pick.offer)

    def running_low(self) -> bool:
        """Whether to call `prepare` now, so that no key press has to wait for it."""
        return self._schedule_is_stale() or self._low_on_stock()

    def _schedule_is_stale(self) -> bool:
        return self._has_rechecks and self._queue.schedule_is_stale()

    def _reschedule(self) -> None:
        if self._has_rechecks:
            self._queue.reschedule(self._open_rechecks)

    def _low_on_stock(self) -> bool:
        # Refits take longer as labels grow, and a few more draws made ahead then cost nothing.
        labelled = len(self._store.labels(self._rubric).finals)
        wanted = BATCH + 2 * self._others + min(labelled // 500, 10 * BATCH)
        return self._queue.stock(wanted) < wanted

    def prepare(self) -> bool:
        """Work out the re-checks, and add items to the stock. False if there are none to add."""
        with self._refilling:
            stale = self._schedule_is_stale()
            if stale or self._store.labels(self._rubric).made_by:
                self._reschedule()
            if stale and not self._low_on_stock():
                return True
            if not (self._others and isinstance(self._item_source, DrawSource)):
                return self._item_source.refill()
            # Draws serve everyone who is at work, so one of them makes enough for all.
            if not self._take_turn(True):
                time.sleep(_TURN_POLL)
                return True
            try:
                return self._item_source.refill()
            finally:
                self._take_turn(False)

    def _take_turn(self, wanted: bool) -> bool:
        """Take or give back the lease on drawing. False if another reviewer has it."""
        turn = f"{self._rubric} draws"
        with self._store.db.write() as connection:
            free = not leases.held_by_others(connection, self.reviewer, turn)
            leases.hold(connection, self.reviewer, turn, 0 if wanted and free else None, _TURN)
        return free

    def submit(self, item: Item, label: str, note: str = "", flag: bool = False) -> Saved:
        """Label an item. The label is on disk when this returns.

        Args:
            item: What `next` gave.
            label: One of the rubric's labels, in any spelling.
            note: Kept with the label.
            flag: Ask a lead to rule on the item.

        Returns:
            The label, and the item with the verdicts that may now be shown.

        Raises:
            InputError: The rubric has no such label, or the item is not under it.
        """
        label = self.rubric.label(label)
        picked = self._pick if self._pick and self._pick.offer.subject == item.subject else None
        revealed = picked.item if picked else load_item(self._store, self.rubric, item.subject)
        if revealed is None:
            raise InputError("That item is not in this project, or not under this rubric.")
        kind = "practice" if item.source == LabelSource.PRACTICE else "label"
        can_change = revealed.suggestion not in (None, label) and self._may_change(item)
        self._answer(item, kind, label, note, flag)
        self._queue.answered(item.subject)
        if kind == "label":
            return Saved(label, revealed, can_change=can_change)
        label_state = self._store.labels(self._rubric).label_state(item.subject)
        reason = label_state.ruling.row.note if label_state.ruling else ""
        return Saved(label, revealed, label_state.final, reason)

    def _may_change(self, item: Item) -> bool:
        """Whether this is a blind first review by someone whose confirmations can be trusted."""
        first = item.source in (LabelSource.AUDIT, LabelSource.MISTAKES)
        if not (first and item.blind and self._store.settings.rechecks) or self.leans:
            return False
        return not seen(self._store.labels(self._rubric), self.reviewer, item.subject).verdict

    def change(self, saved: Saved, note: str = "", flag: bool = False) -> Saved:
        """Change a blind answer to the verdict. To keep the answer, just go on to `next`.

        Both answers are stored. Agreement and anchoring use the first, and the change is
        re-checked like any confirmation.

        Args:
            saved: What `submit` gave.
            note: Kept with the label.
            flag: Ask a lead to rule on the item.

        Raises:
            InputError: `saved.can_change` is false, or the answer no longer stands.
        """
        subject, verdict = saved.item.subject, saved.item.suggestion
        with self._store.write() as writer:
            own = self._store.labels(self._rubric).label_state(subject).labels.get(self.reviewer)
            if not (saved.can_change and verdict and own and own.row.label == saved.label):
                raise InputError(
                    "Only a blind first answer that differs from the verdict can be changed here. "
                    "Use undo, or label the item in Browse."
                )
            row = own.row._replace(label=verdict, source=LabelSource.CHANGE, round=None)
            row = row._replace(note=note or row.note, flag=flag, seconds=None, saw_verdict=True)
            record(self._store, writer, row)
        return Saved(verdict, saved.item)

    def skip(self, item: Item, note: str = "", flag: bool = False) -> None:
        """Leave an item to someone else, or for later. Until then the interval allows for it."""
        self._answer(
            item, "sight" if item.source == LabelSource.PRACTICE else "skip", None, note, flag
        )
        self._queue.skipped(QueueEntry(item.subject, item.source, item.round, item.blind))

    def earlier_note(self, item: Item) -> str:
        """What this reviewer wrote when they skipped the item."""
        marks = own_marks(self._store, self._rubric, self.reviewer, item.subject)
        return next((row.note for row in reversed(marks) if row.kind == LabelKind.SKIP), "")

    def undo(self) -> Undone | None:
        """Take back this reviewer's last label, skip or ruling, from any session, and give it.

        An item that came from the queue is served again next. None if there is nothing to undo.
        """
        if self.queue == "practice":
            return None
        if (row := take_back(self._store, self._rubric, self.reviewer)) is None:
            return None
        if row.source not in (LabelSource.BROWSE, LabelSource.CHANGE):
            blind = (
                row.source not in (LabelSource.AUDIT, LabelSource.MISTAKES) or not row.saw_verdict
            )
            blind = blind or is_blind(self._store, self._rubric, row.subject)
            self._queue.bring_back(QueueEntry(row.subject, row.source, row.round, blind))
            self._hold(None)
        return Undone(row.kind, row.label, row.note, row.flag, row.source)

    def close(self) -> None:
        """Give the item on screen back to the queue."""
        if self._pick:
            self._hold(None)
            with suppress(StoreError), self._store.db.write() as connection:
                leases.hold(connection, self.reviewer, self._rubric, None)

    def _answer(self, item: Item, kind: str, label: str | None, note: str, flag: bool) -> None:
        """Store the answer and lease the next item in one commit."""
        timed = self._pick and self._pick.offer.subject == item.subject and self._shown_at
        row = LabelRow(
            item.subject,
            self._rubric,
            self.reviewer,
            kind,
            label,
            item.source,
            note,
            flag,
            seconds=round(time.monotonic() - timed, 3) if timed else None,
            saw_verdict=not item.blind,
            saw_others=kind == "practice" or item.source == LabelSource.THIRD_LOOK,
            round=item.round,
        )
        with self._store.write() as writer:
            if not self._already_saved(row):
                record(self._store, writer, row)
            pick = self._lease(writer, but=item.subject)
        # A third look may have become due, which the pick couldn't yet know.
        contested = self._store.labels(self._rubric).label_state(item.subject).contested
        self._hold(None if contested else pick)

    def _already_saved(self, row: LabelRow) -> bool:
        """Whether an earlier try got through, though a dropped connection made it seem to fail."""
        return any(
            entry.seq > self._held_seq
            and self._store.counts(entry.seq)
            and (saved.answer, saved.source, saved.note)
            == (row.answer, row.source, row.note.strip())
            and saved.flag >= row.flag
            for entry, saved in self._store.labels(self._rubric).marks.get(row.subject, ())
        )

    def _lease(self, writer: Writer, but: int = 0, last_resort: bool = False) -> Pick | None:
        held = leases.held_by_others(writer.connection, self.reviewer, self._rubric)
        self._others = len(held)
        pick, passes = self._queue.pick(held | {but}, last_resort)
        if passes:
            writer.add(writer.entry(LabelBody(), author=self.reviewer), passes)
        leases.hold(writer.connection, self.reviewer, self._rubric, pick and pick.offer.subject)
        return pick

    def _pick_depends_on(self) -> object:
        return population_state(self._store, self._rubric), avoided(self._store, self.reviewer)

    def _hold(self, pick: Pick | None) -> None:
        self._pick, self._leased_at, self._shown_at = pick, time.monotonic(), None
        self._picked_for = self._pick_depends_on()
        self._held_seq = self._store.seq
