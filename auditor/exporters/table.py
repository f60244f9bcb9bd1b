"""What every export is, before it has a format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from auditor.domain import prompt_names
from auditor.history.snapshot import Snapshot

BATCH, TRANSCRIPT_BATCH = 1000, 20
Batch = Sequence[Sequence[Any]]


@dataclass(frozen=True)
class ExportTable:
    columns: Sequence[str]
    size: int
    batches: Iterable[Batch]
    """Rows, a few at a time. A missing value is None."""
    types: Mapping[str, type] = field(default_factory=dict)
    """The columns that hold a `float`, a `bool`, a `list` of messages for training, or any JSON
    `object`. The others hold text."""
    notes: Sequence[str] = ()
    """What was left out because the layout has no place for it."""


class Naming:
    """Ids and pair names that are unique in the project, by row of `dataset.prompts`."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._prompts = snapshot.dataset.prompts

    @cached_property
    def ids(self) -> list[str]:
        return list(prompt_names.distinct({row.id: row.name for row in self._prompts}).values())

    @cached_property
    def pairs(self) -> list[str | None]:
        given = {
            row.pair: row.pair_name or prompt_names.short(row.pair)
            for row in reversed(self._prompts)
            if row.pair is not None
        }
        unique = prompt_names.distinct(given)
        return [None if row.pair is None else unique[row.pair] for row in self._prompts]
