"""How far the audit has come, and roughly how far it has to go."""

import math
from dataclasses import dataclass, replace

import numpy as np

from auditor.stats.arrays import even_odds, frequency_weights_of, locate, members, votes
from auditor.stats.estimation.corrected import CorrectedLabels, correct_labels
from auditor.stats.estimation.intervals import TOO_FEW, UNSEEN
from auditor.stats.metric_definitions import BESIDE_HEADLINE, JUDGE_RATES
from auditor.stats.records import read_frame, read_round
from auditor.stats.sampling import aims
from auditor.stats.types import NONE, Z95, Aim, Estimate, Evidence, Ints, Population

_UNEXPLAINED = {"detector": 0.13, "judges": 0.5, "nothing": 0.8}
"""The share of a label's variance that prediction is assumed to leave, by what it has to go on."""
_PRIOR_LABELS = 30  # the labels at which a model's own interval counts as much as that assumption
_LOOSE = 2
"""A figure is still uncertain if its interval is this many times as wide as the aim's."""
_FIRST_SECOND_REVIEWS = 300


@dataclass(frozen=True)
class Uncertain:
    """The least certain of the main figures, once the aim is reached."""

    group: int
    estimate: Estimate
    aim: Aim  # the aim that would halve its interval
    remaining: int  # the rough labels that this aim would take


@dataclass(frozen=True)
class Forecast:
    """Progress towards the aim."""

    labelled: int
    remaining: int | None  # rough labels to go; None where there is nothing to aim at
    reached: bool
    uncertain: Uncertain | None = None


def forecast(
    population: Population, evidence: Evidence, aim: Aim, corrected: CorrectedLabels | None = None
) -> Forecast:
    """Roughly how many more labels the aim needs. `corrected` saves working it out."""
    corrected = corrected or correct_labels(population, evidence)
    spent = int((evidence.labels != NONE).sum())
    remaining: int | None
    if aim.budget is None:
        remaining = _remaining(population, corrected, aim)
    else:
        remaining = max(min(aim.budget, int(frequency_weights_of(population).sum())) - spent, 0)
    if remaining != 0:
        return Forecast(spent, remaining, False)
    return Forecast(spent, 0, True, _least_certain(population, corrected, aim))


def agreement_forecast(estimate: Estimate, twice: int, size: int, aim: Aim) -> Forecast:
    """The second reviews that an aim on agreement needs, with `twice` of `size` done."""
    width = aims.half_width(estimate)
    if twice >= size or (width is not None and width <= aim.precision):
        return Forecast(twice, 0, True)
    wanted = _FIRST_SECOND_REVIEWS if width is None else twice * (width / aim.precision) ** 2
    return Forecast(twice, max(math.ceil(min(wanted, size)) - twice, 1), False)


def _remaining(population: Population, corrected: CorrectedLabels, aim: Aim) -> int | None:
    estimates, weights = aims.aimed(population, corrected, aim), frequency_weights_of(population)
    draws = np.bincount(corrected.drawn, minlength=len(weights))
    needs = []
    for group, rows in members(population).items():
        width = aims.half_width(estimates[group])
        if not aims.exists(estimates[group]):
            continue
        left = int(weights[rows] @ (corrected.labels[rows] == NONE))
        if not left or (width is not None and width <= aim.precision):
            needs.append(0)
            continue
        if corrected.nonresponse_weight[rows] @ weights[rows] > left / 2:
            width = None
        drawn, assumed = int(draws[rows].sum()), _assumed(population, rows, aim)
        more = _labels_needed(drawn, drawn + left, width, aim.precision, *assumed) - drawn
        if estimates[group].reason == TOO_FEW:  # No width to go by, but as many again at least.
            more = max(more, drawn)
        needs.append(max(1, min(more, left)))
    return sum(needs) if needs else None


def _assumed(population: Population, rows: Ints, aim: Aim) -> tuple[float, float]:
    """Before any label: one draw's variance, and how far one draw can move the aimed metric."""
    weights, guesses = frequency_weights_of(population)[rows], votes(population, rows)
    coefficients = aims.coefficients(population, rows, aim)
    shares = (weights @ guesses + even_odds(population.event)) / (weights.sum() + 1)
    deviations = np.sqrt((coefficients**2 @ shares - (coefficients @ shares) ** 2).clip(0))
    judged = (population.verdicts[rows] != NONE).any()
    guide = "detector" if population.hint else "judges" if judged else "nothing"
    variance = _UNEXPLAINED[guide] * float(weights @ deviations) ** 2
    return variance, float(weights @ np.ptp(coefficients, axis=1))


def _labels_needed(
    drawn: int, size: int, width: float | None, precision: float, variance: float, reach: float
) -> int:
    """Solve half-width² = z²·variance·x + (unseen·x)² for the draws n, where x = 1/n - 1/size."""
    unseen = UNSEEN * Z95**2 * reach
    if width is not None and 0 < drawn < size:
        x = 1 / drawn - 1 / size
        unseen = min(unseen, width / x)
        trust = drawn**2 / (drawn**2 + _PRIOR_LABELS**2)
        variance += trust * ((width**2 - (unseen * x) ** 2) / (Z95**2 * x) - variance)
    linear = Z95**2 * variance
    x = 2 * precision**2 / (linear + math.hypot(linear, 2 * unseen * precision) + 1e-12)
    return math.ceil(1 / (x + 1 / max(size, 1)))


def _least_certain(
    population: Population, corrected: CorrectedLabels, reached: Aim
) -> Uncertain | None:
    """Of each model's rates by cohort and each judge's on it, the one with the widest interval."""
    if not (corrected.labels == NONE).any():
        return None
    others = [Aim(name) for name in BESIDE_HEADLINE if population.balanced]
    judges = range(population.verdicts.shape[1])
    others += [Aim(name, judge) for judge in judges for name in JUDGE_RATES]
    found = [
        (aims.half_width(estimate), group, estimate, aim)
        for aim in others
        for group, estimate in aims.aimed(population, corrected, aim).items()
        if aims.exists(estimate)
    ]
    # A figure that the sample says nothing about could be anything.
    widths = [0.5 if width is None else width for width, *_ in found]
    if not found or max(widths) <= _LOOSE * reached.precision:
        return None
    _, group, estimate, aim = found[int(np.argmax(widths))]
    aim = replace(aim, precision=max(round(max(widths) / 2, 2), reached.precision))
    return Uncertain(group, estimate, aim, _remaining(population, corrected, aim) or 0)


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
