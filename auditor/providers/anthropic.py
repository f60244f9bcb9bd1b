"""Anthropic's Messages protocol."""

from typing import Any, ClassVar

from auditor.domain.transcript import Image, Part, Text, ToolCall, ToolResult, Turn
from auditor.errors import InputError
from auditor.providers.base import Provider
from auditor.providers.calls import (
    Images,
    Reply,
    Request,
    UnfitError,
    dig,
    outcome_of,
    usage,
    words,
)
from auditor.providers.turns import as_base64, sendable

VERSION = "2023-06-01"
"""The later version rejects every sampling parameter."""
MAX_TOKENS = 4096
"""The protocol requires a limit, and counts thinking towards it."""
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "pause_turn")


class Anthropic(Provider):
    servers: ClassVar = {"Anthropic": "https://api.anthropic.com/v1", "Another like Anthropic": ""}
    key_variables = (("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https://api.anthropic.com"),)

    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})

    def write(self, request: Request) -> tuple[str, dict[str, Any]]:
        if request.operation != "chat":
            raise InputError(
                "This kind of judge needs an OpenAI-compatible server. Choose that API."
            )
        body = {"model": self.endpoint.model.strip(), "max_tokens": MAX_TOKENS}
        body |= {**request.defaults, **self.endpoint.parameters}
        if body.pop("seed", None) is not None:
            raise InputError("Anthropic's API takes no seed. Leave it out.")
        turns = list(sendable(request.turns))
        body["messages"] = [_message(t, request.images) for t in turns if t.role != "system"]
        if system := "\n\n".join(turn.words for turn in turns if turn.role == "system"):
            body["system"] = system
        output = {"effort": body.pop("reasoning_effort")} if "reasoning_effort" in body else {}
        if request.schema:
            output["format"] = {"type": "json_schema", "schema": request.schema}
        if output:
            body["output_config"] = output
        return f"{self.address.path.removesuffix('/v1')}/v1/messages", body

    def read(self, request: Request, data: Any) -> Reply | None:
        blocks, stop = dig(data, "content"), dig(data, "stop_reason")
        if not isinstance(blocks, list):
            return None
        tokens = usage(data, "input_tokens", "output_tokens")
        if stop == "schema_enforcement_failed":
            return Reply("failed", detail="The server couldn't keep to the format.", tokens=tokens)
        content, blocked = words(blocks), stop == "refusal"
        why = (words(dig(data, "stop_details", part)) for part in ("category", "explanation"))
        detail = ": ".join(filter(None, why)) or "Stopped by the provider's classifier."
        return Reply(
            outcome_of(content, blocked, stop in _CUT_OFF),
            content,
            "".join(words(dig(block, "thinking")) for block in blocks),
            detail if blocked else "",
            tokens=tokens,
        )


def _message(turn: Turn, images: Images) -> dict[str, Any]:
    """A tool's turn is the user's here. The API joins neighbours of one role."""
    role = "assistant" if turn.role == "assistant" else "user"
    if all(isinstance(part, Text) for part in turn.parts):
        return {"role": role, "content": turn.words}
    # The API wants results first, and takes no block of blank text.
    parts = sorted(turn.parts, key=lambda part: not isinstance(part, ToolResult))
    blocks = [_block(p, images) for p in parts if not isinstance(p, Text) or p.text.strip()]
    return {"role": role, "content": blocks}


def _block(part: Part, images: Images) -> dict[str, Any]:
    match part:
        case ToolCall(id_, name, arguments):
            if arguments and not isinstance(arguments, dict):
                raise UnfitError("It has a tool call whose arguments aren't a JSON object.")
            return {"type": "tool_use", "id": id_, "name": name, "input": arguments or {}}
        case ToolResult(id_, text):
            return {"type": "tool_result", "tool_use_id": id_, "content": text}
        case Image(_, media_type):
            source = {"type": "base64", "media_type": media_type, "data": as_base64(part, images)}
            return {"type": "image", "source": source}
    return {"type": "text", "text": part.text}
