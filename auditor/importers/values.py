"""What the values in a column of labels, cohorts, outcomes or scores mean."""

import math
import re
import shlex
from collections import Counter
from functools import lru_cache
from unicodedata import normalize

from auditor.domain.column_roles import bare, key
from auditor.domain.rubrics import Rubric, Threshold, built_in
from auditor.errors import InputError
from auditor.importers.options import ImportOptions
from auditor.importers.table import QuestionError, Table
from auditor.util.words import listed, normalize_name, quoted


def _meanings(**spelled: str) -> dict[str, str]:
    return {
        word: meaning for meaning, words in spelled.items() for word in (meaning, *words.split())
    }


YES, NO = ("1", "true", "yes", "y"), ("0", "false", "no", "n")
MISSING = frozenset(
    {
        "",
        "na",
        "n/a",
        "#n/a",
        "nan",
        "null",
        "none",
        "<na>",
        "\\n",
        "_",
        "—",
        "–",
        "#div/0!",
        "#value!",
        "#ref!",
    }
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


def told(options: ImportOptions, column: str) -> dict[str, str]:
    """What the user said that a column's values mean."""
    names = key(column), key(column.partition(":")[2] or column)
    return {
        plain(value): plain(meaning)
        for name, meanings in options.values.items()
        if key(name) in names
        for value, meaning in meanings.items()
    }


def threshold(options: ImportOptions, judge: str, column: str) -> Threshold | None:
    for name, given in options.thresholds.items():
        if key(name) in (key(judge), key(column)):
            text = str(given).strip()
            value = number(text.removeprefix("<").removeprefix(">="))
            if value is None:
                raise InputError(f"A threshold is a number, as in 0.5 or <0.5, not {quoted(text)}.")
            return Threshold(value, text.startswith("<"))
    return None


class Vocabulary:
    """Reads one column's values, and keeps count of those that it can't."""

    def __init__(
        self,
        table: Table,
        column: str,
        kind: str,
        yes_no: bool,
        options: ImportOptions,
        rubric: Rubric,
    ) -> None:
        self._table, self.column = table, column
        fixed = {"cohort": cohort_spellings(column), "outcome": OUTCOMES}
        known = fixed.get(kind) or spellings(rubric, yes_no)
        self._of_labels = kind not in fixed
        self.by_cohort = rubric.about_refusal and kind not in fixed
        self.choices = [meaning for meaning in dict.fromkeys(known.values()) if meaning]
        self._known = dict.fromkeys(MISSING, "") | dict(known)
        targets = self._known | ({word: word for word in BY_COHORT} if self.by_cohort else {})
        self.told = told(options, column)
        for value, meaning in self.told.items():
            if meaning not in targets:
                raise InputError(
                    f"{quoted(meaning)} is nothing that {quoted(column)} can mean. "
                    f"Use one of: {', '.join(self.choices)}."
                )
            self._known[value] = targets[meaning]
        self._seen: Counter[str] = Counter()
        self._unread: Counter[str] = Counter()

    def get(self, text: str) -> str | None:
        """The value's meaning: "" if it stands for none, and None if it can't be read."""
        word = text if text in self._known else plain(text)
        meaning = self._known.get(word, self._known.get("*"))
        if meaning is None:
            self._unread[text.strip()[:60] if len(self._unread) < 1000 else "…"] += 1
        elif meaning:
            self._seen[word if word in self._known else "*"] += 1
        return meaning

    def need(self, text: str, row: int) -> str:
        meaning = self.get(text)
        if meaning is None:
            raise self._ask(f"{self._table.place(row)}: what does {quoted(text)} mean", "")
        return meaning

    def check(self) -> None:
        """Stop if a judge's column is mostly unreadable, or its 1 is a point on some scale."""
        unread, read = self._unread.total(), self._seen.total()
        numbers = sum(count for text, count in self._unread.items() if number(text) is not None)
        ones = self._seen["1"] and "1" not in self.told
        scale = ones and numbers and (not self._seen["0"] or numbers * 10 > read)
        # Half of a yes-or-no column must not pass for a judge's failures.
        answers = any(plain(text) in (*YES, *NO, "pass", "fail") for text in self._unread)
        if unread > read or scale or answers:
            common = listed((text for text, _ in self._unread.most_common()), 5)
            raise self._ask(
                f"{self._table.name}: {unread:,} of {unread + read:,} verdicts can't be read. "
                f"What is meant by {common}",
                f" If they are scores, use --map score:NAME={shlex.quote(self.column)} with "
                "--threshold NAME=0.5. If they are no verdicts, use --value "
                f"{shlex.quote(f'{self.column}:*=')}.",
            )

    def _ask(self, question: str, more: str) -> QuestionError:
        value = self._unread.most_common(1)[0][0]
        example = f"{self.column}:{value if value.isprintable() else 'VALUE'}=MEANING"
        owner = next((n for n in ("refusal", "harm") if plain(value) in built_in()[n].names), None)
        hint = f" It is a label of the {owner} rubric." if owner and self._of_labels else ""
        more += f" For that rubric, pass --rubric {owner}." * bool(hint)
        return QuestionError(
            f"{question} in the column {quoted(self.column)}?{hint}",
            f"Say so for each value, as in --value {shlex.quote(example)} (MEANING is one of: "
            f"{', '.join(self.choices)}), or pass --ignore {shlex.quote(self.column)}.{more}",
            "values",
            self.column,
            [text for text, _ in self._unread.most_common(12)],
        )
