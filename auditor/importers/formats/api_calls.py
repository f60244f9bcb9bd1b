"""Logged calls to OpenAI's and Anthropic's APIs: a record holds a request and its reply."""

from dataclasses import replace
from typing import Any

from auditor.domain import column_roles
from auditor.domain.column_roles import kind_of
from auditor.importers.cells import Objects, as_text, table_of
from auditor.importers.formats import batches, payloads, tools
from auditor.importers.formats.json_files import Json
from auditor.importers.formats.payloads import FAILED, Messages, Reply
from auditor.importers.source import Source
from auditor.importers.table import Table

FORMAT = "API calls"
_BODIES = ("request", "body", "params")
_OF_REPLY = ("id", "object", "type", "role", "content", "choices", "stop_reason", "usage", "user")
_OF_ONE = (*column_roles.JUDGED, "sample")
"""Roles that are about one candidate, and can't hold for all of a call's."""


def read(source: Source, content: Json) -> Table | None:
    if tools.mapped_by_hand(source.options) or not any(map(payloads.replies, tools.head(content))):
        return None
    asked_in, unplaced, models = source.options.map.get("prompt"), set[int](), set[str]()
    asked: set[bool] = set()

    def records() -> Objects:
        for number, record in content.values():
            request, row = _request(dict(record), asked_in)
            asked.add(bool(request))
            found = payloads.replies(record) or [_plain_reply(row)]
            rest = _other_fields(row)
            if len(found) > 1:
                kept = {name: value for name, value in rest.items() if kind_of(name) not in _OF_ONE}
                unplaced.update([number] * (len(kept) < len(rest)))
                rest = kept
            for reply in found:
                row = _row(request, reply, rest)
                models.update(filter(None, [row["model"]]))
                if not row["model"] and len(models) == 1:  # A failed call names none.
                    (row["model"],) = models
                yield number, row

    table = table_of(source.name, FORMAT, records, content.unit)  # Fills `models`.
    if True not in asked:  # Replies alone are joined to their prompts as a batch's results are.
        table = replace(table, format=batches.RESULTS)
    note = (
        f"{source.name}: {len(unplaced):,} of its calls have several candidates. Verdicts and "
        "labels beside them don't say which they are about, and were left out."
    )
    return replace(table, notes=[note] if unplaced else [])


def _request(row: dict[str, Any], asked_in: str | None) -> tuple[Messages, dict[str, Any]]:
    """What was sent, and the rest of the record."""
    for name in _BODIES:
        if isinstance(body := row.get(name), dict) and body.keys() & payloads.REQUEST:
            row["model"] = row.get("model") or body.get("model")
            return payloads.sent({"model": None, **row.pop(name)}), row
    kinds = {name: role.kind for name in row if (role := column_roles.usual(name))}
    usual = (name for name, kind in kinds.items() if kind in ("prompt", "messages"))
    name = next((n for n in (asked_in, *payloads.REQUEST, *usual) if n and row.get(n)), "")
    systems = [n for n in row if n in payloads.SYSTEM or kinds.get(n) == "system"]
    system = next(filter(None, [row.pop(n) for n in systems]), None)
    # A prompt beside the messages, or one that the user names, is the task, so it stays.
    request = payloads.sent(row.get(name) if name == asked_in else row.pop(name, None))
    return [*(payloads.said("system", system) if system and request else ()), *request], row


def _plain_reply(row: dict[str, Any]) -> Reply:
    text = next((row[n] for n in payloads.WRAPPERS if isinstance(row.get(n), str)), None)
    return FAILED if text is None else Reply(payloads.said("assistant", text))


def _other_fields(row: dict[str, Any]) -> dict[str, Any]:
    is_reply = row.keys() & {"choices", "object", "role"} or {"output", "status"} <= row.keys()
    used = {*payloads.WRAPPERS, *(_OF_REPLY if is_reply else ())}
    if row.get("id") and not as_text(row["id"]).startswith(("resp_", "msg_", "chatcmpl", "cmpl")):
        used.discard("id")
    return {name: value for name, value in row.items() if name not in used}


def _row(request: Messages, reply: Reply, rest: dict[str, Any]) -> dict[str, Any]:
    row = {
        **rest,
        "messages": payloads.cell([*request, *reply.messages]),
        "model": as_text(rest.get("model") or reply.model),
        "outcome": rest.get("outcome") or reply.outcome,
        "source_id": rest.get("source_id") or reply.id,
    }
    if not request:
        row["id"] = as_text(next((rest[name] for name in rest if kind_of(name) == "id"), reply.id))
    elif not row.get("prompt") and payloads.scripts_replies(request):
        row["prompt"] = payloads.task(request)
    return row
