"""How many subjects each twice-labelled one stands for. docs/method.md has the method."""

from dataclasses import replace
from enum import IntEnum

import numpy as np

from auditor.stats.arrays import locate
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.types import NONE, Bools, Evidence, Floats, Ints, Population


class Second(IntEnum):
    """What became of a subject's second label."""

    UNLABELLED = 0
    REUSED = 1  # It has the label of an identical response, which counts in its place.
    NEVER = 2  # It is labelled, and the queue gives it no chance of a second review.
    CHOSEN = 3  # It has two labels, and chance didn't decide that.
    PASSED_OVER = 4  # The draw for second reviews didn't pick it.
    WAITING = 5  # The draw picked it, and its turn hasn't come.
    LOST = 6  # The draw picked it, but it was ruled on or skipped first.
    GIVEN = 7  # The draw picked it, and it has two labels.
    DECLARED_ONCE = 8  # It was imported in a random sample, with one label.
    DECLARED_TWICE = 9  # The same, with two.


TWICE = (Second.CHOSEN, Second.GIVEN, Second.DECLARED_TWICE)
_SAMPLES = (
    ((Second.GIVEN, Second.LOST), (Second.PASSED_OVER, Second.WAITING)),
    ((Second.DECLARED_TWICE,), (Second.DECLARED_ONCE,)),
)
"""Subjects that chance picked for a second label, and the others that they stand for."""


def weights(population: Population, evidence: Evidence, second: Ints) -> Floats:
    """A weight for each subject, from its `Second`.

    Weight on a subject with fewer than two labels is a part of the set that nothing stands for.
    """
    weight = _first_weights(population, evidence, second)
    weight[second == Second.REUSED] = 0
    for picked, others in _SAMPLES:
        taken, left = np.isin(second, picked), np.isin(second, others)
        if (total := weight[taken].sum()) > 0:
            weight[taken] *= 1 + weight[left].sum() / total
            weight[left] = 0
    return weight


def _first_weights(population: Population, evidence: Evidence, second: Ints) -> Floats:
    """The coefficient of each subject's label in the audit's own estimate."""
    reached = _reached(population, evidence, second)
    # With every label awaited, the nonresponse weight is each one's whole coefficient.
    awaited = np.full(len(second), NONE)
    corrected = correct_labels(
        population, replace(evidence, labels=awaited, rounds=evidence.rounds[:reached])
    )
    group = population.group

    def of_models_with(subjects: Bools) -> Bools:
        return np.isin(group, np.unique(group[subjects]))

    partial = second == Second.UNLABELLED
    if reached < len(evidence.rounds):
        partial |= np.isin(group, [round_.group for round_ in evidence.rounds[reached:]])
    weight: Floats = np.where(of_models_with(partial), corrected.nonresponse_weight, 1.0)
    weight[~of_models_with(corrected.covered | np.isin(second, TWICE))] = 0
    return weight


def _reached(population: Population, evidence: Evidence, second: Ints) -> int:
    """How many of the rounds second reviewers have reached, since they work oldest first."""
    rounds = evidence.rounds
    number = np.repeat(np.arange(len(rounds)), [len(round_.draws) for round_ in rounds])
    rows = locate(population.ids, [id_ for round_ in rounds for id_ in round_.draws])
    state = np.append(second, [Second.UNLABELLED])[rows]
    last = int(number[np.isin(state, (Second.GIVEN, Second.DECLARED_TWICE))].max(initial=NONE))
    behind = last != NONE and (state[number > last] == Second.WAITING).any()
    return last + 1 if behind else len(rounds)
