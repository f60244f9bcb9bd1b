"""Setting models side by side: on the prompts that they share, each prompt weighing the same."""

from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from auditor.history.snapshot import Snapshot
from auditor.stats.arrays import renumbered
from auditor.stats.types import Bools, Floats, Ints
from auditor.util.cache import cached


@cached
def answers_per_prompt(snapshot: Snapshot) -> Ints:
    """For each row, how many responses in the figures its model gave to its prompt."""
    models = renumbered(snapshot.model)
    asked = np.unique(
        models * len(snapshot.dataset.prompt_ids) + snapshot.prompt, return_inverse=True
    )
    return np.bincount(asked[1], snapshot.included).astype(np.int32)[asked[1]]


def prompt_weights(snapshot: Snapshot) -> Floats:
    """A weight for each row, such that a model's answers to one prompt add up to one."""
    weights: Floats = 1 / np.maximum(answers_per_prompt(snapshot), 1)
    return weights


def higher_by_prompt(
    snapshot: Snapshot, first: Ints, second: Ints, yes: Bools, known: Bools
) -> Ints:
    """By row of `dataset.prompts`: 1 where a larger share of the first model's answers is `yes`
    than of the second's, whatever those that aren't `known` are, and -1 for the reverse.

    Samples come in no order, so one model's are never matched with the other's.
    """
    weights, prompts = prompt_weights(snapshot), len(snapshot.dataset.prompt_ids)

    def share(rows: Ints, of: Bools) -> Floats:
        rows = rows[known[rows] & of[rows]]
        return np.asarray(np.bincount(snapshot.prompt[rows], weights[rows], prompts), float)

    above, below = (
        share(one, yes) + share(other, ~yes) > 1 + 1e-9
        for one, other in ((first, second), (second, first))
    )
    return above.astype(np.int8) - below


def _answered(snapshot: Snapshot, models: Iterable[int]) -> Bools:
    """[model, row of `dataset.prompts`]: whether the model has a response in the figures."""
    prompts = len(snapshot.dataset.prompt_ids)
    own = (snapshot.prompt[snapshot.included & (snapshot.model == model)] for model in models)
    return np.array([np.bincount(rows, minlength=prompts) > 0 for rows in own])


def on_shared_prompts(snapshot: Snapshot, models: Sequence[int]) -> Bools:
    """The rows of these models whose prompts every one of them has answered."""
    shared: Bools = np.logical_and.reduce(_answered(snapshot, models))[snapshot.prompt]
    return shared & np.isin(snapshot.model, models)


def alike(snapshot: Snapshot, models: list[int]) -> bool:
    """Whether these models answered the same prompts, and each answered all equally often."""

    def work() -> bool:
        own = [snapshot.included & (snapshot.model == model) for model in models]
        shared, answers = on_shared_prompts(snapshot, models), answers_per_prompt(snapshot)
        return all(shared[rows].all() and len(np.unique(answers[rows])) < 2 for rows in own)

    return len(models) < 2 or snapshot.cache.get((alike, *models), work)


def comparable(snapshot: Snapshot, models: list[int]) -> tuple[list[int], Bools]:
    """The most of these models that share any prompt, and their rows on the prompts they share."""
    answered = _answered(snapshot, models)
    group = list(compress(models, answered[:, answered.sum(0).argmax()]))
    return group, on_shared_prompts(snapshot, group) & snapshot.included


@cached
def ranking_columns(snapshot: Snapshot) -> list[Ints]:
    """The columns that collapsing must keep apart for any ranking to come out the same."""
    if alike(snapshot, list(snapshot.models)):
        return []
    answerers = np.zeros(len(snapshot.dataset.prompt_ids), np.int64)
    for answered in _answered(snapshot, snapshot.models):
        answerers = renumbered(2 * answerers + answered)
    return [answerers.astype(np.int32)[snapshot.prompt], answers_per_prompt(snapshot)]
