"""Turn rounds and labels into one corrected label for each subject, and its uncertainty.

Every array here adds up over subjects, so one tally serves every slice and figure.
docs/method.md has the formulas.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from auditor.stats.arrays import divide, locate, one_hot, sum_by, votes
from auditor.stats.estimation.served_rounds import ServedRounds, positions
from auditor.stats.estimation.tempering import temper
from auditor.stats.records import SamplingFrame, read_fit, read_frame, read_round
from auditor.stats.types import NONE, Bools, Evidence, Floats, Ints, Population, Round

PREDICTED = 0.75
"""The predicted variance's weight in an interval, where it exceeds the observed."""


@dataclass(frozen=True)
class CorrectedLabels:
    """What the evidence says about each of N subjects, under L labels."""

    labels: Ints  # [N], as in the evidence
    covered: Bools  # [N], whether any served round could have drawn the subject
    settled: Floats  # [N, L], the corrected label, less the part that awaits a label
    nonresponse_weight: Floats  # [N], the coefficient of a label that is still awaited
    prediction: Floats  # [N, L], the predicted label, averaged over rounds
    variance_factor: Floats  # [N], the factor from a label's variance to the estimate's
    unknown_share: Floats  # [N], the share of the rounds' weight in which the label was unknown
    phase_one_factor: Floats  # [N], the leverage of the frame's own draw, in very large models
    stratum_mean: Floats  # [N, L], the mean prediction of the subject's stratum there
    drawn: Ints  # [D], the row of each settled draw
    residuals: Floats  # [D, L], scaled so that their squares sum to the observed variance
    group: Ints | None = None  # [N], each subject's model, if there may be several
    frequency_weights: Floats | None = None  # [N], as in the population
    # For each set of label codes, the rows whose reviewers are tied between just those.
    ties: Mapping[tuple[int, ...], Ints] = field(default_factory=dict)

    @property
    def imputed(self) -> Floats:
        """[N, L], the guess at a label that is still awaited. A tie ends in a tied label."""
        prediction = self.prediction.copy() if self.ties else self.prediction
        for among, rows in self.ties.items():
            prediction[rows] = np.isin(np.arange(prediction.shape[1]), among) / len(among)
        return prediction

    @property
    def values(self) -> Floats:
        """One vector for each subject, whose expectation is its one-hot human label."""
        return self.settled + self.nonresponse_weight[:, None] * self.imputed

    def weighted(self, weights: Floats) -> "CorrectedLabels":
        """This tally for figures in which each subject counts with its weight [N]."""
        return replace(
            self,
            frequency_weights=weights
            if self.frequency_weights is None
            else weights * self.frequency_weights,
            variance_factor=self.variance_factor
            * weights,  # `frequency_weights` supplies the other factor of the square.
            phase_one_factor=self.phase_one_factor * weights,
            residuals=self.residuals * weights[self.drawn, None],
        )

    def anticipated(self) -> "CorrectedLabels":
        """This tally with predicted variances alone, for deciding where labels should go.

        If the errors seen decided that, a model would be left alone whenever it had been lucky.
        """
        return replace(
            self,
            variance_factor=self.variance_factor / PREDICTED,
            unknown_share=self.unknown_share / PREDICTED,
            residuals=0 * self.residuals,
        )


@dataclass(frozen=True)
class _FrameSums:
    """The sums over one roster's rounds, with weights that don't yet add up to one."""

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
    weight, nonresponse_weight, variance_factor, unknown_share, phase_one_factor = np.zeros(
        (5, size + 1)
    )
    settled, variance_weighted, predicted, stratum_mean = np.zeros((4, size + 1, width))
    labels, cohorts = np.append(evidence.labels, NONE), np.append(population.cohort, NONE)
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
        present = rows[part.drawn] != NONE
        drawn.append(rows[part.drawn][present])
        residuals.append(part.residuals[present])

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
        frequency_weights=population.frequency_weights,
        ties=_ties(population, evidence),
    )


def _ties(population: Population, evidence: Evidence) -> dict[tuple[int, ...], Ints]:
    found = defaultdict(list)
    rows = locate(population.ids, evidence.ties).tolist()
    for row, among in zip(rows, evidence.ties.values(), strict=True):
        if row != NONE and evidence.labels[row] == NONE:
            found[tuple(sorted(set(among)))].append(row)
    return {among: np.sort(found[among]) for among in sorted(found)}


def _sum_rounds(
    served_rounds: ServedRounds,
    frame: SamplingFrame,
    rounds: Sequence[Round],
    labels: Ints,
    cohorts: Ints,
    event: Bools,
) -> _FrameSums:
    """Sum the rounds of one frame. Matrices have a row for each round."""
    phase_one, width = frame.phase_one, len(event)
    known = served_rounds.known(phase_one, rounds)
    inclusion_probability = served_rounds.inclusion_probabilities(rounds) * np.array(
        [[served_rounds.share(round_.id)] for round_ in rounds]
    )
    step, at = positions(phase_one, [served_rounds.served[round_.id] for round_ in rounds])
    served = np.bincount(step, minlength=len(rounds))
    left = np.maximum(len(frame.ids) - known.sum(1), 1)
    round_weights = np.array([read_round(round_.data).round_weight for round_ in rounds])
    weights = served * round_weights / (left * np.maximum(left - served, 0.5))

    # Rounds made while draws were out that still are: see `Holdup`.
    unit_weights = np.repeat(weights[:, None], len(phase_one), axis=1)
    risk, control = np.zeros(len(phase_one)), np.zeros((len(phase_one), width))
    behind = defaultdict(list)
    for index, round_ in enumerate(rounds):
        if unfinished := tuple(
            key for key in served_rounds.pending(round_) if served_rounds.share(key) < 1
        ):
            behind[unfinished].append(index)
    settled = np.zeros((len(phase_one), width))
    for unfinished, steps in behind.items():
        pending_draws, total = (
            served_rounds.pending_draws(phase_one, unfinished),
            weights[steps].sum(),
        )
        expansion = ~pending_draws.held / pending_draws.availability
        unit_weights[steps] *= expansion
        known[steps] |= pending_draws.bounded
        settled += (total * (1 - expansion))[:, None] * pending_draws.control
        # One stroke of luck lasts through all these rounds, so deviations add, not variances.
        deviation = total * np.sqrt(1 / pending_draws.availability - 1)
        risk += deviation
        control += deviation[:, None] * pending_draws.control

    fits, fit_of = np.unique([round_.fit for round_ in rounds], return_inverse=True)
    predictions = np.stack([served_rounds.predictions(fit) for fit in fits.tolist()])
    by_fit = one_hot(fit_of, len(fits)).T
    correction = unit_weights[step, at] / inclusion_probability[step, at]
    truth, answered = one_hot(labels, width), labels[at] != NONE
    own = temper(predictions, truth, cohorts, event, at[answered], correction[answered])

    def mix(factors: Floats) -> Floats:
        mixed: Floats = np.matmul((by_fit @ factors).T[:, None], predictions.swapaxes(0, 1))[:, 0]
        return mixed

    unknown = unit_weights * ~known
    variance_factor = unknown * unit_weights * (1 / inclusion_probability - 1)
    on_label = (unit_weights - unknown).sum(0) + np.bincount(at, correction, len(phase_one))
    expected = predictions[fit_of[step], at]
    settled += mix(unknown) + on_label[:, None] * truth
    settled -= sum_by(at, correction[:, None] * expected, len(phase_one))
    # A residual is what the prediction put on the other labels, moved to the true one.
    misplaced = (1 - truth[at]) * np.hypot(
        (correction * np.sqrt(1 - inclusion_probability[step, at]))[:, None] * expected,
        np.sqrt(on_label[at] / weights.sum())[:, None] * control[at],
    )
    residuals = (truth[at] * misplaced.sum(1, keepdims=True) - misplaced)[answered]
    residuals /= 1 - own[fit_of[step[answered]], np.arange(len(residuals)), None]
    return _FrameSums(
        weight=float(weights.sum()),
        settled=settled,
        nonresponse_weight=on_label * (labels == NONE),
        variance_factor=variance_factor.sum(0) + risk**2,
        variance_weighted=mix(variance_factor) + risk[:, None] * control,
        unknown_share=weights @ ~known,
        predicted=np.tensordot(by_fit @ weights, predictions, 1),
        drawn=at[answered],
        residuals=residuals,
    )


def _expand_to_frame(frame: SamplingFrame, part: _FrameSums, rows: Ints) -> tuple[_FrameSums, Ints]:
    """Extend a frame's sums to its roster, with each stratum's mean as control variate.

    Of the roster's `rows`, it leaves out those that are neither framed nor in the population.
    """
    kept = np.flatnonzero(frame.in_phase_one | (rows != NONE))
    strata, inside = frame.strata[kept], np.flatnonzero(frame.in_phase_one[kept])
    sizes = np.bincount(frame.strata)
    count = len(sizes)
    taken = np.bincount(strata[inside], minlength=count)
    expansion = divide(sizes, taken)[strata]
    in_phase_one = expansion[inside]

    def means(values: Floats) -> Floats:
        sums = sum_by(strata[inside], values.reshape(len(inside), -1), count)
        return divide(sums, taken[:, None]).take(strata, axis=0)

    def filled(values: Floats) -> Floats:
        whole = means(values).reshape(-1, *values.shape[1:])
        whole[inside] = values
        return whole

    control = means(part.predicted)
    settled = control.copy()
    settled[inside] += (part.settled - control[inside]) * in_phase_one[:, None]
    nonresponse_weight = np.zeros(len(strata))
    nonresponse_weight[inside] = part.nonresponse_weight * in_phase_one
    return _FrameSums(
        weight=part.weight,
        settled=settled,
        nonresponse_weight=nonresponse_weight,
        variance_factor=filled(part.variance_factor) * expansion,
        variance_weighted=filled(part.variance_weighted) * expansion[:, None],
        unknown_share=filled(part.unknown_share),
        predicted=control,
        drawn=inside[part.drawn],
        residuals=part.residuals * in_phase_one[part.drawn, None],
        phase_one_factor=part.weight**2 * (expansion - 1),
    ), rows[kept]
