"""What one rubric can put in a reviewer's packet."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from auditor.db import leases
from auditor.db.rows import LabelSource
from auditor.domain.entries import Kind, Withheld
from auditor.history.people import avoided
from auditor.history.review_rules import QueueEntry, follow_up, seen
from auditor.history.snapshot import Snapshot
from auditor.review import lists
from auditor.review.rechecking import Rechecker
from auditor.review.sources import interleaved
from auditor.stats.arrays import locate
from auditor.stats.types import NONE, Evidence, Fit, Round
from auditor.team.open_packets import packets
from auditor.util.ids import stable_uniform


class PacketPlanner:
    """One rubric's `offers` for one reviewer, with the `fits` and `rounds` that are new."""

    def __init__(
        self, snapshot: Snapshot, reviewer: int, count: int, chosen: dict[int, None]
    ) -> None:
        self.chosen = chosen
        """The packet's subjects under any of its rubrics, in their order."""
        self._sets_cohort = snapshot.rubric.sets_cohort
        self.snapshot, self._reviewer, self._count = snapshot, reviewer, count
        self._store, self.rubric = snapshot.store, snapshot.rubric.name
        self._label_index = self._store.labels(self.rubric)
        self.offers: dict[int, QueueEntry] = {}
        self.fits: list[Fit] = []
        self.rounds: list[Round] = []
        self.withheld: list[Withheld] = []
        self._passed: list[tuple[int, int, str]] = []
        self._last_draw: int | None = None
        self._barred = self._off_limits()
        with self._store.db.read() as connection:
            self._held = leases.held_by_others(connection, reviewer, self.rubric)
        self._out = [packet for packet in packets(self._store, self.rubric) if packet.out]
        self._promised = Counter(o.subject for packet in self._out for o in packet.waiting)
        self._theirs = {o.subject for p in self._out if p.reviewer == reviewer for o in p.waiting}

    @property
    def room(self) -> int:
        return self._count - len(self.chosen)

    @property
    def allowed(self) -> float:
        """The share of the subjects that this reviewer can be given."""
        return 1 - len(self._barred) / max(len(self.snapshot.ids), 1)

    @property
    def has_rechecks(self) -> bool:
        return not self.offers.keys().isdisjoint(self.snapshot.rechecks.open)

    @property
    def evidence(self) -> Evidence:
        """With the rounds that are new."""
        stored = self.snapshot.evidence
        fits = {**stored.fits, **{fit.id: fit for fit in self.fits}}
        return replace(stored, rounds=[*stored.rounds, *self.rounds], fits=fits)

    def add_due(self, closing: bool) -> None:
        with self._store.lock:
            self._follow_up()
            self.add_rechecks(at_once=closing)

    def join(self) -> None:
        """Ask this rubric's open question on each subject that another rubric chose."""
        for subject in self._present(self.chosen):
            state = self._label_index.label_state(subject)
            if not (state.labels or state.ruling or self._promised[subject]):
                self._add([QueueEntry(subject, LabelSource.AUDIT)])
        self.offers = {id_: self.offers[id_] for id_ in self.chosen if id_ in self.offers}

    def _off_limits(self) -> set[int]:
        """What this reviewer avoids, or wrote."""
        snapshot, names = self.snapshot, avoided(self._store, self._reviewer)
        category = snapshot.dataset.category
        codes = [code for code, name in enumerate(category.values) if name in names]
        barred = set(snapshot.ids[np.isin(category.codes[snapshot.prompt], codes)].tolist())
        own = lists.own_prompts(self._store, self._reviewer) if self._sets_cohort else ()
        return barred.union(own)

    def _present(self, subjects: Iterable[int]) -> list[int]:
        """Those that are still in the figures, in the same order."""
        ids = np.fromiter(subjects, np.int64)
        rows = locate(self.snapshot.ids, ids)
        there = rows != NONE
        there[there] = self.snapshot.included[rows[there]]
        remaining: list[int] = ids[there].tolist()
        return remaining

    def _free(self, subject: int) -> bool:
        return not any(subject in s for s in (self.offers, self._barred, self._theirs, self._held))

    def _add(self, offers: Iterable[QueueEntry]) -> None:
        for offer in offers:
            if (self.room or offer.subject in self.chosen) and self._free(offer.subject):
                self.offers[offer.subject] = offer
                self.chosen[offer.subject] = None

    def _reviews(self, subject: int) -> int:
        """Independent reviews: given, promised in a packet, or in this one."""
        given = len(self._label_index.label_state(subject).independent)
        return given + self._promised[subject] + (subject in self.offers)

    def add_rechecks(self, at_once: bool, promised_too: bool = False) -> None:
        """However old a label is, its reviewer's packet leaves it to a colleague's at first."""
        due = self.snapshot.rechecks.open
        subjects = (id_ for id_ in due if promised_too or not self._promised[id_])
        rechecker = Rechecker(self._store, self.rubric, self._reviewer)
        with self._store.lock:
            self._add(rechecker.offers(subjects, at_once, by_clock=False))

    def _follow_up(self) -> None:
        """Unsettled draws first, since they widen the intervals; then ties and second reviews."""
        subjects = self._present(
            sorted(self._label_index.label_states, key=lambda id_: stable_uniform("due", id_))
        )
        due = (follow_up(self._store, self.rubric, self._reviewer, id_) for id_ in subjects)
        wanted = self.snapshot.settings.reviews
        self._add(
            offer
            for offer in sorted(
                filter(None, due), key=lambda offer: offer.source == LabelSource.SECOND
            )
            if not self._promised[offer.subject]
            or (offer.source == LabelSource.SECOND and self._reviews(offer.subject) < wanted)
        )

    def add_overlap(self) -> None:
        with self._store.lock:
            self._overlap()

    def _overlap(self) -> None:
        """Second reviews of items that are out in others' packets, whose labels aren't in yet.

        The same random number picks these as picks any second review. A few more are taken, to
        make up for this packet's own items, which may never be sent to anybody else.
        """
        settings, label_index = self.snapshot.settings, self._label_index
        reviewed = {
            subject
            for subject, state in label_index.label_states.items()
            if any(record.row.source != LabelSource.IMPORT for record in state.labels.values())
        }
        handed = reviewed | self._promised.keys()
        doubled = sum(self._reviews(subject) > 1 for subject in handed)
        fresh = max(len(self.snapshot.rows) - len(handed | label_index.finals.keys()), 0)
        firsts = (
            subject for subject in self._promised if not label_index.label_state(subject).labels
        )
        for uniform, subject in sorted(
            (stable_uniform("second", self.rubric, subject), subject)
            for subject in self._present(firsts)
        ):
            state, reviews = label_index.label_state(subject), self._reviews(subject)
            if state.ruling or self._reviewer in state.skipped_by or not self._free(subject):
                continue
            if not self.room or seen(label_index, self._reviewer, subject).others:
                continue
            short = doubled + 0.5 < settings.second_share * (len(handed) + min(self.room, fresh))
            if reviews < (settings.reviews if uniform < settings.second_share else 1 + short):
                self._add([QueueEntry(subject, LabelSource.SECOND)])
                doubled += reviews == 1

    def add_checks(self) -> None:
        passed = self._count + len(self._barred) + len(self._promised)
        unchecked = lists.unchecked_prompts(self._store, self._reviewer, passed)
        self._add(offer for offer in unchecked if not self._promised[offer.subject])

    def unserved(self, kind: Kind) -> list[tuple[int, int]]:
        """(round, subject) of the draws that nobody has been served, sent or shown."""
        drawn = [stored for stored in self.snapshot.drawn if stored.entry.kind == kind]
        spoken_for = {draw.subject for packet in self._out for draw in packet.entry.body.withheld}
        spoken_for |= self._promised.keys() | self._held
        return [
            (round_, subject)
            for round_, subject in interleaved(drawn)
            if subject not in spoken_for and round_ not in self._label_index.served.get(subject, ())
        ]

    def present_draws(self, draws: list[tuple[int, int]]) -> list[tuple[int, int]]:
        present = set(self._present(subject for _, subject in draws))
        return [draw for draw in draws if draw[1] in present]

    def serve(self, round_: int, subject: int, is_new: bool) -> None:
        """Take the next draw. One that isn't new to the packet has its place already."""
        state = self._label_index.label_state(subject)
        if state.labels or state.ruling or not (is_new and self._free(subject)):
            reason = LabelSource.OPT_OUT if subject in self._barred else LabelSource.KNOWN
            self._passed.append((subject, round_, reason))
        else:
            self._add([QueueEntry(subject, LabelSource.AUDIT, round_)])
            self._last_draw = subject
        if self._last_draw is not None:
            self.withheld += [Withheld(*draw, self._last_draw) for draw in self._passed]
            self._passed = []

    def take_over(self) -> list[tuple[int, int]]:
        """Add the re-checks that are out in others' packets, and give the draws that are."""
        self.add_rechecks(at_once=True, promised_too=True)
        self._passed = []
        waiting = [offer for packet in self._out for offer in packet.waiting]
        busy = self._theirs | self._held
        return [(o.round, o.subject) for o in waiting if o.round and o.subject not in busy]
