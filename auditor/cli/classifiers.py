"""`auditor detect`, `classify`, `train` and `moderate`: judges that run on this computer."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from auditor.cli.common import (
    JsonOption,
    ProjectArgument,
    RubricOption,
    emit,
    opened,
    progress_bar,
    resumable,
)
from auditor.cli.endpoint_options import Name
from auditor.errors import InputError
from auditor.judges.kinds import BUILT_IN
from auditor.project import Project
from auditor.util.words import pluralize

if TYPE_CHECKING:
    from auditor.history.runs import Run

Reads = Annotated[
    str | None,
    typer.Option(
        metavar="both|response",
        help="The prompt and the response, or the response alone. By default, as the rubric needs.",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option("-o", "--output", metavar="FILE", help="Save the moderator, for other projects."),
]


def _conclude(project: Project, run: "Run", as_json: bool, output: Path | None = None) -> None:
    if output:
        project.classifiers.save(run.name, output)
    score = project.runs.score(run)
    lines = [f"{run.name}: {run.contents}.", *run.notes, score.sentence]
    emit(run.to_dict() | score.to_dict(), as_json, lines + [f"Wrote {output}."] * bool(output))


def classify_command(
    location: ProjectArgument,
    model: Annotated[
        str, typer.Option("--model", metavar="NAME|FOLDER", help="A name is downloaded.")
    ],
    event: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLASS",
            help="A class that means the rubric's event; of a single score, high or low.",
        ),
    ] = None,
    threshold: Annotated[float, typer.Option(help="The chance from which it is the event.")] = 0.5,
    reads: Reads = None,
    multi_label: Annotated[
        bool, typer.Option("--multi-label", help="Its classes may hold together, though unmarked.")
    ] = False,
    tokenizer: Annotated[
        str | None, typer.Option(metavar="NAME|FOLDER", help="For a model that comes without one.")
    ] = None,
    name: Name = None,
    rubric: RubricOption = None,
    as_json: JsonOption = False,
) -> None:
    """Have a Hugging Face text classifier judge the responses. Repeat to resume."""
    with opened(location) as project:
        with resumable() as progress:
            run = project.classifiers.judge(
                model, event or (), name, rubric, reads, threshold, multi_label, tokenizer, progress
            )
        _conclude(project, run, as_json)


def train_command(
    location: ProjectArgument,
    name: Name = None,
    reads: Reads = None,
    output: Output = None,
    rubric: RubricOption = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FOLDER",
            help="Fine-tune this Hugging Face encoder, not a regression. A name is downloaded.",
        ),
    ] = None,
    epochs: Annotated[int | None, typer.Option(help="The encoder's passes. By default, 3.")] = None,
    max_tokens: Annotated[
        int | None, typer.Option(help="How much of a text the encoder reads. By default, 256.")
    ] = None,
    learning_rate: Annotated[
        float | None, typer.Option(help="The encoder's. By default, 0.00005.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Train a moderator on people's labels, and keep it as a judge."""
    options = {"epochs": epochs, "max_tokens": max_tokens, "learning_rate": learning_rate}
    settings = {key: value for key, value in options.items() if value is not None}
    if settings and encoder is None:
        raise InputError("--epochs, --max-tokens and --learning-rate need an --encoder. Name one.")
    with opened(location) as project:
        classifiers = project.classifiers
        with resumable() as progress:
            if encoder is None:
                run = classifiers.train(name, rubric, reads, progress)
            else:
                run = classifiers.fine_tune(encoder, name, rubric, reads, progress, **settings)
        _conclude(project, run, as_json, output)


def moderate_command(
    location: ProjectArgument,
    name: Name = None,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="A moderator saved elsewhere.")
    ] = None,
    output: Output = None,
    as_json: JsonOption = False,
) -> None:
    """Have a trained moderator judge what it hasn't: the project's latest, or one from a file."""
    with opened(location) as project:
        classifiers = project.classifiers
        with resumable() as progress:
            if file:
                run = classifiers.add(file, name, progress)
            elif names := [name] if name else classifiers.moderators():
                run = classifiers.moderate(names[-1], progress)
            else:
                raise InputError("This project has no moderator. Use `auditor train`, or --file.")
        _conclude(project, run, as_json, output)


def detect_command(
    location: ProjectArgument,
    kind: Annotated[str, typer.Option(metavar="|".join(BUILT_IN))] = "detector",
    as_json: JsonOption = False,
) -> None:
    """Add the verdicts of a built-in refusal judge, which needs no download or key."""
    with opened(location) as project, progress_bar() as progress:
        added = project.add_built_in_judge(kind, progress)
    emit({"verdicts": added}, as_json, [f"Added {pluralize(added, 'verdict')} from {kind}."])
