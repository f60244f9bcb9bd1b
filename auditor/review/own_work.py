"""One reviewer's own answers: how many today, the last few, and changing one of those."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime

from auditor.db.rows import Entry, LabelKind, LabelRow, LabelSource
from auditor.history.labels import LOOKS_AGAIN, LabelRecord
from auditor.history.review_rules import QueueEntry
from auditor.history.store import Store
from auditor.review.item import Item, require_item
from auditor.review.recording import CORRECTIONS, record, was_blind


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
        self._readings: set[tuple[object, ...]] = set()
        """Each is a subject, with the re-checks and third looks that were asked of it."""

    def _made(self, rubric: str) -> list[LabelRecord]:
        return self._store.labels(rubric).made_by.get(self._person, [])

    def today(self, rubrics: Sequence[str]) -> int:
        """Today's answers, with re-checks and third looks. No undo or correction changes it."""
        if (day := datetime.now().astimezone().date()) != self._day:
            self._day, self._counted, self._readings = day, {}, set()
        with self._store.lock:
            looks: dict[tuple[int, int], list[tuple[str, str]]] = {}
            for rubric in rubrics:
                made = self._made(rubric)
                for entry, row in reversed(made[self._counted.get(rubric, 0) :]):
                    if _day_of(entry) < day:
                        break
                    if row.kind == LabelKind.LABEL:
                        again = looks.setdefault((entry.id, row.subject), [])
                        if row.source in LOOKS_AGAIN:
                            again.append((rubric, row.source))
                self._counted[rubric] = len(made)
            self._readings |= {(subject, *again) for (_, subject), again in looks.items()}
        return len(self._readings)

    def last(self, rubrics: Sequence[str], most: int) -> list[Answer]:
        """Their latest answers that still stand, oldest first, one for each subject.

        A re-check moves an answer to the end, and a correction keeps its place.
        """
        with self._store.lock:
            given = [it for rubric in rubrics for it in self._latest(rubric, most)]
            given.sort(key=lambda it: it.entry.seq, reverse=True)
            latest: dict[int, LabelRow] = {}
            for _, row in given:
                latest.setdefault(row.subject, row)
            return [self._answer(rubrics, row) for row in reversed([*latest.values()][:most])]

    def _latest(self, rubric: str, most: int) -> Iterable[LabelRecord]:
        index, found = self._store.labels(rubric), dict[int, LabelRecord]()
        for it in reversed(self._made(rubric)):
            if len(found) == most:
                break
            if (
                it.row.kind == LabelKind.LABEL
                and it.row.source not in CORRECTIONS
                and self._store.counts(it.entry.seq)
                and self._person in index.label_state(it.row.subject).labels
            ):
                found.setdefault(it.row.subject, it)
        return found.values()

    def _answer(self, rubrics: Sequence[str], given: LabelRow) -> Answer:
        states = (self._store.labels(rubric).label_state(given.subject) for rubric in rubrics)
        rows = [it.labels[self._person].row for it in states if self._person in it.labels]
        return Answer(
            given.subject,
            {row.rubric: row.label or "" for row in rows},
            next((row.note for row in rows if row.note), ""),
            any(row.flag for row in rows),
            was_blind(given),
        )

    def item(self, answer: Answer) -> Item:
        """The item as they saw it, so that a blind one stays blind."""
        offer = QueueEntry(answer.subject, LabelSource.BROWSE, None, answer.blind)
        return require_item(self._store, answer.labels, answer.subject).as_offered(offer)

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
