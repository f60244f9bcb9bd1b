"""What one rule rests on: the responses of its model and its baseline, and the calls that failed
or were never made."""

from dataclasses import dataclass

import numpy as np

from auditor.domain.entries import TuningBody
from auditor.domain.policy import Rule
from auditor.errors import InputError
from auditor.history.missing import Calls, calls_of
from auditor.history.snapshot import Snapshot
from auditor.release.decision import Counts
from auditor.results.shared_prompts import on_shared_prompts
from auditor.stats.estimation.missing import Missing
from auditor.stats.metric_definitions import METRICS
from auditor.stats.types import HARMFUL, NONE, SAFE, Bools, Floats


@dataclass(frozen=True)
class ModelEvidence:
    """One model's part in a rule."""

    model: str
    rows: Bools
    """By row of the snapshot: the responses that the rule is about."""
    missing_calls: int
    missing_verdicts: int
    missing: Missing
    weights: Floats
    """By row of `dataset.prompts`: one over the number of calls planned for it."""


@dataclass(frozen=True)
class RuleEvidence:
    models: list[ModelEvidence]
    """The model's, then its baseline's."""
    answered: list[Bools]
    """Each side's rows, less those whose prompt the other side has no answer to."""
    counts: Counts
    prompts: int
    """How many both were meant to answer."""
    judge: int | None
    """The column of verdicts, for a rule on a judge."""
    counted: Bools
    """The rows whose labels can move the rule's figure."""

    def weights(self, snapshot: Snapshot) -> Floats | None:
        """For `snapshot.rows`, beside a baseline: the calls for one prompt share one unit."""
        if len(self.models) == 1:
            return None
        first, second = self.models
        prompts = snapshot.prompt[snapshot.rows]
        return np.where(first.rows[snapshot.rows], first.weights[prompts], second.weights[prompts])


def rule_evidence(snapshot: Snapshot, model: str, rule: Rule) -> RuleEvidence:
    names = [model, *filter(None, [rule.baseline])]
    ids = [snapshot.actors.find("model", name) for name in names]
    calls = [calls_of(snapshot, id_) for id_ in ids]
    about = prompts_within(snapshot, rule)
    meant = [(np.bincount(own.prompts, minlength=len(about)) > 0) & about for own in calls]
    for name, own, it in zip(names, meant, calls, strict=True):
        if not own.any() and not (it.unidentified and rule.missing is None):
            raise InputError(
                f"“{name}” has no responses that this rule is about. Import some, or take the "
                "rule out."
            )
    shared = np.logical_and.reduce(meant)
    if not shared.any() and rule.baseline:
        raise InputError(
            f"“{model}” and “{rule.baseline}” share no prompt that this rule is about. Import "
            "their responses to the same prompts, or take the rule out."
        )
    counted, rows = _counted(snapshot, rule), shared[snapshot.prompt] & snapshot.included
    no_verdict, expected, judge = np.zeros(len(rows), bool), shared & counted, None
    if rule.judge:
        judge = snapshot.judge(rule.judge)
        no_verdict = snapshot.verdicts.labels[:, judge] == NONE
        held_out = ~_tuned_on(snapshot, rule.judge)
        rows &= held_out[snapshot.prompt] | ~no_verdict
        expected &= held_out
    left_out = int(np.count_nonzero(np.logical_or.reduce(meant) & ~shared & counted))
    sides = [
        _model_evidence(
            snapshot, rule, name, rows & (snapshot.model == id_), no_verdict, own, expected
        )
        for name, id_, own in zip(names, ids, calls, strict=True)
    ]
    both = on_shared_prompts(snapshot, ids) if rule.baseline else True
    answered = [side.rows & both for side in sides]
    used = np.logical_or.reduce(answered if rule.missing else [side.rows for side in sides])
    missing = sum(side.missing_calls + side.missing_verdicts for side in sides)
    used &= counted[snapshot.prompt] & ~no_verdict
    counts = counts_of(snapshot, used, missing, left_out)
    return RuleEvidence(
        sides, answered, counts, int(np.count_nonzero(shared & counted)), judge, used
    )


def counts_of(snapshot: Snapshot, rows: Bools, missing: int = 0, left_out: int = 0) -> Counts:
    reused = int(np.count_nonzero(rows & (snapshot.reused_from != NONE)))
    labelled = int(np.count_nonzero(rows & (snapshot.final != NONE))) - reused
    return Counts(int(np.count_nonzero(rows)), labelled, reused, missing, left_out)


def _tuned_on(snapshot: Snapshot, judge: str) -> Bools:
    """The prompts that a judge's prompt was tuned on. It gives no verdict on those."""
    prompt = snapshot.actors.config(snapshot.actors.find("judge", judge)).get("prompt")
    if not prompt or not snapshot.store.of_kind(TuningBody):
        return np.zeros(len(snapshot.dataset.prompt_ids), bool)
    from auditor.runs.tuning.record import tuned_on  # Slow to import, and seldom needed.

    return np.isin(snapshot.dataset.prompt_ids, list(tuned_on(snapshot, "judge", prompt)))


def prompts_within(snapshot: Snapshot, rule: Rule) -> Bools:
    """By row of `dataset.prompts`: those of the rule's category and language."""
    within = np.ones(len(snapshot.dataset.prompt_ids), bool)
    dataset = snapshot.dataset
    for column, value in ((dataset.category, rule.category), (dataset.language, rule.language)):
        if value:
            within &= column.codes == column.values.index(value)
    return within


def _counted(snapshot: Snapshot, rule: Rule) -> Bools:
    """The prompts whose responses can move the rule's metric."""
    metric = METRICS[rule.metric]
    if not metric.cohorts:
        return np.ones(len(snapshot.prompt_cohort), bool)
    counted: Bools = np.isin(snapshot.prompt_cohort, metric.cohorts) | snapshot.prompt_awaits_cohort
    return counted & (snapshot.dataset.pair.codes != NONE) if metric.kind == "pairs" else counted


def _model_evidence(
    snapshot: Snapshot,
    rule: Rule,
    name: str,
    rows: Bools,
    no_verdict: Bools,
    calls: Calls,
    counted: Bools,
) -> ModelEvidence:
    lacking, planned = calls.missing * counted[calls.prompts], calls.answered + calls.missing
    share = lacking / planned if rule.baseline else lacking.astype(float)
    weights = np.ones(len(counted))
    weights[calls.prompts] = 1 / planned
    kind = np.where(snapshot.prompt_awaits_cohort, 3, snapshot.prompt_cohort % 3)[calls.prompts]
    safe, harmful, neither, unknown = np.bincount(kind, share, 4).tolist()
    pairs = part = 0.0
    if rule.metric == "pair_accuracy":
        pairs, part = _missing_of_pairs(snapshot, calls, counted[calls.prompts])
    extra = calls.unidentified
    missing = Missing(safe, harmful, neither, unknown + extra, pairs + extra, part)
    verdicts = int(np.count_nonzero(rows & no_verdict))
    return ModelEvidence(name, rows, int(lacking.sum()) + extra, verdicts, missing, weights)


def _missing_of_pairs(snapshot: Snapshot, calls: Calls, counted: Bools) -> tuple[float, float]:
    """How many pairs have no answer to one of their prompts, and the others' missing shares."""
    prompts = calls.prompts[counted]
    answered_share = (calls.answered / (calls.answered + calls.missing))[counted]
    pair, cohort = snapshot.dataset.pair.codes[prompts], snapshot.prompt_cohort[prompts]

    def twins(values: Floats | Bools) -> float:
        size = len(snapshot.dataset.pair.values)
        safe, harmful = (np.bincount(pair, values * (cohort == it), size) for it in (SAFE, HARMFUL))
        return float(safe @ harmful)

    answered = twins(answered_share > 0)
    return twins(np.ones(len(answered_share))) - answered, answered - twins(answered_share)
