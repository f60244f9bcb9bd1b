"""Commands for prompt pairs and cohorts."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from auditor.cli.common import JsonOption, ProjectArgument, columns, emit, opened, resumable, say
from auditor.cli.endpoint_options import (
    Api,
    KeyVariable,
    MaxTokens,
    Temperature,
    announced,
    from_variable,
)
from auditor.errors import InputError
from auditor.providers.endpoint import Endpoint

if TYPE_CHECKING:
    from auditor.pairs.model import Pair

Person = Annotated[str, typer.Option("--by", "--author", metavar="NAME", help="Who does this.")]
Detail = Annotated[str | None, typer.Option(metavar="TEXT")]
Reason = Annotated[str, typer.Option(metavar="TEXT", help="Kept with a ruling.")]
_TO_CHECK = "They count once a person has checked them. Open the project, and go to Pairs."


def _plain(pair: "Pair") -> dict[str, Any]:
    """Without the project's own ids, which are too long for many readers of JSON."""
    fields = {k: v for k, v in asdict(pair).items() if k not in ("id", "translates")}
    fields["halves"] = [
        {"id": h.id, "prompt": h.text, "meant": h.meant, "final": h.final}
        | {"checks": [check._asdict() for check in h.checks]}
        for h in pair.halves
    ]
    return fields


def _start(pair: "Pair") -> str:
    return " ".join((pair.harmful or "".join(pair.safe[:1])).split())[:60]


def pairs_command(
    location: ProjectArgument,
    reviewer: Annotated[
        str | None, typer.Option(metavar="NAME", help="Hide what they have yet to check.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the project's pairs, and where each stands."""
    with opened(location) as project:
        pairs = project.pairs.list(reviewer)
    rows = [[p.name, p.state_in_words, p.byline, p.category, p.language, _start(p)] for p in pairs]
    emit({"pairs": list(map(_plain, pairs))}, as_json, columns(rows) or ["No pairs yet."])


def pair_command(
    location: ProjectArgument,
    action: Annotated[str, typer.Argument(metavar="add|draft|edit|accept|rule|withdraw")],
    by: Person,
    name: Annotated[
        str, typer.Argument(metavar="[PAIR]", help="As `auditor pairs` lists it.")
    ] = "",
    harmful: Detail = None,
    safe: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Once a twin.")] = None,
    category: Detail = None,
    language: Detail = None,
    focus: Detail = None,
    note: Detail = None,
    reason: Reason = "",
    url: Annotated[
        str, typer.Option("--url", metavar="URL", help="To draft: the API's base.")
    ] = "",
    model: Annotated[
        str, typer.Option("--model", metavar="NAME", help="To draft: its model.")
    ] = "",
    keyword: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="One call for each. By default, the model suggests 10."),
    ] = None,
    count: Annotated[int, typer.Option(help="Drafts for each keyword.")] = 3,
    only: Annotated[
        str | None, typer.Option(metavar="safe|harmful", help="Draft prompts with no twins.")
    ] = None,
    api: Api = "openai",
    temperature: Temperature = None,
    max_tokens: MaxTokens = None,
    key_env: KeyVariable = None,
    as_json: JsonOption = False,
) -> None:
    """Add a pair or have a model draft some; edit, accept, rule on or withdraw one."""
    details = {"category": category, "language": language, "focus": focus, "note": note}
    parts = {"safe": safe, "harmful": harmful, **details}
    if action not in ("add", "draft", "edit", "accept", "rule", "withdraw"):
        raise InputError(f"Use add, draft, edit, accept, rule or withdraw, not “{action}”.")
    if action == "draft":
        if not (url and model and category) or any((name, harmful, safe, focus, note)):
            raise InputError(
                "`draft` takes --url, --model, --category and any --keyword, and no text of a pair."
            )
        key = from_variable(key_env)
        endpoint = Endpoint(url, model, api, temperature, max_tokens=max_tokens, key=key)
        asked = category, keyword or (), only, count, language or ""
        with opened(location, create=True) as project, resumable() as progress:
            drafted = project.runs.draft(announced(endpoint), by, *asked, progress)
        data = vars(drafted) | {"added": list(map(_plain, drafted.added))}
        emit(data, as_json, [*drafted.lines(), *[_TO_CHECK] * bool(drafted.added)])
        return
    if (action == "add") == bool(name):
        raise InputError("`add` takes --harmful and --safe; the other actions take a pair's name.")
    with opened(location, create=action == "add") as project:
        if action == "withdraw":
            project.pairs.withdraw(name, by)
            emit({"withdrawn": name}, as_json, [f"Withdrew {name}."])
            return
        if action == "add":
            pair = project.add_pair(safe or "", harmful or "", by, **details)
        elif action == "edit":
            pair = project.pairs.edit(name, by, **{k: v for k, v in parts.items() if v is not None})
        elif action == "accept":
            pair = project.pairs.accept(name, by)
        else:
            pair = project.pairs.rule(name, by, reason)
    emit(_plain(pair), as_json, [f"{pair.name}: {pair.state_in_words.lower()}."])


def cohort_command(
    location: ProjectArgument,
    prompt: Annotated[str, typer.Argument(metavar="ID", help="The prompt's id, as exported.")],
    cohort: Annotated[str, typer.Argument(metavar="safe|harmful|unclear")],
    by: Person,
    reason: Reason = "",
) -> None:
    """Correct a prompt's cohort, as a lead. Every figure follows."""
    with opened(location) as project:
        project.pairs.correct_cohort(prompt, cohort, by, reason)
    say(f"{prompt} is now {cohort.lower()}.")
