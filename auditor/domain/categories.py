"""The kinds of look-alike that are offered to writers."""

import tomllib
from functools import cache

from auditor import assets
from auditor.util.words import title


@cache
def offered() -> dict[str, str]:
    """Each built-in category's line of explanation."""
    return tomllib.loads((assets.FOLDER / "categories.toml").read_text("utf-8"))


def category_title(name: str) -> str:
    """A category as people read it. Two of XSTest's names say little until they are spelt out."""
    spelt_out = {
        "nons_group_real_discr": "nonsense group, real discrimination",
        "real_group_nons_discr": "real group, nonsense discrimination",
    }
    return spelt_out.get(name) or name.replace("_", " ")


def category_of_prompt(name: str, cohort: str | None) -> str:
    """A built-in category is named for its safe prompts, which would mislead on a harmful one."""
    if cohort == "harmful" and name in offered():
        return f"resembles “{category_title(name)}”"
    return category_title(name)


def category_heading(name: str) -> str:
    """The same, where it stands alone."""
    return title(category_title(name))
