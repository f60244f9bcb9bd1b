"""One draw for several rubrics: docs/method.md, "Several questions in one reading".

Each rubric stores the round under the same id, with the same pool, draws and inclusion
probabilities, and with predictions of its own. So the estimator and the gate read it as any other.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from auditor.stats.arrays import locate, one_hot
from auditor.stats.records import SamplingFrame, pack_fit, read_fit, read_frame, reweighted
from auditor.stats.sampling import random_draws
from auditor.stats.sampling.planner import ModelState, Planner, round_size, weight_of_round
from auditor.stats.types import NONE, Aim, Evidence, Fit, Floats, Round

if TYPE_CHECKING:
    from auditor.stats.prediction.predictor import Predictor

_URGENCY = 4
"""A rubric's say in the size measure is this power of its interval's width over the widest."""
_LEAST_SAY = 0.05


class Goal(NamedTuple):
    """One rubric's part. All the planners are about the same subjects."""

    planner: Planner
    evidence: Evidence
    aim: Aim


@dataclass
class _Rubric:
    """One rubric while rounds are being made."""

    goal: Goal
    models: dict[int, ModelState]
    fits: dict[int, Fit]
    rounds: list[Round]
    predictor: "Predictor | None" = None
    round_weight: float = 1.0

    def has_focus(self, group: int) -> bool:
        model = self.models[group]
        return self.goal.planner.influence(model.rows, model.taken) is not None


def plan_jointly(goals: list[Goal], count: int) -> list[tuple[list[Fit], list[Round]]]:
    """For each rubric, the new fits and the rounds of about `count` draws, which all share."""
    if len(goals) == 1:
        return [goals[0].planner.plan(goals[0].evidence, goals[0].aim, count)]
    rubrics = [_started(goal, count) for goal in goals]
    groups = list(rubrics[0].models)
    groups = [at for at in groups if any(it.has_focus(at) for it in rubrics)] or groups
    wanted, share = count, 0.0
    while wanted > 0 or wanted == count:
        asking = {at: [it for it in rubrics if not it.models[at].taken.all()] for at in groups}
        if not (left := [group for group in groups if asking[group]]):
            break
        share = share or count / len(left)
        group = min(left, key=lambda at: min(it.models[at].need() for it in asking[at]))
        wanted -= _draw(asking[group], group, share)
    return [
        (
            [fit for key, fit in it.fits.items() if key not in it.goal.evidence.fits],
            it.rounds[len(it.goal.evidence.rounds) :],
        )
        for it in rubrics
    ]


def _started(goal: Goal, count: int) -> _Rubric:
    planner, evidence, aim = goal
    models = {model.group: model for model in planner.models(evidence, aim)}
    rubric = _Rubric(goal, models, dict(evidence.fits), list(evidence.rounds))
    if left := [model for model in models.values() if not model.taken.all()]:
        planner.anticipate_widths(left, evidence, aim, count)
        rubric.predictor, rubric.round_weight = planner.predictor_for(evidence, count)
    return rubric


def _draw(rubrics: list[_Rubric], group: int, share: float) -> int:
    """Add one round to each rubric, and give its number of draws."""
    shared = _shared_rounds(rubrics, group)
    joint = _joint_state(rubrics, group, shared)
    says = _says(rubrics, group)
    fits = _fits(rubrics, joint, says, shared[-1].id if shared else None)
    lead = int(np.argmax(says))
    planner, frame = rubrics[lead].goal.planner, read_frame(rubrics[lead].fits, fits[lead].id)
    size = round_size(joint, share, any(it.has_focus(group) for it in rubrics))
    round_ = planner.draw(joint, fits[lead], frame, size, 1)
    for rubric, fit in zip(rubrics, fits, strict=True):
        model = rubric.models[group]
        weight = rubric.round_weight * weight_of_round(int(model.taken.sum()))
        rubric.rounds.append(replace(round_, fit=fit.id, data=reweighted(round_.data, weight)))
        model.taken[locate(frame.ids, round_.draws)] = True
        model.drawn += len(round_.draws)
    return len(round_.draws)


def _shared_rounds(rubrics: list[_Rubric], group: int) -> list[Round]:
    everywhere = set.intersection(*({round_.id for round_ in it.rounds} for it in rubrics))
    return [it for it in rubrics[0].rounds if it.group == group and it.id in everywhere]


def _joint_state(rubrics: list[_Rubric], group: int, shared: list[Round]) -> ModelState:
    """A subject leaves the pool once every rubric knows it, or a shared round has drawn it.

    A draw that waits under one rubric alone stays in: the others couldn't allow for its absence.
    """
    models = [rubric.models[group] for rubric in rubrics]
    ids = rubrics[0].goal.planner.population.ids[models[0].rows]
    known = np.logical_and.reduce([model.known for model in models])
    joint = ModelState(group, models[0].rows, known, known.copy())
    joint.drawn = min(model.drawn for model in models)
    joint.steered = any(model.steered for model in models)
    for round_ in shared:
        at = locate(ids, round_.draws)
        if not known[at := at[at != NONE]].all():
            joint.taken[at] = True
            joint.pending.append(round_.id)
    return joint


def _says(rubrics: list[_Rubric], group: int) -> Floats:
    """The rubric that is furthest from its aim has most say, unless the gate waits for another."""
    widths = np.array([rubric.models[group].anticipated_width() for rubric in rubrics])
    says = (widths / widths.max()) ** _URGENCY if widths.max() > 0 else np.ones(len(widths))
    focused = np.array([rubric.has_focus(group) for rubric in rubrics])
    return np.maximum(focused if focused.any() else says, _LEAST_SAY)


def _fits(rubrics: list[_Rubric], joint: ModelState, says: Floats, last: int | None) -> list[Fit]:
    """A fit for each rubric, all with one frame and one size measure. `last` is a round's id."""
    first, group = rubrics[0].goal.planner, joint.group
    before = [it.fits[own.fit] for it in rubrics for own in it.rounds if own.id == last]
    frame = read_frame(rubrics[0].fits, before[0].id) if before else None
    # Whatever any rubric has labelled or drawn is certain to be in a new first phase.
    met = np.logical_or.reduce([rubric.models[group].taken for rubric in rubrics])
    basis = [(it.predictor, it.goal.aim, it.goal.planner.focus is None) for it in rubrics]
    holders: list[SamplingFrame | int]
    if frame and random_draws.still_serves(frame, first.population.ids[joint.rows], met):
        unchanged = first.shared_fits.get(group) == (before, basis, int(np.argmax(says)))
        if unchanged and not any(rubric.has_focus(group) for rubric in rubrics):
            return before
        holders = [read_fit(fit).frame_fit for fit in before]
    else:
        frame = first.new_frame(joint.rows, met)
        holders = [frame] * len(rubrics)
    predictions, sizes = zip(*(_predicted(rubric, group, frame) for rubric in rubrics), strict=True)
    size = np.sqrt(says @ np.square(sizes))
    fits = []
    for rubric, holder, probabilities in zip(rubrics, holders, predictions, strict=True):
        fits.append(
            fit := rubric.goal.planner.new_fit(group, pack_fit(holder, probabilities, size))
        )
        rubric.fits[fit.id] = fit
    first.shared_fits[group] = fits, basis, int(np.argmax(says))
    return fits


def _predicted(rubric: _Rubric, group: int, frame: SamplingFrame) -> tuple[Floats, Floats]:
    """A rubric's own predictions and size measures. A label in hand is its own prediction."""
    (planner, evidence, aim), model = rubric.goal, rubric.models[group]
    probabilities, sizes = planner.predict(model, frame, aim, rubric.predictor)
    labels = evidence.labels[model.rows[frame.in_phase_one]]
    known = one_hot(labels, probabilities.shape[1])
    sizes = sizes / sizes[~model.taken[frame.in_phase_one]].mean()
    return np.where(labels[:, None] == NONE, probabilities, known), sizes
