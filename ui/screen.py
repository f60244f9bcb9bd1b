"""What every screen has in common."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from auditor.access.info import Changed
from auditor.ui.session import Session
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Part, column


class Screen(QWidget):
    """A page of the window. It is made when first shown, and refreshed only while in view."""

    follows = Changed.LABELS | Changed.CONTENTS
    """The writes after which it is refreshed."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._stale = True
        session.changed.connect(self._project_changed)
        theme.changed.connect(self.refresh_when_visible)

    def arrange(self, *parts: Part, gap: int = 12) -> None:
        """Stack the screen's parts, with the margins that all screens share."""
        if isinstance(header := parts[0], QHBoxLayout):
            header.addStrut(theme.px(32))  # The title stays put, with or without buttons beside it.
        layout = column(*parts, gap=gap)
        layout.setContentsMargins(22, 10, 22, 8)
        self.setLayout(layout)

    def refresh(self) -> None:
        """Show the project as it is now. Anything slow goes through a `tasks.Refresher`."""
        raise NotImplementedError

    def take(self, request: object) -> None:
        """Act on what another screen sent with `session.go`."""

    def leave(self) -> None:
        """The project is closing: save what is unsaved, and stop what is running."""

    def _project_changed(self, changed: Changed) -> None:
        if changed & self.follows:
            self.refresh_when_visible()

    def refresh_when_visible(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._stale:
            self.refresh_when_visible()
