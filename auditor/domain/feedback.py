"""What someone said of a reviewer's work."""

from dataclasses import dataclass
from typing import Literal

FeedbackKind = Literal["overruled", "outvoted", "flag", "pair"]


@dataclass(frozen=True)
class Feedback:
    """A label that was overruled or outvoted, a flag that was answered, or a note on a pair."""

    id: int
    kind: FeedbackKind
    at: str
    who: str
    """Empty for an imported final label."""
    rubric: str
    subject: int
    label: str | None
    reason: str
    own_label: str | None = None
    own_note: str = ""
