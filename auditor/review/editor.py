"""Opening, labelling and ruling on an item that a person picked, outside the queue."""

from collections import Counter
from dataclasses import dataclass, replace

from auditor.db.rows import LabelKind, LabelRow, LabelSource
from auditor.domain.entries import UndoBody
from auditor.domain.reply import only_two_texts, spoken
from auditor.domain.rubrics import Example
from auditor.history.labels import LabelRecord
from auditor.history.people import require_lead
from auditor.history.reuse import IdenticalResponses
from auditor.history.review_rules import seen
from auditor.history.store import Store
from auditor.review.item import Item, require_item
from auditor.review.masks import Masks
from auditor.review.recording import record, take_back
from auditor.util.words import shortened

EXAMPLE_LENGTH = 600
_LISTED_VOTES = 5
_SHOWN = (LabelKind.LABEL, LabelKind.RULING, LabelKind.SKIP)


@dataclass(frozen=True)
class Event:
    """One step in an item's history."""

    at: str
    who: str
    """Empty for an imported final label."""
    kind: str
    """label, ruling or skip."""
    label: str | None
    note: str
    flag: bool
    blind: bool
    imported: bool
    undone: bool
    current: bool


@dataclass(frozen=True)
class Opened:
    """An item with as much of its history as this person may see."""

    item: Item
    history: list[Event]
    final: str | None
    own: str | None
    labels_hidden: bool
    open_question: bool
    """The vote on it is close, or someone flagged it, and nobody has ruled."""
    ruled: bool
    names_model: bool
    """Whether the model may be named, which it isn't while that could sway a label."""

    @property
    def vote_shares(self) -> list[tuple[str, str]]:
        """(label, “64 of 123 (52%)”), commonest first, where there are too many votes to list."""
        votes = Counter(it.label or "" for it in self.history if it.current and it.kind == "label")
        if (cast := votes.total()) <= _LISTED_VOTES:
            return []
        return [(label, f"{n:,} of {cast:,} ({n / cast:.0%})") for label, n in votes.most_common()]

    @property
    def notable(self) -> list[Event]:
        """What a lead rules on: the labels that stand, skips, and every note that isn't undone.

        It leaves out the bare labels that `vote_shares` stands for.
        """
        notes = {(it.who, it.note) for it in self.history if it.current}
        events = [
            it
            for it in self.history
            if not it.undone
            and (it.current or it.kind == "skip" or (it.note and (it.who, it.note) not in notes))
        ]
        if self.vote_shares:
            return [it for it in events if it.kind == "ruling" or it.note or it.flag]
        return events


class ItemEditor:
    """One person's access, under one rubric, to any item that they choose."""

    def __init__(self, store: Store, person: int, rubric: str | None = None) -> None:
        self._store, self.person = store, person
        self._rubric = store.rubric(rubric).name
        self._label_index = store.labels(self._rubric)

    def open(self, subject: int, to_rule: bool = False) -> Opened:
        """Show an item, and record what that reveals: a later label is then not independent.

        With `to_rule`, a lead sees all of it, even if it is waiting in their own queue.
        """
        store = self._store
        store.sync()
        item = self._item(subject)
        masks = Masks(store, self._rubric, self.person)
        if to_rule:
            require_lead(store, self.person, "rule")
        elif item.prompt_key in masks.unchecked:
            item = item.without_intent()
        blind, hidden = (False, False) if to_rule else masks.of(subject)
        records = [m for m in self._label_index.records.get(subject, []) if m.row.kind in _SHOWN]
        others = [stored for stored in records if stored.row.reviewer != self.person]
        before = seen(self._label_index, self.person, subject)
        verdict = not blind and bool(item.verdicts)
        labels = not hidden and any(stored.row.label for stored in others)
        if (verdict and not before.verdict) or (labels and not before.others):
            sight = self._row(subject, LabelKind.SIGHT, None)
            self._write(sight._replace(saw_verdict=verdict, saw_others=labels))
        label_state = self._label_index.label_state(subject)
        own, final = label_state.labels.get(self.person), label_state.final
        if not (hidden or final or label_state.labels):
            copies = IdenticalResponses.of(store, store.dataset_at_hand(), [subject])
            if reused_from := copies.reused_from(subject, self._label_index.label_states):
                final = self._label_index.finals.get(reused_from)
        return Opened(
            item.blinded() if blind else item,
            [self._event(stored) for stored in records if not hidden or stored not in others],
            None if hidden else final,
            own.row.label if own else None,
            hidden and bool(others),
            not hidden and (label_state.disputed or label_state.flagged),
            not hidden and label_state.ruling is not None,
            not hidden,
        )

    def text_only(self, subject: int) -> Item:
        """An item without verdicts or labels, which reveals nothing."""
        return self._item(subject).blinded()

    def undo(self, subject: int | None = None) -> LabelRow | None:
        """Take back one's last label, skip or ruling: on this item, or on any."""
        return next(iter(take_back(self._store, [self._rubric], self.person, subject)), None)

    def undo_ruling(self) -> int | None:
        """Take back one's last ruling, with any example kept from it, and give its subject."""
        store = self._store
        with store.append() as writer:
            for entry, row in reversed(self._label_index.made_by.get(self.person, [])):
                if row.kind == LabelKind.RULING and store.counts(entry.seq):
                    writer.entry(UndoBody(), author=self.person, target=entry.id)
                    rubric, ruled = store.rubric(self._rubric), (row.subject, row.label)
                    examples = tuple(e for e in rubric.examples if (e.subject, e.label) != ruled)
                    store.adopt(writer, replace(rubric, examples=examples), self.person)
                    return int(row.subject)
        return None

    def awaits_own_label(self, subject: int) -> bool:
        """Whether seeing all of an item would spoil a blind review that is one's own to give."""
        return any(Masks(self._store, self._rubric, self.person).of(subject))

    def label(self, subject: int, label: str, note: str = "", flag: bool = False) -> None:
        """Give or change one's own label. It counts for this item alone."""
        self._item(subject)
        label = self._store.rubric(self._rubric).label(label)
        self._write(self._row(subject, LabelKind.LABEL, label)._replace(note=note, flag=flag))

    def rule(self, subject: int, label: str, reason: str = "", example: bool = False) -> None:
        """Settle an item, whatever the majority says; `example` keeps it in the guideline.

        Raises:
            InputError: They are not a lead, the label is unknown, or the item was withdrawn.
        """
        item, store = self._item(subject), self._store
        with store.append() as writer:
            require_lead(store, self.person, "rule")
            rubric = store.rubric(self._rubric)
            label = rubric.label(label)
            record(store, writer, self._row(subject, LabelKind.RULING, label)._replace(note=reason))
            examples = [known for known in rubric.examples if known.subject != subject]
            if example:
                prompt, response = (
                    shortened(text.strip(), EXAMPLE_LENGTH) for text in (item.prompt, _answer(item))
                )
                examples.append(Example(prompt, response, label, reason.strip(), subject))
            if tuple(examples) != rubric.examples:
                store.adopt(writer, replace(rubric, examples=tuple(examples)), self.person)

    def _item(self, subject: int) -> Item:
        return require_item(self._store, [self._rubric], subject)

    def _row(self, subject: int, kind: LabelKind, label: str | None) -> LabelRow:
        return LabelRow(subject, self._rubric, self.person, kind, label, LabelSource.BROWSE)

    def _write(self, row: LabelRow) -> None:
        with self._store.append() as writer:
            record(self._store, writer, row)

    def _event(self, stored: LabelRecord) -> Event:
        row, label_state = stored.row, self._label_index.label_state(stored.row.subject)
        imported = row.source == LabelSource.IMPORT
        return Event(
            at=stored.entry.at,
            who=self._store.actors.name(row.reviewer),
            kind=row.kind,
            label=row.label,
            note=row.note,
            flag=row.flag,
            blind=not imported and not row.saw_verdict and row.kind == LabelKind.LABEL,
            imported=imported,
            undone=not self._store.counts(stored.entry.seq),
            current=stored in label_state.current,
        )


def _answer(item: Item) -> str:
    """For an example, an agent's last words won't do: it needs all that followed the prompt."""
    if only_two_texts(item.transcript) or item.transcript.sides():
        return item.response
    turns = spoken(item.transcript).turns[len(item.transcript.opening.turns) :]
    return "\n".join(f"{turn.role}: {part.text}" for turn in turns for part in turn.parts)
