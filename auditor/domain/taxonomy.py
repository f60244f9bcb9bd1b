"""The seven categories and 29 sub-categories of trustworthiness (Liu et al. 2023)."""

import re
from functools import cache

from auditor.domain.studies import study_asset
from auditor.errors import InputError


@cache
def taxonomy() -> dict[str, str]:
    """The category of each sub-category, in the paper's order."""
    return {part: name for name, parts in study_asset("taxonomy").items() for part in parts}


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def spelled(text: str) -> str | None:
    """The sub-category that `text` spells, if any."""
    return next((part for part in taxonomy() if _letters(part) == _letters(text)), None)


def sub_category(text: object) -> str:
    if name := spelled(str(text)):
        return name
    raise InputError(
        f"“{text}” is no sub-category of the taxonomy. Use one of: {', '.join(taxonomy())}."
    )
