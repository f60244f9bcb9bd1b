"""The choice of queue, the reviewer's own count, and how much the team has left."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from auditor.access.uses import Has
from auditor.ui.progress import progress_bar
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.widgets.basics import Choice, Line, Text, button, plain_tip, row
from auditor.util.words import pluralize

if TYPE_CHECKING:
    from auditor.release.queue_progress import QueueProgress

_LULL_MS = 150
_LABELS_A_SECOND = 10_000
"""After each forecast, the next waits a second for every so many labels."""
QueueChoice = tuple[str, str | None]
"""A queue's name, and the judge whose mistakes it looks for."""
AUDIT: QueueChoice = "audit", None


class Header(QWidget):
    """`announce` is given a message when the audit reaches its aim."""

    def __init__(
        self, session: Session, queue_picked: Callable[[], None], announce: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._session, self._announce = session, announce
        self.own, self.progress = Text("", "strong"), Line("", "muted")
        self.queue = Choice("Queue", queue_picked, chip=True)
        self.queue.offer([("Audit", AUDIT)])
        self._bar = progress_bar("Progress towards the aim")
        self._bar.setFixedWidth(110)
        counts = row(self.own, self.progress, gap=4)
        self._aim = button("Aim…", lambda: session.command.emit("choose_aim"), "link")
        self.setLayout(
            row(Text("Review", "title"), 4, self.queue, None, counts, self._bar, self._aim)
        )
        self._bar.hide()
        self._progress = Refresher(self, self._show, lambda _: None)
        # Working out the forecast waits for a lull, so that it never competes with a key press.
        self._soon = QTimer(self, singleShot=True)
        self._rested_at = 0.0
        self._soon.timeout.connect(self._request)
        self._was_reached: bool | None = None

    def chosen(self) -> QueueChoice:
        value = self.queue.value()
        return value if isinstance(value, tuple) else AUDIT

    def refresh(self) -> None:
        aims = Has.LEAD | Has.RESPONSES in self._session.has
        self._aim.setVisible(aims and not self._session.rubric.sets_cohort)
        self.queue.setVisible(not self._session.info.is_packet and self.queue.count() > 1)

    def show_own(self, reviews: int) -> None:
        self.own.setText(f"You: {pluralize(reviews, 'review')} today")

    def follow(self) -> None:
        """Bring the progress up to date, soon."""
        self._soon.start(max(_LULL_MS, round(1000 * (self._rested_at - time.monotonic()))))

    def stop(self) -> None:
        self._soon.stop()

    def _request(self) -> None:
        session, chosen = self._session, self.chosen()
        rubric = session.rubric.name
        # A large audit's forecast is slow and changes little, so it mustn't keep a core busy.
        labelled = session.info.labelled(rubric)
        self._rested_at = time.monotonic() + labelled / _LABELS_A_SECOND
        self._progress.request(lambda: session.reviewer.queue_progress(rubric, *chosen))

    def _show(self, now: "QueueProgress") -> None:
        info = self._session.info
        whose = (
            "This packet" if info.is_packet else "The team" if len(info.reviewers) > 1 else "In all"
        )
        self.progress.setText(f"· {whose}: {now.sentence}" if now.sentence else "")
        self._bar.setToolTip(plain_tip(now.sentence))
        self._bar.setVisible(now.share is not None and bool(now.sentence))
        self._bar.setValue(round(100 * (now.share or 0)))
        hunts = [(f"Find the mistakes of {judge}", ("mistakes", judge)) for judge in now.judges]
        self.queue.offer([("Audit", AUDIT), *hunts])
        self.refresh()
        if now.reached and self._was_reached is False:
            aim = f"The audit has reached its aim: {now.reached}. You can stop here."
            # The caveat names a model and its figure, which are for leads.
            self._announce(f"{aim} {now.caveat}".strip() if self._session.reviewer.is_lead else aim)
        self._was_reached = bool(now.reached)
