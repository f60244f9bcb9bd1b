"""Small array operations that several of the statistics need."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from auditor.stats.types import NONE, Bools, Floats, Ints, Population

SMOOTHING = 0.06


def locate(ids: Ints, wanted: Iterable[int] | Ints) -> Ints:
    """The position of each wanted id among ascending ids, or NONE."""
    sought = wanted if isinstance(wanted, np.ndarray) else np.fromiter(wanted, np.int64)
    if not len(ids):
        return np.full(sought.shape, NONE)
    at = np.minimum(np.searchsorted(ids, sought), len(ids) - 1)
    return np.where(ids[at] == sought, at, NONE)


def present(ids: Ints, wanted: Iterable[int] | Ints) -> Ints:
    """The positions of those of the wanted ids that are among the ascending ids."""
    at = locate(ids, wanted)
    positions: Ints = at[at != NONE]
    return positions


def firsts(keys: Ints) -> Ints:
    """The place of each distinct key's first occurrence, in the order of the keys."""
    order = np.argsort(keys)
    if not len(keys):
        return order
    starts = np.flatnonzero(np.diff(keys[order], prepend=keys[order[0]] - 1))
    positions: Ints = np.minimum.reduceat(order, starts)
    return positions


def renumbered(keys: Ints) -> Ints:
    """Each key's place among the distinct keys. Keys that lie close together need no sorting."""
    low, high = (int(keys.min()), int(keys.max())) if len(keys) else (0, 0)
    if high - low > 8 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    shifted, occurs = keys.astype(np.int64) - low, np.zeros(high - low + 1, bool)
    occurs[shifted] = True
    places: Ints = np.cumsum(occurs)[shifted] - 1
    return places


def one_hot(codes: Ints, width: int) -> Floats:
    """A row for each code; NONE gives a row of zeros."""
    return np.eye(width + 1, width).take(codes, axis=0)


def sum_by(codes: Ints, values: Floats, count: int) -> Floats:
    """The sum [count, L] of the rows [n, L] that share each code."""
    sums = np.empty((count, values.shape[1]))
    for at, column in enumerate(values.T):
        sums[:, at] = np.bincount(codes, column, count)
    return sums


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """A quotient that is zero wherever the divisor isn't positive."""
    quotient: Floats = np.divide(top, np.where(np.greater(bottom, 0), bottom, np.inf))
    return quotient


def expit(logits: Floats) -> Floats:
    """Probabilities from log-odds. scipy's own would cost the worker 10 MiB."""
    probabilities: Floats = np.exp(-np.logaddexp(0, -logits))
    return probabilities


def even_odds(event: Bools) -> Floats:
    """Label probabilities under which the event is as likely as not."""
    shares = 1 / np.where(event, event.sum(), (~event).sum())
    odds: Floats = shares / shares.sum()
    return odds


def softened(probabilities: Floats, event: Bools) -> Floats:
    """A first guess that rules no label out."""
    return probabilities + SMOOTHING * (even_odds(event) - probabilities)


def votes(population: Population, rows: Ints) -> Floats:
    """The judges' mean vote [n, L], or even odds where there is no verdict."""
    counts = np.zeros((len(rows), len(population.event)))
    for verdicts in population.verdicts[rows].T:
        counts += one_hot(verdicts, len(population.event))
    counts[~counts.any(1)] = even_odds(population.event)
    return divide(counts, counts.sum(1, keepdims=True))


def verdict_patterns(population: Population, rows: Ints) -> Ints:
    """A code that subjects share when every judge said the same of them."""
    codes = np.zeros(len(rows), np.int64)
    for verdicts in population.verdicts[rows].T:
        codes = (codes * 31 + verdicts + 1) % (2**40 - 87)
    return codes


def frequency_weights_of(population: Population) -> Floats:
    """How many subjects each row stands for."""
    return (
        np.ones(len(population.ids))
        if population.frequency_weights is None
        else population.frequency_weights
    )


def unit_codes(population: Population) -> Ints:
    """A code that the answers to one prompt and to its twins share, whichever model gave them."""
    prompts = np.int64(population.prompt.max(initial=0)) + 1
    return np.where(
        population.pair == NONE, population.prompt, prompts + population.pair.astype(int)
    )


def members(population: Population) -> dict[int, Ints]:
    """The rows of each model, in order of its id."""
    order = np.argsort(population.group, kind="stable")
    groups, starts = np.unique(population.group[order], return_index=True)
    return dict(zip(groups.tolist(), np.split(order, starts[1:]), strict=False))
