"""The slow half of a queue, as functions of a store, so that a `Worker` can run them."""

from collections.abc import Sequence

from auditor.domain.entries import ALL_DATA
from auditor.history.review_rules import QueueEntry
from auditor.history.store import Store
from auditor.review import lists
from auditor.review.sampler import Influence, RoundSampler, draw_together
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
        RoundSampler(store, rubric, influence, seed=store.last_change(*ALL_DATA)).draw()


def mistakes(
    store: Store, rubric: str, influence: Influence, seed: int, judge: str | None, passed: int
) -> list[QueueEntry]:
    return lists.mistakes(store, rubric, _sampler(store, rubric, influence, seed), judge, passed)
