"""A project's names, settings and rubrics, and word of what each write changed."""

from collections.abc import Callable, Mapping
from enum import Flag, auto
from functools import partial
from pathlib import Path
from typing import Any

from auditor.access import uses
from auditor.db.reads import NewEntries
from auditor.domain.entries import Kind
from auditor.domain.rubrics import Rubric
from auditor.domain.settings import Settings
from auditor.history import changes, people, together
from auditor.history.log import History
from auditor.review import guideline


class Changed(Flag):
    """The parts of a project that a write changed."""

    LABELS = auto()
    """Labels, skips and rulings, or what a reviewer has seen."""
    DRAWS = auto()
    """The items that are drawn for review."""
    CONTENTS = auto()
    """Anything else: data, names, people, settings, rubrics or the policy."""
    ALL = LABELS | DRAWS | CONTENTS


_REVIEW_CHANGES: dict[str, Changed] = {Kind.LABEL: Changed.LABELS, Kind.DRAW: Changed.DRAWS}


class ProjectInfo:
    """A project as of its last write or `sync`. It holds no label or verdict.

    Reading it doesn't wait for the database, so a window can do so at any time.
    """

    def __init__(self, history: History) -> None:
        self._history, db = history, history.db
        self.id, self.name, self.is_packet = db.project_id, db.name, db.is_packet
        self.location: str = db.location
        """Its path, or its address without the password."""
        self.path: Path | None = db.path
        """None for a project on a server."""

    @property
    def short_name(self) -> str:
        """The file's name or, on a server, the database's with the server's."""
        place, _, database = self.name.partition("?")[0].rpartition("/")
        return self.name if self.path else f"{database} on {place.rpartition('@')[2]}"

    @property
    def version(self) -> int:
        """A number that grows with every write."""
        return self._history.seq

    @property
    def settings(self) -> Settings:
        return self._history.settings

    @property
    def rubrics(self) -> Mapping[str, Rubric]:
        """Those in use, by name, oldest first."""
        return self._history.rubrics

    def asked_with(self, rubric: str) -> tuple[str, ...]:
        """A rubric and those that are asked in the same reading, in their order."""
        return together.asked_with(self._history, rubric)

    @property
    def reviewers(self) -> list[str]:
        """Who has joined, was admitted or was sent a packet."""
        return sorted(map(self._history.actors.name, self._history.people), key=str.casefold)

    @property
    def fixed_reviewer(self) -> str | None:
        """The only name under which to review here: a packet's reviewer, or the account's."""
        return people.fixed_name(self._history)

    @property
    def lead_names(self) -> str:
        return people.lead_names(self._history)

    @property
    def has(self) -> uses.Has:
        return uses.in_history(self._history)

    def rubric(self, name: str | None = None) -> Rubric:
        """One of the project's, or a built-in one; by default, the project's first."""
        return self._history.rubric(name)

    def guidelines(self, rubric: str) -> dict[int, Rubric]:
        """A rubric's stored versions, oldest first, by their ids."""
        return {entry.id: entry.body.rubric for entry in self._history.guidelines.get(rubric, ())}

    def newer_guideline(self, rubric: str) -> Rubric | None:
        """For a built-in rubric from before hard cases: today's version, to give `add_rubric`."""
        return guideline.on_offer(self._history, rubric)

    def names(self, kind: str) -> Mapping[int, str]:
        """The name of each `model`, `judge` or `reviewer`, by id."""
        return self._history.actors.names(kind)

    def judge_settings(self, name: str) -> dict[str, Any]:
        """How a judge was run here, or nothing if its verdicts were imported."""
        return self._history.actors.config(self._history.actors.find("judge", name))

    def labelled(self, rubric: str) -> int:
        """How many items have a final label of their own."""
        return len(self._history.labels(rubric).finals)

    def watch(self, listener: Callable[[Changed], object]) -> Callable[[], object]:
        """Have `listener` told what each write changed, and return a function that ends this.

        It is called on the thread that wrote, and for another process's write, on the one that
        next syncs. The history is locked meanwhile, so it should only take note.
        """
        history = self._history

        def follow(new: NewEntries) -> None:
            changed = Changed(0)
            for entry in new.entries.values():
                changed |= _REVIEW_CHANGES.get(history.kind(entry), Changed.CONTENTS)
            listener(changed)

        history.followers[follow] = follow
        return partial(history.followers.pop, follow, None)

    def still_held(self, merge: changes.Import) -> list[int]:
        """The numbers of the other merges that would keep some of what this one brought."""
        return changes.still_held(self._history, merge)
