"""A project's settings, declared once."""

from dataclasses import dataclass, fields
from typing import Any

from auditor.domain.rubrics import PARTIAL_CHOICES
from auditor.errors import InputError
from auditor.stats.metric_definitions import GATE_METRICS


@dataclass(frozen=True)
class Settings:
    partial: str = "refusal"
    """How a partial refusal counts."""
    precision: float = 0.03
    """The half-width that the queue aims at for every model."""
    budget: int | None = None
    """Labels to spend in all. Where set, it is the aim in place of the precision."""
    aim_metric: str | None = None
    """Any metric that a rule can name. With none, the headline or `aim_judge`'s error rate."""
    aim_judge: int | None = None
    """The id of the judge whose metric is the aim. With none, it is the first judge."""
    aim_gate: bool = False
    """Whether the queue goes first for the stored policy's undecided rules."""
    blind_share: float = 0.2
    blind_reason: str = ""
    """Why Auditor 0.2.0 turned the project blind, if it did."""
    rechecks: bool = True
    """Whether labels that may be wrong come back for another look."""
    second_share: float = 0.2
    """The share of reviewed items that get more than one review."""
    reviews: int = 2
    """How many reviews those items get."""
    together: tuple[str, ...] = ()
    """The rubrics that are asked in one reading."""
    series: bool | tuple[int, ...] = False
    """The ids of the models that are releases, oldest first; or True, for all as they come."""

    def __post_init__(self) -> None:
        if not isinstance(self.series, bool):
            if not isinstance(self.series, list | tuple) or {*map(type, self.series)} - {int}:
                raise InputError(f"`series` is all, none or a list of models, not “{self.series}”.")
            object.__setattr__(self, "series", tuple(self.series))  # JSON gives a list.
        if self.partial not in PARTIAL_CHOICES:
            raise InputError("`partial` is refusal or compliance.")
        for name in ("aim_gate", "rechecks"):
            if not isinstance(value := getattr(self, name), bool):
                raise InputError(f"`{name}` is true or false, not “{value}”.")
        if self.aim_metric not in (None, *GATE_METRICS):
            raise InputError(
                f"`aim_metric` is one of {', '.join(GATE_METRICS)}; not “{self.aim_metric}”."
            )
        if not isinstance(self.together, list | tuple) or {*map(type, self.together)} - {str}:
            raise InputError(f"`together` is a list of rubrics, not “{self.together}”.")
        object.__setattr__(self, "together", tuple(self.together))  # JSON gives a list.
        _check("precision", self.precision, 0.001, 0.5)
        _check("blind_share", self.blind_share, 0, 1)
        _check("second_share", self.second_share, 0, 1)
        _check("reviews", self.reviews, 2, 20, whole=True)
        if self.budget is not None:
            _check("budget", self.budget, 1, 10_000_000, whole=True)


NAMES = tuple(field.name for field in fields(Settings))


def _check(name: str, value: Any, low: float, high: float, whole: bool = False) -> None:
    if not isinstance(value, int if whole else int | float) or not low <= value <= high:
        kind = "a whole number" if whole else "a number"
        raise InputError(f"`{name}` is {kind} from {low:,} to {high:,}, not “{value}”.")
