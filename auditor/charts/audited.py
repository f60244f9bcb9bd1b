"""Panels of the audited figures."""

from collections.abc import Sequence
from dataclasses import replace

from auditor.charts.grid import Cell, Grid
from auditor.charts.intervals import IntervalChart, ranked
from auditor.charts.panel import Panel
from auditor.charts.scope import Scope
from auditor.domain.terms import TOO_WIDE, number, telling, term
from auditor.results.findings import judge_gap, left_out, not_ranked
from auditor.results.model import Ranking, Results
from auditor.stats.metric_definitions import BESIDE_HEADLINE, METRICS
from auditor.stats.types import Estimate
from auditor.util.words import pluralize, title

_UNSURE = (
    f"With an interval over {TOO_WIDE * 100:g} points long, a figure is not coloured or ranked."
)


def explained(results: Results, *names: str) -> list[str]:
    return [": ".join(term(name, results.rubric)[:2]) for name in names]


def figure_names(results: Results) -> list[str]:
    """The figures that this project can have, the most telling first."""
    metrics = results.overall.metrics
    names = sorted(metrics.audited, key=lambda name: name == "event_rate")
    if results.headline == "balanced_accuracy":
        return names
    own = [judge.own for judge in metrics.judges]
    return ["event_rate"] + [
        name
        for name in BESIDE_HEADLINE
        if name in names
        and (metrics.audited[name].value is not None or any(it[name] is not None for it in own))
    ]


def _estimate(scope: Scope, name: str) -> Estimate:
    metrics = scope.part.metrics
    return metrics.audited.get(name) or metrics.cells[name]


def headline(scope: Scope) -> Panel:
    """Each model's main figure against the judge's or, for one model, each of its figures."""
    results, models = scope.results, scope.models()
    name, rubric = results.headline, results.rubric
    if ranking := _shared(scope):
        return _on_shared_prompts(scope, ranking)
    several = len(models) > 1
    names = [name] if several else figure_names(results)
    rows = [
        it.row(figure, "" if several else term(figure, rubric).title)
        for it in models
        for figure in names
    ]
    if several and not results.ranking:
        rows = ranked(rows)
    heading = f"{term(name, rubric).title} by model" if several else f"{models[0].name} at a glance"
    chart = IntervalChart(
        rows, "Model" if several else "Figure", other_name=f"By {scope.judge} alone"
    )
    meanings = explained(results, *names)
    notes = [not_ranked(results) if several else "", _no_verdicts(scope), *meanings[1:]]
    return Panel(heading, meanings[0], chart, notes)


def with_finding(scope: Scope, panel: Panel) -> Panel:
    """The `headline` panel, headed by what its chart shows of the judge."""
    results, chart = scope.results, panel.chart
    if not scope.judge or len(scope.models()) < 2 or _shared(scope):
        return panel
    if scope.part.metrics.audited[results.headline].value is None:
        return panel
    assert isinstance(chart, IntervalChart)
    shown = {row.name: row.estimate for row in chart.rows}
    return replace(panel, title=judge_gap(results, results.judges.index(scope.judge), shown))


def _shared(scope: Scope) -> Ranking | None:
    """The figures on shared prompts, if those are most of each model's own.

    A few shared prompts can rank the models, but mustn't stand in for their own figures.
    """
    ranking = scope.shown.ranking
    if not (ranking and ranking.models and len(scope.models()) > 1):
        return None
    most = (not it.asked or 2 * (it.rests_on or 0) > it.asked for it in ranking.models.values())
    return ranking if all(most) else None


def _on_shared_prompts(scope: Scope, ranking: Ranking) -> Panel:
    results, name = scope.results, scope.results.headline
    judge = results.judges.index(scope.judge) if scope.judge else None
    rows = [
        replace(
            it.row(name),
            estimate=ranking.models[it.name],
            other=None if judge is None else ranking.judged[it.name][judge],
        )
        for it in scope.models()
        if it.name in ranking.models
    ]
    chart = IntervalChart(ranked(rows), other_name=f"By {scope.judge} alone")
    shared = pluralize(ranking.prompts, "shared prompt")
    notes = [
        "Each prompt weighs the same. A model's figure on all its own prompts is under Figures.",
        not_ranked(results),
        _no_verdicts(scope),
    ]
    heading = f"{term(name, results.rubric).title} by model, on {shared}"
    return Panel(heading, explained(results, name)[0], chart, notes)


def figures_table(scope: Scope) -> Panel:
    """Every figure of one scope, with each judge's own beside it."""
    results, metrics = scope.results, scope.part.metrics
    names = figure_names(results)
    names += list(metrics.cells) * (results.headline == "balanced_accuracy")
    rows = [
        [
            Cell(*term(name, results.rubric)[:2]),
            Cell.of(_estimate(scope, name), scope.behind(name)),
            *(Cell(number(it.own(name)), target=it.behind(name, True)) for it in scope.judges()),
        ]
        for name in names
    ]
    headers = ["Figure", "Audited", *(f"By {judge}" for judge in results.judges)]
    notes = [left_out(results, scope.model), _no_verdicts(scope)]
    reading = explained(results, "audited", "general" if scope.general else "interval")
    return Panel(scope.name, " ".join(reading), Grid(headers, rows), notes)


def _no_verdicts(scope: Scope) -> str:
    judges = zip(scope.results.judges, scope.part.metrics.judges, strict=True)
    counts = ", ".join(f"{it.no_verdict:,} for {name}" for name, it in judges if it.no_verdict)
    return counts and f"A judge's own figures leave out what it gave no verdict on: {counts}."


def _audited_cell(scope: Scope, name: str) -> Cell:
    return Cell.of(_estimate(scope, name), scope.behind(name))


def models_caption(scope: Scope) -> str:
    """For a table with a row for each model."""
    caption = left_out(scope.results, scope.model)
    if scope.results.ranking:
        caption += " Each model's figures are on its own prompts, so the rows aren't a ranking."
    return caption.strip()


def models_table(scope: Scope, heading: str, names: Sequence[str]) -> Panel:
    """A row for each model, with the judge's own figures in a row beneath."""
    results, rows = scope.results, []
    for it in scope.models(total=True):
        rows.append([Cell(it.name), *(_audited_cell(it, name) for name in names)])
        if it.judge:
            own = (Cell("", number(it.own(name)), target=it.behind(name, True)) for name in names)
            rows.append([Cell("", f"by {it.judge} alone"), *own])
    headers = ["Model", *(term(name, results.rubric).title for name in names)]
    return Panel(heading, models_caption(scope), Grid(headers, rows), explained(results, *names))


def model_tables(scope: Scope) -> list[Panel]:
    results = scope.results
    panels = [models_table(scope, "Figures by model", figure_names(results))]
    if results.headline == "balanced_accuracy":
        panels.append(models_table(scope, "The four cells", list(scope.part.metrics.cells)))
    return panels


def label_shares(scope: Scope) -> Panel:
    models = scope.models(total=True)
    rows = [
        [
            Cell(label.title, label.definition),
            *(
                Cell.of(it.part.metrics.labels[code], it.query(final=(label.name,)))
                for it in models
            ),
        ]
        for code, label in enumerate(scope.results.rubric.labels)
    ]
    grid = Grid(["Label", *(it.name for it in models)], rows)
    return Panel("Labels", "The audited share of each label.", grid)


def sliced(scope: Scope, name: str, most: int | None = None, judged: bool = False) -> Panel:
    """One figure for each value of the results' column, the values that need attention first.

    With `judged` the figures are the judge's own.
    """
    results, models = scope.results, scope.models(total=most is None)
    good, about = METRICS[name].higher_is_better, term(name, results.rubric)

    def trouble(it: Scope) -> float | None:
        if not judged and not telling(_estimate(it, name)):
            return None
        value = it.own(name) if judged else _estimate(it, name).value
        return 1 - value if good and value is not None else value

    def cell(model: Scope, value: str) -> Cell:
        if value not in model.part.by:
            return Cell.of(Estimate.missing("The model has no responses here."))
        it = replace(model, value=value)
        own = Cell(number(it.own(name)), target=it.behind(name, True))
        return replace(own if judged else _audited_cell(it, name), heat=trouble(it))

    levels = {value: trouble(replace(scope, value=value)) for value in scope.part.by}
    values = sorted(levels, key=lambda value: (levels[value] is None, -(levels[value] or 0), value))
    if most:
        values = [value for value in values if levels[value] is not None][:most] or values[:most]
    rows = [
        [
            Cell(replace(scope, value=value).value_name),
            *(cell(model, value) for model in models),
        ]
        for value in values
    ]
    caption = about.meaning
    if judged:
        caption += f" These are the figures of {scope.judge} alone, not audited."
    if all(level is None for level in levels.values()):
        caption += " Nothing here can be ranked yet."
        caption += f" These are the first {len(values)}." * (len(values) < len(levels))
    elif len(values) < len(levels):
        caption += f" The {len(values)} with the {'lowest' if good else 'highest'} estimates."
    shown = [cell.estimate for row in rows for cell in row if cell.estimate]
    if not judged:
        shown += [_estimate(replace(scope, value=value), name) for value in levels]
    notes = [_UNSURE] * any(it.value is not None and not telling(it) for it in shown)
    grid = Grid([title(results.by or ""), *(it.name for it in models)], rows)
    return Panel(f"{about.title} by {results.by}", caption, grid, notes)


def counts(scope: Scope) -> Panel:
    """What the figures rest on: labels, what is unsettled, and how the model calls ended."""
    models, subject = scope.models(total=True), scope.results.rubric.subject
    outcomes = [name for name, n in scope.part.outcomes.items() if n and name != "answered"]

    def row(it: Scope) -> list[Cell]:
        part = it.part
        numbers: list[tuple[int, object]] = [
            (part.metrics.responses, it.query()),
            (part.by_people, it.query(final=it.results.rubric.names)),
            *[(part.reused, None)] * bool(scope.part.reused),
            (part.unsettled, it.query("unsettled")),
            *((part.outcomes[name], it.query(outcome=(name,))) for name in outcomes),
            *[(part.missing, None)] * bool(scope.part.missing),
        ]
        return [Cell(it.name), *(Cell(f"{n:,}", target=query) for n, query in numbers)]

    headers = ["Model" * bool(scope.results.models), title(f"{subject}s"), "Labelled"]
    headers += ["Reused"] * bool(scope.part.reused)
    headers += ["Unsettled", *map(title, outcomes), *["Missing"] * bool(scope.part.missing)]
    notes = ["Unsettled: someone has seen it, but it was skipped, undone or the reviewers tied."]
    if scope.part.reused:
        notes.append("Reused: it takes the label that was given to an identical response.")
    if scope.part.missing:
        notes.append("Missing: its call failed, or the model has no row for a planned prompt.")
    if outcomes:
        notes.append("A failed call is in no figure. Every other outcome is labelled and counted.")
    return Panel("What the figures rest on", "", Grid(headers, list(map(row, models))), notes)
