"""The commands that open, start and close projects."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QCheckBox

from auditor.errors import InputError
from auditor.project import Project
from auditor.ui import desktop
from auditor.ui.dialogs.server import ServerDialog
from auditor.ui.problems import guarded
from auditor.ui.shell.window import Window
from auditor.ui.widgets.dialog import choose_files, tell
from auditor.util.user_dirs import free_name

if TYPE_CHECKING:
    from auditor.importers.options import ImportOptions

_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d+-]+_")
"""How Inspect starts a log's name."""
_PROJECTS = "Auditor projects and packets (*.audit *.packet);;All files (*)"


def open_project(window: Window) -> None:
    choose_files(window, "Open a project", _PROJECTS, lambda paths: window.open(paths[0]))


def connect(window: Window, address: str = "") -> None:
    """Ask for a shared database's address and password. The password is kept nowhere."""
    create = QCheckBox("Start a new project if the database is empty")

    def sign_in(location: str) -> Callable[[object], Project]:
        new = create.isChecked()
        return lambda _: Project.open(location, new)

    dialog = ServerDialog(
        window,
        "Connect to PostgreSQL",
        "Sign in with your database account.",
        create,
        action="Connect",
        task=sign_in,
        then=window.show_project,
    )
    dialog.address.setText(address)
    dialog.open()
    (dialog.password if address else dialog.address).setFocus()


def demo(window: Window) -> None:
    window.open(Project.demo_path())


def import_files(window: Window) -> None:
    choose_files(window, "Import files", "All files (*)", lambda paths: take_files(window, paths))


def import_folder(window: Window) -> None:
    choose_files(window, "Import a folder", "", lambda paths: take_files(window, paths))


def take_files(window: Window, paths: list[Path]) -> None:
    """Do what was meant by giving the window these files: open, merge or import them."""
    from auditor.ui.importing.wizard import ImportWizard
    from auditor.ui.team.merging import offer_merge

    lead = window.workspace is not None and window.session.reviewer.is_lead
    with guarded(window):
        if all(path.suffix.lower() in (".audit", ".packet") for path in paths):
            if not (lead and offer_merge(window, window.session, paths, window.open)):
                window.open(paths[0])
        elif window.project is None:
            name = _TIMESTAMP.sub("", paths[0].with_suffix(".audit").name)
            start_project(window, free_name(paths[0].with_name(name)), paths)
        elif lead:
            ImportWizard(window, window.project, paths).open()
        else:
            raise InputError("Only a lead can import here. Close this project to start your own.")


def start_project(
    window: Window,
    path: Path,
    sources: list[Path],
    after: Callable[[], object] | None = None,
    options: "ImportOptions | None" = None,
) -> None:
    """Import into a project at `path`. If that is new and nothing comes of it, it is removed."""
    from auditor.ui.importing.wizard import ImportWizard

    new = not path.exists()
    with guarded(window):
        project = Project.open(path, create=True)

        def finish() -> None:
            if new and not project.imports():
                project.close()
                path.unlink()
            else:
                window.show_project(project)
            if wizard.elsewhere:
                start_project(window, wizard.elsewhere, sources, after, wizard.options)
            elif after:
                after()

        wizard = ImportWizard(window, project, sources, new, options)
        wizard.finished.connect(lambda _: finish())
        wizard.open()


def add_to_desktop(window: Window) -> None:
    tell(window, "Added", desktop.install())


def switch_reviewer(window: Window) -> None:
    window.ask_who()


def close_project(window: Window) -> None:
    window.show_project(None)


def quit_app(window: Window) -> None:
    window.close()
