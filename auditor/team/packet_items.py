"""Choosing a packet's items, and the order in which they are served."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from auditor.db import leases
from auditor.db.rows import LabelSource
from auditor.domain.entries import Kind, Withheld
from auditor.history.people import avoided
from auditor.history.review_rules import QueueEntry, follow_up, is_blind, seen
from auditor.history.rounds import StoredRound
from auditor.history.snapshot import Snapshot
from auditor.review import lists
from auditor.review.rechecking import Rechecker
from auditor.review.sampler import Influence, RoundSampler
from auditor.review.sources import interleaved
from auditor.stats.arrays import locate
from auditor.stats.sampling.serving import serving_order
from auditor.stats.types import NONE, Fit, Round
from auditor.team.open_packets import packets
from auditor.util.ids import stable_uniform

_PLANS = 8
"""The most times that draws are topped up for a reviewer who avoids many of them."""


class PacketPlanner:
    """Up to `count` `offers` for one reviewer, with the `fits` and `rounds` that are new.

    Once a goal is met but for re-checks (`closing`), a packet that has any takes no new draws.
    """

    def __init__(
        self, snapshot: Snapshot, reviewer: int, count: int, influence: Influence, closing: bool
    ) -> None:
        self._sampler = RoundSampler(snapshot.store, snapshot.rubric.name, influence)
        self._sets_cohort = snapshot.rubric.sets_cohort
        self._snapshot, self._reviewer, self._count = snapshot, reviewer, count
        self._store, self._rubric = snapshot.store, snapshot.rubric.name
        self._label_index = self._store.labels(self._rubric)
        self.offers: dict[int, QueueEntry] = {}
        self.fits: list[Fit] = []
        self.rounds: list[Round] = []
        self.withheld: list[Withheld] = []
        self._passed: list[tuple[int, int, str]] = []
        self._last_draw: int | None = None
        self._barred = self._off_limits()
        with self._store.db.read() as connection:
            self._held = leases.held_by_others(connection, reviewer, self._rubric)
        self._out = [packet for packet in packets(self._store, self._rubric) if packet.out]
        self._promised = Counter(o.subject for packet in self._out for o in packet.waiting)
        self._theirs = {o.subject for p in self._out if p.reviewer == reviewer for o in p.waiting}

        with self._store.lock:
            self._follow_up()
            self._rechecks(at_once=closing)
            closing = closing and not self.offers.keys().isdisjoint(snapshot.rechecks.open)
            self._overlap()
        if self._sets_cohort:
            self._checks()
        elif not closing:
            self._draws()
        with self._store.lock:
            self._rechecks(at_once=True)  # With whatever room is left.
        if not self.offers:  # All that is left is in others' packets, which may never come back.
            self._take_over()

    @property
    def _room(self) -> int:
        return self._count - len(self.offers)

    def _off_limits(self) -> set[int]:
        """What this reviewer avoids, or wrote."""
        snapshot, names = self._snapshot, avoided(self._store, self._reviewer)
        category = snapshot.dataset.category
        codes = [code for code, name in enumerate(category.values) if name in names]
        barred = set(snapshot.ids[np.isin(category.codes[snapshot.prompt], codes)].tolist())
        own = lists.own_prompts(self._store, self._reviewer) if self._sets_cohort else ()
        return barred.union(own)

    def _present(self, subjects: Iterable[int]) -> list[int]:
        """Those that are still in the figures, in the same order."""
        ids = np.fromiter(subjects, np.int64)
        rows = locate(self._snapshot.ids, ids)
        there = rows != NONE
        there[there] = self._snapshot.included[rows[there]]
        remaining: list[int] = ids[there].tolist()
        return remaining

    def _free(self, subject: int) -> bool:
        return not any(subject in s for s in (self.offers, self._barred, self._theirs, self._held))

    def _add(self, offers: Iterable[QueueEntry]) -> None:
        for offer in offers:
            if self._room and self._free(offer.subject):
                self.offers[offer.subject] = offer

    def _reviews(self, subject: int) -> int:
        """Independent reviews: given, promised in a packet, or in this one."""
        given = len(self._label_index.label_state(subject).independent)
        return given + self._promised[subject] + (subject in self.offers)

    def _rechecks(self, at_once: bool, promised_too: bool = False) -> None:
        """However old a label is, its reviewer's packet leaves it to a colleague's at first."""
        due = self._snapshot.rechecks.open
        subjects = (id_ for id_ in due if promised_too or not self._promised[id_])
        rechecker = Rechecker(self._store, self._rubric, self._reviewer)
        self._add(rechecker.offers(subjects, at_once, by_clock=False))

    def _follow_up(self) -> None:
        """Unsettled draws first, since they widen the intervals; then ties and second reviews."""
        subjects = self._present(
            sorted(self._label_index.label_states, key=lambda id_: stable_uniform("due", id_))
        )
        due = (follow_up(self._store, self._rubric, self._reviewer, id_) for id_ in subjects)
        wanted = self._snapshot.settings.reviews
        self._add(
            offer
            for offer in sorted(
                filter(None, due), key=lambda offer: offer.source == LabelSource.SECOND
            )
            if not self._promised[offer.subject]
            or (offer.source == LabelSource.SECOND and self._reviews(offer.subject) < wanted)
        )

    def _overlap(self) -> None:
        """Second reviews of items that are out in others' packets, whose labels aren't in yet.

        The same random number picks these as picks any second review. A few more are taken, to
        make up for this packet's own items, which may never be sent to anybody else.
        """
        settings, label_index = self._snapshot.settings, self._label_index
        reviewed = {
            subject
            for subject, state in label_index.label_states.items()
            if any(record.row.source != LabelSource.IMPORT for record in state.labels.values())
        }
        handed = reviewed | self._promised.keys()
        doubled = sum(self._reviews(subject) > 1 for subject in handed)
        fresh = max(len(self._snapshot.rows) - len(handed | label_index.finals.keys()), 0)
        firsts = (
            subject for subject in self._promised if not label_index.label_state(subject).labels
        )
        for uniform, subject in sorted(
            (stable_uniform("second", self._rubric, subject), subject)
            for subject in self._present(firsts)
        ):
            state, reviews = label_index.label_state(subject), self._reviews(subject)
            if state.ruling or self._reviewer in state.skipped_by or not self._free(subject):
                continue
            if not self._room or seen(label_index, self._reviewer, subject).others:
                continue
            short = doubled + 0.5 < settings.second_share * (len(handed) + min(self._room, fresh))
            if reviews < (settings.reviews if uniform < settings.second_share else 1 + short):
                self._add([QueueEntry(subject, LabelSource.SECOND)])
                doubled += reviews == 1

    def _checks(self) -> None:
        passed = self._count + len(self._barred) + len(self._promised)
        unchecked = lists.unchecked_prompts(self._store, self._reviewer, passed)
        self._add(offer for offer in unchecked if not self._promised[offer.subject])

    def _draws(self) -> None:
        """Draws that earlier packets left over, then new ones, then the local queue's."""
        snapshot = self._snapshot
        self._serve(
            self._unserved(
                [stored for stored in snapshot.drawn if stored.entry.kind == Kind.PACKET]
            )
        )
        evidence, planner = snapshot.evidence, self._sampler.planner(snapshot)
        allowed = 1 - len(self._barred) / max(len(snapshot.ids), 1)
        for _ in range(_PLANS):
            if not self._room or allowed <= 0 or not len(snapshot.rows):
                break
            fits, rounds = planner.plan(evidence, snapshot.aim, round(self._room / allowed))
            if not rounds:
                self._serve(
                    self._unserved([d for d in snapshot.drawn if d.entry.kind == Kind.DRAW])
                )
                break
            self.fits += fits
            self.rounds += rounds
            evidence = replace(
                evidence,
                rounds=[*evidence.rounds, *rounds],
                fits={**evidence.fits, **{fit.id: fit for fit in fits}},
            )
            self._serve(serving_order(rounds))

    def _unserved(self, drawn: list[StoredRound]) -> list[tuple[int, int]]:
        """(round, subject) of the draws that nobody has been served, sent or shown."""
        spoken_for = {draw.subject for packet in self._out for draw in packet.entry.body.withheld}
        spoken_for |= self._promised.keys() | self._held
        return [
            (round_, subject)
            for round_, subject in interleaved(drawn)
            if subject not in spoken_for and round_ not in self._label_index.served.get(subject, ())
        ]

    def _serve(self, draws: list[tuple[int, int]]) -> None:
        """Take draws strictly in their order, so that any start of a packet is a fair sample."""
        present = set(self._present(subject for _, subject in draws))
        for round_, subject in draws:
            if not self._room:
                return
            if subject not in present:
                continue
            state = self._label_index.label_state(subject)
            if state.labels or state.ruling or not self._free(subject):
                reason = LabelSource.OPT_OUT if subject in self._barred else LabelSource.KNOWN
                self._passed.append((subject, int(round_), reason))
            else:
                blind = is_blind(self._store, self._rubric, subject)
                self._add([QueueEntry(subject, LabelSource.AUDIT, int(round_), blind)])
                self._last_draw = subject
            if self._last_draw is not None:
                self.withheld += [Withheld(*draw, self._last_draw) for draw in self._passed]
                self._passed = []

    def _take_over(self) -> None:
        with self._store.lock:
            self._rechecks(at_once=True, promised_too=True)
        self._passed = []
        waiting = [offer for packet in self._out for offer in packet.waiting]
        busy = self._theirs | self._held
        self._serve([(o.round, o.subject) for o in waiting if o.round and o.subject not in busy])
