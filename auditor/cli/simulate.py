"""`auditor simulate`."""

from textwrap import fill
from typing import Annotated

import typer

from auditor.cli.common import (
    JsonOption,
    PartialOption,
    ProjectArgument,
    RubricOption,
    columns,
    emit,
    opened,
    progress_bar,
)


def simulate_command(
    project: ProjectArgument,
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

    with opened(project) as audit, progress_bar() as progress:
        snapshot = audit.snapshot(rubric, partial)
        simulation = replay(snapshot, labels, repeats, seed, progress, slips, stamps)
    table = simulation_table(simulation)
    rows = [table.headers, *([cell.text for cell in row] for row in table.rows)]
    emit(
        named(simulation, snapshot),
        as_json,
        [*columns(rows), "", fill(simulation_note(simulation, snapshot), 80)],
    )
