"""Making and storing rounds: where the project meets the planner."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from auditor.db.rows import Entry, FitRow
from auditor.db.writer import Writer
from auditor.history.reuse import Copies
from auditor.history.rounds import round_row
from auditor.history.store import Store
from auditor.history.view import View
from auditor.ids import fresh_id
from auditor.stats.types import Fit, Population, Round
from auditor.team import anchoring

if TYPE_CHECKING:
    from auditor.stats.focus import FocusedPlanner

BATCH = 10
"""Draws made at a time. Small batches let each one learn from the labels before it."""
Plan = tuple[Sequence[Fit], Sequence[Round]]


def store_plan(writer: Writer, entry: Entry, rubric: str, plan: Plan) -> None:
    fits, rounds = plan
    writer.add(entry, [FitRow(int(fit.id), int(fit.group), fit.data) for fit in fits])
    writer.add(entry, [round_row(rubric, made) for made in rounds])


class Drawer:
    """Plans for one rubric. It keeps the planner and its features until the population changes."""

    def __init__(self, store: Store, rubric: str, seed: int | None = None) -> None:
        self._store, self._rubric = store, rubric
        self._seed = fresh_id() if seed is None else seed
        self._planner: FocusedPlanner | None = None
        self._planned_for: Population | None = None

    def planner(self, view: View) -> "FocusedPlanner":
        from auditor.stats.focus import FocusedPlanner

        population, before = view.population, self._planned_for
        if self._planner is None or before is None or not population.same_as(before):
            # Counting the rounds so far keeps a reused seed from repeating its numbers.
            seed = [abs(self._seed), len(self._store.rounds(self._rubric))]
            self._planner = FocusedPlanner(population, np.random.default_rng(seed))
        self._planned_for = population
        self._planner.focus = None
        if view.settings.aim_gate:
            from auditor.release.gate import aimed_gate

            gate = aimed_gate(view)
            self._planner.focus = gate.stakes if gate else None
        return self._planner

    def plan(self, view: View, count: int) -> Plan:
        if not len(view.rows):
            return [], []
        return self.planner(view).plan(view.evidence, view.aim, count)

    def draw(self, count: int = BATCH) -> bool:
        """Draw and store one batch. False if nothing is left to draw."""
        view = View(self._store, self._rubric)
        anchoring.guard(view)
        plan = self.plan(view, count)
        if plan[1]:
            # The queue is told which draws have copies, so that it reads the corpus only for those.
            drawn = [int(id_) for made in plan[1] for id_ in made.draws]
            copies = Copies.of(self._store, view.corpus, drawn)
            alike = [[id_, *of] for id_ in drawn if (of := copies.others(id_))]
            with self._store.write() as writer:
                entry = writer.entry("draw", {"copies": alike} if alike else None)
                store_plan(writer, entry, self._rubric, plan)
        return bool(plan[1])

    def mistakes(self, judge: str | None, count: int) -> list[int]:
        """Unlabelled subjects, the judge's likeliest errors first."""
        view = View(self._store, self._rubric)
        column = view.judge(judge)
        anchoring.guard(view)
        return [int(id_) for id_ in self.planner(view).mistakes(view.evidence, column, count)]
