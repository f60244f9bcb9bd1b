"""Where first reviews come from: random draws, or a list."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Protocol

from auditor.db.rows import LabelSource
from auditor.domain.entries import Kind, Part
from auditor.history.review_rules import QueueEntry, is_blind, recalled_packets
from auditor.history.rounds import StoredRound
from auditor.history.scope import population_state
from auditor.history.store import Store
from auditor.stats.sampling.serving import serving_order


class ItemSource(Protocol):
    def offers(self) -> Iterator[QueueEntry]:
        """What is in stock, in serving order. Quick; call it with the history's lock held."""

    def refill(self) -> bool:
        """Add to the stock, which may be slow. False if there is nothing to add."""


def interleaved(drawn: list[StoredRound]) -> Iterator[tuple[int, int]]:
    """(round, subject) in serving order."""
    for _, together in groupby(drawn, key=lambda stored: stored.entry.id):
        yield from serving_order(stored.round for stored in together)


class DrawSource:
    """The draws that nobody has been served yet."""

    def __init__(self, store: Store, rubric: str, draw: Callable[[], bool]) -> None:
        self._store, self._rubric, self._draw = store, rubric, draw
        self._read = 0
        self._read_under: object = None
        self._open: list[tuple[int, int]] = []
        self._in_packets: list[tuple[int, int]] = []
        self._exhausted_at: object = None

    def offers(self) -> Iterator[QueueEntry]:
        recalled = recalled_packets(self._store)
        if self._read_under != (state := (self._store.last_change(Part.MERGES), recalled)):
            self._read, self._read_under, self._open, self._in_packets = 0, state, [], []
        rounds = self._store.rounds(self._rubric)
        new = [stored for stored in rounds[self._read :] if self._store.counts(stored.entry.seq)]
        self._read = len(rounds)
        new = [stored for stored in new if stored.entry.kind in (Kind.DRAW, Kind.PACKET)]
        out = {it.entry.id for it in new if it.entry.kind == Kind.PACKET} - recalled
        self._open += interleaved([stored for stored in new if stored.entry.id not in out])
        self._in_packets += interleaved([stored for stored in new if stored.entry.id in out])
        # Draws that are out in packets are taken back only when nothing else is left.
        exhausted = self._exhausted_at == population_state(self._store, self._rubric)
        for draws in (self._open, self._in_packets) if exhausted else (self._open,):
            served = self._store.labels(self._rubric).served
            draws[:] = [draw for draw in draws if draw[0] not in served.get(draw[1], ())]
            for round_, subject in draws:
                blind = is_blind(self._store, self._rubric, subject)
                yield QueueEntry(subject, LabelSource.AUDIT, round_, blind)

    def refill(self) -> bool:
        if self._draw():
            return True
        before, self._exhausted_at = self._exhausted_at, population_state(self._store, self._rubric)
        return before != self._exhausted_at


class ListSource:
    """Offers from a list that is made afresh at each refill."""

    def __init__(
        self, make: Callable[[], list[QueueEntry]], offers: list[QueueEntry] | None = None
    ) -> None:
        self._make = make
        self._offers = offers or []

    def offers(self) -> Iterator[QueueEntry]:
        return iter(self._offers)

    def refill(self) -> bool:
        before, self._offers = self._offers, self._make()
        return bool(set(self._offers) - set(before))
