"""Checking a model against a policy."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from auditor.domain.policy import Policy, Rule, pick
from auditor.domain.terms import NO_SECOND_REVIEW
from auditor.errors import InputError
from auditor.history.collapsed import collapsed
from auditor.history.missing import calls_of
from auditor.history.snapshot import Snapshot
from auditor.release.decision import Decision, RuleResult, describe
from auditor.release.evidence import RuleEvidence, counts_of, prompts_within, rule_evidence
from auditor.release.policy import stored
from auditor.results.shared_prompts import answers_per_prompt, prompt_weights
from auditor.results.slicer import Slicer
from auditor.stats.estimation import sequential
from auditor.stats.estimation.intervals import UNSAMPLED
from auditor.stats.estimation.sampled_cohorts import NO_COHORTS
from auditor.stats.estimation.sequential import UNDECIDED, SampleSize
from auditor.stats.metric_definitions import COEFFICIENTS, JUDGE_ERRORS, METRICS
from auditor.stats.types import NONE, Bools, Estimate, Floats, Ints
from auditor.team.open_packets import packets
from auditor.util.words import pluralize

MOST_LEFT_OUT = 0.1
"""The share of prompts that only one of a model and its baseline may have been meant for."""
_SECOND_REVIEWS = "These are second reviews: another person labels what has been reviewed."
_UNSETTLED = "Some of its responses were skipped or disputed, and have to be settled."
_IN_PACKETS = "Some of its responses are out in packets, and count at their worst until merged."
_RECHECKS = "These are open re-checks. It passes if they leave its range within the limit."
_COHORTS = "Mark the reviewed responses' prompts too, under the “Safe or harmful” rubric."


def model_named(snapshot: Snapshot, name: str) -> str:
    if snapshot.about_prompts:
        raise InputError(
            f"The {snapshot.rubric.name} rubric is about prompts. Choose one on responses."
        )
    return pick("model", name, snapshot.models.values())


def _resolved(snapshot: Snapshot, model: str, rule: Rule) -> Rule:
    """The rule with each name as the project spells it."""
    names = {}
    if METRICS[rule.metric].cohorts and not snapshot.rubric.about_refusal:
        raise InputError(
            f"{rule.metric} needs a rubric about refusal, which {snapshot.rubric.name} is not. "
            'Add rubric = "refusal" to the rule, or use event_rate.'
        )
    for column in ("category", "language"):
        if value := getattr(rule, column):
            names[column] = pick(column, value, getattr(snapshot.dataset, column).values)
    if rule.baseline:
        names["baseline"] = model_named(snapshot, rule.baseline)
        if names["baseline"] == model:
            raise InputError(f"“{model}” can't be its own baseline. Name another model.")
    if rule.metric in JUDGE_ERRORS:
        if not rule.judge and len(snapshot.judges) > 1:
            raise InputError(f"Say which judge it is about: {', '.join(snapshot.judges)}.")
        names["judge"] = pick(
            "judge", rule.judge or snapshot.judges[snapshot.judge(None)], snapshot.judges
        )
    return Rule.from_dict(rule.to_dict() | names)


def _rule_columns(
    snapshot: Snapshot, rules: Iterable[tuple[Rule, RuleEvidence | None]]
) -> Iterator[Ints]:
    """The columns that collapsing has to keep apart."""
    yield from (snapshot.column(name).codes for name in ("category", "language"))
    for rule, evidence in rules:
        if evidence and (rule.baseline or rule.judge):
            yield answers_per_prompt(snapshot)
            for side, answered in zip(evidence.models, evidence.answered, strict=True):
                yield side.rows.view("i1") + answered.view("i1")
                yield np.rint(1 / side.weights).astype(np.int32)[snapshot.prompt]


def _what_is_missing(rule: Rule, evidence: RuleEvidence) -> str:
    """The calls that would settle a rule, as a sentence."""
    calls = [
        f"{pluralize(side.missing_calls, 'missing call')} of {side.model}"
        for side in evidence.models
        if side.missing_calls
    ]
    steps = [f"run the {' and the '.join(calls)}"] * bool(calls)
    if verdicts := sum(side.missing_verdicts for side in evidence.models):
        steps.append(
            f"have {rule.judge} judge the {pluralize(verdicts, 'response')} with no verdict"
        )
    return f"To settle it, {', and '.join(steps)}."


def _few_missing(rule: Rule, evidence: RuleEvidence) -> bool:
    """Before there is a figure: whether what is missing would take under half the limit's room."""
    limits = (abs(it) for it in (rule.at_least, rule.at_most) if it is not None)
    room, counts = min(min(it, 1 - it) for it in limits), evidence.counts
    return counts.missing < min(room / 2, MOST_LEFT_OUT) * (counts.responses + counts.missing)


class RuleChecker:
    """Checks the rules of one rubric, and adds up what the undecided ones need."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.slicer = snapshot, Slicer(snapshot)
        self.influence: Floats | None = None
        """What each label [N, L] adds to the undecided rule in which its subject weighs most.

        Its sign is such that a higher sum is what would settle the rule.
        """
        self._wanted = np.zeros(len(snapshot.rows))  # each row's share of a review
        self._second_reviews = 0
        self._rechecks = np.zeros(len(snapshot.ids), bool)

    @property
    def more_reviews(self) -> int:
        first_reviews = self._wanted @ self.slicer.corrected.frequency_weights
        return round(float(first_reviews)) + self._second_reviews + int(self._rechecks.sum())

    @cached_property
    def _in_packets(self) -> Bools:
        sent = packets(self.snapshot.store, self.snapshot.rubric.name)
        waiting = [offer.subject for it in sent if it.out for offer in it.waiting]
        return np.isin(self.snapshot.population.ids, waiting)

    def check(self, rule: Rule, evidence: RuleEvidence | None) -> RuleResult:
        """No rule passes while a label that it rests on has an open re-check."""
        checked = self._check(rule, evidence)
        if evidence is None or checked.status != sequential.PASS:
            return checked  # Agreement rests on first answers, which no re-check changes.
        awaited = evidence.counted & self.snapshot.awaits_recheck
        if not (count := int(awaited.sum())):
            return checked
        self._rechecks |= awaited
        return replace(
            checked, status=UNDECIDED, more_reviews=count, note=_RECHECKS, open_rechecks=count
        )

    def _check(self, rule: Rule, evidence: RuleEvidence | None) -> RuleResult:
        snapshot = self.snapshot
        if evidence is None:
            return self._agreement(rule, prompts_within(snapshot, rule)[snapshot.prompt])
        weights = prompt_weights(snapshot)[snapshot.rows] if rule.baseline else None
        answered = [rows[snapshot.rows] for rows in evidence.answered]
        estimator, bounded = self.slicer.estimator, evidence.counts.missing and not rule.missing
        observed = estimator.confidence_sequence(rule.metric, answered, evidence.judge, weights)
        estimate = self._with_missing(rule, evidence, observed) if bounded else observed
        status = sequential.decide(estimate, *rule.limits)
        checked = RuleResult(
            rule, describe(rule, snapshot.rubric), status, estimate, evidence.counts
        )
        left_out = evidence.counts.left_out
        too_many = left_out > MOST_LEFT_OUT * (left_out + evidence.prompts) and not rule.missing
        if too_many and status != sequential.FAIL:
            note = (
                f"Only one of the two was meant to answer {left_out:,} of the "
                f"{left_out + evidence.prompts:,} prompts. "
                "To settle it, run both on the same prompts."
            )
            return replace(checked, status=UNDECIDED, more_reviews=None, note=note, incomplete=True)
        if status != UNDECIDED:
            return checked
        if not bounded:
            return self._undecided(checked, evidence, observed, rule.limits)
        return self._undecided_with_missing(checked, evidence, observed)

    def _with_missing(
        self, rule: Rule, evidence: RuleEvidence, observed: Estimate, sampling_error: bool = True
    ) -> Estimate:
        """The figure on the responses in hand, with a range for whatever the missing ones were."""
        if observed.value is None:
            return observed
        snapshot = self.snapshot
        ends = self.slicer.estimator.confidence_sequence(
            rule.metric,
            [side.rows[snapshot.rows] for side in evidence.models],
            evidence.judge,
            evidence.weights(snapshot),
            [side.missing for side in evidence.models],
            sampling_error,
        )
        if ends.low is None or ends.high is None:
            return ends
        value = min(max(observed.value, ends.low), ends.high)
        return Estimate(value, ends.low, ends.high, None, observed.provisional)

    def _undecided_with_missing(
        self, checked: RuleResult, evidence: RuleEvidence, observed: Estimate
    ) -> RuleResult:
        """Whether reviews could settle the rule, or it takes the missing calls, or both."""
        rule, (least, most) = checked.rule, checked.rule.limits
        fully_reviewed = self._with_missing(rule, evidence, observed, sampling_error=False)
        likely = sequential.decide(fully_reviewed, least, most)
        if fully_reviewed.numbers and likely != UNDECIDED:
            # Reviews can settle it, but what is missing takes up some of the room to the limit.
            value, low, high = fully_reviewed.numbers
            down, up = value - low, high - value
            passes = likely == sequential.PASS
            room = (least + down, most - up) if passes else (least - up, most + down)
            return self._undecided(checked, evidence, observed, room)
        if observed.reason == UNSAMPLED and _few_missing(rule, evidence):
            return self._undecided(checked, evidence, observed, rule.limits)
        checked = replace(checked, more_reviews=None, incomplete=True)
        if sequential.decide(observed, least, most) == UNDECIDED:
            checked = self._undecided(checked, evidence, observed, rule.limits)
        unknown = checked.estimate.value is None and not checked.more_reviews
        note = _what_is_missing(rule, evidence) + f" {checked.note}" * (not unknown)
        return replace(checked, note=note.strip())

    def _undecided(
        self,
        checked: RuleResult,
        evidence: RuleEvidence,
        estimate: Estimate,
        limits: tuple[float, float],
    ) -> RuleResult:
        estimator, metric, judge = self.slicer.estimator, checked.rule.metric, evidence.judge
        if estimate.reason not in (None, UNSAMPLED, NO_COHORTS):
            return replace(checked, more_reviews=None, note=estimate.reason or "")
        times, more, note = sequential.shortfall(estimate, *limits), 0, estimate.reason
        leaning = sequential.leaning(estimate, *limits)
        for sign, rows in zip((leaning, -leaning), evidence.answered, strict=False):
            side = rows[self.snapshot.rows]
            weights = estimator.weights(metric, side, judge)
            sample_size = estimator.sample_size(metric, side, judge)
            needed = sequential.reviews_needed(sample_size, times)
            sampled_cohorts = estimator.cohort_estimator(metric, side)
            left = (weights > 0) & ((sampled_cohorts or estimator).corrected.labels == NONE)
            self._wanted[left] = np.maximum(self._wanted[left], needed / max(sample_size.left, 1))
            self._add_influence(sign * estimator.influence(metric, side, judge))
            more += needed
            if estimate.provisional and sampled_cohorts:
                note = _COHORTS
            elif (left & self.slicer.unsettled).any():
                note = note or _UNSETTLED
            elif (left & self._in_packets).any():
                note = note or _IN_PACKETS
        return replace(checked, more_reviews=more or None, note=note or "")

    def _add_influence(self, influence: Floats) -> None:
        if self.influence is None:
            self.influence = np.zeros(influence.shape)
        weighs_more = np.ptp(influence, axis=1) > np.ptp(self.influence, axis=1)
        self.influence[weighs_more] = influence[weighs_more]

    def _agreement(self, rule: Rule, within: Bools) -> RuleResult:
        """Agreement is the reviewers', so it is taken over every model's responses."""
        rubric, ratings = self.snapshot.rubric, self.slicer.ratings
        measured = ratings.agreement(within[ratings.rows])
        estimate: Estimate = getattr(measured, rule.metric)
        left = int((within & self.snapshot.included).sum()) - measured.items
        sample_size = SampleSize(measured.items, left, measured.items)
        if sample_size.left:
            estimate = sequential.widened(estimate, measured.items, -1 if rule.coefficient else 0)
        else:
            estimate = replace(estimate, low=estimate.value, high=estimate.value)
        status = sequential.decide(estimate, *rule.limits)
        counts = counts_of(self.snapshot, within & self.snapshot.included)
        checked = RuleResult(rule, describe(rule, rubric), status, estimate, counts)
        if status != UNDECIDED:
            return checked
        more = sequential.reviews_needed(sample_size, sequential.shortfall(estimate, *rule.limits))
        self._second_reviews = max(self._second_reviews, more)
        note = estimate.reason or _SECOND_REVIEWS
        if measured.unknown:
            note += " " + NO_SECOND_REVIEW.format(share=measured.unknown)
        return replace(checked, more_reviews=more or None, note=note)


class Gate:
    """One check of one model. Rules under another rubric get a snapshot of their own.

    With `every_row`, nothing is collapsed, so that each subject has its own influence.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        model: str,
        policy: Policy,
        rubric: str = "",
        every_row: bool = False,
    ) -> None:
        rubric = rubric or snapshot.rubric.name
        snapshots = {snapshot.rubric.name: snapshot}

        def under(name: str) -> Snapshot:
            name = snapshot.store.rubric(name).name
            if name not in snapshots:
                snapshots[name] = snapshot.under(name)
            return snapshots[name]

        model = model_named(under(rubric), model)
        rules: list[tuple[Snapshot, Rule, RuleEvidence | None]] = []
        for number, given in enumerate(policy.rules, 1):
            try:
                own = under(given.rubric or rubric)
                rule = _resolved(own, model_named(own, model), given)
                evidence = None if rule.metric in COEFFICIENTS else rule_evidence(own, model, rule)
                rules.append((own, rule, evidence))
            except InputError as error:
                raise InputError(f"Rule {number}: {error}") from None
        checkers = {}
        for own in dict.fromkeys(own for own, *_ in rules):
            own_rules = [(rule, evidence) for of, rule, evidence in rules if of is own]
            key = "gate", model, *(rule for rule, _ in own_rules if rule.baseline or rule.judge)
            compact = own if every_row else collapsed(own, key, _rule_columns(own, own_rules))
            checkers[own] = RuleChecker(compact)
        checked = [checkers[own].check(rule, evidence) for own, rule, evidence in rules]
        more = sum(checker.more_reviews for checker in checkers.values())
        failed = calls_of(under(rubric), snapshot.actors.find("model", model)).failed.sum()
        self.decision = Decision(model, rubric, checked, more, int(failed), under(rubric).rechecks)
        self.own = checkers.get(snapshot)
        """What the rules under the snapshot's own rubric need, if it has any."""


def _stored_gate(snapshot: Snapshot, every_row: bool = False) -> Gate | None:
    """The project's own policy, checked. Raises if the project no longer has what it names."""
    chosen = None if snapshot.about_prompts else stored(snapshot)
    return Gate(snapshot, chosen.model, chosen.policy, chosen.rubric, every_row) if chosen else None


def aimed_gate(snapshot: Snapshot) -> RuleChecker | None:
    """The undecided rules that this rubric's queue is aiming at, while there are any."""
    if snapshot.settings.aim_gate and snapshot.policies:
        with suppress(InputError):  # The Release screen says what is wrong; reviewing goes on.
            gate = _stored_gate(snapshot, every_row=True)
            return gate.own if gate and gate.own and gate.own.influence is not None else None
    return None


def stored_decision(snapshot: Snapshot) -> Decision | str | None:
    """The stored policy's decision, or why it can't be checked, or None if there is no policy."""
    try:
        gate = _stored_gate(snapshot)
    except InputError as error:
        return str(error)
    return gate.decision if gate else None
