"""The rules of re-checking, for the queue and the simulator alike: docs/method.md, "Re-checks"."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from auditor.stats.arrays import locate
from auditor.stats.records import read_fit, read_frame
from auditor.stats.types import NONE, Evidence, Ints

DOUBTFUL = 0.2
"""A label is re-checked if its round's prediction gave it less than this."""
SHARE, ROOT = 0.6, 1.7
"""Where E errors of the judge are expected among a reviewer's confirmations, those that are
re-checked hold min(SHARE·E, ROOT·√E) of them. A bias matters once it nears the noise, √E.
SHARE is high because stamped labels teach the predictor to trust the judge, which understates E."""
SLIPS = 0.1
"""The share of the judge's errors that a reviewer may confirm by accident."""
WAIT = 25
"""A person's own label comes back to them after this many others."""
PATIENCE = 4
"""They wait this many times as long while a colleague could take it."""
REFRESH = 20
"""The most answers after which the open re-checks are worked out again."""


class FirstLabel(NamedTuple):
    """The first label that a subject got in a review, and what has become of it."""

    subject: int
    reviewer: int
    probability: float
    """What was predicted for this label before anyone saw the subject."""
    confirms: bool
    """It repeats a verdict that its reviewer had seen."""
    checked: bool = False
    """It has had a second look."""
    contested: bool = False
    """A re-check disagreed with it, and the third look is still to come."""
    changed: bool = False
    """The final label is another one."""


@dataclass(frozen=True)
class Rechecks:
    """Where re-checking stands."""

    open: tuple[int, ...] = ()
    """The subjects that wait for a re-check or a third look, in the order of their labels."""
    leaning: frozenset[int] = frozenset()
    """The reviewers who lean on the verdict."""
    suspect: frozenset[int] = frozenset()
    """Those of the open subjects that such a reviewer confirmed."""
    doubtful: frozenset[int] = frozenset()
    """Those of the open subjects whose label the predictor didn't expect."""
    done: int = 0
    changed: int = 0

    def to_dict(self) -> dict[str, int]:
        return {"done": self.done, "changed": self.changed, "open": len(self.open)}


def assess(labels: Sequence[FirstLabel], known_to_lean: Set[int] = frozenset()) -> Rechecks:
    """Which labels need another look, and who leans. `labels` are oldest first."""
    confirmations = defaultdict(list)
    for label in labels:
        if label.confirms:
            confirmations[label.reviewer].append(label)
    leaning = {who for who, own in confirmations.items() if _leans(own)}.union(known_to_lean)
    doubtful = {it.subject for it in labels if it.probability < DOUBTFUL and not it.checked}
    due = doubtful | {it.subject for it in labels if it.contested}
    suspect: set[int] = set()
    for reviewer, own in confirmations.items():
        if reviewer in leaning:
            suspect.update(it.subject for it in own if it.contested or not it.checked)
        else:
            due.update(_spot_checks(own))
    due |= suspect
    return Rechecks(
        open=tuple(it.subject for it in labels if it.subject in due),
        leaning=frozenset(leaning),
        suspect=frozenset(suspect),
        doubtful=frozenset(doubtful),
        done=sum(it.checked and not it.contested for it in labels),
        changed=sum(it.changed for it in labels),
    )


def _expected_errors(confirmations: Iterable[FirstLabel]) -> float:
    """How many of these verdicts were predicted to be wrong."""
    return math.fsum(1 - it.probability for it in confirmations)


def _leans(confirmations: Sequence[FirstLabel]) -> bool:
    """An overturned confirmation or two may be slips. It takes three, and more in a long audit."""
    by_accident = SLIPS * _expected_errors(it for it in confirmations if it.checked)
    return sum(it.changed for it in confirmations) >= 3 + int(by_accident)


def _spot_checks(confirmations: Sequence[FirstLabel]) -> list[int]:
    """The likeliest errors among the unchecked, until leaning would have shown.

    Each overturned confirmation asks for the same share of the rest.
    """
    if not (expected := _expected_errors(confirmations)):
        return []
    share = min(SHARE, ROOT / math.sqrt(expected))
    wanted = expected * (1 - (1 - share) ** (1 + sum(it.changed for it in confirmations)))
    wanted -= _expected_errors(it for it in confirmations if it.checked)
    chosen = []
    for label in sorted(confirmations, key=lambda it: (it.probability, it.subject)):
        if not label.checked and label.probability < 1 and wanted > 0:
            chosen.append(label.subject)
            wanted -= 1 - label.probability
    return chosen


def wait(third_look: bool, colleague: bool) -> int:
    """How many labels a person gives before a subject that they have labelled returns to them.

    `colleague` says whether someone else could take it. A third look shows the earlier answers,
    so there is nothing to forget first.
    """
    if third_look:
        return WAIT if colleague else 0
    return WAIT * PATIENCE if colleague else WAIT


class Schedule:
    """One reviewer's list of open re-checks, and whether they have stopped waiting."""

    def __init__(self) -> None:
        self.open: Sequence[int] = ()
        self.closing = False
        """Only re-checks stand between the audit and a goal, so they come before any new draw."""
        self._cleared: Set[str] = frozenset()

    def update(self, open_subjects: Sequence[int], goals_met: Set[str]) -> None:
        """`goals_met` are met but for re-checks. Whoever works on past one waits as before."""
        self._cleared = self._cleared & goals_met if open_subjects else goals_met
        self.open, self.closing = open_subjects, bool(goals_met - self._cleared)


def attach(
    evidence: Evidence, state: Rechecks, predictions: Mapping[int, Sequence[float]]
) -> Evidence:
    """The evidence, with what the open re-checks say of its labels."""
    expected = {subject: int(np.argmax(predictions[subject])) for subject in state.doubtful}
    return replace(evidence, suspect=state.suspect, expected=expected)


def presumed(evidence: Evidence, ids: Ints) -> Evidence:
    """The evidence if each doubtful label gave way to its prediction. No figure uses it.

    A slip widens an interval until it is re-checked. Taken at face value, it would attract draws
    that turn out needless, and new slips would keep the aim out of sight.
    """
    if not evidence.expected:
        return evidence
    labels = np.append(evidence.labels, [NONE])
    labels[locate(ids, evidence.expected)] = list(evidence.expected.values())
    return replace(evidence, labels=labels[:-1])


class StoredPredictions:
    """What each round predicted for its own draws. A round is unpacked once."""

    def __init__(self) -> None:
        self._by_round: dict[tuple[int, int], list[list[float]]] = {}

    def of_served(self, evidence: Evidence) -> Mapping[int, Sequence[float]]:
        """Each served subject's label probabilities, from the first round that served it."""
        found: dict[int, Sequence[float]] = {}
        for round_ in evidence.rounds:
            key = round_.id, round_.fit  # Rubrics that are asked together share a round's id.
            if key not in self._by_round:
                at = np.searchsorted(read_frame(evidence.fits, round_.fit).phase_one, round_.draws)
                shares = read_fit(evidence.fits[round_.fit]).shares[:, at].astype(float)
                self._by_round[key] = (shares / shares.sum(0)).T.tolist()
            for subject, predicted in zip(round_.draws, self._by_round[key], strict=True):
                if (round_.id, subject) in evidence.served:
                    found.setdefault(subject, predicted)
        return found
