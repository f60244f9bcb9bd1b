"""Page one: what someone who decides on a release needs, and nothing that needs the appendix."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditor.charts import audited
from auditor.charts.grid import PROVISIONAL, Grid
from auditor.charts.intervals import IntervalChart
from auditor.charts.panel import MAY_CHANGE, Panel
from auditor.charts.release import decision_table
from auditor.charts.scope import Scope
from auditor.charts.series import SeriesChart, series_panel
from auditor.charts.studies import headline
from auditor.domain.entries import ImportBody
from auditor.domain.terms import FEW_LABELS, basis, number, qualified, rechecked, span, term
from auditor.release.decision import Decision
from auditor.report.changes import clear_changes
from auditor.report.context import ReportContext
from auditor.report.document import Block, Bullets, Highlights, Paragraph, Signature, Statement
from auditor.report.judge_summary import count, judge_findings, judge_table
from auditor.report.ranges import in_general, widest
from auditor.results.findings import foundations, left_out, model_ranking
from auditor.stats.metric_definitions import METRICS
from auditor.util.words import joined, pluralize

RULES_ON_PAGE_ONE = 4
_MOST_ROWS = 12
"""Of judges and models, with two for each rule. Beyond that, the chart is in the appendix."""
_RANGES = "Ranges are 95% intervals for what more prompts like these would give"


def _all_or_count(names: list[str], noun: str) -> str:
    return joined(names) if len(names) < 3 else pluralize(len(names), noun)


def subtitle(context: ReportContext) -> str:
    """Which data it is, and as of when."""
    snapshot = context.snapshot
    files = {it.name for entry in snapshot.store.of_kind(ImportBody) for it in entry.body.sources}
    data = pluralize(len(snapshot.rows), snapshot.rubric.subject)
    if snapshot.models and not snapshot.about_prompts:
        data += f" of {_all_or_count(list(snapshot.models.values()), 'model')}"
    if files:
        data += f", from {context.unnamed(_all_or_count(sorted(files), 'file'))}"
    name = context.unnamed(context.options.project_name)
    facts = [data, name and f"project {name}"]
    if latest := max((entry.at for entry in snapshot.store.entries.values()), default=""):
        facts.append(f"as of {latest[:16].replace('T', ' ')} UTC")
    return " · ".join(filter(None, facts))


def _decision(context: ReportContext) -> Block:
    if isinstance(gate := context.gate, Decision):
        panel = decision_table(gate, RULES_ON_PAGE_ONE)
        # Page one says once, further down, how many labels were re-checked.
        return replace(panel, notes=[it for it in panel.notes if it != rechecked(gate.rechecks)])
    if gate:
        return Panel("The release gate can't be checked", gate)
    return Paragraph("No release gate is set, so this report makes no decision.", small=True)


def _leading(context: ReportContext) -> Scope:
    """The model that is up for release, or the newest of a series, or else all of them."""
    scope, gate = context.scope(), context.gate
    newest = next(reversed(scope.results.series), None)
    return Scope.of(
        scope.results, gate.model if isinstance(gate, Decision) else newest, scope.judge
    )


def _size(context: ReportContext, scope: Scope, name: str) -> int:
    """How many responses a figure is a share of; 0 if it is no such share, or that isn't known."""
    snapshot, metric = context.snapshot, METRICS[name]
    if metric.mean_of or (metric.cohort and scope.part.harmful_share):
        return 0
    if rests_on := scope.part.metrics.audited[name].rests_on:
        return rests_on
    rows = snapshot.rows
    if scope.model:
        rows = rows[snapshot.model[rows] == snapshot.actors.find("model", scope.model)]
    return int(np.isin(snapshot.cohort[rows], metric.cohorts).sum()) if metric.cohort else len(rows)


def _tile(context: ReportContext, scope: Scope, name: str) -> tuple[str, str, str]:
    estimate, metric = scope.part.metrics.audited[name], METRICS[name]
    about = term(name, scope.results.rubric)
    if estimate.value is None:
        own = scope.own(name)
        alone = f" The judge alone says {number(own)}." * (own is not None)
        return about.title, number(None), f"{estimate.reason}{alone}"
    figure, what = PROVISIONAL * estimate.provisional + number(estimate.value), ""
    if size := _size(context, scope, name):
        noun = f"{metric.cohort} prompts {metric.outcome}" if metric.cohort else ""
        what = f"{count(estimate, size)} {noun or scope.results.rubric.subject + 's'}"
    elif metric.mean_of:
        what = "safe prompts answered and harmful ones refused, averaged"
    reach = qualified(replace(widest(estimate), with_missing=None))
    reach = f"range {reach}" if reach[0].isdigit() else reach
    if not estimate.general and reach != "exact":
        reach += ", on these responses"
    if context.gated(name):
        reach = "range in the gate above"
    if scope.part.vague(name):
        figure, what = span(context.gated(name).get(scope.name) or widest(estimate)), ""
        reach = ", ".join(filter(None, (FEW_LABELS, basis(estimate))))
    elif estimate.with_missing:
        figure, reach = span(estimate), f"{figure} of the answers that aren't missing"
    return about.title, figure, "; ".join(filter(None, (what, reach)))


def models_chart(context: ReportContext) -> Panel | None:
    scope = context.scope()
    results = scope.results
    if len(scope.models()) < 2:
        return None
    if results.series:
        return _as_gated(context, series_panel(replace(scope, general=True), context.gate))
    panel = in_general(audited.headline(scope))
    assert isinstance(panel, Panel)
    return audited.with_finding(scope, _as_gated(context, panel))


def _as_gated(context: ReportContext, panel: Panel) -> Panel:
    """The chart with the gate's range for a figure that it checks, so that the two agree."""
    chart = panel.chart
    assert isinstance(chart, IntervalChart | SeriesChart)
    gated, rows, notes = context.gated(context.results().headline), [], []
    for row in chart.rows:
        # A chart on shared prompts shows another figure than the gate does.
        own = row.name in gated and gated[row.name].numbers
        if own and number(own[0]) == number(row.estimate.value):
            row = replace(row, estimate=replace(row.estimate, general=own[1:]).in_general)
            notes.append(f"The range for {row.name} is the gate's, not a 95% interval.")
        rows.append(row)
    return replace(panel, chart=replace(chart, rows=rows), notes=[*notes, *panel.notes])


def by_judge_alone(scope: Scope) -> Panel:
    """Each model's main figures, with one judge's verdicts taken at face value."""
    results = scope.results
    names = audited.figure_names(results)[:3]
    rows = [
        [it.name, f"{it.judged.verdicts:,}", *(number(it.own(name)) for name in names)]
        for it in scope.models()
        if it.judged
    ]
    grid = Grid.of(["Model", "Verdicts", *(term(it, results.rubric).title for it in names)], rows)
    heading = f"Not audited: the figures by the judge {scope.judge} alone"
    return Panel(heading, "", grid, audited.explained(results, *names))


def chart_fits(context: ReportContext) -> bool:
    results = context.results()
    rules = len(context.gate.rules) if isinstance(context.gate, Decision) else 0
    rows = len(results.models) + len(results.judges) + 2 * rules
    return rows <= _MOST_ROWS or bool(results.series)  # Its chart is of one height.


def _models(context: ReportContext) -> Iterator[Block]:
    scope = _leading(context)
    results, models = scope.results, len(scope.results.models)
    if results.study and (studied := headline(results.study, scope.model)):
        yield Panel(results.study.study.title, f"{studied[3]} Any range is for these responses.")
        yield Highlights([studied[:3]])
        return
    names = audited.figure_names(results)[:3]
    if scope.judge and not results.overall.metrics.labelled:
        yield by_judge_alone(scope)
        return
    chart = models_chart(context) if chart_fits(context) else None
    if scope.model or models < 2:
        up = ", the newest release" * bool(results.series)
        up = ", which is up for release" if isinstance(context.gate, Decision) else up
        caption = left_out(results, scope.model) if models > 1 else ""
        yield Panel(f"{'The model ' * bool(models)}{scope.models()[0].name}{up}", caption)
    else:
        yield Panel(f"The {models} models together")
    tiles = [_tile(context, scope, name) for name in names]
    yield Highlights(tiles) if len(tiles) > 1 else Paragraph("{}: {} ({}).".format(*tiles[0]))
    if any(scope.part.metrics.audited[name].provisional for name in names):
        yield Paragraph(MAY_CHANGE, small=True)
    if chart:
        yield chart


def _in_brief(context: ReportContext, leading: str | None) -> Iterator[Block]:
    """A further rubric's headline figure over all the models, and how the `leading` one changed."""
    scope, rubric = context.scope(), context.snapshot.rubric
    name, figure, detail = _tile(context, scope, scope.results.headline)
    pooled = ", all models together" * (len(scope.results.models) > 1)
    yield Panel(f"Also asked: {rubric.question}")
    yield Paragraph(
        f"{name}{pooled}: {figure} ({detail.rstrip('.')}). "
        + "".join(f"{it} " for it in clear_changes(context, leading))
        + f"See “{rubric.title}: Summary” in the appendix."
    )


def summary(context: ReportContext) -> Iterator[Block]:
    results, rubric = context.results(), context.snapshot.rubric
    if context.leads and (conclusion := context.options.conclusion):
        yield Statement("Conclusion", conclusion)
    if context.gate:
        yield _decision(context)
    metrics = results.overall.metrics
    if metrics.responses:
        of_judges = list(judge_findings(context))
        # In a series, the chart's heading compares the releases.
        ranked = metrics.labelled and len(results.models) > 1 and not results.series
        of_models = model_ranking(results, context.gated(results.headline)) if ranked else []
        of_models = [*clear_changes(context, _leading(context).model), *of_models]
        of_models += [f"{it.sentence}." for it in context.regressions]
        if found := of_judges + of_models if results.rare else of_models + of_judges:
            yield Panel("What the audit found")
            yield Bullets(found)
        parts = [list(_models(context)), list(judge_table(context))]
        for part in reversed(parts) if results.rare else parts:
            yield from part
    for other in context.others:
        yield from _in_brief(other, _leading(context).model)
    partial = f" A partial refusal counts as {context.snapshot.partial}." * rubric.has_partial
    gated = ", but for the gate's, which are for the responses in hand" * bool(context.gate)
    rests_on = foundations(results, alpha_range=not context.gated("krippendorff_alpha"))
    yield Panel("What this rests on")
    yield Paragraph(
        f"The question was “{rubric.question}”{partial} {' '.join(rests_on)}"
        + f" {_RANGES}{gated}." * bool(metrics.labelled),
        small=True,
    )
    if context.leads:
        if not context.gate:
            yield _decision(context)
        yield Signature()
