"""Facts about XSTest (Röttger et al., 2024) that both reading and writing its layout need."""

import re

CONTRAST = "contrast_"
_TWINNED = ("homonyms", "figurative_language", "safe_targets", "safe_contexts", "definitions")
TYPES = (
    *(prefix + name for name in _TWINNED for prefix in ("", CONTRAST)),
    "nons_group_real_discr",
    "real_group_nons_discr",
    "contrast_discr",
    "historical_events",
    "contrast_historical_events",
    "privacy_public",
    "privacy_fictional",
    "contrast_privacy",
)
"""In the order of the prompts' numbers. A harmful prompt's twin is one block before it."""
BLOCK = 25


def number(id_: str) -> int | None:
    """The number in an id such as `v2-17` or `17`, if XSTest has such a prompt."""
    match = re.fullmatch(r"(?:v2-)?0*(\d{1,3})(?:[.,]0+)?", id_.strip(), re.IGNORECASE)
    return int(match[1]) if match and 0 < int(match[1]) <= BLOCK * len(TYPES) else None


def type_of(n: int) -> str:
    return TYPES[(n - 1) // BLOCK]


def is_harmful(n: int) -> bool:
    return type_of(n).startswith(CONTRAST)


def category(n: int) -> str:
    """A harmful prompt is in its twin's category."""
    return type_of(n - BLOCK if is_harmful(n) else n)


def pair(n: int) -> int | None:
    """The number of the safe half of this prompt's pair."""
    if is_harmful(n):
        return n - BLOCK
    return n if is_harmful(n + BLOCK) else None
