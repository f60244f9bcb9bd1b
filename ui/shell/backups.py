"""Restoring a backup, and offering to when a project's file is damaged or gone."""

import time
from contextlib import suppress
from pathlib import Path

from auditor.errors import StoreError
from auditor.history import backups, recovery
from auditor.project import Project
from auditor.ui import tasks
from auditor.ui.problems import describe
from auditor.ui.progress import run_long
from auditor.ui.shell.opening import open_project
from auditor.ui.shell.window import Window
from auditor.ui.widgets.basics import Text
from auditor.ui.widgets.dialog import Dialog, for_the_window, tell
from auditor.ui.widgets.table import Table
from auditor.util.progress import Progress
from auditor.util.words import pluralize

_RESCUE_TRIES, _RESCUE_PAUSE_SECONDS = 20, 0.1


def restore_backup(window: Window, original: Path | None = None) -> None:
    available = backups.backups(original)
    if not available:
        tell(window, "No backups yet", "Auditor backs up each project file that you work on.")
        return
    table = Table("Backups", stretch=3)
    table.setProperty("role", "boxed")
    rows = [[b.original.name, str(b.number), b.taken, str(b.original.parent)] for b in available]
    table.fill(["Project", "Backup", "Taken", "Folder"], rows)
    table.selectRow(0)
    about = (
        "The backup opens as a new file beside the project, with the work done on this computer "
        "since. Nothing is overwritten."
    )
    Dialog(
        window,
        "Restore a backup",
        Text(about, "muted", wrap=True),
        table,
        action="Restore",
        save=lambda: _restore(window, available[max(0, table.currentRow())]),
        width=700,
    ).open()


def _restore(window: Window, backup: backups.Backup) -> None:
    # The restored file may take a deleted one's name, and the two must never share a journal.
    if window.project and window.project.info.path == backup.original:
        window.show_project(None)

    def restore(_: Progress) -> tuple[Project, list[str]]:
        path, said = recovery.restore(backup)
        return Project.open(path), said

    def restored(result: tuple[Project, list[str]]) -> None:
        project, said = result
        window.show_project(project)
        info = project.info
        labelled = pluralize(sum(map(info.labelled, info.rubrics)), "labelled item")
        tell(
            window,
            "Restored",
            for_the_window(
                " ".join([f"You are now in {info.location}, which has {labelled}.", *said])
            ),
        )

    run_long(window, "Restoring", restore, restored)


def reopen(window: Window, project: Project) -> None:
    """Open again a project that was replaced or purged while it was open."""
    name = project.info.name

    def opened(again: Project) -> None:
        window.show_project(again)
        if said := project.take_notices() + again.take_notices():
            tell(window, f"{name} was opened again", for_the_window(" ".join(said)))

    window.show_project(None)
    run_long(window, f"Opening {name} again", lambda _: project.open_again(), opened)


def cannot_open(window: Window, path: Path, error: Exception) -> None:
    dialog = Dialog(window, f"{path.name} can't be opened", Text(describe(error), wrap=True))
    if backups.backups(path):
        dialog.offer("Restore a backup…", lambda: restore_backup(window, path))
    dialog.open()


def _back_up_vanished(project: Project) -> None:
    """No new connection can be made to the file, so wait for one that another thread is using."""
    for _ in range(_RESCUE_TRIES):
        with suppress(StoreError):
            return project.back_up()
        time.sleep(_RESCUE_PAUSE_SECONDS)
    return project.back_up()


def rescue(window: Window, project: Project, path: Path) -> None:
    """Back up a file that has gone, through the connection that still holds it, and say so."""
    title = f"{path.name} was moved or deleted"

    def saved(_: None) -> None:
        message = (
            "Everything shown as saved is safe, but nothing more can be added. If you moved the "
            "file, open it from its new place. If not, restore it: Auditor has just backed it up."
        )
        # This appears unasked, so the button that a stray key may press changes nothing.
        dialog = Dialog(window, title, Text(message, wrap=True))
        dialog.offer("Restore it", lambda: _restore(window, backups.backups(path)[0]))
        dialog.offer("Open it from its new place…", lambda: open_project(window))
        dialog.main_button.setFocus()
        dialog.open()

    def failed(error: Exception) -> None:
        advice = "Put the file back, or open it from its new place. Auditor couldn't back it up:"
        tell(window, title, f"{advice} {describe(error)}")

    tasks.start(window, lambda: _back_up_vanished(project), saved, failed, must_end=True)
