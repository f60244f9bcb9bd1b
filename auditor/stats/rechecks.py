"""The rules of re-checking, for the queue and the simulator alike: docs/method.md, "Re-checks"."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from auditor.stats.arrays import locate, present
from auditor.stats.records import read_fit, read_frame
from auditor.stats.types import NONE, Evidence, Fit, Ints, Round

DOUBTFUL = 4
"""A label is re-checked if the predicted odds against it, times its weight, are more than this."""
SHARE, ROOT = 0.6, 1.7
"""Of the judge's errors that are expected among a reviewer's confirmations, the share re-checked is
at most SHARE, and ROOT over their sampling noise: a bias matters once it nears the noise.
SHARE is high because stamped labels teach the predictor to trust the judge."""
LEANING, SLIPS = 3, 0.02
"""A reviewer leans on the verdict once LEANING more of their confirmations are overturned than
slips explain. For that, anyone is taken to slip on at least a share SLIPS of their labels."""
BY_ACCIDENT = 5
"""Wrong verdicts may be confirmed by accident at up to this many times one's rate of slips."""
WAIT = 25
"""A person's own label comes back to them after this many others."""
PATIENCE = 4
"""They wait this many times as long while a colleague could take it."""
REFRESH = 20
"""The most answers after which the open re-checks are worked out again."""


class Draw(NamedTuple):
    """How a subject stood in the round that drew it."""

    probabilities: Sequence[float] = ()
    weight: float = 1.0
    """How far its label moves the figures: its model's mean chance of being drawn over its own."""
    model: int = 0
    model_size: float = math.inf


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
    draw: Draw = Draw()

    @property
    def doubtful(self) -> bool:
        return (1 - self.probability) * self.draw.weight > DOUBTFUL * self.probability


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
    by_reviewer = defaultdict(list)
    for label in labels:
        by_reviewer[label.reviewer].append(label)
    reviewed = Counter(it.draw.model for it in labels)
    doubtful = {it.subject for it in labels if it.doubtful and not it.checked}
    due = doubtful | {it.subject for it in labels if it.contested}
    leaning, suspect = set(known_to_lean), set[int]()
    for reviewer, own in by_reviewer.items():
        confirmations = [it for it in own if it.confirms]
        slips = sum(it.changed for it in own if not it.confirms) / len(own)
        if reviewer in leaning or _overturned(confirmations, max(slips, SLIPS)) >= LEANING:
            leaning.add(reviewer)
            suspect.update(it.subject for it in confirmations if it.contested or not it.checked)
        else:
            due.update(_spot_checks(confirmations, _overturned(confirmations, slips), reviewed))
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


def _overturned(confirmations: Sequence[FirstLabel], slips: float) -> int:
    """How many were overturned, beyond those that this rate of slips explains."""
    by_accident = BY_ACCIDENT * slips * _expected_errors(it for it in confirmations if it.checked)
    return max(sum(it.changed for it in confirmations) - int(by_accident), 0)


def _spot_checks(
    confirmations: Sequence[FirstLabel], overturned: int, reviewed: Mapping[int, int]
) -> list[int]:
    """The likeliest errors among the unchecked, until leaning would have shown.

    Each overturned confirmation asks for the same share of the rest. `reviewed` counts each model's
    labels, since the noise of sampling falls to nothing as a review nears its end.
    """
    variance = math.fsum(
        (1 - it.probability) * (1 - reviewed[it.draw.model] / it.draw.model_size)
        for it in confirmations
    )
    share = ROOT / max(math.sqrt(max(variance, 0)), ROOT / SHARE)
    wanted = _expected_errors(confirmations) * (1 - (1 - share) ** (1 + overturned))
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


def attach(evidence: Evidence, state: Rechecks, draws: Mapping[int, Draw]) -> Evidence:
    """The evidence, with what the open re-checks say of its labels."""
    expected = {id_: int(np.argmax(draws[id_].probabilities)) for id_ in state.doubtful}
    return replace(evidence, suspect=state.suspect, expected=expected)


def trusted_labels(evidence: Evidence, ids: Ints) -> Ints:
    """The labels, less the doubtful ones that await their re-check."""
    labels = evidence.labels.copy()
    labels[present(ids, evidence.expected)] = NONE
    return labels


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


class StoredDraws:
    """How each round's draws stood in it. A round is unpacked once."""

    def __init__(self) -> None:
        self._by_round: dict[tuple[int, int], list[Draw]] = {}

    def of_served(self, evidence: Evidence) -> Mapping[int, Draw]:
        """Each served subject's, from the first round that served it."""
        found: dict[int, Draw] = {}
        for round_ in evidence.rounds:
            key = round_.id, round_.fit  # Rubrics that are asked together share a round's id.
            if key not in self._by_round:
                self._by_round[key] = _draws(round_, evidence.fits)
            for subject, draw in zip(round_.draws, self._by_round[key], strict=True):
                if (round_.id, subject) in evidence.served:
                    found.setdefault(subject, draw)
        return found


def _draws(round_: Round, fits: Mapping[int, Fit]) -> list[Draw]:
    frame, fit = read_frame(fits, round_.fit), read_fit(fits[round_.fit])
    at = np.searchsorted(frame.phase_one, round_.draws)
    shares, weights = fit.shares[:, at].astype(float), fit.sizes.mean() / fit.sizes[at]
    return [
        Draw(probabilities, weight, round_.group, len(frame.ids))
        for probabilities, weight in zip(
            (shares / shares.sum(0)).T.tolist(), weights.tolist(), strict=True
        )
    ]
