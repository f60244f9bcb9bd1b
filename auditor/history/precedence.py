"""Which of several sources decides each of a prompt's details."""

import json
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from auditor.db.rows import Entry, PromptRow
from auditor.domain.entries import Kind
from auditor.stats.arrays import firsts
from auditor.stats.types import Bools, Ints


def in_precedence(written: Bools) -> Ints:
    """The order in which rows count, given oldest first whether each is from a written pair.

    A written pair says deliberately what the details are, so the latest one leads.
    """
    return np.concatenate([np.flatnonzero(written)[::-1], np.flatnonzero(~written)])


def by_precedence(sources: Sequence[tuple[Entry, PromptRow]]) -> list[PromptRow]:
    """One prompt's rows, given oldest first, in the order in which they count."""
    if len(sources) == 1:
        return [sources[0][1]]
    written = np.array([entry.kind == Kind.PAIR for entry, _ in sources], bool)
    return [sources[at][1] for at in in_precedence(written)]


def deciding_rows(prompts: Ints, given: Bools) -> Ints:
    """For each prompt, the first of its rows to give a value. The rows are in precedence."""
    rows = np.flatnonzero(given)
    return rows[firsts(prompts[rows])]


def merge_prompts(sources: Iterable[Sequence[PromptRow]]) -> list[PromptRow]:
    """One row for each prompt, from its rows in precedence."""
    groups = list(sources)
    merged = [rows[0] for rows in groups]
    if several := [at for at, rows in enumerate(groups) if rows.count(rows[0]) < len(rows)]:
        # Each cell of the result is decided as a prompt's value in one column would be.
        width = len(PromptRow._fields)
        cells = np.arange(len(several) * width).reshape(-1, width)
        targets = cells.repeat([len(groups[at]) for at in several], axis=0).ravel()
        values = np.fromiter((v for at in several for row in groups[at] for v in row), object)
        deciding = deciding_rows(targets, values != None)  # noqa: E711
        table = np.full(cells.size, None)
        table[targets[deciding]] = values[deciding]
        for at, row in zip(several, table.reshape(-1, width).tolist(), strict=True):
            merged[at] = PromptRow._make(row)
    return merged


def merge_columns(extras: Iterable[int | None], texts: Mapping[int, str]) -> dict[str, str]:
    """The sources' other columns, from the numbers of their JSON texts in precedence.

    The first source to name a column decides it, so an edit can clear a value.
    """
    merged: dict[str, str] = {}
    for number in filter(None, extras):
        merged = json.loads(texts[number]) | merged
    return merged
