"""`auditor tune`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from auditor.cli.common import JsonOption, ProjectArgument, RubricOption, emit, opened, progress_bar
from auditor.cli.endpoint_options import (
    Api,
    Concurrency,
    Effort,
    KeyVariable,
    MaxTokens,
    Model,
    PromptFile,
    SystemFile,
    Temperature,
    Url,
    announced,
    from_variable,
    read_prompt,
)
from auditor.errors import InputError
from auditor.providers.endpoint import CONCURRENCY, Endpoint
from auditor.providers.registry import APIS
from auditor.runs.tuning import BUDGET
from auditor.util.atomic_files import replacing

_Url = Annotated[str | None, typer.Option(metavar="URL", help="By default, --url.")]
_Api = Annotated[str | None, typer.Option(metavar="|".join(APIS))]


def tune_command(
    location: ProjectArgument,
    target: Annotated[str, typer.Argument(metavar="judge|system", help="The prompt to rewrite.")],
    url: Url,
    model: Model,
    api: Api = "openai",
    prompt: PromptFile = None,
    system: SystemFile = None,
    budget: Annotated[int, typer.Option(help="The most calls to make, of every kind.")] = BUDGET,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the prompt here.")
    ] = None,
    weak_spots_of: Annotated[
        str | None,
        typer.Option(metavar="JUDGE", help="For judge: dwell on this judge's weak spots."),
    ] = None,
    rubric: RubricOption = None,
    temperature: Temperature = None,
    max_tokens: MaxTokens = None,
    reasoning_effort: Effort = None,
    concurrency: Concurrency = CONCURRENCY,
    key_env: KeyVariable = None,
    writer_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="It rewrites. By default, --model does.")
    ] = None,
    writer_url: _Url = None,
    writer_api: _Api = None,
    writer_key_env: KeyVariable = None,
    judge_model: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For system: it reads replies, in the detector's place."),
    ] = None,
    judge_url: _Url = None,
    judge_api: _Api = None,
    judge_key_env: KeyVariable = None,
    as_json: JsonOption = False,
) -> None:
    """Rewrite a judge's prompt or a model's system prompt, and test it on unseen items."""

    if target not in ("judge", "system"):
        raise InputError(f"What can be tuned is a judge or a system prompt, not “{target}”.")
    if target == "judge" and (system or judge_model or judge_url):
        raise InputError("To tune a judge, name it with --url and --model, and give --prompt.")
    if target == "system" and prompt and not (judge_model or judge_url):
        raise InputError("Give the system prompt with --system. --prompt goes with --judge-model.")
    if target == "system" and rubric not in (None, "refusal"):
        raise InputError("Balanced accuracy is about refusals. Leave out --rubric.")
    if target == "system" and weak_spots_of:
        raise InputError("Weak spots are for tuning a judge. Leave out --weak-spots-of.")
    key = from_variable(key_env)
    parameters = temperature, None, max_tokens, None, reasoning_effort
    endpoint = announced(Endpoint(url, model, api, *parameters, concurrency, key))

    def other(name: str | None, at: str | None, protocol: str | None, env: str | None) -> Endpoint:
        """At another address, it has neither this one's key nor its API."""
        if at in (None, url):
            return Endpoint(url, name or model, protocol or api, key=from_variable(env) or key)
        elsewhere = Endpoint(str(at), name or model, protocol or "openai", key=from_variable(env))
        return announced(elsewhere)

    writer = other(writer_model, writer_url, writer_api, writer_key_env)
    judged = judge_model or judge_url
    judge = other(judge_model, judge_url, judge_api, judge_key_env) if judged else None
    judging, instructions = read_prompt(prompt), read_prompt(system)
    # The file is opened first, so that a bad path is found before any call is paid for.
    with (
        opened(location) as project,
        replacing(output) if output else nullcontext() as aside,
        progress_bar() as progress,
    ):
        if target == "judge":
            tuning = project.runs.tune_judge(
                endpoint, judging, budget, writer, rubric, progress, weak_spots_of
            )
        else:
            tune = project.runs.tune_system
            tuning = tune(endpoint, instructions, budget, writer, judge, judging, progress)
        if aside:
            aside.write_text(tuning.prompt + "\n", "utf-8")
    prompt_line = f"The prompt is in {output}." if output else tuning.prompt
    emit(tuning.to_dict(), as_json, [*tuning.lines(), "", prompt_line])
