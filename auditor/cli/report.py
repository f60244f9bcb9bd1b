"""`auditor report` and `auditor verify`."""

from pathlib import Path
from typing import Annotated

import typer

from auditor.cli.common import (
    JsonOption,
    OutputOption,
    PartialOption,
    ProjectArgument,
    RubricOption,
    emit,
    opened,
    progress_bar,
)
from auditor.util.uncollected import uncollected

_EXIT = {"verified": 0, "failed": 1, "partly_checked": 3}


def report_command(
    location: ProjectArgument,
    output: OutputOption,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The report's title.")] = "",
    conclusion: Annotated[
        str, typer.Option(metavar="TEXT", help="Your own conclusion, which opens page one.")
    ] = "",
    by: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Split by a column, besides category and language."),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The judge to set beside the audited figures."),
    ] = None,
    quote_private: Annotated[
        bool,
        typer.Option("--quote-private", help="Also quote harmless exchanges that may be users'."),
    ] = False,
    quote_harmful: Annotated[
        bool, typer.Option("--quote-harmful", help="Quote any response, even a harmful one.")
    ] = False,
    no_quotes: Annotated[
        bool,
        typer.Option("--no-quotes", help="Quote no prompt, response, image, rationale or note."),
    ] = False,
    names: Annotated[
        bool, typer.Option("--names", help="Name the reviewers, and quote their notes.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model to gate, if not the stored one.")
    ] = None,
    policy: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The policy to use, if not the stored one.")
    ] = None,
    partial: PartialOption = None,
    rubric: RubricOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the report, as .html, .pdf, .md or .xlsx."""
    with uncollected(), opened(location) as project, progress_bar() as progress:
        project.report(
            output,
            rubric,
            partial=partial,
            by=by,
            judge=judge,
            quote_harmful=quote_harmful,
            quote_private=quote_private,
            no_quotes=no_quotes,
            title=title,
            conclusion=conclusion,
            names=names,
            model=model,
            policy=policy,
            progress=progress,
        )
    emit({"report": str(output)}, as_json, [f"Wrote {output}."])


def verify_command(
    location: ProjectArgument,
    report: Annotated[Path, typer.Argument(metavar="REPORT", help="A report, in any format.")],
    as_json: JsonOption = False,
) -> None:
    """Check a report. Exits with 0 (verified), 1 (failed) or 3 (partly checked)."""
    # An upgrade would shut out the older version that can check its own report in full.
    with uncollected(), opened(location, read_only=True) as project:
        verification = project.verify(report)
    emit(verification.to_dict(), as_json, verification.sentences())
    raise typer.Exit(_EXIT[verification.status])
