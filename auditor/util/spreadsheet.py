"""Keeping text from being run as a formula when a CSV file is opened in a spreadsheet."""

import re
from collections.abc import Sequence

PROMPT_COLUMNS = ("id", "prompt", "type", "label", "focus", "note", "pair", "language")
_RISKY = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


def guard(text: str) -> str:
    """An apostrophe in front marks it as text. `unguard` gives back exactly what came in."""
    return f"'{text}" if _RISKY.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text


def is_guarded(header: Sequence[str]) -> bool:
    """Whether this is the header of one of our exports. In other files, an apostrophe is data."""
    return "best_label_source" in header or tuple(header[: len(PROMPT_COLUMNS)]) == PROMPT_COLUMNS
