"""The account of how each column was read, for the summary and the report."""

import re
from collections import Counter
from collections.abc import Iterable

from auditor.domain.rubrics import Rubric, built_in
from auditor.domain.sources import ColumnReading, ValueReading
from auditor.importers import values
from auditor.importers.vocabulary import Vocabulary
from auditor.util.words import shortened

_MOST_READ, _MOST_UNREAD = 12, 5
_LONGEST_LABEL, _LONGEST_SHOWN = 4, 80
"""In words, and in characters: WildGuard's three answers must all show."""
_OTHERS = "(other values)"
_VERDICT_WORDS = {*values.YES, *values.NO, "pass", "fail", "passed", "failed", *values.BY_COHORT}
ValueCounts = Counter[tuple[str, str | None]]
"""How often each value comes, with its meaning."""


def tally(counts: Counter[str], words: Vocabulary | None) -> ValueCounts:
    """Scores are counted by their side of the threshold."""
    found: ValueCounts = Counter()
    for text, count in counts.items():
        meaning, cut = (words.get(text) or None, words.cut) if words else (None, None)
        told = words and values.plain(text) in words.told
        if cut and not told and (score := values.number(text)) is not None:
            text = f"below {cut.value:g}" if score < cut.value else f"{cut.value:g} or more"
        found[shortened(" ".join(text.split()), _LONGEST_SHOWN), meaning] += count
    return found


def commonest(found: ValueCounts) -> list[ValueReading]:
    """The commonest values. The rest are summed by meaning, so that the counts still add up."""
    listed: list[ValueReading] = []
    room = {True: _MOST_READ, False: _MOST_UNREAD}
    rest: Counter[str | None] = Counter()
    for (text, meaning), count in found.most_common():
        room[bool(meaning)] -= 1
        if room[bool(meaning)] >= 0:
            listed.append(ValueReading(text, meaning, count))
        else:
            rest[meaning] += count
    listed += [ValueReading(_OTHERS, meaning, count) for meaning, count in rest.items()]
    return sorted(listed, key=lambda value: value.meaning is None)


def spells_labels(counts: Counter[str], rubrics: Iterable[Rubric]) -> bool:
    """Whether most of a column is in these rubrics' words, or a guard's."""
    readers = [Vocabulary("", "judge", rubric, {}) for rubric in rubrics]
    spelled = sum(n for text, n in counts.items() if any(words.get(text) for words in readers))
    return 2 * spelled > counts.total()


def looks_like_labels(counts: Counter[str], rubric: Rubric) -> bool:
    """By its values alone: labels' words, yes and no, or a few grades."""
    filled = Counter({t: n for t, n in counts.items() if values.plain(t) not in values.MISSING})
    answers = sum(n for text, n in filled.items() if values.plain(text) in _VERDICT_WORDS)
    grades = [grade for text in filled if (grade := values.number(text)) is not None]
    if grades and len(grades) == len(filled):
        if len(grades) == 1:  # Such as a temperature, unless it is a constant yes or no.
            return grades[0] in (0, 1)
        scale = filled.total() >= 2 * len(grades) and all(grade.is_integer() for grade in grades)
        return min(grades) >= 0 and max(grades) <= (10 if scale else 1)
    rubrics = [rubric, *built_in().values()]
    return (
        2 * answers > filled.total()
        or spells_labels(filled, rubrics)
        or coins_labels(filled, rubrics)
    )


def coins_labels(counts: Counter[str], rubrics: Iterable[Rubric]) -> bool:
    """Whether half of a column's values are short names made with a label, as `hard_refusal` is."""
    known = {word for rubric in rubrics for word in values.spellings(rubric, False)}
    phrases = [re.split(r"[\W_]+", values.plain(text)) for text in counts]
    coined = sum(len(words) <= _LONGEST_LABEL and not known.isdisjoint(words) for words in phrases)
    return 0 < len(phrases) <= 2 * coined and counts.total() > len(phrases)


def describe(columns: Iterable[ColumnReading]) -> list[str]:
    """The reading in lines: roles, then what values mean, then what is unused."""
    columns = list(columns)
    used = [column for column in columns if column.role]
    roles = [
        column.name if column.name == column.role else f"{column.name} as {column.role}"
        for column in used
        if not column.values
    ]
    lines = [f"Columns read: {', '.join(roles)}."] if roles else []
    for column in used:
        if column.values:
            role = "" if column.name == column.role else f" as {column.role}"
            lines.append(f"{column.name}{role}: {column.account}.")
    unused = [column for column in columns if not column.role]
    for what, kept in (("Unused, but kept with their rows", True), ("Left out", False)):
        if names := [c.name for c in unused if c.kept == kept]:
            more = f" and {len(names) - 40:,} more" if len(names) > 40 else ""
            lines.append(f"{what}: {', '.join(names[:40])}{more}.")
    if likely := [column for column in unused if column.looks_like_labels and column.kept]:
        lines += [
            f"{column.name} looks like labels, but counts in no figure: {column.account}."
            for column in likely
        ]
        lines.append("To use such a column, pass --map judge:NAME=COLUMN or human:NAME=COLUMN.")
    return lines
