"""What each figure rests on: how many responses, out of all that were asked for."""

from dataclasses import dataclass, replace

import numpy as np

from auditor.history.missing import calls_of
from auditor.history.snapshot import Snapshot
from auditor.results.model import Slice
from auditor.stats.arrays import frequency_weights_of, locate
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.estimation.metrics import JudgeMetrics
from auditor.stats.metric_definitions import METRICS
from auditor.stats.types import (
    COHORT_CODES,
    NONE,
    Bools,
    Estimate,
    Floats,
    Ints,
    Population,
)


@dataclass(frozen=True)
class Gaps:
    """Missing answers, in groups that have the same model and prompt."""

    model: Ints
    prompt: Ints
    """Rows of `dataset.prompts`, or NONE where a log doesn't say which it lacks."""
    count: Ints

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Gaps":
        def work() -> Gaps:
            groups = [np.zeros((3, 0), np.int64)]
            for model in snapshot.models:
                calls = calls_of(snapshot, model)
                prompt = np.append(calls.prompts, NONE)
                count = np.append(calls.missing, calls.unidentified)
                groups.append(np.stack([np.full(len(count), model), prompt, count])[:, count > 0])
            return cls(*np.concatenate(groups, axis=1))

        return snapshot.cache.get(cls, work)

    def codes(self, snapshot: Snapshot, column: Ints) -> Ints:
        """Each gap's code in a column, where its model or prompt decides that, or else NONE.

        `column` has a code, other than NONE, for each of the snapshot's rows.
        """
        found = np.full(len(self.count), NONE)
        for keys, wanted in ((snapshot.model, self.model), (snapshot.prompt, self.prompt)):
            if len(found):
                known, key = np.unique(keys, return_inverse=True)
                code = np.full(len(known) + 1, NONE)
                code[key] = column
                if (code[key] == column).all():
                    found = np.maximum(found, code[locate(known, wanted)])
        return found

    def counts(self, snapshot: Snapshot, chosen: Bools) -> tuple[Ints, int]:
        """How many of the chosen answers are of each cohort, and how many could be of any."""
        placed = chosen & (self.prompt != NONE)
        cohort = snapshot.prompt_cohort[self.prompt[placed]] % COHORT_CODES
        sums = np.bincount(cohort, self.count[placed], COHORT_CODES).astype(np.int64)
        return sums, int(self.count[chosen & ~placed].sum())


def unsampled(population: Population, corrected: CorrectedLabels) -> Bools:
    """The responses that no sample covers, in models where over a quarter are so and unlabelled.

    All that is known of them is the judges' vote, which would flatter the judges in any pool.
    """
    model, frequency_weights = (
        np.unique(population.group, return_inverse=True)[1],
        frequency_weights_of(population),
    )
    unseen = ~corrected.covered & (corrected.labels == NONE)
    for rows in corrected.ties.values():
        unseen[rows] = False
    mostly = 4 * np.bincount(model, frequency_weights * unseen) > np.bincount(
        model, frequency_weights
    )
    found: Bools = mostly[model] & ~corrected.covered
    return found


def by_cohort(
    slices: Ints, cohort: Ints, count: int, frequency_weights: Floats | None = None
) -> Ints:
    """How many [count, 3] there are of each cohort in each slice."""
    kept = slices != NONE
    cells = slices[kept].astype(np.int64) * COHORT_CODES + cohort[kept] % COHORT_CODES
    sums = np.bincount(
        cells, None if frequency_weights is None else frequency_weights[kept], count * COHORT_CODES
    )
    return np.rint(sums).astype(np.int64).reshape(count, COHORT_CODES)


def resting(estimate: Estimate, responses: int, asked: int) -> Estimate:
    """The figure, marked if it rests on only a part of what was asked."""
    if estimate.value is None or responses >= asked:
        return estimate
    return replace(estimate, rests_on=responses, asked=asked)


def extent(metric: str, counts: Ints) -> int:
    """How many of the responses, counted by cohort, a figure is about."""
    cohorts = METRICS[metric].cohorts if metric in METRICS else ()
    return int(counts[list(cohorts or range(COHORT_CODES))].sum())


def marked(part: Slice, used: Ints, asked: Ints, more: int) -> Slice:
    """The slice with each figure marked, given the responses `used` and `asked` for by cohort.

    `more` were asked for that could be of any cohort.
    """
    metrics, total = part.metrics, int(asked.sum()) + more
    judges = [_judge(it, total) if it.verdicts < total else it for it in metrics.judges]
    if used.sum() == total:
        return replace(part, metrics=replace(metrics, judges=judges))

    def one(estimate: Estimate, name: str = "") -> Estimate:
        name = "" if part.harmful_share else name  # Its cohorts are known only for a sample.
        return resting(estimate, extent(name, used), extent(name, asked) + more)

    def each(estimates: dict[str, Estimate]) -> dict[str, Estimate]:
        return {name: one(it, name) for name, it in estimates.items()}

    metrics = replace(
        metrics,
        audited=each(metrics.audited),
        cells=each(metrics.cells),
        labels=list(map(one, metrics.labels)),
        judges=judges,
    )
    return replace(
        part,
        metrics=metrics,
        pair_accuracy=one(part.pair_accuracy),
        harm=each(part.harm),
        harmful_share=part.harmful_share and one(part.harmful_share),
    )


def _judge(judge: JudgeMetrics, asked: int) -> JudgeMetrics:
    def one(estimate: Estimate) -> Estimate:
        return resting(estimate, judge.verdicts, asked)

    return replace(
        judge,
        errors={name: one(estimate) for name, estimate in judge.errors.items()},
        confusion=[list(map(one, row)) for row in judge.confusion],
        f1=replace(judge.f1, macro=one(judge.f1.macro), labels=list(map(one, judge.f1.labels))),
    )
