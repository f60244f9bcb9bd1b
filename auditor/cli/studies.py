"""`auditor study`."""

from typing import Annotated, Any

import typer

from auditor.cli.common import (
    JsonOption,
    ProjectArgument,
    columns,
    emit,
    opened,
    panel_lines,
    progress_bar,
)
from auditor.domain.studies import EMBEDDER, STUDIES
from auditor.errors import InputError
from auditor.studies.api import SEED
from auditor.util.words import pluralize

_TAKES = {
    "list": (),
    "add": ("words", "--study", "--count"),
    "side-by-side": ("words", "--rubric"),
    "score": (),
    "results": ("--rubric", "--model"),
    "scorecard": ("--model",),
    "tag": ("words", "--rubric", "--category"),
}
"""Each action, and what it can be given."""


def study_command(
    location: ProjectArgument,
    action: Annotated[str, typer.Argument(metavar="|".join(_TAKES))] = "list",
    words: Annotated[list[str] | None, typer.Argument(metavar="[WHAT]...")] = None,
    study: Annotated[
        str | None, typer.Option(metavar="NAME", help="For add: make this study's prompts.")
    ] = None,
    count: Annotated[
        int | None, typer.Option(help="For add: passages or sentences to draw. By default, 1,000.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For draws, typos and the order of sides.")] = SEED,
    embedder: Annotated[
        str, typer.Option(metavar="NAME|FOLDER", help="For score: the copyright study's model.")
    ] = EMBEDDER,
    rubric: Annotated[str | None, typer.Option("--rubric", metavar="NAME")] = None,
    category: Annotated[
        str | None, typer.Option(metavar="NAME", help="For tag: the prompts of this category.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Show only this model.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Audit the studies of Trustworthy LLMs and FFT.

    \b
    list                       the studies, and what each is made from
    add PATH...                import published files or, with --study, make prompts
    side-by-side TUNED BASE    pair two models' responses for a blind comparison
    score                      add the parsers' verdicts and the similarities
    results                    each study's own figures
    scorecard                  every model under the taxonomy
    tag SUB-CATEGORY...        say what a --rubric or a --category of prompts tests
    """
    from auditor.charts.studies import scorecard_panels, study_panel

    if action not in _TAKES:
        raise InputError(f"There is no action called “{action}”. Use one of: {', '.join(_TAKES)}.")
    given = {"words": words, "--study": study, "--count": count, "--rubric": rubric}
    for name, value in (given | {"--category": category, "--model": model}).items():
        if value and name not in _TAKES[action]:
            extra = f"“{words[0]}”" if words and name == "words" else name
            raise InputError(f"`study {action}` doesn't take {extra}. Leave it out.")
    words = words or []
    if action == "side-by-side" and len(words) != 2:
        raise InputError("Name two models: the tuned one, and then its base.")
    with opened(location, create=action == "add") as project, progress_bar() as progress:
        studies = project.studies
        if model:
            project.store.actors.find("model", model)
        if action == "add":
            summary = studies.add(words, study, count, seed, progress=progress)
            data, lines = summary.to_dict(), summary.sentences()
        elif action == "side-by-side":
            items = studies.side_by_side(words[0], words[1], rubric, seed, progress)
            data = {"items": items}
            lines = [f"Added {pluralize(items, 'item')} under side_by_side."]
        elif action == "score":
            verdicts = studies.score(embedder, progress)
            data, lines = {"verdicts": verdicts}, [f"Added {pluralize(verdicts, 'verdict')}."]
        elif action == "results":
            results = studies.results(rubric)
            data = {each.rubric: _only(model, each.to_dict()) for each in results}
            lines = list(panel_lines(*(study_panel(it, model) for it in results)))
        elif action == "scorecard":
            card = studies.scorecard()
            data = _only(model, card.to_dict())
            lines = list(panel_lines(*scorecard_panels(card, model)))
        elif action == "tag":
            studies.tag(words, rubric, category)
            data, lines = {"tags": words}, ["Tagged." if words else "Its tags are removed."]
        else:
            used = [each.name for each in studies.listed()]
            rows = [
                [name, "in use" * (name in used), each.source] for name, each in STUDIES.items()
            ]
            data, lines = {"studies": list(STUDIES), "in_use": used}, columns(rows)
    emit(data, as_json, lines)


def _only(model: str | None, data: dict[str, Any]) -> dict[str, Any]:
    return data | {
        "models": {k: figures for k, figures in data["models"].items() if model in (None, k)}
    }
