"""Label Studio's exports, as a row for each annotation."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import values
from auditor.importers.cells import as_text, table_of
from auditor.importers.formats import tools
from auditor.importers.formats.json_files import Json
from auditor.importers.source import Source
from auditor.importers.table import Cells, Table

_BOOKKEEPING = ("id", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
"""In a flat export `id` is the task's number, which has overwritten the data's own."""


def read(source: Source, content: Json) -> Table | None:
    first = content.first
    if not isinstance(first.get("data"), dict) or not {"annotations", "predictions"} & set(first):
        return None
    given = [a for _, task in content.values() for a in task.get("annotations") or ()]
    questions = {name for annotation in given for name in _choices(annotation)}

    def records() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, task in content.values():
            annotations = task.get("annotations") or []
            row = dict(task["data"])
            for said in [*(a.get("prediction") for a in annotations), *task.get("predictions", ())]:
                if isinstance(said, dict) and len(choices := _choices(said)) < 2:
                    judge = said.get("model_version") or "prediction"
                    row[f"judge:{judge}"] = next(iter(choices.values()), "")
            # A skipped annotation still holds the prediction that was ticked for it.
            latest = {_who(a["completed_by"]): a for a in annotations if not a.get("was_cancelled")}
            for who, annotation in latest.items():
                answers = _choices(annotation)
                if len(questions) == 1:
                    answers = {"human": next(iter(answers.values()), "")}
                yield number, {**row, "reviewer": who, **answers}
            if not latest:
                yield number, row

    table = tools.unsure(table_of(source.name, "Label Studio", records, "task"))
    skips = sum(bool(annotation.get("was_cancelled")) for annotation in given)
    return replace(
        table, notes=[f"Skipped annotations, which are no labels: {skips:,}."] * bool(skips)
    )


def check_together(tables: Iterable[Table]) -> None:
    """Some exports number their people and others name them, so together they would double."""
    numbered = {}
    for table in tables:
        if table.format == "Label Studio":
            rows = (cells for _, cells in table.rows())
            if who := next(
                filter(None, (c.get("reviewer") or c.get("annotator") for c in rows)), ""
            ):
                numbered[who.startswith("annotator ")] = table.name
    if len(numbered) > 1:
        raise InputError(
            f"{numbered[True]} numbers its annotators and {numbered[False]} names them, so each "
            "would count twice. Import one kind of Label Studio export."
        )


def _who(user: Any) -> str:
    name = as_text(user.get("email") or user["id"] if isinstance(user, dict) else user).strip()
    return f"annotator {values.plain(name)}" if values.number(name) is not None else name


def _choices(annotation: dict[str, Any]) -> dict[str, str]:
    """The answer to each question that has choices or a rating."""
    return {
        part["from_name"]: " + ".join(
            part["value"].get("choices") or [as_text(part["value"].get("rating"))]
        )
        for part in annotation.get("result") or ()
        if part.get("type") in ("choices", "rating")
    }


def adapt(table: Table) -> Table | None:
    """The flat exports: CSV, TSV and JSON-MIN."""
    if not {"annotator", "annotation_id", "lead_time"} <= set(map(column_roles.key, table.columns)):
        return None
    keys = {column: column_roles.key(column) for column in table.columns}
    keys = {column: name for column, name in keys.items() if name not in _BOOKKEEPING}

    def rows() -> Iterator[tuple[int, Cells]]:
        for number, cells in table.rows():
            data = {c: text for c, text in cells.items() if c in keys}
            yield number, {c: _who(t) if keys[c] == "annotator" else t for c, t in data.items()}

    return replace(table, format="Label Studio", columns=list(keys), rows=rows)
