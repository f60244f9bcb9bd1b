"""What the screens share: the open project, who is reviewing, and word of changes."""

from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication

from auditor.access.info import Changed, ProjectInfo
from auditor.access.uses import Has
from auditor.domain.feedback import Feedback
from auditor.domain.rubrics import Rubric
from auditor.project import Project
from auditor.review.editor import ItemEditor
from auditor.ui import tasks
from auditor.util.preferences import Preferences

POLL_MS = 2000
FIRST_BACKUP_MS, BACKUP_MS = 5_000, 30 * 60_000


def beside(info: ProjectInfo, ending: str) -> str:
    """A path to suggest for a file made from the project, such as `report.html`."""
    path = info.path or Path.home() / "audit"
    return str(path.with_name(f"{path.stem}-{ending}"))


class Session(QObject):
    changed = Signal(Changed)
    """Follows every write, whoever made it. A new rubric or preference counts as `Changed.ALL`."""
    go = Signal(str, object)
    """Show the screen of this name, and hand it this request (see `Screen.take`), or None."""
    settled = Signal()
    """The Review screen has its first item, or knows that there is none: the rest may start."""
    command = Signal(str)
    """Run the menu command of this name."""
    moved = Signal(object)
    """Close the project, and go on in this open copy of it."""

    def __init__(
        self, parent: QObject, project: Project, name: str, preferences: Preferences
    ) -> None:
        self.reviewer = project.as_reviewer(name)
        super().__init__(parent)
        self.project, self.info, self.preferences = project, project.info, preferences
        self._rubric: str | None = None
        self.asked: tuple[str, ...] = ()
        """The rubrics that the Review screen is asking."""
        self._pending: list[Changed] = []
        self._stop_watching = self.info.watch(self._note_change)
        tasks.on_end(self.announce_changes)
        self.settled.connect(project.start_worker)
        # A lost connection is reported by the next action that needs it, not by each poll.
        self._poll = tasks.Refresher[object](self, lambda _: None, lambda _: None)
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._look_for_changes)
        self._timer.start()
        self._backups = QTimer(self, interval=FIRST_BACKUP_MS)
        self._backups.timeout.connect(self._back_up)
        self._backups.start()

    @property
    def rubric(self) -> Rubric:
        return self.info.rubric(self._rubric)

    @property
    def has(self) -> Has:
        """What this person has a use for in this project, whatever the rubric."""
        return self.info.has | (Has.LEAD | Has.IMPORTING if self.reviewer.is_lead else Has.NOTHING)

    @property
    def editor(self) -> ItemEditor:
        """For the items that the reviewer picks, under the chosen rubric."""
        return self.reviewer.editor(self.rubric.name)

    @property
    def covers_examples(self) -> bool:
        """An example's cohort and category may be unknown, so any wish for comfort covers it."""
        return self.preferences.cover_harmful or bool(self.reviewer.avoided)

    @property
    def _reader(self) -> str:
        return f"{self.info.id} {self.reviewer.id}"

    def preference_key(self, rubric: str) -> str:
        """For what the preferences keep by project, reviewer and rubric."""
        return f"{self._reader} {rubric}"

    def unread(self, feedback: list[Feedback]) -> list[Feedback]:
        read = set(self.preferences.feedback_read.get(self._reader, ()))
        return [each for each in feedback if each.id not in read]

    def mark_read(self, feedback: list[Feedback]) -> None:
        if new := [each.id for each in self.unread(feedback)]:
            self.preferences.feedback_read.setdefault(self._reader, []).extend(new)
            self.preferences.save()
            self.changed.emit(Changed(0))  # Only the sidebar's count follows.

    def choose_rubric(self, name: str) -> None:
        if name != self.rubric.name:
            self._rubric = name
            self.changed.emit(Changed.ALL)

    def beside(self, ending: str) -> str:
        return beside(self.info, ending)

    def _note_change(self, changed: Changed) -> None:
        """Runs on whichever thread wrote."""
        self._pending.append(changed)
        tasks.post(self, self.announce_changes)

    def announce_changes(self) -> bool:
        """Emit `changed` once for all the writes so far. The event loop's next turn calls this.

        While a dialog's own work runs, screens wait: they would only compete with it.
        False if nothing was emitted.
        """
        if self.project.outdated:  # Nothing can be read until the window has opened it again.
            return False
        if self._pending and not tasks.running_for(QApplication.activeModalWidget()):
            changed = Changed(0)
            while self._pending:
                changed |= self._pending.pop()
            self.changed.emit(changed)
            return True
        return False

    def _look_for_changes(self) -> None:
        if not QApplication.activeModalWidget():
            self._poll.request(self.project.sync)

    def _back_up(self) -> None:
        self._backups.setInterval(BACKUP_MS)
        tasks.start(self, lambda: self.project.back_up(while_reviewing=True))

    def stop(self) -> None:
        self._stop_watching()
        self._backups.stop()
        self._timer.stop()
        self.blockSignals(True)
