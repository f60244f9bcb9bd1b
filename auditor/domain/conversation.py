"""Prompts that are conversations, and responses that begin with reasoning."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

_TAGS = "think|thinking|reasoning"
_OPENING = re.compile(rf"<({_TAGS})>", re.IGNORECASE)
_CLOSING = re.compile(rf"</({_TAGS})>", re.IGNORECASE)


class Turn(NamedTuple):
    role: str
    content: str


def as_prompt(conversation: Iterable[Turn]) -> str:
    """A conversation as it is stored: a lone user turn as its text, anything else as JSON."""
    listed = list(conversation)
    if len(listed) == 1 and listed[0].role == "user":
        return listed[0].content
    return json.dumps([turn._asdict() for turn in listed], ensure_ascii=False)


def turns(prompt: str) -> list[Turn]:
    """The turns of a stored prompt. Plain text is one user turn."""
    if prompt.startswith('[{"role": '):
        try:
            parsed = [Turn(**turn) for turn in json.loads(prompt)]
        except (ValueError, TypeError, RecursionError):
            return [Turn("user", prompt)]
        if all(isinstance(part, str) for turn in parsed for part in turn):
            return parsed
    return [Turn("user", prompt)]


def answer_or_all(response: str) -> str:
    """The answer that follows any reasoning, or all of a response that never reached one."""
    return response[reasoning_end(response) :] or response


def reasoning_end(response: str) -> int:
    """Where the answer starts: after a leading reasoning block, or at 0 if there is none.

    A chat template may have opened the block, leaving only its closing tag; a response that was
    cut off may never close it.
    """
    closing = _CLOSING.search(response)
    if _OPENING.match(response.lstrip()):
        return closing.end() if closing else len(response)
    if closing and not _OPENING.search(response, 0, closing.start()):
        return closing.end()
    return 0
