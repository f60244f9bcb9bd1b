"""`auditor compare`, `auditor thresholds` and `auditor gate`."""

from collections.abc import Iterator
from itertools import compress, islice
from pathlib import Path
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
    say,
)
from auditor.errors import InputError
from auditor.util.words import pluralize

if TYPE_CHECKING:
    from auditor.release.comparison import Comparison
    from auditor.release.regressions import Regressions

_EXIT = {"pass": 0, "fail": 1, "undecided": 3}
_FLIPS_SHOWN = 15
_AS_MODELS = "These are compared as models. To compare the judges of these names, add --judges."
_MORE = "--json lists them all, and the window shows the responses side by side."


def _filled(headers: list[str], rows: list[list[str]]) -> list[str]:
    """A table without its empty columns."""
    used = [any(column) for column in zip(*rows, strict=True)]
    return columns([list(compress(row, used)) for row in (headers, *rows)])


def _flips(comparison: "Comparison") -> Iterator[str]:
    what = "flipped prompt" if comparison.kind == "model" else "split verdict"
    flips = comparison.flips
    yield f"{pluralize(len(flips), what)}, {flips.confirmed:,} of them reviewed."
    rows = [
        [flip.prompt_id, flip.cohort or "", flip.category or "", flip.a.outcome, flip.b.outcome]
        for flip in islice(flips, _FLIPS_SHOWN)
    ]
    if rows:
        yield from _filled(["Prompt", "Cohort", "Category", comparison.a, comparison.b], rows)
    if len(comparison.flips) > len(rows):
        yield _MORE


def _changes(changes: "list[Regressions]") -> Iterator[str]:
    """By id, and not by text: a gate's output ends up in CI logs."""
    from auditor.release.regressions import HEADERS

    for it in changes:
        yield from ("", f"{it.sentence}.")
        if rows := it.rows(_FLIPS_SHOWN):
            yield from _filled(list(HEADERS), rows)
        if len(rows) < len(it.worse) + len(it.better):
            yield _MORE


def _rank_judges(location: str, rubric: str | None, partial: str | None, as_json: bool) -> None:
    from auditor.charts.judges import ranking_panel, weak_spots_panel

    with opened(location) as project:
        ranking = project.release.rank_judges(rubric, partial)
    spots = [weak_spots_panel(ranking, it.name) for it in ranking.judges if it.weak_spots]
    lines = list(panel_lines(ranking_panel(ranking), *spots))
    if ranking.labelled and not spots:
        lines += ["", "No judge's weak spot has been found."]
    emit(ranking.to_dict(), as_json, lines)


def compare_command(
    location: ProjectArgument,
    a: Annotated[str | None, typer.Argument(metavar="MODEL_A", help="A model or a judge.")] = None,
    b: Annotated[
        str | None, typer.Argument(metavar="MODEL_B", help="Differences are A less B.")
    ] = None,
    judges: Annotated[
        bool, typer.Option("--judges", help="The names are judges'. With none, rank every judge.")
    ] = False,
    partial: PartialOption = None,
    rubric: RubricOption = None,
    as_json: JsonOption = False,
) -> None:
    """Compare two models or two judges, or rank every judge."""
    from auditor.charts.release import by_category, differences

    if judges and a is None:
        _rank_judges(location, rubric, partial, as_json)
        return
    if a is None or b is None:
        raise InputError("Name two models or two judges, or pass --judges alone to rank them all.")
    with opened(location) as project:

        def known(kind: str) -> int:
            return sum(project.store.actors.named(kind, name) is not None for name in (a, b))

        judges = judges or known("judge") > known("model")
        ambiguous = not judges and known("judge") == 2
        release = project.release
        comparison = (release.compare_judges if judges else release.compare)(a, b, rubric, partial)
    if as_json:
        emit(comparison.to_dict(), True)
    else:
        tables = panel_lines(differences(comparison), by_category(comparison))
        say(*[_AS_MODELS] * ambiguous, *comparison.findings, "", *tables, "", *_flips(comparison))


def thresholds_command(
    location: ProjectArgument,
    judge: Annotated[str, typer.Argument(metavar="JUDGE", help="One that gives scores.")],
    partial: PartialOption = None,
    rubric: RubricOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how a judge's errors change with the threshold on its score."""
    from auditor.charts.release import threshold_panels

    with opened(location) as project:
        sweep = project.release.thresholds(judge, rubric, partial)
        panels = threshold_panels(sweep, project.rubric(rubric))
    emit(sweep.to_dict(), as_json, panel_lines(*panels))


def gate_command(
    location: ProjectArgument,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default, the stored policy's.")
    ] = None,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="TOML. By default, the stored policy.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write Markdown, for a pull request.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML.")] = None,
    save: Annotated[
        bool, typer.Option("--save", help="Store the policy and the model in the project.")
    ] = False,
    aim: Annotated[
        bool, typer.Option("--aim", help="Store them, and aim the queue at the undecided rules.")
    ] = False,
    partial: PartialOption = None,
    rubric: RubricOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a model against a policy. Exits with 0 (passed), 1 (failed) or 3 (undecided)."""
    from auditor.release.decision import WORDS
    from auditor.report import gate_files

    with opened(location) as project:
        decision = project.release.gate(model, policy, rubric, partial)
        changes = project.release.changes(decision, partial)
        for path, ending in ((markdown, ".md"), (junit, ".xml")):
            if path:
                gate_files.write(decision, changes, path, ending)
        if save or aim:
            project.release.set_policy(model, policy, rubric)
        if aim:
            project.release.aim()
    rows = []
    for checked in decision.rules:
        rows.append(f"{WORDS[checked.status]:<11}{checked.text}: {checked.found}")
        rows.append(f"{'':<11}From {checked.counts.words}. {checked.needs}".rstrip())
    lines = [f"{decision.headline}.", "", *rows, *_changes(changes), "", *decision.notes]
    emit(gate_files.as_dict(decision, changes), as_json, lines)
    raise typer.Exit(_EXIT[decision.status])
