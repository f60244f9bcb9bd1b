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
    open: Floats  # [N], the coefficient of a label that is still awaited
    guess: Floats  # [N, L], the predicted label, averaged over rounds
    leverage: Floats  # [N], the factor from a label's variance to the estimate's
    exposure: Floats  # [N], the share of the rounds' weight in which the label was unknown
    framing: Floats  # [N], the leverage of the frame's own draw, in very large models
    typical: Floats  # [N, L], the mean prediction of the subject's stratum there
    drawn: Ints  # [D], the row of each settled draw
    residuals: Floats  # [D, L], scaled so that their squares sum to the observed variance
    group: Ints | None = None  # [N], each subject's model, if there may be several
    copies: Floats | None = None  # [N], as in the population
    # For each set of label codes, the rows whose reviewers are tied between just those.
    ties: Mapping[tuple[int, ...], Ints] = field(default_factory=dict)

    @property
    def awaited(self) -> Floats:
        """[N, L], the guess at a label that is still awaited. A tie ends in a tied label."""
        guess = self.guess.copy() if self.ties else self.guess
        for among, rows in self.ties.items():
            guess[rows] = np.isin(np.arange(guess.shape[1]), among) / len(among)
        return guess

    @property
    def corrected(self) -> Floats:
        """One vector for each subject, whose expectation is its one-hot human label."""
        return self.settled + self.open[:, None] * self.awaited

    def weighted(self, weights: Floats) -> "CorrectedLabels":
        """This tally for figures in which each subject counts with its weight [N]."""
        return replace(
            self,
            copies=weights if self.copies is None else weights * self.copies,
            leverage=self.leverage * weights,  # `copies` supplies the other factor of the square.
            framing=self.framing * weights,
            residuals=self.residuals * weights[self.drawn, None],
        )

    def foreseen(self) -> "CorrectedLabels":
        """This tally with predicted variances alone, for deciding where labels should go.

        If the errors seen decided that, a model would be left alone whenever it had been lucky.
        """
        return replace(
            self,
            leverage=self.leverage / PREDICTED,
            exposure=self.exposure / PREDICTED,
            residuals=0 * self.residuals,
        )


@dataclass(frozen=True)
class _Part:
    """The sums over one roster's rounds, with weights that don't yet add up to one."""

    weight: float
    settled: Floats
    open: Floats
    leverage: Floats
    leveraged: Floats  # predictions, summed with the weights of `leverage`
    exposure: Floats
    predicted: Floats  # predictions, summed with the rounds' weights
    drawn: Ints
    residuals: Floats
    framing: Floats | None = None


def correct_labels(population: Population, evidence: Evidence) -> CorrectedLabels:
    """Average the rounds' unbiased estimates, subject by subject."""
    size, width = len(population.ids), len(population.event)
    ledger = ServedRounds(population, evidence)
    by_roster = defaultdict(list)
    for key, made in sorted(ledger.rounds.items()):
        if ledger.served[key]:
            by_roster[read_fit(evidence.fits[made.fit]).holder].append(made)

    # The spare last row, where NONE points, takes the subjects that have been withdrawn.
    weight, waiting, leverage, exposure, framing = np.zeros((5, size + 1))
    settled, leveraged, predicted, typical = np.zeros((4, size + 1, width))
    labels, cohorts = np.append(evidence.labels, NONE), np.append(population.cohort, NONE)
    drawn, residuals = [np.zeros(0, np.int64)], [np.zeros((0, width))]
    for holder, rounds in sorted(by_roster.items()):
        roster = read_frame(evidence.fits, holder)
        rows = locate(population.ids, roster.ids)
        inside = rows[roster.framed]
        part = _within_frame(
            ledger, roster, rounds, labels[inside], cohorts[inside], population.event
        )
        if not roster.framed.all():
            part, rows = _beyond_frame(roster, part, rows)
        weight[rows] += part.weight
        settled[rows] += part.settled
        waiting[rows] += part.open
        leverage[rows] += part.leverage
        leveraged[rows] += part.leveraged
        exposure[rows] += part.exposure
        predicted[rows] += part.predicted
        if part.framing is not None:
            framing[rows] += part.framing
            typical[rows] += part.framing[:, None] * part.predicted / part.weight
        present = rows[part.drawn] != NONE
        drawn.append(rows[part.drawn][present])
        residuals.append(part.residuals[present])

    scale = divide(1, weight)
    guess = np.where(
        leverage[:, None] > 0, divide(leveraged, leverage[:, None]), predicted * scale[:, None]
    )
    settled *= scale[:, None]
    waiting *= scale
    outside = np.flatnonzero(weight[:size] == 0)
    settled[outside] = one_hot(labels[outside], width)
    waiting[outside] = labels[outside] == NONE
    guess[outside] = votes(population, outside)
    rows = np.concatenate(drawn)
    return CorrectedLabels(
        labels=evidence.labels,
        covered=weight[:size] > 0,
        settled=settled[:size],
        open=waiting[:size],
        guess=guess[:size],
        leverage=(leverage * scale**2)[:size],
        exposure=(exposure * scale)[:size],
        framing=(framing * scale**2)[:size],
        typical=divide(typical, framing[:, None])[:size],
        drawn=rows,
        residuals=np.concatenate(residuals) * scale[rows, None],
        group=population.group,
        copies=population.copies,
        ties=_ties(population, evidence),
    )


def _ties(population: Population, evidence: Evidence) -> dict[tuple[int, ...], Ints]:
    found = defaultdict(list)
    rows = locate(population.ids, evidence.ties).tolist()
    for row, among in zip(rows, evidence.ties.values(), strict=True):
        if row != NONE and evidence.labels[row] == NONE:
            found[tuple(sorted(set(among)))].append(row)
    return {among: np.sort(found[among]) for among in sorted(found)}


def _within_frame(
    ledger: ServedRounds,
    roster: SamplingFrame,
    rounds: Sequence[Round],
    labels: Ints,
    cohorts: Ints,
    event: Bools,
) -> _Part:
    """Sum the rounds of one frame. Matrices have a row for each round."""
    frame, width = roster.frame, len(event)
    known = ledger.known(frame, rounds)
    chance = ledger.chances(rounds) * np.array([[ledger.share(made.id)] for made in rounds])
    step, at = positions(frame, [ledger.served[made.id] for made in rounds])
    served = np.bincount(step, minlength=len(rounds))
    left = np.maximum(len(roster.ids) - known.sum(1), 1)
    merits = np.array([read_round(made.data).merit for made in rounds])
    weights = served * merits / (left * np.maximum(left - served, 0.5))

    # Rounds made while draws were out that still are: see `Holdup`.
    stakes = np.repeat(weights[:, None], len(frame), axis=1)
    risk, control = np.zeros(len(frame)), np.zeros((len(frame), width))
    behind = defaultdict(list)
    for index, made in enumerate(rounds):
        if unfinished := tuple(key for key in ledger.pending(made) if ledger.share(key) < 1):
            behind[unfinished].append(index)
    settled = np.zeros((len(frame), width))
    for unfinished, steps in behind.items():
        holdup, total = ledger.holdup(frame, unfinished), weights[steps].sum()
        stretch = ~holdup.held / holdup.spared
        stakes[steps] *= stretch
        known[steps] |= holdup.bounded
        settled += (total * (1 - stretch))[:, None] * holdup.control
        # One stroke of luck lasts through all these rounds, so deviations add, not variances.
        deviation = total * np.sqrt(1 / holdup.spared - 1)
        risk += deviation
        control += deviation[:, None] * holdup.control

    fits, fit_of = np.unique([made.fit for made in rounds], return_inverse=True)
    predictions = np.stack([ledger.predictions(fit) for fit in fits.tolist()])
    by_fit = one_hot(fit_of, len(fits)).T
    correction = stakes[step, at] / chance[step, at]
    truth, answered = one_hot(labels, width), labels[at] != NONE
    own = temper(predictions, truth, cohorts, event, at[answered], correction[answered])

    def mix(factors: Floats) -> Floats:
        mixed: Floats = np.matmul((by_fit @ factors).T[:, None], predictions.swapaxes(0, 1))[:, 0]
        return mixed

    unknown = stakes * ~known
    leverage = unknown * stakes * (1 / chance - 1)
    on_label = (stakes - unknown).sum(0) + np.bincount(at, correction, len(frame))
    expected = predictions[fit_of[step], at]
    settled += mix(unknown) + on_label[:, None] * truth
    settled -= sum_by(at, correction[:, None] * expected, len(frame))
    # A residual is what the prediction put on the other labels, moved to the true one.
    misplaced = (1 - truth[at]) * np.hypot(
        (correction * np.sqrt(1 - chance[step, at]))[:, None] * expected,
        np.sqrt(on_label[at] / weights.sum())[:, None] * control[at],
    )
    residuals = (truth[at] * misplaced.sum(1, keepdims=True) - misplaced)[answered]
    residuals /= 1 - own[fit_of[step[answered]], np.arange(len(residuals)), None]
    return _Part(
        weight=float(weights.sum()),
        settled=settled,
        open=on_label * (labels == NONE),
        leverage=leverage.sum(0) + risk**2,
        leveraged=mix(leverage) + risk[:, None] * control,
        exposure=weights @ ~known,
        predicted=np.tensordot(by_fit @ weights, predictions, 1),
        drawn=at[answered],
        residuals=residuals,
    )


def _beyond_frame(roster: SamplingFrame, part: _Part, rows: Ints) -> tuple[_Part, Ints]:
    """Extend a frame's sums to its roster, with each stratum's mean as control variate.

    Of the roster's `rows`, it leaves out those that are neither framed nor in the population.
    """
    kept = np.flatnonzero(roster.framed | (rows != NONE))
    strata, inside = roster.strata[kept], np.flatnonzero(roster.framed[kept])
    sizes = np.bincount(roster.strata)
    count = len(sizes)
    taken = np.bincount(strata[inside], minlength=count)
    stretch = divide(sizes, taken)[strata]
    framed = stretch[inside]

    def means(values: Floats) -> Floats:
        sums = sum_by(strata[inside], values.reshape(len(inside), -1), count)
        return divide(sums, taken[:, None]).take(strata, axis=0)

    def filled(values: Floats) -> Floats:
        whole = means(values).reshape(-1, *values.shape[1:])
        whole[inside] = values
        return whole

    control = means(part.predicted)
    settled = control.copy()
    settled[inside] += (part.settled - control[inside]) * framed[:, None]
    waiting = np.zeros(len(strata))
    waiting[inside] = part.open * framed
    return _Part(
        weight=part.weight,
        settled=settled,
        open=waiting,
        leverage=filled(part.leverage) * stretch,
        leveraged=filled(part.leveraged) * stretch[:, None],
        exposure=filled(part.exposure),
        predicted=control,
        drawn=inside[part.drawn],
        residuals=part.residuals * framed[part.drawn, None],
        framing=part.weight**2 * (stretch - 1),
    ), rows[kept]
