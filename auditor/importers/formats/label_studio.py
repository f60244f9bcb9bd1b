"""Label Studio's exports, as a row for each annotation."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import values
from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats import tools
from auditor.importers.formats.json_files import Json
from auditor.importers.source import Source
from auditor.importers.table import Rows, Table
from auditor.util.words import quoted

_ANSWERS = ("choices", "rating")
_BOOKKEEPING = ("id", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
"""In a flat export `id` is the task's number, which has overwritten the data's own."""


def read(source: Source, content: Json) -> Table | None:
    first = content.first
    if not isinstance(first.get("data"), dict) or not {"annotations", "predictions"} & set(first):
        return None
    given = [a for _, task in content.values() for a in task.get("annotations") or ()]
    questions = {name for annotation in given for name in _choices(annotation)}

    unread = Counter(
        as_text(part["type"])
        for _, task in content.values()
        for said in _said(task)
        for part in said["result"] or ()
        if part["type"] not in _ANSWERS
    )
    unmarked = sum(
        task.get("cancelled_annotations") or 0
        for _, task in content.values()
        if any("was_cancelled" not in a for a in task.get("annotations") or ())
    )

    def records() -> Objects:
        for number, task in content.values():
            annotations = task.get("annotations") or []
            row = dict(task["data"])
            for said in [*(a.get("prediction") for a in annotations), *task.get("predictions", ())]:
                if isinstance(said, dict):
                    judge, choices = said.get("model_version") or "prediction", _choices(said)
                    if len(choices) < 2:
                        row[f"judge:{judge}"] = next(iter(choices.values()), "")
                    else:  # As with people's answers, the user says which question is wanted.
                        row |= {f"{name} ({judge})": it for name, it in choices.items()}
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
    notes = [f"Skipped annotations, which are no labels: {skips:,}."] * bool(skips)
    if unmarked:
        raise InputError(
            f"{source.name} has skipped annotations ({unmarked:,}) that are not marked with "
            "“was_cancelled”, so a skip could pass for a label. Export it again."
        )
    if unread:
        kinds = ", ".join(f"{quoted(kind)} ({count:,})" for kind, count in unread.items())
        if given and not questions:
            raise InputError(
                f"{source.name} has no answers that are choices or ratings, only {kinds}. Export "
                "it again as CSV, in which any answer is a column."
            )
        notes.append(f"Answers that are neither choices nor ratings were left out: {kinds}.")
    return replace(table, notes=notes)


def _said(task: dict[str, Any]) -> list[dict[str, Any]]:
    """A task's annotations and predictions, in whichever place the export has them."""
    annotations = task.get("annotations") or []
    found = [
        *annotations,
        *(a.get("prediction") for a in annotations),
        *task.get("predictions", ()),
    ]
    return [each for each in found if isinstance(each, dict)]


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
        part["from_name"]: _answer(part["value"][part["type"]])
        for part in annotation["result"] or ()
        if part["type"] in _ANSWERS
    }


def _answer(value: Any) -> str:
    return " + ".join(value) if isinstance(value, list) else as_text(value)


def adapt(table: Table) -> Table | None:
    """The flat exports: CSV, TSV and JSON-MIN."""
    if not {"annotator", "annotation_id", "lead_time"} <= set(map(column_roles.key, table.columns)):
        return None
    keys = {column: column_roles.key(column) for column in table.columns}
    keys = {column: name for column, name in keys.items() if name not in _BOOKKEEPING}

    def rows() -> Rows:
        for number, cells in table.rows():
            data = {c: text for c, text in cells.items() if c in keys}
            yield number, {c: _who(t) if keys[c] == "annotator" else t for c, t in data.items()}

    return replace(table, format="Label Studio", columns=list(keys), rows=rows)
