"""`auditor run`, `judge`, `runs` and `key`."""

import sys
from itertools import count
from typing import TYPE_CHECKING, Annotated

import typer

from auditor.cli.common import (
    JsonOption,
    ProjectArgument,
    RubricOption,
    columns,
    emit,
    opened,
    resumable,
    say,
)
from auditor.cli.endpoint_options import (
    Api,
    Concurrency,
    Effort,
    KeyVariable,
    Limit,
    MaxTokens,
    Model,
    Name,
    PromptFile,
    SystemFile,
    Temperature,
    Url,
    announced,
    from_variable,
    read_prompt,
)
from auditor.judges.kinds import REMOTE
from auditor.providers.endpoint import CONCURRENCY, Address, Endpoint
from auditor.util.progress import Progress
from auditor.util.words import pluralize

if TYPE_CHECKING:
    from auditor.history.runs import Run


def _printing_calls(progress: Progress) -> Progress:
    """A run's first step says how many calls it will make, which belongs in a log too."""
    steps = count()

    def report(step: str, done: int, total: int) -> None:
        if not next(steps):
            print(step, file=sys.stderr)
        progress(step, done, total)

    return report


def run_command(
    location: ProjectArgument,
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

    parameters = temperature, top_p, max_tokens, seed, reasoning_effort
    endpoint = Endpoint(url, model, api, *parameters, concurrency, from_variable(key_env))
    with opened(location) as project, resumable() as progress:
        asked = read_prompt(system), name, samples, category, limit, tuned_too
        run = project.runs.run_model(
            announced(endpoint), *asked, _printing_calls(progress), study, language
        )
    emit(run.to_dict(), as_json, _lines(run))
    _note_failures(run, as_json)


def judge_command(
    location: ProjectArgument,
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

    parameters = temperature, top_p, max_tokens, seed, reasoning_effort
    endpoint = Endpoint(url, model, api, *parameters, concurrency, from_variable(key_env))
    with opened(location) as project, resumable() as progress:
        asked = kind, read_prompt(prompt), name, rubric, only or (), limit
        run = project.runs.judge(announced(endpoint), *asked, _printing_calls(progress))
        score = project.runs.score(run)
    emit(run.to_dict() | score.to_dict(), as_json, [*_lines(run), score.sentence])
    _note_failures(run, as_json)


def _lines(run: "Run") -> list[str]:
    return [f"{run.name}: {run.contents}. {run.used}.", *run.notes]


def _note_failures(run: "Run", as_json: bool) -> None:
    """JSON goes to a script, so tell whoever is watching. The plain output says it already."""
    if as_json and (failed := run.counts["failed"]):
        print(f"{pluralize(failed, 'call')} failed. Repeat the command to retry.", file=sys.stderr)


def runs_command(
    location: ProjectArgument,
    withdraw: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="model|judge NAME", help="Take out all that it produced."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the models and judges that were run here, or withdraw one."""
    with opened(location) as project:
        if withdraw:
            project.runs.withdraw(*withdraw)
        runs, tunings = project.runs.listed(), project.runs.tunings()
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
