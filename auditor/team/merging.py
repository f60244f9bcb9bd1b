"""Merging packets and other copies into a project, and copying a project whole."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from auditor.db import dialects
from auditor.db.database import Database
from auditor.db.patience import retried
from auditor.db.rows import Entry, Row
from auditor.db.transfer import transfer, transfer_drafts
from auditor.db.writer import Writer
from auditor.domain.entries import MergeBody, PersonBody, RubricBody
from auditor.domain.rubrics import built_in
from auditor.domain.sources import SourceFile
from auditor.errors import InputError
from auditor.history import people
from auditor.history.changes import numbered
from auditor.history.log import History, in_order
from auditor.history.merges import brought
from auditor.team.merge_filter import Arrival, Change, MergeFilter
from auditor.team.merge_purged import PurgeFilter
from auditor.team.merge_source import MergeSource
from auditor.team.merge_summary import Merged
from auditor.util.ids import stable_id
from auditor.util.progress import Progress, silent
from auditor.util.words import pluralize


@dataclass(frozen=True)
class Origin:
    """What a file is to a project."""

    related: bool
    packet: bool


def origin(history: History, path: Path) -> Origin:
    with closing(_open(path)) as db:
        return Origin(db.project_id == history.db.project_id, db.is_packet)


def changes_in(store: History, paths: Sequence[Path], progress: Progress = silent) -> list[Change]:
    """What merging these files would change, if that were accepted. Nothing is written."""
    with _sources(store, paths, progress) as sources:
        store.sync()
        _check_rubrics(store, sources, False)
        with store.lock:
            return MergeFilter(store, sources).changes


@retried
def merge(
    store: History, paths: Sequence[Path], progress: Progress = silent, accept_changes: bool = False
) -> Merged:
    """Take what people added in these files, all or nothing, and list what they changed."""
    with _sources(store, paths, progress) as sources, store.write() as writer:
        _check_rubrics(store, sources, accept_changes)
        filtered = MergeFilter(store, sources)
        purged = PurgeFilter(store, list(filtered.new.values()))
        held = purged.held | (set() if accept_changes else filtered.held)
        taken = [arrival for id_, arrival in filtered.new.items() if id_ not in held]
        derived = {
            entry.id: (entry, rows) for entry, rows in _derived(store, sources, filtered, held)
        }

        # What an undone merge brought is still stored, and counts again once it is listed.
        stored = {entry.id for entry in store.stored.values()}
        left_out = bool(purged.held)
        for source in sources:
            new = [entry for entry, of in taken if of is source and entry.id not in stored]
            clean = [purged.cleaned(entry, source) for entry in new]
            lost = transfer(source.history.db, clean, writer.connection, progress, purged.gone)
            left_out |= lost or clean != new
            stored.update(entry.id for entry in new)
        writer = Writer(writer.connection)
        for entry, rows in derived.values():
            if entry.id not in stored:
                writer.add(writer.copy(entry), rows)

        known = {entry.id for entry in store.entries.values()}
        added = {arrival.entry.id for arrival in taken} | (derived.keys() - known)
        merged = _summary(store, sources, filtered, taken, accept_changes)
        merged.entries, merged.purged = len(added), left_out
        if added:
            # It also lists what it shares with earlier merges, which then stays if they are undone.
            offered = {entry.id for source in sources for entry in source.work} | derived.keys()
            shared = offered & known & brought(store.merges)
            accepted = [pluralize(len(merged.changes), "accepted change")]
            files = [SourceFile({"name": source.name}) for source in sources]
            took = merged.parts() + accepted * (accept_changes and bool(merged.changes))
            record = writer.entry(MergeBody(files, took, sorted(added | shared)))
    if added:
        merged.number = [entry.id for entry in numbered(store)].index(record.id) + 1
    return merged


@contextmanager
def _sources(
    store: History, paths: Sequence[Path], progress: Progress
) -> Iterator[list[MergeSource]]:
    people.require_project(store, "merge")
    with ExitStack() as stack:
        sources = []
        for done, path in enumerate(paths):
            db = stack.enter_context(closing(_open(path)))
            progress(f"Checking {db.name}", done, len(paths))
            if db.project_id != store.db.project_id:
                raise InputError(
                    f"{db.name} belongs to another project, so nothing was merged. Merge it into "
                    "the project that it was made from."
                )
            sources.append(MergeSource(db, progress))
        yield sources


def _derived(
    store: History, sources: list[MergeSource], filtered: MergeFilter, held: set[int]
) -> Iterator[tuple[Entry, Sequence[Row]]]:
    """Entries that follow from the files without being in them. Every copy derives the same."""
    for source in sources:
        yield from ((entry, [row]) for entry, row in source.passes)
    working = {entry.author for entry, _ in filtered.new.values()}
    for entry, source in (filtered.new[id_] for id_ in sorted(held)):
        if isinstance(entry.body, PersonBody) and entry.body.id in working - store.people.keys():
            joined = entry.with_body(PersonBody(entry.body.id))._replace(
                id=stable_id("joined", entry.id)
            )
            yield joined, source.actors[entry.seq]  # With their name, but not their role.


def _summary(
    store: History,
    sources: list[MergeSource],
    filtered: MergeFilter,
    taken: list[Arrival],
    accepted: bool,
) -> Merged:
    merged = Merged(len(sources), changes=filtered.changes, accepted=accepted)
    rounds = {drawn.id for entry, source in taken for drawn in source.rounds[entry.seq]}
    for name in {*store.rubrics, *(name for s in sources for name in s.history.rubrics)}:
        rounds.update(
            drawn.round.id for drawn in store.rounds(name) if store.counts(drawn.entry.seq)
        )
    merged.count(filtered, taken, rounds)
    rubrics = {entry.body.rubric.name for entry, _ in taken if isinstance(entry.body, RubricBody)}
    merged.rubrics = sorted(rubrics - store.rubrics.keys())
    for source in sources:
        if (done := source.labelled()) < source.size:
            merged.unfinished.append({"file": source.name, "labels": done, "items": source.size})
        if count := source.left_out():
            merged.left_out.append({"file": source.name, "entries": count})
    return merged


def copy_project(store: History, location: str, progress: Progress = silent) -> None:
    """Copy to a new file or an empty database. The two can be merged again later."""
    if dialects.is_address(location):
        people.require_project(store, "copy a project to a server")
    store.sync()
    with store.lock:
        entries = list(store.stored.values())

    def fill(writer: Writer) -> None:
        transfer(store.db, entries, writer.connection, progress)
        transfer_drafts(store.db, writer.connection)

    meta = {key: value for key, value in store.db.meta.items() if key != "creator"}
    Database.open(location, True, meta, fill, readable_as=store.db).close()


def _open(path: Path) -> Database:
    if dialects.is_address(str(path)):
        raise InputError(
            "Only files can be merged in. Copy that database to a file with `auditor copy`, "
            "then merge the file."
        )
    return Database.open(path, read_only=True)


def _check_rubrics(store: History, sources: list[MergeSource], accepting: bool) -> None:
    """The version that stands after the merge must have every label of the others.

    Where the project keeps its own, it is enough that one's labels start the other's.
    """
    histories = [store, *(source.history for source in sources if source.reviewer is None)]
    for name in {name for history in histories for name in history.rubrics}:
        having = [history for history in histories if name in history.rubrics]
        if name in store.rubrics and not accepting:
            last = max(having, key=lambda history: len(history.rubrics[name].names))
        else:
            last = max(having, key=lambda history: in_order(history.guidelines[name][-1]))
        stands = last.rubrics[name]
        for history in having:
            other = history.rubrics[name]
            if not stands.extends(other):
                raise InputError(
                    f"The {name} rubric differs: it has {', '.join(stands.names)} in "
                    f"{last.db.name}, and {', '.join(other.names)} in {history.db.name}. Nothing "
                    "was merged. Give it the same labels in both, then merge again."
                )
    for source in sources:
        for name, label in {use for entry in source.work for use in source.uses[entry.seq]}:
            if source.reviewer is not None and not any(_has(h, name, label) for h in histories):
                raise InputError(
                    f"{source.name} was made with a version of the {name} rubric that this project "
                    "doesn't have, so nothing was merged. Merge the copy that made it first."
                )


def _has(history: History, name: str, label: str | None) -> bool:
    rubric = history.rubrics.get(name) or built_in().get(name)
    return rubric is not None and label in (None, *rubric.names)
