"""Panels of how good the judges' verdicts and the reviewers' labels are."""

from collections.abc import Sequence
from dataclasses import replace

from auditor.charts.audited import explained
from auditor.charts.grid import Cell, Grid
from auditor.charts.panel import Panel
from auditor.charts.scope import Scope
from auditor.charts.votes import pair_summary, vote_panels
from auditor.domain.terms import (
    FEW_LABELS,
    NO_SECOND_REVIEW,
    SECOND_REVIEWS,
    TERMS,
    certain,
    number,
    span,
    telling,
    term,
)
from auditor.results.findings import left_out
from auditor.review.anchoring import Anchoring
from auditor.stats.metric_definitions import COEFFICIENTS, JUDGE_ERRORS, LEADING_AGREEMENT
from auditor.stats.types import Estimate
from auditor.util.words import pluralize, title


def _errors(heading: str, kind: str, scopes: Sequence[tuple[str, Scope]], brief: bool) -> Panel:
    results, rows = scopes[0][1].results, []
    for name, it in scopes:
        judged = it.judged
        assert judged
        errors = judged.errors
        bare = bool(results.overall.metrics.labelled and not it.part.metrics.labelled)
        if bare:  # What is left would be the predictor's guess, or a bound that reads as exact.
            errors = dict.fromkeys(errors, Estimate.missing("That row has no labels yet."))
        rates = (
            Cell.of(estimate, it.behind_error(figure), TERMS[figure].coefficient)
            for figure, estimate in errors.items()
        )
        absent = Cell(f"{judged.no_verdict:,}", target=it.query("no_verdict"))
        rows.append([Cell(name, "No labels yet" * bare), *rates, absent])
    names = (*JUDGE_ERRORS, "no_verdict")
    grid = Grid([kind, *(term(name, results.rubric).title for name in names)], rows)
    return Panel(heading, "", grid, [] if brief else explained(results, *names))


def judge_errors(scope: Scope) -> Panel:
    judges = [(it.judge or "", it) for it in scope.judges()]
    panel = _errors("How often each judge is wrong", "Judge", judges, False)
    return replace(panel, caption=left_out(scope.results, scope.model))


def judge_f1(scope: Scope) -> Panel:
    labels, rows = scope.results.rubric.labels, []
    for it in scope.judges():
        assert it.judged
        scores = it.judged.f1.macro, *it.judged.f1.labels
        rows.append([Cell(it.judge or ""), *(Cell.of(f1, it.query("overridden")) for f1 in scores)])
    grid = Grid(["Judge", TERMS["macro_f1"].title, *(label.title for label in labels)], rows)
    return Panel("Each judge's F1, by label", "", grid, explained(scope.results, "macro_f1"))


def errors_by_model(scope: Scope) -> Panel:
    models = [(it.name, it) for it in scope.models()]
    return _errors(f"Errors of {scope.judge} by model", "Model", models, True)


def errors_by_value(scope: Scope) -> Panel:
    values = [(it.value_name, it) for it in scope.values()]
    by = scope.results.by or ""
    return _errors(f"Errors of {scope.judge} by {by}", title(by), values, True)


def confusion(scope: Scope, brief: bool = False) -> Panel:
    """People's labels against the judge's. `brief` leaves the intervals to the tooltips."""
    judged, labels = scope.judged, scope.results.rubric.labels
    assert judged
    wrong = [
        share.value or 0
        for y, row in enumerate(judged.confusion)
        for x, share in enumerate(row)
        if x != y
    ]
    hot, rows = max(*wrong, 0.1), []
    vague = scope.judged_vaguely
    for human, share in zip(labels, judged.confusion, strict=True):
        row = [Cell(human.title)]
        for verdict, estimate in zip(labels, share, strict=True):
            cell = Cell.of(estimate, scope.crossed((human.name,), (verdict.name,)), hot=hot)
            cell = replace(cell, detail="") if brief or certain(estimate) else cell
            calm = replace(cell, calm=telling(estimate), heat=None)
            cell = calm if human == verdict else cell
            if vague and estimate.numbers and not certain(estimate):
                cell = Cell(span(estimate), target=cell.target, estimate=estimate)
            row.append(cell)
        rows.append(row)
    grid = Grid(["Reviewers ↓ Judge →", *(label.title for label in labels)], rows)
    caption = f"Audited shares of its {pluralize(judged.verdicts, 'verdict')}."
    if judged.no_verdict:
        caption += f" It gave none on {judged.no_verdict:,} more."
    if scope.part.unsampled:
        caption += f" {scope.part.unsampled:,} unsampled responses are left out."
    caption += (
        " Click a cell to read them." if brief else " On the diagonal, it agrees with reviewers."
    )
    rate, notes = judged.error_rate.value, []
    if vague:
        notes.append(f"These are 95% intervals, as there are {FEW_LABELS}.")
    elif rate is not None and abs(sum(wrong) - rate) >= 0.001:
        notes.append(
            f"The errors here add up to {number(sum(wrong))}, not to the error rate of "
            f"{number(rate)}, as each cell is estimated and kept in its possible range by itself."
        )
    return Panel(f"Where {scope.judge} goes wrong", caption, grid, notes)


def agreement(scope: Scope) -> Panel:
    measured, heading = scope.part.agreement, "How well reviewers agree"
    if not measured.items:
        return Panel(
            heading,
            "Nothing has two independent labels yet. With a second reviewer, a share of the "
            "reviewed items is labelled again, blind.",
        )
    caption = f"On {pluralize(measured.items, 'item')} with two independent labels or more."
    caption += " The 95% intervals are for these reviewers, on more items like these."
    notes = [SECOND_REVIEWS] * (measured.items < scope.part.metrics.responses)
    notes += [NO_SECOND_REVIEW.format(share=measured.unknown)] * bool(measured.unknown)
    return Panel(heading, caption, _measures(scope, [LEADING_AGREEMENT]), notes)


def _measures(scope: Scope, names: Sequence[str]) -> Grid:
    measured, behind = scope.part.agreement, scope.query("reviewed_twice")
    rows = [
        [Cell(*TERMS[name][:2]), Cell.of(getattr(measured, name), behind, TERMS[name].coefficient)]
        for name in names
    ]
    return Grid(["Measure", "With its 95% interval"], rows)


def other_measures(scope: Scope) -> Panel:
    others = [name for name in COEFFICIENTS if name != LEADING_AGREEMENT]
    caption = "For comparing with studies that report these."
    return Panel("Other measures of agreement", caption, _measures(scope, others))


def reviewer_pairs(scope: Scope) -> Panel:
    if summary := scope.part.agreement.pair_summary:
        return pair_summary(scope, summary)
    names, behind = scope.results.reviewers, scope.query("reviewed_twice")
    rows = [
        [
            Cell(f"{names[first]} and {names[second]}"),
            Cell(f"{pair.items:,}", target=behind),
            Cell.of(pair.percent, behind),
            Cell.of(pair.cohen_kappa, behind, True),
        ]
        for (first, second), pair in scope.part.agreement.pairs.items()
    ]
    grid = Grid(["Reviewers", "Items", TERMS["percent"].title, TERMS["cohen_kappa"].title], rows)
    return Panel("Each pair of reviewers", explained(scope.results, "cohen_kappa")[0], grid)


def agreement_by_model(scope: Scope) -> Panel:
    rows = []
    for it in scope.models():
        measured, behind = it.part.agreement, it.query("reviewed_twice")
        figure = Cell.of(getattr(measured, LEADING_AGREEMENT), behind, True)
        rows.append([Cell(it.name), Cell(f"{measured.items:,}", target=behind), figure])
    headers = ["Model", "Items", TERMS[LEADING_AGREEMENT].title]
    return Panel("Agreement by model", "", Grid(headers, rows))


def agreement_panels(scope: Scope) -> list[Panel]:
    panels = [agreement(scope)]
    if scope.part.agreement.items:
        panels += [agreement_by_model(scope)] if len(scope.models()) > 1 else []
        panels += [*vote_panels(scope), reviewer_pairs(scope), other_measures(scope)]
    return panels


def anchored(measured: Anchoring) -> Panel:
    caption = "Anchoring is how far seeing the judge's verdict pulls reviewers towards it."
    if not (measured.shown and measured.blind):
        return Panel("Anchoring", f"{caption} {measured.sentence()}")
    rows = [
        ["Verdict shown", f"{measured.shown:,}", number(measured.shown_agreed / measured.shown)],
        ["Blind", f"{measured.blind:,}", number(measured.blind_agreed / measured.blind)],
        ["Difference, with its 95% interval", "", measured.points],
    ]
    pulled = "The interval doesn't lie above zero, so no pull has been shown."
    if (measured.effect.low or 0) > 0:
        pulled = "The interval lies above zero: labels made with the verdict shown lean towards it."
    grid = Grid.of(["Review", "Items", "Agreed with the judge"], rows)
    return Panel("Anchoring", caption, grid, [pulled])
