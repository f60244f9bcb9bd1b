"""From the texts that hold some words to the rows that show them."""

from contextlib import suppress

import numpy as np

from auditor.db import word_index
from auditor.history.snapshot import Snapshot
from auditor.stats.types import Ints
from auditor.util.cache import cached


def matching(snapshot: Snapshot, search: str, hits: int) -> tuple[Ints, bool]:
    """Rows whose id or `source_id` is the search, or whose turns hold all of its words.

    They are in the order of import. With more than `hits` such texts, only the first rows are
    given, and false beside them.
    """
    with snapshot.store.db.read() as connection:
        numbers = word_index.search(connection, search, hits)
    prompts, texts, last = _texts_in_order(snapshot)
    hit = np.zeros(last + 1, bool)
    hit[numbers[numbers <= last]] = True
    matches = hit[prompts] | hit[texts]
    with suppress(ValueError):
        names = snapshot.dataset.prompt_names
        named = names.codes == names.values.index(search.strip())
        matches |= named[snapshot.prompt[snapshot.order]]
    if not snapshot.about_prompts and "source_id" in snapshot.dataset.other_columns:
        with suppress(ValueError):
            ids = snapshot.dataset.other_columns["source_id"]
            matches |= ids.codes[snapshot.order] == ids.values.index(search.strip())
    if len(numbers) == hits:
        undecided = ~matches & (np.maximum(prompts, texts) > numbers.max())
        if undecided.any():
            return snapshot.order[np.flatnonzero(matches[: undecided.argmax()])], False
    return snapshot.order[matches], True


@cached
def _texts_in_order(snapshot: Snapshot) -> tuple[Ints, Ints, int]:
    """The numbers of all the words of each row's prompt and response, and the highest of them."""
    dataset = snapshot.dataset
    asked = np.where(dataset.prompt_words == 0, dataset.prompt_text, dataset.prompt_words)
    prompts = texts = asked[snapshot.prompt[snapshot.order]]
    if not snapshot.about_prompts:
        texts = np.where(dataset.words == 0, dataset.text, dataset.words)[snapshot.order]
    return prompts, texts, int(max(prompts.max(initial=0), texts.max(initial=0)))
