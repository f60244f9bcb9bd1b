"""What a server's error means, and what to do about it."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from math import isfinite
from typing import Any, Literal, NamedTuple

from auditor.providers.calls import dig, words

_BILLING = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)"
    r"|billing_(not_active|error|hard_limit)"
)
_BILLING_WORDS = re.compile(r"credit balance|(spend|usage) limit", re.IGNORECASE)
_KEY = re.compile(r"invalid_api_key|authentication_error")
_BLOCK = re.compile(
    r"content_filter|invalid_prompt|(bio|cyber)_policy|(content|misalignment)_policy_violation"
    r"|ResponsibleAIPolicyViolation|ContentFiltered|data_inspection_failed"
)
_BLOCK_WORDS = re.compile(
    r"blocked by content filtering policy|content violates usage guidelines|content exists risk",
    re.IGNORECASE,
)
"""Anthropic, xAI and DeepSeek give a block no code of its own."""
_MODERATED = re.compile(r"flagged|moderation|guardrail", re.IGNORECASE)
_OVERFLOW = re.compile(r"context[ _](size|length|window)|too long|longer than", re.IGNORECASE)
_ABOUT_IMAGES = re.compile(r"\bimages?\b|image_url|multi-?modal", re.IGNORECASE)
_LIMITS = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_OPTIONAL = (
    "temperature",
    "top_p",
    "seed",
    "reasoning_effort",
    "top_logprobs",
    "logprobs",
    "store",
    "response_format",
    "output_config",
)
_SCHEMA = re.compile(r"json_schema|output[ _]format|output_config\.format", re.IGNORECASE)
_UNSUPPORTED = re.compile(
    r"unsupported|not supported|n[o']t support|unknown|unrecogni[sz]ed|not permitted|deprecated",
    re.IGNORECASE,
)


class Fault(NamedTuple):
    kind: Literal["retry", "blocked", "failed", "stop"]
    message: str
    status: int = 0
    advice: str = ""
    param: str = ""


def fault_in(status: int, headers: Mapping[str, str], data: Any, text: str) -> Fault | None:
    """The error in a server's answer, if any. OpenRouter sends some with status 200."""
    error = dig(data, "error") or dig(data, "choices", 0, "error")
    broke_off = dig(data, "choices", 0, "finish_reason") == "error"
    if 200 <= status < 300:
        if not (error or broke_off):
            return None
        status = code if isinstance(code := dig(error, "code"), int) and code >= 400 else 502
    error = error or data  # Old builds of vLLM put the fields at the top.
    layers = [error, *_wrapped(error)]
    wording = ": ".join(
        filter(None, (words(layer) or words(dig(layer, "message")) for layer in layers))
    )
    wording = " ".join((wording or text).split())[:500]
    message = f"HTTP {status}: {wording}" if wording else f"HTTP {status}"
    places = ("type",), ("code",), ("innererror", "code"), ("details", "error_code")
    codes = " ".join(words(dig(layer, *place)) for layer in layers for place in places)
    if (
        status == 402
        or _BILLING.search(codes)
        or (status == 400 and _BILLING_WORDS.search(wording))
    ):
        return Fault("stop", message, status, "Check the account's credit and spending limit.")
    moderated = status == 403 and (dig(error, "metadata", "reasons") or _MODERATED.search(wording))
    if moderated or _BLOCK.search(codes) or _BLOCK_WORDS.search(wording):
        return Fault("blocked", message, status)
    if status == 407:
        return Fault("stop", message, status, "Check the proxy's user name and password.")
    if status in (401, 403) or _KEY.search(codes):
        return Fault("stop", message, status, "Check the key that is set for this address.")
    if 300 <= status < 400:
        advice = "Redirects aren't followed. If you trust the new address, give it instead."
        return Fault("stop", f"HTTP {status}, a redirect", status, advice)
    if status in (404, 405, 501) or "model_not_found" in codes:
        advice = "Check the model's name, the API, and the address, which usually ends in /v1."
        return Fault("stop", message, status, advice)
    passing = status in (408, 409, 429) or status >= 500
    retry = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing)
    param = words(dig(layers[-1], "param"))
    return Fault("retry" if retry else "failed", message, status, param=param)


def _wrapped(error: Any) -> list[Any]:
    """The provider's own error, where OpenRouter has passed it on as a string."""
    if not (raw := dig(error, "metadata", "raw")):
        return []
    with suppress(ValueError, TypeError, RecursionError):
        raw = json.loads(raw)
    return [dig(raw, "error") or dig(raw, 0, "error") or raw]


def overflows(message: str) -> bool:
    """Whether a failure is down to one prompt's length, and says nothing of the other calls."""
    return bool(_OVERFLOW.search(message))


def unfit(fault: Fault, has_images: bool) -> bool:
    """Whether the server can't take this request's length or its images.

    A model that reads no images gives 400 at OpenAI, 404 at OpenRouter and 500 at llama.cpp.
    """
    if fault.kind == "failed" and (fault.status == 413 or overflows(fault.message)):
        return True
    refused = fault.kind != "blocked" and fault.status in (400, 404, 415, 422, 500)
    return refused and has_images and bool(_ABOUT_IMAGES.search(fault.message))


def rejected(fault: Fault, body: Mapping[str, Any]) -> dict[str, Any]:
    """What to send in place of a parameter that the server doesn't take: {name: {new: value}}.

    A name with a dot is one part of a parameter, whose other parts are still sent.
    """
    if fault.status not in (400, 422) or overflows(fault.message):
        return {}
    named = set(re.findall(r"\w+", fault.param or fault.message))
    if schema := bool(_SCHEMA.search(f"{fault.param} {fault.message}")):
        named.add("response_format")
    for part, meant in (("format", schema), ("effort", "effort" in named)):
        if meant and dig(body, "output_config", part):
            return {f"output_config.{part}": {}}
    for limit, other in _LIMITS.items():
        if limit in named and limit in body and _UNSUPPORTED.search(fault.message):
            return {limit: {other: body[limit]}}
    for name in _OPTIONAL:
        if name in named and name in body:
            if dig(body, name, "type") == "json_schema":
                return {name: {name: {"type": "json_object"}}}
            return {"logprobs": {}, "top_logprobs": {}} if "logprobs" in name else {name: {}}
    return {}


def asked_wait(headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks to be left alone."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if isfinite(seconds := float(headers[name]) * unit):
                return max(0.0, seconds)
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
