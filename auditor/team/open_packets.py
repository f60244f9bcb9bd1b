"""Which packets have been handed out, and what is still to come back from each."""

from dataclasses import dataclass
from typing import NamedTuple

from auditor.db.rows import Entry
from auditor.errors import InputError
from auditor.history.log import History
from auditor.history.review_rules import QueueEntry


class Withheld(NamedTuple):
    """A draw that fell to a packet but isn't in it: it has a label, or its reviewer avoids it.

    It counts as served once the reviewer has dealt with `after`, just as the queue would have
    passed it then. Serving it any sooner, or never, would select on what it is.
    """

    subject: int
    round: int
    reason: str
    after: int


@dataclass(frozen=True)
class Packet:
    number: int
    """Counted from 1 over the whole project."""
    entry: Entry
    reviewer: int
    items: list[QueueEntry]
    waiting: list[QueueEntry]
    """The items that haven't come back."""
    recalled: bool

    @property
    def out(self) -> bool:
        return bool(self.waiting) and not self.recalled

    @property
    def withheld(self) -> list[Withheld]:
        return [Withheld(*draw) for draw in self.entry.body["withheld"]]


def packets(history: History, rubric: str | None = None) -> list[Packet]:
    """Every packet made, oldest first."""
    with history.lock:
        entries = history.of_kind("packet")
        recalled = {entry.body.get("recalls") for entry in entries}
        made = (entry for entry in entries if "reviewer" in entry.body)
        return [
            _packet(history, number, entry, entry.id in recalled)
            for number, entry in enumerate(made, 1)
            if rubric in (None, entry.body["rubric"])
        ]


def _packet(history: History, number: int, entry: Entry, recalled: bool) -> Packet:
    reviewer, label_index = entry.body["reviewer"], history.labels(entry.body["rubric"])

    def back(offer: QueueEntry) -> bool:
        return any(
            mark.entry.author == reviewer
            and mark.entry.clock > entry.clock
            and mark.row.kind != "sight"
            for mark in label_index.marks.get(offer.subject, ())
        )

    items = [QueueEntry(*item) for item in entry.body["items"]]
    return Packet(number, entry, reviewer, items, [o for o in items if not back(o)], recalled)


def recall(history: History, number: int, by: int | None = None) -> Packet:
    """Stop waiting for a packet, so that others can get its items. It can still be merged."""
    with history.write() as writer:
        packet = next((p for p in packets(history) if p.number == number and p.out), None)
        if packet is None:
            raise InputError(f"No packet {number} is out. `auditor team` lists those that are.")
        body = {"rubric": packet.entry.body["rubric"], "items": [], "recalls": packet.entry.id}
        writer.entry("packet", body, by)
    return packet
