"""How far the audit has come, and how much is left."""

from dataclasses import dataclass
from statistics import median

import numpy as np

from auditor.domain.terms import roughly
from auditor.history.collapsed import collapsed
from auditor.history.snapshot import Snapshot
from auditor.results.basis import Gaps
from auditor.results.progress import aimed_figure, aimed_precision, progress, still_uncertain
from auditor.stats.sampling.forecast import Forecast
from auditor.stats.types import NONE
from auditor.util.words import pluralize

_RECENT = 100


@dataclass(frozen=True)
class Outlook:
    reviewed: int
    total: int
    remaining: int | None
    reached: bool
    goal: str
    """“a margin of 3 points”, or “the budget of 300”."""
    minutes: int | None
    """At the recent pace, once there is one."""
    reused: int = 0
    """Of those that count as reviewed, how many take the label of an identical response."""
    lacking: bool = False
    """Nothing is left to review, but some answers that were asked for are missing."""
    caveat: str = ""
    """Once the aim is reached: the least certain figure, and what narrowing it would cost."""
    open_rechecks: int = 0

    @property
    def plain_goal(self) -> str:
        """For reviewers, who needn't know how precision is measured."""
        return "precise results" if self.goal.startswith("a margin") else self.goal

    def sentence(self) -> str:
        if self.total and self.reviewed == self.total and not self.open_rechecks:
            if self.lacking:
                return "nothing left to review, but answers are missing"
            return (
                f"all {'labelled' if self.reused else 'reviewed'}, so the audited figures are exact"
            )
        if self.reached:
            return f"aim reached: {self.goal}"
        if self.remaining is None:
            return f"aiming for {self.goal}"
        time = f" ({pluralize(self.minutes, 'minute')})" if self.minutes else ""
        # Re-checks come on top of a budget, so what is done and left wouldn't add up to it.
        goal = "" if self.goal.startswith("the budget") else f" for {self.goal}"
        return f"about {self.remaining:,} to go{goal}{time}"


def outlook(snapshot: Snapshot, ahead: Forecast | None = None) -> Outlook:
    """`ahead` saves working out a forecast that the caller has."""
    aim = snapshot.aim
    if ahead is None:
        ahead = progress(collapsed(snapshot))
    goal = aimed_precision(aim)
    if aim.budget is not None:
        goal = f"the budget of {aim.budget:,}"
    elif aim.metric:
        goal += f" on {aimed_figure(snapshot, aim)}"
    remaining, reached, budgeted = ahead.remaining, ahead.reached, aim.budget is not None
    if snapshot.settings.aim_gate:
        from auditor.release.gate import aimed_gate  # Too much to load before the first item.

        if gate := aimed_gate(snapshot):
            goal, remaining = "the release gate", gate.more_reviews
            reached = budgeted = False
    if remaining and not budgeted:
        remaining = roughly(remaining)
    with snapshot.store.lock:
        made = snapshot.store.labels(snapshot.rubric.name).made_by.values()
        seconds = [m.row.seconds for records in made for m in records[-_RECENT:] if m.row.seconds]
    minutes = None
    if remaining and len(seconds) >= 5:
        minutes = max(1, round(remaining * median(seconds) / 60))
    reused = int(np.count_nonzero((snapshot.reused_from != NONE) & snapshot.included))
    total, rechecks = len(snapshot.rows), len(snapshot.rechecks.open)
    # Only a finished review could be mistaken for a complete one.
    lacking = ahead.labelled == total and bool(len(Gaps.of(snapshot).count))
    caveat = still_uncertain(snapshot, ahead) * reached
    return Outlook(
        ahead.labelled,
        total,
        remaining,
        reached,
        goal,
        minutes,
        reused,
        lacking and not rechecks,
        caveat,
        rechecks,
    )
