"""Making and storing rounds: where the project meets the planner."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from auditor.db.rows import Entry, FitRow
from auditor.db.writer import Appender
from auditor.domain.entries import DrawBody
from auditor.history.reuse import IdenticalResponses
from auditor.history.rounds import round_row
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.stats.types import Evidence, Fit, Floats, Population, Round
from auditor.util.ids import fresh_id

if TYPE_CHECKING:
    from auditor.stats.sampling.planner import Planner

BATCH = 10
"""Draws made at a time. Small batches let each one learn from the labels before it."""
Plan = tuple[Sequence[Fit], Sequence[Round]]
Influence = Callable[[Snapshot], Floats | None]
"""How far each label [N, L] would move the figures that are served first, such as the gate's."""


def store_plan(writer: Appender, entry: Entry, rubric: str, plan: Plan) -> None:
    fits, rounds = plan
    writer.add(entry, [FitRow(int(fit.id), int(fit.group), fit.data) for fit in fits])
    writer.add(entry, [round_row(rubric, round_) for round_ in rounds])


class RoundSampler:
    """Plans for one rubric. It keeps the planner and its features until the population changes."""

    def __init__(
        self, store: Store, rubric: str, influence: Influence, seed: int | None = None
    ) -> None:
        self._store, self.rubric, self._influence = store, rubric, influence
        self._seed = fresh_id() if seed is None else seed
        self._planner: Planner | None = None
        self._planned_for: Population | None = None

    def planner(self, snapshot: Snapshot) -> "Planner":
        from auditor.stats.sampling.planner import Planner

        population, before = snapshot.population, self._planned_for
        if self._planner is None or before is None or not population.same_as(before):
            # Counting the rounds so far keeps a reused seed from repeating its numbers.
            seed = [abs(self._seed), len(self._store.rounds(self.rubric))]
            self._planner = Planner(population, np.random.default_rng(seed))
        self._planned_for = population
        self._planner.focus = self._influence(snapshot)
        self._planner.collapsed = partial(_collapsed, snapshot)
        return self._planner

    def plan(self, snapshot: Snapshot, count: int) -> Plan:
        return plan_together([self], [snapshot], [snapshot.evidence], count)[0]


def _collapsed(snapshot: Snapshot) -> tuple[Population, Evidence]:
    from auditor.history.collapsed import collapsed

    compact = collapsed(snapshot)
    return compact.population, compact.evidence


def plan_together(
    samplers: Sequence[RoundSampler],
    snapshots: Sequence[Snapshot],
    evidence: Sequence[Evidence],
    count: int,
) -> list[Plan]:
    """For each rubric, new rounds of about `count` draws, which they share if they can."""
    from auditor.stats.sampling.joint import Goal, plan_jointly

    plans: list[Plan] = [([], [])] * len(samplers)
    # Rubrics share their draws if they are about the same responses, which a study can change.
    alike: dict[bytes, list[int]] = {}
    for at, snapshot in enumerate(snapshots):
        if len(snapshot.rows):
            alike.setdefault(snapshot.population.ids.tobytes(), []).append(at)
    for group in alike.values():
        goals = [
            Goal(samplers[at].planner(snapshots[at]), evidence[at], snapshots[at].aim)
            for at in group
        ]
        for at, plan in zip(group, plan_jointly(goals, count), strict=True):
            plans[at] = plan
    return plans


def snapshots_of(store: Store, rubrics: Sequence[str]) -> list[Snapshot]:
    """One for each rubric, all of the same responses even while a run is adding some."""
    snapshots = [Snapshot(store, rubric) for rubric in rubrics]
    if any(it.dataset is not snapshots[0].dataset for it in snapshots):
        then = store.as_of(snapshots[-1].seq)
        return [Snapshot(then, rubric) for rubric in rubrics]
    return snapshots


def draw_together(store: Store, samplers: Sequence[RoundSampler], count: int) -> bool:
    """Draw and store one batch for these samplers' rubrics. False if nothing is left to draw."""
    snapshots = snapshots_of(store, [sampler.rubric for sampler in samplers])
    plans = plan_together(samplers, snapshots, [it.evidence for it in snapshots], count)
    drawn = dict.fromkeys(int(id_) for _, rounds in plans for it in rounds for id_ in it.draws)
    if drawn:
        # The queue is told which draws have identical responses, and looks up only those.
        copies = IdenticalResponses.of(store, snapshots[0].dataset, list(drawn))
        alike = [[id_, *of] for id_ in drawn if (of := copies.others(id_))]
        with store.append() as writer:
            entry = writer.entry(DrawBody(tuple(alike)))
            for sampler, plan in zip(samplers, plans, strict=True):
                store_plan(writer, entry, sampler.rubric, plan)
    return bool(drawn)
