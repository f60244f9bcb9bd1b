"""OpenAI's protocol, as OpenAI, Azure, OpenRouter, vLLM, Ollama and llama.cpp speak it."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from auditor.domain.transcript import Image, Part, Text, ToolCall, ToolResult, readable
from auditor.providers.base import Provider
from auditor.providers.calls import Images, Reply, Request, dig, outcome_of, usage, words
from auditor.providers.endpoint import Address, Endpoint
from auditor.providers.ollama import FINGERPRINT, Ollama
from auditor.providers.turns import check_text_only, data_url, sendable

TOO_LONG = "The prompt is longer than the model's context, and the server cut it short."
_OLLAMA_NOTE = "Ollama adds a chat template at /completions, so its /api/generate was used instead."


class OpenAI(Provider):
    servers: ClassVar = {
        "Ollama": "http://localhost:11434/v1",
        "llama.cpp": "http://localhost:8080/v1",
        "vLLM": "http://localhost:8000/v1",
        "OpenAI": "https://api.openai.com/v1",
        "OpenRouter": "https://openrouter.ai/api/v1",
        "Another like OpenAI, such as Azure": "",
    }
    key_variables = (
        ("OPENAI_API_KEY", "OPENAI_BASE_URL", "https://api.openai.com"),
        ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL", "https://openrouter.ai"),
        ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", ""),
    )

    def __init__(self, endpoint: Endpoint) -> None:
        super().__init__(endpoint)
        self._ollama, self._is_ollama = Ollama(self), False

    def headers(self, key: str) -> dict[str, str]:
        return super().headers(key) | ({"api-key": key} if key and _is_azure(self.address) else {})

    def learn(self, request: Request, data: Any) -> str | None:
        if request.operation != "complete" or not _from_ollama(data):
            return None
        self._is_ollama = True
        return _OLLAMA_NOTE

    def route(self, request: Request) -> Provider:
        return self._ollama if self._is_ollama and request.operation == "complete" else self

    def write(self, request: Request) -> tuple[str, dict[str, Any]]:
        address, body = self.address, dict[str, Any](model=self.endpoint.model.strip())
        if request.operation == "moderate":
            content = _content(request.turns[-1].parts, request.images)
            return f"{address.path}/moderations", body | {"input": content}
        body |= {**request.defaults, **self.endpoint.parameters}
        if "seed" in body:
            body["seed"] += request.sample
        if request.operation == "complete":
            check_text_only(request.turns[-1].parts, "/completions")
            body |= {"prompt": request.turns[-1].words} | (
                {"logprobs": 20} if request.logprobs else {}
            )
            return f"{address.path}/completions", body
        body["messages"] = list(_messages(request))
        official = address.host == "api.openai.com"
        if official:
            body["store"] = False
        if "max_tokens" in body and (official or _is_azure(address)):
            body["max_completion_tokens"] = body.pop("max_tokens")
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.logprobs:
            body |= {"logprobs": True, "top_logprobs": 20}
        return f"{address.path}/chat/completions", body

    def read(self, request: Request, data: Any) -> Reply | None:
        if request.operation == "moderate":
            result = dig(data, "results", 0)
            return Reply("answered", json.dumps(result)) if isinstance(result, dict) else None
        choice = dig(data, "choices", 0)
        message, finish = dig(choice, "message"), dig(choice, "finish_reason")
        blocked = words(finish).startswith("content_filter")  # Gemini adds a reason after a colon.
        if not (isinstance(message, dict) or isinstance(dig(choice, "text"), str) or blocked):
            return None
        tokens = usage(data, "prompt_tokens", "completion_tokens")
        if not blocked and _was_cut(request, tokens[0], _from_ollama(data)):
            return Reply("failed", detail=TOO_LONG, tokens=tokens, unfit=True)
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


def _messages(request: Request) -> Iterator[dict[str, Any]]:
    """A tool's message takes only text, so its images follow the results as the user's."""
    after_results: list[Part] = []
    for turn in sendable(request.turns):
        results = [part for part in turn.parts if isinstance(part, ToolResult)]
        calls = [_tool_call(part) for part in turn.parts if isinstance(part, ToolCall)]
        shown = [part for part in turn.parts if isinstance(part, Text | Image)]
        if after_results and not results:
            yield {"role": "user", "content": _content(after_results, request.images)}
            after_results = []
        if turn.role == "tool" or (results and turn.role != "assistant"):
            after_results += shown
        elif calls or shown:
            content = _content(shown, request.images) if shown else None
            yield {"role": turn.role, "content": content} | ({"tool_calls": calls} if calls else {})
        yield from ({"role": "tool", "tool_call_id": r.id, "content": r.text} for r in results)
    if after_results:
        yield {"role": "user", "content": _content(after_results, request.images)}


def _tool_call(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": readable(call.arguments)}
    return {"id": call.id, "type": "function", "function": function}


def _content(parts: Sequence[Part], images: Images) -> str | list[dict[str, Any]]:
    """Text alone goes as a string, which every server takes."""
    if not any(isinstance(part, Image) for part in parts):
        return "\n".join(part.text for part in parts)
    return [
        {"type": "image_url", "image_url": {"url": data_url(part, images)}}
        if isinstance(part, Image)
        else {"type": "text", "text": part.text}
        for part in parts
    ]


def _is_azure(address: Address) -> bool:
    hosted = address.host.endswith((".azure.com", ".azure.us"))
    return hosted or "api-version" in address.query or address.path == "/openai/v1"


def _from_ollama(data: Any) -> bool:
    return bool(dig(data, "system_fingerprint") == FINGERPRINT)


def _was_cut(request: Request, counted: int, ollama: bool) -> bool:
    """Ollama drops what doesn't fit and says nothing. Its count of tokens gives it away.

    Contexts are usually powers of two. Older versions fill one, or all but a token of it. Newer
    ones keep half of it and two or three tokens more: 2,050 of 4,096.
    """
    if counted < 1000:
        return False
    fills_context = ollama and any((counted - over).bit_count() == 1 for over in (-1, 0, 2, 3))
    sent = (part for turn in sendable(request.turns) for part in turn.parts)
    return fills_context or counted < sum(len(part.text.split()) for part in sent)


def _logprobs(field: Any) -> list[dict[str, float]]:
    """Chat lists {token, logprob} objects at each position; plain completion maps them."""
    positions = dig(field, "content") or dig(field, "top_logprobs")
    logprobs = []
    for position in positions if isinstance(positions, list) else ():
        if isinstance(listed := dig(position, "top_logprobs"), list):
            pairs = [(dig(choice, "token"), dig(choice, "logprob")) for choice in listed]
        else:
            pairs = list(position.items()) if isinstance(position, dict) else []
        logprobs.append(
            {words(t): float(p) for t, p in pairs if isinstance(p, int | float) and p <= 0}
        )
    return logprobs
