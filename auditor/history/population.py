"""A snapshot's rows as the statistics take them, with the means to read their texts."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from auditor.domain.reasoning import answer_or_all
from auditor.domain.reply import besides_last_words
from auditor.history.store import Store
from auditor.stats.arrays import locate
from auditor.stats.types import NONE, Floats, Ints, Population
from auditor.util.ids import stable_id

if TYPE_CHECKING:
    from auditor.history.snapshot import Snapshot

_PREDICTOR_READS = 200_000
"""Characters: enough to reach the answer after very long reasoning."""
_HINTS_KEPT = 100_000


def population_of(snapshot: "Snapshot", rows: Ints | slice) -> Population:
    store, dataset, rubric = snapshot.store, snapshot.dataset, snapshot.rubric
    prompt, numbers = snapshot.prompt[rows], snapshot.text[rows]

    def texts(wanted: Ints) -> list[str]:
        keys: list[int] = numbers[wanted].tolist()
        by_number = store.texts(keys, _PREDICTOR_READS)
        return [answer_or_all(by_number[key]) for key in keys]

    def actions(wanted: Ints) -> Iterator[str]:
        at = wanted if isinstance(rows, slice) else rows[wanted]
        whole = dataset.transcript[at] != 0
        transcripts = dataset.transcripts(at[whole])
        return (besides_last_words(next(transcripts)) if more else "" for more in whole)

    return Population(
        ids=snapshot.ids[rows],
        group=snapshot.model[rows],
        cohort=snapshot.cohort[rows],
        category=dataset.category.codes[prompt],
        prompt=prompt,
        pair=dataset.pair.codes[prompt],
        verdicts=snapshot.verdicts.labels[rows],
        scores=snapshot.verdicts.scores[rows],
        event=snapshot.event,
        balanced=rubric.about_refusal,
        texts=texts,
        hint=partial(_detected, store) if rubric.about_refusal and rubric.is_built_in else None,
        actions=actions if not snapshot.about_prompts and dataset.transcript.any() else None,
        notes=store.cache.get((Population, rubric.name), dict),
    )


def _detected(store: Store, texts: Sequence[str]) -> Floats:
    """The refusal detector's probabilities. Each refit asks about much the same texts."""
    from auditor.domain.refusal_detector import probabilities

    disk, keys = store.disk_cache(), np.fromiter(map(stable_id, texts), np.int64)
    known, values = disk.load("detector") or (keys[:0], probabilities([]))
    if len(known) > _HINTS_KEPT:
        known, values = known[:0], values[:0]
    if len(new := np.flatnonzero(locate(known, keys) == NONE)):
        values = np.concatenate([values, probabilities([texts[at] for at in new.tolist()])])
        known, first = np.unique(np.concatenate([known, keys[new]]), return_index=True)
        disk.save("detector", (known, values := values[first]))
    hints: Floats = values[locate(known, keys)]
    return hints
