"""Unused columns that are named for a model and hold labels: that model's verdicts as a judge."""

import re
from collections import Counter

from auditor.domain.column_roles import DERIVED, Role, key
from auditor.domain.rubrics import Rubric
from auditor.importers import column_report
from auditor.importers.column_mapping import ColumnMapping
from auditor.importers.formats.study_table import studies_in
from auditor.importers.survey import ColumnValues
from auditor.importers.table import Table
from auditor.importers.vocabulary import Vocabulary
from auditor.util.words import listed

_MODEL = re.compile(
    r"guard|moderation|shieldgemma|(claude|deepseek|gemini|gemma|gpt|grok|llama|mi[sx]tral|qwen).*\d"
)
"""A family's name needs its version, since Claude and Gemma are people's names too."""
_SOMETHING_ELSE = re.compile(r"human|annot|rater|review|gold|label|prompt|input")
"""With such a word, a column may hold what people said, or be about the prompt."""


def candidates(
    table: Table, mapping: ColumnMapping, found: ColumnValues
) -> dict[str, Counter[str]]:
    """Those with such a name, and their values. Only where a row is one response: in another
    layout, the model in the name may be the one that was judged."""
    one_response = mapping.has_responses and len(mapping.of("response")) < 2
    exported = DERIVED.intersection(table.columns) or studies_in(table)
    if exported or mapping.row_per_rating or not one_response:
        return {}
    taken = {role.name for role in mapping.of("judge", "score")}
    return {
        column: found.counts[column]
        for column in mapping.unused
        if column in found.counts and column not in taken
        if _MODEL.search(key(column)) and not _SOMETHING_ELSE.search(key(column))
    }


def adopt(table: Table, mapping: ColumnMapping, found: ColumnValues, rubric: Rubric) -> None:
    """Make a judge of each candidate that can be read under the rubric without a question."""
    judges = []
    for column, counts in candidates(table, mapping, found).items():
        words = Vocabulary(column, "judge", rubric, {})
        if (
            rubric.subject == "response"
            and column_report.spells_labels(counts, [rubric])
            and not words.open_values(counts, words.has_event(counts))
        ):
            del mapping.columns[Role("other", column)]
            mapping.unused.remove(column)
            mapping.columns[Role("judge", column)] = column
            mapping.guessed.add(column)
            judges.append(column)
    if judges:
        mapping.notes.append(
            f"Read as judges' verdicts, since they are named for models: {listed(judges, 20)}. "
            "If one is something else, give it a role with --map, or leave it out with --ignore."
        )
