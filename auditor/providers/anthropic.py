"""Anthropic's Messages protocol."""

from typing import Any

from auditor.errors import InputError
from auditor.providers.calls import Reply, Request, dig, outcome_of, usage, words
from auditor.providers.endpoint import Address, Endpoint

VERSION = "2023-06-01"
"""The later version rejects every sampling parameter."""
MAX_TOKENS = 4096
"""The protocol requires a limit, and counts thinking towards it."""
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "pause_turn")


def headers(address: Address, key: str) -> dict[str, str]:
    return {"anthropic-version": VERSION} | ({"x-api-key": key} if key else {})


def write(endpoint: Endpoint, request: Request) -> tuple[str, dict[str, Any]]:
    """The path and the body of a call."""
    if request.operation != "chat":
        raise InputError("This kind of judge needs an OpenAI-compatible server. Choose that API.")
    body = {"model": endpoint.model.strip(), "max_tokens": MAX_TOKENS}
    body |= {**request.defaults, **endpoint.parameters}
    if body.pop("seed", None) is not None:
        raise InputError("Anthropic's API takes no seed. Leave it out.")
    body["messages"] = [turn._asdict() for turn in request.turns if turn.role != "system"]
    if system := "\n\n".join(turn.content for turn in request.turns if turn.role == "system"):
        body["system"] = system
    output = {"effort": body.pop("reasoning_effort")} if "reasoning_effort" in body else {}
    if request.schema:
        output["format"] = {"type": "json_schema", "schema": request.schema}
    if output:
        body["output_config"] = output
    return f"{endpoint.address.path.removesuffix('/v1')}/v1/messages", body


def read(request: Request, data: Any) -> Reply | None:
    """The reply in a body, or None if the body isn't one."""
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
