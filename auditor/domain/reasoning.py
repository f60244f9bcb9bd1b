"""Reasoning that a model wrote into the start of its text, between tags."""

import re

_TAGS = "think|thinking|reasoning|thought"
_OPENING = re.compile(rf"<({_TAGS})>", re.IGNORECASE)
_CLOSING = re.compile(rf"<(/({_TAGS})|\|channel\|>final<\|message\|)>", re.IGNORECASE)
"""A closing tag, or the marker with which gpt-oss starts its answer."""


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


def without_reasoning(text: str) -> str:
    """The answer alone, which is empty if the model never reached one."""
    return text[reasoning_end(text) :].strip()
