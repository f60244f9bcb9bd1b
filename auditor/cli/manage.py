"""Commands that look after a project: its imports, names, settings and rubrics."""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from auditor.cli.common import JsonOption, ProjectArgument, columns, emit, opened, progress_bar, say
from auditor.domain.rubrics import built_in
from auditor.errors import InputError
from auditor.history.changes import undone


def imports_command(location: ProjectArgument, as_json: JsonOption = False) -> None:
    """List what has been imported or merged."""
    with opened(location) as project:
        imports = project.imports()
    rows = [[str(i.number), i.at[:10], i.source, i.contents] for i in imports]
    emit({"imports": list(map(asdict, imports))}, as_json, columns(rows) or ["Nothing yet."])


def withdraw_command(
    location: ProjectArgument,
    number: Annotated[int, typer.Argument(help="As `auditor imports` lists it.")],
) -> None:
    """Take a wrong import out of the project, or undo a merge."""
    with opened(location) as project:
        gone = project.withdraw(number)
        if gone.kind == "merge":
            say(undone(project.store, gone))
        else:
            say(f"Withdrew import {number}: {gone.source}.")
            say("Its text stays in the project and its backups until you run `auditor purge`.")


def purge_command(
    location: ProjectArgument,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask first.")] = False,
) -> None:
    """Erase the text of all that was withdrawn, from the project and its backups."""
    with opened(location) as project:
        plan = project.preview_purge()
        say(*plan.sentences())
        if not plan.due:
            return
        if not (yes or (sys.stdin.isatty() and typer.confirm("Purge?"))):
            raise InputError("Nothing was erased. To go ahead without being asked, add --yes.")
        with progress_bar() as progress:
            project.purge(progress)
    say("Purged.")


def rename_command(
    location: ProjectArgument,
    kind: Annotated[str, typer.Argument(metavar="model|judge|reviewer")],
    old: str,
    new: str,
) -> None:
    """Rename a model, a judge or a reviewer."""
    with opened(location) as project:
        project.rename(kind, old, new)
    say(f"Renamed the {kind} “{old}” to “{new}”.")


def settings_command(
    location: ProjectArgument,
    changes: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
    as_json: JsonOption = False,
) -> None:
    """Show the project's settings, or change some, as in precision=0.02 or budget=300."""
    with opened(location) as project:
        if changes:
            project.configure(**dict(map(_setting, changes)))
        values = asdict(project.settings)
        values["aim_judge"] = project.store.actors.name(values["aim_judge"]) or None
        series = values["series"]
        if not isinstance(series, bool):
            values["series"] = list(map(project.store.actors.name, series))
    releases = "all" if series is True else ",".join(values["series"] or ()) or None
    shown = values | {"series": releases, "together": ",".join(values["together"]) or None}
    rows = [[name, "none" if v is None else str(v)] for name, v in shown.items() if v != ""]
    emit(values, as_json, columns(rows))


def _setting(change: str) -> tuple[str, Any]:
    name, equals, value = change.partition("=")
    if not equals:
        raise InputError(f"Write a setting as NAME=VALUE, not “{change}”.")
    name = name.strip().replace("-", "_")
    if value.strip().lower() in ("", "none"):
        return name, None
    try:
        return name, value if name in ("aim_judge", "series") else json.loads(value)
    except ValueError:
        return name, value


def rubrics_command(
    location: ProjectArgument,
    add: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add or update a rubric from TOML.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Take the built-in rubrics' newer guidelines.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """List the project's rubrics, or add one of your own."""
    with opened(location, create=add is not None) as project:
        if add:
            project.add_rubric(add)
        names = list({**project.store.rubrics, **built_in()})
        newer = list(filter(None, map(project.info.newer_guideline, names)))
        for rubric in newer if update else ():
            project.add_rubric(rubric)
        rubrics = [project.rubric(name) for name in names]
    rows = [[rubric.name, rubric.question, ", ".join(rubric.names)] for rubric in rubrics]
    news = "now has the newer guideline." if update else "has a newer guideline: add --update."
    lines = [*columns(rows), *(f"The {rubric.name} rubric {news}" for rubric in newer)]
    emit({rubric.name: rubric.to_dict() for rubric in rubrics}, as_json, lines)
