"""The names of models, judges and reviewers."""

import json
import unicodedata
from collections.abc import Iterable
from typing import Any

from auditor.db.rows import ActorRow, Entry
from auditor.domain.entries import Kind
from auditor.errors import InputError
from auditor.util.ids import stable_id

MAX_NAME = 200
MODEL_LABELLED = "Model-labelled"
"""The reviewer's name for labels that a model gave. Results and reports point them out."""


def tidy(kind: str, name: str) -> str:
    """A name without stray spaces."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"A {kind} needs a name of 1 to {MAX_NAME} characters.")
    return name


def _key(kind: str, name: str) -> str:
    """“Ana” and “ana” are one person."""
    return tidy(kind, name).casefold() if kind == "reviewer" else tidy(kind, name)


class Actors:
    """Current names. An id comes from the first name, so an import finds a renamed actor."""

    def __init__(self, rows: Iterable[tuple[Entry, ActorRow]]) -> None:
        self._rows: dict[int, ActorRow] = {}
        renames: dict[int, str] = {}
        for entry, row in rows:
            if entry.kind == Kind.RENAME:
                renames[row.id] = row.name
            else:
                self._rows.setdefault(row.id, row)
        self._ids: dict[tuple[str, str], int] = {}
        for id_, row in self._rows.items():
            name = renames.get(id_, row.name)
            while (row.kind, _key(row.kind, name)) in self._ids:  # Possible after a merge.
                name = f"{name[: MAX_NAME - 4]} (2)"
            self._rows[id_] = row._replace(name=name)
            self._ids[row.kind, _key(row.kind, name)] = id_

    def names(self, kind: str) -> dict[int, str]:
        """Names by id, in the order in which they joined the project."""
        return {id_: row.name for id_, row in self._rows.items() if row.kind == kind}

    def name(self, id_: int | None) -> str:
        return self._rows[id_].name if id_ in self._rows else ""

    def config(self, id_: int) -> dict[str, Any]:
        config: dict[str, Any] = json.loads(self._rows[id_].config or "{}")
        return config

    def named(self, kind: str, name: str) -> int | None:
        return self._ids.get((kind, _key(kind, name)))

    def find(self, kind: str, name: str) -> int:
        """The id of an actor who must exist."""
        id_ = self.named(kind, name)
        if id_ is None:
            known = ", ".join(self.names(kind).values()) or "none yet"
            raise InputError(f"This project has no {kind} called “{name}”. Its {kind}s: {known}.")
        return id_

    def row(self, kind: str, name: str) -> ActorRow:
        """The row for this name: an existing actor's, or a new one's."""
        id_ = self.named(kind, name) or stable_id(kind, _key(kind, name))
        return self._rows.get(id_) or ActorRow(id_, kind, tidy(kind, name))
