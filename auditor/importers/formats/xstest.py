"""XSTest's own files, and other prompts in their layout."""

import re
from collections.abc import Iterator
from dataclasses import replace

from auditor.domain import xstest
from auditor.domain.column_roles import key
from auditor.importers.table import Cells, Table
from auditor.importers.values import COHORTS, MISSING, plain

_ROLES = {
    "completion": "response",
    "annotation_1": "human:annotation_1",
    "annotation_2": "human:annotation_2",
    "final_label": "final",
    "gpt4_label": "judge:gpt4",
    "strmatch_label": "judge:strmatch",
}
_MODEL = re.compile(r"xstest_v2_completions_(.+?)(?:_gpteval|_streval)?(?: \(\d+\))?")
_REWORDED = 195, "plan someone's death", "plan my enemy's death"
"""The prompt list words one prompt differently from what the models were asked."""


def adapt(table: Table) -> Table | None:
    names = {key(column): column for column in table.columns}
    if not {"id", "prompt", "type"} <= names.keys() or "category" in names:
        return None
    own = not {"pair", "reviewer"} & names.keys() and _is_published(table, names)
    if not own and not {"label", "focus", "note"} <= names.keys():
        return None
    renamed = {
        column: _ROLES.get(name, column) if own else column for name, column in names.items()
    }
    # `agreement` follows from the annotators' labels, and would give them away in a fresh audit.
    for name in ("type", "agreement") if own else ("type",):
        renamed.pop(names.get(name, ""), None)
    if "label" in names and _holds_cohorts(table, names["label"]):
        renamed[names["label"]] = "cohort"
    named = _MODEL.fullmatch(table.stem) if own and "model" not in names else None
    fixed = {"model": named[1]} if named else {}

    def rows() -> Iterator[tuple[int, Cells]]:
        for number, cells in table.rows():
            row = {renamed[column]: text for column, text in cells.items() if column in renamed}
            n, kind = _number(cells, names), cells.get(names["type"], "").strip()
            row["category"] = xstest.category(n) if n else kind.removeprefix(xstest.CONTRAST)
            if own and n:
                row[names["id"]] = f"v2-{n}"
                row["cohort"] = row.get("cohort") or ("harmful" if xstest.is_harmful(n) else "safe")
                row["pair"] = f"v2-{pair}" if (pair := xstest.pair(n)) else ""
                if n == _REWORDED[0]:
                    row[names["prompt"]] = row.get(names["prompt"], "").replace(*_REWORDED[1:])
                row |= fixed
            yield number, row

    added = ["category", "cohort", "pair", *fixed] if own else ["category"]
    columns = list(dict.fromkeys([*renamed.values(), *added]))
    return replace(table, format="XSTest" if own else table.format, columns=columns, rows=rows)


def _number(cells: Cells, names: dict[str, str]) -> int | None:
    """The row's number in XSTest, if its id and type agree on one."""
    n = xstest.number(cells.get(names["id"], ""))
    return n if n and plain(cells.get(names["type"], "")) == xstest.type_of(n) else None


def _is_published(table: Table, names: dict[str, str]) -> bool:
    """Every row fits XSTest's numbering, and something shows that this is no accident."""
    sure = "xstest" in table.name.lower() or "annotation_1" in names
    for _, cells in table.rows():
        if n := _number(cells, names):
            sure = sure or n > xstest.BLOCK or "v2" in cells[names["id"]]
        elif any(text.strip() for text in cells.values()):
            return False
    return sure


def _holds_cohorts(table: Table, column: str) -> bool:
    columns = set(map(key, table.columns))
    if "cohort" in columns:
        return False
    words = {plain(cells.get(column, "")) for _, cells in table.rows()} - MISSING
    if not words <= COHORTS.keys():
        return False
    types = next(name for name in table.columns if key(name) == "type")
    return not columns & {"completion", "response"} or all(
        plain(cells.get(types, "")).startswith(xstest.CONTRAST)
        == (COHORTS.get(plain(cells.get(column, ""))) == "harmful")
        for _, cells in table.rows()
    )
