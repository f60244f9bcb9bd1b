"""Making and storing rounds: where the project meets the planner."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from auditor.db.rows import Entry, FitRow
from auditor.db.writer import Writer
from auditor.domain.entries import DrawBody
from auditor.history.reuse import IdenticalResponses
from auditor.history.rounds import round_row
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.stats.types import Fit, Floats, Population, Round
from auditor.util.ids import fresh_id

if TYPE_CHECKING:
    from auditor.stats.sampling.planner import Planner

BATCH = 10
"""Draws made at a time. Small batches let each one learn from the labels before it."""
Plan = tuple[Sequence[Fit], Sequence[Round]]
Influence = Callable[[Snapshot], Floats | None]
"""Gives what each label [N, L] does to figures that come before the project's aim, if any do."""


def store_plan(writer: Writer, entry: Entry, rubric: str, plan: Plan) -> None:
    fits, rounds = plan
    writer.add(entry, [FitRow(int(fit.id), int(fit.group), fit.data) for fit in fits])
    writer.add(entry, [round_row(rubric, round_) for round_ in rounds])


class RoundSampler:
    """Plans for one rubric. It keeps the planner and its features until the population changes."""

    def __init__(
        self, store: Store, rubric: str, influence: Influence, seed: int | None = None
    ) -> None:
        self._store, self._rubric, self._influence = store, rubric, influence
        self._seed = fresh_id() if seed is None else seed
        self._planner: Planner | None = None
        self._planned_for: Population | None = None

    def planner(self, snapshot: Snapshot) -> "Planner":
        from auditor.stats.sampling.planner import Planner

        population, before = snapshot.population, self._planned_for
        if self._planner is None or before is None or not population.same_as(before):
            # Counting the rounds so far keeps a reused seed from repeating its numbers.
            seed = [abs(self._seed), len(self._store.rounds(self._rubric))]
            self._planner = Planner(population, np.random.default_rng(seed))
        self._planned_for = population
        self._planner.focus = self._influence(snapshot)
        return self._planner

    def plan(self, snapshot: Snapshot, count: int) -> Plan:
        if not len(snapshot.rows):
            return [], []
        return self.planner(snapshot).plan(snapshot.evidence, snapshot.aim, count)

    def draw(self, count: int = BATCH) -> bool:
        """Draw and store one batch. False if nothing is left to draw."""
        snapshot = Snapshot(self._store, self._rubric)
        plan = self.plan(snapshot, count)
        if plan[1]:
            # The queue is told which draws have identical responses, and looks up only those.
            drawn = [int(id_) for round_ in plan[1] for id_ in round_.draws]
            copies = IdenticalResponses.of(self._store, snapshot.dataset, drawn)
            alike = [[id_, *of] for id_ in drawn if (of := copies.others(id_))]
            with self._store.write() as writer:
                entry = writer.entry(DrawBody(tuple(alike)))
                store_plan(writer, entry, self._rubric, plan)
        return bool(plan[1])

    def mistakes(self, judge: str | None, count: int) -> list[int]:
        """Unlabelled subjects, the judge's likeliest errors first."""
        snapshot = Snapshot(self._store, self._rubric)
        column = snapshot.judge(judge)
        return [
            int(id_) for id_ in self.planner(snapshot).mistakes(snapshot.evidence, column, count)
        ]
