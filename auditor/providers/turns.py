"""What the APIs share in sending turns: pictures as base64, and results tied to their calls."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import replace

from auditor.domain.transcript import (
    Image,
    Part,
    Placeholder,
    Reasoning,
    ToolCall,
    ToolResult,
    Turn,
)
from auditor.providers.calls import Images, UnfitError

_MEDIA_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_ID = re.compile(r"[\w-]{1,40}", re.ASCII)


def check_held(parts: Iterable[Part]) -> None:
    """Raise `UnfitError` for a part of which the project has only a placeholder."""
    for part in parts:
        if isinstance(part, Placeholder):
            raise UnfitError(f"It has a part that the project doesn't hold: {part.kind}.")


def check_text_only(parts: Iterable[Part], reader: str) -> None:
    listed = list(parts)
    check_held(listed)
    if any(isinstance(part, Image) for part in listed):
        raise UnfitError(f"It has an image, and {reader} reads only text.")


def as_base64(image: Image, images: Images) -> str:
    if image.media_type not in _MEDIA_TYPES:
        raise UnfitError(f"It has an image of a type that models don't take: {image.media_type}.")
    return b64encode(images(image.sha256)).decode()


def data_url(image: Image, images: Images) -> str:
    return f"data:{image.media_type};base64,{as_base64(image, images)}"


def sendable(turns: Iterable[Turn]) -> Iterator[Turn]:
    """Without reasoning, and with an id that every API takes on each call and on its result.

    A result that names no call answers the oldest one still unanswered.
    """
    waiting: list[tuple[str, str]] = []  # Each call's id as stored, and as sent.
    used: set[str] = set()

    def tied(part: Part) -> Part:
        if isinstance(part, ToolCall):
            usable = _ID.fullmatch(part.id) and part.id not in used
            sent = part.id if usable else f"auditor_call_{len(used) + 1}"
            used.add(sent)
            waiting.append((part.id, sent))
            return replace(part, id=sent)
        if isinstance(part, ToolResult) and waiting:
            at = next((n for n, (stored, _) in enumerate(waiting) if stored == part.id), 0)
            return replace(part, id=waiting.pop(at)[1])
        return part

    for turn in turns:
        check_held(turn.parts)
        if parts := tuple(tied(part) for part in turn.parts if not isinstance(part, Reasoning)):
            if turn.role in ("system", "assistant") and any(isinstance(p, Image) for p in parts):
                raise UnfitError(
                    f"It has an image in a turn of the {turn.role}'s, where none can go."
                )
            yield Turn(turn.role, parts)
