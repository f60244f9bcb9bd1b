"""Which version of a judge an import's verdicts belong to.

A judge whose verdicts on the same responses have changed is another judge, so it is named
“NAME (2)”, as a changed run is.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count

from auditor.db.rows import VerdictRow
from auditor.history.actors import MAX_NAME, Actors
from auditor.util.words import storable

_NUMBERED = re.compile(r"(.+) \((\d{1,4})\)")


class JudgeVersions:
    """Sets the files' verdicts beside those of each version that the project has."""

    def __init__(self, actors: Actors, chosen: Mapping[str, str]) -> None:
        """`chosen` is what `choose` gave after an earlier reading of the same files."""
        self._actors, self._chosen = actors, chosen
        self._known = actors.names("judge")
        self._versions: dict[str, list[int]] = {}
        self._same: Counter[tuple[str, int]] = Counter()
        self._changed: Counter[tuple[str, int]] = Counter()
        """By a name in the files and a version's id: the verdicts that it has never given."""

    def name(self, name: str) -> str:
        """The version under which to store the verdicts of a judge in the files."""
        return self._chosen.get(name, name)

    def compare(
        self,
        name: str,
        label: str | None,
        subject: int,
        earlier: Mapping[tuple[int, int], Sequence[VerdictRow]],
    ) -> None:
        """Count one verdict. `earlier` has the project's, by subject and judge."""
        if name not in self._versions:
            self._versions[name] = self._versions_of(name)
        for version in self._versions[name]:
            if rows := earlier.get((subject, version)):
                if any(row.label == label for row in rows):
                    self._same[name, version] += 1
                elif label and rows[-1].label:
                    self._changed[name, version] += 1

    def _id(self, name: str) -> int:
        return self._actors.row("judge", storable(name)).id

    def _versions_of(self, name: str) -> list[int]:
        """The judge of this name and its later versions, oldest first."""
        numbers = zip(self._known, count(_split(name)[1] + 1))
        later = (self._id(_numbered(name, number)) for _, number in numbers)
        # One that was run here has the number for a reason of its own.
        imported = (id_ for id_ in later if id_ in self._known and not self._actors.config(id_))
        return [id_ for id_ in (self._id(name), *imported) if id_ in self._known]

    def choose(self, correction: bool) -> dict[str, str]:
        """For each name in the files that stands for another version, that version's name.

        It is the one that repeats most of the verdicts, or else the latest, among those that
        contradict none. A `correction` may contradict it.
        """
        taken, chosen = set(map(self._id, self._versions)), {}
        for name, versions in self._versions.items():
            own = self._id(name)
            if own not in self._known:
                continue
            free = [id_ for id_ in reversed(versions) if id_ == own or id_ not in taken]
            fitting = [id_ for id_ in free if correction or not self._changed[name, id_]]
            if not fitting:
                names = (_numbered(name, number) for number in count(_split(name)[1] + 1))
                chosen[name] = next(n for n in names if self._id(n) not in {*taken, *self._known})
                taken.add(self._id(chosen[name]))
            elif (best := max(fitting, key=lambda id_: self._same[name, id_])) != own:
                chosen[name] = self._known[best]
        return chosen

    def new(self) -> dict[str, str]:
        """Those of the chosen versions that the project doesn't have yet."""
        return {name: it for name, it in self._chosen.items() if self._id(it) not in self._known}


def _split(name: str) -> tuple[str, int]:
    match = _NUMBERED.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 1)


def _numbered(name: str, number: int) -> str:
    return f"{_split(name)[0][: MAX_NAME - 8]} ({number})"
