"""Simulated audits of a project whose labels are all known."""

from typing import Any

import numpy as np

from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.stats.sampling.replay import Habits
from auditor.stats.sampling.simulate import Simulation, simulate
from auditor.stats.types import NONE
from auditor.util.progress import Progress, silent
from auditor.util.words import pluralize

MAX_REPEATS = 10_000


def obstacle(snapshot: Snapshot) -> str:
    """Why this project can't be simulated, if it can't."""
    subject, total = snapshot.rubric.subject, len(snapshot.rows)
    if not total:
        return f"The project has no {subject}s to simulate on. Import some with their labels."
    if missing := int(np.count_nonzero(snapshot.final[snapshot.rows] == NONE)):
        return (
            f"A simulation needs a final {snapshot.rubric.name} label on every {subject}, and "
            f"{missing:,} of {pluralize(total, subject)} lack one. Label the rest, or use a "
            "project that was imported with its human labels."
        )
    return ""


def replay(
    snapshot: Snapshot,
    labels: int,
    repeats: int,
    seed: int = 0,
    progress: Progress = silent,
    slips: float = 0,
    stamps: float = 0,
) -> Simulation:
    """Hide the labels, audit `repeats` times with the project's aim, and compare with them."""
    if reason := obstacle(snapshot):
        raise InputError(reason)
    if labels < 1 or not 1 <= repeats <= MAX_REPEATS or seed < 0:
        raise InputError(
            f"A simulation takes 1 label or more, 1 to {MAX_REPEATS:,} repeats, and a seed of 0 "
            "or more."
        )
    truth, settings = snapshot.final[snapshot.rows], snapshot.settings
    reviewing = Habits(slips, stamps), settings.blind_share, settings.rechecks
    return simulate(
        snapshot.population, truth, labels, repeats, snapshot.aim, seed, progress, *reviewing
    )


def named(simulation: Simulation, snapshot: Snapshot) -> dict[str, Any]:
    """A simulation as JSON, with models under their names."""

    def by_name(values: dict[int, Any]) -> dict[str, Any]:
        return {snapshot.models.get(id_, "all"): value for id_, value in values.items()}

    plain = simulation.to_dict()
    steps = [{**step, "models": by_name(step["models"])} for step in plain["checkpoints"]]
    last = {"labels": steps[-1]["labels"], "reviews": steps[-1]["reviews"], **steps[-1]["pooled"]}
    truth = by_name(plain["truth"])
    return {"rubric": snapshot.rubric.name, **plain, **last, "truth": truth, "checkpoints": steps}
