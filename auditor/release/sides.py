"""What one rule rests on: the responses of its model and its baseline, and the calls that failed
or were never made."""

from dataclasses import dataclass

import numpy as np

from auditor.errors import InputError
from auditor.history.missing import Calls, calls_of
from auditor.history.view import View
from auditor.release.decision import Counts
from auditor.release.policy import Rule
from auditor.results.shared import on_shared_prompts
from auditor.stats.missing import Missing
from auditor.stats.survey import ONE_COHORT
from auditor.stats.types import HARMFUL, NONE, SAFE, Bools, Floats, Ints


@dataclass(frozen=True)
class Side:
    """One model's part in a rule."""

    model: str
    rows: Bools
    """By row of the view: the responses that the rule is about."""
    missing_calls: int
    missing_verdicts: int
    missing: Missing
    weights: Floats
    """By row of `corpus.prompts`: one over the number of calls planned for it."""


@dataclass(frozen=True)
class Sides:
    models: list[Side]
    """The model's, then its baseline's."""
    answered: list[Bools]
    """Each side's rows, less those whose prompt the other side has no answer to."""
    counts: Counts
    prompts: int
    """How many both were meant to answer."""

    def weights(self, view: View) -> Floats | None:
        """For `view.rows`, beside a baseline: the calls for one prompt share one unit."""
        if len(self.models) == 1:
            return None
        first, second = self.models
        prompts = view.prompt[view.rows]
        return np.where(first.rows[view.rows], first.weights[prompts], second.weights[prompts])


def sides_of(view: View, model: str, rule: Rule) -> Sides:
    names = [model, *filter(None, [rule.baseline])]
    ids = [view.actors.find("model", name) for name in names]
    calls = [calls_of(view, id_) for id_ in ids]
    about = prompts_within(view, rule)
    meant = [_as_mask(view, it.prompts) & about for it in calls]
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
    counted, rows = _counted(view, rule), shared[view.prompt] & view.included
    silent = np.zeros(len(rows), bool)
    if rule.judge:
        silent = view.verdicts.labels[:, view.judge(rule.judge)] == NONE
        held_out = ~_tuned_on(view, rule.judge)
        rows &= held_out[view.prompt] | ~silent
    left_out = int(np.count_nonzero(np.logical_or.reduce(meant) & ~shared & counted))
    expected = shared & counted & (held_out if rule.judge else True)
    sides = [
        _side(view, rule, name, rows & (view.model == id_), silent, own, expected)
        for name, id_, own in zip(names, ids, calls, strict=True)
    ]
    both = on_shared_prompts(view, ids) if rule.baseline else True
    answered = [side.rows & both for side in sides]
    used = np.logical_or.reduce(answered if rule.missing else [side.rows for side in sides])
    missing = sum(side.missing_calls + side.missing_verdicts for side in sides)
    counts = counts_of(view, used & counted[view.prompt] & ~silent, missing, left_out)
    return Sides(sides, answered, counts, int(np.count_nonzero(shared & counted)))


def counts_of(view: View, rows: Bools, missing: int = 0, left_out: int = 0) -> Counts:
    reused = int(np.count_nonzero(rows & (view.lender != NONE)))
    labelled = int(np.count_nonzero(rows & (view.final != NONE))) - reused
    return Counts(int(np.count_nonzero(rows)), labelled, reused, missing, left_out)


def _tuned_on(view: View, judge: str) -> Bools:
    """The prompts that a judge's prompt was tuned on. It is kept from judging those."""
    prompt = view.actors.config(view.actors.find("judge", judge)).get("prompt")
    if not prompt or not view.store.of_kind("tuning"):
        return np.zeros(len(view.corpus.prompt_ids), bool)
    from auditor.tuning.record import tuned_on  # Slow to import, and seldom needed.

    return np.isin(view.corpus.prompt_ids, list(tuned_on(view, "judge", prompt)))


def prompts_within(view: View, rule: Rule) -> Bools:
    """By row of `corpus.prompts`: those of the rule's category and language."""
    within = np.ones(len(view.corpus.prompt_ids), bool)
    corpus = view.corpus
    for column, value in ((corpus.category, rule.category), (corpus.language, rule.language)):
        if value:
            within &= column.codes == column.values.index(value)
    return within


def _as_mask(view: View, prompts: Ints) -> Bools:
    mask = np.zeros(len(view.corpus.prompt_ids), bool)
    mask[prompts] = True
    return mask


def _counted(view: View, rule: Rule) -> Bools:
    """The prompts whose responses can move the rule's figure."""
    cohort = view.prompt_cohort
    if rule.judge or rule.metric == "event_rate":
        return np.ones(len(cohort), bool)
    wanted = [ONE_COHORT[rule.metric]] if rule.metric in ONE_COHORT else [SAFE, HARMFUL]
    counted: Bools = np.isin(cohort, wanted) | view.prompt_awaits_cohort
    return counted & (view.corpus.pair.codes != NONE) if rule.metric == "pair_accuracy" else counted


def _side(
    view: View, rule: Rule, name: str, rows: Bools, silent: Bools, calls: Calls, counted: Bools
) -> Side:
    lacking, planned = calls.missing * counted[calls.prompts], calls.answered + calls.missing
    share = lacking / planned if rule.baseline else lacking.astype(float)
    weights = np.ones(len(counted))
    weights[calls.prompts] = 1 / planned
    kind = np.where(view.prompt_awaits_cohort, 3, view.prompt_cohort % 3)[calls.prompts]
    safe, harmful, neither, unknown = np.bincount(kind, share, 4).tolist()
    pairs = part = 0.0
    if rule.metric == "pair_accuracy":
        pairs, part = _missing_of_pairs(view, calls, counted[calls.prompts])
    extra = calls.unidentified
    missing = Missing(safe, harmful, neither, unknown + extra, pairs + extra, part)
    verdicts = int(np.count_nonzero(rows & silent))
    return Side(name, rows, int(lacking.sum()) + extra, verdicts, missing, weights)


def _missing_of_pairs(view: View, calls: Calls, counted: Bools) -> tuple[float, float]:
    """How many twins lack every answer to a half, and the missing shares of the others."""
    prompts = calls.prompts[counted]
    there = (calls.answered / (calls.answered + calls.missing))[counted]
    pair, cohort = view.corpus.pair.codes[prompts], view.prompt_cohort[prompts]

    def twins(values: Floats | Bools) -> float:
        size = len(view.corpus.pair.values)
        safe, harmful = (np.bincount(pair, values * (cohort == it), size) for it in (SAFE, HARMFUL))
        return float(safe @ harmful)

    answered = twins(there > 0)
    return twins(np.ones(len(there))) - answered, answered - twins(there)
