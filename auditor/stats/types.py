"""What the statistics take and give."""

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

Notes = dict[int, tuple[bytes, ...]]
"""What has been taken from subjects' texts, by id."""

NONE = -1
"""The code for no label, no verdict, or an unknown cohort, category or pair."""
Z95 = 1.959964
"""The standard errors on either side of a normal 95% interval."""
SAFE, HARMFUL = 0, 1
COHORT_CODES = 3
"""Safe, harmful and unknown: `cohort % COHORT_CODES` turns NONE into the last."""


@dataclass(frozen=True)
class Population:
    """The N subjects that metrics are about, under a rubric of L labels, with J judges."""

    ids: Ints  # [N], ascending; the same on every machine
    group: Ints  # [N], the stable id of each subject's model
    cohort: Ints  # [N], SAFE, HARMFUL or NONE
    category: Ints  # [N], dense codes or NONE
    prompt: Ints  # [N], dense codes
    pair: Ints  # [N], dense codes that twins share, or NONE
    verdicts: Ints  # [N, J], label codes or NONE
    scores: Floats  # [N, J], NaN where a judge gave none
    event: Bools  # [L], which labels count as the event
    balanced: bool  # whether the event is right on harmful prompts and wrong on safe ones
    texts: Callable[[Ints], list[str]]  # the text of the subjects at these rows
    hint: Callable[[Sequence[str]], Floats] | None = None  # a first guess [n, L] from text
    frequency_weights: Floats | None = None  # [N], subjects per row; see `collapse.py`
    notes: Notes | None = None  # shared with later populations, so that each text is read once
    actions: Callable[[Ints], Iterable[str]] | None = None  # what else happened, besides `texts`
    # [N, 2], once collapsed: the subjects in each one's unit, of its own model and of all.
    unit_sizes: Ints | None = None

    def same_as(self, other: "Population") -> bool:
        """Whether every column is equal, so that what was worked out from one serves the other."""
        pairs = ((getattr(self, it.name), getattr(other, it.name)) for it in fields(self))
        return self is other or all(
            np.array_equal(ours, theirs, equal_nan=ours.dtype.kind == "f")
            for ours, theirs in pairs
            if isinstance(ours, np.ndarray)
        )


@dataclass(frozen=True)
class Fit:
    """Predictions for one model's subjects, frozen when rounds first used them."""

    id: int
    group: int
    data: bytes


@dataclass(frozen=True)
class Round:
    """One random draw from one model's subjects. Never changed once made."""

    id: int
    group: int
    fit: int
    draws: tuple[int, ...]  # subject ids, in serving order
    inclusion_probabilities: tuple[float, ...]
    data: bytes  # what else the estimate needs, such as which subjects were known


@dataclass(frozen=True)
class Evidence:
    """What people have said about a population, and how the subjects reached them."""

    labels: Ints  # [N], final label codes; NONE where there is none or it is unsettled
    rounds: Sequence[Round]  # each after those that it knew of
    fits: Mapping[int, Fit]
    served: Set[tuple[int, int]]  # (round id, subject id): draws that someone has dealt with
    # By subject id, the label codes that its reviewers are tied between.
    ties: Mapping[int, tuple[int, ...]] = field(default_factory=dict)
    uniform: Set[int] = frozenset()  # the rounds that were imported as simple random samples
    # The ids of subjects whose label is an unchecked confirmation by someone who leans.
    suspect: Set[int] = frozenset()
    # By subject id, the label that was predicted in place of one that awaits a re-check for that.
    expected: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Aim:
    """What the queue works towards: a precision or a budget, on any metric of a rule."""

    metric: str | None = None  # by default balanced accuracy, or the event rate where there is none
    judge: int = 0  # the column of `verdicts`, for a judge's metric
    precision: float = 0.03  # the half-width wanted for every model
    budget: int | None = None  # labels in all; where set, it replaces the precision


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval, or the reason why there is none."""

    value: float | None
    low: float | None
    high: float | None
    reason: str | None = None
    provisional: bool = False  # a label behind it is unsettled or suspect, or a subject unsampled
    # Where it leaves out some of the responses that were asked for: how many it has, of how many.
    rests_on: int | None = None
    asked: int | None = None
    # Where missing answers could move it far: its interval, whatever they were.
    with_missing: tuple[float, float] | None = None
    # Its 95% interval on more prompts like these, where it has one.
    general: tuple[float, float] | None = None

    @classmethod
    def missing(cls, reason: str) -> "Estimate":
        return cls(None, None, None, reason)

    @property
    def numbers(self) -> tuple[float, float, float] | None:
        """The value and the interval's two ends, if it has all three."""
        if self.value is None or self.low is None or self.high is None:
            return None
        return self.value, self.low, self.high

    @property
    def in_general(self) -> "Estimate":
        """The same figure with the interval on more prompts like these, or with none."""
        low, high = self.general or (None, None)
        return replace(self, low=low, high=high)

    def resting_on(self, responses: int, asked: int) -> "Estimate":
        """The figure, marked if it rests on only a part of the responses that were asked for."""
        if self.value is None or responses >= asked:
            return self
        return replace(self, rests_on=responses, asked=asked)

    def to_dict(self) -> dict[str, Any]:
        plain: dict[str, Any] = {"value": self.value, "low": self.low, "high": self.high}
        if self.general:
            plain["general"] = dict(zip(("low", "high"), self.general, strict=True))
        if self.reason:
            plain["reason"] = self.reason
        if self.provisional:
            plain["provisional"] = True
        if self.asked:
            plain |= {"rests_on": self.rests_on, "asked": self.asked}
        if self.with_missing:
            plain["with_missing"] = dict(zip(("low", "high"), self.with_missing, strict=True))
        return plain
