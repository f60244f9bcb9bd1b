"""Two models, or two judges, side by side. Every difference is the first less the second."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from auditor.domain.rubrics import Rubric
from auditor.domain.terms import (
    GENERAL,
    certain,
    in_sentence,
    interval,
    number,
    signed,
    split_words,
)
from auditor.release.flips import Flips
from auditor.stats.metric_definitions import BESIDE_HEADLINE
from auditor.stats.types import Estimate

_TIE = 1e-9


@dataclass(frozen=True)
class Difference:
    a: Estimate
    b: Estimate
    difference: Estimate
    judged: dict[str, float | None] = field(default_factory=dict)
    """The difference by each judge's own verdicts."""

    @property
    def lead(self) -> int | None:
        """1 if the first is higher on more prompts like these, and -1 if it is lower.

        Otherwise 0 if they are equal on these responses, and None if they can't be told apart.
        """
        low, high = self.difference.general or (-1, 1)
        if _sign(low) == _sign(high):
            return _sign(low)
        numbers = self.difference.numbers
        return 0 if numbers and not any(map(_sign, numbers)) else None

    @property
    def misranked_by(self) -> list[str]:
        """The judges whose order differs from the one that the audit has settled."""
        return [
            judge
            for judge, gap in self.judged.items()
            if gap is not None and self.lead and _sign(gap) != self.lead
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "a": self.a.to_dict(),
            "b": self.b.to_dict(),
            "difference": self.difference.to_dict(),
            "higher": {1: "a", -1: "b", 0: "neither", None: "unknown"}[self.lead],
            "judges": self.judged,
            "misranked_by": self.misranked_by,
        }


def _sign(value: float) -> int:
    return (value > _TIE) - (value < -_TIE)


def _points(value: float) -> str:
    return f"{number(abs(value)).removesuffix('%')} points"


@dataclass(frozen=True)
class Comparison:
    kind: str
    """model or judge."""
    a: str
    b: str
    rubric: Rubric
    headline: str
    """The figure that they are ranked by."""
    figures: dict[str, Difference]
    categories: dict[str, dict[str, Difference]]
    flips: Flips
    notes: list[str]
    extent: str = ""
    """Follows the headline's name where it covers only a part: “ over the 10 prompts…”."""
    split: tuple[int, int] = (0, 0)
    """The labelled prompts (for judges, responses) that raise just `a`'s headline, or `b`'s."""
    misses: tuple[int, int] = (0, 0)
    """How many of each are misses, which can weigh far more in balanced error."""

    def _placed(self, gap: float) -> str:
        if not _sign(gap):
            return f"{self.a} level with {self.b}"
        return f"{self.a} {_points(gap)} {'above' if gap > 0 else 'below'} {self.b}"

    def _clear_beside(self) -> Iterator[str]:
        """Balanced accuracy can hide a clear change in one kind of error."""
        for name in BESIDE_HEADLINE:
            if (it := self.figures.get(name)) and it.lead and it.difference.value is not None:
                about = in_sentence(name, self.rubric)
                yield f"They clearly differ on {about}, with {self._placed(it.difference.value)}."

    def _findings(self) -> Iterator[str]:
        main, article = self.figures[self.headline], "the " * (self.headline == "event_rate")
        about = f"{article}{in_sentence(self.headline, self.rubric)}{self.extent}"
        gap = main.difference
        if gap.value is None:
            yield f"The audit can't yet tell them apart on {about}. {gap.reason}"
        else:
            sign = f"difference {signed(gap.value)}, " * (gap.value < 0)
            reach = f" ({sign}95% interval {interval(gap.in_general)} {GENERAL})" * bool(
                gap.general
            )
            if main.lead:
                # A judge that is “above” on an error rate is the worse one.
                better = f"{self.a if main.lead < 0 else self.b} is the better judge. "
                found = f"Reviewers put {self._placed(gap.value)} on {about}{reach}."
                yield better * (self.kind == "judge") + found
            elif certain(gap):
                found = f"These responses put {self._placed(gap.value)}{reach}."
                yield f"They can't be told apart on {about}. {found}"
            else:
                found = f"So far it puts {self._placed(gap.value)}{reach}."
                yield f"The audit can't yet tell them apart on {about}. {found}"
            yield from self._clear_beside()
            if any(self.split):
                yield split_words(self.headline, self.rubric, self.a, self.b, *self.split)
            if any(self.misses):
                first, second = self.misses
                yield f"Of those, misses are {first:,} for {self.a} and {second:,} for {self.b}."
        for judge, own in main.judged.items():
            if own is not None:
                wrong = ": its ranking differs from the audited one" * (judge in main.misranked_by)
                yield f"As judge, {judge} puts {self._placed(own)}{wrong}."

    @property
    def findings(self) -> list[str]:
        """In plain sentences: what people found, then what each judge alone would have."""
        return list(self._findings())

    def to_dict(self) -> dict[str, Any]:
        def plain(figures: dict[str, Difference]) -> dict[str, Any]:
            return {name: difference.to_dict() for name, difference in figures.items()}

        return {
            "kind": self.kind,
            "a": self.a,
            "b": self.b,
            "rubric": self.rubric.name,
            "headline": self.headline,
            "findings": self.findings,
            "notes": self.notes,
            "figures": plain(self.figures),
            "categories": {name: plain(found) for name, found in self.categories.items()},
            "flips": [flip.to_dict() for flip in self.flips],
        }
