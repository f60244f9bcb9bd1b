"""Commands about this computer: backups, and Auditor's place on its desktop."""

from pathlib import Path
from typing import Annotated

import typer

from auditor.cli.common import columns, opened, say
from auditor.errors import InputError
from auditor.history import backups, recovery

File = Annotated[
    str, typer.Argument(metavar="PROJECT", help="The project's file, as it was named.")
]


def _file(location: str) -> Path:
    if "://" in location:  # The message leaves it out, as it may hold a password.
        raise InputError(
            "Auditor keeps backups only of project files. Back up a PostgreSQL project with the "
            "server's own tools, or with `auditor copy` to a file."
        )
    return Path(location)


def backups_command(
    location: File, now: Annotated[bool, typer.Option("--now", help="Take one first.")] = False
) -> None:
    """List a project file's backups, latest first."""
    path = _file(location)
    if now:
        with opened(location) as project:
            project.back_up()
    rows = [[str(b.number), b.taken, str(b.path)] for b in backups.backups(path)]
    say(*columns(rows) or ["There are none yet. Take one with --now."])


def restore_command(
    location: File,
    number: Annotated[int | None, typer.Option(help="By default, the latest.")] = None,
) -> None:
    """Copy a backup to a new file beside the project, with the work done since."""
    candidates = [b for b in backups.backups(_file(location)) if number in (None, b.number)]
    if not candidates:
        raise InputError(f"There is no such backup of {location}. `auditor backups` lists them.")
    path, said = recovery.restore(candidates[0])
    say(f"Restored the backup of {candidates[0].taken} to {path}.", *said)


def desktop_command(
    remove: Annotated[bool, typer.Option("--remove", help="Undo it.")] = False,
) -> None:
    """Add Auditor to the desktop's menu, and have it open projects and packets."""
    from auditor.ui import desktop

    say(desktop.remove() if remove else desktop.install())


def open_command(
    location: Annotated[str | None, typer.Argument(metavar="[PROJECT]")] = None,
) -> None:
    """Open the window, to review a project. Errors are shown there too, not printed."""
    from auditor.ui.launch import launch

    raise typer.Exit(launch(location, errors_in_window=True))
