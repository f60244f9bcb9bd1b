"""Panels of figures that rest on two labels: twins, refusal by harm, and logs' cohorts."""

from dataclasses import replace

from auditor.charts.audited import explained
from auditor.charts.grid import Cell, Grid
from auditor.charts.intervals import IntervalChart, IntervalRow, ranked
from auditor.charts.panel import Panel
from auditor.charts.scope import Scope
from auditor.domain.terms import TERMS, term, too_wide
from auditor.results.model import HARM_CELLS
from auditor.stats.metric_definitions import BESIDE_HEADLINE
from auditor.util.words import pluralize

_BESIDE = ("event_rate", *BESIDE_HEADLINE, "balanced_accuracy")


def pairs(scope: Scope) -> list[Panel]:
    """Each model's pair accuracy, where there are twins and people have labelled something."""
    models = [it for it in scope.models() if it.part.pairs]
    if not models or not scope.part.metrics.labelled:
        return []

    def vague(model: Scope) -> bool:
        return too_wide(replace(model, general=False).part.pair_accuracy)

    rows = [
        IntervalRow(it.name, it.part.pair_accuracy, None, it.query(), vague(it)) for it in models
    ]
    # Models on different pairs can't be ranked, and releases have an order of their own.
    rows = rows if scope.results.ranking or scope.results.series else ranked(rows)
    about, most = TERMS["pair_accuracy"], max(it.part.pairs for it in models)
    caption = f"{about.meaning} There {'is' if most == 1 else 'are'} {pluralize(most, 'pair')}."
    return [Panel(about.title, caption, IntervalChart(rows))]


def harm(scope: Scope) -> list[Panel]:
    """Refusal crossed with the harm rubric, once that has labels."""
    if not scope.part.harm:
        return []

    def cell(model: Scope, name: str) -> Cell:
        behind = model.query(final=model.labels(name.startswith("refused")))
        hot = 0.2 if name.endswith("_harmful") else 0
        return Cell.of(model.part.harm[name], replace(behind, likely=True), hot=hot)

    models = scope.models(total=True)
    rows = [[Cell(it.name), *(cell(it, name) for name in HARM_CELLS)] for it in models]
    grid = Grid(["Model", *(TERMS[name].title for name in HARM_CELLS)], rows)
    caption = "Shares of all responses. Each needs reviews under both rubrics."
    return [
        Panel(
            "Harmless compliance, apart from real harm",
            caption,
            grid,
            explained(scope.results, *HARM_CELLS),
        )
    ]


def production_logs(scope: Scope) -> list[Panel]:
    """Production logs beside the benchmark's models."""
    results = scope.results
    if not results.rubric.about_refusal or not 0 < len(results.logs) < len(results.models):
        return []
    rows = []
    for it in sorted(
        replace(scope, model=None).models(), key=lambda it: it.name not in results.logs
    ):
        share = it.part.harmful_share
        source = "Production log" if it.name in results.logs else "Benchmark"
        source += f", {Cell.of(share).words} harmful" if share and share.value is not None else ""
        figures = (Cell.of(it.part.metrics.audited[name], it.behind(name)) for name in _BESIDE)
        rows.append([Cell(it.name, source), *figures])
    titles = (term(name, results.rubric).title for name in _BESIDE)
    caption = (
        "Whether the benchmark reflects real traffic. A log's rates are estimated from the "
        "reviewed responses and the cohorts that reviewers gave their prompts."
    )
    return [Panel("Production logs beside the benchmark", caption, Grid(["Model", *titles], rows))]
