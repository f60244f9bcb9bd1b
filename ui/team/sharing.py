"""The dialogs that share a project: by packet, or on a server."""

import re
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QLineEdit, QSpinBox, QWidget

from auditor.history.actors import tidy
from auditor.project import Project
from auditor.team.packets import MOST_ITEMS
from auditor.ui.dialogs.copying import copy_to
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.team.merging import merge_files
from auditor.ui.widgets.basics import Text
from auditor.ui.widgets.dialog import Dialog, ask, choose_destination, choose_files, form, tell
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
    address = QLineEdit(placeholderText="postgresql://you@server/database")
    password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
    after = "Connect to it from the File menu, then admit your team's accounts on this screen."
    Dialog(
        parent,
        "Copy to PostgreSQL",
        Text("The database must be empty. The password isn't saved.", "muted", wrap=True),
        form(("Address", address), ("Password", password)),
        action="Copy",
        save=lambda: copy_to(
            parent, session, Project.address(address.text().strip(), password.text()), after
        ),
    ).open()


def admit(parent: QWidget, session: Session) -> None:
    ask(parent, "Admit a database account", "Account", "", session.project.admit)
