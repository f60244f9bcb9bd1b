"""Ollama's own protocol, for a prompt that already has its template.

Under OpenAI's protocol Ollama wraps every prompt in the model's chat template, even one sent to
`/completions`. A guard model would then read its instruction wrapped twice.
"""

from typing import Any

from auditor.providers import openai
from auditor.providers.calls import Reply, Request, dig
from auditor.providers.endpoint import Endpoint

NOTE = "Ollama adds a chat template at /completions, so its /api/generate was used instead."
_OPTIONS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "seed": "seed",
    "max_tokens": "num_predict",
}


def write(endpoint: Endpoint, request: Request) -> tuple[str, dict[str, Any]]:
    """The path and the body of a call."""
    _, usual = openai.write(endpoint, request)
    body = {"model": usual["model"], "prompt": usual["prompt"], "raw": True, "stream": False}
    body["options"] = {own: usual[name] for name, own in _OPTIONS.items() if name in usual}
    if request.logprobs:
        body |= {"logprobs": True, "top_logprobs": usual["logprobs"]}
    return f"{endpoint.address.path.removesuffix('/v1')}/api/generate", body


def read(request: Request, data: Any) -> Reply | None:
    """The reply in a body, or None if the body isn't one."""
    choice = {
        "text": dig(data, "response"),
        "finish_reason": dig(data, "done_reason"),
        "logprobs": {"content": dig(data, "logprobs")},
    }
    usage = {
        "prompt_tokens": dig(data, "prompt_eval_count"),
        "completion_tokens": dig(data, "eval_count"),
    }
    return openai.read(
        request, {"choices": [choice], "usage": usage, "system_fingerprint": openai.OLLAMA}
    )
