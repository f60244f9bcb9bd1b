"""The figures that sum up an audit: four at most."""

from dataclasses import replace
from typing import NamedTuple

from auditor.browse.query import Query
from auditor.charts.scope import Scope
from auditor.charts.studies import headline
from auditor.domain.terms import (
    FEW_LABELS,
    TERMS,
    Term,
    basis,
    number,
    qualified,
    span,
    term,
)
from auditor.release.decision import WORDS, Decision
from auditor.release.outlook import Outlook
from auditor.results.model import Slice
from auditor.stats.metric_definitions import LEADING_AGREEMENT
from auditor.stats.types import Estimate
from auditor.util.words import pluralize


class Tile(NamedTuple):
    title: str
    figure: str
    detail: str
    meaning: str
    target: Query | None
    """None leads to the gate."""


def _tile(
    heading: str, estimate: Estimate, about: Term, target: Query, more: str, vague: bool = False
) -> Tile:
    if estimate.value is None:
        return Tile(heading, "–", estimate.reason or "", about.meaning, target)
    figure = number(estimate.value, about.coefficient)
    detail = qualified(replace(estimate, with_missing=None), about.coefficient)
    if estimate.with_missing:
        figure, detail = span(estimate), f"{figure} so far ({detail})"
    elif vague and estimate.numbers:
        figure, detail = span(estimate), ", ".join(filter(None, (FEW_LABELS, basis(estimate))))
    detail = " · ".join(filter(None, ("May still change" * estimate.provisional, detail, more)))
    return Tile(heading, figure, detail, about.meaning, target)


def _gate(decision: Decision | str) -> Tile:
    meaning = "Whether the model that is up for release keeps the limits of the policy."
    if isinstance(decision, str):
        return Tile("Release gate", "Unchecked", decision, meaning, None)
    return Tile("Release gate", WORDS[decision.status], decision.sentence, meaning, None)


def _other_counts(part: Slice) -> list[str]:
    """The counts that stand beside that of people's labels."""
    counts = {"reused": part.reused, "unsettled": part.unsettled, "missing": part.missing}
    return [f"{count:,} {name}" for name, count in counts.items() if count]


def tiles(scope: Scope, ahead: Outlook, gate: Decision | str | None = None) -> list[Tile]:
    """`gate` is the decision, or why there can be none. Short of room, it displaces the pooled
    figure or, in a series, agreement."""
    results, part = scope.results, scope.part
    metrics, name = part.metrics, results.headline
    newest = results.series[-1] if results.series and not scope.model else None
    leading = replace(scope, model=newest) if newest else scope
    about, main = term(name, results.rubric), leading.row(name)
    says = "" if main.other is None else f"judge says {number(main.other)}{leading.judged_on}"
    left = "nothing left to review" if ahead.lacking else ahead.sentence()
    done, changed = results.rechecks.done, results.rechecks.changed
    rechecked = [f"{done:,} re-checked, {changed:,} changed"] * bool(done and not scope.model)
    shown = [
        Tile(
            "Reviewed",
            f"{part.by_people:,} of {metrics.responses + part.missing:,}",
            " · ".join([left, *_other_counts(part), *rechecked]),
            "Of all that were asked for, those that reviewers have given a final label.",
            scope.query("reviewed"),
        ),
        _tile(about.title, main.estimate, about, leading.behind(name), says, main.vague),
    ]
    if newest:  # In the heading, a model's name would crowd out the figure's.
        shown[1] = shown[1]._replace(detail=f"{newest} · {shown[1].detail}")
    if results.study and (studied := headline(results.study, scope.model)):
        shown[1] = Tile(*studied, scope.query())
    if judged := scope.judged:
        absent = f"{judged.no_verdict:,} without a verdict" if judged.no_verdict else ""
        wrong = scope.query("overridden")
        few = judged.no_verdict > judged.verdicts / 10
        heading = (
            f"Wrong, of {pluralize(judged.verdicts, 'verdict')}" if few else "Judge is wrong on"
        )
        shown.append(
            _tile(
                heading, judged.error_rate, TERMS["error_rate"], wrong, absent, scope.judged_vaguely
            )
        )
    if items := part.agreement.items:
        alpha, behind = getattr(part.agreement, LEADING_AGREEMENT), scope.query("reviewed_twice")
        twice = f"{items:,} reviewed twice · 1 is perfect, 0 is chance"
        shown.append(_tile("Reviewer agreement", alpha, TERMS[LEADING_AGREEMENT], behind, twice))
    if gate and scope.judged and items:
        del shown[-1 if newest else 1]
    return [*shown, _gate(gate)] if gate else shown
