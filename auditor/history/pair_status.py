"""Where each written pair stands, derived from the history."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from auditor.db.rows import Entry
from auditor.domain.entries import PairBody, PairHalf
from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.history.labels import LabelIndex
from auditor.history.log import History
from auditor.history.people import avoided
from auditor.history.review_rules import follow_up

State = Literal["waiting", "returned", "accepted"]


@dataclass(frozen=True)
class PairVersion:
    """One version of a pair."""

    entry: Entry[PairBody]
    meant: dict[int, str]
    """The cohort that the author meant, by prompt id, for the prompts that it answers for."""
    state: State
    current: bool
    """No later version has replaced it."""


def _imported(history: History, half: PairHalf) -> bool:
    return any(id_ not in history.retracted for id_ in half.imports)


def _state(label_index: LabelIndex, entry: Entry[PairBody]) -> State:
    state: State = "accepted"
    for half in entry.body.members:
        label_state = label_index.label_state(half.prompt)
        if label_state.labels or label_state.ruling:
            if label_state.final != half.meant:
                return "returned"
        elif half in entry.body.halves and not entry.body.alone:
            state = "waiting"
    return state


def written(history: History) -> list[PairVersion]:
    """Every version of every written pair, oldest first.

    The imported prompts that a pair has replaced stand as a version before its current one.
    """
    with history.lock:
        entries = history.of_kind(PairBody)
        label_index = history.cohort_labels
        latest = {entry.body.pair: entry for entry in entries}
        in_use = {half.prompt for entry in latest.values() for half in entry.body.members}
        versions = []
        for entry in entries:
            current = latest[entry.body.pair] is entry
            replaces = entry.body.replaces if current else ()
            if gone := {prompt: cohort for prompt, cohort in replaces if prompt not in in_use}:
                versions.append(PairVersion(entry, gone, "accepted", False))
            halves = (h for h in entry.body.halves if current or not _imported(history, h))
            meant = {half.prompt: half.meant for half in halves}
            versions.append(PairVersion(entry, meant, _state(label_index, entry), current))
        return versions


def held_back(history: History) -> set[int]:
    """The written prompts that are in no accepted pair, and so in no result or export.

    A prompt that was imported before someone wrote it is never among them.
    """
    with history.lock:
        pairs = written(history)
        halves = (half for pair in pairs for half in pair.entry.body.halves)
        own = {half.prompt for half in halves if not _imported(history, half)}
    return own - {prompt for pair in pairs if pair.state == "accepted" for prompt in pair.meant}


def replaced(history: History) -> set[int]:
    """The prompts that an edit of their pair has reworded or dropped."""
    pairs = written(history)
    current = {prompt for pair in pairs if pair.current for prompt in pair.meant}
    return {prompt for pair in pairs for prompt in pair.meant} - current


def writers(history: History) -> dict[int, list[int | None]]:
    """Who has put each prompt up for checking, its author first. They aren't asked to check it.

    A prompt that a model drafted is by nobody, so whoever asked for it may check it.
    """
    authors: dict[int, list[int | None]] = {}
    drafted: dict[int, set[int]] = {}
    for entry in history.of_kind(PairBody):
        body = entry.body
        if body.drafted_by and body.pair not in drafted:
            drafted[body.pair] = {half.prompt for half in body.halves}
        for half in body.halves:
            by_model = half.prompt in drafted.get(body.pair, ())
            authors.setdefault(half.prompt, []).append(None if by_model else entry.author)
    return authors


def still_open(history: History, person: int, prompt: int) -> bool:
    """Whether a prompt that is up for checking, and isn't their own, could reach this person."""
    label_state = history.cohort_labels.label_state(prompt)
    if label_state.labels or label_state.ruling:
        return follow_up(history, COHORT_RUBRIC, person, prompt) is not None
    return True


def to_check(history: History, person: int) -> list[PairVersion]:
    """The pairs with a half that this person could still be asked to check."""
    with history.lock:
        wrote = writers(history)
        return [
            pair
            for pair in written(history)
            if pair.current
            and any(person not in wrote[p] and still_open(history, person, p) for p in pair.meant)
        ]


class Tasks(NamedTuple):
    """How many pairs wait for one person."""

    to_check: int
    returned: int


def tasks_for(history: History, person: int) -> Tasks:
    avoids = avoided(history, person)
    asked = [p for p in to_check(history, person) if p.entry.body.category not in avoids]
    own = (pair for pair in written(history) if pair.current and pair.entry.author == person)
    return Tasks(len(asked), sum(pair.state == "returned" for pair in own))
