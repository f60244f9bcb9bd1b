"""The appendix's tables of the models' figures, each shaped to what the project holds."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from auditor.charts import audited, quality
from auditor.charts.grid import Cell, Grid
from auditor.charts.panel import Panel
from auditor.charts.scope import Scope
from auditor.domain.terms import TERMS, number, signed, term
from auditor.errors import InputError
from auditor.report.context import ReportContext
from auditor.report.document import Block, Bullets, Paragraph
from auditor.report.quoting import LONGEST_NAME
from auditor.report.summary import by_judge_alone, chart_fits, models_chart
from auditor.report.tidy import without
from auditor.results.compute import MAX_VALUES
from auditor.results.findings import judge_findings
from auditor.stats.types import NONE
from auditor.util.words import normalize_name, title

_MAIN, _ACROSS = 3, 6
"""How many figures are the main ones, and how many models fit across a page."""


def _turned(panel: Panel, corner: str) -> Panel:
    """Its table with rows for columns. `corner` says what the new rows are."""
    grid = panel.chart
    assert isinstance(grid, Grid)
    rows = [
        [Cell(name), *(row[column] for row in grid.rows)]
        for column, name in enumerate(grid.headers[1:], 1)
    ]
    return replace(panel, chart=Grid([corner, *(row[0].text for row in grid.rows)], rows))


def _figure_table(heading: str, kind: str, scopes: list[Scope], names: list[str]) -> Panel:
    """A row for each scope, with its size and its audited figures."""
    results = scopes[0].results
    rows = [
        [
            Cell(it.name if it.value is None else it.value_name),
            Cell(f"{it.part.metrics.responses:,}"),
            *(Cell.of(it.part.metrics.audited[figure]) for figure in names),
        ]
        for it in scopes
    ]
    titles = (term(name, results.rubric).title for name in names)
    grid = Grid([kind, title(f"{results.rubric.subject}s"), *titles], rows)
    return Panel(heading, "", grid, audited.explained(results, *names))


def _by_judges_alone(scope: Scope, names: list[str]) -> Panel:
    results, rows = scope.results, []
    for it in scope.judges():
        row = [Cell(it.judge or "")]
        for name in names:
            own, true = it.own(name), scope.part.metrics.audited[name].value
            # Missing verdicts, and responses that no sample covers, would be part of the gap.
            alike = it.judged and (it.judged.where_judged or it.part.metrics.audited)[name].value
            known = own is not None and true is not None and not scope.part.unsampled
            row += [Cell(number(own)), Cell(signed((own or 0) - (alike or 0) if known else None))]
        rows.append(row)
    headers = [it for name in names for it in (term(name, results.rubric).title, "Points off")]
    caption = "Its verdicts at face value, and its gap from the audit on the same responses."
    return Panel("What each judge alone would report", caption, Grid(["Judge", *headers], rows))


def figures(context: ReportContext) -> Iterator[Block]:
    scope = context.scope()
    results = scope.results
    if not scope.part.metrics.labelled:
        if len(results.judges) > 1 and scope.part.metrics.responses:
            yield _by_judges_alone(scope, audited.figure_names(results)[:_MAIN])
        return
    on_page_one = context.leads and chart_fits(context)
    if not on_page_one and (chart := models_chart(context)):
        yield chart
    names, models = audited.figure_names(results), scope.models(total=True)
    caption = audited.models_caption(scope)
    main = _figure_table("The main figures", "Model", models, names[:_MAIN])
    if len(names) > 1 or caption or results.series:  # Or it would repeat the chart or page one.
        yield replace(main, caption=caption)
    if names[_MAIN:]:
        yield _figure_table("Further figures", "Model", models, names[_MAIN:])
    if len(results.rubric.labels) > 2:
        yield _turned(audited.label_shares(scope), "Model")
    if scope.judge:
        yield _by_judges_alone(scope, names[:_MAIN])
        if len(models) > 1 and len(names) > 1:  # The chart has it for one figure.
            yield by_judge_alone(scope)
        yield Bullets(judge_findings(results, results.judges.index(scope.judge)))


def _split(context: ReportContext, by: str) -> Iterator[Block]:
    scope = context.scope(by)
    names, models = audited.figure_names(scope.results)[:_MAIN], len(scope.models())
    labelled = bool(scope.part.metrics.labelled)
    if not (labelled or scope.judge):
        return
    if models == 1 and labelled:
        yield _figure_table(f"Figures by {by}", title(by), scope.values(), names)
    else:
        for name in names:
            panel = audited.sliced(scope, name, judged=bool(scope.judge and not labelled))
            yield _turned(panel, "Model") if models > max(_ACROSS, len(scope.part.by)) else panel
    if scope.judge and labelled:
        yield without(quality.errors_by_value(scope), TERMS["cohen_kappa"].title)


def usual_split(by: str) -> Callable[[ReportContext], Iterator[Block]]:
    def section(context: ReportContext) -> Iterator[Block]:
        column = context.snapshot.column(by)
        if (column.codes[context.snapshot.rows] == NONE).all():
            return
        if (count := len(column.values)) > MAX_VALUES:
            yield Paragraph(f"With {count:,} different values, there are too many to list.")
        elif len(values := context.scope(by).part.by) == 1:
            yield Paragraph(f"There is only one: {next(iter(values))}.")
        else:
            yield from _split(context, by)

    return section


def chosen_split(context: ReportContext) -> Iterator[Block]:
    by = context.options.by
    if not by or normalize_name(by) in ("category", "language"):
        return
    texts = any(len(value) > LONGEST_NAME for value in context.scope(by).part.by)
    if texts and context.options.no_quotes and normalize_name(by) != "model":
        raise InputError(
            f"“{by}” holds texts, which a split by it would quote. Split by another column, or "
            "allow quotations."
        )
    yield from _split(context, by)
