"""The parts of a message, under the names that each API and tool gives them."""

import hashlib
import json
from typing import Any

import orjson

from auditor.domain.transcript import Part, Placeholder, Reasoning, Text, ToolCall, ToolResult
from auditor.importers.cells import as_text
from auditor.importers.images import Images

_TEXTS = frozenset({"text", "input_text", "output_text", "refusal", "summary_text"})
_THOUGHTS = frozenset({"reasoning", "thinking", "redacted_thinking", "reasoning_text"})
_IMAGES = frozenset({"image", "image_url", "input_image", "output_image", "computer_screenshot"})
_FILES = frozenset({"blob", "uri", "file", "input_file", "document", "inline_data", "file_data"})
_CALLS = ("_call", "tool_use", "mcp_approval_request")
_RESULTS = ("tool_result", "_call_output", "_call_response", "function_response")
_WRAPPERS = {
    "functionCall": "function_call",
    "functionResponse": "function_response",
    "inlineData": "inline_data",
    "fileData": "file_data",
}
"""Gemini names a part's kind by its only field."""
_ARGUMENTS = ("arguments", "input", "args", "action", "parameters")
_RESULT = ("content", "output", "response", "result", "text", "outputs", "results")
_ABOUT_CALL = frozenset({"id", "call_id", "type", "status", "name", "function", "error", *_RESULT})


def read(content: Any, images: Images) -> list[Part]:
    """The parts of a message's content: a text, one part or a list of them."""
    if isinstance(content, str):
        return [Text(content)] if content else []
    parts: list[Part] = []
    for given in as_list(content):
        parts += _part(given, images) if isinstance(given, dict) else [Text(as_text(given))]
    return parts


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _first(given: dict[str, Any], *names: str) -> Any:
    """The first of these fields that is filled."""
    for name in names:
        if (value := given.get(name)) is not None and value != "":
            return value
    return None


def _part(part: dict[str, Any], images: Images) -> list[Part]:
    kind = part.get("type")
    if not isinstance(kind, str):
        return _untyped(part, images)
    kind = kind.replace("-", "_")
    if kind in _TEXTS:
        text = _first(part, "text", "content", "refusal", "value")
        return [Text(as_text(text.get("value", text) if isinstance(text, dict) else text))]
    if kind in _THOUGHTS:
        return _reasoning(part)
    if kind in _IMAGES or (kind in _FILES and _media(part).startswith("image")):
        return [image(part, images)]
    if kind.endswith(_RESULTS):
        return as_result(part, _returned(_first(part, *_RESULT), images))
    if kind == "image_generation_call" and isinstance(part.get("result"), str):
        return [call(part), images.encoded(part["result"])]
    if kind.endswith(_CALLS):  # A tool that the provider runs has its result in the same part.
        returned = _first(part, *_RESULT)
        ran = returned is not None or part.get("error")
        return [call(part), *(as_result(part, _returned(returned, images)) if ran else ())]
    if kind == "placeholder" and "sha256" in part:
        return [Placeholder(*(as_text(part.get(name)) for name in ("kind", "sha256", "detail")))]
    if isinstance(source := part.get("source"), dict) and source.get("type") == "text":
        return [Text(as_text(source.get("data")))]
    if isinstance(part.get("text"), str):
        return [Text(part["text"])]
    named = _media(part).partition("/")[0] if kind in ("blob", "uri", "inline_data") else ""
    return [placeholder(named if named in ("audio", "video") else kind, part)]


def _untyped(part: dict[str, Any], images: Images) -> list[Part]:
    for name, inner in part.items():
        if isinstance(inner, dict) and (name in _WRAPPERS or name in _WRAPPERS.values()):
            return _part({**inner, "type": _WRAPPERS.get(name, name)}, images)
    if isinstance(part.get("text"), str) and len(part.keys() - {"thought", "thoughtSignature"}) < 2:
        return [(Reasoning if part.get("thought") else Text)(part["text"])]
    if part.keys() & {"image", "image_url"}:
        return [image(part, images)]
    return [Text(as_text(part))]


def _media(part: dict[str, Any]) -> str:
    return as_text(_first(part, "mime_type", "mimeType", "media_type", "mediaType", "modality"))


def _reasoning(part: dict[str, Any]) -> list[Part]:
    """Redacted reasoning is ciphertext, so its summary stands for it."""
    hidden = part.get("redacted") or part["type"] == "redacted_thinking"
    given = None if hidden else _first(part, "reasoning", "thinking", "text", "content")
    pieces = as_list(given or part.get("summary") or None)
    texts = [as_text(p.get("text", p) if isinstance(p, dict) else p) for p in pieces]
    if texts or "text" in part:
        return [Reasoning("\n\n".join(texts))]
    return [Reasoning("[redacted]")] if hidden or part.get("encrypted_content") else []


def image(given: Any, images: Images) -> Part:
    if isinstance(given, str):
        return images.at(given)
    if not isinstance(given, dict):
        return placeholder("image", given)
    if isinstance(data := _first(given, "data", "base64", "content", "bytes"), str):
        return images.at(data) if data.startswith("data:") else images.encoded(data)
    if place := _first(given, "image_url", "image", "source", "url", "uri", "fileUri", "path"):
        return image(place, images)
    if isinstance(given.get("sha256"), str):
        return images.known(given["sha256"], _media(given))
    return placeholder("image", given)


def placeholder(kind: str, given: Any) -> Placeholder:
    digest = hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()
    about = given if isinstance(given, dict) else {}
    if isinstance(about.get(kind), dict):
        about = about | about[kind]
    name = _first(about, "filename", "title", "name", "url", "uri", "file_url", "file_id", kind)
    short = isinstance(name, str) and len(name) <= 300 and not name.startswith("data:")
    return Placeholder(kind.removeprefix("input_"), digest, name if short else "")


def call(given: Any) -> ToolCall:
    if not isinstance(given, dict):
        return ToolCall("", "tool", given)
    id_, kind = as_text(_first(given, "call_id", "id", "toolCallId")), as_text(given.get("type"))
    inner = _first(given, "function", "custom", "server_tool_call")
    fields = given | inner if isinstance(inner, dict) else given
    name = inner if isinstance(inner, str) else _first(fields, "name", "toolName")
    if key := next((key for key in _ARGUMENTS if key in fields), None):
        arguments = fields[key]
    else:
        arguments = {name: value for name, value in fields.items() if name not in _ABOUT_CALL}
    if isinstance(arguments, str) and arguments.lstrip().startswith("{"):
        arguments = _object_in(arguments)
    unnamed = "" if "name" in fields else kind.removesuffix("_call") or "tool"
    return ToolCall(id_, as_text(name) or unnamed, arguments)


def _object_in(text: str) -> Any:
    """Arguments as an object, or as the text that was sent where an object would lose some."""
    try:
        return text if "\\u0000" in text else orjson.loads(text)
    except orjson.JSONDecodeError:
        return text


def _returned(value: Any, images: Images) -> list[Part]:
    """What a tool returned. Data that is not made of parts is shown as its JSON."""
    kinds = (part.get("type") if isinstance(part, dict) else None for part in as_list(value))
    if any(isinstance(kind, str) and kind in _TEXTS | _IMAGES | {"document"} for kind in kinds):
        return read(value, images)
    return [Text(as_text(value))]


def as_result(given: dict[str, Any], parts: list[Part]) -> list[Part]:
    """A tool's texts as one result, followed by its images and other parts."""
    if ToolResult in map(type, parts):
        return parts
    id_ = _first(given, "tool_call_id", "tool_use_id", "call_id", "toolCallId", "id")
    texts = [part.text for part in parts if isinstance(part, Text) and part.text]
    if error := given.get("error"):
        said = error.get("message", error) if isinstance(error, dict) else error
        texts.append(f"Error: {as_text(said)}")
    elif given.get("is_error"):
        texts.insert(0, "Error:")
    rest = (part for part in parts if not isinstance(part, Text))
    return [ToolResult(as_text(id_), "\n".join(texts)), *rest]
