"""The slow half of a queue, as functions of a store, so that a `Worker` can run them."""

from auditor.history.store import Store
from auditor.review import lists
from auditor.review.drawing import Drawer
from auditor.review.item import Offer

LARGE = 20_000
"""With this many responses, making the first draws would be felt on opening."""


def _drawer(store: Store, rubric: str, seed: int) -> Drawer:
    """Kept with the store, since it holds features that are slow to work out."""
    drawers: dict[tuple[str, int], Drawer] = store.kept.setdefault("drawers", {})
    if (rubric, seed) not in drawers:
        drawers[rubric, seed] = Drawer(store, rubric, seed)
    return drawers[rubric, seed]


def draw(store: Store, rubric: str, seed: int, count: int) -> bool:
    return _drawer(store, rubric, seed).draw(count)


def draw_ahead(store: Store, rubric: str) -> None:
    """Make a new audit's first draws now, so that its first item needs no wait."""
    if not store.rounds(rubric) and not store.labels(rubric).finals:
        Drawer(store, rubric, seed=store.data_seq).draw()


def mistakes(store: Store, rubric: str, seed: int, judge: str | None, passed: int) -> list[Offer]:
    return lists.mistakes(store, rubric, _drawer(store, rubric, seed), judge, passed)
