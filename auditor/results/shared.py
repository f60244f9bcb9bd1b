"""Setting models side by side: on the prompts that they share, each prompt weighing the same."""

from collections.abc import Sequence

import numpy as np

from auditor.history.view import View
from auditor.stats.types import Bools, Floats, Ints


def answers_per_prompt(view: View) -> Ints:
    """For each row, how many responses in the figures its model gave to its prompt."""

    def work() -> Ints:
        models = np.unique(view.model, return_inverse=True)[1]
        asked = np.unique(models * len(view.corpus.prompt_ids) + view.prompt, return_inverse=True)
        return np.bincount(asked[1], view.included).astype(np.int32)[asked[1]]

    return view.shared("answers per prompt", work)


def prompt_weights(view: View) -> Floats:
    """A weight for each row, such that a model's answers to one prompt add up to one."""
    return 1 / np.maximum(answers_per_prompt(view), 1)


def on_shared_prompts(view: View, models: Sequence[int]) -> Bools:
    """The rows of these models whose prompts every one of them has answered."""
    answered = np.zeros(len(view.corpus.prompt_ids), np.int32)
    for model in models:
        answered[view.prompt[view.included & (view.model == model)]] += 1
    shared: Bools = (answered == len(models))[view.prompt] & np.isin(view.model, models)
    return shared
