"""Saving a copy of the project, which is whole whatever is being written meanwhile."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.widgets.dialog import choose_destination, tell
from auditor.util.user_dirs import free_name


def save_copy(parent: QWidget, session: Session) -> None:
    def copy(path: Path) -> None:
        after = f"You are still in {session.info.name}. Work done in {path.name} can be merged."
        run_long(
            parent,
            "Copying the project",
            lambda progress: session.project.copy_to(path, progress),
            lambda _: tell(parent, "The project was copied", after),
        )

    ending, kind = ("packet", "Packets") if session.info.is_packet else ("audit", "Projects")
    suggested = str(free_name(Path(session.beside(f"copy.{ending}"))))
    choose_destination(parent, "Save a copy", suggested, f"{kind} (*.{ending})", copy)
