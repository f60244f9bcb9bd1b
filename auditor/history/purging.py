"""Purging: erasing the text of all that was withdrawn, from a project and its backups.

The entries stay, so a merge never offers them again, but they lose their rows and their excerpts.
"""

import json
from collections.abc import Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from auditor.db import drafts, edition, erasing, schema
from auditor.db.patience import retried
from auditor.db.remote import Rivals
from auditor.db.rows import Entry
from auditor.db.writer import Writer
from auditor.domain.entries import (
    HOLDING_TEXT,
    ImportBody,
    Kind,
    PairBody,
    PurgeBody,
    RubricBody,
    RunBody,
    WithdrawBody,
)
from auditor.domain.sources import SourceFile
from auditor.errors import StoreError
from auditor.history import backups, disk_cache, people
from auditor.history.changes import imports
from auditor.history.live_store import LiveStore
from auditor.history.log import History, having
from auditor.history.merges import brought
from auditor.util.progress import Progress, silent
from auditor.util.words import pluralize


@dataclass
class Purge:
    """What a purge erases, and what it can't."""

    withdrawn: list[str] = field(default_factory=list)
    """The imports, runs and pairs whose text goes, in words."""
    counts: dict[str, int] = field(default_factory=dict)
    """How many of each thing go, by its name, such as `response` or `note`."""
    backups: int = 0
    """How many backups one new backup replaces."""
    pairs_kept: int = 0
    """Withdrawn pairs that stay, since responses to them still count."""
    elsewhere: dict[Path, Path] = field(default_factory=dict)
    """Other copies and packets that this computer has backed up, each with its backups' folder."""
    due: bool = False
    """Whether there is anything to do, if only to finish a purge that was cut short."""

    def sentences(self) -> list[str]:
        """What to say before purging."""
        counts = ", ".join(pluralize(count, noun) for noun, count in self.counts.items() if count)
        said = ["Nothing withdrawn is left in the project."]
        if self.withdrawn or counts:
            of = ", ".join(self.withdrawn) or "what was purged before"
            what = counts and f": {counts}, and any images and other columns"
            said = [f"This erases for good the text of {of}{what}."]
            said.append(
                "People's labels of it are kept, and no figure changes. A report that was "
                "written since any of this came in can then be checked only in part."
            )
        if self.pairs_kept:
            said.append(
                f"It leaves {pluralize(self.pairs_kept, 'withdrawn pair')}, since responses to "
                "them still count. Withdraw those responses' run or import first."
            )
        if self.due and self.backups:
            said.append(f"One new backup replaces {pluralize(self.backups, 'backup')}.")
        if self.due:
            said.append("Other copies, packets, exports and reports keep their text.")
            said += [
                f"One is {file}, whose backups are in {folder}."
                for file, folder in self.elsewhere.items()
            ]
        return said


def without_text(entry: Entry[Any], gone: Set[int], withdrawn: bool) -> Entry:
    """An entry whose body quotes none of these subjects and, if it is withdrawn, nothing at all."""
    body = entry.body
    if isinstance(body, RubricBody):
        examples = tuple(each for each in body.rubric.examples if each.subject not in gone)
        body = RubricBody(replace(body.rubric, examples=examples))
    elif withdrawn and isinstance(body, ImportBody):
        names = [SourceFile({"name": source.name}) for source in body.sources]
        body = ImportBody(names or (), body.rubric, body.counts)
    elif withdrawn and isinstance(body, PairBody):
        body = body.replace(category="", language="", focus="", note="")
    elif withdrawn and isinstance(body, RunBody):
        body = body.replace(notes=())
    same = body is entry.body or body.to_json() == entry.body.to_json()
    return entry if same else entry.with_body(body)


class _Plan:
    """Made within the write, so that it holds when it is carried out."""

    def __init__(self, store: LiveStore, writer: Writer) -> None:
        self._store, self._writer, connection = store, writer, writer.connection
        self.summary = Purge()
        self._dead = self._withdrawn()
        self._found = found = erasing.find(connection, self._dead.keys(), store.purged_subjects())
        self._rewritten = {
            seq: new
            for seq, entry in store.stored.items()
            if (new := without_text(entry, found.subjects, seq in self._dead)) is not entry
        }
        self._changed = found.changed | self._rewritten.keys()
        self._drafts = [id_ for id_, body in drafts.every(connection) if self._is_about(body)]
        self._describe()

    def _withdrawn(self) -> dict[int, Entry]:
        """The entries of text that no longer count, by `seq`."""
        store = self._store
        going_on = {run.body.of for run in store.of_kind(RunBody)}

        def will_be_called_again(body: object) -> bool:
            return (
                isinstance(body, RunBody) and {*body.counts} == {"failed"} and body.of in going_on
            )

        dead = {
            seq: entry
            for seq, entry in store.stored.items()
            if entry.kind in HOLDING_TEXT and not store.counts(seq)
            if seq not in store.entries or not will_be_called_again(entry.body)
        }
        # A pair that had responses was withdrawn by a last version that says so, and still counts.
        versions: dict[int, list[Entry[PairBody]]] = {}
        for version in store.of_kind(PairBody):
            versions.setdefault(version.body.pair, []).append(version)
        if marked := [of_pair for of_pair in versions.values() if of_pair[-1].body.withdrawn]:
            answered = erasing.answered_prompts(self._writer.connection, dead.keys())
            for of_pair in marked:
                own = (h.prompt for entry in of_pair for h in entry.body.halves if not h.imports)
                if answered.isdisjoint(own):
                    dead.update((entry.seq, entry) for entry in of_pair)
                else:
                    self.summary.pairs_kept += 1
        return dead

    def _is_about(self, stored_draft: str) -> bool:
        """Whether a draft edits, translates or quotes something that goes."""
        draft, found = json.loads(stored_draft)["draft"], self._found
        halves = [draft["harmful"], *draft["safe"]]
        return bool({draft.get("edits"), draft.get("translates")} & found.pairs) or (
            erasing.quotes_a_prompt(self._writer.connection, found, halves)
        )

    def _describe(self) -> None:
        store, summary, counts = self._store, self.summary, self._found.counts
        erased = [self._dead[seq] for seq in self._changed & self._dead.keys()]
        ids = {entry.id for entry in erased if entry.kind == Kind.IMPORT}
        summary.withdrawn = [
            f"import {i.number} ({i.source})" for i in imports(store) if i.id in ids
        ]
        for noun, distinct in (
            ("withdrawn run", {entry.body.of for entry in having(RunBody, erased)}),
            ("withdrawn pair", {entry.body.pair for entry in having(PairBody, erased)}),
        ):
            summary.withdrawn += [pluralize(len(distinct), noun)] * bool(distinct)
        rubrics = having(RubricBody, (store.stored[seq] for seq in self._rewritten))
        examples = {each.subject for version in rubrics for each in version.body.rubric.examples}
        summary.counts = {
            "prompt": counts["prompts"],
            "response": counts["responses"],
            "rationale": counts["verdicts"],
            "note": counts["labels"],
            "guideline example": len(examples & self._found.subjects),
            "draft": len(self._drafts),
        }
        summary.due = bool(self._changed or self._drafts or store.of_kind(PurgeBody))
        replaced, others = backups.of_project(store)
        summary.backups = len(replaced)
        summary.elsewhere = {backup.original: backup.path.parent for backup in others}

    def carry_out(self, author: int | None, progress: Progress) -> None:
        store, writer = self._store, self._writer
        if not (self._changed or self._drafts):
            return
        # Undoing a merge, or merging again, must not revive an entry that has lost its rows.
        merged = brought(store.merges)
        withdrawn_here = {entry.target for entry in store.stored.values() if entry.id not in merged}
        for entry in self._dead.values():
            if entry.id not in withdrawn_here:
                writer.entry(WithdrawBody(), author, entry.id)
        changed = sorted(store.stored[seq].id for seq in self._changed)
        subjects = sorted(self._found.subjects - store.purged_subjects())
        writer.entry(PurgeBody(changed, subjects), author)
        self._found.deleted[schema.drafts] = self._drafts
        erasing.erase(writer, self._found, self._rewritten.values(), progress)
        edition.renew(writer)


def _require_owner(store: History) -> None:
    people.require_project(store, "purge")
    if not store.db.is_owner:
        raise StoreError(f"Only the account that created {store.db.name} can purge it. Ask them.")


def preview(store: LiveStore) -> Purge:
    _require_owner(store)
    with store.write() as writer:
        return _Plan(store, writer).summary


@retried
def purge(store: LiveStore, author: int | None = None, progress: Progress = silent) -> Purge:
    """The project must be opened again afterwards. Purging again finishes the job."""
    _require_owner(store)
    with store.write(Rivals({*Kind} - {Kind.LABEL, Kind.DRAW})) as writer:
        plan = _Plan(store, writer)
        plan.carry_out(author, progress)
    if plan.summary.due:
        with store.db.read() as connection:
            erasing.compact(connection)
        disk_cache.clear(store.db)
        backups.start_afresh(store)
    return plan.summary
