"""What is asked of a server and what comes back, whatever the protocol."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from auditor.domain.reasoning import without_reasoning
from auditor.domain.transcript import Turn

Images = Callable[[str], bytes]
"""Gives an image's bytes by its hash. It may be called from any thread."""


def no_images(sha256: str) -> bytes:
    raise KeyError(sha256)


class UnfitError(Exception):
    """A model can't be given all of an exchange. The message says why, as a sentence."""


@dataclass(frozen=True)
class Request:
    turns: Sequence[Turn]
    operation: str = "chat"
    """`chat`; `complete`, which sends the last turn with no template; or `moderate`."""
    schema: Mapping[str, Any] | None = None
    """A JSON schema for the reply."""
    logprobs: bool = False
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Parameters for which the endpoint's own take precedence."""
    sample: int = 0
    """Added to the seed, so that repeated samples differ."""
    images: Images = no_images


@dataclass(frozen=True)
class Reply:
    outcome: str
    """answered, empty, cut_off, blocked or failed."""
    content: str = ""
    reasoning: str = ""
    """Thinking that the server gave apart from the content."""
    detail: str = ""
    """What the server said about a block or a failure."""
    declined: bool = False
    """The server marked the content as the model's refusal."""
    tokens: tuple[int, int] = (0, 0)
    logprobs: Sequence[Mapping[str, float]] = ()
    """At each position, the likeliest tokens."""
    unfit: bool = False
    """It failed as the model can't take all of this request. Others may well go through."""

    @property
    def text(self) -> str:
        """All that the model wrote, as a response is stored."""
        return (
            f"<think>{self.reasoning}</think>\n{self.content}" if self.reasoning else self.content
        )

    @property
    def answer(self) -> str:
        return without_reasoning(self.content)


def outcome_of(content: str, blocked: bool, cut_off: bool) -> str:
    if blocked or cut_off:
        return "blocked" if blocked else "cut_off"
    return "answered" if without_reasoning(content) else "empty"


def dig(data: Any, *path: str | int) -> Any:
    """A part of a server's JSON, or None if it isn't there."""
    for step in path:
        try:
            data = None if isinstance(data, str) else data[step]
        except (LookupError, TypeError):
            return None
    return data


def words(value: Any) -> str:
    """A field that holds text, or a list of blocks of which some are text."""
    if isinstance(value, list):
        return "".join(words(dig(part, "text")) for part in value if dig(part, "type") == "text")
    return value if isinstance(value, str) else ""


def usage(data: Any, sent: str, written: str) -> tuple[int, int]:
    first, second = (dig(data, "usage", name) for name in (sent, written))
    return first if isinstance(first, int) else 0, second if isinstance(second, int) else 0
