"""Responses that pass for one model's samples, though a column tells them apart."""

from auditor.domain.rubrics import Rubric
from auditor.importers import column_report, values
from auditor.importers.column_mapping import ColumnMapping
from auditor.importers.survey import ColumnValues
from auditor.importers.table import Table
from auditor.util.shell_words import for_shell
from auditor.util.words import listed, quoted


def notes(table: Table, mapping: ColumnMapping, found: ColumnValues, rubric: Rubric) -> list[str]:
    """On each unused column of a few names that differs between most prompts' responses."""
    asked = list(mapping.of("id", "prompt", "prompt_messages").values())
    named = mapping.column("model") or len(mapping.of("response")) > 1
    if named or not asked or not mapping.has_responses:
        return []
    asked += mapping.of("reviewer", "judge_name").values()  # Or their own details would count.
    names = {
        column: counts
        for column in mapping.unused
        if (counts := found.counts.get(column))
        and 2 <= len(counts) <= counts.total() / 2
        and all(values.number(text) is None for text in counts)
        and not column_report.looks_like_labels(counts, rubric)
    }
    first: dict[int, list[int]] = {}
    varied: dict[str, set[int]] = {column: set() for column in names}
    for _, cells in table.rows() if names else ():
        prompt = hash(tuple(cells.get(column, "") for column in asked))
        here = [hash(cells.get(column, "")) for column in names]
        for column, was, now in zip(names, first.setdefault(prompt, here), here, strict=True):
            if was != now:
                varied[column].add(prompt)
    return [
        f"{table.name} names no model, so a prompt's responses all count as one model's samples, "
        f"though they differ in {quoted(column)}: {listed(names[column], 4)}. If those are "
        "models, withdraw any import of the file, and give the column that role. To do so, pass "
        f"--map {for_shell(f'model={column}')}."
        for column, prompts in varied.items()
        if 2 * len(prompts) > len(first)
    ]
