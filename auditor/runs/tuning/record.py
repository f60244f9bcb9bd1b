"""Finished tunings, and which prompts a tuned prompt must be kept away from."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from msgspec.structs import asdict

from auditor.domain.entries import TuningBody
from auditor.domain.terms import interval, number, signed, with_interval
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.judges.kinds import remote_judge
from auditor.runs.tuning.split import families
from auditor.stats.types import Estimate
from auditor.util.words import pluralize

_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n")
_DISTINCTIVE = 20
"""A sentence of this many characters doesn't turn up in two prompts by chance."""


@dataclass(frozen=True)
class Tuning:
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
    tested: int
    calls: int
    budget: int
    tokens: int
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
        return {k: v.to_dict() if isinstance(v, Estimate) else v for k, v in vars(self).items()}


def save(store: Store, tuning: Tuning, prompts: Collection[int]) -> None:
    """`prompts` were open to the tuning, whether or not it came to use them."""
    with store.write() as writer:
        writer.entry(TuningBody.from_dict({"result": tuning.to_dict(), "prompts": sorted(prompts)}))


def tunings(store: Store) -> list[Tuning]:
    store.sync()
    entries = store.of_kind(TuningBody)
    return [replace(Tuning(**asdict(entry.body.result)), at=entry.at) for entry in entries]


def _sentences(prompt: str) -> set[str]:
    return {" ".join(part.casefold().split()) for part in _SENTENCE_END.split(prompt)}


def tuned_on(snapshot: Snapshot, target: str, prompt: str) -> set[int]:
    """The prompts, with their twins, behind this prompt's wording.

    A tuned prompt is known by its words, so a copy or an edit of one, under any name or model,
    is treated alike for as long as it keeps a sentence that the tuning wrote.
    """
    default = remote_judge("chat", snapshot.rubric).prompt  # A rewrite may well repeat the rubric.
    sentences, seen = _sentences(prompt) - _sentences(default), set[int]()
    for entry in snapshot.store.of_kind(TuningBody):
        result = entry.body.result
        added = _sentences(result.prompt) - _sentences(result.original)
        same = prompt == result.prompt != result.original
        if result.target == target and (
            same or any(len(s) >= _DISTINCTIVE for s in added & sentences)
        ):
            seen.update(entry.body.prompts)
    if not seen:
        return seen
    family = families(snapshot.dataset)
    roots = {family[id_] for id_ in seen if id_ in family}
    return {id_ for id_, root in family.items() if root in roots}
