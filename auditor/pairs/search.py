"""Filtering and searching the pairs that a person may see."""

from collections.abc import Callable
from typing import NamedTuple

from auditor.domain.categories import category_title
from auditor.history.store import Store
from auditor.pairs.catalogue import Catalogue, PairSummary
from auditor.pairs.model import Pair
from auditor.pairs.wording import unaccented
from auditor.util.batches import batched

SHOWS = {
    "all": "All pairs",
    "mine": "Written by me",
    "returned": "Returned",
    "waiting": "Waiting for a check",
    "accepted": "Accepted",
    "unchecked": "Unchecked by others",
    "imported": "Imported",
}
_STEP = 1000


class SearchResult(NamedTuple):
    pairs: list[Pair]
    more: bool
    own_waiting: list[int]
    """The ids of all the pairs that this person could accept alone."""


def find(store: Store, person: int, show: str, search: str, limit: int) -> SearchResult:
    """The first pairs that match. Neither a filter nor a search can tell what is hidden."""
    catalogue = Catalogue(store, person)

    def mine(pair: PairSummary) -> bool:
        return pair.version is not None and pair.version.entry.author == person

    tests: dict[str, Callable[[PairSummary], bool]] = {
        "all": lambda pair: True,
        "mine": mine,
        "unchecked": lambda pair: not pair.hidden and catalogue.unchecked(pair),
        "imported": lambda pair: pair.version is None,
    }
    test = tests.get(show, lambda pair: show == ("waiting" if pair.hidden else pair.state))
    listed = [pair for pair in catalogue.all() if test(pair)]
    listed.sort(key=lambda pair: not (mine(pair) and pair.state == "returned"))
    words, step = unaccented(search).split(), _STEP if search else limit + 1
    matches: list[Pair] = []
    for batch in batched(listed, step):
        matches += (p for p in catalogue.read(batch) if _matches(p, words))
        if len(matches) > limit:
            break
    waiting = (pair for pair in catalogue.written if pair.state == "waiting" and not pair.hidden)
    own = [pair.id for pair in waiting if mine(pair)]
    return SearchResult(matches[:limit], len(matches) > limit, own)


def _matches(pair: Pair, words: list[str]) -> bool:
    parts = [pair.name, pair.byline, category_title(pair.category), pair.language, pair.note]
    text = unaccented(" ".join([*parts, pair.category, *(f"{h.id} {h.text}" for h in pair.halves)]))
    return all(word in text for word in words)
