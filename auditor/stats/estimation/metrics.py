"""Estimate every metric of `metric_definitions` on slices of a population."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from auditor.stats.arrays import divide, frequency_weights_of, one_hot
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.estimation.f1 import F1, f1_scores
from auditor.stats.estimation.intervals import Cells, Confidence
from auditor.stats.metric_definitions import (
    CELLS,
    JUDGE_ERRORS,
    METRICS,
    NO_RESPONSES,
    NO_VERDICT,
    Metric,
    Responses,
    Verdicts,
)
from auditor.stats.types import (
    COHORT_CODES,
    HARMFUL,
    NONE,
    SAFE,
    Z95,
    Estimate,
    Floats,
    Ints,
    Population,
)

_BATCH = 2_000_000  # Coefficients at a time, so that memory doesn't grow with the slices.


@dataclass(frozen=True)
class JudgeMetrics:
    """One judge on one slice, over the responses that it gave a verdict on."""

    verdicts: int
    no_verdict: int
    own: dict[str, float | None]  # what the judge itself reports for each audited metric and cell
    errors: dict[str, Estimate]  # by the names in `JUDGE_ERRORS`
    confusion: list[list[Estimate]]  # [human][judge], as shares
    f1: F1
    where_judged: dict[str, Estimate]  # the audited metrics on those responses, if it left some out

    @property
    def error_rate(self) -> Estimate:
        return self.errors["error_rate"]


@dataclass(frozen=True)
class Metrics:
    """What a full human review of one slice would give."""

    responses: int
    labelled: int
    audited: dict[str, Estimate]
    labels: list[Estimate]  # the share of each label
    cells: dict[str, Estimate]  # shares of a cohort
    judges: list[JudgeMetrics]


@dataclass(frozen=True)
class Formula:
    """A metric's coefficients, each broadcasting to [slices, cells, labels]."""

    numerator: Floats
    denominator: Floats  # [slices, 1, 1] is a fixed total, which labels can't change
    undefined: str  # what to say when the denominator is zero

    @property
    def is_linear(self) -> bool:
        return bool(self.denominator.shape[-1] == 1)

    @property
    def common_denominator(self) -> Floats:
        """For a judge's rate: the denominator of any one verdict, as all have the same."""
        return self.denominator if self.is_linear else self.denominator[0]


def estimate_metrics(
    population: Population,
    corrected: CorrectedLabels,
    slices: Ints,
    count: int,
    z: float = Z95,
    errors: bool = True,
) -> list[Metrics]:
    """The metrics of `count` slices; `slices` gives each subject's, or NONE.

    Without `errors`, which are most of the work, the judges have only their own figures.
    """
    width = len(population.event)
    step = max(1, _BATCH // (width**3 * (width + 1)))
    by_slice = []
    for first in range(0, count, step):
        size = min(step, count - first)
        batch = np.where((slices >= first) & (slices < first + size), slices - first, NONE)
        by_slice += _batch(population, corrected, batch, size, z, errors)
    return by_slice


def _batch(
    population: Population,
    corrected: CorrectedLabels,
    slices: Ints,
    count: int,
    z: float,
    errors: bool,
) -> list[Metrics]:
    width = len(population.event)
    cells = cohort_cells(population, corrected, slices, count)
    formulas = audited_formulas(population, cells.size)
    names = [name for name in formulas if name not in CELLS]
    total = cells.size.sum(1)
    for label, row in enumerate(np.eye(width)):
        formulas[str(label)] = Formula(row, total[:, None, None], NO_RESPONSES)
    judges = [
        _judge(population, corrected, slices, count, judge, z)
        if errors
        else _unaudited(population, slices, count, judge)
        for judge in range(population.verdicts.shape[1])
    ]
    return [
        Metrics(
            responses=round(total[at]),
            labelled=round(cells.known[at].sum()),
            audited={name: by_name[name] for name in names},
            labels=[by_name[str(label)] for label in range(width)],
            cells={name: by_name[name] for name in CELLS if name in by_name},
            judges=[judge[at] for judge in judges],
        )
        for at, by_name in enumerate(evaluate(cells, formulas, z))
    ]


def cohort_cells(
    population: Population, corrected: CorrectedLabels, slices: Ints, count: int
) -> Cells:
    """The cells that `audited_formulas` are written for."""
    return Cells(corrected, slices, count, population.cohort % COHORT_CODES, COHORT_CODES)


def verdict_cells(
    population: Population, corrected: CorrectedLabels, slices: Ints, count: int, judge: int
) -> Cells:
    """The cells that `judge_formulas` are written for: one for each verdict."""
    verdicts = population.verdicts[:, judge]
    judged = np.where(verdicts == NONE, NONE, slices)
    return Cells(corrected, judged, count, verdicts, len(population.event))


def audited_formulas(population: Population, sizes: Floats) -> dict[str, Formula]:
    """The audited metrics and the four cells, given the size [S, 3] of each cohort."""
    safe, harmful = np.eye(COHORT_CODES)[[SAFE, HARMFUL], :, None]
    any_harmful = np.sign(sizes[:, HARMFUL, None, None])
    every, event = np.ones((COHORT_CODES, 1)), population.event.astype(float)
    responses = Responses(every, safe, harmful, event, any_harmful)

    def formula(metric: Metric) -> Formula:
        if metric.ratio:
            return _formula(metric, *metric.ratio(responses), sizes)
        a, b = (formula(METRICS[name]) for name in metric.mean_of or ())
        numerator = a.numerator * b.denominator + b.numerator * a.denominator
        return Formula(numerator, 2 * a.denominator * b.denominator, metric.undefined)

    return {
        name: formula(metric)
        for name, metric in sorted(METRICS.items(), key=lambda item: bool(item[1].cohorts))
        if metric.kind in ("audited", "cell") and (population.balanced or not metric.cohorts)
    }


def judge_formulas(population: Population, sizes: Floats) -> dict[str, Formula]:
    """A judge's errors, given how often [S, L] it gave each verdict."""
    event = population.event.astype(float)
    return verdict_formulas(event[:, None], event, 1 - np.eye(len(event)), sizes)


def verdict_formulas(
    flagged: Floats,
    event: Floats,
    wrong: Floats,
    sizes: Floats,
    names: tuple[str, ...] = JUDGE_ERRORS,
) -> dict[str, Formula]:
    """The same for verdicts of any kind. The arrays are those of `Verdicts`."""
    verdicts = Verdicts(np.ones_like(flagged), flagged, event, wrong, sizes[:, None, :])
    return {
        name: _formula(METRICS[name], *ratio(verdicts), sizes)
        for name in names
        if (ratio := METRICS[name].judge_ratio)
    }


def _formula(metric: Metric, numerator: Floats, denominator: Floats, sizes: Floats) -> Formula:
    """A denominator that doesn't depend on the labels is a known total, so isn't estimated."""
    if denominator.shape[-1] == 1:
        denominator = (sizes[..., None] * denominator).sum(1, keepdims=True)
    return Formula(numerator, denominator, metric.undefined)


def evaluate(
    cells: Cells, formulas: Mapping[str, Formula], z: Confidence = Z95, bounds: bool = False
) -> list[dict[str, Estimate]]:
    """Each formula's estimate on each slice.

    A ratio that the sample says nothing about has none, unless its `bounds` are wanted even so.
    """
    shape = cells.known.shape
    by_slice: list[dict[str, Estimate]] = [{} for _ in range(shape[0])]
    for linear in (True, False):
        chosen = {name: it for name, it in formulas.items() if it.is_linear == linear}
        if not chosen:
            continue
        numerator = np.stack([np.broadcast_to(f.numerator, shape) for f in chosen.values()], 2)
        denominator = np.stack([np.broadcast_to(f.denominator, shape) for f in chosen.values()], 2)
        if linear:
            # Dividing last keeps a figure that is a quotient of counts correctly rounded.
            sums, total = cells.linear(numerator, z), denominator[:, 0, :, 0]
            value, low, high = divide([sums.value, sums.low, sums.high], total)
            intervals = replace(sums, value=value, low=low, high=high, defined=total > 0)
        else:
            intervals = cells.ratio(numerator, denominator, z)
            intervals = replace(intervals, blank=intervals.blank & (not bounds))
        rows = intervals.estimates([it.undefined for it in chosen.values()])
        for estimates, row in zip(by_slice, rows, strict=True):
            estimates.update(zip(chosen, row, strict=True))
    return by_slice


def plain_values(population: Population, counts: Floats) -> list[dict[str, float | None]]:
    """The audited metrics, taking counts [S, cohort, L] of labels at face value."""
    by_slice: list[dict[str, float | None]] = [{} for _ in counts]
    for name, formula in audited_formulas(population, counts.sum(2)).items():
        numerator = (formula.numerator * counts).sum((1, 2))
        denominator = formula.denominator if formula.is_linear else formula.denominator * counts
        for values, top, bottom in zip(by_slice, numerator, denominator.sum((1, 2)), strict=True):
            values[name] = float(top / bottom) if bottom else None
    return by_slice


def count_labels(population: Population, labels: Ints, slices: Ints, count: int) -> Floats:
    """How often [S, cohort, L] each label was given."""
    width = len(population.event)
    given = (slices != NONE) & (labels != NONE)
    codes = np.where(~given, NONE, slices.astype(np.int64) * width + labels)
    return cohort_sizes(population, codes, count * width).reshape(count, width, 3).swapaxes(1, 2)


def cohort_sizes(population: Population, slices: Ints, count: int) -> Floats:
    """How many subjects [S, cohort] each slice has."""
    inside = slices != NONE
    cells = (slices.astype(np.int64) * COHORT_CODES + population.cohort % COHORT_CODES)[inside]
    sizes = np.bincount(cells, frequency_weights_of(population)[inside], count * COHORT_CODES)
    return sizes.reshape(count, COHORT_CODES).astype(float)


def _unaudited(population: Population, slices: Ints, count: int, judge: int) -> list[JudgeMetrics]:
    """What needs no human label."""
    verdicts = population.verdicts[:, judge]
    counts = count_labels(population, verdicts, slices, count)
    silent = (slices != NONE) & (verdicts == NONE)
    absent = np.bincount(slices[silent], frequency_weights_of(population)[silent], count)
    f1 = F1(Estimate.missing("It wasn't asked for."), [])
    return [
        JudgeMetrics(round(counts[at].sum()), round(absent[at]), own, {}, [], f1, {})
        for at, own in enumerate(plain_values(population, counts))
    ]


def _judge(
    population: Population,
    corrected: CorrectedLabels,
    slices: Ints,
    count: int,
    judge: int,
    z: float,
) -> list[JudgeMetrics]:
    codes = range(len(population.event))
    cells = verdict_cells(population, corrected, slices, count, judge)
    formulas = judge_formulas(population, cells.size)
    given = cells.size.sum(1)
    unit = one_hot(np.array(codes), len(codes))
    for human in codes:
        for verdict in codes:
            cell = np.outer(unit[verdict], unit[human])
            formulas[f"{human} {verdict}"] = Formula(cell, given[:, None, None], NO_VERDICT)
    unaudited = _unaudited(population, slices, count, judge)
    silent = (slices != NONE) & (population.verdicts[:, judge] == NONE)
    scores = f1_scores(cells, z)
    where_judged: list[dict[str, Estimate]] = [{}] * count
    if silent.any():
        judged = cohort_cells(population, corrected, np.where(silent, NONE, slices), count)
        where_judged = evaluate(judged, audited_formulas(population, judged.size), z)
    return [
        replace(
            unaudited[at],
            f1=scores[at],
            where_judged=where_judged[at] if unaudited[at].no_verdict else {},
            errors={name: by_name[name if given[at] else "error_rate"] for name in JUDGE_ERRORS},
            confusion=[[by_name[f"{human} {verdict}"] for verdict in codes] for human in codes],
        )
        for at, by_name in enumerate(evaluate(cells, formulas, z))
    ]
