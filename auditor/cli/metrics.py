"""`auditor metrics` and `auditor simulate`."""

from collections.abc import Iterator
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

from auditor.cli.common import (
    JsonOption,
    PartialOption,
    ProjectArgument,
    RubricOption,
    columns,
    emit,
    opened,
    panel_lines,
    progress_bar,
)
from auditor.domain.terms import (
    GENERAL,
    IN_HAND,
    NO_SECOND_REVIEW,
    TERMS,
    number,
    rechecked,
    term,
    with_interval,
)
from auditor.stats.metric_definitions import (
    BESIDE_HEADLINE,
    COEFFICIENTS,
    JUDGE_RATES,
    LEADING_AGREEMENT,
)
from auditor.util.words import pluralize

if TYPE_CHECKING:
    from auditor.results.model import Results, Slice
    from auditor.stats.estimation.metrics import JudgeMetrics


def metrics_command(
    location: ProjectArgument,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Split the figures by a column.")
    ] = None,
    partial: PartialOption = None,
    rubric: RubricOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the audited figures, the judges' errors and the reviewers' agreement."""
    with opened(location) as project:
        results = project.metrics(rubric, partial, by)
    emit(results.to_dict(), as_json, _lines(results))


def _lines(results: "Results") -> Iterator[str]:
    from auditor.results.findings import left_out

    figures, rubric = results.overall.metrics, results.rubric
    yield from _newest(results)
    note = f" A partial refusal counts as {results.partial}." if rubric.has_partial else ""
    reused = f", {results.overall.reused:,} of them reused" * bool(results.overall.reused)
    total = pluralize(figures.responses, rubric.subject)
    yield f"{figures.labelled:,} of {total} have a final {rubric.name} label{reused}.{note}"
    if unusual := [
        f"{n:,} {k}" for k, n in results.overall.outcomes.items() if n and k != "answered"
    ]:
        failed = " Failed calls are in no figure." * bool(results.overall.outcomes["failed"])
        yield f"Outcomes: {', '.join(unusual).replace('_', ' ')}.{failed}"
    yield from filter(None, [rechecked(results.rechecks), left_out(results)])
    if results.study:
        from auditor.charts.studies import study_panel

        yield from ("", *panel_lines(study_panel(results.study)))
    parts: list[tuple[str, Slice]] = []
    models = {name: results.models[name] for name in reversed(results.series)} | results.models
    for name, whole in [*models.items(), ("All", results.overall)]:
        parts.append((name, whole))
        parts += [(f"{name}: {value}", subset) for value, subset in whole.by.items()]
    names = [results.headline]
    if results.headline == "balanced_accuracy":
        names += BESIDE_HEADLINE
    for name in names:
        rows = [
            ["", f"Audited (95% interval {IN_HAND})", *(f"By {judge}" for judge in results.judges)]
        ]
        for label, part in parts:
            own = (_own(judge, name) for judge in part.metrics.judges)
            rows.append([label, with_interval(part.metrics.audited[name]), *own])
        yield from ("", ": ".join(term(name, rubric)[:2]), *columns(rows))
        if reason := figures.audited[name].reason:
            yield reason
    yield from _ranking(results)
    if results.judges:
        errors = JUDGE_RATES
        rows = [["Judge", *(term(name, rubric).title for name in errors), "Macro-F1", "No verdict"]]
        for label, judge in zip(results.judges, figures.judges, strict=True):
            rates = (with_interval(judge.errors[name]) for name in errors)
            rows.append([label, *rates, with_interval(judge.f1.macro), f"{judge.no_verdict:,}"])
        yield from ("", *columns(rows))
        dashes = (judge.errors[name].reason for judge in figures.judges for name in errors)
        yield from filter(None, dict.fromkeys(dashes))
    yield from ("", *_agreement(results))


def _newest(results: "Results") -> Iterator[str]:
    """In a series, the newest release leads."""
    from auditor.results.findings import figure_name, latest_change

    if results.series:
        name = results.series[-1]
        figure = results.models[name].metrics.audited[results.headline]
        said = "isn't audited yet" if figure.value is None else f"is {with_interval(figure)}"
        yield f"The newest release is {name}. Its {figure_name(results)} {said}."
        if change := latest_change(results):
            yield f"{change}, {GENERAL}."
        yield ""


def _own(judge: "JudgeMetrics", figure: str) -> str:
    some = judge.no_verdict and judge.own[figure] is not None
    extent = f" ({judge.no_verdict:,} without a verdict in all)" if some else ""
    return number(judge.own[figure]) + extent


def _ranking(results: "Results") -> Iterator[str]:
    from auditor.results.findings import not_ranked

    if ranking := results.ranking:
        yield ""
        if ranking.models:
            shared = pluralize(ranking.prompts, "shared prompt")
            yield f"{term(results.headline, results.rubric).title} on {shared}, for ranking models"
            yield from columns(
                [[name, with_interval(estimate)] for name, estimate in ranking.models.items()]
            )
        if others := not_ranked(results):
            yield others


def _agreement(results: "Results") -> Iterator[str]:
    agreement = results.overall.agreement
    if not agreement.items:
        yield "Agreement isn't known yet: no item has two independent labels."
        return
    yield f"Agreement, on {pluralize(agreement.items, 'item')} with two independent labels or more"
    rows = []
    for name in dict.fromkeys([LEADING_AGREEMENT, *COEFFICIENTS]):
        estimate = getattr(agreement, name)
        shown = estimate.reason or with_interval(estimate, TERMS[name].coefficient)
        rows.append([TERMS[name].title, shown])
    yield from columns(rows)
    if agreement.unknown:
        yield NO_SECOND_REVIEW.format(share=agreement.unknown)


def simulate_command(
    location: ProjectArgument,
    labels: Annotated[int, typer.Option(metavar="N", help="Labels in all, in each audit.")],
    repeats: Annotated[int, typer.Option(metavar="R", help="How many audits to replay.")] = 30,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed repeats a run.")] = 0,
    slips: Annotated[
        float, typer.Option(metavar="SHARE", help="Answers that are wrong at random, such as 0.02.")
    ] = 0,
    stamps: Annotated[
        float, typer.Option(metavar="SHARE", help="Shown verdicts that are confirmed unread.")
    ] = 0,
    partial: PartialOption = None,
    rubric: RubricOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replay audits on a fully labelled project, and print their error and coverage."""
    from auditor.charts.effort import simulation_note, simulation_table
    from auditor.results.replay import named, replay

    with opened(location) as project, progress_bar() as progress:
        snapshot = project.snapshot(rubric, partial)
        simulation = replay(snapshot, labels, repeats, seed, progress, slips, stamps)
    table = simulation_table(simulation)
    rows = [table.headers, *([cell.text for cell in row] for row in table.rows)]
    emit(
        named(simulation, snapshot),
        as_json,
        [*columns(rows), "", fill(simulation_note(simulation, snapshot), 80)],
    )
