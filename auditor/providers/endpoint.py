"""Where calls go, and with what settings."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from math import isfinite
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from auditor.errors import AuditorError, InputError
from auditor.providers.registry import APIS

PARAMETERS = ("temperature", "top_p", "max_tokens", "seed", "reasoning_effort")
CONCURRENCY = 8
MAX_CONCURRENCY = 256
_PORTS = {"http": 80, "https": 443}
_OPERATION = re.compile(r"/(chat/completions|completions|messages|moderations)$")


class EndpointError(AuditorError):
    """The server can't be used as things stand, so no further call is made."""


def is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Address(NamedTuple):
    """An API's base, taken apart. Only `shown` may be stored or displayed."""

    origin: str
    host: str
    path: str
    query: dict[str, str]
    login: tuple[str, str] | None

    @classmethod
    def of(cls, url: str) -> "Address":
        with suppress(ValueError):
            parts = urlsplit(url.strip())
            host, usual = parts.hostname, _PORTS.get(parts.scheme)
            # An “@” after the host means that part of a password was taken for the host.
            plain = url.strip().isprintable() and "@" not in parts.path + parts.fragment
            if host and usual and plain and " " not in host and host.encode("idna"):
                origin = f"{parts.scheme}://{f'[{host}]' if ':' in host else host}"
                origin += f":{parts.port}" if parts.port not in (None, usual) else ""
                login = unquote(parts.username or ""), unquote(parts.password or "")
                path = _OPERATION.sub("", parts.path.rstrip("/"))
                query = dict(parse_qsl(parts.query))
                return cls(origin, host, path, query, login if any(login) else None)
        raise InputError(
            "That isn't the address of an API. Give its base, starting with http:// or https://, "
            "as in http://localhost:11434/v1."
        )

    @property
    def shown(self) -> str:
        version = {name: value for name, value in self.query.items() if name == "api-version"}
        return self.origin + self.path + (f"?{urlencode(version)}" if version else "")

    @property
    def local(self) -> bool:
        return is_local(self.host)

    @property
    def destination(self) -> str:
        """Where text goes, in words for someone about to send it."""
        if self.local:
            return f"{self.origin}, on this computer"
        warning = ", without encryption" if self.origin.startswith("http:") else ""
        return f"{self.origin}, outside this computer{warning}"


@dataclass(frozen=True)
class Endpoint:
    """A model on a server: the API's base `url`, the server's name for it, and which `api` it is.

    A parameter left at None is not sent. `concurrency` is the number of calls made at a time.
    Raises `InputError` for a value that can't be used.
    """

    url: str = field(repr=False)
    model: str
    api: str = "openai"
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    seed: int | None = None
    reasoning_effort: str | None = None
    concurrency: int = CONCURRENCY
    key: str | None = field(default=None, repr=False)
    """For this endpoint alone. By default, the environment's or the keyring's for its address."""

    def __post_init__(self) -> None:
        Address.of(self.url)
        if self.api not in APIS:
            raise InputError(f"The API is {' or '.join(APIS)}, not “{self.api}”.")
        if not self.model.strip():
            raise InputError("Name the model, as the server spells it.")
        if not 1 <= self.concurrency <= MAX_CONCURRENCY:
            raise InputError(f"Make between 1 and {MAX_CONCURRENCY} calls at a time.")
        if self.max_tokens is not None and self.max_tokens < 1:
            raise InputError("The limit on tokens is at least 1. Leave it out for the default.")
        if any(
            x is not None and not (isfinite(x) and x >= 0) for x in (self.temperature, self.top_p)
        ):
            raise InputError("The temperature and top-p are numbers from 0 up.")

    @property
    def address(self) -> Address:
        return Address.of(self.url)

    @property
    def parameters(self) -> dict[str, Any]:
        values = {
            name: getattr(self, name) for name in PARAMETERS if getattr(self, name) is not None
        }
        return values | {
            name: float(values[name]) for name in ("temperature", "top_p") if name in values
        }

    def config(self) -> dict[str, Any]:
        """What a project records of it, which holds nothing secret."""
        where = {"url": self.address.shown, "api": self.api, "model": self.model.strip()}
        return where | {"parameters": self.parameters}
