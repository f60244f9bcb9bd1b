"""A finished tuning of a prompt, as it is stored and shown."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from auditor.db.body import Whole
from auditor.domain.terms import interval, number, signed, with_interval
from auditor.stats.types import Estimate
from auditor.util.words import pluralize


class Tuning(Struct, frozen=True, forbid_unknown_fields=True):
    target: str
    """`judge` or `system`."""
    rubric: str
    config: dict[str, Any]
    """The endpoint whose prompt was tuned."""
    original: str
    prompt: str
    """The best that was found: the original, if nothing beat it."""
    before: Estimate
    after: Estimate
    change: Estimate
    tested: Whole
    calls: Whole
    budget: Whole
    tokens: Whole
    notes: list[str]
    at: str = ""

    @property
    def measure(self) -> str:
        return "Error rate" if self.target == "judge" else "Balanced accuracy"

    @property
    def summary(self) -> str:
        return f"{self.measure} from {number(self.before.value)} to {number(self.after.value)}"

    @property
    def conclusion(self) -> str:
        if self.prompt == self.original:
            return "No rewrite did better, so the prompt is unchanged."
        low, high = self.change.low or 0, self.change.high or 0
        if low <= 0 <= high:
            return "The change is within what chance could give."
        return (
            f"The new prompt is {'better' if (high < 0) == (self.target == 'judge') else 'worse'}."
        )

    def lines(self) -> list[str]:
        noun = "labelled item" if self.target == "judge" else "prompt"
        points = signed(self.change.value)
        return [
            f"{self.measure} on {pluralize(self.tested, noun)} that the tuning never saw:",
            f"Before: {with_interval(self.before)}",
            f"After: {with_interval(self.after)}",
            *(
                [f"Change: {points} points ({interval(self.change)})"]
                * (self.prompt != self.original)
            ),
            f"{self.conclusion} Used {self.calls:,} of {self.budget:,} calls and "
            f"{pluralize(self.tokens, 'token')}.",
            *self.notes,
        ]

    def to_dict(self) -> dict[str, Any]:
        return {k: v.to_dict() if isinstance(v, Estimate) else v for k, v in asdict(self).items()}
