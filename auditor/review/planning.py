"""The slow half of a queue, as functions of a store, so that a `Worker` can run them."""

from collections.abc import Sequence

from auditor.db.rows import LabelSource
from auditor.domain.entries import ALL_DATA
from auditor.history.review_rules import QueueEntry, is_blind
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.review.sampler import BATCH, Influence, RoundSampler, draw_together
from auditor.util.cache import cached

LARGE = 20_000
"""With this many responses, making the first draws would be felt on opening."""


@cached
def _sampler(store: Store, rubric: str, influence: Influence, seed: int) -> RoundSampler:
    """Kept with the store, since it holds features that are slow to work out."""
    return RoundSampler(store, rubric, influence, seed)


def draw(store: Store, rubrics: Sequence[str], influence: Influence, seed: int, count: int) -> bool:
    return draw_together(store, [_sampler(store, it, influence, seed) for it in rubrics], count)


def draw_ahead(store: Store, rubric: str, influence: Influence) -> None:
    """Make a new audit's first draws now, so that its first item needs no wait."""
    if not store.rounds(rubric) and not store.labels(rubric).finals:
        sampler = RoundSampler(store, rubric, influence, seed=store.last_change(*ALL_DATA))
        draw_together(store, [sampler], BATCH)


def mistakes(
    store: Store, rubric: str, influence: Influence, seed: int, judge: str | None, passed: int
) -> list[QueueEntry]:
    """The judge's likeliest errors, with enough more to get past the `passed` ones."""
    snapshot = Snapshot(store, rubric)
    column, planner = (
        snapshot.judge(judge),
        _sampler(store, rubric, influence, seed).planner(snapshot),
    )
    ids = map(int, planner.mistakes(snapshot.evidence, column, BATCH + passed))
    return [
        QueueEntry(id_, LabelSource.MISTAKES, None, is_blind(store, rubric, id_)) for id_ in ids
    ]
