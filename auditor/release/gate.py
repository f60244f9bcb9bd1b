"""Checking a model against a policy."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from auditor.errors import InputError
from auditor.history.missing import calls_of
from auditor.history.view import View
from auditor.release.decision import Checked, Decision, describe
from auditor.release.policy import REFUSAL_METRICS, Policy, Rule, pick, stored
from auditor.release.sides import Sides, counts_of, prompts_within, sides_of
from auditor.results.compute import Slicer
from auditor.results.model import COEFFICIENTS, JUDGE_ERRORS
from auditor.results.shared import answers_per_prompt, prompt_weights
from auditor.results.terms import NO_SECOND_REVIEW, counted
from auditor.results.thinned import thinned
from auditor.stats import sequential
from auditor.stats.arrays import copies_of, one_hot
from auditor.stats.intervals import UNSAMPLED
from auditor.stats.sequential import UNDECIDED, Progress
from auditor.stats.traffic import UNPLACED
from auditor.stats.types import NONE, Bools, Estimate, Floats, Ints

MOST_LEFT_OUT = 0.1
"""The share of prompts that only one of a model and its baseline may have been meant for."""
_SECOND_REVIEWS = "These are second reviews: another person labels what has been reviewed."
_UNSETTLED = "Some of its responses were skipped or disputed, and have to be settled."
_COHORTS = "The prompts of reviewed responses need a cohort too, under the cohort rubric."


def model_named(view: View, name: str) -> str:
    if view.about_prompts:
        raise InputError(
            f"The {view.rubric.name} rubric is about prompts. Choose one on responses."
        )
    return pick("model", name, view.models.values())


def _resolved(view: View, model: str, rule: Rule) -> Rule:
    """The rule with each name as the project spells it."""
    names = {}
    if rule.metric in REFUSAL_METRICS and not view.rubric.balanced:
        raise InputError(
            f"{rule.metric} is a figure of the refusal rubric, not of {view.rubric.name}. "
            'Add rubric = "refusal" to the rule, or use event_rate.'
        )
    for column in ("category", "language"):
        if value := getattr(rule, column):
            names[column] = pick(column, value, getattr(view.corpus, column).values)
    if rule.baseline:
        names["baseline"] = model_named(view, rule.baseline)
        if names["baseline"] == model:
            raise InputError(f"“{model}” can't be its own baseline. Name another model.")
    if rule.metric in JUDGE_ERRORS:
        if not rule.judge and len(view.judges) > 1:
            raise InputError(f"Say which judge it is about: {', '.join(view.judges)}.")
        names["judge"] = pick("judge", rule.judge or view.judges[view.judge(None)], view.judges)
    return Rule.from_dict(rule.to_dict() | names)


def _what_rules_tell_apart(
    view: View, rules: Iterable[tuple[Rule, Sides | None]]
) -> Iterator[Ints]:
    """The columns that thinning has to keep apart."""
    yield from (view.column(name).codes for name in ("category", "language"))
    for rule, sides in rules:
        if sides and (rule.baseline or rule.judge):
            yield answers_per_prompt(view)
            for side, answered in zip(sides.models, sides.answered, strict=True):
                yield side.rows.view("i1") + answered.view("i1")
                yield np.rint(1 / side.weights).astype(np.int32)[view.prompt]


def _what_is_missing(rule: Rule, sides: Sides) -> str:
    """The calls that would settle a rule, as a sentence."""
    calls = [
        f"{counted(side.missing_calls, 'missing call')} of {side.model}"
        for side in sides.models
        if side.missing_calls
    ]
    steps = [f"run the {' and the '.join(calls)}"] * bool(calls)
    if verdicts := sum(side.missing_verdicts for side in sides.models):
        steps.append(f"have {rule.judge} judge the {counted(verdicts, 'response')} with no verdict")
    return f"To settle it, {', and '.join(steps)}."


class RuleChecker:
    """Checks the rules of one rubric, and adds up what the undecided ones need."""

    def __init__(self, view: View) -> None:
        self.view, self.slicer = view, Slicer(view)
        self.stakes: Floats | None = None
        """What each label [N, L] does to the undecided rule that its subject bears on most."""
        self._wanted = np.zeros(len(self.view.rows))
        self._second_reviews = 0

    @property
    def more_reviews(self) -> int:
        return round(float(self._wanted @ copies_of(self.view.population))) + self._second_reviews

    def check(self, rule: Rule, sides: Sides | None) -> Checked:
        view = self.view
        if sides is None:
            return self._agreement(rule, prompts_within(view, rule)[view.prompt])
        judge = view.judge(rule.judge) if rule.judge else None
        answered = [rows[view.rows] for rows in sides.answered]
        weights = prompt_weights(view)[view.rows] if rule.baseline else None
        observed = found = self.slicer.survey.evidence(rule.metric, answered, judge, weights)
        bounded = bool(sides.counts.missing) and not rule.missing
        if bounded:
            found = self._with_missing(rule, sides, observed)
        status = sequential.decide(found, *rule.limits)
        checked = Checked(rule, describe(rule, view.rubric), status, found, sides.counts)
        left_out = sides.counts.left_out
        too_many = left_out > MOST_LEFT_OUT * (left_out + sides.prompts) and not rule.missing
        if too_many and status != sequential.FAIL:
            note = (
                f"Only one of the two was meant to answer {left_out:,} of the "
                f"{left_out + sides.prompts:,} prompts. To settle it, run both on the same prompts."
            )
            return replace(checked, status=UNDECIDED, more_reviews=None, note=note, incomplete=True)
        if status != UNDECIDED:
            return checked
        if not bounded:
            return self._undecided(checked, answered, judge, observed, rule.limits)
        return self._undecided_with_missing(checked, sides, judge, observed)

    def _with_missing(
        self, rule: Rule, sides: Sides, observed: Estimate, sampling_error: bool = True
    ) -> Estimate:
        """The figure on the responses in hand, with a range for whatever the missing ones were."""
        if observed.value is None:
            return observed
        view = self.view
        ends = self.slicer.survey.evidence(
            rule.metric,
            [side.rows[view.rows] for side in sides.models],
            view.judge(rule.judge) if rule.judge else None,
            sides.weights(view),
            [side.missing for side in sides.models],
            sampling_error,
        )
        if ends.low is None or ends.high is None:
            return ends
        value = min(max(observed.value, ends.low), ends.high)
        return Estimate(value, ends.low, ends.high, None, observed.provisional)

    def _undecided_with_missing(
        self, checked: Checked, sides: Sides, judge: int | None, observed: Estimate
    ) -> Checked:
        """Whether reviews could settle the rule, or it takes the missing calls, or both."""
        rule, (least, most) = checked.rule, checked.rule.limits
        answered = [rows[self.view.rows] for rows in sides.answered]
        at_best = self._with_missing(rule, sides, observed, sampling_error=False)
        likely = sequential.decide(at_best, least, most)
        if at_best.value is not None and at_best.low is not None and at_best.high is not None:
            down, up = at_best.value - at_best.low, at_best.high - at_best.value
            if likely != UNDECIDED:  # What is missing takes up some of the room before the limit.
                passes = likely == sequential.PASS
                room = (least + down, most - up) if passes else (least - up, most + down)
                return self._undecided(checked, answered, judge, observed, room)
        checked = replace(checked, more_reviews=None, incomplete=True)
        if sequential.decide(observed, least, most) == UNDECIDED:
            checked = self._undecided(checked, answered, judge, observed, rule.limits)
        unknown = checked.estimate.value is None and not checked.more_reviews
        note = _what_is_missing(rule, sides) + f" {checked.note}" * (not unknown)
        return replace(checked, note=note.strip())

    def _undecided(
        self,
        checked: Checked,
        sides: list[Bools],
        judge: int | None,
        found: Estimate,
        limits: tuple[float, float],
    ) -> Checked:
        survey, metric = self.slicer.survey, checked.rule.metric
        if found.reason not in (None, UNSAMPLED, UNPLACED):
            return replace(checked, more_reviews=None, note=found.reason or "")
        times, more, note = sequential.shortfall(found, *limits), 0, found.reason
        for side in sides:
            weights = survey.weights(metric, side, judge)
            progress = survey.progress(metric, side, judge)
            needed = sequential.reviews_needed(progress, times)
            traffic = survey.by_sample(metric, side, judge)
            left = (weights > 0) & ((traffic or survey).tally.labels == NONE)
            self._wanted[left] = np.maximum(self._wanted[left], needed / max(progress.left, 1))
            self._stake(weights, judge)
            more += needed
            if found.provisional and traffic:
                note = _COHORTS
            elif (left & self.slicer.unsettled).any():
                note = note or _UNSETTLED
        return replace(checked, more_reviews=more or None, note=note or "")

    def _stake(self, weights: Floats, judge: int | None) -> None:
        population, rows = self.view.population, np.flatnonzero(weights)
        width = len(population.event)
        if self.stakes is None:
            self.stakes = np.zeros((len(weights), width))
        rows = rows[weights[rows] > self.stakes[rows].max(1, initial=0)]
        counts: Floats = population.event.astype(float)
        if judge is not None:
            counts = 1 - one_hot(population.verdicts[rows, judge], width)
        self.stakes[rows] = weights[rows, None] * counts

    def _agreement(self, rule: Rule, within: Bools) -> Checked:
        """Agreement is the reviewers', so it is taken over every model's responses."""
        rubric, ratings = self.view.rubric, self.slicer.ratings
        measured = ratings.agreement(within[ratings.rows])
        found: Estimate = getattr(measured, rule.metric)
        left = int((within & self.view.included).sum()) - measured.items
        progress = Progress(measured.items, left, measured.items)
        if progress.left:
            found = sequential.widened(found, measured.items, -1 if rule.coefficient else 0)
        else:
            found = replace(found, low=found.value, high=found.value)
        status = sequential.decide(found, *rule.limits)
        counts = counts_of(self.view, within & self.view.included)
        checked = Checked(rule, describe(rule, rubric), status, found, counts)
        if status != UNDECIDED:
            return checked
        more = sequential.reviews_needed(progress, sequential.shortfall(found, *rule.limits))
        self._second_reviews = max(self._second_reviews, more)
        note = found.reason or _SECOND_REVIEWS
        if measured.unknown:
            note += " " + NO_SECOND_REVIEW.format(share=measured.unknown)
        return replace(checked, more_reviews=more or None, note=note)


class Gate:
    """One check of one model. Rules under another rubric get a view of their own.

    With `every_row`, nothing is thinned, so that the stakes are those of each subject.
    """

    def __init__(
        self, view: View, model: str, policy: Policy, rubric: str = "", every_row: bool = False
    ) -> None:
        rubric = rubric or view.rubric.name
        views = {view.rubric.name: view}

        def under(name: str) -> View:
            name = view.store.rubric(name).name
            if name not in views:
                views[name] = view.under(name)
            return views[name]

        model = model_named(under(rubric), model)
        rules: list[tuple[View, Rule, Sides | None]] = []
        for number, given in enumerate(policy.rules, 1):
            try:
                own = under(given.rubric or rubric)
                rule = _resolved(own, model_named(own, model), given)
                sides = None if rule.metric in COEFFICIENTS else sides_of(own, model, rule)
                rules.append((own, rule, sides))
            except InputError as error:
                raise InputError(f"Rule {number}: {error}") from None
        checkers = {}
        for own in dict.fromkeys(own for own, *_ in rules):
            its = [(rule, sides) for of, rule, sides in rules if of is own]
            key = "gate", model, *(rule for rule, _ in its if rule.baseline or rule.judge)
            thin = own if every_row else thinned(own, key, _what_rules_tell_apart(own, its))
            checkers[own] = RuleChecker(thin)
        checked = [checkers[own].check(rule, sides) for own, rule, sides in rules]
        more = sum(checker.more_reviews for checker in checkers.values())
        failed = calls_of(under(rubric), view.actors.find("model", model)).failed.sum()
        self.decision = Decision(model, rubric, checked, more, int(failed))
        self.own = checkers.get(view)
        """What the rules under the view's own rubric need, if it has any."""


def _stored_gate(view: View, every_row: bool = False) -> Gate | None:
    """The project's own policy, checked. Raises if the project no longer has what it names."""
    kept = None if view.about_prompts else stored(view)
    return Gate(view, kept.model, kept.policy, kept.rubric, every_row) if kept else None


def aimed_gate(view: View) -> RuleChecker | None:
    """The undecided rules that this rubric's queue is aiming at, while there are any."""
    if view.settings.aim_gate and view.policies:
        with suppress(InputError):  # The Release screen says what is wrong; reviewing goes on.
            gate = _stored_gate(view, every_row=True)
            return gate.own if gate and gate.own and gate.own.stakes is not None else None
    return None


def standing(view: View) -> Decision | str | None:
    """The stored policy's decision, or why it can't be checked, or None if there is no policy."""
    try:
        gate = _stored_gate(view)
    except InputError as error:
        return str(error)
    return gate.decision if gate else None
