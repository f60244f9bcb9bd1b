"""A file to merge, and the work that it has to offer."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from auditor.db import checks, reads
from auditor.db.database import Database
from auditor.db.rows import (
    ActorRow,
    Entry,
    FitRow,
    LabelKind,
    LabelRow,
    PromptRow,
    ResponseRow,
    RoundRow,
    VerdictRow,
)
from auditor.domain.entries import ImportBody, Kind, LabelBody, PacketBody, PersonBody
from auditor.history.log import having
from auditor.history.rounds import fit_from
from auditor.review import lists
from auditor.stats.records import read_fit
from auditor.team.merge_checks import checked, damaged
from auditor.util.ids import stable_id
from auditor.util.progress import Progress

_PACKET_KINDS = (LabelKind.LABEL, LabelKind.SKIP, LabelKind.SIGHT)
_BULK = {"prompts": PromptRow, "responses": ResponseRow, "verdicts": VerdictRow}


class MergeSource:
    """Its `work` is all of a copy's entries, or a packet's reviewer's own. Rows go by `seq`."""

    def __init__(self, db: Database, progress: Progress) -> None:
        self.name = db.name
        self.history = history = checked(db, progress)
        self.reviewer = db.packet_reviewer
        self.by_id = {entry.id: entry for entry in history.stored.values()}
        self.labels: dict[int, list[LabelRow]] = defaultdict(list)
        self.actors: dict[int, list[ActorRow]] = defaultdict(list)
        self.rounds: dict[int, list[RoundRow]] = defaultdict(list)
        self.sizes: dict[int, Counter[str]] = defaultdict(Counter)
        """How many prompts, responses and verdicts each entry holds."""
        self.uses: dict[int, set[tuple[str, str | None]]] = defaultdict(set)
        """The rubrics that each entry's rows are under, each with the labels that they give."""
        self._read()
        self.work = list(history.entries.values())
        self.passes: list[tuple[Entry, LabelRow]] = []
        self.items: set[tuple[str, int]] = set()
        """A packet's items, each as its rubric and subject."""
        if self.reviewer is not None:
            self.items = {
                (rubric, offer.subject)
                for rubric in history.rubrics
                for offer in lists.packed(history, rubric)
            }
            self.work = list(self._own_work())
            self.passes = list(self._passes())

    def _read(self) -> None:
        span = 0, self.history.seq
        with self.history.db.read() as connection:
            for seq, label_row in reads.rows(connection, LabelRow, *span):
                self.labels[seq].append(label_row)
                self.uses[seq].add((label_row.rubric, label_row.label))
            for seq, actor in reads.rows(connection, ActorRow, *span):
                self.actors[seq].append(actor)
            for seq, round_ in reads.rows(connection, RoundRow, *span):
                self.rounds[seq].append(round_)
                self.uses[seq].add((round_.rubric, None))
            for name, kind in _BULK.items():
                for seq, count in checks.count_by(connection, kind):
                    self.sizes[seq][name] = count
            for seq, rubric, label, _ in checks.count_by(connection, VerdictRow, "rubric", "label"):
                self.uses[seq].add((rubric, label))

    @cached_property
    def predicted(self) -> dict[int, int]:
        """How many labels each fit predicts."""
        with self.history.db.read() as connection:
            rows = reads.rows(connection, FitRow, 0, self.history.seq)
            fits = [fit_from(row) for _, row in rows]
        return {fit.id: len(read_fit(fit).shares) for fit in fits}

    @property
    def size(self) -> int:
        """How many items a packet has, however many questions each one asks."""
        return len({subject for _, subject in self.items})

    def labelled(self) -> int:
        """How many of a packet's items have a label for every question."""
        live = (entry for entry in self.work if self.history.counts(entry.seq))
        rows = (
            row for entry in live for row in self.labels[entry.seq] if row.kind == LabelKind.LABEL
        )
        open_ = self.items - {(row.rubric, row.subject) for row in rows}
        return self.size - len({subject for _, subject in open_})

    def left_out(self) -> int:
        """How much was done in a packet that is no part of its reviewer's work on its items."""
        if self.reviewer is None:
            return 0
        entries, taken = self.history.entries.values(), {entry.seq for entry in self.work}
        # Making a packet ends with its items, in imports that name no file.
        set_up = max((e.seq for e in having(ImportBody, entries) if not e.body.sources), default=0)
        return sum(entry.seq > set_up and entry.seq not in taken for entry in entries)

    def _own_work(self) -> Iterator[Entry]:
        taken: set[int | None] = set()
        for entry in self.history.entries.values():
            if entry.author != self.reviewer:
                continue
            rows = self.labels[entry.seq]
            if entry.kind == Kind.LABEL:
                if not all(map(self._is_own, rows)):
                    raise damaged(self.history.db, "it has a label that isn't its reviewer's")
                if rows and all((row.rubric, row.subject) in self.items for row in rows):
                    taken.add(entry.id)
                    yield entry
            elif (entry.kind == Kind.UNDO and entry.target in taken) or self._is_choice(entry):
                yield entry

    def _is_choice(self, entry: Entry) -> bool:
        """Whether this is one of the reviewer's own choices, such as what they avoid."""
        body = entry.body
        return isinstance(body, PersonBody) and body.id == self.reviewer and body.lead is None

    def _is_own(self, row: LabelRow) -> bool:
        if row.kind == LabelKind.PASS:
            return row.reviewer is None
        return row.reviewer == self.reviewer and row.kind in _PACKET_KINDS

    def _passes(self) -> Iterator[tuple[Entry, LabelRow]]:
        """Passes for the withheld draws that the reviewer has got past, alike in every copy."""
        for packet in self.history.of_kind(PacketBody):
            rubric = packet.body.rubric
            served = self.history.labels(rubric).served
            for draw in packet.body.withheld:
                if draw.after in served:
                    id_ = stable_id("pass", packet.id, draw.round, draw.subject)
                    entry = packet._replace(id=id_, clock=packet.clock + 1, author=None)
                    row = LabelRow(draw.subject, rubric, None, LabelKind.PASS, None, draw.reason)
                    yield entry.with_body(LabelBody()), row._replace(round=draw.round)
