"""A question that is answered by ticking some of a few options."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QRadioButton, QWidget

from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Text, column, literal, scrolling

_IN_SIGHT = 7


class Ticks(QWidget):
    """Options are (text, value). With `single`, only one can be ticked."""

    def __init__(
        self,
        question: str,
        options: Sequence[tuple[str, str]],
        single: bool = False,
        ticked: Collection[str] = (),
    ) -> None:
        super().__init__()
        self.setAccessibleName(question)
        kind = QRadioButton if single else QCheckBox
        self.boxes = {value: kind(literal(text[:80])) for text, value in options}
        for value, box in self.boxes.items():
            box.setChecked(value in ticked)
        listed, heading = column(*self.boxes.values(), gap=6), Text(question, "strong", wrap=True)
        if len(options) > _IN_SIGHT:
            area = scrolling(listed, question)
            area.setFixedHeight(theme.px(24 * _IN_SIGHT))
            self.setLayout(column(heading, area))
        else:
            self.setLayout(column(heading, listed))

    def chosen(self) -> list[str]:
        return [value for value, box in self.boxes.items() if box.isChecked()]


class TickList(QListWidget):
    """A long list of items with boxes. A click anywhere on an item ticks or unticks it."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.setProperty("role", "boxed")
        self.setAccessibleName(name)
        self.ensurePolished()  # Otherwise items that are added at once get no padding.

    def add(self, text: str, ticked: bool = False, value: str | None = None) -> None:
        """Its value is its text, unless one is given."""
        item = QListWidgetItem(text, self)
        item.setData(Qt.ItemDataRole.UserRole, text if value is None else value)
        item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)

    def chosen(self) -> list[str]:
        """The values that are ticked, from the top."""
        items, ticked = map(self.item, range(self.count())), Qt.CheckState.Checked
        return [it.data(Qt.ItemDataRole.UserRole) for it in items if it.checkState() == ticked]

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        item, states = self.itemAt(event.position().toPoint()), Qt.CheckState
        ticked = item and item.checkState() == states.Checked
        super().mouseReleaseEvent(event)
        if item and event.button() == Qt.MouseButton.LeftButton:
            item.setCheckState(states.Unchecked if ticked else states.Checked)
