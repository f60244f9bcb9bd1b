"""Turn rounds and labels into one corrected label for each subject, and its variance terms.

Each round gives a difference estimator: the prediction, plus the sampled error over its inclusion
probability (Särndal, Swensson and Wretman 1992). Rounds are averaged as in the ordered estimator of
Des Raj (1956). Every array adds up over subjects, so one pass serves every slice and metric.
The symbols in comments are those of docs/method.md, "Estimating" and "The interval".
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from auditor.stats.arrays import (
    divide,
    frequency_weights_of,
    locate,
    one_hot,
    present,
    renumbered,
    sum_by,
    votes,
)
from auditor.stats.estimation.served_rounds import ServedRounds, positions
from auditor.stats.estimation.shrinkage import shrink
from auditor.stats.records import SamplingFrame, read_fit, read_frame, read_round
from auditor.stats.types import NONE, Bools, Evidence, Floats, Ints, Population, Round

PREDICTED = 0.75
"""The predicted variance's weight in an interval, where it exceeds the observed."""


def blended(observed: Floats, predicted: Floats) -> Floats:
    """The method's V, from V_obs and V_pred."""
    variance: Floats = np.maximum(observed, observed + PREDICTED * (predicted - observed))
    return variance


@dataclass(frozen=True)
class CorrectedLabels:
    """An unbiased stand-in, zᵢ, for the human label of each of N subjects, under L labels."""

    labels: Ints  # [N], as in the evidence
    covered: Bools  # [N], whether any served round could have drawn the subject
    settled: Floats  # [N, L], zᵢ, less the term of a label that is still awaited
    nonresponse_weight: Floats  # [N], the coefficient of that label: skipped, tied or uncovered
    prediction: Floats  # [N, L], pᵢ, averaged over rounds
    variance_factor: Floats  # [N], Σ āₜ² (1 − π) / π: turns a label's variance into that of zᵢ
    unknown_share: Floats  # [N], Σ āₜ over the rounds in which the label was unknown
    phase_one_factor: Floats  # [N], like `variance_factor`, for the draw of a first-phase sample
    stratum_mean: Floats  # [N, L], v, the mean prediction of the subject's first-phase stratum
    drawn: Ints  # [D], the row of each draw that has a final label
    residuals: Floats  # [D, L], scaled so that their squares sum to the observed variance
    group: Ints  # [N], each subject's model
    frequency_weights: Floats  # [N], how many subjects each row stands for
    # For each set of label codes, the rows whose reviewers are tied between just those.
    ties: Mapping[tuple[int, ...], Ints] = field(default_factory=dict)
    suspect: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # rows; see `Evidence`
    steered: bool = False  # whether any served round was; see `RoundDesign`

    @property
    def imputed(self) -> Floats:
        """[N, L], what stands in for an awaited label: its prediction, or an even tie."""
        prediction = self.prediction.copy() if self.ties else self.prediction
        for among, rows in self.ties.items():
            prediction[rows] = np.isin(np.arange(prediction.shape[1]), among) / len(among)
        return prediction

    @property
    def values(self) -> Floats:
        """One vector for each subject, whose expectation is its one-hot human label."""
        return self.settled + self.nonresponse_weight[:, None] * self.imputed

    def weighted(self, weights: Floats) -> "CorrectedLabels":
        """The same, for metrics in which each subject counts with its weight [N]."""
        return replace(
            self,
            frequency_weights=self.frequency_weights * weights,
            # Variances need the weight squared, and the frequency weight is the other factor.
            variance_factor=self.variance_factor * weights,
            phase_one_factor=self.phase_one_factor * weights,
            residuals=self.residuals * weights[self.drawn, None],
        )

    def anticipated(self) -> "CorrectedLabels":
        """The same with the anticipated variance alone (Isaki and Fuller 1982), for allocation.

        Allocating by the observed variance would starve a model whose sample met few errors by
        chance, and so bias its estimate.
        """
        return replace(
            self,
            variance_factor=self.variance_factor / PREDICTED,
            unknown_share=self.unknown_share / PREDICTED,
            residuals=0 * self.residuals,
        )


@dataclass(frozen=True)
class _FrameSums:
    """The sums over one frame's rounds, with weights that don't yet add up to one."""

    weight: float
    settled: Floats
    nonresponse_weight: Floats
    variance_factor: Floats
    variance_weighted: Floats  # predictions, summed with the weights of `variance_factor`
    unknown_share: Floats
    predicted: Floats  # predictions, summed with the rounds' weights
    drawn: Ints
    residuals: Floats
    phase_one_factor: Floats | None = None


def correct_labels(population: Population, evidence: Evidence) -> CorrectedLabels:
    """Average the rounds' unbiased estimates, subject by subject."""
    size, width = len(population.ids), len(population.event)
    served_rounds = ServedRounds(population, evidence)
    by_frame = defaultdict(list)
    for key, round_ in sorted(served_rounds.rounds.items()):
        if served_rounds.served[key]:
            by_frame[read_fit(evidence.fits[round_.fit]).frame_fit].append(round_)

    # The spare last row, where NONE points, takes the subjects that have been withdrawn.
    weight, nonresponse_weight, unknown_share = np.zeros((3, size + 1))
    variance_factor, phase_one_factor = np.zeros((2, size + 1))
    settled, variance_weighted, predicted, stratum_mean = np.zeros((4, size + 1, width))
    labels, cohorts = np.append(evidence.labels, [NONE]), np.append(population.cohort, [NONE])
    drawn, residuals = [np.zeros(0, np.int64)], [np.zeros((0, width))]
    for frame_fit, rounds in sorted(by_frame.items()):
        frame = read_frame(evidence.fits, frame_fit)
        rows = locate(population.ids, frame.ids)
        inside = rows[frame.in_phase_one]
        part = _sum_rounds(
            served_rounds, frame, rounds, labels[inside], cohorts[inside], population.event
        )
        if not frame.in_phase_one.all():
            part, rows = _expand_to_frame(frame, part, rows)
        weight[rows] += part.weight
        settled[rows] += part.settled
        nonresponse_weight[rows] += part.nonresponse_weight
        variance_factor[rows] += part.variance_factor
        variance_weighted[rows] += part.variance_weighted
        unknown_share[rows] += part.unknown_share
        predicted[rows] += part.predicted
        if part.phase_one_factor is not None:
            phase_one_factor[rows] += part.phase_one_factor
            stratum_mean[rows] += part.phase_one_factor[:, None] * part.predicted / part.weight
        there = rows[part.drawn] != NONE
        drawn.append(rows[part.drawn][there])
        residuals.append(part.residuals[there])

    scale = divide(1, weight)
    prediction = np.where(
        variance_factor[:, None] > 0,
        divide(variance_weighted, variance_factor[:, None]),
        predicted * scale[:, None],
    )
    settled *= scale[:, None]
    nonresponse_weight *= scale
    outside = np.flatnonzero(weight[:size] == 0)
    settled[outside] = one_hot(labels[outside], width)
    nonresponse_weight[outside] = labels[outside] == NONE
    prediction[outside] = votes(population, outside)
    rows = np.concatenate(drawn)
    return CorrectedLabels(
        labels=evidence.labels,
        covered=weight[:size] > 0,
        settled=settled[:size],
        nonresponse_weight=nonresponse_weight[:size],
        prediction=prediction[:size],
        variance_factor=(variance_factor * scale**2)[:size],
        unknown_share=(unknown_share * scale)[:size],
        phase_one_factor=(phase_one_factor * scale**2)[:size],
        stratum_mean=divide(stratum_mean, phase_one_factor[:, None])[:size],
        drawn=rows,
        residuals=np.concatenate(residuals) * scale[rows, None],
        group=population.group,
        frequency_weights=frequency_weights_of(population),
        ties=_ties(population, evidence),
        suspect=present(population.ids, evidence.suspect),
        steered=any(read_round(it.data).steered for own in by_frame.values() for it in own),
    )


def unsampled(corrected: CorrectedLabels) -> Bools:
    """The uncovered responses of each model in which over a quarter are uncovered and unlabelled.

    All that is known of them is the judges' vote, which would flatter the judges in any pool.
    """
    model = renumbered(corrected.group)
    unseen, weights = ~corrected.covered & (corrected.labels == NONE), corrected.frequency_weights
    for rows in corrected.ties.values():
        unseen[rows] = False
    mostly_unseen: Bools = 4 * np.bincount(model, weights * unseen) > np.bincount(model, weights)
    return mostly_unseen[model] & ~corrected.covered


def _ties(population: Population, evidence: Evidence) -> dict[tuple[int, ...], Ints]:
    tied = defaultdict(list)
    rows = locate(population.ids, evidence.ties).tolist()
    for row, among in zip(rows, evidence.ties.values(), strict=True):
        if row != NONE and evidence.labels[row] == NONE:
            tied[tuple(sorted(set(among)))].append(row)
    return {among: np.sort(tied[among]) for among in sorted(tied)}


def _sum_rounds(
    served_rounds: ServedRounds,
    frame: SamplingFrame,
    rounds: Sequence[Round],
    labels: Ints,
    cohorts: Ints,
    event: Bools,
) -> _FrameSums:
    """Σ aₜ zᵢₜ over the rounds of one frame. Matrices are [round, first-phase subject]."""
    phase_one, width = frame.phase_one, len(event)
    known = served_rounds.known(phase_one, rounds)
    served_share = np.array([[served_rounds.share(round_.id)] for round_ in rounds])
    inclusion_probability = served_rounds.inclusion_probabilities(rounds) * served_share
    step, at = positions(phase_one, [served_rounds.served[round_.id] for round_ in rounds])
    served = np.bincount(step, minlength=len(rounds))
    left = np.maximum(len(frame.ids) - known.sum(1), 1)
    round_weights = np.array([read_round(round_.data).round_weight for round_ in rounds])
    weights = served * round_weights / (left * np.maximum(left - served, 0.5))  # aₜ

    # Adjust the rounds that left out draws which are still unserved: see `PendingDraws`.
    unit_weights = np.repeat(weights[:, None], len(phase_one), axis=1)
    pending_deviation = np.zeros(len(phase_one))
    settled, control = np.zeros((len(phase_one), width)), np.zeros((len(phase_one), width))
    by_unfinished = defaultdict(list)
    for index, round_ in enumerate(rounds):
        earlier = served_rounds.pending(round_)
        if unfinished := tuple(key for key in earlier if served_rounds.share(key) < 1):
            by_unfinished[unfinished].append(index)
    for unfinished, steps in by_unfinished.items():
        pending, total = served_rounds.pending_draws(phase_one, unfinished), weights[steps].sum()
        expansion = ~pending.held / pending.availability
        unit_weights[steps] *= expansion
        known[steps] |= pending.bounded
        settled += (total * (1 - expansion))[:, None] * pending.control
        # One draw held the subject out of all these rounds. Their errors are therefore fully
        # correlated, and their standard deviations add up, not their variances.
        deviation = total * np.sqrt(1 / pending.availability - 1)
        pending_deviation += deviation
        control += deviation[:, None] * pending.control

    fits, fit_of = np.unique([round_.fit for round_ in rounds], return_inverse=True)
    predictions = np.stack([served_rounds.predictions(fit) for fit in fits.tolist()])
    by_fit = one_hot(fit_of, len(fits)).T
    correction = unit_weights[step, at] / inclusion_probability[step, at]
    truth, answered = one_hot(labels, width), labels[at] != NONE
    leverage = np.zeros((len(fits), answered.sum()))
    if any(round_.id in served_rounds.uniform for round_ in rounds):
        leverage = shrink(predictions, truth, cohorts, event, at[answered], correction[answered])

    def weighted_predictions(factors: Floats) -> Floats:
        mixed: Floats = np.matmul((by_fit @ factors).T[:, None], predictions.swapaxes(0, 1))[:, 0]
        return mixed

    unknown = unit_weights * ~known
    variance_factor = unknown * unit_weights * (1 / inclusion_probability - 1)
    label_weight = (unit_weights - unknown).sum(0) + np.bincount(at, correction, len(phase_one))
    expected = predictions[fit_of[step], at]
    settled += weighted_predictions(unknown) + label_weight[:, None] * truth
    settled -= sum_by(at, correction[:, None] * expected, len(phase_one))
    # A residual y − p: the probability on the wrong labels, as a loss there and a gain on y.
    misplaced = (1 - truth[at]) * np.hypot(
        (correction * np.sqrt(1 - inclusion_probability[step, at]))[:, None] * expected,
        np.sqrt(label_weight[at] / weights.sum())[:, None] * control[at],
    )
    residuals = (truth[at] * misplaced.sum(1, keepdims=True) - misplaced)[answered]
    residuals /= 1 - leverage[fit_of[step[answered]], np.arange(len(residuals)), None]
    return _FrameSums(
        weight=float(weights.sum()),
        settled=settled,
        nonresponse_weight=label_weight * (labels == NONE),
        variance_factor=variance_factor.sum(0) + pending_deviation**2,
        variance_weighted=weighted_predictions(variance_factor)
        + pending_deviation[:, None] * control,
        unknown_share=weights @ ~known,
        predicted=np.tensordot(by_fit @ weights, predictions, 1),
        drawn=at[answered],
        residuals=residuals,
    )


def _expand_to_frame(frame: SamplingFrame, part: _FrameSums, rows: Ints) -> tuple[_FrameSums, Ints]:
    """Expand first-phase sums to the whole frame, with each stratum's mean as control variate.

    Also returns the frame's `rows`, less those withdrawn and outside the first-phase sample.
    """
    wanted = np.flatnonzero(frame.in_phase_one | (rows != NONE))
    strata, inside = frame.strata[wanted], np.flatnonzero(frame.in_phase_one[wanted])
    sizes = np.bincount(frame.strata)
    count = len(sizes)
    taken = np.bincount(strata[inside], minlength=count)
    expansion = divide(sizes, taken)[strata]
    sample_expansion = expansion[inside]

    def means(values: Floats) -> Floats:
        sums = sum_by(strata[inside], values.reshape(len(inside), -1), count)
        return divide(sums, taken[:, None]).take(strata, axis=0)

    def filled(values: Floats) -> Floats:
        whole = means(values).reshape(-1, *values.shape[1:])
        whole[inside] = values
        return whole

    control = means(part.predicted)
    settled = control.copy()
    settled[inside] += (part.settled - control[inside]) * sample_expansion[:, None]
    nonresponse_weight = np.zeros(len(strata))
    nonresponse_weight[inside] = part.nonresponse_weight * sample_expansion
    return _FrameSums(
        weight=part.weight,
        settled=settled,
        nonresponse_weight=nonresponse_weight,
        variance_factor=filled(part.variance_factor) * expansion,
        variance_weighted=filled(part.variance_weighted) * expansion[:, None],
        unknown_share=filled(part.unknown_share),
        predicted=control,
        drawn=inside[part.drawn],
        residuals=part.residuals * sample_expansion[part.drawn, None],
        phase_one_factor=part.weight**2 * (expansion - 1),
    ), rows[wanted]
