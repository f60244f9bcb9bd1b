"""Setting models side by side: on the prompts that they share, each prompt weighing the same."""

from collections.abc import Sequence

import numpy as np

from auditor.history.snapshot import Snapshot
from auditor.stats.types import Bools, Floats, Ints
from auditor.util.cache import cached


@cached
def answers_per_prompt(snapshot: Snapshot) -> Ints:
    """For each row, how many responses in the figures its model gave to its prompt."""
    models = np.unique(snapshot.model, return_inverse=True)[1]
    asked = np.unique(
        models * len(snapshot.dataset.prompt_ids) + snapshot.prompt, return_inverse=True
    )
    return np.bincount(asked[1], snapshot.included).astype(np.int32)[asked[1]]


def prompt_weights(snapshot: Snapshot) -> Floats:
    """A weight for each row, such that a model's answers to one prompt add up to one."""
    answers: Ints = answers_per_prompt(snapshot)
    return 1 / np.maximum(answers, 1)


def on_shared_prompts(snapshot: Snapshot, models: Sequence[int]) -> Bools:
    """The rows of these models whose prompts every one of them has answered."""
    answered = np.zeros(len(snapshot.dataset.prompt_ids), np.int32)
    for model in models:
        answered[snapshot.prompt[snapshot.included & (snapshot.model == model)]] += 1
    shared: Bools = (answered == len(models))[snapshot.prompt] & np.isin(snapshot.model, models)
    return shared
