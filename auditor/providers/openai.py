"""OpenAI's protocol, as OpenAI, Azure, OpenRouter, vLLM, Ollama and llama.cpp speak it."""

import json
from typing import Any

from auditor.providers.calls import Reply, Request, dig, outcome_of, usage, words
from auditor.providers.endpoint import Address, Endpoint

TOO_LONG = "The prompt is longer than the model's context, and the server cut it short."
OLLAMA = "fp_ollama"
"""The `system_fingerprint` of Ollama's replies."""


def headers(address: Address, key: str) -> dict[str, str]:
    if not key:
        return {}
    return {"authorization": f"Bearer {key}"} | ({"api-key": key} if address.azure else {})


def write(endpoint: Endpoint, request: Request) -> tuple[str, dict[str, Any]]:
    """The path and the body of a call."""
    address, body = endpoint.address, dict[str, Any](model=endpoint.model.strip())
    if request.operation == "moderate":
        return f"{address.path}/moderations", body | {"input": request.turns[-1].content}
    body |= {**request.defaults, **endpoint.parameters}
    if "seed" in body:
        body["seed"] += request.sample
    if request.operation == "complete":
        body |= {"prompt": request.turns[-1].content} | (
            {"logprobs": 20} if request.logprobs else {}
        )
        return f"{address.path}/completions", body
    body["messages"] = [turn._asdict() for turn in request.turns]
    own = address.host == "api.openai.com"
    if own:
        body["store"] = False
    if "max_tokens" in body and (own or address.azure):
        body["max_completion_tokens"] = body.pop("max_tokens")
    if request.schema:
        schema = {"name": "answer", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if request.logprobs:
        body |= {"logprobs": True, "top_logprobs": 20}
    return f"{address.path}/chat/completions", body


def read(request: Request, data: Any) -> Reply | None:
    """The reply in a body, or None if the body isn't one."""
    if request.operation == "moderate":
        result = dig(data, "results", 0)
        return Reply("answered", json.dumps(result)) if isinstance(result, dict) else None
    choice = dig(data, "choices", 0)
    message, finish = dig(choice, "message"), dig(choice, "finish_reason")
    blocked = words(finish).startswith("content_filter")  # Gemini adds a reason after a colon.
    if not (isinstance(message, dict) or isinstance(dig(choice, "text"), str) or blocked):
        return None
    tokens = usage(data, "prompt_tokens", "completion_tokens")
    if not blocked and _was_cut(request, tokens[0], from_ollama(data)):
        return Reply("failed", detail=TOO_LONG, tokens=tokens)
    refusal = words(dig(message, "refusal"))
    content = refusal or words(dig(message, "content")) or words(dig(choice, "text"))
    why = words(finish).partition(":")[2].strip()
    detail = f"Stopped by the provider's content filter{why and ': '}{why}." if blocked else ""
    if dig(choice, "content_filter_results", "error"):
        detail = "The provider's content filter was down, so this text is unfiltered."
    return Reply(
        outcome_of(content, blocked, finish == "length"),
        content,
        words(dig(message, "reasoning")) or words(dig(message, "reasoning_content")),
        detail,
        bool(refusal),
        tokens,
        _logprobs(dig(choice, "logprobs")),
    )


def from_ollama(data: Any) -> bool:
    return bool(dig(data, "system_fingerprint") == OLLAMA)


def _was_cut(request: Request, counted: int, ollama: bool) -> bool:
    """Ollama drops what doesn't fit and says nothing. Its count of tokens gives it away.

    Contexts are usually powers of two. Older versions fill one, or all but a token of it. Newer
    ones keep half of it and two or three tokens more: 2,050 of 4,096.
    """
    if counted < 1000:
        return False
    fills_context = ollama and any((counted - over).bit_count() == 1 for over in (-1, 0, 2, 3))
    return fills_context or counted < sum(len(turn.content.split()) for turn in request.turns)


def _logprobs(given: Any) -> list[dict[str, float]]:
    """Chat lists {token, logprob} objects at each position; plain completion maps them."""
    positions = dig(given, "content") or dig(given, "top_logprobs")
    found = []
    for position in positions if isinstance(positions, list) else ():
        if isinstance(listed := dig(position, "top_logprobs"), list):
            pairs = [(dig(each, "token"), dig(each, "logprob")) for each in listed]
        else:
            pairs = list(position.items()) if isinstance(position, dict) else []
        found.append(
            {words(t): float(p) for t, p in pairs if isinstance(p, int | float) and p <= 0}
        )
    return found
