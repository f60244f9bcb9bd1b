"""What people have done with each subject under one rubric, and the final labels that follow."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import NamedTuple

from auditor.db.rows import Entry, LabelKind, LabelRow, LabelSource


class LabelRecord(NamedTuple):
    """A label, ruling, skip, pass or sight, with the entry that holds it."""

    entry: Entry
    row: LabelRow


class LabelState(NamedTuple):
    """Where one subject stands. Retracted records have no part in it."""

    labels: dict[int, LabelRecord]
    """Each reviewer's current label."""
    independent: dict[int, LabelRecord]
    """Each reviewer's last label from before they saw another's."""
    ruling: LabelRecord | None
    final: str | None
    flagged: bool
    """Someone has flagged it since its last ruling."""
    skipped_by: frozenset[int]

    @property
    def split(self) -> bool:
        """Reviewers disagree, whether or not a majority or a ruling settles it."""
        return len({record.row.label for record in self.labels.values()}) > 1

    @property
    def disputed(self) -> bool:
        return self.split and self.ruling is None

    @property
    def tied(self) -> list[str | None]:
        """The labels that share the most votes, where that leaves no final label."""
        if self.final is not None:
            return []
        votes = Counter(record.row.label for record in self.labels.values())
        return [label for label, count in votes.items() if count == max(votes.values())]


_ANSWERS = (LabelKind.LABEL, LabelKind.RULING, LabelKind.SKIP)
UNTOUCHED = LabelState({}, {}, None, None, False, frozenset())


def _label_state(records: list[LabelRecord]) -> LabelState:
    labels: dict[int, LabelRecord] = {}
    independent: dict[int, LabelRecord] = {}
    flags: dict[int, bool] = {}
    skipped: set[int] = set()
    ruling = None
    imported: set[object] = set()
    for record in records:
        row = record.row
        if row.source == LabelSource.IMPORT:
            if row.answer in imported:  # Another copy's import of a file undoes no later change.
                continue
            imported.add(row.answer)
        if row.kind == LabelKind.RULING:
            ruling, flags = record, {}
        elif row.reviewer is not None and row.kind == LabelKind.LABEL:
            labels[row.reviewer], flags[row.reviewer] = record, row.flag
            if not row.saw_others:
                independent[row.reviewer] = record
        elif row.reviewer is not None and row.kind == LabelKind.SKIP:
            skipped.add(row.reviewer)
            flags[row.reviewer] = row.flag or flags.get(row.reviewer, False)
    final = ruling.row.label if ruling else majority([m.row.label for m in labels.values()])
    # A project may hold a great many states, so equal parts are shared to save memory.
    independent = labels if independent == labels else independent
    skipped_by = frozenset(skipped) if skipped else UNTOUCHED.skipped_by
    return LabelState(labels, independent, ruling, final, any(flags.values()), skipped_by)


def majority(given: Sequence[str | None]) -> str | None:
    """The label given most often. None if there is a tie."""
    if len(given) < 2:
        return given[0] if given else None
    votes = Counter(given).most_common(2)
    return None if len(votes) == 2 and votes[0][1] == votes[1][1] else votes[0][0]


class LabelIndex:
    """Every label record under one rubric. `History` keeps it current."""

    def __init__(self, retracted: set[int]) -> None:
        self._retracted = retracted
        self._subjects_of: dict[int, list[int]] = {}
        self.marks: dict[int, list[LabelRecord]] = {}
        """By subject, oldest first, retracted ones included."""
        self.label_states: dict[int, LabelState] = {}
        self.finals: dict[int, str] = {}
        self.served: dict[int, set[int]] = {}
        """The rounds through which each subject reached someone, even if the label was undone."""
        self.made_by: dict[int, list[LabelRecord]] = {}
        """Each person's labels, rulings and skips made in Auditor, retracted ones included."""
        self.changes: list[int] = []
        """Subjects in the order in which they changed, so a reader can take only the new ones."""

    def label_state(self, subject: int) -> LabelState:
        return self.label_states.get(subject, UNTOUCHED)

    def add(self, records: list[LabelRecord]) -> None:
        for record in records:
            row = record.row
            self.marks.setdefault(row.subject, []).append(record)
            self._subjects_of.setdefault(record.entry.id, []).append(row.subject)
            if row.round is not None:
                self.served.setdefault(row.subject, set()).add(row.round)
            acted = row.kind in _ANSWERS and row.source != LabelSource.IMPORT
            if acted and row.reviewer is not None:
                self.made_by.setdefault(row.reviewer, []).append(record)
        self._derive([record.row.subject for record in records])

    def remove(self, entry_ids: Set[int]) -> list[LabelRecord]:
        """Forget these entries' records, as if they had never come, and give them."""
        subjects = list({id_ for entry in entry_ids for id_ in self._subjects_of.pop(entry, ())})
        removed = []
        for subject in subjects:
            removed += [record for record in self.marks[subject] if record.entry.id in entry_ids]
            remaining = [
                record for record in self.marks[subject] if record.entry.id not in entry_ids
            ]
            self.marks[subject] = remaining
            self.served[subject] = {m.row.round for m in remaining if m.row.round is not None}
        for person, own in list(self.made_by.items()):
            self.made_by[person] = [record for record in own if record.entry.id not in entry_ids]
            if not self.made_by[person]:
                del self.made_by[person]
        self._derive(subjects)
        for subject in subjects:
            if not self.served[subject]:
                del self.served[subject]
            if not self.marks[subject]:
                del self.marks[subject], self.label_states[subject]
        return sorted(removed, key=lambda record: record.entry.seq)

    def retract(self, entry_id: int) -> None:
        self._derive(self._subjects_of.get(entry_id, []))

    def _derive(self, subjects: list[int]) -> None:
        for subject in dict.fromkeys(subjects):
            records = self.marks[subject]
            if len(records) > 1:
                records = self.marks[subject] = sorted(
                    records, key=lambda m: (m.entry.clock, m.entry.id)
                )
            label_state = _label_state(
                [record for record in records if record.entry.id not in self._retracted]
            )
            self.label_states[subject] = label_state
            if label_state.final is None:
                self.finals.pop(subject, None)
            else:
                self.finals[subject] = label_state.final
            self.changes.append(subject)
