"""One reviewer's own answers: how many today, the last few, and changing one of those."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from auditor.db.rows import Entry, LabelKind, LabelRow, LabelSource
from auditor.errors import InputError
from auditor.history.labels import LabelRecord
from auditor.history.review_rules import QueueEntry
from auditor.history.store import Store
from auditor.review.item import Item, load_item
from auditor.review.recording import record

_CORRECTIONS = (LabelSource.BROWSE, LabelSource.CHANGE)


@dataclass(frozen=True)
class Answer:
    """What a reviewer now says of one subject."""

    subject: int
    labels: dict[str, str]
    """By rubric."""
    note: str
    flag: bool
    blind: bool


class OwnWork:
    """Quick enough to ask after every key press, however much the person has done."""

    def __init__(self, store: Store, person: int) -> None:
        self._store, self._person = store, person
        self._day: date | None = None
        self._counted: dict[str, int] = {}
        """How many of their records have been gone through, by rubric."""
        self._readings: set[tuple[int, bool]] = set()

    def _made(self, rubric: str) -> list[LabelRecord]:
        return self._store.labels(rubric).made_by.get(self._person, [])

    def today(self, rubrics: Sequence[str]) -> int:
        """The items that they have answered today. No undo, re-check or ruling lowers it."""
        if (day := datetime.now().astimezone().date()) != self._day:
            self._day, self._counted, self._readings = day, {}, set()
        with self._store.lock:
            # One reading may be a re-check under one rubric and a first look under another.
            rechecks: dict[tuple[int, int], list[bool]] = {}
            for rubric in rubrics:
                made = self._made(rubric)
                for entry, row in reversed(made[self._counted.get(rubric, 0) :]):
                    if _day_of(entry) < day:
                        break
                    if row.kind == LabelKind.LABEL:
                        again = row.source == LabelSource.RECHECK
                        rechecks.setdefault((entry.id, row.subject), []).append(again)
                self._counted[rubric] = len(made)
            self._readings |= {(subject, all(it)) for (_, subject), it in rechecks.items()}
        return len(self._readings)

    def last(self, rubrics: Sequence[str], most: int) -> list[Answer]:
        """Their latest answers that still stand, oldest first. A correction keeps its place."""
        with self._store.lock:
            given_at: dict[int, int] = {}
            for rubric in rubrics:
                index, found = self._store.labels(rubric), set[int]()
                for entry, row in reversed(self._made(rubric)):
                    if len(found) == most:
                        break
                    if (
                        row.kind == LabelKind.LABEL
                        and row.source not in _CORRECTIONS
                        and self._store.counts(entry.seq)
                        and self._person in index.label_state(row.subject).labels
                    ):
                        found.add(row.subject)
                        given_at[row.subject] = max(entry.seq, given_at.get(row.subject, 0))
            subjects = sorted(given_at, key=given_at.__getitem__)[-most:]
            return [self._answer(rubrics, subject) for subject in subjects]

    def _answer(self, rubrics: Sequence[str], subject: int) -> Answer:
        states = (self._store.labels(rubric).label_state(subject) for rubric in rubrics)
        rows = [it.labels[self._person].row for it in states if self._person in it.labels]
        return Answer(
            subject,
            {row.rubric: row.label or "" for row in rows},
            next((row.note for row in rows if row.note), ""),
            any(row.flag for row in rows),
            not all(row.saw_verdict for row in rows),
        )

    def item(self, answer: Answer) -> Item:
        """The item as they saw it, so that a blind one stays blind."""
        store = self._store
        found = [load_item(store, store.rubric(name), answer.subject) for name in answer.labels]
        items = [item for item in found if item]
        if not items:
            raise InputError("That item is no longer in the project: its import was withdrawn.")
        offer = QueueEntry(answer.subject, LabelSource.BROWSE, None, answer.blind)
        return items[0].also_asking(items[1:]).as_offered(offer)

    def change(self, answer: Answer, labels: Mapping[str, str], note: str, flag: bool) -> bool:
        """Store whatever differs from the answer, in one commit. False if nothing does."""
        remarked = (note.strip(), flag) != (answer.note, answer.flag)
        rows = [
            LabelRow(
                answer.subject, name, self._person, LabelKind.LABEL, label, LabelSource.BROWSE
            )._replace(note=note, flag=flag)
            for name, label in labels.items()
            if remarked or label != answer.labels[name]
        ]
        if rows:
            with self._store.append() as writer:
                record(self._store, writer, *rows)
        return bool(rows)


def _day_of(entry: Entry) -> date:
    return datetime.fromisoformat(entry.at).astimezone().date()
