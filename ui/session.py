"""What the screens share: the open project, who is at it, and word of changes."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from auditor.domain.rubrics import Rubric
from auditor.history import people
from auditor.history.backups import back_up, start_journal
from auditor.project import Project
from auditor.ui.tasks import Refresher, start
from auditor.util.preferences import Preferences

POLL_MS = 2000
FIRST_BACKUP_MS, BACKUP_MS = 5_000, 30 * 60_000


class Session(QObject):
    changed = Signal()
    """The project, the chosen rubric or a preference has changed."""
    go = Signal(str, object)
    """Show the screen of this name, and hand it this request (see `Screen.take`), or None."""
    settled = Signal()
    """The Review screen has its first item, or knows that there is none: the rest may start."""
    command = Signal(str)
    """Run the menu command of this name."""

    def __init__(
        self, parent: QObject, project: Project, name: str, preferences: Preferences
    ) -> None:
        start_journal(project.store)
        self.person = people.join(project.store, name)
        super().__init__(parent)
        self.project, self.store, self.preferences = project, project.store, preferences
        self._rubric: str | None = None
        self._seq = self.store.seq
        # A lost connection is reported by the next action that needs it, not by each poll.
        self._poll: Refresher[bool] = Refresher(self, lambda _: self.notify(), lambda _: None)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._look_for_changes)
        self._timer.start()
        self._backups = QTimer(self, interval=FIRST_BACKUP_MS)
        self._backups.timeout.connect(self._back_up)
        self._backups.start()

    @property
    def name(self) -> str:
        return self.store.actors.name(self.person)

    @property
    def is_lead(self) -> bool:
        return self.person in people.leads(self.store) and not self.is_packet

    @property
    def is_packet(self) -> bool:
        return self.store.db.is_packet

    @property
    def rubric(self) -> Rubric:
        return self.store.rubric(self._rubric)

    def choose_rubric(self, name: str) -> None:
        if name != self.rubric.name:
            self._rubric = name
            self.changed.emit()

    def beside(self, ending: str) -> str:
        """A path to suggest for a file made from the project, such as `report.html`."""
        path = self.store.db.path or Path.home() / "audit"
        return str(path.with_name(f"{path.stem}-{ending}"))

    def notify(self) -> None:
        """Call after any write, so that every screen follows."""
        if self.store.seq != self._seq:
            self._seq = self.store.seq
            self.changed.emit()

    def _look_for_changes(self) -> None:
        if not QApplication.activeModalWidget():
            self._poll.request(self.store.sync)

    def _back_up(self) -> None:
        self._backups.setInterval(BACKUP_MS)
        start(self, lambda: self.project.worker.call(back_up, only_if_quick=True))

    def stop(self) -> None:
        self._backups.stop()
        self._timer.stop()
        self.blockSignals(True)
