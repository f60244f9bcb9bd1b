"""Rates by cohort where cohorts are known only for a sample, as in production logs.

A response's cohort and its event make one joint label. The stored rounds are a random sample for
that label too, so the usual estimator serves, once predictions are split among the cohorts.
See docs/results.md, "Auditing production logs".
"""

from copy import copy
from dataclasses import replace
from functools import cached_property

import numpy as np

from auditor.stats.arrays import locate
from auditor.stats.estimation.bettable_rounds import BettableRounds
from auditor.stats.estimation.betting import BettingTest
from auditor.stats.estimation.corrected import CorrectedLabels, correct_labels
from auditor.stats.estimation.differences import mean
from auditor.stats.estimation.general import Units, UnitSums
from auditor.stats.estimation.general_figures import audited_rates
from auditor.stats.estimation.intervals import Cells, Confidence
from auditor.stats.estimation.metrics import Formula, evaluate
from auditor.stats.estimation.missing import Missing
from auditor.stats.metric_definitions import METRICS, Responses
from auditor.stats.records import pack_fit, read_fit, read_frame
from auditor.stats.types import (
    HARMFUL,
    NONE,
    SAFE,
    Z95,
    Bools,
    Estimate,
    Evidence,
    Fit,
    Floats,
    Ints,
    Population,
)

NO_COHORTS = (
    "These prompts aren't marked safe or harmful. Review some of the responses, then mark their "
    "prompts under the “Safe or harmful” rubric."
)
_EVENT = np.array([False, True] * 3)  # Joint labels: safe, harmful, unclear; each without and with.
_PRIOR = np.array([[1.0, 1.0], [1.0, 1.0], [0.1, 0.1]])
# A cell for each cohort that came with the data, which no label can change, and one for the
# prompts whose cohort is part of the joint label.
_COHORT = np.array([[0] * 6, [1] * 6, [2] * 6, [0, 0, 1, 1, 2, 2]])
_SAFE, _HARMFUL = np.eye(3)[[SAFE, HARMFUL]][:, _COHORT]
_RESPONSES = Responses(np.ones(_COHORT.shape), _SAFE, _HARMFUL, _EVENT.astype(float), 1)


class SampledCohortEstimator:
    """`cohort` is NONE for an unclear prompt, and for one that `awaits` its cohort.

    `given` marks the cohorts that came with the data, and so were known before any draw.
    """

    def __init__(
        self, population: Population, evidence: Evidence, cohort: Ints, awaits: Bools, given: Bools
    ) -> None:
        self._population, self._evidence = population, evidence
        self._cohort, self._given, self._has_cohort = cohort % 3, given, ~awaits
        self._cells = np.where(given, self._cohort, 3)

    @cached_property
    def _labels(self) -> Ints:
        labels, event = self._evidence.labels, self._population.event
        return np.where((labels != NONE) & self._has_cohort, 2 * self._cohort + event[labels], NONE)

    @cached_property
    def corrected(self) -> CorrectedLabels:
        learnt = self._labels[(self._labels != NONE) & ~self._given]
        return correct_labels(*self._joint(np.bincount(learnt, minlength=6).reshape(3, 2) + _PRIOR))

    @cached_property
    def bettable(self) -> BettableRounds:
        """A bet may use nothing that came after it, so here the cohorts' shares aren't learnt."""
        return BettableRounds(*self._joint(_PRIOR))

    def _joint(self, counts: Floats) -> tuple[Population, Evidence]:
        """The sample of joint labels, given how often [3, 2] each cohort goes with the event."""
        population, evidence = self._population, self._evidence
        used = {round_.fit for round_ in evidence.rounds}
        used |= {read_fit(evidence.fits[key]).frame_fit for key in used}
        fits = {key: self._joint_fit(key, counts / counts.sum(0)) for key in used}
        joint = replace(population, verdicts=population.verdicts[:, :0], event=_EVENT)
        rows = locate(population.ids, evidence.ties).tolist()
        ties = {
            id_: tuple((2 * self._cohort[row] + population.event[list(among)]).tolist())
            for row, (id_, among) in zip(rows, evidence.ties.items(), strict=True)
            if row != NONE and self._has_cohort[row]
        }
        return joint, replace(evidence, labels=self._labels, fits=fits, ties=ties)

    def weighted(self, weights: Floats) -> "SampledCohortEstimator":
        other = copy(self)
        other.corrected = self.corrected.weighted(weights)
        return other

    def _joint_fit(self, key: int, cohort_shares: Floats) -> Fit:
        """A fit for the joint label, given the cohorts' shares [3, 2] by event."""
        population, evidence = self._population, self._evidence
        fit = evidence.fits[key]
        stored, frame = read_fit(fit), read_frame(evidence.fits, key)
        event = stored.probabilities @ population.event[: stored.probabilities.shape[1]]
        rows = locate(population.ids, frame.phase_one)
        certain = np.eye(3)[self._cohort[rows], :, None]
        shares = np.where(self._given[rows, None, None], certain, cohort_shares)
        joint = shares * np.stack([1 - event, event], axis=1)[:, None]
        frame_fit = frame if stored.frame_fit == key else stored.frame_fit
        return replace(fit, data=pack_fit(frame_fit, joint.reshape(-1, 6), stored.sizes))

    def with_general(self, slices: Ints, count: int) -> list[dict[str, Estimate]]:
        """`metrics`, with their intervals on more prompts like these."""
        sums = UnitSums(Units.of(self._population, self.corrected), slices, count, self._cells, 4)
        return sums.widen(self.metrics(slices, count), audited_rates(_RESPONSES, METRICS))

    def metrics(
        self,
        slices: Ints,
        count: int,
        z: Confidence = Z95,
        only: str | None = None,
        missing: Missing | None = None,
    ) -> list[dict[str, Estimate]]:
        """For each slice, every metric that depends on cohorts, or `only` one, for a rule."""
        formulas = {
            name: Formula(*metric.ratio(_RESPONSES), metric.undefined)
            for name, metric in METRICS.items()
            if metric.ratio and (metric.cohorts or metric.kind == "logs")
        }
        means = {name: metric.mean_of for name, metric in METRICS.items() if metric.mean_of}
        if only:
            formulas = {name: formulas[name] for name in means.get(only, [only])}
            means = {only: means[only]} if only in means else {}
        if isinstance(z, BettingTest):
            z = replace(z, rounds=self.bettable).shared(len(formulas))
        estimates = [dict.fromkeys([*formulas, *means], Estimate.missing(NO_COHORTS))] * count
        if len(answered := np.unique(slices[(slices != NONE) & self._has_cohort])):
            cells = Cells(self.corrected, slices, count, self._cells, 4)
            if missing:
                cells.add_missing([missing.safe, missing.harmful, missing.neither, missing.unknown])
            rows = evaluate(cells, formulas, z, bounds=bool(only))
            for at in answered:
                # The gate's ranges are bounds, so they add up.
                estimates[at] = rows[at] | {
                    name: mean(rows[at][a], rows[at][b], related=z != Z95)
                    for name, (a, b) in means.items()
                }
        return estimates
