"""Finding a project's prompts that are nearly the same as a new one."""

import threading
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from auditor.db import reads
from auditor.db.rows import PromptRow
from auditor.domain.categories import offered
from auditor.domain.entries import ALL_DATA, Part, WithdrawBody
from auditor.history.log import History
from auditor.pairs.wording import grams, resemblance
from auditor.stats.arrays import present
from auditor.stats.types import Ints
from auditor.util.batches import batched

NEAR = 0.7
"""The resemblance from which a prompt is a near-duplicate."""
_INDEXED, _COMPARED = 500, 5000
"""Candidates are found by their first characters, and then compared at greater length."""
_CANDIDATES = 12
_SEGMENT = 5000
_NAMES = 500


class Match(NamedTuple):
    prompt: int
    text: str
    resemblance: float


class _Segment:
    """An inverted index of some prompts: for each gram, which of them have it."""

    def __init__(self, ids: Sequence[int], texts: Sequence[str]) -> None:
        self._ids = ids
        hashes, owners = grams(texts)
        self._hashes, starts = np.unique(hashes.astype(np.int64), return_index=True)
        self._starts = np.append(starts, [len(hashes)])
        self._owners = owners.astype(np.uint16)
        self._sizes = np.bincount(owners, minlength=len(ids))

    def near(self, hashes: Ints, most: int) -> list[tuple[float, int]]:
        places = present(self._hashes, hashes)
        if not len(places):
            return []
        ends = zip(self._starts[places].tolist(), self._starts[places + 1].tolist(), strict=True)
        owners = np.concatenate([self._owners[start:end] for start, end in ends])
        scores = 2 * np.bincount(owners, minlength=len(self._ids)) / (self._sizes + len(hashes))
        rows = np.flatnonzero(scores >= NEAR)
        return [(scores[row], self._ids[row]) for row in rows[np.argsort(-scores[rows])[:most]]]


class Index:
    """Every prompt's grams. It reads only what is new, so a saved pair costs it next to nothing."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._retracted = 0, 0
        self._lock = threading.Lock()
        self._clear()

    def _clear(self) -> None:
        self._seq = 0
        self._seen: set[int] = set()
        self._segments: list[_Segment] = []
        self._details: set[tuple[str | None, str | None]] = set()

    def update(self) -> None:
        """Slow on a large project, the first time: keep it off the window's thread."""
        history = self._history
        with self._lock:
            until = history.last_change(*ALL_DATA)
            retracted = len(history.of_kind(WithdrawBody)), history.last_change(Part.MERGES)
            if retracted != self._retracted:
                self._retracted = retracted
                self._clear()
            if until <= self._seq:
                return
            with history.db.read() as connection:
                added = reads.rows(connection, PromptRow, self._seq, until)
                rows = [row for seq, row in added if history.counts(seq)]
            self._details = self._details | {(row.category, row.language) for row in rows}
            new = {row.id: row.text for row in rows}
            ids = [id_ for id_ in new if id_ not in self._seen]
            for part in batched(ids, _SEGMENT):
                texts = history.texts([new[id_] for id_ in part], _INDEXED)
                self._segments.append(_Segment(part, [texts.get(new[id_], "") for id_ in part]))
                self._seen.update(part)
            self._seq = until

    def names(self) -> tuple[list[str], list[str]]:
        """The categories to offer, built-in ones first, and the languages."""
        self.update()
        own = sorted({name for name, _ in self._details if name} - offered().keys())
        languages = sorted({name for _, name in self._details if name})
        return [*offered(), *own[:_NAMES]], languages[:_NAMES]

    def near(self, text: str, but: Collection[int] = ()) -> list[Match]:
        """The nearest prompts, nearest first, leaving out those in `but`."""
        self.update()
        hashes = grams([text[:_INDEXED]])[0].astype(np.int64)
        most = _CANDIDATES + len(but)
        nearest = sorted(
            (m for each in self._segments for m in each.near(hashes, most)), reverse=True
        )
        ids = [id_ for _, id_ in nearest if id_ not in but][:_CANDIDATES]
        rows = {row.id: row for _, row in reversed(self._history.lookup(PromptRow, ids))}
        texts = self._history.texts([row.text for row in rows.values()], _COMPARED)
        matches = [
            Match(id_, texts[row.text], resemblance(text[:_COMPARED], texts[row.text]))
            for id_, row in rows.items()
        ]
        return sorted((m for m in matches if m.resemblance >= NEAR), key=lambda m: -m.resemblance)
