"""The interface of a provider: all that differs between one API and another."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from auditor.providers.calls import Reply, Request
from auditor.providers.endpoint import Endpoint


class Provider:
    """Turns requests into JSON, and JSON into replies. `Client` sends them, from many threads."""

    servers: ClassVar[Mapping[str, str]] = {}
    """The addresses that the window offers, by title. An empty one is for the user to fill in."""
    key_variables: ClassVar[Sequence[tuple[str, str, str]]] = ()
    """A key's environment variable, the variable that names its server, and that one's default."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, self.address = endpoint, endpoint.address

    def headers(self, key: str) -> dict[str, str]:
        return {"authorization": f"Bearer {key}"} if key else {}

    def write(self, request: Request) -> tuple[str, dict[str, Any]]:
        """The path and the body of a call.

        Raises `InputError` if this API can't make such calls, and `UnfitError` if it can't carry
        a part of this one.
        """
        raise NotImplementedError

    def read(self, request: Request, data: Any) -> Reply | None:
        """The reply in a body, or None if the body isn't one."""
        raise NotImplementedError

    def learn(self, request: Request, data: Any) -> str | None:
        """Look at a body for what it reveals about the server. Gives a note for the run, if any."""
        return None

    def route(self, request: Request) -> "Provider":
        """The provider that makes this call. If `learn` changes that, the call is made again."""
        return self
