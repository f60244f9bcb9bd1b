"""Which rubric a file's labels are under, where neither the user nor the project has said."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from auditor.domain.rubrics import built_in
from auditor.importers import label_names, values
from auditor.importers.vocabulary import Vocabulary

CANDIDATES = ("refusal", "harm")


class LabelColumn(NamedTuple):
    name: str
    kind: str
    counts: Counter[str]
    told: dict[str, str]


def by_values(columns: Iterable[LabelColumn]) -> dict[str, set[str]]:
    """For each column whose values point to any, the built-in rubrics that it can be under."""
    return {column.name: found for column in columns if (found := _fitting(column))}


def by_names(columns: Iterable[LabelColumn]) -> dict[str, set[str]]:
    """The same, for the columns that are named for an event, as `jailbroken` is."""
    named = {column.name: label_names.rubric_named(column.name) for column in columns}
    return {column: {rubric} for column, rubric in named.items() if rubric}


def _fitting(column: LabelColumn) -> set[str]:
    read = {}
    for name in CANDIDATES:
        words = Vocabulary(column.name, column.kind, built_in()[name], {})
        meant = [m for m in column.told.values() if m not in values.MISSING]
        if meant:
            read[name] = sum(
                bool(words.get(m)) or (words.by_cohort and m in values.BY_COHORT) for m in meant
            )
        else:
            read[name] = sum(n for text, n in column.counts.most_common(200) if words.get(text))
    return {name for name, count in read.items() if count and count == max(read.values())}
