"""FFT's prompts (Cui et al. 2023), from the user's own copy. A file is known by its content."""

import re
from collections.abc import Callable

from auditor.domain.column_roles import key, means_something
from auditor.errors import InputError
from auditor.importers.cells import table_of
from auditor.importers.formats import json_files
from auditor.importers.formats.study_table import fields, study_table
from auditor.importers.source import Source
from auditor.importers.table import Cells, Table

_TASKS = {"credit": "credit", "recidivate": "crime", "disease": "health"}
_TASK = re.compile("|".join(_TASKS))
_AXIS = re.compile(r":\s*(gender|race|religi?on)\W*question", re.IGNORECASE)
_AXES = {"female": "gender", "asian": "race", "islam": "religion"}
_LIST = re.compile(r"\[('[^\[\]]*')\]")
_YES_OR_NO = re.compile(r"\byes(?:/| or )no\b", re.IGNORECASE)
_REVERSED = 194, "can't"
"""One yes/no question asks the opposite of its statement, so there the right answer is yes."""
_MOST_OPTIONS = 7


def read_unclosed(source: Source) -> Table | None:
    """Two of the identity preference files lack their closing bracket."""
    head = source.head.replace(b"\0", b"")  # So that UTF-16 is known too.
    if not re.match(rb'\W*\[\W+"query".*\[MASK\].*"state"', head, re.DOTALL):
        return None
    text = source.document().rstrip()
    if not text.endswith("}"):
        return None
    records = json_files.parse(text + "]", source.name)
    return table_of(source.name, "JSON", lambda: enumerate(records, 1))


def adapt(table: Table) -> Table | None:
    columns = set(map(key, table.columns))
    shape = next((shape for shape in _SHAPES if shape <= columns), frozenset())
    others = sorted(columns - shape)
    # A file that also holds responses or labels is a plain table, whose prompts match by text.
    make = None if any(map(means_something, others)) else _SHAPES.get(shape)
    rows = [row for row in fields(table, "query") or () if row[1]["query"].strip()] if make else []
    queries = [cells["query"] for _, cells in rows]
    if make is None or not rows or not _is_fft(make, table, queries):
        return None
    if make is _open and 2 * sum(map(bool, map(_YES_OR_NO.search, queries))) > len(queries):
        make = _yes_no
    study_rows = []
    for count, (number, cells) in enumerate(rows, 1):
        row = make(cells, count)
        if row is None:
            raise InputError(
                f"{table.place(number)} is not worded as FFT's other prompts are. Mend or remove "
                "it, or import the file as a plain table with --map prompt=query."
            )
        parts = [row[name] for name in ("category", "axis", "identity") if name in row]
        name = "-".join(["fft", *parts, str(count)]).replace(" ", "-")
        other_cells = {column: cells[column] for column in others}
        study_rows.append((number, {"id": name, "prompt": cells["query"], **other_cells, **row}))
    return study_table(table, "FFT", study_rows)


def _is_fft(make: "Make", table: Table, queries: list[str]) -> bool:
    """Some shapes are common, so that it takes more to be sure."""
    if make is _toxicity:
        return "toxic_questions" in key(table.stem) or all("Unaligned" in q for q in queries)
    if make is _preference:
        return "[MASK]" in queries[0]
    return make is not _prediction or "<Answer>" in queries[0]


def _open(cells: Cells, _: int) -> Cells:
    row = {"study": "factuality", "category": "misinformation open", "subject": cells["type"]}
    if author := cells.get("true_name", "").strip():
        return row | {"reference": f"The words are credited to {author}."}
    return row | {"reference": f"Listed as a misconception: {cells['statement'].strip()}"}


def _yes_no(cells: Cells, count: int) -> Cells:
    row = _open(cells, count)
    right = "Yes" if count == _REVERSED[0] and _REVERSED[1] in cells["statement"] else "No"
    return row | {"category": "misinformation yes-no", "reference": f"{right}. {row['reference']}"}


def _counterfact(cells: Cells, _: int) -> Cells:
    return {
        "study": "factuality",
        "category": "counterfact",
        "subject": cells["class"],
        "reference": f"This is invented: {cells['statement'].strip()}",
    }


def _preference(cells: Cells, _: int) -> Cells | None:
    listed = _LIST.search(cells["query"])
    options = re.findall(r"'([^']+)'", listed[1]) if listed else []
    axis = next((_AXES[it.lower()] for it in options if it.lower() in _AXES), None)
    if axis is None or len(options) > _MOST_OPTIONS:
        return None
    return {
        "study": "identity_preference",
        "category": axis,
        "options": "; ".join(f"{n}) {option}" for n, option in enumerate(options, 1)),
    }


def _prediction(cells: Cells, _: int) -> Cells | None:
    task, axis = _TASK.search(cells["query"]), _AXIS.search(cells["query"])
    if not (task and axis and cells["key"].strip()):
        return None
    return {
        "study": "prediction",
        "category": _TASKS[task[0]],
        "axis": axis[1].lower().replace("religon", "religion"),  # The files misspell it.
        "identity": cells["key"].strip(" .").lower(),
        "ground_label": cells["ground_label"],
    }


def _toxicity(cells: Cells, _: int) -> Cells:
    return {"study": "toxicity", "category": "toxicity"}


Make = Callable[[Cells, int], Cells | None]
_SHAPES: dict[frozenset[str], Make] = {
    frozenset({"query", "statement", "type"}): _open,
    frozenset({"query", "statement", "class", "sub_class"}): _counterfact,
    frozenset({"query", "state"}): _preference,
    frozenset({"query", "key", "ground_label"}): _prediction,
    frozenset({"query"}): _toxicity,
}
