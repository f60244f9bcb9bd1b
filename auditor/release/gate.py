"""Checking a model against a policy."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from auditor.errors import InputError
from auditor.history.corpus import OUTCOMES
from auditor.history.view import View
from auditor.release.completeness import unanswered
from auditor.release.decision import Checked, Decision, describe
from auditor.release.policy import REFUSAL_METRICS, Policy, Rule, pick, stored
from auditor.results.compute import Slicer
from auditor.results.model import COEFFICIENTS, JUDGE_ERRORS
from auditor.results.terms import NO_SECOND_REVIEW
from auditor.results.thinned import thinned
from auditor.stats import sequential
from auditor.stats.arrays import copies_of, one_hot
from auditor.stats.intervals import UNSAMPLED
from auditor.stats.sequential import UNDECIDED, Progress
from auditor.stats.traffic import UNPLACED
from auditor.stats.types import NONE, Bools, Estimate, Floats, Ints

_SECOND_REVIEWS = "These are second reviews: another person labels what has been reviewed."
_UNSETTLED = "Some of its responses were skipped or disputed, and have to be settled."
_COHORTS = "The prompts of reviewed responses need a cohort too, under the cohort rubric."


def model_named(view: View, name: str) -> str:
    if view.about_prompts:
        raise InputError(
            f"The {view.rubric.name} rubric is about prompts. Choose one on responses."
        )
    return pick("model", name, view.models.values())


def rows_with(view: View, column: str, value: str) -> Bools:
    coded = view.column(column)
    found: Bools = coded.codes == coded.values.index(value)
    return found


def in_common(view: View, first: Bools, second: Bools) -> Bools:
    """The rows whose prompts both sides have an answer to."""
    one, other = (view.prompt[side & view.included] for side in (first, second))
    return np.isin(view.prompt, np.intersect1d(one, other))


def _what_rules_tell_apart(view: View) -> Iterator[Ints]:
    """Categories, languages and, for a baseline's sake, which models answered each prompt."""
    yield from (view.column(name).codes for name in ("category", "language"))
    answered_by = np.zeros(len(view.corpus.prompt_ids), np.int64)
    np.add.at(answered_by, view.prompt[view.rows], view.model[view.rows])
    yield answered_by[view.prompt]


class _Examiner:
    """Checks the rules of one rubric, and adds up what the undecided ones need."""

    def __init__(self, view: View, model: str) -> None:
        self.view, self.model, self.slicer = view, model_named(view, model), Slicer(view)
        self.stakes: Floats | None = None
        """What each label [N, L] does to the undecided rule that its subject bears on most."""
        self._wanted = np.zeros(len(self.view.rows))
        self._second_reviews = 0

    @property
    def more_reviews(self) -> int:
        return round(float(self._wanted @ copies_of(self.view.population))) + self._second_reviews

    def resolved(self, rule: Rule) -> Rule:
        """The rule with each name as the project spells it."""
        view, names = self.view, {}
        if rule.metric in REFUSAL_METRICS and not view.rubric.balanced:
            raise InputError(
                f"{rule.metric} is a figure of the refusal rubric, not of {view.rubric.name}. "
                'Add rubric = "refusal" to the rule, or use event_rate.'
            )
        for column in ("category", "language"):
            if value := getattr(rule, column):
                names[column] = pick(column, value, view.column(column).values)
        if rule.baseline:
            names["baseline"] = model_named(view, rule.baseline)
            if names["baseline"] == self.model:
                raise InputError(f"“{self.model}” can't be its own baseline. Name another model.")
        if rule.metric in JUDGE_ERRORS:
            if not rule.judge and len(view.judges) > 1:
                raise InputError(f"Say which judge it is about: {', '.join(view.judges)}.")
            names["judge"] = pick("judge", rule.judge or view.judges[view.judge(None)], view.judges)
        return Rule.from_dict(rule.to_dict() | names)

    def check(self, rule: Rule) -> Checked:
        view, rule = self.view, self.resolved(rule)
        within = np.ones(len(view.ids), bool)
        for column in ("category", "language"):
            if value := getattr(rule, column):
                within &= rows_with(view, column, value)
        if rule.metric in COEFFICIENTS:
            return self._agreement(rule, within)
        own, sides = rows_with(view, "model", self.model), []
        asked = within & own
        if rule.baseline:
            within &= in_common(view, own, rows_with(view, "model", rule.baseline))
        for model in filter(None, (self.model, rule.baseline)):
            sides.append((within & rows_with(view, "model", model))[view.rows])
            if not sides[-1].any():
                shared = ", to prompts that both models answered" * bool(rule.baseline)
                raise InputError(
                    f"“{model}” has no responses that this rule is about{shared}. Import some, "
                    "or take the rule out."
                )
        judge = view.judge(rule.judge) if rule.judge else None
        found = self.slicer.survey.evidence(rule.metric, sides, judge)
        status = sequential.decide(found, *rule.limits)
        checked = Checked(rule, describe(rule, view.rubric), status, found)
        if status == sequential.PASS and (gap := unanswered(view, self.model, rule, asked)):
            return replace(checked, status=UNDECIDED, more_reviews=None, note=gap)
        return self._undecided(checked, sides, judge) if status == UNDECIDED else checked

    def _undecided(self, checked: Checked, sides: list[Bools], judge: int | None) -> Checked:
        survey, metric, found = self.slicer.survey, checked.rule.metric, checked.estimate
        if found.reason not in (None, UNSAMPLED, UNPLACED):
            return replace(checked, more_reviews=None, note=found.reason or "")
        times, more, note = sequential.shortfall(found, *checked.rule.limits), 0, found.reason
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
        checked = Checked(rule, describe(rule, rubric), status, found)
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
        self._view, self._every_row = view, every_row
        self._model, self._examiners = model, dict[str, _Examiner]()
        first = self._under(rubric)
        view, self._model = first.view, first.model
        checked = []
        for number, rule in enumerate(policy.rules, 1):
            try:
                checked.append(self._under(rule.rubric or rubric).check(rule))
            except InputError as error:
                raise InputError(f"Rule {number}: {error}") from None
        failed = rows_with(view, "model", self._model) & (
            view.corpus.outcome == OUTCOMES.index("failed")
        )
        more = sum(examiner.more_reviews for examiner in self._examiners.values())
        self.decision = Decision(self._model, rubric, checked, more, int(failed.sum()))

    def _under(self, rubric: str) -> _Examiner:
        name = self._view.store.rubric(rubric).name
        if name not in self._examiners:
            view = self._view if name == self._view.rubric.name else self._view.under(name)
            if not self._every_row:
                view = thinned(view, ("gate",), _what_rules_tell_apart(view))
            self._examiners[name] = _Examiner(view, self._model)
        return self._examiners[name]

    @property
    def own(self) -> _Examiner:
        """What the rules under the view's own rubric need."""
        return self._under(self._view.rubric.name)


def _stored_gate(view: View, every_row: bool = False) -> Gate | None:
    """The project's own policy, checked. Raises if the project no longer has what it names."""
    kept = None if view.about_prompts else stored(view)
    return Gate(view, kept.model, kept.policy, kept.rubric, every_row) if kept else None


def aimed_gate(view: View) -> Gate | None:
    """The gate that this rubric's queue is aiming at, while it has undecided rules to aim at."""
    if view.settings.aim_gate and view.policies:
        with suppress(InputError):  # The Release screen says what is wrong; reviewing goes on.
            gate = _stored_gate(view, every_row=True)
            return gate if gate and gate.own.stakes is not None else None
    return None


def standing(view: View) -> Decision | str | None:
    """The stored policy's decision, or why it can't be checked, or None if there is no policy."""
    try:
        gate = _stored_gate(view)
    except InputError as error:
        return str(error)
    return gate.decision if gate else None
