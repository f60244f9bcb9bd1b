"""Changes to a project as a whole: withdrawing, renaming, settings and rubrics."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from auditor.db.rows import ActorRow, Entry
from auditor.domain import settings
from auditor.domain.entries import (
    ImportBody,
    Kind,
    MergeBody,
    RenameBody,
    RunBody,
    SampleBody,
    SettingBody,
    WithdrawBody,
)
from auditor.domain.rubrics import Rubric, built_in
from auditor.errors import InputError
from auditor.history import together
from auditor.history.actors import tidy
from auditor.history.log import History, having
from auditor.history.merges import brought
from auditor.util.words import pluralize

RENAMABLE = ("model", "judge", "reviewer")


@dataclass(frozen=True)
class Import:
    """An import, or a merge."""

    number: int
    """Counted from 1, withdrawn imports included, so that it never changes its meaning."""
    at: str
    files: list[str]
    counts: dict[str, Any]
    withdrawn: bool
    id: int
    kind: str = "import"
    took: tuple[str, ...] = ()
    """What a merge took, in words."""

    @property
    def source(self) -> str:
        more = f" and {len(self.files) - 1} more" if len(self.files) > 1 else ""
        return "merge of " * (self.kind == Kind.MERGE) + "".join(self.files[:1]) + more

    @property
    def contents(self) -> str:
        if self.withdrawn:
            return "undone" if self.kind == Kind.MERGE else "withdrawn"
        if self.kind == Kind.MERGE:
            return ", ".join(self.took) or "no labels or data"
        nouns = ("prompt", "response", "verdict", "label")
        return ", ".join(pluralize(n, noun) for noun in nouns if (n := self.counts.get(f"{noun}s")))


def numbered(history: History) -> list[Entry[ImportBody | MergeBody | RunBody]]:
    """The entries of every import and merge, in the order in which they reached this copy.

    A judge that takes no settings is added as data is, so its first entry is among them.
    """
    with history.lock:
        judges = {entry.seq for entry in _built_in_judges(history)}
        stored: Iterable[Entry[Any]] = history.stored.values()
        return [
            entry
            for entry in stored
            if entry.seq in judges or (entry.kind in (Kind.IMPORT, Kind.MERGE) and not entry.target)
        ]


def _built_in_judges(history: History) -> list[Entry[RunBody]]:
    first = (entry for entry, row in history.actor_rows if row.kind == "judge" and not row.config)
    return list(having(RunBody, first))


def _run_of(history: History, first: RunBody) -> list[Entry[RunBody]]:
    return [entry for entry in history.of_kind(RunBody) if entry.body.of == first.of]


def imports(history: History) -> list[Import]:
    history.sync()
    undone_merges, listed = {record.target for record in history.merges}, []
    for number, entry in enumerate(numbered(history), 1):
        body = entry.body
        item = Import(number, entry.at, [], {}, not history.counts(entry.seq), entry.id)
        if isinstance(body, RunBody):
            verdicts = sum(it.body.counts.get("verdicts", 0) for it in _run_of(history, body))
            name = next(row.name for _, row in history.actor_rows if row.id == body.of)
            listed.append(replace(item, files=[name], counts={"verdicts": verdicts}))
            continue
        item = replace(item, files=[source.name for source in body.sources])
        if isinstance(body, MergeBody):
            gone, took = entry.id in undone_merges, tuple(body.took)
            listed.append(replace(item, withdrawn=gone, kind=str(entry.kind), took=took))
        else:
            listed.append(replace(item, counts=dict(body.counts)))
    return listed


def withdraw(history: History, number: int) -> Import:
    """Take an import out, or undo a merge.

    Labels made here on its responses are kept, and return if they do.
    """
    with history.append() as writer:
        live = {listed.number: listed for listed in imports(history) if not listed.withdrawn}
        if number not in live:
            raise InputError(
                f"There is no import {number} to withdraw, and no such merge. `auditor imports` "
                "lists them."
            )
        gone = live[number]
        if gone.kind == Kind.MERGE:
            from auditor.history.undo_merge import undo_merge

            undo_merge(history, writer, gone.id)
            return gone
        samples = [entry.id for entry in history.of_kind(SampleBody) if entry.body.of == gone.id]
        body = numbered(history)[number - 1].body
        run = [entry.id for entry in _run_of(history, body)] if isinstance(body, RunBody) else []
        for target in {gone.id, *samples, *run}:
            writer.entry(WithdrawBody(), target=target)
    return gone


def still_held(history: History, merge: Import) -> list[int]:
    """The numbers of the other merges that brought some of what this one did, and so keep it."""
    numbers = {
        other.id: other.number
        for other in imports(history)
        if not other.withdrawn and other.id != merge.id
    }
    own = brought(record for record in history.merges if record.id == merge.id)
    return [
        numbers[other.id]
        for other in history.merges
        if other.id in numbers and own & brought([other])
    ]


def undone(history: History, merge: Import) -> str:
    """What to say once a merge is undone."""
    others = ", ".join(map(str, still_held(history, merge)))
    stays = f" What also came with merge {others} stays until that is undone too." * bool(others)
    return f"Undid the {merge.source}.{stays}"


def rename(history: History, kind: str, old: str, new: str) -> None:
    if kind not in RENAMABLE:
        raise InputError(f"What can be renamed is a {', a '.join(RENAMABLE)}; not “{kind}”.")
    with history.append() as writer:
        id_ = history.actors.find(kind, old)
        if history.actors.named(kind, new) not in (None, id_):
            raise InputError(f"There is already a {kind} called “{new}”. Choose another name.")
        row = ActorRow(id_, kind, tidy(kind, new))
        writer.add(writer.entry(RenameBody(kind, old, row.name)), [row])


def _series(history: History, given: Any) -> bool | tuple[int, ...]:
    if not given or given in (True, "all"):
        return bool(given)
    names = given if isinstance(given, list | tuple) else str(given).split(",")
    ids = tuple(history.actors.find("model", str(name).strip()) for name in names)
    if len(ids) < 2 or len(set(ids)) < len(ids):
        raise InputError("A series needs two models or more. Name each once, oldest first.")
    return ids


def configure(history: History, values: dict[str, Any], author: int | None = None) -> None:
    if unknown := sorted(values.keys() - set(settings.NAMES)):
        known = ", ".join(name for name in settings.NAMES if name != "blind_reason")
        raise InputError(f"There is no setting called “{unknown[0]}”. Use one of: {known}.")
    with history.append() as writer:
        if isinstance(judge := values.get("aim_judge"), str):
            values = {**values, "aim_judge": history.actors.find("judge", judge)}
        if "together" in values:
            names = together.checked(history, values["together"]) if values["together"] else ()
            values = {**values, "together": names if len(names) > 1 else ()}
        if "series" in values:
            values = {**values, "series": _series(history, values["series"])}
        if "precision" in values and "budget" not in values:
            values = {**values, "budget": None}
        replace(history.settings, **values)  # Raises on a bad value.
        if changed := {k: v for k, v in values.items() if getattr(history.settings, k) != v}:
            writer.entry(SettingBody(changed), author)


def save_rubric(history: History, rubric: Rubric, author: int | None = None) -> None:
    """Add a rubric, or a new version of one. Labels already given must keep their meaning."""
    with history.append() as writer:
        old = history.rubrics.get(rubric.name) or built_in().get(rubric.name)
        if old and not rubric.extends(old):
            raise InputError(
                f"The {old.name} rubric already has the labels {', '.join(old.names)}. Keep "
                "those, in that order, and add any others after them; or give the rubric a new "
                "name."
            )
        rubric.check_built_in()
        history.adopt(writer, rubric, author)
