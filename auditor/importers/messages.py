"""Chat messages, in the shapes that APIs, tools and data sets give them."""

import json
from typing import Any

import orjson

from auditor.domain.transcript import Part, Reasoning, Role, Text, ToolResult, Transcript, Turn
from auditor.importers import message_parts
from auditor.importers.cells import as_text
from auditor.importers.images import Images
from auditor.util.words import storable

_SPELLINGS: dict[Role, str] = {
    "system": "system developer",
    "user": "user human prompter",
    "assistant": "assistant gpt model bot ai chatbot",
    "tool": "tool function ipython observation function_response",
}
_ROLES = {name: role for role, names in _SPELLINGS.items() for name in names.split()}
_CONTENT = ("content", "parts", "value", "text")
_BESIDE_CONTENT = frozenset({"refusal", "tool_calls", "function_call", "audio"})
_UNREAD = ("id", "source", "model", "function", "name", "metadata")
_USUAL_FIELDS = frozenset({"role", "content", "tool_calls", "tool_call_id", *_UNREAD})
_OWN_FIELDS = frozenset({"role", "parts", "side", "source_role"})
_OWN_PARTS = ("text", "reasoning", "tool_call", "tool_result", "image", "placeholder")


def read_messages(value: Any, images: Images) -> Transcript | None:
    """The turns in a message, a list of them or its JSON. None if it is anything else."""
    value = _parsed(value) if isinstance(value, str) else _storable(value)
    turns: list[Turn] = []
    replying = False
    for message in value if isinstance(value, list) else [value]:
        if not isinstance(message, dict):
            return None
        if not replying and (usual := _usual(message)):
            turns.append(usual)
            continue
        read = _message(message, images)
        is_item = read is None
        if read is None and (read := _item(message, images, bool(turns))) is None:
            return None
        if replying and read and read[0].role == "assistant":
            read[0] = Turn("assistant", turns.pop().parts + read[0].parts)
        turns += read
        # OpenAI's Responses API gives one reply as several items.
        of_reply = is_item or (message.get("type") == "message" and "id" in message)
        replying = of_reply and "usage" not in message and turns[-1].role == "assistant"
    return Transcript(tuple(turns)) if turns else None


def system_text(cell: str) -> str:
    """A system prompt's text, which Anthropic and OpenTelemetry may give as a list of parts."""
    given = _parsed(cell) if cell.startswith("[") else None
    if given and all(isinstance(part, dict) and part.get("type") == "text" for part in given):
        return "\n".join(part.text for part in message_parts.read(given, Images()))
    return cell


def _usual(message: dict[str, Any]) -> Turn | None:
    """Most messages are a text, with or without calls, or a result. Those are read quickly."""
    role, text = message.get("role"), message.get("content", False)
    if not (message.keys() <= _USUAL_FIELDS and (text is None or type(text) is str)):
        return None
    if "tool_calls" in message:
        if role != "assistant" or type(calls := message["tool_calls"]) is not list:
            return None
        said = (Text(text),) if text else ()
        return Turn("assistant", (*said, *map(message_parts.call, calls)))
    if text and role in ("user", "assistant", "system"):
        return Turn(role, (Text(text),))
    if text and role == "tool" and type(id_ := message.get("tool_call_id")) is str and id_:
        return Turn("tool", (ToolResult(id_, text),))
    return None


def _parsed(text: str) -> Any:
    if '"role"' not in text and '"from"' not in text and '"type"' not in text:
        return None
    try:
        try:
            value = orjson.loads(text)
        except orjson.JSONDecodeError:
            return _storable(json.loads(text, strict=False))
        return _storable(value) if "\\u0000" in text else value
    except (ValueError, RecursionError):
        return None


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable(name): _storable(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return storable(value) if isinstance(value, str) else value


def _message(message: dict[str, Any], images: Images) -> list[Turn] | None:
    name = message.get("role") or message.get("from")
    if name is None and message.get("type") in ("human", "ai", "system", "tool"):  # LangChain's
        name = message["type"]
    keys = [key for key in _CONTENT if key in message]
    if not isinstance(name, str) or (not keys and _BESIDE_CONTENT.isdisjoint(message)):
        return None
    role = _ROLES.get(name) or _ROLES.get(name.strip().lower())
    content = next((message[key] for key in keys if message[key] not in (None, "")), None)
    parts = message_parts.read(content, images)
    if role and message.keys() <= _OWN_FIELDS and _is_own_layout(message.get("parts")):
        side = message["side"] if message.get("side") in ("A", "B") else ""
        return [Turn(role, tuple(parts), side, as_text(message.get("source_role")))]
    if role == "tool":
        return [Turn("tool", tuple(message_parts.as_result(message, parts)))]
    if role is None:
        role, parts = "user", [Text(f"{name}:"), *parts]
    parts = [*_thoughts(message, images), *parts, *_beside_content(message, images)]
    if role == "user" and ToolResult in map(type, parts):
        return _results_apart(content, images)
    return [Turn(role, tuple(parts))]


def _is_own_layout(parts: Any) -> bool:
    return isinstance(parts, list) and all(
        isinstance(part, dict) and part.get("type") in _OWN_PARTS and "content" not in part
        for part in parts
    )


def _thoughts(message: dict[str, Any], images: Images) -> list[Part]:
    for key in ("reasoning_content", "reasoning", "thinking"):
        if thought := message.get(key):
            return [Reasoning(as_text(thought))]
    return message_parts.read(message.get("thinking_blocks"), images)


def _beside_content(message: dict[str, Any], images: Images) -> list[Part]:
    parts = message_parts.read(message.get("refusal") or None, images)
    for image in message_parts.as_list(message.get("images")):
        parts.append(message_parts.image(image, images))
    if audio := message.get("audio"):
        parts.append(message_parts.placeholder("audio", audio))
        if isinstance(audio, dict) and audio.get("transcript"):
            parts.append(Text(as_text(audio["transcript"])))
    calls = message_parts.as_list(message.get("tool_calls") or message.get("function_call"))
    return parts + [message_parts.call(call) for call in calls]


def _results_apart(content: Any, images: Images) -> list[Turn]:
    """Anthropic puts tools' results inside a user's turn, though the user didn't say them."""
    turns: list[Turn] = []
    for given in message_parts.as_list(content):
        if parts := tuple(message_parts.read([given], images)):
            role: Role = "tool" if isinstance(parts[0], ToolResult) else "user"
            earlier = turns.pop().parts if turns and turns[-1].role == role else ()
            turns.append(Turn(role, earlier + parts))
    return turns


def _item(item: dict[str, Any], images: Images, among_messages: bool) -> list[Turn] | None:
    """An item of OpenAI's Responses API that has no role: reasoning, a call or its result."""
    kind = item.get("type")
    if not isinstance(kind, str):
        return None
    if kind.endswith("_call_output"):
        return [Turn("tool", tuple(message_parts.read([item], images)))]
    if kind.endswith("_call") or kind in ("reasoning", "mcp_list_tools") or among_messages:
        return [Turn("assistant", tuple(message_parts.read([item], images)))]
    return None
