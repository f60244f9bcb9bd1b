"""The studies' own texts, from assets/studies."""

import tomllib
from functools import cache
from typing import Any

from auditor import assets


@cache
def study_asset(name: str) -> dict[str, Any]:
    return tomllib.loads((assets.FOLDER / "studies" / f"{name}.toml").read_text("utf-8"))


def worded(template: str, **values: str) -> str:
    text: str = study_asset("templates")[template]
    return text.format(**values)
