"""Which of several sources has the say on a prompt's details."""

from collections.abc import Sequence

import numpy as np

from auditor.db.rows import Entry, PromptRow
from auditor.domain.entries import Kind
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


def merge_prompt(rows: Sequence[PromptRow]) -> PromptRow:
    """One prompt from the rows of several sources: the first to give a value wins."""
    if len(rows) == 1:
        return rows[0]
    columns = zip(*rows, strict=True)
    return PromptRow._make(next((v for v in values if v is not None), None) for values in columns)
