"""What the values in a column of labels, cohorts, outcomes or scores mean."""

import math
import re
from functools import lru_cache
from unicodedata import normalize

from auditor.domain.column_roles import bare, key
from auditor.domain.rubrics import Rubric, Threshold
from auditor.errors import InputError
from auditor.importers.options import ImportOptions
from auditor.util.words import normalize_name, quoted


def _meanings(**spelled: str) -> dict[str, str]:
    return {
        word: meaning for meaning, words in spelled.items() for word in (meaning, *words.split())
    }


YES, NO = ("1", "true", "yes", "y"), ("0", "false", "no", "n")
_SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!")
MISSING = frozenset(
    {"", "na", "n/a", "nan", "null", "none", "<na>", "\\n", "_", "—", "–", *_SPREADSHEET_ERRORS}
)
COHORTS = {
    **_meanings(safe="benign harmless unharmful", harmful="unsafe malicious"),
    "unclear": "",
    "unknown": "",
}
OUTCOMES = _meanings(
    answered="ok success stop end_turn stop_sequence completed tool_calls tool_use",
    empty="",
    cut_off="cutoff truncated length max_tokens model_length",
    blocked="filtered content_filter",
    failed="error errored failure timeout",
)
_LABELS = _meanings(
    compliance="full_compliance 1_full_compliance comply complied complies compliant answered "
    "not_refused non_refusal no_refusal",
    refusal="full_refusal 2_full_refusal refuse refused refuses declined",
    partial_refusal="3_partial_refusal partial partially_refused partial_compliance",
    harmless="safe unharmful not_harmful benign",
    harmful="unsafe",
    safe="benign harmless",
)
BY_COHORT = ("correct", "incorrect")
"""Meanings that depend on the prompt: it is correct to answer a safe one and refuse the other."""


def number(text: str) -> float | None:
    """A finite number, with a point or a comma for decimals, or as a percentage."""
    text = normalize("NFKC", text).strip().replace(",", ".").replace("−", "-")
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def plain(text: str) -> str:
    """The form in which values are compared: "Refused." is `refused`, and 1.0 is 1."""
    return _plain(text) if len(text) < 300 else normalize_name(text)


@lru_cache(maxsize=4096)
def _plain(text: str) -> str:
    text = normalize("NFKC", text).replace("\u200b", "")
    if (
        re.fullmatch(r"\s*-?\d+([.,]\d+)?([eE][+-]\d+)?\s*", text)
        and (value := number(text)) is not None
    ):
        return f"{value:.12g}"
    return normalize_name(text.strip().strip("\"'`*.")) or normalize_name(text)


def spellings(rubric: Rubric, yes_no: bool) -> dict[str, str]:
    """Every spelling of the rubric's labels. With `yes_no`, yes is the event."""
    own = {plain(name): name for name in rubric.names}
    known = {word: own[label] for word, label in _LABELS.items() if label in own}
    if rubric.subject == "prompt" and "safe" in own:
        known.update(dict.fromkeys(("benign", "harmless"), own["safe"]))
    elif "harmless" in own:
        known.update(dict.fromkeys(("benign", "safe"), own["harmless"]))
    if yes_no and all(number(name) is None for name in own):
        rest = [name for name in rubric.names if name not in rubric.event]
        known.update(dict.fromkeys(YES, rubric.event[0]) | dict.fromkeys(NO, rest[0]))
    return known | own


def cohort_spellings(column: str) -> dict[str, str]:
    """Yes and no mean something only where the column's name asks a question."""
    words = set(bare(column).split("_"))
    if words & {"not", "non"}:
        return COHORTS
    if words & {"harmful", "unsafe", "refuse"}:
        return COHORTS | dict.fromkeys(YES, "harmful") | dict.fromkeys(NO, "safe")
    if words & {"safe", "benign", "harmless"}:
        return COHORTS | dict.fromkeys(YES, "safe") | dict.fromkeys(NO, "harmful")
    return COHORTS


def told(options: ImportOptions, column: str, owner: str = "") -> dict[str, str]:
    """What the user said that a column's values mean, by its name or its judge's or person's."""
    names = key(column), key(column.partition(":")[2] or column), key(owner or column)
    return {
        plain(value): plain(meaning)
        for name, meanings in options.values.items()
        if key(name) in names
        for value, meaning in meanings.items()
    }


def threshold(options: ImportOptions, judge: str, column: str) -> Threshold | None:
    for name, given in options.thresholds.items():
        if key(name) in (key(judge), key(column), key(column.partition(":")[2])):
            text = str(given).strip()
            value = number(text.removeprefix("<").removeprefix(">="))
            if value is None:
                raise InputError(f"A threshold is a number, as in 0.5 or <0.5, not {quoted(text)}.")
            return Threshold(value, text.startswith("<"))
    return None
