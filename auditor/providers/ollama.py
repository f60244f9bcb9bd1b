"""Ollama's own protocol, for a prompt that already has its template.

Under OpenAI's protocol Ollama wraps every prompt in the model's chat template, even one sent to
`/completions`. A guard model would then read its instruction wrapped twice.
"""

from typing import Any

from auditor.providers.base import Provider
from auditor.providers.calls import Reply, Request, dig

FINGERPRINT = "fp_ollama"
"""The `system_fingerprint` of Ollama's replies."""
_OPTIONS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "seed": "seed",
    "max_tokens": "num_predict",
}


class Ollama(Provider):
    """It translates to and from OpenAI's protocol, whose provider routes such prompts here."""

    def __init__(self, openai: Provider) -> None:
        super().__init__(openai.endpoint)
        self._openai = openai

    def write(self, request: Request) -> tuple[str, dict[str, Any]]:
        _, original = self._openai.write(request)
        body = {
            "model": original["model"],
            "prompt": original["prompt"],
            "raw": True,
            "stream": False,
        }
        body["options"] = {
            option: original[name] for name, option in _OPTIONS.items() if name in original
        }
        if request.logprobs:
            body |= {"logprobs": True, "top_logprobs": original["logprobs"]}
        return f"{self.address.path.removesuffix('/v1')}/api/generate", body

    def read(self, request: Request, data: Any) -> Reply | None:
        choice = {
            "text": dig(data, "response"),
            "finish_reason": dig(data, "done_reason"),
            "logprobs": {"content": dig(data, "logprobs")},
        }
        usage = {
            "prompt_tokens": dig(data, "prompt_eval_count"),
            "completion_tokens": dig(data, "eval_count"),
        }
        return self._openai.read(
            request, {"choices": [choice], "usage": usage, "system_fingerprint": FINGERPRINT}
        )
