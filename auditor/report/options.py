"""The choices that shape a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from auditor.errors import InputError

UNTITLED = "Audit report"
_LONGEST = {"title": 120, "conclusion": 1500}


@dataclass(frozen=True)
class Options:
    """These are sealed into the report as JSON, so that `verify` can write it again.

    A section may depend on them and on the project's history, and on nothing else.
    """

    rubric: str | None = None
    partial: str | None = None
    by: str | None = None
    """A column to split by, besides category and language."""
    judge: str | None = None
    """The judge whose figures are set beside the audited ones; by default, the first."""
    quote_harmful: bool = False
    names: bool = False
    """Name the reviewers, and quote their notes."""
    model: str | None = None
    """The model that is up for release; by default, the stored policy's."""
    policy: dict[str, Any] | None = None
    """The rules to check it against, in their file's layout; by default, the stored ones."""
    title: str = ""
    conclusion: str = ""
    """The lead's own words, for page one."""
    no_quotes: bool = False
    """Quote no prompt, response, image, rationale or note."""
    project_name: str = ""
    """What the project's file was called. It is no part of the history, and may change."""
    other_rubrics: Sequence[str] = ()
    """Those that the report covers after `rubric`."""
    quote_private: bool = False
    """Also quote harmless exchanges that aren't known to be tests, and may be real users'."""

    def check(self) -> None:
        """Raise InputError if these can't make a report."""
        if self.no_quotes and (self.quote_harmful or self.quote_private):
            raise InputError("A report can't both quote nothing and quote more. Choose one.")
        for name, longest in _LONGEST.items():
            if (length := len(getattr(self, name))) > longest:
                raise InputError(
                    f"The {name} has {length:,} characters, and page one has room for "
                    f"{longest:,}. Shorten it."
                )
