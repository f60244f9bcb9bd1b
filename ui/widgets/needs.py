"""Widgets and tabs that are shown only while the project has a use for them."""

from collections.abc import Mapping
from typing import TypeVar

from PySide6.QtWidgets import QTabBar, QWidget

from auditor.access.uses import Has

W = TypeVar("W", bound=QWidget)


def show_useful(has: Has, needs: Mapping[W, Has]) -> None:
    for widget, needed in needs.items():
        widget.setVisible(needed in has)


class Tabs(QTabBar):
    """Made from each tab's name and what it needs. The first needs nothing."""

    def __init__(self, name: str, needs: Mapping[str, Has]) -> None:
        super().__init__(expanding=False)
        self.setAccessibleName(name)
        self._needs = dict(needs)
        for text in needs:
            self.addTab(text)
        self.show_useful(Has.NOTHING)

    @property
    def current(self) -> str:
        return self.tabText(self.currentIndex())

    def turn_to(self, name: str) -> None:
        index = list(self._needs).index(name)
        self.setTabVisible(index, True)
        self.updateGeometry()
        self.setCurrentIndex(index)

    def show_useful(self, has: Has) -> None:
        """The open tab stays, and says why it is empty."""
        for index, needed in enumerate(self._needs.values()):
            useful = needed in has or index == self.currentIndex()
            if useful != self.isTabVisible(index):  # Otherwise Qt forgets to lay out the others.
                self.setTabVisible(index, useful)
                self.updateGeometry()
