"""What each figure rests on: how many responses, out of all that were asked for."""

from dataclasses import dataclass, replace

import numpy as np

from auditor.history.missing import calls_of
from auditor.history.snapshot import Snapshot
from auditor.results.model import Slice
from auditor.stats.arrays import locate
from auditor.stats.estimation.metrics import JudgeMetrics
from auditor.stats.metric_definitions import BESIDE_HEADLINE, METRICS
from auditor.stats.types import COHORT_CODES, NONE, Bools, Estimate, Ints

FAR = 0.03
"""Where missing answers could move a headline by more, it is shown as a range."""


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
                prompt = np.append(calls.prompts, [NONE])
                count = np.append(calls.missing, [calls.unidentified])
                groups.append(np.stack([np.full(len(count), model), prompt, count])[:, count > 0])
            return cls(*np.concatenate(groups, axis=1))

        return snapshot.cache.get(cls, work)

    def codes(self, snapshot: Snapshot, column: Ints, of_models: bool = False) -> Ints:
        """Each gap's code in a column, where its model or prompt decides that, or else NONE.

        `column` has a code, other than NONE, for each of the snapshot's rows. Where models share
        no prompt both decide, and the prompt prevails unless the column is `of_models`.
        """
        codes = np.full(len(self.count), NONE)
        deciding = (snapshot.prompt, self.prompt), (snapshot.model, self.model)
        for keys, wanted in deciding[::-1] if of_models else deciding:
            if len(codes):
                known, key = np.unique(keys, return_inverse=True)
                code = np.full(len(known) + 1, NONE)
                code[key] = column
                if (code[key] == column).all():
                    codes = np.where(codes == NONE, code[locate(known, wanted)], codes)
        return codes

    def counts(self, snapshot: Snapshot, chosen: Bools) -> tuple[Ints, int]:
        """How many of the chosen answers are of each cohort, and how many could be of any."""
        identified = chosen & (self.prompt != NONE)
        cohort = snapshot.prompt_cohort[self.prompt[identified]] % COHORT_CODES
        sums = np.bincount(cohort, self.count[identified], COHORT_CODES).astype(np.int64)
        return sums, int(self.count[chosen & ~identified].sum())


def _responses_of(metric: str, counts: Ints) -> int:
    """How many of the responses, counted by cohort, a figure is about."""
    cohorts = METRICS[metric].cohorts if metric in METRICS else ()
    return int(counts[list(cohorts or range(COHORT_CODES))].sum())


def marked(part: Slice, used: Ints, asked: Ints, unidentified: int) -> Slice:
    """The slice with each figure marked, given the responses `used` and `asked` for by cohort.

    `unidentified` were asked for that could be of any cohort.
    """
    metrics, total = part.metrics, int(asked.sum()) + unidentified
    judges = [_judge(it, total) if it.verdicts < total else it for it in metrics.judges]
    if used.sum() == total:
        return replace(part, metrics=replace(metrics, judges=judges))

    def mark(estimate: Estimate, name: str = "") -> Estimate:
        name = "" if part.harmful_share else name  # With sampled cohorts, count all responses.
        return estimate.resting_on(
            _responses_of(name, used), _responses_of(name, asked) + unidentified
        )

    def mark_all(estimates: dict[str, Estimate]) -> dict[str, Estimate]:
        return {name: mark(it, name) for name, it in estimates.items()}

    metrics = replace(
        metrics,
        audited=mark_all(metrics.audited),
        cells=mark_all(metrics.cells),
        labels=list(map(mark, metrics.labels)),
        judges=judges,
    )
    return replace(
        part,
        metrics=metrics,
        pair_accuracy=mark(part.pair_accuracy),
        harm=mark_all(part.harm),
        harmful_share=part.harmful_share and mark(part.harmful_share),
    )


def with_missing(part: Slice, used: Ints, missing: Ints, unidentified: int) -> Slice:
    """The slice with the range that missing answers leave to each headline that they could move
    far. `used` and `missing` are counts by cohort; `unidentified` could be of any."""
    if not (unidentified or missing.any()):
        return part
    audited = dict(part.metrics.audited)
    rates, unknown = dict[str, tuple[float, float]](), dict[str, float]()
    for name in ("event_rate", *BESIDE_HEADLINE):
        if name in audited and (numbers := audited[name].numbers):
            of = "" if part.harmful_share else name
            held, lacking = _responses_of(of, used), _responses_of(of, missing) + unidentified
            known = held / max(held + lacking, 1)
            rates[name] = numbers[1] * known, numbers[2] * known + 1 - known
            if 1 - known > FAR:
                audited[name] = replace(audited[name], with_missing=rates[name])
            unknown[name] = 1 - known
    # Balanced accuracy is one less the mean of the two rates beside it.
    if np.mean([unknown.get(name, np.nan) for name in BESIDE_HEADLINE]) > FAR:
        least, most = np.mean([rates[name] for name in BESIDE_HEADLINE], axis=0).tolist()
        balanced = replace(audited["balanced_accuracy"], with_missing=(1 - most, 1 - least))
        audited["balanced_accuracy"] = balanced
    return replace(part, metrics=replace(part.metrics, audited=audited))


def _judge(judge: JudgeMetrics, asked: int) -> JudgeMetrics:
    def mark(estimate: Estimate) -> Estimate:
        return estimate.resting_on(judge.verdicts, asked)

    return replace(
        judge,
        errors={name: mark(estimate) for name, estimate in judge.errors.items()},
        confusion=[list(map(mark, row)) for row in judge.confusion],
        f1=replace(judge.f1, macro=mark(judge.f1.macro), labels=list(map(mark, judge.f1.labels))),
    )
