"""One endpoint's calls: sending, retrying, backing off and counting. Safe between threads."""

import json
import random
import threading
import time
from base64 import b64encode
from collections import deque
from dataclasses import replace
from typing import Any, Self

import httpx

from auditor.domain.transcript import Image
from auditor.errors import CancelledError
from auditor.providers import faults
from auditor.providers.base import Provider
from auditor.providers.calls import Reply, Request
from auditor.providers.endpoint import Endpoint, EndpointError
from auditor.providers.faults import Fault
from auditor.providers.keys import key_for
from auditor.providers.network import UNREACHED, NetworkError, http_client
from auditor.providers.pool import Meter
from auditor.providers.registry import provider_for
from auditor.util.words import storable

ATTEMPTS = 5
RATE_LIMITED_ATTEMPTS = 12
FIRST_WAIT, LONGEST_WAIT, LONGEST_ASKED_WAIT = 0.5, 8.0, 120.0
FAILURES_IN_A_ROW = 20
MAX_BYTES = 16 * 2**20
_TIMEOUT = httpx.Timeout(600, connect=10)


class Client:
    def __init__(self, endpoint: Endpoint, meter: Meter | None = None) -> None:
        self.endpoint, self.meter = endpoint, meter or Meter()
        self.changes: list[str] = []
        """What was dropped or renamed because the server rejected it."""
        self._address = address = endpoint.address
        self._provider = provider_for(endpoint.api)(endpoint)
        key = key_for(endpoint)
        self._headers = self._provider.headers(key) | {"content-type": "application/json"}
        hidden = [value for name, value in address.query.items() if name != "api-version"]
        if address.login:  # As it is sent, and so as a server would repeat it.
            hidden.append(b64encode(":".join(address.login).encode()).decode())
        self._secrets = [s for s in (key, *hidden, *(address.login or ())) if len(s) >= 8]
        # A placeholder such as "anything" is also a word that a model may write.
        plain = [s for s in self._secrets if len(s) < 16 and (s.isalpha() or s.isdigit())]
        self._distinctive = [s for s in self._secrets if s not in plain]
        self._idle: deque[httpx.Client] = deque()
        self._lock = threading.Lock()
        self._fixes: list[dict[str, Any]] = []
        self._paused_until, self._failures = 0.0, 0
        self._reached = self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    @property
    def paused(self) -> bool:
        return self._paused_until > time.monotonic()

    def ask(self, request: Request) -> Reply:
        """The reply, or a `failed` one once given up on.

        Raises `EndpointError` if no call could succeed, and `UnfitError` if this can't be sent.
        """
        reply = self._ask(request)
        self.meter.add(reply.tokens)
        if reply.outcome != "failed":
            self._failures = 0
        elif not reply.unfit:
            self._failures += 1
            if self._failures > FAILURES_IN_A_ROW:
                raise self._stop(reply.detail, f"Over {FAILURES_IN_A_ROW} calls failed in a row.")
        content, reasoning = (
            _hide(self._distinctive, text) for text in (reply.content, reply.reasoning)
        )
        detail = _hide(self._secrets, reply.detail)
        return replace(reply, content=content, reasoning=reasoning, detail=detail)

    def _ask(self, request: Request) -> Reply:
        attempt, not_before = 0, 0.0
        while True:
            self._wait(not_before)
            provider = self._provider.route(request)
            path, original = provider.write(request)
            body, applied = self._fixed(original)
            self.meter.take()
            result, retry_after = self._send(provider, request, path, body)
            if provider is not self._provider.route(request):
                continue  # A reply has shown that this server needs the call made another way.
            if isinstance(result, Reply):
                return result
            parts = (part for turn in request.turns for part in turn.parts)
            if faults.unfit(result, any(isinstance(part, Image) for part in parts)):
                return Reply("failed", detail=result.message, unfit=True)
            if result.kind == "stop":
                raise self._stop(result.message, result.advice)
            if result.kind == "failed" and self._add_fix(result, body, applied):
                continue
            if result.kind != "retry":
                return Reply(result.kind, detail=result.message)
            attempt += 1
            if not self._reached and attempt >= 3:
                raise self._stop(result.message, "Check the address, and that the server is up.")
            if attempt >= (RATE_LIMITED_ATTEMPTS if result.status == 429 else ATTEMPTS):
                return Reply("failed", detail=result.message)
            if retry_after is not None and retry_after > LONGEST_ASKED_WAIT:
                raise self._stop(
                    result.message, f"It asks for a wait of {retry_after / 60:.0f} minutes."
                )
            backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** (attempt - 1)) * random.uniform(0.75, 1)
            not_before = time.monotonic() + (backoff if retry_after is None else retry_after)
            if retry_after is not None or result.status in (429, 529):  # Every call waits.
                self._paused_until = max(self._paused_until, not_before)

    def _wait(self, not_before: float) -> None:
        while not self.meter.stopping.is_set():
            if (left := max(not_before, self._paused_until) - time.monotonic()) <= 0:
                return
            self.meter.stopping.wait(left)
        raise CancelledError

    def _send(
        self, provider: Provider, request: Request, path: str, body: Any
    ) -> tuple[Reply | Fault, float | None]:
        """One request: its reply or its fault, and the wait that the server asks for."""
        # Each call has a connection to itself: httpx's own pool slows with the square of its size.
        try:
            http = self._idle.pop()
        except IndexError:
            http = self._connect()
        url, received = self._address.origin + path, bytearray()
        try:
            with http.stream("POST", url, content=json.dumps(body)) as response:
                self._reached = True
                for chunk in response.iter_bytes():
                    received += chunk
                    if len(received) > MAX_BYTES:
                        return Fault("failed", "The reply is too long: over 16 MB."), None
        except NetworkError as error:
            return Fault("stop", error.cause, advice=error.advice), None
        except httpx.RequestError as error:
            self._reached |= not isinstance(error, UNREACHED)
            return Fault("retry", f"No answer: {str(error) or type(error).__name__}"), None
        finally:
            http.close() if self._closed else self._idle.append(http)
        text = _hide(self._distinctive, received.decode("utf-8", "replace"))
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            data = None
        fault = faults.fault_in(response.status_code, response.headers, data, text)
        result = fault or provider.read(request, data)
        if note := self._provider.learn(request, data):
            with self._lock:
                if note not in self.changes:
                    self.changes.append(note)
        unreadable = Fault("retry", f"Not a reply in the {self.endpoint.api} API: {text[:200]}")
        return result or unreadable, faults.asked_wait(response.headers)

    def _connect(self) -> httpx.Client:
        return http_client(
            headers=self._headers,
            params=self._address.query,
            auth=self._address.login,
            timeout=_TIMEOUT,
            follow_redirects=False,
        )

    def _fixed(self, original: dict[str, Any]) -> tuple[dict[str, Any], int]:
        body, fixes = dict(original), list(self._fixes)
        for name, instead in (change for fix in fixes for change in fix.items()):
            whole, _, part = name.partition(".")
            if part:
                if rest := {k: v for k, v in body.pop(whole, {}).items() if k != part}:
                    body[whole] = rest
            elif body.pop(name, None) is not None:
                body |= instead
        return body, len(fixes)

    def _add_fix(self, fault: Fault, body: dict[str, Any], applied: int) -> bool:
        """Whether to try again without what was rejected. Every later call leaves it out too."""
        fix = faults.rejected(fault, body)
        with self._lock:
            if not fix or applied != len(self._fixes):
                return bool(fix)
            if fix in self._fixes:
                return False
            self._fixes.append(fix)
            name, instead = next(iter(fix.items()))
            other = "its older form" if name in instead else "".join(instead)
            sent = f"{other} was sent instead" if instead else "it was left out"
            self.changes.append(f"The server rejected {name}, so {sent}.")
        return True

    def _stop(self, message: str, advice: str) -> EndpointError:
        self.meter.stopping.set()
        message = _hide(self._secrets, message)
        printable = "".join(c if c.isprintable() else " " for c in message).rstrip(". ")
        return EndpointError(f"{self._address.shown} can't be used. {printable}. {advice}")


def _hide(secrets: list[str], text: str) -> str:
    """Servers quote keys in their errors."""
    for secret in secrets:
        text = text.replace(secret, "[hidden]")
    return storable(text)
