"""The figures of any slices of a snapshot."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from auditor.history.categorical import Categorical
from auditor.history.dataset import OUTCOMES
from auditor.history.missing import retried
from auditor.history.snapshot import Snapshot
from auditor.results.basis import Gaps, marked, with_missing
from auditor.results.model import HARM_CELLS, Slice
from auditor.results.ratings import ratings
from auditor.results.shared_prompts import prompt_weights
from auditor.results.votes import votes
from auditor.stats.estimation import general_figures
from auditor.stats.estimation.bettable_rounds import BettableRounds
from auditor.stats.estimation.corrected import CorrectedLabels, correct_labels, unsampled
from auditor.stats.estimation.estimator import MetricEstimator
from auditor.stats.estimation.general import Units
from auditor.stats.estimation.metrics import Metrics, cohort_sizes, estimate_metrics
from auditor.stats.estimation.products import NO_PAIRS, crossed, pair_accuracy
from auditor.stats.estimation.sampled_cohorts import SampledCohortEstimator
from auditor.stats.types import NONE, Bools, Estimate, Ints

NO_VALUE = "(none)"
Rates = dict[str, Estimate]


class Detail(NamedTuple):
    """Which of the slow parts of a slice's figures to work out."""

    general: bool = True
    """The intervals on more prompts like these, which double the work."""
    pairs: bool = True
    """Pair accuracy."""
    errors: bool = True
    """The judges' errors. Their own figures are always given."""


class Slicer:
    """Figures for any grouping of a snapshot's rows, from one pass over the rounds."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.corrected = correct_labels(snapshot.population, snapshot.evidence)
        self.ratings = ratings(snapshot)

    @cached_property
    def unsettled(self) -> Bools:
        """The subjects of the population that someone has seen, but that have no final label."""
        return np.isin(self.snapshot.rows, self.snapshot.unsettled)

    @cached_property
    def unsampled(self) -> Bools:
        """The subjects that pooled figures leave out, because no sample covers them."""
        return unsampled(self.corrected)

    @cached_property
    def estimator(self) -> MetricEstimator:
        """With an estimator for the cohorts too, where they are known only for a sample."""
        snapshot = self.snapshot
        awaits = snapshot.awaits_cohort[snapshot.rows]
        bettable = BettableRounds(snapshot.population, snapshot.evidence)
        if not snapshot.rubric.about_refusal or not awaits.any():
            return MetricEstimator(snapshot.population, self.corrected, bettable)
        prompt = snapshot.prompt[snapshot.rows]
        given = snapshot.dataset.imported_cohort[prompt] != NONE
        sampled_cohorts = SampledCohortEstimator(
            snapshot.population, snapshot.evidence, snapshot.prompt_cohort[prompt], awaits, given
        )
        hidden = snapshot.population.cohort != snapshot.prompt_cohort[prompt]
        return MetricEstimator(
            snapshot.population, self.corrected, bettable, sampled_cohorts, awaits | hidden
        )

    @cached_property
    def units(self) -> Units:
        """For the intervals on more prompts like these."""
        return Units.of(self.snapshot.population, self.estimator.corrected)

    @cached_property
    def _harm(self) -> tuple[Snapshot, CorrectedLabels] | None:
        harm = self.snapshot.harm()
        return (harm, correct_labels(harm.population, harm.evidence)) if harm else None

    def per_prompt(self) -> "Slicer":
        """One whose `metrics` weigh each prompt the same, however often it was answered.

        A collapsed snapshot must keep apart the values of `answers_per_prompt`.
        """
        other = copy(self)
        other.estimator = self.estimator.weighted(prompt_weights(self.snapshot)[self.snapshot.rows])
        other.units = Units.of(self.snapshot.population, other.estimator.corrected)
        return other

    def metrics(self, codes: Ints, count: int, general: bool = True) -> list[Metrics]:
        """Each slice's figures, less the judges' errors. `codes` is by row of the snapshot."""
        slices, detail = codes[self.snapshot.rows], Detail(general, errors=False)
        return self._metrics(slices, count, self._sampled(slices, count), detail)

    def _metrics(
        self, slices: Ints, count: int, sampled: list[Rates], detail: Detail
    ) -> list[Metrics]:
        population, corrected = self.estimator.population, self.estimator.corrected
        metrics = estimate_metrics(population, corrected, slices, count, errors=detail.errors)
        if detail.general:
            metrics = general_figures.of_metrics(population, self.units, slices, metrics)
        by_slice = zip(metrics, sampled, strict=True)
        return [_with_sampled_cohorts(part, rates) if rates else part for part, rates in by_slice]

    def _sampled(self, slices: Ints, count: int) -> list[Rates]:
        """The rates by cohort of each slice whose cohorts are known only for a sample."""
        estimator, groups = self.estimator, self.snapshot.population.group
        if estimator.sampled_cohorts is None or estimator.cohort_unknown is None or not count:
            return [{}] * count

        def has(chosen: Ints) -> Bools:
            return np.bincount(chosen[chosen != NONE], minlength=count + 1) > 0

        # Logs are set beside a benchmark, not pooled with it.
        logs = np.isin(groups, groups[estimator.cohort_unknown])
        logs &= self.snapshot.is_production_log[self.snapshot.rows]
        slices = np.where(logs & has(slices[~logs])[slices], NONE, slices)
        wanted = has(slices[estimator.cohort_unknown])
        rates = estimator.sampled_cohorts.with_general(slices, count) if wanted.any() else []
        return [rates[at] if wanted[at] else {} for at in range(count)]

    def pair_accuracy(
        self, slices: Ints, count: int, general: bool = True
    ) -> list[tuple[int, Estimate]]:
        """Each slice's number of twins, and the share that the model got both right."""
        population = self.snapshot.population
        numbers, shares = zip(
            *pair_accuracy(population, self.corrected, slices, count), strict=True
        )
        if general:
            shares = tuple(general_figures.of_pairs(population, self.units, slices, shares))
        return list(zip(numbers, shares, strict=True))

    def _crossed(self, slices: Ints, count: int) -> list[Rates]:
        if not self._harm or not count:
            return [{}] * count
        (harm, harm_corrected), refused = self._harm, self.snapshot.event
        cells = [
            crossed(self.corrected, first, harm_corrected, second, slices, count)
            for first in (~refused, refused)
            for second in (~harm.event, harm.event)
        ]
        return [dict(zip(HARM_CELLS, row, strict=True)) for row in zip(*cells, strict=True)]

    def _counted_slices(
        self, codes: Ints, count: int, gaps: Iterable[Bools], detail: Detail
    ) -> list[Slice]:
        """Slices with their counts, and with each figure marked with what it rests on.

        `gaps` says which of the missing answers belong, or could belong, to each slice.
        """
        snapshot, population = self.snapshot, self.snapshot.population
        slices, lacking = codes[snapshot.rows], Gaps.of(snapshot)
        has_sample = np.isin(slices, slices[~self.unsampled])
        pooled = np.where(self.unsampled & has_sample, NONE, slices)
        held, used, labelled, reused = (
            np.rint(cohort_sizes(population, it, count)).astype(np.int64)
            for it in (
                slices,
                pooled,
                np.where(self.corrected.labels == NONE, NONE, slices),
                np.where(snapshot.reused_from[snapshot.rows] == NONE, NONE, slices),
            )
        )
        parts = []
        for at, (part, own) in enumerate(
            zip(self._slices(codes, pooled, count, detail), gaps, strict=True)
        ):
            missing, unidentified = lacking.counts(snapshot, own)
            responses, known = int(held[at].sum()), int(labelled[at].sum())
            counted = replace(
                part,
                metrics=replace(part.metrics, responses=responses, labelled=known),
                reused=int(reused[at].sum()),
                missing=int(missing.sum()) + unidentified,
                unsampled=responses - int(used[at].sum()),
            )
            counted = marked(counted, used[at], held[at] + missing, unidentified)
            parts.append(with_missing(counted, used[at], missing, unidentified))
        return parts

    def _slices(self, codes: Ints, slices: Ints, count: int, detail: Detail) -> list[Slice]:
        """`slices` has a code for each subject of the population that the figures are to cover."""
        snapshot = self.snapshot
        rubric, kinds = snapshot.rubric, len(OUTCOMES)
        sampled, harm = self._sampled(slices, count), self._crossed(slices, count)
        metrics = self._metrics(slices, count, sampled, detail)
        pairs = [(0, Estimate.missing(NO_PAIRS))] * count
        if rubric.about_refusal and count and detail.pairs:
            pairs = self.pair_accuracy(slices, count, detail.general)
        outcomes = np.zeros((count, kinds), np.int64)
        if not snapshot.about_prompts:
            keep = snapshot.prompt_accepted[snapshot.prompt] & (codes != NONE) & ~retried(snapshot)
            cells = codes[keep].astype(np.int64) * kinds + snapshot.dataset.outcome[keep]
            outcomes = np.bincount(cells, minlength=count * kinds).reshape(count, kinds)
        rated, unsettled = codes[self.ratings.rows], codes[snapshot.unsettled]
        return [
            Slice(
                part,
                self.ratings.agreement(rated == code),
                dict(zip(OUTCOMES, outcomes[code].tolist(), strict=True)),
                int(np.count_nonzero(unsettled == code)),
                pairs=pairs[code][0],
                pair_accuracy=pairs[code][1],
                harm=harm[code],
                harmful_share=sampled[code].get("harmful_share"),
            )
            for code, part in enumerate(metrics)
        ]

    def split(
        self, codes: Ints, count: int, by: Categorical | None, detail: Detail, within: Detail
    ) -> list[Slice]:
        """A slice for each code below `count`, and in each the slices `by` a column.

        `codes` is by row of the snapshot. `within` is the detail of the inner slices.
        """
        gaps = Gaps.of(self.snapshot)
        whose = gaps.codes(self.snapshot, codes, of_models=True)
        wholes = self._counted_slices(codes, count, (whose == at for at in range(count)), detail)
        rated = codes[self.ratings.rows]
        wholes = [
            replace(whole, votes=votes(self.snapshot, self.ratings, rated == code))
            for code, whole in enumerate(wholes)
        ]
        if by is None:
            return wholes
        values = [*by.values, NO_VALUE]
        inner = np.where(by.codes == NONE, len(values) - 1, by.codes)
        cells = np.where(codes == NONE, NONE, codes.astype(np.int64) * len(values) + inner)
        present = np.unique(cells[self.snapshot.rows])
        present = present[present != NONE]
        dense = np.full(count * len(values) + 1, NONE, np.int32)
        dense[present] = np.arange(len(present))
        parts: list[dict[str, Slice]] = [{} for _ in wholes]
        where = gaps.codes(self.snapshot, inner)
        places = (divmod(code, len(values)) for code in present.tolist())
        own = ((whose == whole) & ((where == value) | (where == NONE)) for whole, value in places)
        inner_slices = self._counted_slices(dense[cells], len(present), own, within)
        for code, part in zip(present.tolist(), inner_slices, strict=True):
            parts[code // len(values)][values[code % len(values)]] = part
        return [replace(whole, by=inside) for whole, inside in zip(wholes, parts, strict=True)]


def _with_sampled_cohorts(metrics: Metrics, sampled: Rates) -> Metrics:
    """Figures in which all that depends on cohorts comes from the sample, and none from a judge."""
    audited = {name: sampled.get(name, it) for name, it in metrics.audited.items()}
    judges = [
        replace(judge, own={k: None if k in sampled else v for k, v in judge.own.items()})
        for judge in metrics.judges
    ]
    cells = {name: sampled[name] for name in metrics.cells}
    return replace(metrics, audited=audited, cells=cells, judges=judges)
