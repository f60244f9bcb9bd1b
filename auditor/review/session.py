"""One reviewer's session: next, submit, skip and undo."""

import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from auditor.db import leases
from auditor.db.rows import LabelKind, LabelRow, LabelSource
from auditor.db.writer import Appender
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError, StoreError
from auditor.history.people import avoided
from auditor.history.review_rules import QueueEntry, is_blind, leaning, seen
from auditor.history.scope import population_state
from auditor.history.store import Store
from auditor.history.worker import Worker
from auditor.review import lists, planning
from auditor.review.answers import Saved, Undone, labels_given
from auditor.review.item import Item, require_item
from auditor.review.joint_queue import JointQueue, Reading
from auditor.review.leasing import Leaser
from auditor.review.queue import Queue
from auditor.review.rechecking import GoalsMet, open_rechecks
from auditor.review.recording import (
    CORRECTIONS,
    FIRST_REVIEWS,
    own_rows,
    record,
    take_back,
    was_blind,
)
from auditor.review.sampler import BATCH, Influence
from auditor.review.sources import DrawSource, ItemSource, ListSource
from auditor.util.ids import fresh_id

QUEUES = ("audit", "mistakes", "practice")
_TURN_POLL = 0.15
"""Seconds between checks on whether another reviewer has finished drawing."""
_FRESH = 2.0
"""For this many seconds, an item that was leased with the last answer is served without a sync."""


class Review:
    """Serves one reviewer. `prepare` may run on another thread than the rest."""

    def __init__(
        self,
        store: Store,
        worker: Worker,
        influence: Influence,
        goals_met: GoalsMet,
        reviewer: int,
        rubrics: Sequence[str],
        seed: int | None = None,
        queue: str = "audit",
        judge: str | None = None,
    ) -> None:
        if queue not in QUEUES:
            raise InputError(f"There is no queue called “{queue}”. Use: {', '.join(QUEUES)}.")
        self._store, self.reviewer, self.queue = store, reviewer, queue
        if len(rubrics) > 1 and queue != "audit":
            raise InputError(f"The {queue} queue asks one rubric at a time. Name just one.")
        self._rubrics, self._worker, self._goals_met = tuple(rubrics), worker, goals_met
        if seed is None:  # Sessions with one seed share a planner, which is slow to make.
            seed = store.cache.get((Review, self._rubrics), fresh_id)
        self._sources = [self._item_source(it, worker, influence, seed, judge) for it in rubrics]
        follows_up = queue == "audit" and not store.db.is_packet
        self._queues = {
            name: Queue(store, name, reviewer, source, follows_up)
            for name, source in zip(rubrics, self._sources, strict=True)
        }
        self._joint = JointQueue(store, reviewer, self._queues)
        self._has_rechecks = not (
            queue == "practice" or store.db.is_packet or self.rubric.sets_cohort
        )
        self._leaser = Leaser(store, reviewer, self._rubrics, self._joint)
        self._has_drawn = False
        self._refilling = threading.Lock()
        self._pick: Reading | None = None
        self._leased_at, self._held_seq = 0.0, store.seq
        self._picked_for: object = None
        self._shown_at: float | None = None

    def _item_source(
        self, rubric: str, worker: Worker, influence: Influence, seed: int, judge: str | None
    ) -> ItemSource:
        store, reviewer, call = self._store, self.reviewer, worker.call

        def passed() -> int:
            return self._queues[rubric].passed_over

        if store.db.is_packet:
            return ListSource(lambda: lists.packed(store, rubric), lists.packed(store, rubric))
        if self.queue == "practice":
            return ListSource(lambda: lists.practice(store, rubric, reviewer, passed()))
        if self.queue == "mistakes":
            return ListSource(
                lambda: call(planning.mistakes, rubric, influence, seed, judge, passed())
            )
        if store.rubric(rubric).sets_cohort:
            return ListSource(lambda: call(lists.unchecked_prompts, reviewer, passed()))
        return DrawSource(
            store,
            rubric,
            lambda: call(
                planning.draw, self._rubrics, influence, seed, BATCH + 5 * self._leaser.others
            ),
        )

    @property
    def rubric(self) -> Rubric:
        """The first of `rubrics`."""
        return self._store.rubric(self._rubrics[0])

    @property
    def rubrics(self) -> dict[str, Rubric]:
        """Those that are asked in one reading, by name."""
        return {name: self._store.rubric(name) for name in self._rubrics}

    @property
    def leans(self) -> bool:
        """Whether re-checks have shown that this reviewer leans on the verdict."""
        return any(self.reviewer in leaning(self._store, name) for name in self._rubrics)

    def next(self) -> Item | None:
        """The item to review, until it is answered. None once nothing is left for this person."""
        if self._shown_at or not self._pick or time.monotonic() - self._leased_at > _FRESH:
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
        """The next item if one is in stock. Always quick; `last_resort` takes back skips.

        On a server it goes by the last write or `Project.sync`, which saves a round trip.
        """
        if not self._store.db.is_remote:
            self._store.sync()
        for queue in self._queues.values():
            queue.reused.catch_up()
        expiring = time.monotonic() - self._leased_at > leases.LEASE_SECONDS / 2
        changed = self._pick_depends_on() != self._picked_for
        if expiring or changed or not self._pick or not self._joint.wanted(self._pick):
            self._hold(self._leaser.lease(last_resort=last_resort))
        if self._pick is None:
            return None
        self._shown_at = self._shown_at or time.monotonic()
        return self._pick.shown

    def running_low(self) -> bool:
        """Whether to call `prepare` now, so that no key press has to wait for it."""
        return self._schedule_is_stale() or self._low_on_stock()

    def _schedule_is_stale(self) -> bool:
        return self._has_rechecks and any(it.schedule_is_stale() for it in self._queues.values())

    def _reschedule(self) -> None:
        if self._has_rechecks:
            self._joint.reschedule(lambda it: self._worker.call(open_rechecks, it, self._goals_met))

    def _low_on_stock(self) -> bool:
        # Drawing takes longer as labels grow, so a large audit keeps more draws in stock.
        labelled = max(len(self._store.labels(name).finals) for name in self._rubrics)
        # Whoever has drawn before has a planner ready, so they run low before their colleagues.
        per_colleague = 5 if self._has_drawn else 3
        wanted = BATCH + per_colleague * self._leaser.others + min(labelled // 500, 10 * BATCH)
        return all(queue.stock(wanted) < wanted for queue in self._queues.values())

    def prepare(self) -> bool:
        """Work out the re-checks, and add items to the stock. False if there are none to add."""
        with self._refilling:
            stale = self._schedule_is_stale()
            if stale or any(self._store.labels(name).made_by for name in self._rubrics):
                self._reschedule()
            if stale and not self._low_on_stock():
                return True
            if not (self._leaser.others and isinstance(self._sources[0], DrawSource)):
                return self._refill()
            # Draws serve everyone who is at work, so one of them makes enough for all.
            if not self._leaser.take_turn(True):
                time.sleep(_TURN_POLL)
                return True
            try:
                if not self._low_on_stock():  # Another has just drawn.
                    return True
                self._has_drawn = True
                return self._refill()
            finally:
                self._leaser.take_turn(False)

    def _refill(self) -> bool:
        return any(source.refill() for source in self._sources)  # One draw stocks them all.

    def submit(
        self, item: Item, label: str | Mapping[str, str], note: str = "", flag: bool = False
    ) -> Saved:
        """Label an item. All of its labels are on disk when this returns.

        Args:
            item: What `next` gave.
            label: One of the rubric's labels, in any spelling. Or a mapping from rubric to label,
                with one for each of `item.questions`.
            note: Kept with each label.
            flag: Ask a lead to rule on the item.

        Returns:
            The labels, and the item with the verdicts that may now be shown.

        Raises:
            InputError: A rubric has no such label, a question is left out, or the item is not
                from this queue.
        """
        revealed = self._revealed(item)
        labels = labels_given(self._store, item, label)
        changeable = tuple(
            name
            for name, question in revealed.questions.items()
            if question.suggestion not in (None, labels[name]) and self._may_change(item, name)
        )
        kind = "practice" if item.source == LabelSource.PRACTICE else "label"
        self._answer(item, kind, labels, note, flag)
        for name in labels:
            self._queues[name].answered(item.subject)
        if kind == "label":
            return Saved(labels, revealed, changeable)
        label_state = self._store.labels(item.rubric).label_state(item.subject)
        reason = label_state.ruling.row.note if label_state.ruling else ""
        return Saved(labels, revealed, settled=label_state.final, reason=reason)

    def _is_on_screen(self, item: Item) -> bool:
        if self._pick is None or self._pick.shown.subject != item.subject:
            return False
        return self._pick.offers.keys() == item.questions.keys()

    def _revealed(self, item: Item) -> Item:
        if self._pick and self._is_on_screen(item):
            return self._pick.revealed
        if not item.questions.keys() <= self._queues.keys():
            raise InputError("That item is from another rubric's queue. Answer it there.")
        return require_item(self._store, item.questions, item.subject)

    def _may_change(self, item: Item, rubric: str) -> bool:
        """Whether this is a blind first review by someone whose confirmations can be trusted."""
        first = item.questions[rubric].source in FIRST_REVIEWS
        if not (first and item.blind and self._store.settings.rechecks) or self.leans:
            return False
        return not seen(self._store.labels(rubric), self.reviewer, item.subject).verdict

    def change(
        self, saved: Saved, note: str = "", flag: bool = False, rubric: str | None = None
    ) -> Saved:
        """Change a blind answer to the verdict. To keep the answer, just go on to `next`.

        Both answers are stored. Agreement and anchoring use the first, and the change is
        re-checked like any confirmation.

        Args:
            saved: What `submit` gave.
            note: Kept with the label.
            flag: Ask a lead to rule on the item.
            rubric: Which of `saved.changeable` to change; by default, the first.

        Raises:
            InputError: `saved.can_change` is false, or the answer no longer stands.
        """
        item = saved.item
        name = rubric or next(iter(saved.changeable), item.rubric)
        verdict = item.questions[name].suggestion if name in saved.changeable else None
        with self._store.append() as writer:
            own = self._store.labels(name).label_state(item.subject).labels.get(self.reviewer)
            if not (verdict and own and own.row.label == saved.labels[name]):
                raise InputError(
                    "Only a blind first answer that differs from the verdict can be changed here. "
                    "Use undo, or label the item in Browse."
                )
            row = own.row._replace(label=verdict, source=LabelSource.CHANGE, round=None)
            row = row._replace(note=note or row.note, flag=flag, seconds=None, saw_verdict=True)
            record(self._store, writer, row)
        left = tuple(other for other in saved.changeable if other != name)
        return Saved(saved.labels | {name: verdict}, item, left)

    def skip(self, item: Item, note: str = "", flag: bool = False) -> None:
        """Leave an item to someone else, or for later. Until then the interval allows for it."""
        kind = "sight" if item.source == LabelSource.PRACTICE else "skip"
        self._answer(item, kind, {}, note, flag)
        for name, queue in self._queues.items():
            if asked := item.questions.get(name):
                queue.skipped(QueueEntry(item.subject, asked.source, asked.round, item.blind))

    def earlier_note(self, item: Item) -> str:
        """What this reviewer wrote when they skipped the item."""
        rows = own_rows(self._store, item.rubric, self.reviewer, item.subject)
        return next((row.note for row in reversed(rows) if row.kind == LabelKind.SKIP), "")

    def undo(self) -> Undone | None:
        """Take back this reviewer's last answer, skip or ruling, from any session, and give it.

        An item that came from the queue is served again next. None if there is nothing to undo.
        """
        if self.queue == "practice":
            return None
        if not (rows := take_back(self._store, self._rubrics, self.reviewer)):
            return None
        for row in rows:
            if row.source not in CORRECTIONS:
                blind = was_blind(row) or is_blind(self._store, self._rubrics[0], row.subject)
                offer = QueueEntry(row.subject, row.source, row.round, blind)
                self._queues[row.rubric].bring_back(offer)
                self._hold(None)
        labels, row = {row.rubric: row.label for row in rows}, rows[0]
        return Undone(row.kind, row.label, row.note, row.flag, row.source, labels)

    def close(self) -> None:
        """Give the item on screen back to the queue."""
        if self._pick:
            self._hold(None)
            with suppress(StoreError):
                self._leaser.release()

    def _answer(self, item: Item, kind: str, labels: dict[str, str], note: str, flag: bool) -> None:
        """Store the answers and lease the next item in one commit."""
        questions, seconds = item.questions, None
        if self._shown_at and self._is_on_screen(item):  # The questions share the reading's time.
            seconds = round((time.monotonic() - self._shown_at) / len(questions), 3)
        rows = [
            LabelRow(
                item.subject,
                name,
                self.reviewer,
                kind,
                labels.get(name),
                question.source,
                note,
                flag,
                seconds=seconds,
                saw_verdict=not item.blind,
                saw_others=kind == "practice" or question.source == LabelSource.THIRD_LOOK,
                round=question.round,
            )
            for name, question in questions.items()
        ]

        def answer(writer: Appender) -> None:
            if not all(map(self._already_saved, rows)):
                record(self._store, writer, *rows)

        pick = self._leaser.lease(answer, but=item.subject)
        # A third look may have become due, which the pick couldn't yet know.
        states = (self._store.labels(name).label_state(item.subject) for name in questions)
        self._hold(None if any(state.contested for state in states) else pick)

    def _already_saved(self, row: LabelRow) -> bool:
        """Whether an earlier try got through, though a dropped connection made it seem to fail."""
        return any(
            entry.seq > self._held_seq
            and self._store.counts(entry.seq)
            and (saved.answer, saved.source, saved.note)
            == (row.answer, row.source, row.note.strip())
            and saved.flag >= row.flag
            for entry, saved in self._store.labels(row.rubric).records.get(row.subject, ())
        )

    def _pick_depends_on(self) -> object:
        states = [population_state(self._store, name) for name in self._rubrics]
        return states, avoided(self._store, self.reviewer)

    def _hold(self, pick: Reading | None) -> None:
        self._pick, self._leased_at, self._shown_at = pick, time.monotonic(), None
        self._picked_for = self._pick_depends_on()
        self._held_seq = self._store.seq
