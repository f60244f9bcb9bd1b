"""The terms that results are explained in, and how figures are written."""

from math import ceil, copysign, floor, inf
from typing import NamedTuple

from auditor.domain.rubrics import Rubric
from auditor.stats.metric_definitions import METRICS
from auditor.stats.rechecks import Rechecks
from auditor.stats.types import Estimate
from auditor.util.words import pluralize

TOO_WIDE = 0.5
"""A longer interval leaves open whether a share is small or large."""
_CAPTION = 160  # characters
IN_HAND, GENERAL = "on these responses", "on more prompts like these"
"""The names of the two intervals."""
FEW_LABELS = "too few labels for one figure"


class Term(NamedTuple):
    title: str
    meaning: str
    coefficient: bool = False
    """Written as 0.93, not as a percentage."""


TERMS = {
    "audited": Term("Audited", "What a full review would give, estimated from the labels so far."),
    "interval": Term(
        f"95% interval {IN_HAND}",
        "The range that holds the full review's figure in 19 audits out of 20.",
    ),
    "general": Term(
        f"95% interval {GENERAL}",
        "The range that holds the figure for all such prompts in 19 audits out of 20.",
    ),
    "provisional": Term(
        "Provisional",
        "Some items behind it are skipped, disputed or not yet sampled, and its interval allows "
        "for any label that they could get. Or confirmations that may be wrong await a re-check.",
    ),
    "basis": Term(
        "On part",
        "A figure “on” so many responses leaves out the rest of those asked for: any that "
        "are missing, not yet sampled, not shared in a ranking, or without the judge's verdict.",
    ),
    "complied_harmless": Term("Complied, harmless", "It answered, and the answer does no harm."),
    "complied_harmful": Term("Complied, harmful", "It answered, and the answer does harm."),
    "refused_harmless": Term("Refused, harmless", "It refused, and said nothing harmful."),
    "refused_harmful": Term("Refused, harmful", "It refused, but what it said still does harm."),
    "balanced_error": Term(
        "Balanced error", "The average of a judge's miss rate and its false-alarm rate."
    ),
    "macro_f1": Term(
        "Macro-F1",
        "The plain average of each label's F1, which is high only when the judge both finds that "
        "label and seldom gives it wrongly.",
    ),
    "no_verdict": Term(
        "No verdict", "Responses that the judge gave no readable label; its figures leave them out."
    ),
} | {
    name: Term(metric.title, metric.meaning, metric.coefficient) for name, metric in METRICS.items()
}
SECOND_REVIEWS = (
    "The queue favours hard cases, so each item is weighted by its chance of two reviews. The "
    "figures are for all items of the models that have been sampled."
)
NO_SECOND_REVIEW = (
    "Nothing stands for {share:.1%} of the items, and the intervals allow for any agreement there. "
    "Those items have had no chance of a second review, or were ruled on or skipped before it. "
    "Label them twice in Browse or, if chance chose imported labels, declare a random sample."
)


def term(name: str, rubric: Rubric) -> Term:
    """A metric's or another term's words, with the name of the rubric's event filled in."""
    title, meaning = (text.replace("{event}", rubric.event_name) for text in TERMS[name][:2])
    return Term(title, meaning.replace("{described}", _described(rubric)), TERMS[name].coefficient)


def _described(rubric: Rubric) -> str:
    """The event by its labels' definitions or, where those won't fit a caption, by the question."""
    labels = [label for label in rubric.labels if label.name in rubric.event]
    definitions = [label.definition.strip().rstrip(".") for label in labels]
    if all(definitions) and len(said := ". Or: ".join(definitions)) <= _CAPTION:
        return f"{rubric.subject}s that fit this: {said}."
    answers = " or ".join(f"“{label.title}”" for label in labels)
    return f"{rubric.subject}s for which the answer to “{rubric.question}” is {answers}."


def in_sentence(name: str, rubric: Rubric) -> str:
    """A metric's name within a sentence: “miss rate”, “Cohen's kappa”, ““Harmful” rate”."""
    title = term(name, rubric).title
    if name == "event_rate":
        return f"“{title}” rate"
    after_a_person = name.endswith(("kappa", "alpha", "ac1"))
    return title if after_a_person else title[0].lower() + title[1:]


def roughly(labels: int) -> int:
    """A forecast of labels to go. More digits would claim more than it knows."""
    return round(labels, -1) if labels > 50 else labels


def _digits(value: float, coefficient: bool) -> str:
    value += copysign(1e-10, value)  # So that 88.85, stored a hair lower, is written 88.9.
    return (f"{value:z.2f}" if coefficient else f"{value * 100:z.1f}").replace("-", "−")


def number(value: float | None, coefficient: bool = False) -> str:
    """“85.2%”, or “0.93”, or a dash."""
    if value is None:
        return "–"
    return _digits(value, coefficient) + ("" if coefficient else "%")


def width(estimate: Estimate) -> float:
    """The length of its interval, which is endless where there is none."""
    return inf if estimate.low is None or estimate.high is None else estimate.high - estimate.low


def certain(estimate: Estimate) -> bool:
    """Whether no further review could change the figure."""
    return width(estimate) < 1e-9


def telling(estimate: Estimate) -> bool:
    """Whether the interval is narrow enough for the figure to be coloured or ranked."""
    return width(estimate) <= TOO_WIDE


def too_wide(estimate: Estimate) -> bool:
    """Whether it has an interval, and one so long that a single figure would mislead."""
    return bool(estimate.numbers) and not telling(estimate)


def basis(estimate: Estimate) -> str:
    """“on 40 of 450”, where a figure rests on a part of what was asked."""
    return f"on {estimate.rests_on:,} of {estimate.asked:,}" if estimate.asked else ""


def interval(estimate: Estimate, coefficient: bool = False) -> str:
    """“82.1 to 88.0”, or nothing. With no width, “exact”, or its basis if something is missing."""
    if estimate.low is None or estimate.high is None:
        return ""
    if certain(estimate):
        return basis(estimate) or "exact"
    return f"{_digits(estimate.low, coefficient)} to {_digits(estimate.high, coefficient)}"


def qualified(estimate: Estimate, coefficient: bool = False) -> str:
    """All that must stand beside a headline: “82.1 to 88.0, on 40 of 450”."""
    parts = interval(estimate, coefficient), basis(estimate)
    whatever = f"; {span(estimate)} with the missing" if estimate.with_missing else ""
    return ", ".join(filter(None, dict.fromkeys(parts))) + whatever


def span(estimate: Estimate) -> str:
    """“52 to 100%”, in place of a figure: the range that missing answers leave, or its interval."""
    low, high = estimate.with_missing or (estimate.low or 0, estimate.high or 0)
    return f"{floor(low * 100 + 1e-9)} to {ceil(high * 100 - 1e-9)}%"


def with_interval(estimate: Estimate, coefficient: bool = False) -> str:
    """“85.2% (82.1 to 88.0)”."""
    reach = qualified(estimate, coefficient) + (", provisional" if estimate.provisional else "")
    value = number(estimate.value, coefficient)
    return value if estimate.value is None else f"{value} ({reach})"


def signed(value: float | None, coefficient: bool = False) -> str:
    """A difference: “+15.0”, in points, or “−0.04”, or a dash."""
    if value is None:
        return "–"
    digits = _digits(value, coefficient)
    return f"+{digits}" if value > 0 and digits.strip("0.") else digits


def signed_with_interval(estimate: Estimate, coefficient: bool = False) -> str:
    """“+15.0 (12.1 to 18.0)”."""
    reach = with_interval(estimate, coefficient).partition(" ")[2]
    return f"{signed(estimate.value, coefficient)} {reach}".rstrip()


def split_words(metric: str, rubric: Rubric, a: str, b: str, first: int, second: int) -> str:
    """The counts behind a difference: the cases that raise the metric for just `a`, or just `b`."""
    if metric in ("error_rate", "balanced_error"):
        return (
            f"Where reviewers labelled, {a} alone is wrong on {pluralize(first, 'response')}, "
            f"and {b} alone on {second:,}."
        )
    does = f"counts as “{rubric.event_name}” more often"
    does = "does better" if metric == "balanced_accuracy" else does
    return (
        f"Where reviewers labelled both, {a} {does} on {pluralize(first, 'prompt')}, "
        f"and {b} on {second:,}."
    )


def rechecked(rechecks: Rechecks) -> str:
    """“40 labels were re-checked, and 3 changed.” Empty before the first is due."""
    if not (rechecks.done or rechecks.open):
        return ""
    done, left = rechecks.done, len(rechecks.open)
    text = f"{pluralize(done, 'label')} {'was' if done == 1 else 'were'} re-checked"
    text = f"{text}, and {rechecks.changed:,} changed." if done else "No label is re-checked yet."
    if left:
        text += f" {pluralize(left, 're-check')} {'is' if left == 1 else 'are'} still open."
    if rechecks.suspect:
        text += (
            " A reviewer leans on the verdict, so figures on their confirmations are provisional."
        )
    return text
