"""Commands for working as a team: packets, merging, copying, and who does what."""

from pathlib import Path
from typing import Annotated

import typer

from auditor.cli.common import (
    JsonOption,
    ProjectArgument,
    RubricOption,
    columns,
    emit,
    opened,
    progress_bar,
)
from auditor.db import dialects
from auditor.history import people
from auditor.project import Project
from auditor.util.words import pluralize


def _lacks_a_lead(project: Project) -> list[str]:
    """Commands ask for no name, so a project that only they have touched has no lead."""
    db = project.store.db
    led = people.leads(project.store) or db.creator or db.is_packet
    return [] if led else [people.NO_LEAD]


def packet_command(
    location: ProjectArgument,
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="Who it is for.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="A new file, such as ana.packet.")
    ],
    items: Annotated[int, typer.Option(metavar="N", help="The most items that it holds.")] = 100,
    rubric: RubricOption = None,
    feedback: Annotated[
        bool, typer.Option("--feedback", help="Also send the rulings on their earlier work.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Write a small file for one reviewer to work on offline."""
    with opened(location) as project:
        count = project.packet(reviewer, items, output, rubric, feedback)
    short = " That is all there is for them." * (count < items)
    wrote = f"Wrote {pluralize(count, 'item')} for {reviewer} to {output}.{short}"
    lines = [wrote, *_lacks_a_lead(project)]
    emit({"reviewer": reviewer, "items": count, "file": str(output)}, as_json, lines)


def merge_command(
    location: ProjectArgument,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...")],
    accept_changes: Annotated[
        bool,
        typer.Option(
            "--accept-changes",
            help="Also take their changes to settings, the policy, rubrics, roles and names, and "
            "their withdrawals.",
        ),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Take in packets that have come back, or other copies of the project."""
    from auditor.team import disputes

    with opened(location) as project, progress_bar() as progress:
        merged = project.merge(files, progress, accept_changes)
        waiting = sum(disputes.waiting(project.store, name) for name in project.store.rubrics)
    lines = merged.lines()
    if merged.changes and not accept_changes:
        lines.append("To apply the changes, merge again with --accept-changes.")
    if merged.number:
        lines.append(f"To undo this merge: `auditor withdraw PROJECT {merged.number}`.")
    if waiting:
        lines.append(f"Open disputes: {waiting:,}. A lead rules on them in the window.")
    emit(merged.to_dict(), as_json, lines + _lacks_a_lead(project))


def copy_command(
    location: ProjectArgument,
    to: Annotated[str, typer.Argument(help="A new file, or an empty PostgreSQL database.")],
    as_json: JsonOption = False,
) -> None:
    """Copy a whole project, either way between a file and PostgreSQL."""
    with opened(location) as project, progress_bar() as progress:
        project.copy_to(to, progress)
    shown = dialects.without_password(to) if dialects.is_address(to) else to
    emit({"copy": shown}, as_json, [f"Copied the project to {shown}."])


def team_command(
    location: ProjectArgument,
    lead: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Make a lead.")] = None,
    not_lead: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Make a lead a plain reviewer.")
    ] = None,
    admit: Annotated[
        list[str] | None,
        typer.Option(metavar="ACCOUNT", help="Let a PostgreSQL account work on the project."),
    ] = None,
    recall: Annotated[
        list[int] | None,
        typer.Option(metavar="NUMBER", help="Stop waiting for a packet, and free its items."),
    ] = None,
    rubric: RubricOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show each reviewer's figures, anchoring and the packets still out; name leads."""
    from auditor.team import figures

    with opened(location) as project:
        project.rubric(rubric)  # A wrong name is refused before anything changes.
        for names, leads in ((lead, True), (not_lead, False)):
            for name in names or ():
                project.set_lead(name, leads)
        for account in admit or ():
            project.admit(account)
        for number in recall or ():
            project.recall_packet(number)
        team = project.team(rubric)
    rows = [reviewer.cells() for reviewer in team.reviewers]
    lines = [f"Admitted {account}, who can now sign in and review." for account in admit or ()]
    lines += [f"Packet {number}'s items are free for others." for number in recall or ()]
    lines += columns([figures.COLUMNS, *rows]) if rows else ["Nobody has joined yet."]
    lines += _lacks_a_lead(project)
    lines += ["", f"Anchoring: {team.anchoring.points}", team.anchoring.sentence()]
    lines += filter(None, [team.blind_notice])
    lines.append(f"Open disputes: {team.disputes:,}")
    if team.packets:
        lines += ["", *columns([figures.PACKET_COLUMNS, *(out.cells() for out in team.packets)])]
    emit(team.to_dict(), as_json, lines)
