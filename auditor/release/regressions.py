"""The prompts that got worse and better, where a gate has a baseline."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from auditor.history.snapshot import Snapshot
from auditor.release import flips
from auditor.release.decision import Decision
from auditor.release.evidence import prompts_within
from auditor.release.flips import Flip
from auditor.util.words import pluralize

LISTED = 200


@dataclass(frozen=True)
class Regressions:
    """In each flip, `a` is the model that is up for release and `b` its baseline."""

    baseline: str
    rubric: str
    worse: list[Flip]
    better: list[Flip]
    neither: int
    """Flips on prompts with no cohort, where a refusal is neither right nor wrong."""
    hidden: int = 0
    """Responses that are still blind for the person who is looking."""

    @property
    def sentence(self) -> str:
        judged = sum(not it.confirmed for it in self.worse + self.better)
        confirmed = len(self.worse + self.better) - judged
        worse, better = len(self.worse), len(self.better)
        return (
            f"Against {self.baseline} on {self.rubric}, {pluralize(worse, 'prompt')} got worse "
            f"and {better:,} better"
            + f"; reviewers confirmed {confirmed:,} of these changes, and {judged:,} rest on judges"
            * bool(judged)
            + f"; {self.neither:,} more changed, but aren't marked safe or harmful"
            * bool(self.neither)
            + f". That leaves out {pluralize(self.hidden, 'response')} still blind for you"
            * bool(self.hidden)
        )

    def listed(self, most: int = LISTED) -> list[Flip]:
        """The flips behind `rows`."""
        return self.worse[:most] + self.better[:most]

    def to_dict(self) -> dict[str, Any]:
        return {
            "baseline": self.baseline,
            "rubric": self.rubric,
            "worse": [it.to_dict() for it in self.worse],
            "better": [it.to_dict() for it in self.better],
            "neither": self.neither,
        }

    def rows(self, most: int = LISTED) -> list[list[str]]:
        """Under `HEADERS`: up to `most` of each kind, with those that people confirmed first."""
        return [
            [
                change,
                it.prompt_id,
                it.category or "",
                it.b.outcome,
                it.a.outcome,
                it.according_to,
            ]
            for change, own in (("Worse", self.worse), ("Better", self.better))
            for it in own[:most]
        ]


HEADERS = ("Change", "Prompt", "Category", "Baseline", "Now", "According to")


def regressions(
    snapshot: Snapshot, decision: Decision, person: int | None = None
) -> list[Regressions]:
    """One for each baseline and rubric, on the prompts that its rules cover.

    With a `person`, what is still blind for them is left out.
    """
    rules = [it.rule for it in decision.rules if it.rule.baseline]
    keys = [
        (it.baseline or "", snapshot.store.rubric(it.rubric or decision.rubric).name)
        for it in rules
    ]
    found = []
    for baseline, rubric in dict.fromkeys(keys):
        own = snapshot if rubric == snapshot.rubric.name else snapshot.under(rubric)
        scopes = [
            prompts_within(own, it)
            for it, key in zip(rules, keys, strict=True)
            if key == (baseline, rubric)
        ]
        within = np.logical_or.reduce(scopes)[own.prompt]
        new, old = (
            within & (own.model == own.actors.find("model", it))
            for it in (decision.model, baseline)
        )
        kinds: dict[str | None, list[Flip]] = {"a": [], "b": [], None: []}
        flipped = flips.between_models(own, new, old, person)
        for flip in flipped:
            fewer_events = "b" if flip.a.label in own.rubric.event else "a"
            kinds[flip.better if own.rubric.about_refusal else fewer_events].append(flip)
        worse, better, neither = kinds["b"], kinds["a"], len(kinds[None])
        found.append(Regressions(baseline, rubric, worse, better, neither, flipped.hidden))
    return found
