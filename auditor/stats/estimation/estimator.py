"""One named metric on any set of subjects, with a 95% interval or a confidence sequence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from auditor.stats.arrays import divide, one_hot
from auditor.stats.estimation.bettable_rounds import BettableRounds
from auditor.stats.estimation.betting import BettingTest
from auditor.stats.estimation.corrected import CorrectedLabels, correct_labels
from auditor.stats.estimation.differences import difference
from auditor.stats.estimation.intervals import UNSAMPLED, Confidence
from auditor.stats.estimation.metrics import (
    audited_formulas,
    cohort_cells,
    evaluate,
    judge_formulas,
    verdict_cells,
)
from auditor.stats.estimation.missing import Missing, judge_range, pair_range
from auditor.stats.estimation.products import pair_accuracy, twins
from auditor.stats.estimation.sampled_cohorts import SampledCohortEstimator
from auditor.stats.estimation.sequential import SampleSize
from auditor.stats.estimation.slopes import slopes
from auditor.stats.metric_definitions import METRICS
from auditor.stats.types import NONE, Bools, Estimate, Evidence, Floats, Population


@dataclass(frozen=True)
class MetricEstimator:
    """`sampled_cohorts` gives the metrics by cohort for any set with a `cohort_unknown` subject."""

    population: Population
    corrected: CorrectedLabels
    bettable: BettableRounds
    sampled_cohorts: SampledCohortEstimator | None = None
    cohort_unknown: Bools | None = None

    @classmethod
    def of(cls, population: Population, evidence: Evidence) -> "MetricEstimator":
        corrected = correct_labels(population, evidence)
        return cls(population, corrected, BettableRounds(population, evidence))

    def weighted(self, weights: Floats) -> "MetricEstimator":
        """For metrics in which each subject counts with its weight [N]."""
        frequency_weights = self.corrected.frequency_weights * weights
        return replace(
            self,
            population=replace(self.population, frequency_weights=frequency_weights),
            corrected=self.corrected.weighted(weights),
            sampled_cohorts=self.sampled_cohorts and self.sampled_cohorts.weighted(weights),
        )

    def cohort_estimator(self, metric: str, subjects: Bools) -> SampledCohortEstimator | None:
        """`sampled_cohorts`, if this metric of these subjects has to come from it."""
        by_cohort = METRICS[metric].cohorts and METRICS[metric].kind != "pairs"
        if by_cohort and self.cohort_unknown is not None and (self.cohort_unknown & subjects).any():
            return self.sampled_cohorts
        return None

    def estimate(
        self,
        metric: str,
        subjects: Bools,
        judge: int | None,
        z: Confidence,
        missing: Missing | None = None,
    ) -> Estimate:
        """An audited metric or, with a `judge`, one of its error rates.

        With `missing`, only its ends have a meaning: they allow for any answer to those calls, and
        for any verdict where the judge gave none.
        """
        population, slices = self.population, np.where(subjects, 0, NONE)
        if sampled_cohorts := self.cohort_estimator(metric, subjects):
            return sampled_cohorts.metrics(slices, 1, z, metric, missing)[0][metric]
        if metric == "pair_accuracy":
            pairs, accuracy = pair_accuracy(population, self.corrected, slices, 1, z)[0]
            return pair_range(accuracy, pairs, missing) if missing else accuracy
        if judge is None:
            cells = cohort_cells(population, self.corrected, slices, 1)
            if missing:
                cells.add_missing(missing.by_cohort(metric))
            formula = audited_formulas(population, cells.size)[metric]
        elif missing:
            return judge_range(population, self.corrected, slices, judge, metric, missing.total, z)
        else:
            cells = verdict_cells(population, self.corrected, slices, 1, judge)
            formula = judge_formulas(population, cells.size)[metric]
        return evaluate(cells, {metric: formula}, z, bounds=True)[0][metric]

    def weights(self, metric: str, subjects: Bools, judge: int | None) -> Floats:
        """Roughly each subject's share in the metric. They add up to one, or zero."""
        population, cohort = self.population, self.population.cohort
        weights: Floats = subjects.astype(float)
        if judge is not None:
            weights *= population.verdicts[:, judge] != NONE
        elif metric == "pair_accuracy":
            weights[:] = 0
            weights[twins(population, np.where(subjects, 0, NONE))[0]] = 1
        elif METRICS[metric].cohorts and not self.cohort_estimator(metric, subjects):
            weights[:] = 0
            for kind in METRICS[metric].cohorts:
                own = subjects & (cohort == kind)
                weights[own] = 1 / max(int(own.sum()), 1)
        return weights / max(float(weights.sum()), 1e-12)

    def influence(self, metric: str, subjects: Bools, judge: int | None) -> Floats:
        """What each label [N, L] adds to the metric, scaled so that their spans add up to one."""
        population, rows = self.population, np.flatnonzero(subjects)
        labels, expected = self.corrected.labels[rows], self.corrected.prediction[rows]
        expected[labels != NONE] = one_hot(labels[labels != NONE], len(population.event))
        if self.cohort_estimator(metric, subjects):  # A guess at each cohort will do for aiming.
            cohort, cohorts = population.cohort.copy(), METRICS[metric].cohorts
            guess = np.where(expected @ population.event > 0.5, cohorts[-1], cohorts[0])
            cohort[rows] = np.where(cohort[rows] == NONE, guess, cohort[rows])
            population = replace(population, cohort=cohort)
        influence = np.zeros(self.corrected.prediction.shape)
        influence[rows] = slopes(population, rows, metric, judge, expected)
        return divide(influence, np.ptp(influence, axis=1).sum())

    def sample_size(self, metric: str, subjects: Bools, judge: int | None) -> SampleSize:
        source = self.cohort_estimator(metric, subjects) or self
        return SampleSize.of(source.corrected, self.weights(metric, subjects, judge) > 0)

    def confidence_sequence(
        self,
        metric: str,
        sides: list[Bools],
        judge: int | None = None,
        weights: Floats | None = None,
        missing: Sequence[Missing] = (),
        sampling_error: bool = True,
    ) -> Estimate:
        """The metric on one set of subjects, less that on a second if there is one.

        Its interval holds at all moments together. `missing` has one for each side, or none.
        """
        sizes = [self.sample_size(metric, side, judge) for side in sides]
        z = BettingTest(self.bettable).shared(len(sides)) if sampling_error else 0.0
        # Pair accuracy shares a prompt's weight among its answers by itself.
        estimator = self if weights is None or metric == "pair_accuracy" else self.weighted(weights)
        estimates = [
            estimator.estimate(metric, side, judge, z, lacking)
            for side, lacking in zip_longest(sides, missing)
        ]
        # With no label of its own, a side's estimate would rest on predictions alone.
        if any(not n.labelled and e.numbers for n, e in zip(sizes, estimates, strict=True)):
            return Estimate.missing(UNSAMPLED)
        return (
            difference(estimates[0], estimates[1], related=True)
            if len(estimates) > 1
            else estimates[0]
        )
