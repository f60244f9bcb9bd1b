"""One pass over a table before anything is stored, to count the values in its columns."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

from auditor.domain import column_roles
from auditor.importers.column_mapping import ColumnMapping
from auditor.importers.table import Table
from auditor.importers.vocabulary import LONGEST
from auditor.util.progress import Progress
from auditor.util.words import storable

_BATCH, _TRANSCRIPT_BATCH = 200, 10
_MOST_VALUES, _MOST_UNUSED = 50_000, 40
"""How many different values are told apart: in a column that is read, and in one that isn't."""
BEYOND = "…"
"""Stands for all the values past that limit."""


@dataclass
class ColumnValues:
    counts: dict[str, Counter[str]] = field(default_factory=dict)
    """By column, how often each value comes. An unused column of many values is left out."""
    by_judge: dict[str, Counter[str]] = field(default_factory=dict)
    """Given a row per verdict, each judge's outputs."""


def survey(
    table: Table, mapping: ColumnMapping, progress: Progress, most: int | None
) -> ColumnValues:
    """`most` limits it to the first rows."""
    read = set(mapping.of("cohort", "outcome", *column_roles.LABELS).values())
    read |= {column for role, column in mapping.of("score").items() if mapping.decides(role)}
    found = ColumnValues({column: Counter() for column in (*read, *mapping.unused)})
    judges, verdicts = mapping.column("judge_name"), mapping.column("judge")
    rows, done = islice(table.rows(), most), 0
    size = _TRANSCRIPT_BATCH if mapping.of("messages") else _BATCH
    while found.counts and (batch := [cells for _, cells in islice(rows, size)]):
        if done % 5000 == 0:
            progress(f"Reading {table.name}", min(done, table.size), table.size)
        done += len(batch)
        for column, counts in list(found.counts.items()):
            for text, count in Counter([cells.get(column, "") for cells in batch]).items():
                _add(counts, text, count)
            if column not in read and len(counts) > _MOST_UNUSED:
                del found.counts[column]
        if judges and verdicts:
            pairs = Counter((cells.get(judges, ""), cells.get(verdicts, "")) for cells in batch)
            for (judge, text), count in pairs.items():
                _add(found.by_judge.setdefault(judge.strip(), Counter()), text, count)
    return found


def _add(counts: Counter[str], text: str, count: int) -> None:
    if text := storable(text.strip()[:LONGEST]):
        counts[text if text in counts or len(counts) < _MOST_VALUES else BEYOND] += count


def first_place(table: Table, column: str, texts: set[str]) -> str:
    """Where one of these values first comes."""
    for number, cells in table.rows():
        if cells.get(column, "").strip()[:LONGEST] in texts:
            return table.place(number)
    return table.name
