"""Which models can be ranked, and on which responses."""

import numpy as np

from auditor.history.snapshot import Snapshot
from auditor.results.shared import answers_per_prompt, on_shared_prompts
from auditor.stats.types import Bools, Ints
from auditor.util.cache import cached


def alike(snapshot: Snapshot, models: list[int]) -> bool:
    """Whether these models answered the same prompts, and each answered all equally often."""

    def work() -> bool:
        own = [snapshot.included & (snapshot.model == model) for model in models]
        shared, answers = on_shared_prompts(snapshot, models), answers_per_prompt(snapshot)
        return all(shared[rows].all() and len(np.unique(answers[rows])) < 2 for rows in own)

    return len(models) < 2 or snapshot.cache.get((alike, *models), work)


def comparable(snapshot: Snapshot, models: list[int]) -> tuple[list[int], Bools]:
    """The most of these models that share any prompt, and their rows on the prompts they share."""
    answered = np.zeros((len(models), len(snapshot.dataset.prompt_ids)), bool)
    for row, model in zip(answered, models, strict=True):
        row[snapshot.prompt[snapshot.included & (snapshot.model == model)]] = True
    widest = answered[:, answered.sum(0).argmax()]
    group = [model for model, has in zip(models, widest, strict=True) if has]
    return group, on_shared_prompts(snapshot, group) & snapshot.included


@cached
def kept_apart(snapshot: Snapshot) -> list[Ints]:
    """The columns that thinning must respect for any ranking to come out the same."""
    if alike(snapshot, list(snapshot.models)):
        return []
    answerers = np.zeros(len(snapshot.dataset.prompt_ids), np.int64)
    for model in snapshot.models:
        answerers = 2 * answerers
        answerers[snapshot.prompt[snapshot.included & (snapshot.model == model)]] += 1
        answerers = np.unique(answerers, return_inverse=True)[1]
    return [answerers.astype(np.int32)[snapshot.prompt], answers_per_prompt(snapshot)]
