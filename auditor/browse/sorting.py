"""The order of rows by their texts, which takes reading the start of every one."""

from collections.abc import Callable
from functools import partial
from threading import Lock

import numpy as np

from auditor.db.columns import text_starts
from auditor.history.categorical import natural_ranks
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.history.worker import Worker
from auditor.stats.types import Ints

TEXT_COLUMNS = ("prompt", "response")
_SORT_BY = 60  # characters
_FEW = 1000


def text_numbers(snapshot: Snapshot, column: str) -> Ints:
    return snapshot.dataset.prompt_text[snapshot.prompt] if column == "prompt" else snapshot.text


def text_ranks(snapshot: Snapshot, column: str, rows: Ints) -> Ints:
    """Each row's place by its prompt or its response."""
    if len(rows) < _FEW:
        return _ranks(snapshot.store, text_numbers(snapshot, column)[rows])
    return _all_ranks(snapshot, column, partial(_ranks, snapshot.store))[rows]


def read_ahead(snapshot: Snapshot, worker: Worker) -> None:
    """Have `text_ranks` ready, at no cost to this process. The responses take longest."""
    for column in reversed(TEXT_COLUMNS) if len(snapshot.ids) >= _FEW else ():
        _all_ranks(snapshot, column, lambda numbers: worker.call(_ranks, numbers))


def _all_ranks(snapshot: Snapshot, column: str, rank: Callable[[Ints], Ints]) -> Ints:
    """A sort that comes while these are being worked out waits for them."""
    name = f"{snapshot.rubric.subject}s by {column}"
    kept = partial(snapshot.dataset.disk.get, name, lambda: rank(text_numbers(snapshot, column)))
    with snapshot.cache.get((_all_ranks, column, Lock), Lock):
        return snapshot.cache.get((_all_ranks, column), kept)


def _ranks(store: Store, numbers: Ints) -> Ints:
    distinct, codes = np.unique(numbers, return_inverse=True)
    with store.db.read() as connection:
        starts = text_starts(connection, distinct, _SORT_BY)
        return natural_ranks(map(str.lstrip, starts))[codes]
