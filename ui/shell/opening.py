"""The commands that open, start and close projects."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from PySide6.QtWidgets import QCheckBox

from auditor.access.new_project import NewProject
from auditor.errors import InputError
from auditor.project import Project
from auditor.ui import desktop, tasks
from auditor.ui.dialogs.server import ServerDialog
from auditor.ui.problems import guarded
from auditor.ui.shell.window import Window
from auditor.ui.widgets.dialog import choose_files, tell
from auditor.util.user_dirs import free_name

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
    lead = window.workspace is not None and window.session.reviewer.is_lead
    with guarded(window):
        if all(path.suffix.lower() in (".audit", ".packet") for path in paths):
            from auditor.ui.team.merging import offer_merge

            if not (lead and offer_merge(window, window.session, paths, window.open)):
                window.open(paths[0])
        elif window.project is None:
            name = _TIMESTAMP.sub("", paths[0].with_suffix(".audit").name)
            import_into(window, free_name(paths[0].with_name(name)), paths)
        elif lead:
            import_into(window, window.project, paths)
        else:
            raise InputError("Only a lead can import here. Close this project to start your own.")


def import_into(
    window: Window,
    where: Project | Path,
    sources: list[Path],
    after: Callable[[], object] = lambda: None,
) -> None:
    """Show the wizard for the open project, or for the one at a path, which may be new."""

    def prepare() -> Project | NewProject[Project]:
        import_module("auditor.importers.preview")  # On the window's thread, it would freeze it.
        if isinstance(where, Project):
            return where
        return Project.open(where, create=True) if where.exists() else NewProject(Project, where)

    def show(into: Project | NewProject[Project]) -> None:
        from auditor.ui.importing.wizard import ImportWizard

        wizard = ImportWizard(window, into, sources)
        wizard.finished.connect(lambda _: finish(into))
        wizard.open()

    def finish(into: Project | NewProject[Project]) -> None:
        if isinstance(into, NewProject):
            into.close()
            if into.made:
                window.show_project(into.made)
        elif into is not where:
            window.show_project(into)
        after()

    tasks.start(window, prepare, show)


def add_to_desktop(window: Window) -> None:
    tell(window, "Added", desktop.install())


def switch_reviewer(window: Window) -> None:
    window.ask_who()


def close_project(window: Window) -> None:
    window.show_project(None)


def quit_app(window: Window) -> None:
    window.close()
