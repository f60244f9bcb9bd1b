"""Which item a reviewer gets next."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from enum import IntEnum, auto
from itertools import islice
from typing import NamedTuple

from auditor.db.rows import LabelKind, LabelRow, LabelSource
from auditor.history.labels import LOOKS_AGAIN
from auditor.history.people import avoided
from auditor.history.review_rules import QueueEntry, as_served_to, follow_up
from auditor.history.scope import RubricScope, population_state
from auditor.history.store import Store
from auditor.review.item import Item, load_item
from auditor.review.lists import own_prompts, packed_answers
from auditor.review.rechecking import Rechecker
from auditor.review.reused import Reused
from auditor.review.sources import ItemSource
from auditor.stats.rechecks import REFRESH

SKIP_RETURNS_AFTER = 25
"""A skipped draw that nobody else has taken comes back, once, after this many labels."""


class Turn(IntEnum):
    """The parts of a queue, in the order of serving."""

    UNDONE = auto()
    DUE = auto()
    """Skips that return, items that others began, and re-checks."""
    STOCK = auto()
    """First reviews."""
    LAST_RESORT = auto()


class Pick(NamedTuple):
    offer: QueueEntry
    item: Item
    """With its verdicts, blind or not."""
    turn: Turn


class Upcoming(NamedTuple):
    """A `Pick` whose item hasn't been read, and so may yet be passed over."""

    offer: QueueEntry
    turn: Turn


class Queue:
    """One reviewer's order of work: open items that others began, re-checks, then first reviews."""

    def __init__(
        self, history: Store, rubric: str, reviewer: int, item_source: ItemSource, follows_up: bool
    ) -> None:
        self._history, self._rubric, self._reviewer = history, rubric, reviewer
        self._label_index = history.labels(rubric)
        self._item_source, self._follows_up = item_source, follows_up
        self._due: dict[int, QueueEntry] = {}
        """Items that others began: second reviews, ties and their skips."""
        self._followed, self._settings = 0, history.settings
        self._front: list[QueueEntry] = []
        """What was undone, and so comes next."""
        self._answered = 0
        self._later: dict[int, tuple[int, QueueEntry]] = {}
        """Skips that will return, each once `_answered` has reached its number."""
        self._skipped: set[int] = set()
        self._barred: set[int] = set()
        """What they have opted out of or wrote themselves, and what has left the project."""
        self._barred_for: object = None
        self.reused = Reused(history, rubric)
        self._rechecker = Rechecker(history, rubric, reviewer)
        self._open_rechecks: Sequence[int] = ()
        self._closing = False
        """Whether re-checks have stopped waiting, as in `Schedule.closing`."""
        self._scheduled_at = None if self._label_index.made_by else len(self._label_index.changes)
        """How many changes to labels the schedule has taken in. None until it is first made."""

    def schedule_is_stale(self) -> bool:
        with self._history.lock:
            if self._scheduled_at is None:
                return True
            unscheduled = len(self._label_index.changes) - self._scheduled_at
            # Working it out takes longer as labels grow, so it is done less often.
            if unscheduled >= REFRESH + len(self._label_index.finals) // 50:
                return True
            closing = self._closing and unscheduled > 0
            return closing and not any(map(self.wanted, self._rechecks(True)))

    def reschedule(self, open_rechecks: Sequence[int], closing: bool, changes: int) -> None:
        """Take in the re-checks that were open after so many changes to labels."""
        self._open_rechecks, self._closing, self._scheduled_at = open_rechecks, closing, changes

    @property
    def passed_over(self) -> int:
        """How many subjects this reviewer can't be given just now."""
        return len(self._skipped) + len(self._barred)

    def answered(self, subject: int) -> None:
        self._answered += 1
        self._later.pop(subject, None)
        self._front = [offer for offer in self._front if offer.subject != subject]

    def skipped(self, offer: QueueEntry) -> None:
        again = offer.subject in self._skipped
        self.answered(offer.subject)
        self._skipped.add(offer.subject)
        if not again and offer.source in (LabelSource.AUDIT, LabelSource.CHECK, *LOOKS_AGAIN):
            self._later[offer.subject] = self._answered + SKIP_RETURNS_AFTER, offer

    def bring_back(self, offer: QueueEntry) -> None:
        """Serve this next, as after an undo."""
        self._skipped.discard(offer.subject)
        self._later.pop(offer.subject, None)
        self._front.insert(0, offer)

    def stock(self, most: int) -> int:
        """How many items, up to `most`, could be served without a refill."""
        with self._history.lock:
            offers = (offer for _, offer in self._offers(False) if self.wanted(offer))
            return len(list(islice(offers, most)))

    def wanted(self, offer: QueueEntry) -> bool:
        """Whether the offer still needs this reviewer."""
        label_state = self._label_index.label_state(offer.subject)
        if offer.subject in self._barred:
            return False
        if offer.source == LabelSource.PRACTICE:
            records = self._label_index.records[offer.subject]
            return all(it.row.reviewer != self._reviewer for it in records)
        if any(offer._replace(blind=it.blind) == it for it in self._front):
            return True
        if offer.source in LOOKS_AGAIN and not self._history.db.is_packet:
            return self._rechecker.needs(offer.subject) == offer.source
        if self._reviewer in label_state.labels or label_state.ruling:
            return False
        another_opinion = offer.source in (LabelSource.SECOND, LabelSource.TIEBREAK)
        return another_opinion or not self._known(offer.subject)

    def _known(self, subject: int) -> bool:
        """Whether someone has labelled it, or an identical response."""
        label_state = self._label_index.label_state(subject)
        return bool(label_state.labels or label_state.ruling or subject in self.reused)

    def upcoming(self, held: Set[int], last_resort: bool) -> Iterator[Upcoming]:
        """What `pick` would try, in its order. Hold the history's lock."""
        for turn, offer in self._offers(last_resort):
            if offer.subject not in held and self.wanted(offer):
                yield Upcoming(offer, turn)

    def pick(self, held: Set[int], last_resort: bool) -> tuple[Pick | None, list[LabelRow]]:
        """The next item that isn't `held`, and a label row for each draw passed on the way to it.

        Passing a draw serves it. One that has a label is then counted; one that this reviewer
        avoids is unsettled until someone else takes it.
        """
        passes: list[LabelRow] = []
        with self._history.lock:
            rubric = self._history.rubric(self._rubric)
            avoids = avoided(self._history, self._reviewer)
            scope = RubricScope.of(self._history, rubric)
            for turn, offer in self._offers(last_resort):
                if offer.subject in held:
                    continue
                reason = LabelSource.KNOWN if self._known(offer.subject) else None
                if self.wanted(offer):
                    item = load_item(self._history, rubric, offer.subject)
                    if item and not scope.takes(item.study):
                        item = None  # It was drawn before the scope changed.
                    if item and item.category not in avoids:
                        return self._picked(offer, item, turn), passes
                    self._barred.add(offer.subject)
                    reason = LabelSource.OPT_OUT if item else None
                if reason and self._needs_a_pass(offer):
                    row = LabelRow(offer.subject, rubric.name, None, LabelKind.PASS, None, reason)
                    passes.append(row._replace(round=offer.round))
        return None, passes

    def _needs_a_pass(self, offer: QueueEntry) -> bool:
        """A draw must be served, and a packet must account for each of its items."""
        if offer.round is not None:
            return offer.round not in self._label_index.served.get(offer.subject, ())
        records = self._label_index.records.get(offer.subject, ())
        return self._history.db.is_packet and all(m.row.kind == LabelKind.SIGHT for m in records)

    def has_in_stock(self, subject: int) -> bool:
        """Whether a first review of this subject is waiting."""
        offers = (offer for offer in self._item_source.offers() if offer.subject == subject)
        return subject not in self._skipped and any(map(self.wanted, offers))

    def join(self, subject: int) -> Pick | None:
        """This rubric's question, if it is open, on a subject that is read for another's sake.

        A first review that comes about so is no draw: it is a known value for its own subject.
        """
        history, rubric = self._history, self._history.rubric(self._rubric)
        offers = [(Turn.UNDONE, offer) for offer in self._front]
        offers += [(Turn.DUE, offer) for _, offer in self._later.values()]
        if self._follows_up:
            due = [self._due[subject]] if subject in self._due else []
            first = QueueEntry(subject, LabelSource.AUDIT)
            offers += [(Turn.DUE, it) for it in (*due, *self._rechecks(self._closing))]
            offers.append((Turn.STOCK, first))
        for turn, offer in offers:
            if offer.subject == subject and self.wanted(offer):
                item = load_item(history, rubric, subject)
                if item and RubricScope.of(history, rubric).takes(item.study):
                    return self._picked(offer, item, turn)
        return None

    def _picked(self, offer: QueueEntry, item: Item, turn: Turn) -> Pick:
        history, rubric = self._history, self._rubric
        if offer.source == LabelSource.THIRD_LOOK:
            contested = self._label_index.label_state(offer.subject).contested
            answers = contested or packed_answers(history, rubric, offer.subject)
            item = replace(item, answers=answers)
        return Pick(as_served_to(history, rubric, self._reviewer, offer), item, turn)

    def _rechecks(self, at_once: bool) -> Iterator[QueueEntry]:
        subjects = (id_ for id_ in self._open_rechecks if id_ not in self._skipped)
        return self._rechecker.offers(subjects, at_once)

    def _offers(self, last_resort: bool) -> Iterator[tuple[Turn, QueueEntry]]:
        self._follow()
        yield from ((Turn.UNDONE, offer) for offer in self._front)
        later = list(self._later.values())
        yield from ((Turn.DUE, offer) for due, offer in later if due <= self._answered)
        for turn, offers in (
            (Turn.DUE, self._due.values()),
            (Turn.DUE, self._rechecks(self._closing)),
            (Turn.STOCK, self._item_source.offers()),
        ):
            yield from ((turn, offer) for offer in offers if offer.subject not in self._skipped)
        if last_resort:
            yield from ((Turn.LAST_RESORT, offer) for offer in self._rechecks(True))
            yield from ((Turn.LAST_RESORT, offer) for _, offer in later)

    def _follow(self) -> None:
        """Catch up with what others have done, at a cost that follows the changes alone."""
        history = self._history
        state = population_state(history, self._rubric), avoided(history, self._reviewer)
        if state != self._barred_for:
            self._barred_for = state
            cohort = history.rubric(self._rubric).sets_cohort
            self._barred = own_prompts(history, self._reviewer) if cohort else set()
        if not self._follows_up:
            return
        if history.settings != self._settings:
            self._followed, self._settings = 0, history.settings
        changes = self._label_index.changes[self._followed :]
        self._followed += len(changes)
        for subject in changes:
            if offer := follow_up(history, self._rubric, self._reviewer, subject):
                self._due[subject] = offer
            else:
                self._due.pop(subject, None)
