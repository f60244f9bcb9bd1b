"""What people have done with each subject under one rubric, and the final labels that follow."""

from collections import Counter
from collections.abc import Sequence, Set
from typing import Any, NamedTuple

from auditor.db.rows import Entry, LabelKind, LabelRow, LabelSource


class LabelRecord(NamedTuple):
    """A label, ruling, skip, pass or sight, with the entry that holds it."""

    entry: Entry
    row: LabelRow


def is_close(lead: Any, votes: Any) -> Any:
    """Whether a winner that leads by so many, of so many votes, only just won. Takes arrays too."""
    return (lead <= 2) | (5 * lead <= votes)


class LabelState(NamedTuple):
    """Where one subject stands. Retracted records have no part in it."""

    labels: dict[int, LabelRecord]
    """Each reviewer's current label."""
    independent: dict[int, LabelRecord]
    """Each reviewer's last label from before they saw another's, other than by re-checking."""
    ruling: LabelRecord | None
    final: str | None
    flagged: bool
    """Someone has flagged it since its last ruling."""
    skipped_by: frozenset[int]
    first: LabelRecord | None = None
    """The first reviewer's label, as it stood when it got a second look."""
    looked_again: bool = False
    """It has had a re-check, or another person's label."""
    contested: tuple[str, ...] = ()
    """The answers that a re-check left tied, until a third look settles them."""

    @property
    def current(self) -> list[LabelRecord]:
        """Each reviewer's current label, then the ruling if there is one."""
        return [*self.labels.values(), *filter(None, [self.ruling])]

    @property
    def split(self) -> bool:
        """Reviewers disagree, whether or not a majority or a ruling settles it."""
        return len({record.row.label for record in self.labels.values()}) > 1

    @property
    def votes(self) -> Counter[str | None]:
        return Counter(record.row.label for record in self.labels.values())

    @property
    def disputed(self) -> bool:
        """The vote is tied or close, and nobody has ruled."""
        if self.ruling or not self.split:
            return False
        (_, first), (_, second) = self.votes.most_common(2)
        return self.final is None or bool(is_close(first - second, len(self.labels)))

    @property
    def tied(self) -> list[str | None]:
        """The labels that share the most votes, where that leaves no final label."""
        if self.final is not None:
            return []
        if self.contested:
            return list(self.contested)
        votes = self.votes
        return [label for label, count in votes.items() if count == max(votes.values())]


_ANSWERS = (LabelKind.LABEL, LabelKind.RULING, LabelKind.SKIP)
LOOKS_AGAIN = (LabelSource.RECHECK, LabelSource.THIRD_LOOK)
"""They are asked for because of the label, so they are no part of any agreement figure."""
UNTOUCHED = LabelState({}, {}, None, None, False, frozenset())


class _Votes:
    """The labels on one subject, taken oldest first."""

    def __init__(self) -> None:
        self.labels: dict[int, LabelRecord] = {}
        self.first: LabelRecord | None = None
        self.looked_again = False
        self._contradicted: dict[int, str | None] = {}
        """The labels that their own reviewers' re-checks differ from. Each still has a vote."""
        self._challenged = False
        self._third_look: str | None = None

    def add(self, reviewer: int, record: LabelRecord) -> None:
        row, own = record.row, self.labels.get(reviewer)
        if self.first and (row.source in LOOKS_AGAIN or reviewer != self.first.row.reviewer):
            self.looked_again = True
        elif not self.looked_again:
            self.first = record
        if row.source == LabelSource.RECHECK:
            self._challenged |= any(it.row.label != row.label for it in self.labels.values())
            if own and own.row.label != row.label:
                self._contradicted[reviewer] = own.row.label
            elif own and not row.note:
                return  # The label stands as it was given, with its note.
        elif row.source == LabelSource.THIRD_LOOK:
            self._contradicted, self._challenged, self._third_look = {}, False, row.label
        else:
            self._contradicted.pop(reviewer, None)
            self._third_look = None
        self.labels[reviewer] = record

    def outcome(self) -> tuple[str | None, tuple[str, ...]]:
        """The label that stands, or else the answers that wait for a third look."""
        given = [*(it.row.label for it in self.labels.values()), *self._contradicted.values()]
        final = majority(given)
        if final is None and self._challenged:
            return None, tuple(sorted(filter(None, set(given))))
        return final or self._third_look, ()


def _label_state(records: list[LabelRecord]) -> LabelState:
    votes = _Votes()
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
            votes.add(row.reviewer, record)
            flags[row.reviewer] = row.flag
            if not row.saw_others and row.source not in (*LOOKS_AGAIN, LabelSource.CHANGE):
                independent[row.reviewer] = record
        elif row.reviewer is not None and row.kind == LabelKind.SKIP:
            if row.source not in LOOKS_AGAIN:
                skipped.add(row.reviewer)
            flags[row.reviewer] = row.flag or flags.get(row.reviewer, False)
    final, contested = (ruling.row.label, ()) if ruling else votes.outcome()
    return LabelState(
        votes.labels,
        # A project may hold a great many states, so equal parts are shared to save memory.
        votes.labels if independent == votes.labels else independent,
        ruling,
        final,
        any(flags.values()),
        frozenset(skipped) if skipped else UNTOUCHED.skipped_by,
        votes.first,
        votes.looked_again,
        contested,
    )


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
        self.records: dict[int, list[LabelRecord]] = {}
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
            self.records.setdefault(row.subject, []).append(record)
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
            removed += [record for record in self.records[subject] if record.entry.id in entry_ids]
            remaining = [
                record for record in self.records[subject] if record.entry.id not in entry_ids
            ]
            self.records[subject] = remaining
            self.served[subject] = {m.row.round for m in remaining if m.row.round is not None}
        for person, own in list(self.made_by.items()):
            self.made_by[person] = [record for record in own if record.entry.id not in entry_ids]
            if not self.made_by[person]:
                del self.made_by[person]
        self._derive(subjects)
        for subject in subjects:
            if not self.served[subject]:
                del self.served[subject]
            if not self.records[subject]:
                del self.records[subject], self.label_states[subject]
        return sorted(removed, key=lambda record: record.entry.seq)

    def retract(self, entry_id: int) -> None:
        self._derive(self._subjects_of.get(entry_id, []))

    def _derive(self, subjects: list[int]) -> None:
        for subject in dict.fromkeys(subjects):
            records = self.records[subject]
            if len(records) > 1:
                records = self.records[subject] = sorted(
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
