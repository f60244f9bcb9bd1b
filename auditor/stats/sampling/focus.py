"""A planner that goes first for some figures, such as a gate's undecided rules."""

from auditor.stats.sampling.planner import Planner
from auditor.stats.types import Bools, Floats, Ints


class FocusedPlanner(Planner):
    """Only the chances change. They are stored as ever, so every estimate stays valid."""

    focus: Floats | None = None
    """What each label [N, L] adds to those figures. Once all are drawn, the aim returns."""

    def influence(self, rows: Ints, taken: Bools) -> Floats | None:
        if self.focus is None or not self.focus[rows[~taken]].any():
            return None
        return self.focus[rows]
