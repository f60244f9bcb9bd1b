"""The order of rows by their texts, which takes reading the start of every one."""

import numpy as np

from auditor.history.categorical import Categorical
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
    numbers = text_numbers(snapshot, column)
    if len(rows) < _FEW:
        return _ranks(snapshot.store, numbers[rows])
    return snapshot.cache.get((text_ranks, column), lambda: _ranks(snapshot.store, numbers))[rows]


def read_ahead(snapshot: Snapshot, worker: Worker) -> None:
    """Have `text_ranks` ready, at no cost to this process."""
    for column in TEXT_COLUMNS if len(snapshot.ids) >= _FEW else ():
        data_seq, ranks = worker.call(_all_ranks, snapshot.rubric.name, column)
        if data_seq == snapshot.dataset.data_seq:
            snapshot.cache.get((text_ranks, column), ranks.copy)


def _all_ranks(store: Store, rubric: str, column: str) -> tuple[int, Ints]:
    snapshot = Snapshot(store, rubric)
    return snapshot.dataset.data_seq, _ranks(store, text_numbers(snapshot, column))


def _ranks(store: Store, numbers: Ints) -> Ints:
    distinct, codes = np.unique(numbers, return_inverse=True)
    starts = []
    for chunk in np.split(distinct, range(_FEW, len(distinct), _FEW)):
        texts = store.texts(chunk.tolist(), _SORT_BY)
        starts += [texts[number].lstrip() for number in chunk.tolist()]
    return Categorical(codes, starts).ranks()[codes]
