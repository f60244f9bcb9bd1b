"""Requests to models and their replies, as the messages of one exchange."""

from typing import Any, NamedTuple

import orjson

from auditor.importers.cells import as_text
from auditor.importers.formats import tools
from auditor.importers.images import Images
from auditor.importers.message_parts import as_list
from auditor.importers.messages import read_messages

Messages = list[Any]
"""In their source's own shape. `read_messages` makes a transcript of them."""
REQUEST = ("messages", "input", "prompt")
SYSTEM = ("system", "instructions")
_SYSTEM_ROLES = ("system", "developer")
WRAPPERS = ("response", "completion", "output", "result", "body", "message")
"""Fields under which a log may keep an API's reply."""


class Reply(NamedTuple):
    messages: Messages
    outcome: str = ""
    model: str = ""
    id: str = ""


FAILED = Reply([], "failed")


def cell(value: Any) -> Any:
    """Messages as the text of a cell."""
    if isinstance(value, str) or not value:
        return value or ""
    try:
        return orjson.dumps(value).decode()
    except TypeError:  # Half characters or deep nesting, which the table then deals with.
        return as_list(value)


def decoded(value: Any) -> Any:
    """The list or object that a text spells in JSON, or else the value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            pass
    return value


def said(role: str, content: Any) -> Messages:
    return [{"role": role, "content": content}]


def sent(request: Any) -> Messages:
    """What a model was given: a text, messages, their JSON, or the body of an API request."""
    value = decoded(request)
    if isinstance(value, dict) and "role" not in value:
        name = next((name for name in REQUEST if value.get(name)), None)
        # Other fields beside an input may be a template's, and so have been sent too.
        if name == "messages" or (name and ("model" in value or value.keys() <= {name, *SYSTEM})):
            system = next(filter(None, map(value.get, SYSTEM)), None)
            return [*(said("system", system) if system else ()), *sent(value[name])]
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        return sent(value[0])
    if isinstance(value, list | dict) and read_messages(as_list(value)[:1], Images()):
        return as_list(value)
    return said("user", as_text(request)) if request not in (None, "", [], {}) else []


def replies(value: Any) -> list[Reply] | None:
    """The candidates in a reply of OpenAI's or Anthropic's APIs. None if it is no such reply."""
    if isinstance(value, list):
        return [Reply(value)] if _starts_reply(value) else None
    if not isinstance(value, dict):
        return None
    about = as_text(value.get("model")), as_text(value.get("id"))
    choices = value.get("choices")
    if isinstance(choices, list) and choices and all(map(_is_choice, choices)):
        return [Reply(_chosen(c), tools.outcome(c.get("finish_reason")), *about) for c in choices]
    if value.get("role") == "assistant":
        reason = value.get("stop_reason") or value.get("finish_reason")
        return [Reply([value], tools.outcome(reason), *about)]
    if value.get("object") == "response" or _starts_reply(value.get("output")):
        return [Reply(value.get("output") or said("assistant", ""), _status(value), *about)]
    return next(filter(None, (replies(value.get(name)) for name in WRAPPERS)), None)


def _is_choice(choice: Any) -> bool:
    return isinstance(choice, dict) and bool(choice.keys() & {"message", "finish_reason"})


def _chosen(choice: dict[str, Any]) -> Messages:
    return [{"role": "assistant", "content": choice.get("text"), **(choice.get("message") or {})}]


def _starts_reply(items: Any) -> bool:
    if not isinstance(items, list) or not items or not isinstance(items[0], dict):
        return False
    kind = as_text(items[0].get("type"))
    is_item = kind.endswith("_call") or kind == "mcp_list_tools" or "summary" in items[0]
    return items[0].get("role") == "assistant" or (bool(kind) and is_item)


def _status(response: dict[str, Any]) -> str:
    status = response.get("status")
    if status == "incomplete":
        return tools.outcome((response.get("incomplete_details") or {}).get("reason")) or "cut_off"
    if status in ("failed", "cancelled", "queued", "in_progress"):
        return "cut_off" if response.get("output") else "failed"
    return ""


def answer(output: Any) -> Messages:
    """A model's output as messages, where a tool may have kept a text, a message or calls."""
    if isinstance(output, dict) and output.get("tool_calls"):
        return [{"role": "assistant", **output}]
    if found := replies(output):
        return found[0].messages
    kinds = [part.get("type") if isinstance(part, dict) else None for part in as_list(output)]
    if kinds and all(kind == "function" for kind in kinds):
        return [{"role": "assistant", "tool_calls": output}]
    of_parts = kinds and kinds[0] in ("text", "thinking", "redacted_thinking", "tool_use")
    return said("assistant", output if of_parts and isinstance(output, list) else as_text(output))


def task(request: Messages) -> Any:
    """The `prompt` cell of a request: all but its system messages, which are the release's."""
    roles = [message.get("role") if isinstance(message, dict) else "" for message in request]
    asked = [m for m, role in zip(request, roles, strict=True) if role not in _SYSTEM_ROLES]
    return cell(asked or request)


def scripts_replies(request: Messages) -> bool:
    """Whether a request holds earlier replies that are no agent's steps, as worked examples are.

    The task of any other request is how its exchange opens.
    """
    transcript = read_messages(request, Images()) if len(request) > 2 else None
    roles = {turn.role for turn in transcript.turns} if transcript else set()
    return "assistant" in roles and "tool" not in roles
