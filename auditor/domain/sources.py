"""What an import records of its files, and of how it read their columns."""

from collections.abc import Mapping, Sequence

import msgspec
from msgspec import Struct

from auditor.db.body import Whole

JOINED = "joined by row order: "
"""With the name of a file that was joined to a source, the fact that holds its hash."""


class SourceFile(dict[str, str]):
    """An imported or merged file. Besides these, a format records whatever facts it likes."""

    def __init__(self, facts: Mapping[str, str]) -> None:
        super().__init__(facts)
        texts = self["name"], *(self.get(key, "") for key in ("format", "sha256", "run"))
        self.name, self.format, self.sha256, self.run = msgspec.convert(texts, list[str])
        """For an evaluation log, `run` is a key that the logs of one run share."""
        self.model = int(self["run_model_id"]) if "run_model_id" in self else None
        self.planned, self.held = (int(self.get(key, 0)) for key in ("run_planned", "run_holds"))
        """How many calls the run was to make, and how many this log has."""

    @property
    def hashes(self) -> dict[str, str]:
        """By name: its own SHA-256, and that of each file that was joined to it."""
        joined = {k.removeprefix(JOINED): it for k, it in self.items() if k.startswith(JOINED)}
        return {self.name: self.sha256} | joined


class ValueReading(Struct, frozen=True):
    value: str
    meaning: str | None
    """None where it became no verdict or no label, or its column is unused."""
    count: Whole


class ColumnReading(Struct, frozen=True):
    """How an import read a column."""

    name: str
    role: str | None
    values: Sequence[ValueReading] = ()
    kept: bool = True
    """Whether it is stored, as an unused column is unless the user leaves it out."""
    looks_like_labels: bool = False

    @property
    def nothing(self) -> str:
        """What a value with no meaning becomes."""
        return "no verdict" if (self.role or "").startswith(("judge", "score")) else "nothing"

    @property
    def account(self) -> str:
        """Each value with its meaning and count, in words."""
        return ", ".join(
            f"“{each.value}”"
            + f" → {each.meaning or self.nothing}" * bool(self.role and each.meaning != each.value)
            + f" ({each.count:,})"
            for each in self.values
        )
