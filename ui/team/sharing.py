"""The dialogs that share a project: by packet, or on a server."""

import re
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import quote

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from auditor.errors import InputError
from auditor.history.actors import tidy
from auditor.project import Project
from auditor.team.packets import MOST_ITEMS
from auditor.ui.dialogs.server import ServerDialog
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.team.merging import merge_files
from auditor.ui.widgets.basics import Text
from auditor.ui.widgets.dialog import Dialog, ask, choose_destination, choose_files, form, tell
from auditor.util.progress import Progress
from auditor.util.user_dirs import free_name
from auditor.util.words import pluralize


def make_packet(parent: QWidget, session: Session, reviewer: str = "") -> None:
    name, items = QLineEdit(reviewer), QSpinBox(minimum=1, maximum=MOST_ITEMS, value=100)
    rubric = session.rubric.name
    feedback = QCheckBox("Also send the rulings on their earlier work, with the reasons")

    def choose() -> None:
        who, count, rulings = tidy("reviewer", name.text()), items.value(), feedback.isChecked()
        suggested = free_name(Path(session.beside(re.sub(r"\W+", "-", who) + ".packet")))
        choose_destination(
            parent,
            "Save the packet",
            str(suggested),
            "Packets (*.packet)",
            lambda path: write(who, count, path, rulings),
        )

    def write(who: str, count: int, path: Path, rulings: bool) -> None:
        def done(packed: int) -> None:
            message = (
                f"{path.name} holds {pluralize(packed, 'item')}. Send it to {who}, who opens it in "
                "Auditor. When it comes back, drop it on this window."
            )
            tell(parent, "The packet is ready", message)

        pack, asked = session.project.packet, session.info.asked_with(rubric)
        run_long(parent, "Choosing items", lambda _: pack(who, count, path, asked, rulings), done)

    about = "A small file for one reviewer to work on offline. It holds no colleague's labels."
    fields = form(("Reviewer", name), ("Items", items))
    note = Text(about, "muted", wrap=True)
    Dialog(parent, "Make a packet", note, fields, feedback, action="Save as…", save=choose).open()


def merge(parent: QWidget, session: Session) -> None:
    kinds = "Packets and copies (*.packet *.audit);;All files (*)"
    choose_files(parent, "Merge", kinds, lambda paths: merge_files(parent, session, paths))


def copy_to_server(parent: QWidget, session: Session) -> None:
    window, name = parent.window(), session.reviewer.name

    def copy(location: str, progress: Progress) -> Project:
        session.project.copy_to(location, progress)
        project = Project.open(location)
        # Under a second name, one person would be asked for a second review of their own labels.
        with suppress(InputError):  # The account's name is taken: it is that reviewer's.
            project.rename("reviewer", name, project.info.fixed_reviewer or name)
        return project

    def move(project: Project) -> None:
        message = (
            f"You are now working on the server, and {session.info.name} stays as it was. Next, "
            "choose Admit on the Team screen for each colleague's account."
        )
        session.moved.emit(project)
        tell(window, "The project was copied", message)

    about = "The database must be empty. There, your account's name becomes your name as reviewer."
    ServerDialog(
        parent,
        "Copy to PostgreSQL",
        about,
        action="Copy",
        task=lambda to: partial(copy, to),
        then=move,
    ).open()


def admit(parent: QWidget, session: Session) -> None:
    def let_in(account: str) -> None:
        session.project.admit(account)
        account = account.strip()
        address = re.sub("//([^@/]*@)?", f"//{quote(account, '')}@", session.info.location, count=1)
        steps = f"Send them this address, for File ▸ Connect to PostgreSQL:\n\n{address}"
        tell(parent, f"{account} is admitted", steps)

    ask(parent, "Admit a database account", "Account", "Admit", let_in)
