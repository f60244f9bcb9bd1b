"""What someone asks Browse to show."""

from collections.abc import Mapping
from dataclasses import dataclass, field

NOTHING = ""
"""The filter value that matches an empty cell: no verdict, no final label, no category."""
NOTES = "review:notes"
"""The column of what reviewers wrote beside their labels."""

TIME = "reviewed_at"
"""The column of when one labelled an item or, failing that, when anyone last did."""

STATES = {
    "mine": "Mine",
    "reviewed": "Reviewed",
    "unreviewed": "Not reviewed",
    "overridden": "Overridden",
    "disputed": "Disputed",
    "unsettled": "Unsettled",
    "flagged": "Flagged",
    "judges_disagree": "Judges disagree",
    "no_verdict": "No verdict",
    "reviewed_twice": "Reviewed twice",
}


@dataclass(frozen=True)
class Query:
    """Rows must meet every part.

    Columns are named as in the standard table: `model`, `cohort`, `category`, `final`,
    `judge:NAME` and so on, or as they were imported, or as in `history.traits.TRAITS`.
    """

    search: str = ""
    filters: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each column, the values to keep."""
    state: str | None = None
    judge: str | None = None
    """The judge that is shown, and that `overridden` and `no_verdict` are about; or else all."""
    likely: bool = False
    """With a filter on `final`, also keep rows that have none but whose judges all say so."""
    sort: str | None = None
    descending: bool = False
    in_notes: bool = False
    """Search the reviewers' notes and the judges' reasons, and not the prompts and responses."""
