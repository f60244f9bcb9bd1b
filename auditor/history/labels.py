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
    """Where one subject stands. Retracted marks have no part in it."""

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
        return len({mark.row.label for mark in self.labels.values()}) > 1

    @property
    def disputed(self) -> bool:
        return self.split and self.ruling is None

    @property
    def tied(self) -> list[str | None]:
        """The labels that share the most votes, where that leaves no final label."""
        if self.final is not None:
            return []
        votes = Counter(mark.row.label for mark in self.labels.values())
        return [label for label, count in votes.items() if count == max(votes.values())]


UNTOUCHED = LabelState({}, {}, None, None, False, frozenset())


def _standing(marks: list[LabelRecord]) -> LabelState:
    labels: dict[int, LabelRecord] = {}
    independent: dict[int, LabelRecord] = {}
    flags: dict[int, bool] = {}
    skipped: set[int] = set()
    ruling = None
    imported: set[object] = set()
    for mark in marks:
        row = mark.row
        if row.source == LabelSource.IMPORT:
            if row.answer in imported:  # Another copy's import of a file undoes no later change.
                continue
            imported.add(row.answer)
        if row.kind == LabelKind.RULING:
            ruling, flags = mark, {}
        elif row.reviewer is not None and row.kind == LabelKind.LABEL:
            labels[row.reviewer], flags[row.reviewer] = mark, row.flag
            if not row.saw_others:
                independent[row.reviewer] = mark
        elif row.reviewer is not None and row.kind == LabelKind.SKIP:
            skipped.add(row.reviewer)
            flags[row.reviewer] = row.flag or flags.get(row.reviewer, False)
    final = ruling.row.label if ruling else majority([m.row.label for m in labels.values()])
    # A project may hold a great many standings, so they share what they can.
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
    """Every mark under one rubric. `History` keeps it current."""

    def __init__(self, retracted: set[int]) -> None:
        self._retracted = retracted
        self._subjects_of: dict[int, list[int]] = {}
        self.marks: dict[int, list[LabelRecord]] = {}
        """By subject, oldest first, retracted ones included."""
        self.label_states: dict[int, LabelState] = {}
        self.finals: dict[int, str] = {}
        self.served: dict[int, set[int]] = {}
        """The rounds through which each subject reached someone. An undo doesn't unsee a draw."""
        self.made_by: dict[int, list[LabelRecord]] = {}
        """Each person's labels, rulings and skips made in Auditor, retracted ones included."""
        self.changes: list[int] = []
        """Subjects, as they changed. A follower keeps its place in this list."""

    def label_state(self, subject: int) -> LabelState:
        return self.label_states.get(subject, UNTOUCHED)

    def add(self, marks: list[LabelRecord]) -> None:
        for mark in marks:
            row = mark.row
            self.marks.setdefault(row.subject, []).append(mark)
            self._subjects_of.setdefault(mark.entry.id, []).append(row.subject)
            if row.round is not None:
                self.served.setdefault(row.subject, set()).add(row.round)
            acted = (
                row.kind in (LabelKind.LABEL, LabelKind.RULING, LabelKind.SKIP)
                and row.source != LabelSource.IMPORT
            )
            if acted and row.reviewer is not None:
                self.made_by.setdefault(row.reviewer, []).append(mark)
        self._derive([mark.row.subject for mark in marks])

    def remove(self, entry_ids: Set[int]) -> list[LabelRecord]:
        """Forget these entries' marks, as if they had never come, and give them."""
        subjects = list({id_ for entry in entry_ids for id_ in self._subjects_of.pop(entry, ())})
        removed = []
        for subject in subjects:
            removed += [mark for mark in self.marks[subject] if mark.entry.id in entry_ids]
            kept = [mark for mark in self.marks[subject] if mark.entry.id not in entry_ids]
            self.marks[subject] = kept
            self.served[subject] = {m.row.round for m in kept if m.row.round is not None}
        for person, made in list(self.made_by.items()):
            self.made_by[person] = [mark for mark in made if mark.entry.id not in entry_ids]
            if not self.made_by[person]:
                del self.made_by[person]
        self._derive(subjects)
        for subject in subjects:
            if not self.served[subject]:
                del self.served[subject]
            if not self.marks[subject]:
                del self.marks[subject], self.label_states[subject]
        return sorted(removed, key=lambda mark: mark.entry.seq)

    def retract(self, entry_id: int) -> None:
        self._derive(self._subjects_of.get(entry_id, []))

    def _derive(self, subjects: list[int]) -> None:
        for subject in dict.fromkeys(subjects):
            marks = self.marks[subject]
            if len(marks) > 1:
                marks = self.marks[subject] = sorted(
                    marks, key=lambda m: (m.entry.clock, m.entry.id)
                )
            label_state = _standing(
                [mark for mark in marks if mark.entry.id not in self._retracted]
            )
            self.label_states[subject] = label_state
            if label_state.final is None:
                self.finals.pop(subject, None)
            else:
                self.finals[subject] = label_state.final
            self.changes.append(subject)
