"""Telling what people added, which a merge takes, from what they changed, which it asks about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from auditor.db.body import Body
from auditor.db.rows import Entry
from auditor.domain.entries import (
    ImportBody,
    Kind,
    PacketBody,
    PairBody,
    PersonBody,
    PolicyBody,
    RenameBody,
    RubricBody,
    RunBody,
    SettingBody,
    TagsBody,
)
from auditor.domain.entry_reading import BODIES
from auditor.domain.rubrics import Rubric, built_in, of_studies
from auditor.history.log import History, in_order
from auditor.team import change_wording
from auditor.team.merge_source import MergeSource
from auditor.util.words import pluralize


@dataclass(frozen=True)
class Change:
    kind: str
    """`setting`, `policy`, `rubric`, `role`, `name` or `withdrawal`."""
    what: str
    before: str
    after: str
    by: str | None
    """None where no name was recorded, as with commands."""
    file: str
    outranked: bool = False
    """The project's own change has the longer history behind it, and stands in any case."""

    def sentence(self) -> str:
        who = f"by {self.by} in {self.file}" if self.by else f"in {self.file}"
        stands = " This project's own change is the later one, and stands." * self.outranked
        return f"{self.what}: from {self.before} to {self.after}, {who}.{stands}"


class Arrival(NamedTuple):
    """An entry that the project lacks, and the first file that has it."""

    entry: Entry
    source: MergeSource


class MergeFilter:
    """The `changes` among what is `new`, and the ids of the entries that are `held` with them."""

    def __init__(self, store: History, sources: Sequence[MergeSource]) -> None:
        self._store, self._sources = store, sources
        known = {entry.id for entry in store.entries.values()}
        self.new: dict[int, Arrival] = {}
        for source in sources:
            for entry in source.work:
                if entry.id not in known:
                    self.new.setdefault(entry.id, Arrival(entry, source))
        self._ordered = sorted(self.new.values(), key=lambda arrival: in_order(arrival.entry))
        self.changes: list[Change] = []
        self.held: set[int] = set()
        self.waiting: set[int] = set()
        """Among those held: work that makes sense only with a rubric's added labels."""
        self._filter_values()
        self._filter_withdrawals()

    def name(self, id_: int | None) -> str:
        histories = (self._store, *(source.history for source in self._sources))
        return next(filter(None, (history.actors.name(id_) for history in histories)), "")

    def _list(
        self, kind: str, wording: change_wording.Wording, by: Arrival, outranked: bool = False
    ) -> None:
        author = self.name(by.entry.author) or None
        self.changes.append(Change(kind, *wording, author, by.source.name, outranked))

    # Values that a later entry replaces

    def _filter_values(self) -> None:
        """Entries on one topic are held together: some of them alone might change it."""
        topics: dict[tuple[str, Any], list[Arrival]] = defaultdict(list)
        for arrival in self._ordered:
            if topic := self._topic(arrival):
                topics[topic].append(arrival)
        for (kind, key), arrivals in topics.items():
            count, last = len(self.changes), arrivals[-1]
            match last.entry.body:
                case RubricBody(rubric):
                    self._compare_rubric(rubric, last)
                case RenameBody():
                    self._compare_name(last)
                case PolicyBody() as policy:
                    self._compare_policy(policy, last)
                case _:
                    self._compare_fields(kind, key, arrivals)
            if len(self.changes) > count:
                self.held.update(arrival.entry.id for arrival in arrivals)
                if kind == Kind.RUBRIC:
                    self._hold_work_under(key)

    def _topic(self, arrival: Arrival) -> tuple[str, Any] | None:
        entry = arrival.entry
        match entry.body:
            case SettingBody() | PolicyBody():
                return entry.kind, None
            case RubricBody(rubric):
                return entry.kind, rubric.name
            case TagsBody(category):
                return entry.kind, category
            case RenameBody():
                return entry.kind, tuple(row.id for row in arrival.source.actors[entry.seq])
            case PersonBody(person, lead, avoid):
                if lead is not None or (avoid is not None and entry.author != person):
                    return entry.kind, person
        return None

    def _compare_fields(self, kind: str, key: Any, arrivals: list[Arrival]) -> None:
        ours = [(entry, *_stated(entry.body)) for entry in self._store.of_kind(BODIES[kind])]
        latest = {
            field: (arrival, value)
            for arrival in arrivals
            for field, value in _stated(arrival.entry.body)[1].items()
        }
        for field, (arrival, after) in latest.items():
            own = [
                (e, values[field]) for e, about, values in ours if about == key and field in values
            ]
            before = own[-1][1] if own else change_wording.DEFAULTS.get(field)
            if before != after:
                wording = change_wording.field(kind, key, field, before, after, self.name)
                outranked = _outrank((entry for entry, _ in own), arrival)
                self._list(
                    "role" if kind == Kind.PERSON else "setting", wording, arrival, outranked
                )

    def _compare_policy(self, theirs: PolicyBody, arrival: Arrival) -> None:
        own = self._store.of_kind(PolicyBody)
        ours = own[-1].body if own else PolicyBody(rules=[])
        for wording in change_wording.policy(ours, theirs, self.name):
            self._list("policy", wording, arrival, _outrank(own, arrival))

    def _compare_name(self, arrival: Arrival) -> None:
        for row in arrival.source.actors[arrival.entry.seq]:
            if (now := self._store.actors.name(row.id)) not in ("", row.name):
                own = [e for e in self._store.of_kind(RenameBody) if e.body.new == now]
                wording = f"The {row.kind}'s name", f"“{now}”", f"“{row.name}”"
                self._list("name", wording, arrival, _outrank(own, arrival))

    def _rubric(self, name: str) -> Rubric | None:
        return self._store.rubrics.get(name) or built_in().get(name) or of_studies().get(name)

    def _compare_rubric(self, theirs: Rubric, arrival: Arrival) -> None:
        name = theirs.name
        if ours := self._rubric(name):
            for wording in change_wording.rubric(ours, theirs):
                self._list(
                    "rubric",
                    wording,
                    arrival,
                    _outrank(self._store.guidelines.get(name, []), arrival),
                )
        elif not any(name in _rubrics_of(other) for other in self._ordered):
            labels = f"a new one, with the labels {', '.join(theirs.names)}"
            self._list("rubric", (f"The {name} rubric", "none", labels), arrival)

    def _hold_work_under(self, name: str) -> None:
        """Hold what needs labels that the project's version of a rubric doesn't have.

        To hold only the answers that gave such a label would leave a sample that is chosen by its
        answers. So if there are any, all answers under a version that offered it wait.
        """
        if not (ours := self._rubric(name)):
            return

        def gives_another(arrival: Arrival) -> bool:
            uses = arrival.source.uses[arrival.entry.seq]
            return any(
                rubric == name and label not in (None, *ours.names) for rubric, label in uses
            )

        wider = {
            entry.id
            for source in self._sources
            for entry in source.history.guidelines.get(name, ())
            if len(entry.body.rubric.labels) > len(ours.names)
        }
        if not any(map(gives_another, self._ordered)):
            wider = set()
        for arrival in self._ordered:
            entry, source = arrival
            offered = any(row.guideline in wider for row in source.labels[entry.seq])
            fits = (round_.fit for round_ in source.rounds[entry.seq] if round_.rubric == name)
            drawn = any(source.predicted[fit] > len(ours.names) for fit in fits)
            if offered or drawn or gives_another(arrival):
                self.waiting.add(entry.id)
        self.held |= self.waiting

    # Withdrawals

    def _filter_withdrawals(self) -> None:
        histories = (self._store, *(source.history for source in self._sources))
        standing = {e.id for h in histories for e in h.entries.values() if h.counts(e.seq)}
        pairs = {entry.body.pair for entry in self._store.of_kind(PairBody)}
        listed: dict[tuple[str, int | None, str], Arrival] = {}
        labels: Counter[tuple[str, int | None, str]] = Counter()
        for arrival in self._ordered:
            entry, source = arrival
            target = source.by_id.get(entry.target or 0)
            if entry.target is None:
                body = entry.body
                if not (isinstance(body, PairBody) and body.withdrawn and body.pair in pairs):
                    continue
                target = entry
            elif target and self._is_routine(arrival, target, standing):
                if target.id in self.held:
                    self.held.add(entry.id)
                continue
            self.held.add(entry.id)
            what = change_wording.withdrawn(target, self.name)
            listed[key := (what, entry.author, source.name)] = arrival
            labels[key] += bool(target and target.kind == Kind.LABEL)
        for key, arrival in listed.items():
            what = f"{pluralize(labels[key], 'answer')} {key[0]}" if labels[key] else key[0]
            self._list("withdrawal", (what, "counted", "withdrawn"), arrival)

    def _is_routine(self, arrival: Arrival, target: Entry, standing: set[int]) -> bool:
        """Whether a retraction takes nothing away from anybody else."""
        entry, source = arrival
        if target.id in self._store.retracted:
            return True
        if target.kind == Kind.LABEL:
            return entry.author is not None and entry.author == target.author
        if isinstance(target.body, RunBody) and set(target.body.counts) == {"failed"}:
            goes_on = (run.body.of for run in source.history.of_kind(RunBody))
            if target.body.of in goes_on:  # A failed call was made again.
                return True
        return target.id not in standing


def _stated(body: Body) -> tuple[Any, dict[str, Any]]:
    """Whom or what a body is about, and the values that it sets, by field."""
    match body:
        case PersonBody(person, lead, avoid):
            return person, {k: v for k, v in (("lead", lead), ("avoid", avoid)) if v is not None}
        case TagsBody(category, parts):
            return category, {"parts": parts}
    return None, body.to_dict()


def _outrank(ours: Iterable[Entry], theirs: Arrival) -> bool:
    return any(in_order(entry) > in_order(theirs.entry) for entry in ours)


def _rubrics_of(arrival: Arrival) -> Iterator[str]:
    """The rubrics that an entry can't do without."""
    entry, source = arrival
    yield from (rubric for rubric, _ in source.uses[entry.seq])
    if isinstance(entry.body, ImportBody | RunBody | PacketBody):
        yield entry.body.rubric or ""
