"""One reviewer's queues under several rubrics, served as one."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from auditor.db.rows import LabelRow, LabelSource
from auditor.history.review_rules import QueueEntry, is_blind, leaning
from auditor.history.store import Store
from auditor.review.item import Item
from auditor.review.queue import Pick, Queue, Turn, Upcoming
from auditor.stats.rechecks import Schedule


class Reading(NamedTuple):
    """A subject, with why each rubric asks about it."""

    offers: dict[str, QueueEntry]
    revealed: Item
    """With its verdicts, blind or not."""
    shown: Item


class JointQueue:
    """Each rubric keeps its own queue. The most pressing pick leads, and the others join it."""

    def __init__(self, store: Store, reviewer: int, queues: Mapping[str, Queue]) -> None:
        self._store, self._reviewer, self._queues = store, reviewer, queues
        self._schedule = Schedule()

    def reschedule(self, work_out: Callable[[str], tuple[Sequence[int], Set[str]]]) -> None:
        """`work_out` gives a rubric's open re-checks and the goals that it meets. It may be slow.

        New items come until every rubric meets the aim, so only then do re-checks stop waiting.
        """
        changes = {name: len(self._store.labels(name).changes) for name in self._queues}
        open_rechecks, met = zip(*map(work_out, self._queues), strict=True)
        goals = set().union(*met)
        if not all("aim" in each for each in met):
            goals.discard("aim")
        with self._store.lock:
            self._schedule.update([id_ for each in open_rechecks for id_ in each], goals)
            for (name, queue), own in zip(self._queues.items(), open_rechecks, strict=True):
                queue.reschedule(own, self._schedule.closing, changes[name])

    def pick(self, held: Set[int], last_resort: bool) -> tuple[Reading | None, list[LabelRow]]:
        """The next reading, and a label row for each draw that was passed on the way to it."""
        picks: dict[str, Pick] = {}
        passes: list[LabelRow] = []
        with self._store.lock:
            for rubric, queue in self._queues.items():
                pick, passed = queue.pick(held, last_resort)
                passes += passed
                if pick:
                    picks[rubric] = pick
            return self._reading(self._joined(picks)) if picks else None, passes

    def upcoming(self, held: Set[int], last_resort: bool, most: int) -> list[int]:
        """The subjects that `pick` would try first if it were called for one after another."""
        subjects: list[int] = []
        taken = set(held)
        with self._store.lock:
            lines = {name: it.upcoming(taken, last_resort) for name, it in self._queues.items()}
            heads = {name: head for name, line in lines.items() if (head := next(line, None))}
            while heads and len(subjects) < most:
                subjects.append(subject := self._leader(heads))
                taken.add(subject)
                moved = {
                    name: next(lines[name], None) if head.offer.subject == subject else head
                    for name, head in heads.items()
                }
                heads = {name: head for name, head in moved.items() if head}
        return subjects

    def wanted(self, reading: Reading) -> bool:
        """Whether all of its questions still need this reviewer."""
        return all(self._queues[rubric].wanted(offer) for rubric, offer in reading.offers.items())

    def _leader(self, picks: Mapping[str, Pick | Upcoming]) -> int:
        ranked = sorted(picks.values(), key=lambda pick: pick.turn)
        in_turn = (it for it in ranked if it.turn != Turn.STOCK or self._is_first(it, picks))
        return next(in_turn, ranked[0]).offer.subject

    def _joined(self, picks: dict[str, Pick]) -> dict[str, Pick]:
        subject, joined = self._leader(picks), {}
        for rubric, queue in self._queues.items():
            own = picks.get(rubric)
            if pick := own if own and own.offer.subject == subject else queue.join(subject):
                joined[rubric] = pick
        return joined

    def _is_first(self, pick: Pick | Upcoming, picks: Mapping[str, Pick | Upcoming]) -> bool:
        """Whether no other queue has this subject further on. Draws are served in their order."""
        subject = pick.offer.subject
        return not any(
            other.offer.subject != subject and self._queues[rubric].has_in_stock(subject)
            for rubric, other in picks.items()
        )

    def _reading(self, picks: dict[str, Pick]) -> Reading:
        blind = self._is_blind(picks)
        offers = {rubric: pick.offer._replace(blind=blind) for rubric, pick in picks.items()}
        first, *rest = (
            replace(pick.item, source=pick.offer.source, round=pick.offer.round)
            for pick in picks.values()
        )
        revealed = first.also_asking(rest)
        return Reading(offers, revealed, revealed.as_offered(offers[first.rubric]))

    def _is_blind(self, picks: dict[str, Pick]) -> bool:
        """For all the questions or none, since one verdict hints at another."""
        store = self._store
        if len(self._queues) == 1 or store.db.is_packet:
            return any(pick.offer.blind for pick in picks.values())
        if any(self._reviewer in leaning(store, rubric) for rubric in self._queues):
            return True
        # First reviews share one random number, which keeps the blind share as it is set.
        return any(
            pick.offer.blind
            if pick.offer.source != LabelSource.AUDIT or pick.turn == Turn.UNDONE
            else is_blind(store, next(iter(self._queues)), pick.offer.subject)
            for pick in picks.values()
        )
