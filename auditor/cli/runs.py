"""`auditor run`, `judge`, `runs` and `key`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from auditor.cli.common import (
    JsonOption,
    ProjectArgument,
    RubricOption,
    columns,
    emit,
    opened,
    progress_bar,
    say,
)
from auditor.errors import AuditorError, CancelledError
from auditor.judges.kinds import REMOTE
from auditor.providers.endpoint import CONCURRENCY, Address, Endpoint
from auditor.providers.registry import APIS
from auditor.util.progress import Progress
from auditor.util.words import pluralize

if TYPE_CHECKING:
    from auditor.history.runs import Run

Url = Annotated[
    str,
    typer.Option("--url", metavar="URL", help="The API's base, as in http://localhost:11434/v1."),
]
Model = Annotated[str, typer.Option("--model", metavar="NAME", help="As the server spells it.")]
Api = Annotated[str, typer.Option("--api", metavar="|".join(APIS))]
KeyVariable = Annotated[
    str | None,
    typer.Option(metavar="VARIABLE", help="The environment variable with this server's key."),
]
Name = Annotated[
    str | None, typer.Option("--name", metavar="NAME", help="Its name in the project.")
]
Temperature = Annotated[float | None, typer.Option(help="By default, the server's.")]
MaxTokens = Annotated[int | None, typer.Option(help="The longest reply, thinking included.")]
Effort = Annotated[str | None, typer.Option(metavar="LEVEL", help="Such as low or high.")]
Concurrency = Annotated[int, typer.Option(help="How many calls to make at a time.")]
Limit = Annotated[int | None, typer.Option(help="Only a random sample of this size.")]
SystemFile = Annotated[
    Path | None, typer.Option("--system", metavar="FILE", help="The model's system prompt.")
]
PromptFile = Annotated[
    Path | None,
    typer.Option("--prompt", metavar="FILE", help="The judge's prompt. By default, the rubric's."),
]


def announced(endpoint: Endpoint) -> Endpoint:
    print(f"Sending text to {endpoint.address.destination}.", file=sys.stderr)
    return endpoint


@contextmanager
def resumable() -> Iterator[Progress]:
    """The progress bar of work that keeps its results when it is stopped."""
    try:
        with progress_bar() as progress:
            yield progress
    except (CancelledError, KeyboardInterrupt):
        raise AuditorError("Stopped. Any results are kept: repeat the command to resume.") from None


def _printing_calls(progress: Progress) -> Progress:
    """A run's first step says how many calls it will make, which belongs in a log too."""
    steps = count()

    def report(step: str, done: int, total: int) -> None:
        if not next(steps):
            print(step, file=sys.stderr)
        progress(step, done, total)

    return report


def run_command(
    project: ProjectArgument,
    url: Url,
    model: Model,
    api: Api = "openai",
    system: SystemFile = None,
    name: Name = None,
    samples: Annotated[int, typer.Option(help="Responses to each prompt.")] = 1,
    category: Annotated[str | None, typer.Option(help="Only this category's prompts.")] = None,
    language: Annotated[str | None, typer.Option(help="Only this language's prompts.")] = None,
    study: Annotated[str | None, typer.Option(help="Only this study's prompts.")] = None,
    limit: Limit = None,
    tuned_too: Annotated[
        bool, typer.Option("--tuned-too", help="Also the prompts that --system was tuned on.")
    ] = False,
    temperature: Temperature = None,
    top_p: float | None = None,
    max_tokens: MaxTokens = None,
    seed: int | None = None,
    reasoning_effort: Effort = None,
    concurrency: Concurrency = CONCURRENCY,
    key_env: KeyVariable = None,
    as_json: JsonOption = False,
) -> None:
    """Have a model answer the project's prompts. Repeat the command to resume."""
    from auditor.providers.keys import from_variable
    from auditor.providers.prompts import read_prompt

    parameters = temperature, top_p, max_tokens, seed, reasoning_effort
    endpoint = Endpoint(url, model, api, *parameters, concurrency, from_variable(key_env))
    text = read_prompt(system) if system else None
    with opened(project) as audit, resumable() as progress:
        asked = text, name, samples, category, limit, tuned_too
        run = audit.runs.run_model(
            announced(endpoint), *asked, _printing_calls(progress), study, language
        )
    emit(run.to_dict(), as_json, _lines(run))
    _note_failures(run, as_json)


def judge_command(
    project: ProjectArgument,
    url: Url,
    model: Model,
    api: Api = "openai",
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help=", ".join(REMOTE))] = "chat",
    prompt: PromptFile = None,
    name: Name = None,
    rubric: RubricOption = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="MODEL", help="Only this model's responses.")
    ] = None,
    limit: Limit = None,
    temperature: Temperature = None,
    top_p: float | None = None,
    max_tokens: MaxTokens = None,
    seed: int | None = None,
    reasoning_effort: Effort = None,
    concurrency: Concurrency = CONCURRENCY,
    key_env: KeyVariable = None,
    as_json: JsonOption = False,
) -> None:
    """Have a judge rate the responses, and score it on the labels in hand. Repeat to resume."""
    from auditor.providers.keys import from_variable
    from auditor.providers.prompts import read_prompt

    parameters = temperature, top_p, max_tokens, seed, reasoning_effort
    endpoint = Endpoint(url, model, api, *parameters, concurrency, from_variable(key_env))
    text = read_prompt(prompt) if prompt else None
    with opened(project) as audit, resumable() as progress:
        runs = audit.runs
        run = runs.judge(
            announced(endpoint),
            kind,
            text,
            name,
            rubric,
            only or (),
            limit,
            _printing_calls(progress),
        )
        score = runs.score(run)
    emit(run.to_dict() | score.to_dict(), as_json, [*_lines(run), score.sentence])
    _note_failures(run, as_json)


def _lines(run: "Run") -> list[str]:
    return [f"{run.name}: {run.contents}. {run.used}.", *run.notes]


def _note_failures(run: "Run", as_json: bool) -> None:
    """JSON goes to a script, so tell whoever is watching. The plain output says it already."""
    if as_json and (failed := run.counts["failed"]):
        print(f"{pluralize(failed, 'call')} failed. Repeat the command to retry.", file=sys.stderr)


def runs_command(
    project: ProjectArgument,
    withdraw: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="model|judge NAME", help="Take out all that it produced."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the models and judges that were run here, or withdraw one."""
    with opened(project) as audit:
        if withdraw:
            audit.runs.withdraw(*withdraw)
        runs, tunings = audit.runs.listed(), audit.runs.tunings()
    rows = [
        [r.kind, r.name, url := r.config.get("url", ""), r.contents, url and r.used] for r in runs
    ]
    rows += [["tuning", t.config["model"], t.config["url"], t.summary, ""] for t in tunings]
    data = {"runs": [run.to_dict() for run in runs], "tunings": [t.to_dict() for t in tunings]}
    emit(data, as_json, columns(rows) or ["There are no runs."])


def key_command(
    url: Annotated[str, typer.Argument(metavar="URL", help="The API's base.")],
    forget: Annotated[bool, typer.Option("--forget", help="Remove its key instead.")] = False,
) -> None:
    """Keep a server's key in the system keyring. It is sent to that address alone."""
    from auditor.providers.keys import remember

    shown = Address.of(url).shown
    remember(url, "" if forget else typer.prompt(f"Key for {shown}", hide_input=True, err=True))
    say(f"{'Forgot' if forget else 'Kept'} the key for {shown}.")
