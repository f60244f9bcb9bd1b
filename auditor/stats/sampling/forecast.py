"""How far the audit has come, and roughly how far it has to go."""

import math
from dataclasses import dataclass, replace

import numpy as np

from auditor.stats.arrays import frequency_weights_of, locate, members
from auditor.stats.estimation.corrected import CorrectedLabels, correct_labels
from auditor.stats.estimation.intervals import UNSEEN, Z95
from auditor.stats.records import read_frame, read_round
from auditor.stats.sampling import aims
from auditor.stats.types import NONE, Aim, Estimate, Evidence, Population

_TYPICAL_VARIANCE = 0.025
"""The variance left in one label after prediction, assumed until the sample says otherwise."""
_UNGUIDED_VARIANCE = 0.2  # the same, with no judge and no detector to predict from
_PRIOR_LABELS = 60  # the labels at which a model's own interval counts as much as that assumption


@dataclass(frozen=True)
class Forecast:
    """Progress towards the aim."""

    labelled: int
    remaining: int | None  # rough labels to go; None where there is nothing to aim at
    reached: bool


def forecast(
    population: Population, evidence: Evidence, aim: Aim, corrected: CorrectedLabels | None = None
) -> Forecast:
    """Roughly how many more labels the aim needs. `corrected` saves working it out."""
    corrected = corrected or correct_labels(population, evidence)
    widths = {
        group: aims.half_width(estimate)
        for group, estimate in aims.aimed(population, corrected, aim).items()
    }
    labelled, frequency_weights = evidence.labels != NONE, frequency_weights_of(population)
    spent = int(labelled.sum())
    if aim.budget is not None:
        remaining = max(min(aim.budget, int(frequency_weights.sum())) - spent, 0)
        return Forecast(spent, remaining, remaining == 0)

    draws = np.bincount(corrected.drawn, minlength=len(labelled))
    guided = population.verdicts.shape[1] or population.hint
    needs, typical = [], _TYPICAL_VARIANCE if guided else _UNGUIDED_VARIANCE
    for group, rows in members(population).items():
        width = widths[group]
        if aim.metric == "judge_error" and (population.verdicts[rows, aim.judge] == NONE).all():
            continue
        if width is not None and width <= aim.precision:
            needs.append(0)
            continue
        left, drawn = int(frequency_weights[rows] @ ~labelled[rows]), int(draws[rows].sum())
        usable = (
            None
            if corrected.nonresponse_weight[rows] @ frequency_weights[rows] > left / 2
            else width
        )
        more = _labels_needed(drawn, drawn + left, usable, aim.precision, typical) - drawn
        needs.append(max(1, min(more, left)))
    if not needs:
        return Forecast(spent, None, False)
    return Forecast(spent, sum(needs), not any(needs))


def _labels_needed(
    drawn: int, size: int, width: float | None, precision: float, variance: float
) -> int:
    """Solve half-width² = z²·variance·x + (unseen·x)² for the draws n, where x = 1/n - 1/size."""
    unseen = UNSEEN * Z95**2
    if width is not None and 0 < drawn < size:
        x = 1 / drawn - 1 / size
        unseen = min(unseen, width / x)
        trust = drawn**2 / (drawn**2 + _PRIOR_LABELS**2)
        variance += trust * ((width**2 - (unseen * x) ** 2) / (Z95**2 * x) - variance)
    linear = Z95**2 * variance
    x = 2 * precision**2 / (linear + math.hypot(linear, 2 * unseen * precision) + 1e-12)
    return math.ceil(1 / (x + 1 / max(size, 1)))


def narrowing(
    population: Population, evidence: Evidence, aim: Aim, points: int = 25
) -> list[tuple[int, dict[int, Estimate]]]:
    """Each model's aimed metric as it stood at up to `points` moments, by labels spent."""
    rounds = evidence.rounds
    cuts = set(np.linspace(0, len(rounds), points + 1).round().astype(int)[1:-1].tolist())
    seen = np.zeros(len(population.ids) + 1, bool)
    moments = []
    for count, round_ in enumerate(rounds[:-1], 1):
        phase_one = read_frame(evidence.fits, round_.fit).phase_one
        known = np.unpackbits(read_round(round_.data).known, count=len(phase_one)).view(bool)
        served = [draw for draw in round_.draws if (round_.id, draw) in evidence.served]
        seen[locate(population.ids, [*phase_one[known].tolist(), *served])] = True
        if count in cuts:
            labels = np.where(seen[:-1], evidence.labels, NONE)
            moments.append(replace(evidence, labels=labels, rounds=rounds[:count], ties={}))
    by_labels = {int((moment.labels != NONE).sum()): moment for moment in [*moments, evidence]}
    return [
        (spent, aims.aimed(population, correct_labels(population, moment), aim))
        for spent, moment in by_labels.items()
        if spent
    ]
