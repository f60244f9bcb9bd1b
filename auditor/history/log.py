"""The history in memory, kept in step with the database. Every write goes through it."""

import threading
from bisect import insort
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from auditor.db import dialects, reads, remote
from auditor.db.database import Database
from auditor.db.reads import NewEntries, R
from auditor.db.rows import ActorRow, B, Entry, LabelRow, RoundRow
from auditor.db.writer import Appender, Writer
from auditor.domain.entries import (
    ALL_DATA,
    ImportBody,
    Kind,
    LabelBody,
    MergeBody,
    Part,
    PersonBody,
    PurgeBody,
    RubricBody,
    SettingBody,
)
from auditor.domain.entry_reading import BODIES, read_body
from auditor.domain.rubrics import COHORT_RUBRIC, Rubric, built_in, of_studies
from auditor.domain.settings import Settings
from auditor.domain.sources import SourceFile
from auditor.errors import InputError
from auditor.history.actors import Actors
from auditor.history.labels import LabelIndex, LabelRecord
from auditor.history.merges import taken_out
from auditor.history.rounds import StoredRound, round_from
from auditor.util.cache import Cache
from auditor.util.words import normalize_name

RIVALS = remote.Rivals((Kind.IMPORT, Kind.MERGE, Kind.RUBRIC, Kind.RENAME, Kind.STUDY))
"""What overtakes a large write, unless it says otherwise. Labels, pairs and runs don't."""


def in_order(entry: Entry) -> tuple[int, int]:
    """The sort key that orders entries alike in every copy, whatever the order of merging."""
    return entry.clock, entry.id


def having(body: type[B], entries: Iterable[Entry[Any]]) -> Iterator[Entry[B]]:
    """Those of these entries that are of one kind."""
    return (entry for entry in entries if entry.kind == body.kind)


class History:
    """Entries, names, settings, rubrics, labels and rounds: all but the bulk of the data.

    With `only`, it is the project with just those entries, as it once stood. Hold `lock` to read
    several parts from another thread than the one that writes.
    """

    def __init__(self, db: Database, only: Callable[[Entry], bool] | None = None) -> None:
        self.db = db
        self.lock = threading.RLock()
        self._only = only
        self.seq = 0
        """The last entry read. It changes whenever anything does."""
        self._last_change = dict.fromkeys(Part, 0)
        self.cache = Cache()
        """For values that last while the project is open, or that name what they depend on."""
        self.entries: dict[int, Entry] = {}
        """By `seq`, retracted ones included. What an undone merge brought is left out."""
        self.stored: dict[int, Entry] = {}
        """Those, with what undone merges brought and the record of merges."""
        self.merges: list[Entry[MergeBody]] = []
        """That record, in the order of writing."""
        self._aside: dict[int, list[LabelRecord]] = {}
        """The entries that have left, by `seq`, each with its label records."""
        self.retracted: set[int] = set()
        """The ids of undone and withdrawn entries."""
        self._by_id: dict[int, Entry] = {}
        self.notable: list[Entry] = []
        """The entries other than labels and draws, oldest first, retracted ones included."""
        self._by_kind: dict[str, list[Entry[Any]]] = {}
        self.actor_rows: list[tuple[Entry, ActorRow]] = []
        self._label_indexes: dict[str, LabelIndex] = {}
        self._rounds: dict[str, list[StoredRound]] = {}
        self.actors = Actors(())
        self.settings = Settings()
        self.rubrics: dict[str, Rubric] = {}
        """Those in use, oldest first."""
        self.guidelines: dict[str, list[Entry[RubricBody]]] = {}
        """Each rubric's versions, oldest first."""
        self.people: dict[int, PersonBody] = {}
        """What `person` entries say of each reviewer, such as their role."""
        self.followers: dict[object, Callable[[NewEntries], object]] = {}
        """Each is told of the entries read from now on. Its key is for replacing or removing it."""
        self._fetched: remote.SubjectRows | None = None
        self.sync()

    def last_change(self, *parts: Part) -> int:
        """The `seq` of the last entry that changed any of these parts: a value to depend on."""
        return max(self._last_change[part] for part in parts)

    def labels(self, rubric: str) -> LabelIndex:
        with self.lock:
            if rubric not in self._label_indexes:
                self._label_indexes[rubric] = LabelIndex(self.retracted)
            return self._label_indexes[rubric]

    @property
    def cohort_labels(self) -> LabelIndex:
        """People's labels of prompts as safe or harmful."""
        return self.labels(COHORT_RUBRIC)

    def rounds(self, rubric: str) -> list[StoredRound]:
        """In the order in which they reached this copy, those that no longer count included."""
        return self._rounds.setdefault(rubric, [])

    def of_kind(self, body: type[B]) -> list[Entry[B]]:
        """The entries of a kind that still count, oldest first. Not for labels or draws."""
        return [e for e in self._by_kind.get(body.kind, ()) if e.id not in self.retracted]

    def sources(self) -> list[SourceFile]:
        """What the imports that still count recorded of each of their files."""
        return [source for entry in self.of_kind(ImportBody) for source in entry.body.sources]

    def purged_subjects(self) -> set[int]:
        """The prompts and responses that were ever purged, even if they were imported again."""
        purges = having(PurgeBody, list(self.stored.values()))
        return {subject for purge in purges for subject in purge.body.subjects}

    def kind(self, entry: Entry) -> str:
        """An entry's kind or, for a retraction, that of the entry which it takes back."""
        if entry.target is None:
            return entry.kind
        return self._by_id[entry.target].kind if entry.target in self._by_id else Kind.LABEL

    def part(self, entry: Entry) -> Part:
        """The part of the project that an entry changes."""
        return BODIES[self.kind(entry)].changes

    def counts(self, seq: int) -> bool:
        """Whether the rows of this entry are part of the project."""
        entry = self.entries.get(seq)
        return entry is not None and entry.id not in self.retracted

    def fetch(self, subject: int) -> None:
        """Read from a server, at once, what `lookup` and `texts` will be asked for a subject."""
        fetched, seq = self._at_hand(), self.seq
        if self.db.is_remote and not (fetched and fetched.subject == subject):
            with self.db.read() as connection:
                results = dialects.run_script(connection, remote.SubjectRows.queries(int(subject)))
            self._fetched = remote.SubjectRows(subject, seq, results)

    def _at_hand(self) -> remote.SubjectRows | None:
        fetched = self._fetched
        return fetched if fetched and fetched.seq >= self.last_change(*ALL_DATA) else None

    def lookup(self, kind: type[R], keys: Collection[int]) -> list[tuple[Entry, R]]:
        """The rows that count, oldest first, with these ids or (for verdicts) these subjects."""
        fetched = self._at_hand()
        if not fetched or (rows := fetched.lookup(kind, keys)) is None:
            with self.db.read() as connection:
                rows = reads.lookup(connection, kind, keys)
        live = [(self.entries[seq], row) for seq, row in rows if self.counts(seq)]
        return sorted(live, key=lambda pair: in_order(pair[0]))

    def texts(self, numbers: Collection[int | None], length: int | None = None) -> dict[int, str]:
        wanted, fetched = {n for n in numbers if n}, self._at_hand()
        if fetched and wanted <= fetched.texts.keys():
            return {n: fetched.texts[n][:length] for n in wanted}
        with self.db.read() as connection:
            return reads.texts(connection, wanted, length)

    def image(self, sha256: str) -> bytes:
        with self.db.read() as connection:
            data = reads.image(connection, sha256)
        if data is None:
            raise InputError(f"There is no image with the hash “{sha256}” in {self.db.name}.")
        return data

    def rubric(self, name: str | None = None) -> Rubric:
        """A rubric of this project or a built-in one; by default, the project's first."""
        if name is None:
            first = (r for r in self.rubrics.values() if self.db.is_packet or not r.sets_cohort)
            return next(first, None) or built_in()["refusal"]
        known = {**built_in(), **self.rubrics}
        if normalize_name(name) not in known:
            if normalize_name(name) in of_studies():
                return of_studies()[normalize_name(name)]
            raise InputError(f"There is no rubric called “{name}”. Use one of: {', '.join(known)}.")
        return known[normalize_name(name)]

    def adopt(self, writer: Appender, rubric: Rubric, author: int | None = None) -> int:
        """Store a rubric unless it stands just so already, and give its version's entry id."""
        if self.rubrics.get(rubric.name) == rubric:
            return self.guidelines[rubric.name][-1].id
        return writer.entry(RubricBody(rubric), author).id

    @contextmanager
    def write(self, rivals: remote.Rivals = RIVALS) -> Iterator[Writer]:
        """One all-or-nothing write, of any size. It starts from the history as it now is.

        A file is locked meanwhile, and a server isn't. What others store there in that time counts
        as it would in a copy that is merged in, unless it is among the `rivals`.

        Raises:
            OvertakenError: It was, and nothing is written. See `patience.retried`.
        """
        if self.db.is_remote:
            self.sync()
            with self.db.stage(self.seq, rivals) as connection:
                yield Writer(connection)
        else:
            with self.db.write() as connection:
                self.sync()
                yield Writer(connection)
        self._take_in(self._read_after(self.seq))

    @contextmanager
    def append(self, rivals: remote.Rivals | None = None) -> Iterator[Appender]:
        """A `write` that is small, doesn't read what it adds, and so takes a server one message."""
        if not self.db.is_remote:
            with self.write() as writer:
                yield writer
            return
        self.sync()
        after = self.seq
        yield (batch := remote.Batch())
        if batch.statements:
            batch.statements += [rivals.check(after)] if rivals else []
            results = self.db.send(batch, queries=remote.news_queries(self.seq))
            self._take_in(remote.news(results, read_body))

    def send(self, batch: remote.Batch, claim: remote.Claim) -> remote.Grant:
        """In one round trip to a server: write, lease a subject, sync, and `fetch` that subject."""
        after, granted = self.seq, claim.granted()
        own = remote.SubjectRows.queries(f"({granted})")
        queries = [granted, claim.held_by_others(), *remote.news_queries(after), *own]
        ((subject,),), held, *results = self.db.send(batch, claim.statements(), queries)
        news = remote.news(results, read_body)
        if subject:
            seq = max(news.entries, default=after)
            self._fetched = remote.SubjectRows(subject, seq, results[-len(own) :])
        self._take_in(news)
        return remote.Grant(subject, {row[0] for row in held})

    def sync(self) -> bool:
        """Take in what was written since the last call, by anyone. True if there was any."""
        # Reading may wait for a writer, so it is done without the lock.
        after = self.seq
        self._take_in(self._read_after(after))
        return self.seq != after

    def _read_after(self, after: int) -> NewEntries:
        with self.db.read() as connection:
            if self.db.path is None:
                results = dialects.run_script(connection, remote.news_queries(after))
                return remote.news(results, read_body)
            new: dict[int, Entry] = {e.seq: e for e in reads.entries(connection, after, read_body)}
            if not new:
                return NewEntries(new, [], [], [])
            span, kinds = (after, max(new)), {entry.kind for entry in new.values()}
            labels = list(reads.rows(connection, LabelRow, *span))
            rounds = list(reads.rows(connection, RoundRow, *span)) if kinds != {Kind.LABEL} else []
            named = kinds - {Kind.LABEL, Kind.DRAW}
            actors = list(reads.rows(connection, ActorRow, *span)) if named else []
        return NewEntries(new, labels, rounds, actors)

    def _take_in(self, news: NewEntries) -> None:
        with self.lock:
            if news.entries and min(news.entries) <= self.seq:  # Another thread read some first.
                news = news.keeping(lambda entry: entry.seq > self.seq)
            if news.entries:
                self._apply(news.keeping(self._only) if self._only else news)
                self.seq = max(news.entries)
                for follower in list(self.followers.values()):
                    follower(news)

    def _apply(self, news: NewEntries) -> None:
        new, labels, rounds, actors = news
        self.stored.update(new)
        records = list(having(MergeBody, new.values()))
        self.entries.update(
            {seq: new[seq] for seq in new if new[seq].kind != MergeBody.kind} if records else new
        )
        self._by_id.update((entry.id, entry) for entry in new.values())
        self.actor_rows += [(new[seq], row) for seq, row in actors]
        by_rubric: dict[str, list[LabelRecord]] = {}
        for seq, label in labels:
            by_rubric.setdefault(label.rubric, []).append(LabelRecord(new[seq], label))
        for rubric, added in by_rubric.items():
            self.labels(rubric).add(added)
        if labels:
            self._last_change[Part.REVIEWS] = labels[-1][0]
        for seq, row in rounds:
            self.rounds(row.rubric).append(StoredRound(new[seq], round_from(row)))
        # Most entries are labels, which `_take` has nothing to do for.
        rest = (e for e in new.values() if e.kind not in (LabelBody.kind, MergeBody.kind))
        notable = [entry for entry in rest if self._take(entry)]
        for entry in notable:
            insort(self.notable, entry, key=in_order)
            insort(self._by_kind.setdefault(entry.kind, []), entry, key=in_order)
        # A run adds entries all the time, and only its first brings anything to derive.
        runs_on = all(entry.kind == Kind.RUN for entry in notable)
        self.merges += records
        moved = bool(records) and self._follow_merges(records[-1].seq)
        if moved or not runs_on or not all(self.actors.name(row.id) for _, row in actors):
            self._derive()

    def _follow_merges(self, seq: int) -> bool:
        """Set aside what only undone merges brought, and bring back the rest. True if any moved."""
        gone = taken_out(self.merges)
        aside = {self._by_id[id_].seq for id_ in gone if id_ in self._by_id}
        if aside == self._aside.keys():
            return False
        back = [record for n in sorted(self._aside.keys() - aside) for record in self._aside.pop(n)]
        self._aside = {n: self._aside.get(n, []) for n in aside}
        self.entries = {
            n: e for n, e in self.stored.items() if e.kind != Kind.MERGE and n not in aside
        }
        targets = {entry.target for entry in self.entries.values() if entry.target is not None}
        toggled = targets ^ self.retracted
        self.retracted ^= toggled  # In place, since the label indexes share it.
        for rubric, label_index in self._label_indexes.items():
            for record in label_index.remove(gone):
                self._aside[record.entry.seq].append(record)
            label_index.add([record for record in back if record.row.rubric == rubric])
            for id_ in toggled:
                label_index.retract(id_)
        notable = (entry for entry in self.entries.values() if self.part(entry) != Part.REVIEWS)
        self.notable, self._by_kind = sorted(notable, key=in_order), {}
        for entry in self.notable:
            self._by_kind.setdefault(entry.kind, []).append(entry)
        self._last_change[Part.DATA] = self._last_change[Part.MERGES] = seq
        return True

    def _take(self, entry: Entry) -> bool:
        """Apply a retraction and note what it changes. True if more than reviewing changed."""
        part = self.part(entry)
        if entry.target is not None:
            self.retracted.add(entry.target)
            for label_index in self._label_indexes.values():
                label_index.retract(entry.target)
        withdraws_a_run = part == Part.RUNS and entry.target is not None
        changed = Part.DATA if withdraws_a_run else part
        self._last_change[changed] = max(self._last_change[changed], entry.seq)
        return part != Part.REVIEWS

    def _derive(self) -> None:
        rows = [pair for pair in self.actor_rows if self.counts(pair[0].seq)]
        self.actors = Actors(sorted(rows, key=lambda pair: in_order(pair[0])))
        settings = Settings()
        for setting in self.of_kind(SettingBody):
            settings = setting.body.applied_to(settings)
        people: dict[int, PersonBody] = {}
        for person in (entry.body for entry in self.of_kind(PersonBody)):
            people[person.id] = people.get(person.id, person).replace(**person.to_dict())
        guidelines: dict[str, list[Entry[RubricBody]]] = {}
        for version in self.of_kind(RubricBody):
            guidelines.setdefault(version.body.rubric.name, []).append(version)
        self.settings, self.people, self.guidelines = settings, people, guidelines
        self.rubrics = {name: versions[-1].body.rubric for name, versions in guidelines.items()}
