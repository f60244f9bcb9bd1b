"""Ids that are the same on every machine, so that merging is a set union."""

import secrets
from hashlib import blake2b
from unicodedata import normalize


def stable_id(*parts: object) -> int:
    """A positive 63-bit id that depends on the parts alone."""
    joined = "\x1f".join(map(str, parts)).encode("utf-8", "replace")
    return int.from_bytes(blake2b(joined, digest_size=8).digest(), "big") >> 1


def fresh_id() -> int:
    return secrets.randbits(63)


def stable_uniform(*parts: object) -> float:
    """A number in [0, 1) that is as good as random, yet the same wherever it is drawn."""
    return stable_id(*parts) / 2**63


def _plain(text: str) -> str:
    """The same for texts that differ only in how an editor saved them."""
    if "\r" in text:  # Several times quicker than looking for both characters.
        text = text.replace("\r\n", "\n")
    return normalize("NFC", text.strip())


def text_id(body: str, searchable: bool) -> int:
    return stable_id(searchable, body)


def prompt_id(text: str, occurrence: int = 0) -> int:
    """Prompts match by text; `occurrence` tells apart one source's prompts that share a text."""
    return stable_id("prompt", _plain(text), occurrence)


def response_id(model: int, prompt: int, sample: str, text: str) -> int:
    """The text is part of the id, so a label can never come to describe other words."""
    return stable_id("response", model, prompt, sample, _plain(text))


def textless_prompt_id(name: str) -> int:
    """The id of a prompt that is known by its name alone."""
    return stable_id("prompt without text", name)


def side_by_side_prompt_id(prompt: int) -> int:
    """Items have prompts of their own, which keeps them out of the other rubrics' lists."""
    return stable_id("side_by_side", prompt)
