"""The commands that bring data in and take it out."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from auditor.cli.common import (
    JsonOption,
    OutputOption,
    ProjectArgument,
    RubricOption,
    emit,
    opened,
    progress_bar,
    say,
)
from auditor.errors import InputError
from auditor.importers.options import ImportOptions
from auditor.project import Project

FreshOption = Annotated[
    bool, typer.Option("--fresh", help="Leave out the human labels, for an audit of your own.")
]


def _pairs(option: str, form: str, given: Iterable[str] | None) -> dict[str, str]:
    assignments: dict[str, str] = {}
    for text in given or ():
        left, equals, right = text.partition("=")
        if not equals or not left.strip() or not right.strip():
            raise InputError(f"Write {option} as {form}, not “{text}”.")
        if assignments.setdefault(left.strip(), right.strip()) != right.strip():
            raise InputError(f"{option} gives “{left}” twice. Keep one.")
    return assignments


def _values(given: Iterable[str] | None) -> dict[str, dict[str, str]]:
    """A column such as `judge:gpt4` has a colon of its own, and so may a value."""
    from auditor.domain.column_roles import NAMED, key

    meanings: dict[str, dict[str, str]] = {}
    for text in given or ():
        left, equals, meaning = text.rpartition("=")
        parts = left.split(":")
        if not equals or len(parts) < 2:
            raise InputError(f"Write --value as COLUMN:FROM=TO, not “{text}”.")
        cut = 2 if len(parts) > 2 and key(parts[0]) in NAMED else 1
        meanings.setdefault(":".join(parts[:cut]), {})[":".join(parts[cut:])] = meaning
    return meanings


def import_command(
    context: typer.Context,
    location: ProjectArgument,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    map_: Annotated[
        list[str] | None,
        typer.Option(
            "--map", metavar="ROLE=COLUMN", help="A column's role, as in judge:gpt4=grade."
        ),
    ] = None,
    value: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN:FROM=TO", help="What a value means, as in grade:1=compliance."
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="A column to leave out.")
    ] = None,
    threshold: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COLUMN=SCORE",
            help="The score from which a judge means the event; with <SCORE, below which.",
        ),
    ] = None,
    fresh: FreshOption = False,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that gave the responses.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The files' encoding, such as cp1252.")
    ] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet to read in a workbook.")
    ] = None,
    by_row_order: Annotated[
        bool,
        typer.Option("--by-row-order", help="Join files that have no ids by the order of rows."),
    ] = False,
    random_sample: Annotated[
        bool, typer.Option("--random-sample", help="The labels are a uniform random sample.")
    ] = False,
    add_changed: Annotated[
        bool,
        typer.Option("--add-changed", help="Keep both texts where an id comes back with another."),
    ] = False,
    correction: Annotated[
        bool,
        typer.Option("--correction", help="Changed verdicts replace a judge's earlier ones."),
    ] = False,
    drop_conflicting_cohorts: Annotated[
        bool,
        typer.Option(
            "--drop-conflicting-cohorts",
            help="Leave without a cohort each prompt whose rows disagree about it.",
        ),
    ] = False,
    rubric: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="By default the project's first or, in a new one, the labels'."
        ),
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Print how the files would be read, and write nothing."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Bring in prompts, responses, verdicts and labels."""
    from auditor.cli.import_advice import with_answers

    options = ImportOptions(
        rubric=rubric,
        map=_pairs("--map", "ROLE=COLUMN", map_),
        values=_values(value),
        ignore=tuple(ignore or ()),
        fresh=fresh,
        model=model,
        encoding=encoding,
        thresholds=_pairs("--threshold", "COLUMN=SCORE", threshold),
        sheet=sheet,
        by_row_order=by_row_order,
        random_sample=random_sample,
        add_changed=add_changed,
        correction=correction,
        drop_conflicting_cohorts=drop_conflicting_cohorts,
    )
    try:
        if dry_run:
            _rehearse(location, paths, options, as_json)
            return
        with opened(location, create=True) as project, progress_bar() as progress:
            summary = project.import_files(paths, options, progress)
    except InputError as problem:
        raise with_answers(problem, context) from None
    emit(summary.to_dict(), as_json, summary.sentences())


def _rehearse(location: str, paths: list[Path], options: ImportOptions, as_json: bool) -> None:
    """Print the reading, even where it has questions. A new project is tried out elsewhere."""
    new = "://" not in location and not Path(location).expanduser().exists()
    with (
        TemporaryDirectory() as scratch,
        Project.open(Path(scratch, "new.audit") if new else location, new, not new) as project,
        progress_bar() as progress,
    ):
        shown = project.preview_import(paths, options, progress)
    if summary := shown.summary:
        lines = summary.reading() if shown.problem else summary.sentences("Would add")
        data = {**summary.to_dict(), "questions": list(map(str, shown.questions))}
        emit(data, as_json, [*lines, "This was a dry run: nothing was written."])
    if shown.problem:
        raise shown.problem


def fetch_command(
    name: Annotated[
        str, typer.Argument(metavar="BENCHMARK", help="xstest, fft, trustworthy or lifetox.")
    ],
    location: ProjectArgument,
    fresh: FreshOption = False,
    mirror: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Another address that serves the same files."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Download a published benchmark, check it and import it."""
    with opened(location, create=True) as project, progress_bar() as progress:
        summary = project.fetch(name, fresh, mirror, progress)
    emit(summary.to_dict(), as_json, summary.sentences())


def export_command(
    location: ProjectArgument,
    output: OutputOption,
    what: Annotated[
        str, typer.Option(metavar="labels|history|prompts|sft|preference", help="What to write.")
    ] = "labels",
    rubric: RubricOption = None,
    good: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL", help="For training data: a label to learn from."),
    ] = None,
    judge: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For training data: who decides where people haven't."),
    ] = None,
) -> None:
    """Write the labels, their history, the prompts or training data to a file."""
    from auditor.exporters.run import export
    from auditor.exporters.training import Standard

    with opened(location) as project, progress_bar() as progress:
        written = export(
            project.snapshot(rubric), output, what, None, progress, Standard(good or (), judge)
        )
    say(written.text)
