"""What the tabs of the Release screen have in common."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from auditor.history.snapshot import Snapshot
from auditor.ui.session import Session

Show = Callable[[], None]
Work = Callable[[Snapshot], Show]


class Page(QWidget):
    asked = Signal()
    """The user chose something else to see."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session

    def work(self) -> Work:
        """Read the controls, and give what runs off the window's thread and then gives its show."""
        raise NotImplementedError
