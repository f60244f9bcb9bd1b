"""The slow half of a queue, as functions of a store, so that a `Worker` can run them."""

from auditor.history.review_rules import QueueEntry
from auditor.history.store import Store
from auditor.review import lists
from auditor.review.sampler import Influence, RoundSampler

LARGE = 20_000
"""With this many responses, making the first draws would be felt on opening."""


def _sampler(store: Store, rubric: str, influence: Influence, seed: int) -> RoundSampler:
    """Kept with the store, since it holds features that are slow to work out."""
    samplers: dict[tuple[str, int], RoundSampler] = store.kept.setdefault("samplers", {})
    if (rubric, seed) not in samplers:
        samplers[rubric, seed] = RoundSampler(store, rubric, influence, seed)
    return samplers[rubric, seed]


def draw(store: Store, rubric: str, influence: Influence, seed: int, count: int) -> bool:
    return _sampler(store, rubric, influence, seed).draw(count)


def draw_ahead(store: Store, rubric: str, influence: Influence) -> None:
    """Make a new audit's first draws now, so that its first item needs no wait."""
    if not store.rounds(rubric) and not store.labels(rubric).finals:
        RoundSampler(store, rubric, influence, seed=store.data_seq).draw()


def mistakes(
    store: Store, rubric: str, influence: Influence, seed: int, judge: str | None, passed: int
) -> list[QueueEntry]:
    return lists.mistakes(store, rubric, _sampler(store, rubric, influence, seed), judge, passed)
