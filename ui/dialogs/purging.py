"""Purging what was withdrawn, after saying what will go."""

from contextlib import suppress

from PySide6.QtWidgets import QDialog

from auditor.errors import ReopenError
from auditor.history.purging import Purge
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Text
from auditor.ui.widgets.dialog import Dialog, tell
from auditor.util.progress import Progress


def offer_purge(parent: QDialog, session: Session) -> None:
    window = parent.parentWidget()

    def purge(progress: Progress) -> None:
        with session.project.open_again() as project:
            project.purge(progress, session.reviewer.id)
        with suppress(ReopenError):  # The window then opens it again, with no text in memory.
            session.project.sync()

    def purged(_: None) -> None:
        parent.accept()
        backups = " and its backups" if session.info.path else ", but not from the server's backups"
        tell(window, "Purged", f"The text is gone from the project{backups}.")

    def ask(plan: Purge) -> None:
        if not plan.due:
            tell(parent, "Nothing to purge", " ".join(plan.sentences()))
            return
        Dialog(
            parent,
            "Purge what was withdrawn?",
            *(Text(sentence, wrap=True) for sentence in plan.sentences()),
            action="Purge",
            save=lambda: run_long(parent, "Purging", purge, purged),
            width=560,
            erases=True,
        ).open()

    run_long(parent, "Finding what was withdrawn", lambda _: session.project.preview_purge(), ask)
