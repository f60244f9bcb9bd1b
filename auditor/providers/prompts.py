"""Prompts' wording, from assets/prompts and from users' files."""

import re
from functools import cache

from auditor import assets
from auditor.util.words import storable


@cache
def wording(name: str) -> str:
    return (assets.FOLDER / "prompts" / f"{name}.txt").read_text("utf-8")


def fill(template: str, **values: str) -> str:
    """Put values in for their {names}, in one pass, so that no value is read as a template."""
    return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)


def tidy_prompt(text: str | None) -> str:
    """The form that is sent and stored, so that an editor's line endings make no new judge."""
    return storable(text or "").replace("\r\n", "\n").strip()
