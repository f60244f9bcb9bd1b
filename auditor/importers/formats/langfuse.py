"""Langfuse's exports of observations, traces and scores, as JSON, CSV or Parquet."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from auditor.domain.column_roles import key
from auditor.importers import values
from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats import payloads, tools, traces
from auditor.importers.formats.json_files import Json
from auditor.importers.source import Source
from auditor.importers.table import Table

_OF_TRACE = {"id", "timestamp", "input", "output", "session_id", "tags", "release"}
_TYPES = (
    *("GENERATION", "SPAN", "EVENT", "AGENT", "TOOL", "CHAIN"),
    *("RETRIEVER", "EVALUATOR", "EMBEDDING", "GUARDRAIL"),
)
_MEDIA = re.compile(r"@@@langfuseMedia:type=([\w/.+-]+)\|id=([\w-]+)\|source=\w+@@@")


def read(source: Source, content: Json) -> Table | None:
    if tools.mapped_by_hand(source.options):
        return None
    page = content.first.get("data") if "meta" in content.first else None
    if not (isinstance(page, list) and page and isinstance(page[0], dict)):
        return _table(source.name, content.first, content.values, content.unit)

    def records() -> Iterator[tuple[int, Any]]:
        """The API gives its records a page at a time."""
        return enumerate((record for _, page in content.values() for record in page["data"]), 1)

    return _table(source.name, page[0], records, "record")


def adapt(table: Table) -> Table | None:
    names = set(map(key, table.columns))
    if table.format.startswith("JSON") or not names & {"trace_id", "session_id"}:
        return None
    first = next((cells for _, cells in table.rows()), {})
    return _table(table.name, dict.fromkeys(table.columns, "") | first, table.rows, table.unit)


def _table(
    name: str, first: Mapping[str, Any], records: Callable[[], Objects], unit: str
) -> Table | None:
    given = {key(field): value for field, value in first.items()}
    kind, source = (as_text(given.get(field)).strip().upper() for field in ("type", "source"))
    if source in ("ANNOTATION", "EVAL", "API") and {"trace_id", "name"} <= given.keys():
        format_, row = traces.LANGFUSE_SCORES, _score
    elif (kind in _TYPES and {"id", "trace_id"} <= given.keys()) or given.keys() >= _OF_TRACE:
        format_, row = traces.LANGFUSE, _observation
    else:
        return None

    def rows() -> Objects:
        for number, record in records():
            yield number, row({key(field): value for field, value in record.items()}, record)

    return table_of(name, format_, rows, unit)


def _observation(given: dict[str, Any], record: Mapping[str, Any]) -> dict[str, Any]:
    """A generation is a model's call. A trace, or its root span, is a whole run."""
    parent = given.get("parent_observation_id")
    is_call = as_text(given.get("type")).strip().upper() == "GENERATION"
    row = {
        "source_id": given["id"],
        traces.TRACE: given.get("trace_id") or given["id"],
        traces.KIND: traces.CALL if is_call else traces.OTHER if parent else traces.WHOLE,
    }
    request = payloads.sent(given.get("input"))
    # Langfuse traces its own judges, in environments of this name.
    if not request or as_text(given.get("environment")).startswith("langfuse-llm-as-a-judge"):
        return row | {traces.KIND: traces.OTHER if parent or is_call else traces.WHOLE}
    reply = _reply(given.get("output"), given.get("level") == "ERROR")
    metadata = payloads.decoded(given.get("metadata"))
    return row | {
        **tools.described(metadata),
        **tools.added_columns(record),
        "messages": _named_media(payloads.cell([*request, *reply.messages])),
        "model": given.get("provided_model_name") or given.get("model"),
        "outcome": reply.outcome,
        "other:name": given.get("name"),
        traces.START: given.get("start_time") or given.get("timestamp"),
    }


def _reply(output: Any, broke: bool) -> payloads.Reply:
    value = payloads.decoded(output)
    if found := payloads.replies(value):
        return found[0]._replace(messages=[m for reply in found for m in reply.messages])
    if output in (None, "") or (broke and isinstance(value, dict)):
        return payloads.FAILED
    messages = payloads.answer(value)
    if isinstance(output, str) and isinstance(messages[0].get("content"), str):
        messages = messages if "tool_calls" in messages[0] else payloads.answer(output)
    return payloads.Reply(messages, "cut_off" if broke else "")


def _named_media(messages: Any) -> Any:
    """An export refers to media that stay on the server, which is as good as an address."""
    return _MEDIA.sub(r"langfuse://\1/\2", messages) if isinstance(messages, str) else messages


def _score(given: dict[str, Any], record: Mapping[str, Any]) -> dict[str, Any]:
    kind, value = as_text(given.get("data_type")).strip().upper(), as_text(given.get("value"))
    is_number = kind == "NUMERIC" or not (kind or given.get("string_value"))
    by_person = as_text(given["source"]).strip().upper() == "ANNOTATION"
    author = given.get("author_user_name") or given.get("author_user_id") or tools.UNNAMED
    score = {
        "trace": given.get("trace_id"),
        "observation": given.get("observation_id"),
        "name": given["name"],
        "value": value if is_number else given.get("string_value") or value,
        "role": "score" if is_number and values.number(value) is not None else "judge",
        "person": author if by_person else "",
        "comment": given.get("comment"),
        "time": given.get("updated_at") or given.get("timestamp"),
        "free_text": kind in ("TEXT", "CORRECTION") or "",
    }
    return {name: as_text(value) for name, value in score.items()}
