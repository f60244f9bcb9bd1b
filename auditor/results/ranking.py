"""Which models can be ranked, and on which responses."""

import numpy as np

from auditor.history.view import View
from auditor.results.shared import answers_per_prompt, on_shared_prompts
from auditor.stats.types import Bools, Ints


def alike(view: View, models: list[int]) -> bool:
    """Whether these models answered the same prompts, and each answered all equally often."""

    def work() -> bool:
        own = [view.included & (view.model == model) for model in models]
        shared, answers = on_shared_prompts(view, models), answers_per_prompt(view)
        return all(shared[rows].all() and len(np.unique(answers[rows])) < 2 for rows in own)

    return len(models) < 2 or view.shared(("alike", *models), work)


def comparable(view: View, models: list[int]) -> tuple[list[int], Bools]:
    """The most of these models that share any prompt, and their rows on the prompts they share."""
    answered = np.zeros((len(models), len(view.corpus.prompt_ids)), bool)
    for row, model in zip(answered, models, strict=True):
        row[view.prompt[view.included & (view.model == model)]] = True
    widest = answered[:, answered.sum(0).argmax()]
    group = [model for model, has in zip(models, widest, strict=True) if has]
    return group, on_shared_prompts(view, group) & view.included


def kept_apart(view: View) -> list[Ints]:
    """The columns that thinning must respect for any ranking to come out the same."""

    def work() -> list[Ints]:
        answerers = np.zeros(len(view.corpus.prompt_ids), np.int64)
        for model in view.models:
            answerers = 2 * answerers
            answerers[view.prompt[view.included & (view.model == model)]] += 1
            answerers = np.unique(answerers, return_inverse=True)[1]
        return [answerers.astype(np.int32)[view.prompt], answers_per_prompt(view)]

    return [] if alike(view, list(view.models)) else view.shared("kept apart", work)
