"""What the user says about files, where the files can't say it themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class ImportOptions:
    rubric: str | None = None
    map: Mapping[str, str] = field(default_factory=dict)
    """The column that has each role."""
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By column, what its values mean. "" is no label, and "*" is every other value."""
    ignore: Sequence[str] = ()
    fresh: bool = False
    """Leave out the human labels."""
    model: str | None = None
    encoding: str | None = None
    thresholds: Mapping[str, float | str] = field(default_factory=dict)
    """By judge or column: the score from which it is the event or, as "<0.5", below which."""
    sheet: str | None = None
    by_row_order: bool = False
    """Files with no prompts or ids have their rows in the same order as the file that has."""
    random_sample: bool = False
    """The responses that have human labels were chosen at random."""
    add_changed: bool = False
    """Where an id or a model's answer comes back with other text, keep both."""
    correction: bool = False
    """A judge's changed verdicts replace its earlier ones, and make no new version of it."""
    drop_conflicting_cohorts: bool = False
    """Leave without a cohort each prompt whose rows disagree about it."""
