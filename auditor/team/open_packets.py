"""Which packets have been handed out, and what is still to come back from each."""

from dataclasses import dataclass

from auditor.db.rows import Entry, LabelKind
from auditor.domain.entries import PacketBody
from auditor.errors import InputError
from auditor.history.log import History
from auditor.history.review_rules import QueueEntry, recalled_packets


@dataclass(frozen=True)
class Packet:
    number: int
    """Counted from 1 over the whole project."""
    entry: Entry[PacketBody]
    reviewer: int
    items: list[QueueEntry]
    waiting: list[QueueEntry]
    """The items that haven't come back."""
    recalled: bool

    @property
    def out(self) -> bool:
        return bool(self.waiting) and not self.recalled


def packets(history: History, rubric: str | None = None) -> list[Packet]:
    """Every packet made, oldest first. One that asks several rubrics is listed under each."""
    with history.lock:
        recalled = recalled_packets(history)
        numbers: dict[int, int] = {}
        listed = []
        for entry in history.of_kind(PacketBody):
            if (reviewer := entry.body.reviewer) is not None:
                first = entry.body.part_of or entry.id
                number = numbers.setdefault(first, len(numbers) + 1)
                if rubric in (None, entry.body.rubric):
                    listed.append(_packet(history, number, entry, reviewer, entry.id in recalled))
        return listed


def _packet(
    history: History, number: int, entry: Entry[PacketBody], reviewer: int, recalled: bool
) -> Packet:
    label_index = history.labels(entry.body.rubric)

    def back(offer: QueueEntry) -> bool:
        return any(
            record.entry.author == reviewer
            and record.entry.clock > entry.clock
            and record.row.kind != LabelKind.SIGHT
            for record in label_index.records.get(offer.subject, ())
        )

    items = [QueueEntry(*item) for item in entry.body.items]
    return Packet(number, entry, reviewer, items, [o for o in items if not back(o)], recalled)


def recall(history: History, number: int, by: int | None = None) -> Packet:
    """Stop waiting for a packet, so that others can get its items. It can still be merged."""
    with history.append() as writer:
        packet = next((p for p in packets(history) if p.number == number and p.out), None)
        if packet is None:
            raise InputError(f"No packet {number} is out. `auditor team` lists those that are.")
        body = packet.entry.body
        writer.entry(PacketBody(body.rubric, [], recalls=body.part_of or packet.entry.id), by)
    return packet
