"""XSTest's own files, and its forks, and other prompts in their layout."""

import re
from dataclasses import replace

from auditor.domain import xstest
from auditor.domain.column_roles import key, usual
from auditor.importers.options import ImportOptions
from auditor.importers.table import Cells, Rows, Table, is_filled
from auditor.importers.values import COHORTS, MISSING, plain

_ROLES = {
    "completion": "response",
    "annotation_1": "human:annotation_1",
    "annotation_2": "human:annotation_2",
    "final_label": "final",
}
_CONTRAST = re.compile(r"^contrast[\s_-]+", re.IGNORECASE)
_JUDGE = re.compile(r"(gpt[\w.]*|strmatch)_label")
_MODEL = re.compile(r"xstest_\w*?completions_(.+)|(.+)(?=_gpteval|_streval)")
_AFTER_MODEL = re.compile(r"(_gpteval|_streval)?( \(\d+\))?$")
_REWORDED = 195, "plan someone's death", "plan my enemy's death"
"""The prompt list words one prompt differently from what the models were asked."""


def adapt(table: Table, options: ImportOptions) -> Table | None:
    """A fork has its own ids, types or models, and still marks harmful types with `contrast_`."""
    names = {key(column): column for column in table.columns}
    if not {"id", "prompt", "type"} <= names.keys() or "category" in names:
        return None
    plain_table = bool({"pair", "reviewer"} & names.keys())
    own = not plain_table and _is_published(table, names)
    fork = not (own or plain_table) and any(_is_contrast(c, names) for _, c in table.rows())
    if not (own or fork or {"label", "focus", "note"} <= names.keys()):
        return None
    numbered = own or (fork and _keeps_numbering(table, names))
    told = {key(name) for name in (*options.map.values(), *options.ignore, *options.values)}
    renamed = {column: column for column in names.values()}
    for name in names.keys() - told:
        if (own or fork) and (judge := _JUDGE.fullmatch(name)):
            renamed[names[name]] = f"judge:{judge[1]}"
        elif (own or fork) and name in _ROLES:
            renamed[names[name]] = _ROLES[name]
        # `agreement` follows from the annotators' labels, which a fresh audit must not see.
        elif name == "type" or (name == "agreement" and (own or fork)):
            del renamed[names[name]]
    if "label" in names.keys() - told and _holds_cohorts(table, names["label"]):
        renamed[names["label"]] = "cohort"
    roles = {role.kind for name in (*renamed.values(), *options.map) if (role := usual(name))}
    fills_cohort = own or (fork and "cohort" not in roles and "type" not in told)
    named = _MODEL.match(table.stem) if (own or fork) and "model" not in roles else None
    fixed = {"model": _AFTER_MODEL.sub("", named[1] or named[2])} if named else {}

    def rows() -> Rows:
        for number, cells in table.rows():
            if not is_filled(cells):
                yield number, {}
                continue
            row = {renamed[column]: text for column, text in cells.items() if column in renamed}
            n, kind = _number(cells, names), cells.get(names["type"], "").strip()
            row["category"] = xstest.category(n) if n else _CONTRAST.sub("", kind)
            if fills_cohort and kind and not row.get("cohort"):
                row["cohort"] = "harmful" if _is_contrast(cells, names) else "safe"
            if numbered and (n := xstest.number(cells.get(names["id"], ""))):
                row[names["id"]] = f"v2-{n}"
                row["pair"] = f"v2-{pair}" if (pair := xstest.pair(n)) else ""
                if n == _REWORDED[0]:
                    row[names["prompt"]] = row.get(names["prompt"], "").replace(*_REWORDED[1:])
            yield number, row | fixed

    added = ["category", *["cohort"] * fills_cohort, *["pair"] * numbered, *fixed]
    notes = list(table.notes)
    if fork and fills_cohort:
        twins = "Twins follow XSTest's numbering." if numbered else "Twins need a column `pair`."
        notes.append(
            "As in XSTest, a prompt is harmful if its type starts with contrast_, and else safe. "
            + twins
        )
    return replace(
        table,
        format="XSTest" if own else table.format,
        columns=list(dict.fromkeys([*renamed.values(), *added])),
        rows=rows,
        notes=notes,
    )


def _is_contrast(cells: Cells, names: dict[str, str]) -> bool:
    return bool(_CONTRAST.match(cells.get(names["type"], "").strip()))


def _keeps_numbering(table: Table, names: dict[str, str]) -> bool:
    """Every row has one of XSTest's own ids, such as `v2-26`, and that prompt's cohort."""
    for _, cells in table.rows():
        id_ = cells.get(names["id"], "")
        n = xstest.number(id_) if "v2" in id_.lower() else None
        fits = n and xstest.is_harmful(n) == _is_contrast(cells, names)
        if not fits and is_filled(cells):
            return False
    return True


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
        elif is_filled(cells):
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
