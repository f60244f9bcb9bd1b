"""Storing verdicts and labels, so that a repeated fact never overrides a later change."""

from collections import Counter

from auditor.db.rows import LabelKind, LabelRow, LabelSource, VerdictRow
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.history.labels import LabelIndex
from auditor.history.store import Store
from auditor.importers.judge_versions import JudgeVersions
from auditor.importers.records import Record
from auditor.importers.row_labels import RowVerdict
from auditor.importers.sink import Sink
from auditor.importers.table import Table
from auditor.util.words import quoted


class LabelMerger:
    """Takes what records say under one rubric."""

    def __init__(
        self,
        store: Store,
        rubric: Rubric,
        sink: Sink,
        counts: Counter[str],
        versions: JudgeVersions,
    ) -> None:
        self._versions = versions
        self._store, self._rubric, self._sink, self._counts = store, rubric.name, sink, counts
        self.labelled: set[int] = set()
        """The subjects that the files give human labels, new or not."""
        self._label_index = store.labels(rubric.name)
        self._said: dict[int | None, dict[int, str | None]] = {}
        """What each judge and reviewer has said in this import, by subject."""
        self._verdicts: list[tuple[VerdictRow, str, str]] = []
        self._labels: list[LabelRow] = []
        self._unstated: dict[int, LabelRow] = {}
        """Final labels that the project's labels already give."""
        self._new: dict[int, set[str]] = {}
        self._earlier: dict[tuple[int, int], list[VerdictRow]] = {}

    def recall(self, subjects: set[int]) -> None:
        """Read the project's verdicts on the subjects that come next."""
        self._earlier = {}
        for row in self._sink.verdicts(subjects):
            if row.rubric == self._rubric:
                self._earlier.setdefault((row.subject, row.judge), []).append(row)

    def add(self, table: Table, record: Record, subject: int, subject_is_new: bool) -> bool:
        """Take in what a record says of its subject. True if any of it is new."""
        added = False
        for verdict in record.verdicts:
            if verdict.rubric != self._rubric:
                continue
            self._versions.compare(verdict.judge, verdict.label, subject, self._earlier)
            judge = self._sink.actor("judge", self._versions.name(verdict.judge))
            said = self._said.setdefault(judge, {})
            if subject in said:
                if verdict.label in (None, said[subject]):
                    continue
                if said[subject] is not None:
                    raise _conflict(table, record, verdict.judge, said[subject], verdict.label)
                self._counts["no_verdict"] -= subject_is_new
            said[subject] = verdict.label
            added |= self._verdict(subject, judge, verdict, subject_is_new)
        for name, label, rubric in record.labels:
            if rubric != self._rubric:
                continue
            self.labelled.add(subject)
            reviewer = None if name is None else self._sink.actor("reviewer", name)
            said = self._said.setdefault(reviewer, {})
            if subject not in said:
                said[subject] = label
                added |= self._label(subject, reviewer, label)
            elif said[subject] != label:
                raise _conflict(table, record, name or "final", said[subject], label)
        return added

    def _verdict(self, subject: int, judge: int, verdict: RowVerdict, subject_is_new: bool) -> bool:
        earlier = self._earlier.get((subject, judge), [])
        same = earlier and [row for row in earlier if _holds(row, verdict)]
        if same and same[-1] is earlier[-1]:
            self._verdicts.append((earlier[-1], "", ""))
            return False
        if same or (earlier and verdict.label is None and earlier[-1].label):
            self._counts["superseded"] += verdict.says_anything
            return False
        row = VerdictRow(subject, self._rubric, judge, verdict.label, verdict.score)
        self._verdicts.append((row, verdict.rationale, verdict.raw))
        self._counts["replacing"] += bool(earlier and earlier[-1].label not in (None, row.label))
        new = subject_is_new or verdict.says_anything
        self._counts["verdicts" if verdict.label else "no_verdict"] += new
        return new

    def _label(self, subject: int, reviewer: int | None, label: str) -> bool:
        kind = "ruling" if reviewer is None else "label"
        row = LabelRow(subject, self._rubric, reviewer, kind, label, LabelSource.IMPORT)
        label_state = self._label_index.label_state(subject)
        stored = label_state.ruling if reviewer is None else label_state.labels.get(reviewer)
        if label == (label_state.final if reviewer is None else stored and stored.row.label):
            # Said again, a label made here would lose its note and a ruling would clear flags.
            if (
                stored
                and stored.row.source == row.source
                and not (reviewer is None and label_state.flagged)
            ):
                self._labels.append(row)
            elif reviewer is None and stored is None:
                self._unstated[subject] = row
            return False
        if subject in self._label_index.records and self._once_held(row):
            self._counts["superseded"] += 1
            return False
        self._labels.append(row)
        self._counts["final" if reviewer is None else "labels"] += 1
        self._counts["replacing"] += bool(label_state.final if reviewer is None else stored)
        if label_state.final:
            self._new.setdefault(subject, set()).add(label)
        return True

    def _once_held(self, row: LabelRow) -> bool:
        """Whether this was the label at some time, going by all but withdrawn imports."""
        replay = LabelIndex(set())
        records = self._label_index.records[row.subject]
        for index, stored in enumerate(records):
            if stored.row.source == LabelSource.IMPORT and not self._store.counts(stored.entry.seq):
                continue
            if row.reviewer is not None:
                if stored.row.answer == row.answer:
                    return True
                continue
            replay.add([stored])
            whole = index + 1 == len(records) or records[index + 1].entry.id != stored.entry.id
            now = replay.label_state(row.subject)
            if whole and now.final == row.label and (now.ruling or self._was_changed(stored.row)):
                return True
        return False

    def _was_changed(self, row: LabelRow) -> bool:
        """Whether its reviewer has since replaced or undone this label."""
        current = self._label_index.label_state(row.subject).labels.get(row.reviewer or 0)
        return row.kind == LabelKind.LABEL and (current is None or current.row.label != row.label)

    def flush(self) -> None:
        texts = self._sink.asides([text for _, *both in self._verdicts for text in both])
        self._sink.add(
            [
                row._replace(rationale=texts.get(why), raw=texts.get(raw)) if why or raw else row
                for row, why, raw in self._verdicts
            ]
        )
        self._sink.add(self._labels)
        self._verdicts, self._labels = [], []

    def finish(self) -> None:
        """A final label that was no news is needed after all if new labels could outvote it."""
        needed = [
            row for id_, row in self._unstated.items() if self._new.get(id_, set()) - {row.label}
        ]
        self._sink.add(needed)
        self._counts["final"] += len(needed)


def _holds(row: VerdictRow, verdict: RowVerdict) -> bool:
    """Whether a stored verdict says all that this one does."""
    return (
        row.label == verdict.label
        and verdict.score in (None, row.score)
        and bool(row.rationale or not verdict.rationale)
    )


def _conflict(
    table: Table, record: Record, who: str, first: str | None, then: str | None
) -> InputError:
    repeated = f"The id {quoted(record.id)} is repeated. " * bool(record.id)
    return InputError(
        f"{table.place(record.row)}: {quoted(who)} says {then} here, and said {first} of the same "
        f"item earlier in this import. {repeated}Correct or remove one of the two rows."
    )
