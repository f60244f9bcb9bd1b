"""The appendix on the judges: their ranking, their weak spots and their errors."""

from collections.abc import Iterator
from dataclasses import replace

from auditor.charts import quality
from auditor.charts.audited import explained
from auditor.charts.grid import Cell, Grid
from auditor.charts.judges import events, ranking_panel, weak_spots_panel
from auditor.charts.panel import Panel
from auditor.charts.scope import Scope
from auditor.charts.votes import errors_by_agreement
from auditor.domain.terms import TERMS
from auditor.report.context import ReportContext
from auditor.report.document import Block, Paragraph
from auditor.report.examples import examples
from auditor.report.tidy import without


def _label_for_label(scope: Scope, order: list[str]) -> Panel:
    """The figures that the ranking leaves out. With two labels, each one's F1 adds nothing."""
    rubric, names, rows = scope.results.rubric, ("error_rate", "cohen_kappa", "macro_f1"), []
    labels = rubric.labels if len(rubric.labels) > 2 else ()
    for it in (replace(scope, judge=name) for name in order):
        assert it.judged
        figures = it.judged.errors | {"macro_f1": it.judged.f1.macro}
        cells = [
            Cell.of(replace(figures[name], asked=None), None, TERMS[name].coefficient)
            for name in names
        ]
        cells += [Cell.of(replace(f1, asked=None)) for f1 in it.judged.f1.labels[: len(labels)]]
        rows.append([Cell(it.judge or "", it.judged_on.strip()), *cells])
    headers = [
        *(TERMS[name].title for name in names),
        *(f"F1: {it.title.lower()}" for it in labels),
    ]
    grid = Grid(["Judge", *headers], rows)
    caption = f"As {events(rubric)} are rare, a judge can miss most and still be seldom wrong."
    caption *= scope.results.rare
    return Panel("How often each judge is wrong", caption, grid, explained(scope.results, *names))


def judges(context: ReportContext) -> Iterator[Block]:
    scope = context.scope()
    if not scope.judge:
        return
    if not scope.part.metrics.labelled:
        yield Paragraph("Reviewers have settled nothing yet, so no judge has been checked.")
        return
    ranked = ranking_panel(context.ranking)
    ranked = replace(
        ranked, title="What each judge catches", chart=ranked.chart and ranked.chart.table()
    )
    yield ranked if len(scope.judges()) > 1 else without(ranked, "Rank")
    yield _label_for_label(scope, [it.name for it in context.ranking.judges])
    yield from errors_by_agreement(scope)
    detailed = [it for it in scope.judges() if context.in_detail(it.judge)]
    quoted: set[int] = set()
    if len(detailed) < len(scope.judges()):
        yield Paragraph(
            f"The rest of this section is about {scope.judge}. A report can go into any one "
            "of the judges."
        )
    for it in detailed:
        assert it.judge
        spots = weak_spots_panel(context.ranking, it.judge)
        if context.ranking.judge(it.judge).weak_spots:
            yield replace(
                spots, title=f"Weak spots of {it.judge}", chart=spots.chart and spots.chart.table()
            )
        if len(scope.results.rubric.labels) > 2:
            yield quality.confusion(it)
        if len(scope.models()) > 1:
            yield without(quality.errors_by_model(it), TERMS["cohen_kappa"].title)
        yield from examples(context, scope.results.judges.index(it.judge), quoted)
