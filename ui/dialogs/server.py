"""Asking for a PostgreSQL address and its password."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from auditor.errors import AuditorError
from auditor.project import Project
from auditor.ui.problems import describe
from auditor.ui.progress import run_long
from auditor.ui.widgets.basics import Text
from auditor.ui.widgets.dialog import Dialog, form
from auditor.util.progress import Progress


class ServerDialog(Dialog):
    """Stays until the project has opened, so that a slip needs no retyping.

    `task` is given the address with its password, and returns the work that opens the project.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        about: str,
        *more: QWidget,
        action: str,
        task: Callable[[str], Callable[[Progress], Project]],
        then: Callable[[Project], object],
    ) -> None:
        address = QLineEdit(placeholderText="postgresql://you@server/database")
        password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        note = Text(f"{about} The password isn't saved.", "muted", wrap=True)
        fields = form(("Address", address), ("Password", password))
        super().__init__(parent, title, note, fields, *more, action=action, save=self.accept)
        self.address, self.password, self._task, self._then = address, password, task, then

    def accept(self) -> None:
        try:
            work = self._task(Project.address(self.address.text().strip(), self.password.text()))
        except AuditorError as error:
            self._failed(error)
        else:
            run_long(self, self.windowTitle(), work, self._opened, self._failed)

    def _opened(self, project: Project) -> None:
        self.done(1)
        self._then(project)

    def _failed(self, error: Exception) -> None:
        self.error.say(describe(error))
        self.make_room()
