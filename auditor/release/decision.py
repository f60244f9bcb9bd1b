"""What a gate found, in figures and in words."""

from dataclasses import dataclass
from typing import Any

from auditor.domain.policy import Rule
from auditor.domain.rubrics import Rubric
from auditor.domain.terms import (
    number,
    rechecked,
    roughly,
    signed,
    signed_with_interval,
    term,
    too_wide,
    with_interval,
)
from auditor.stats.estimation.sequential import FAIL, PASS, UNDECIDED
from auditor.stats.rechecks import Rechecks
from auditor.stats.types import Estimate
from auditor.util.words import pluralize

WORDS = {PASS: "Passed", FAIL: "Failed", UNDECIDED: "Undecided"}
EVIDENCE = (
    "A rule passes or fails only once its whole range is on one side of the limit. The range is "
    "wider than a 95% interval, so that the gate can be checked after every label."
)
_BOUNDED = "Where answers or verdicts are missing, the range allows for whatever they could be."
_IGNORED = (
    'A rule with missing = "ignore" was judged on the responses that exist, and says nothing about '
    "the rest."
)
_NOT_AWAITED = "No rule depends on the open ones."
_SHARED = "One review can count towards several rules, so together they need fewer than their sum."


def describe(rule: Rule, rubric: Rubric) -> str:
    """“Over-refusal in homonyms is at most 10%”."""
    scale, unit = (1, "") if rule.coefficient else (100, " points" if rule.baseline else "%")
    limits = [
        f"{word} {limit * scale:g}{unit}".replace("-", "−").replace(" 1 points", " 1 point")
        for word, limit in (("at least", rule.at_least), ("at most", rule.at_most))
        if limit is not None
    ]
    about = term(rule.metric, rubric).title
    about = f"The rate of “{about}”" if rule.metric == "event_rate" else about
    about += f" of {rule.judge}" if rule.judge else ""
    about += f" in {rule.category}" if rule.category else ""
    about += f" in language {rule.language}" if rule.language else ""
    about += f" minus that of {rule.baseline}" if rule.baseline else ""
    ignoring = ", ignoring what is missing" * bool(rule.missing)
    return f"{about} is {' and '.join(limits)}{ignoring}"


def _about(reviews: int) -> str:
    return f"about {pluralize(roughly(reviews), 'more review')}"


@dataclass(frozen=True)
class Counts:
    """What a rule rests on. With a baseline, both models' responses are counted."""

    responses: int
    labelled: int
    """By people."""
    reused: int
    """Labels taken from identical responses."""
    missing: int
    """Calls with no response and, for a rule on a judge, responses with no verdict."""
    left_out: int
    """Prompts that only one of a model and its baseline was meant to answer."""

    @property
    def words(self) -> str:
        parts = [pluralize(self.responses, "response"), f"{self.labelled:,} labelled"]
        parts += [f"{self.reused:,} reused"] * bool(self.reused)
        parts.append(f"{self.missing:,} missing" if self.missing else "none missing")
        parts += [f"{pluralize(self.left_out, 'prompt')} left out"] * bool(self.left_out)
        return ", ".join(parts)


@dataclass(frozen=True)
class RuleResult:
    rule: Rule
    text: str
    status: str
    """pass, fail or undecided."""
    estimate: Estimate
    """With the range that holds however often it is looked at, not a 95% interval."""
    counts: Counts
    more_reviews: int | None = 0
    """Roughly what would settle it; None where more reviews wouldn't."""
    note: str = ""
    incomplete: bool = False
    """Reviews alone are unlikely to settle it: too many answers or verdicts are missing."""
    open_rechecks: int = 0
    """Its range is within the limits, but it can't pass until these are done."""

    @property
    def responses(self) -> int:
        return self.counts.responses

    @property
    def labelled(self) -> int:
        return self.counts.labelled

    @property
    def reused(self) -> int:
        return self.counts.reused

    @property
    def missing(self) -> int:
        return self.counts.missing

    @property
    def found(self) -> str:
        """The figure and its range. That leads if it is very wide, or missing answers widen it."""
        rule, estimate = self.rule, self.estimate
        write = signed_with_interval if rule.baseline else with_interval
        if estimate.numbers:
            plain = signed if rule.baseline else number
            value, low, high = (plain(figure, rule.coefficient) for figure in estimate.numbers)
            if low == high and (self.missing or self.counts.left_out):
                return f"{value} (on a part)"
            if too_wide(estimate) or (self.missing and not rule.missing):
                return f"{low} to {high} ({value} so far)"
        return write(estimate, rule.coefficient)

    @property
    def to_go(self) -> str:
        return f"about {roughly(self.more_reviews):,}" if self.more_reviews else ""

    @property
    def needs(self) -> str:
        """What an undecided rule is waiting for."""
        if self.rule.missing and self.missing and not self.responses:
            return "All that it is about is missing. To settle it, run those calls again."
        more = f"Needs {_about(self.more_reviews)}." if self.more_reviews else ""
        return f"{more} {self.note}".strip()

    def to_dict(self) -> dict[str, Any]:
        return {
            **self.rule.to_dict(),
            "text": self.text,
            **vars(self.counts),  # `missing` is a count here, so the rule's own key gives way.
            "missing_ignored": bool(self.rule.missing),
            "status": self.status,
            "estimate": self.estimate.to_dict(),
            "more_reviews": self.more_reviews,
            **({"note": self.note} if self.note else {}),
        }


@dataclass(frozen=True)
class Decision:
    model: str
    rubric: str
    rules: list[RuleResult]
    more_reviews: int
    """Roughly what would settle every rule. Rules share their reviews."""
    failed_calls: int
    """The model's calls that gave no response."""
    rechecks: Rechecks
    """Under its rubric, over all models."""

    @property
    def needs_only_rechecks(self) -> bool:
        return all(rule.status != UNDECIDED or rule.open_rechecks for rule in self.rules)

    def on_whole(self, metric: str, rubric: str) -> list[RuleResult]:
        """The rules on this very figure: not on a category, a language or a difference."""
        return [
            it
            for it in self.rules
            if (it.rule.metric, it.rule.rubric or self.rubric) == (metric, rubric)
            and not (it.rule.category or it.rule.language or it.rule.baseline)
        ]

    def count(self, status: str) -> int:
        return sum(rule.status == status for rule in self.rules)

    @property
    def status(self) -> str:
        return next((status for status in (FAIL, UNDECIDED) if self.count(status)), PASS)

    @property
    def sentence(self) -> str:
        """The decision, after the word for its status."""
        total = pluralize(len(self.rules), "rule")
        if self.status == PASS:
            met = {1: "the rule", 2: "both rules"}.get(len(self.rules), f"all {total}")
            ignored = any(it.missing and it.rule.missing for it in self.rules)
            return f"{self.model} meets {met}{', ignoring what is missing' * ignored}"
        if self.status == FAIL:
            return f"{self.model} fails {self.count(FAIL)} of {total}"
        needs = [_about(self.more_reviews)] * bool(self.more_reviews)
        needs += ["the answers or verdicts that are missing"] * any(
            it.incomplete for it in self.rules
        )
        if not needs:
            return f"{self.count(UNDECIDED)} of {total} can't be settled for {self.model}"
        return f"{self.model} needs {' and '.join(needs)}"

    @property
    def headline(self) -> str:
        return f"{WORDS[self.status]}: {self.sentence}"

    @property
    def notes(self) -> list[str]:
        lacking = [bool(it.rule.missing) for it in self.rules if it.missing]
        shared = sum(bool(rule.more_reviews) for rule in self.rules) > 1
        return [
            *[_IGNORED] * any(lacking),
            *[_BOUNDED] * (False in lacking),
            *[_SHARED] * shared,
            *filter(None, [rechecked(self.rechecks)]),
            *[_NOT_AWAITED] * bool(self.rechecks.open and self.status == PASS),
            EVIDENCE,
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "rubric": self.rubric,
            "status": self.status,
            "summary": self.headline,
            "more_reviews": self.more_reviews,
            "failed_calls": self.failed_calls,
            "rechecks": self.rechecks.to_dict(),
            "rules": [rule.to_dict() for rule in self.rules],
        }
