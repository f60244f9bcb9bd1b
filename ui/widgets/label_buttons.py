"""The buttons that answer a rubric, each with its label's key and colour."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from PySide6.QtCore import QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from auditor.domain.rubrics import Rubric
from auditor.ui.theme import label_tone, theme
from auditor.ui.widgets.basics import clear, plain_tip, rounded
from auditor.ui.widgets.flow import Flow
from auditor.ui.widgets.keys import KeyButton, key_cap

Form = Literal["plain", "slim", "full"]
"""A `full` button keeps room for a remark and Enter, and a `slim` one for Enter's sign, so that
none moves under the pointer from one item to the next."""
LONGEST_REMARK = "judges' verdict"
_ENTER, _ENTER_SIGN = "Enter", "↵"


class ButtonState(NamedTuple):
    """How a label's button is marked."""

    remark: str = ""
    """Under its name, such as “your answer”."""
    filled: bool = False
    enter: bool = False
    """Enter gives this label."""
    has_key: bool = True


def button_size(title: str, form: Form) -> QSize:
    name = min(QFontMetrics(theme.font("strong", True)).horizontalAdvance(title), theme.px(260))
    if form == "full":
        remark = QFontMetrics(theme.font("small")).horizontalAdvance(LONGEST_REMARK + _ENTER)
        return QSize(max(name, remark + theme.px(16)) + theme.px(21) + 32, theme.px(36) + 11)
    if form == "slim":
        return QSize(name + theme.px(38) + 32, theme.px(20) + 16)
    return QSize(name + theme.px(21) + 38, theme.px(20) + 24)


class LabelButton(KeyButton):
    def __init__(
        self, key: str, text: str, tone: str, action: Callable[[], object], form: Form
    ) -> None:
        super().__init__(key, text, action)
        self._tone, self._form, self.standing = tone, form, ButtonState()

    def stand(self, standing: ButtonState) -> None:
        if standing != self.standing:
            self.standing = standing
            keys = f"Key: {self._key}" + " or Enter" * standing.enter
            self.setAccessibleDescription(f"{standing.remark} {keys}".strip())
            self.update()

    def sizeHint(self) -> QSize:
        return button_size(self._label, self._form)

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, now, middle = theme.colours, self.standing, Qt.AlignmentFlag.AlignVCenter
        ground, ink = colours.tones[self._tone]
        filled = now.filled or self.isChecked()
        fill = ground if filled else colours.sunken if self.underMouse() else colours.card
        edge = colours.text if self.hasFocus() else ink if filled else colours.control_border
        line = 2 if now.enter or self.hasFocus() else 1
        with QPainter(self) as painter:
            painter.setOpacity(1 if self.isEnabled() or filled else 0.45)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(edge if now.has_key or filled else colours.border), line))
            painter.setBrush(QColor(fill))
            inset = line / 2
            painter.drawRoundedRect(
                QRectF(self.rect()).adjusted(inset, inset, -inset, -inset), 8, 8
            )
            cap = QRect(11, (self.height() - theme.px(20)) // 2, theme.px(21), theme.px(20))
            if now.has_key:
                key_cap(painter, cap, self._key)
            painter.setPen(QColor(ink if filled or now.has_key else colours.muted))
            if filled and not now.has_key:
                painter.drawText(cap, Qt.AlignmentFlag.AlignCenter, "✓")
            box = self.rect().adjusted(cap.right() + 10, 0, -9, 0)
            if now.remark and self._form == "full":
                below = box.adjusted(0, self.height() // 2 + 1, 0, -6)
                box.adjust(0, 3, 0, 1 - self.height() // 2)
                self._remark(painter, below, ink)
            elif now.enter:
                painter.drawText(box, middle | Qt.AlignmentFlag.AlignRight, _ENTER_SIGN)
            painter.setFont(theme.font("strong", True))
            elide = Qt.TextElideMode.ElideRight
            painter.drawText(
                box, middle, painter.fontMetrics().elidedText(self._label, elide, box.width())
            )

    def _remark(self, painter: QPainter, box: QRect, ink: str) -> None:
        painter.save()
        painter.setFont(theme.font("small"))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, self.standing.remark)
        if self.standing.enter:
            width = painter.fontMetrics().horizontalAdvance(_ENTER) + theme.px(10)
            cap = box.adjusted(box.width() - width, 0, 0, 0)
            rounded(painter, QRectF(cap), 4, ink)
            painter.setPen(QColor(theme.colours.card))
            painter.drawText(cap, Qt.AlignmentFlag.AlignCenter, _ENTER)
        painter.restore()


class LabelButtons(QWidget):
    """A button for each of a rubric's labels."""

    chosen = Signal(str)

    def __init__(self, form: Form = "plain") -> None:
        super().__init__()
        self._flow, self._form = Flow(), form
        self.setLayout(self._flow)
        self._rubric: Rubric | None = None
        self.buttons: dict[str, LabelButton] = {}

    def offer(self, rubric: Rubric) -> None:
        if rubric != self._rubric:
            self._rubric = rubric
            clear(self._flow)
            self.buttons = {label.name: self._button(label.name) for label in rubric.labels}

    def _button(self, name: str) -> LabelButton:
        assert self._rubric
        label = self._rubric.labels[self._rubric.names.index(name)]
        key, tone = label.key.upper(), label_tone(self._rubric, name)
        button = LabelButton(key, label.title, tone, lambda: self.chosen.emit(name), self._form)
        button.setToolTip(plain_tip(label.definition))
        self._flow.addWidget(button)
        return button

    def mark(self, label: str | None) -> None:
        """Show which label stands."""
        for name, each in self.buttons.items():
            each.setCheckable(name == label)
            each.setChecked(name == label)
            each.update()

    def press(self, key: str) -> bool:
        """Choose the label that has this key, if there is one."""
        for label in self._rubric.labels if self._rubric and self.isEnabled() else ():
            if label.key.upper() == key:
                self.chosen.emit(label.name)
                return True
        return False
