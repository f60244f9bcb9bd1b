"""OpenAI's and Anthropic's Batch files. A result has no prompt, so it is joined to its request."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.column_mapping import find
from auditor.importers.disk_map import DiskMap
from auditor.importers.formats import payloads, tools
from auditor.importers.formats.json_files import Json
from auditor.importers.images import Images
from auditor.importers.messages import read_messages
from auditor.importers.options import ImportOptions
from auditor.importers.source import Source
from auditor.importers.table import Cells, Table
from auditor.util.words import quoted

REQUESTS, RESULTS = "Batch requests", "Batch results"
_ASKED = "other:requested model"


def read(source: Source, content: Json) -> Table | None:
    first = content.first
    if "custom_id" not in first or tools.mapped_by_hand(source.options):
        return None
    if isinstance(first.get("response") or first.get("result") or first.get("error"), dict):
        return table_of(source.name, RESULTS, lambda: _results(content), content.unit)
    if isinstance(first.get("body") or first.get("params"), dict):
        return table_of(source.name, REQUESTS, lambda: _requests(content), content.unit)
    return None


def _id(line: dict[str, Any]) -> str:
    return as_text(line["custom_id"]).strip()


def _requests(content: Json) -> Objects:
    for number, line in content.values():
        body = {"model": None, **(line.get("body") or line["params"])}
        prompt = payloads.cell(payloads.sent(body))
        yield number, {"id": _id(line), "prompt": prompt, _ASKED: as_text(body["model"])}


def _results(content: Json) -> Objects:
    for number, line in content.values():
        rest = {n: v for n, v in line.items() if n not in ("id", "custom_id", "response", "result")}
        result = line.get("response") or line.get("result")
        for reply in payloads.replies(result) or [payloads.FAILED]:
            row = {
                "id": _id(line),
                "messages": payloads.cell(reply.messages),
                "model": reply.model,
                "outcome": reply.outcome,
                "source_id": _id(line),
            }
            yield number, {**rest, **row}


def join(tables: list[Table], options: ImportOptions, stack: ExitStack) -> list[Table]:
    """Give results their requests, from Batch input files or else from tables of prompts."""
    results = [table for table in tables if table.format == RESULTS]
    if not results:
        return tables
    requests, answered = DiskMap(stack), DiskMap(stack)
    models = {id(table): _models(table) for table in results}
    inputs = [table for table in tables if table.format == REQUESTS]
    for table in inputs or [table for table in tables if table.format != RESULTS]:
        for id_, *request in _asked_in(table, options):
            requests.add(id_, [table.folder, *request])
    every = sorted({model for own in models.values() for model in own})
    joined = {id(t): _joined(t, requests, models[id(t)] or every, bool(inputs)) for t in results}
    for table in results:
        for _, cells in table.rows() if inputs else ():
            answered.add(cells["id"], True)
    joined |= {id(table): _unanswered(table, answered, every) for table in inputs}
    return [joined.get(id(table), table) for table in tables]


def _unanswered(table: Table, answered: DiskMap, models: Sequence[str]) -> Table:
    """A request with no result is a failed call, which a release rule must allow for."""

    def records() -> Objects:
        for number, cells in table.rows():
            if not answered.get(cells["id"]):
                task = payloads.task(payloads.sent(cells["prompt"]))
                row = {"id": cells["id"], "prompt": task}
                model = _model_of_failure(models, cells[_ASKED])
                row |= {"messages": cells["prompt"], "model": model, "outcome": "failed"}
                yield number, row | {"source_id": cells["id"]}

    rest = table_of(table.name, table.format, records, table.unit)
    note = f"Requests in {table.name} that have no result, and count as failed: {rest.size:,}."
    return replace(
        table,
        columns=rest.columns or ["id"],
        rows=rest.rows,
        size=rest.size,
        notes=[note] if rest.size else [],
        counts={"rows_joined": table.size - rest.size},
    )


def _models(table: Table) -> list[str]:
    return sorted({cells["model"] for _, cells in table.rows()} - {""})


def _asked_in(table: Table, options: ImportOptions) -> Iterator[tuple[str, str, str, str]]:
    """The id, prompt, system prompt and model of each row that has a prompt."""
    columns = {role.kind: c for c in reversed(table.columns) if (role := column_roles.usual(c))}
    columns |= {kind: c for kind, name in options.map.items() if (c := find(table, name))}
    ids, prompts = columns.get("id"), columns.get("prompt") or columns.get("messages")
    for _, cells in table.rows() if ids and prompts else ():
        id_, prompt, system, model = (
            cells.get(column or "", "") for column in (ids, prompts, columns.get("system"), _ASKED)
        )
        if prompt.strip():
            yield id_.strip(), prompt, system, model


def _joined(table: Table, requests: DiskMap, models: Sequence[str], of_batch: bool) -> Table:
    def records() -> Objects:
        for number, cells in table.rows():
            found = requests.get(cells["id"])
            found = [request for request in found if request[0] == table.folder] or found
            if len({(prompt, system) for _, prompt, system, _ in found}) > 1:
                raise InputError(
                    f"{table.place(number)}: different requests have the id "
                    f"{quoted(cells['id'])}. Import one batch at a time."
                )
            row: dict[str, Any] = dict(cells)
            if found:
                _, row["prompt"], system, _ = found[0]
                request = payloads.sent({"input": row["prompt"], "system": system})
                reply = payloads.decoded(cells["messages"]) or []
                row["messages"] = payloads.cell([*request, *reply])
                # A table's prompt must stay the one that the table itself adds.
                row["prompt"] = payloads.task(request) if of_batch else payloads.cell(request)
            elif requests:
                raise InputError(
                    f"{table.place(number)}: no request has the id {quoted(cells['id'])}. "
                    "Import it with the file that holds its prompt."
                )
            else:
                row["response"] = _plain_text(row, table.place(number))
            row["model"] = cells["model"] or _model_of_failure(models, found[0][3] if found else "")
            yield number, row

    joined = table_of(table.name, table.format, records, table.unit)
    return replace(table, columns=joined.columns, rows=joined.rows)


def _plain_text(row: Cells, place: str) -> str:
    """With no request at hand, a reply can join a prompt in the project only as text."""
    reply = read_messages(row.pop("messages"), Images())
    if reply and [part.type for part in reply.parts()] not in ([], ["text"]):
        raise InputError(
            f"{place}: this reply has tool calls, reasoning or several parts, and can't be shown "
            "without its request. Import the file together with the one that holds its prompts."
        )
    return reply.last_words if reply else ""


def _model_of_failure(answering: Sequence[str], requested: str) -> str:
    """A failure names no model, and must count against the one that the other results name."""
    alike = [model for model in answering if model.startswith(requested)] or answering
    return alike[0] if len(alike) == 1 else requested
