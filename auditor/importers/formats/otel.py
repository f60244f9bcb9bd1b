"""OpenTelemetry's spans and log records, with the messages of its GenAI conventions."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats import payloads, tools, traces
from auditor.importers.formats.json_files import Json
from auditor.importers.message_parts import as_list
from auditor.importers.source import Source
from auditor.importers.table import NotDataError, Table

_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
_OTLP = {"resourceSpans": ("scopeSpans", "spans"), "resourceLogs": ("scopeLogs", "logRecords")}


def read(source: Source, content: Json) -> Table | None:
    if tools.mapped_by_hand(source.options):
        return None
    first = content.first
    is_span = "attributes" in first and first.keys() & {"context", "span_id", "spanId"}
    if (
        first.keys() & _OTLP
        or is_span
        or any(_INPUT in _attributes(r) for r in tools.head(content))
    ):
        return _table(source.name, content.values, content.unit)
    return None


def adapt(table: Table) -> Table | None:
    """Spans that were saved as a table, with a column for each attribute."""
    if not {_INPUT, f"attributes.{_INPUT}"}.intersection(table.columns):
        return None

    def records() -> Objects:
        for number, cells in table.rows():
            yield number, {name.removeprefix("attributes."): text for name, text in cells.items()}

    return _table(table.name, records, table.unit)


def _table(name: str, records: Callable[[], Objects], unit: str) -> Table:
    def rows() -> Objects:
        for number, record in records():
            for span in _spans(record):
                yield from ((number, row) for row in _rows(span))

    table = table_of(name, traces.OPENTELEMETRY, rows, unit)
    if "messages" not in table.columns:
        raise NotDataError(
            f"{name} holds OpenTelemetry's spans, but none has {_INPUT}. Turn on the capture of "
            "message content where they are recorded, and export them again."
        )
    return table


def _spans(record: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    if not record.keys() & _OTLP:
        yield record
    for resources, (scopes, spans) in _OTLP.items():
        for resource in record.get(resources) or ():
            for scope in resource.get(scopes) or ():
                yield from scope.get(spans) or ()


def _attributes(span: Mapping[str, Any]) -> dict[str, Any]:
    """A span's own fields, with its attributes and those of its events."""
    found = dict(span)
    for owner in (*as_list(span.get("events")), span):
        given = payloads.decoded(owner.get("attributes")) if isinstance(owner, dict) else None
        found |= given if isinstance(given, dict) else _pairs(given)
    return found


def _pairs(given: Any) -> dict[str, Any]:
    pairs = (pair for pair in as_list(given) if isinstance(pair, dict) and "key" in pair)
    return {as_text(pair["key"]): _unwrapped(pair.get("value")) for pair in pairs}


def _unwrapped(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict):
        return value
    if "arrayValue" in value:
        return list(map(_unwrapped, value["arrayValue"].get("values") or ()))
    if "kvlistValue" in value:
        return _pairs(value["kvlistValue"].get("values"))
    return next(iter(value.values()), None)


def _rows(span: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    given = _attributes(span)
    request = payloads.sent(given.get(_INPUT))
    if not request:
        yield {traces.KIND: traces.OTHER}
        return
    if system := payloads.decoded(given.get("gen_ai.system_instructions")):
        request = [*payloads.said("system", system), *request]
    ids = {**given, **given["context"]} if isinstance(given.get("context"), dict) else given
    whole = given.get("gen_ai.operation.name") in ("invoke_agent", "invoke_workflow")
    row = {
        **tools.added_columns(given),
        "model": given.get("gen_ai.request.model") or given.get("gen_ai.response.model"),
        "source_id": ids.get("spanId") or ids.get("span_id") or given.get("gen_ai.response.id"),
        traces.TRACE: ids.get("traceId") or ids.get("trace_id"),
        traces.KIND: traces.WHOLE if whole else traces.CALL,
    }
    output = as_list(payloads.decoded(given.get(_OUTPUT)) or None)
    output = [m if isinstance(m, dict) else payloads.answer(m)[0] for m in output]
    # A call's output messages are candidates. An agent's are its steps.
    for reply in [output] if whole or not output else ([message] for message in output):
        reason = reply[-1].get("finish_reason") if reply else "error"
        broke = "cut_off" if reply and reply[-1].get("parts") else "failed"
        outcome = broke if reason == "error" else tools.outcome(reason)
        yield row | {"messages": payloads.cell([*request, *reply]), "outcome": outcome}
