"""Writing a packet: a small project file that holds one reviewer's items and nothing else."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from auditor.db.database import Database
from auditor.db.patience import retried
from auditor.db.rows import (
    ActorRow,
    Entry,
    LabelKind,
    LabelRow,
    LabelSource,
    PromptRow,
    ResponseRow,
    VerdictRow,
)
from auditor.db.transfer import carry_images
from auditor.db.writer import Writer
from auditor.domain.content import Content
from auditor.domain.entries import (
    ImportBody,
    LabelBody,
    LeanBody,
    PacketBody,
    PersonBody,
    RubricBody,
    SettingBody,
)
from auditor.domain.feedback import Feedback
from auditor.errors import InputError
from auditor.history import people, together
from auditor.history.review_rules import QueueEntry, leaning, seen
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.transcripts import TextNumbers, write_contents
from auditor.review.feedback import feedback_for
from auditor.review.guideline import last_used
from auditor.review.item import Item, load_item
from auditor.review.rechecking import GoalsMet, record_leaning
from auditor.review.sampler import Influence, snapshots_of, store_plan
from auditor.team.packet_items import PacketPlanner
from auditor.team.packet_plan import plan_packet
from auditor.util.atomic_files import replacing

MOST_ITEMS, _MOST_RULINGS = 10_000, 100


@retried
def write_packet(
    store: Store,
    reviewer: str,
    items: int,
    path: Path,
    rubric: str | Sequence[str] | None,
    influence: Influence,
    goals_met: GoalsMet,
    feedback: bool = False,
) -> int:
    """Write a packet of up to `items` items, and give their number."""
    people.require_project(store, "make packets")
    if not isinstance(items, int) or not 1 <= items <= MOST_ITEMS:
        raise InputError(f"A packet holds from 1 to {MOST_ITEMS:,} items, not {items}.")
    with replacing(path) as aside:
        store.sync()
        names = together.asked(store, rubric)
        snapshots = snapshots_of(store, names)
        for snapshot in snapshots:
            record_leaning(snapshot)
        person = snapshots[0].actors.row("reviewer", reviewer)
        # A policy that is settled early mustn't cut packets short while the aim is far off.
        goals = {"aim", "gate"} if store.settings.aim_gate else {"aim"}
        reached = (goals & set(goals_met(it)) for it in snapshots)
        closing = any(it.rechecks.open for it in snapshots) and all(reached)
        parts = plan_packet(snapshots, person.id, items, influence, closing)
        if not (parts := [part for part in parts if part.offers]):
            raise InputError(
                f"Nothing is left for {person.name} under the {' or '.join(names)} rubric, so no "
                "packet was made. Import more, or raise the share of second reviews."
            )
        rulings = _rulings(parts, person.id) if feedback else []
        contents = _Contents.of(parts, rulings)
        with store.write() as writer:
            guidelines = [_guideline(store, writer, part.rubric) for part in parts]
            joined = writer.entry(PersonBody(person.id), person.id)
            writer.add(joined, [person])
            handed_out = _hand_out(store, writer, parts, person.id)

            def fill(packet: Writer) -> None:
                for part, guideline in zip(parts, guidelines, strict=True):
                    used = last_used(store, part.rubric, person.id)
                    if used and used.id != guideline.id:  # So that they are shown what has changed.
                        packet.copy(used)
                    packet.copy(guideline)
                packet.add(packet.copy(joined), [person])
                for entry in handed_out:  # Without their rounds, which hold predictions.
                    packet.copy(entry)
                _add_reviewer(store, packet, person.id, parts)
                if rulings:
                    packet.entry(PersonBody(person.id, feedback=rulings))
                contents.write(packet)

            meta = {"project": store.db.project_id, "packet": str(person.id)}
            Database.open(aside, True, meta, fill, readable_as=store.db).close()
    return len(parts[0].chosen)


def _hand_out(
    store: Store, writer: Writer, parts: Sequence[PacketPlanner], reviewer: int
) -> list[Entry]:
    """Store each rubric's items and rounds, and give the entries as the packet is to hold them."""
    entries: list[Entry] = []
    for part in parts:
        offers, label_index = list(part.offers.values()), store.labels(part.rubric)
        answers = [
            (offer.subject, list(label_index.label_state(offer.subject).contested))
            for offer in offers
            if offer.source == LabelSource.THIRD_LOOK
        ]
        first = entries[0].id if entries else None
        body = PacketBody(part.rubric, offers, part.withheld, answers=answers, part_of=first)
        entry = writer.entry(body.replace(reviewer=reviewer))
        store_plan(writer, entry, part.rubric, (part.fits, part.rounds))
        entries.append(entry.with_body(body))
    return entries


def _guideline(store: Store, writer: Writer, rubric: str) -> Entry:
    """The rubric's current version. Under the same id, labels name a version the project has."""
    if rubric in store.guidelines:
        return store.guidelines[rubric][-1]
    return writer.entry(RubricBody(store.rubric(rubric)))


def _add_reviewer(
    store: Store, packet: Writer, reviewer: int, parts: Sequence[PacketPlanner]
) -> None:
    """Their choices, and what they have been shown. With no author, these are never merged."""
    packet.entry(PersonBody(reviewer, avoid=people.avoided(store, reviewer)))
    asked = {"together": [part.rubric for part in parts]} if len(parts) > 1 else {}
    packet.entry(SettingBody({"blind_share": store.settings.blind_share, **asked}))
    sights = []
    for part in parts:
        if reviewer in leaning(store, rubric := part.rubric):
            packet.entry(LeanBody(rubric, reviewer))
        for id_ in part.offers:
            if any(before := seen(store.labels(rubric), reviewer, id_)):
                sight = LabelRow(id_, rubric, reviewer, LabelKind.SIGHT, None, LabelSource.BROWSE)
                sights.append(sight._replace(saw_verdict=before.verdict, saw_others=before.others))
    packet.add(packet.entry(LabelBody()), sights)


def _rulings(parts: Sequence[PacketPlanner], reviewer: int) -> list[Feedback]:
    """The latest on their work. Not colleagues' votes, which would sway a later re-check."""
    snapshots = {part.rubric: part.snapshot for part in parts}
    return [
        it
        for it in feedback_for(parts[0].snapshot.store, reviewer)
        if it.kind in ("overruled", "flag")
        and it.subject not in parts[0].chosen
        and it.rubric in snapshots
        and it.subject in snapshots[it.rubric].ids
    ][:_MOST_RULINGS]


def _shown(snapshot: Snapshot, offer: QueueEntry) -> Item:
    item = load_item(snapshot.store, snapshot.rubric, offer.subject)
    if item is None:
        raise InputError("An import was withdrawn just now. Make the packet again.")
    # The category is for opting out; the queue hides it where it would be a hint.
    return replace(item.as_offered(offer), category=item.category)


@dataclass(frozen=True)
class _Contents:
    """The items as their reviewer may see them. The file is built from these alone.

    A source's other columns never go along: any of them might hold a label or a verdict.
    """

    snapshot: Snapshot
    by_source: list[list[Item]]
    """Sources may number one prompt differently, so each gets an entry of its own."""
    responses: dict[int, ResponseRow]

    @classmethod
    def of(cls, parts: Sequence[PacketPlanner], rulings: Sequence[Feedback]) -> "_Contents":
        snapshot, subjects = parts[0].snapshot, list(parts[0].chosen)
        ruled = {it.subject: it.rubric for it in rulings}
        stored = snapshot.store.lookup(ResponseRow, [*subjects, *ruled])
        source = {row.id: entry.id for entry, row in reversed(stored)}
        grouped = defaultdict(list)
        for id_ in subjects:
            first, *rest = (_shown(it.snapshot, it.offers[id_]) for it in parts if id_ in it.offers)
            grouped[source.get(id_)].append(first.also_asking(rest))
        for id_, rubric in ruled.items():
            unasked = QueueEntry(id_, LabelSource.BROWSE)
            grouped[source.get(id_)].append(_shown(snapshot.under(rubric), unasked))
        return cls(snapshot, list(grouped.values()), {row.id: row for _, row in reversed(stored)})

    def write(self, packet: Writer) -> None:
        everything = [item for items in self.by_source for item in items]
        models = {self.responses[item.subject].model for item in everything if item.model}
        judges = {judge for item in _by_question(everything) for judge in item.verdicts}
        actors = self.snapshot.actors
        named = [ActorRow(id_, "model", actors.name(id_)) for id_ in sorted(models)]
        named += [ActorRow(i, "judge", n) for i, n in actors.names("judge").items() if n in judges]
        for items in self.by_source:
            entry = packet.entry(ImportBody())
            packet.add(entry, named)
            packet.add(entry, self._prompts(packet, items))
            packet.add(entry, self._responses(packet, [item for item in items if item.model]))
            packet.add(entry, self._verdicts(packet, _by_question(items)))

    def _responses(self, packet: Writer, items: list[Item]) -> list[ResponseRow]:
        rows = [self.responses[item.subject] for item in items]
        contents = [
            Content.of_response(item.transcript) if row.transcript else Content.plain(item.response)
            for item, row in zip(items, rows, strict=True)
        ]
        return [
            row._replace(extras=None, **numbers._asdict())
            for row, numbers in zip(rows, self._write(packet, contents), strict=True)
        ]

    def _write(self, packet: Writer, contents: list[Content]) -> list[TextNumbers]:
        images = {sha256 for content in contents for sha256 in content.images}
        carry_images(self.snapshot.store.db, packet, images)
        return write_contents(packet, contents, searchable=False)

    def _prompts(self, packet: Writer, items: list[Item]) -> list[PromptRow]:
        distinct = list({item.prompt_key: item for item in items}.values())
        dataset = self.snapshot.dataset
        tasks = dataset.tasks([dataset.prompt_row[item.prompt_key] for item in distinct])
        contents = [
            Content.plain("") if item.prompt_withheld else Content.of_prompt(task)
            for item, task in zip(distinct, tasks, strict=True)
        ]
        given = {first.prompt_key: json.dumps(first.given) for first in distinct if first.given}
        extras = dict(zip(given, packet.texts(list(given.values())), strict=True))
        return [
            PromptRow(
                first.prompt_key, first.prompt_id, 0, first.cohort, first.category, first.language
            )._replace(extras=extras.get(first.prompt_key), **numbers._asdict())
            for first, numbers in zip(distinct, self._write(packet, contents), strict=True)
        ]

    def _verdicts(self, packet: Writer, items: list[Item]) -> list[VerdictRow]:
        reasons = [reason for item in items for reason in item.rationales.values()]
        texts: dict[str | None, int] = dict(zip(reasons, packet.texts(reasons), strict=True))
        return [
            VerdictRow(
                item.subject,
                item.rubric,
                self.snapshot.actors.find("judge", judge),
                label,
                item.scores.get(judge),
                texts.get(item.rationales.get(judge)),
            )
            for item in items
            for judge, label in item.verdicts.items()
        ]


def _by_question(items: list[Item]) -> list[Item]:
    return [item.under(rubric) for item in items for rubric in item.questions]
