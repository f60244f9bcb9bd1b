"""Labels, buttons, cards and layouts."""

import html
from collections.abc import Callable, Iterable

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QStackedWidget,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QVBoxLayout,
    QWidget,
)

from auditor.ui.theme import theme

Part = QWidget | QLayout | int | None | tuple[QWidget | QLayout, int]
"""A widget, a layout, a gap in pixels, None for a stretch, or (part, its stretch)."""


def _fill(layout: QBoxLayout, parts: Iterable[Part], gap: int, margin: int) -> None:
    layout.setSpacing(gap)
    layout.setContentsMargins(margin, margin, margin, margin)
    for each in parts:
        part, stretch = each if isinstance(each, tuple) else (each, 0)
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, int):
            layout.addSpacing(part)
        elif isinstance(part, QLayout):
            layout.addLayout(part, stretch)
        else:
            layout.addWidget(part, stretch)


def row(*parts: Part, gap: int = 8, margin: int = 0) -> QHBoxLayout:
    _fill(layout := QHBoxLayout(), parts, gap, margin)
    return layout


def column(*parts: Part, gap: int = 8, margin: int = 0) -> QVBoxLayout:
    _fill(layout := QVBoxLayout(), parts, gap, margin)
    return layout


def holder(layout: QLayout) -> QWidget:
    """A widget around a layout, so that it can be hidden or swapped as one."""
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout, name: str = "") -> QScrollArea:
    page = holder(layout)
    page.setProperty("role", "page")
    area = QScrollArea(widgetResizable=True)
    area.setAccessibleName(name)
    area.setWidget(page)
    area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return area


def stack(*pages: QWidget) -> QStackedWidget:
    """Shows one page at a time, the first to begin with."""
    widget = QStackedWidget()
    for page in pages:
        widget.addWidget(page)
    return widget


def clear(layout: QLayout) -> None:
    """Delete everything in a layout."""
    while item := layout.takeAt(0):
        if widget := item.widget():
            widget.hide()
            widget.deleteLater()
        elif inner := item.layout():
            clear(inner)


def plain_tip(text: str) -> str:
    """A tooltip that shows exactly this text: Qt reads tooltips as HTML."""
    return f"<p style='white-space:pre-wrap'>{html.escape(text[:2000])}</p>" if text else ""


def literal(text: str) -> str:
    """Text for a button, tab or menu, in which “&” would otherwise mark a shortcut."""
    return text.replace("&", "&&")


class Text(QLabel):
    """A plain-text label.

    Roles: title, big, heading, strong, caption, muted, small, error, notice and warning.
    """

    def __init__(self, text: str = "", role: str = "", wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wrap)
        self.setText(text)

    def say(self, text: str) -> None:
        """Show this text, or take no room if there is none."""
        self.setText(text)
        self.setVisible(bool(text))


class Line(Text):
    """One line that ends in “…” when it is short of room, and never widens its window."""

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        shown = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideRight, self.width()
        )
        self.setToolTip("" if shown == self.text() else plain_tip(self.text()))
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), shown)


def button(text: str, action: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    """Roles: primary, danger, link and chip."""
    widget = QPushButton(literal(text))
    widget.setProperty("role", role)
    widget.setAutoDefault(False)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    widget.setCursor(Qt.CursorShape.PointingHandCursor)
    if action:
        widget.clicked.connect(lambda: action())
    return widget


class Choice(QComboBox):
    """A drop-down of (text, value) options. `picked` is called for the user's choices alone."""

    def __init__(
        self, name: str, picked: Callable[[], object] | None = None, chip: bool = False
    ) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("role", "chip" if chip else "")
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setMaxVisibleItems(18)
        if picked:
            self.activated.connect(lambda _: picked())
        self.currentTextChanged.connect(self.updateGeometry)
        self._values: list[object] = []

    def offer(self, options: Iterable[tuple[str, object]]) -> None:
        """Replace the options, keeping the choice if it is still among them."""
        listed, chosen = list(options), self.value()
        if listed != [(self.itemText(i), value) for i, value in enumerate(self._values)]:
            self.clear()
            self._values = [value for _, value in listed]
            self.addItems([text for text, _ in listed])
            self.choose(chosen)

    def value(self) -> object:
        return self._values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def choose(self, value: object) -> None:
        if value in self._values:
            self.setCurrentIndex(self._values.index(value))

    def sizeHint(self) -> QSize:
        size = super().sizeHint()
        if self.property("role") == "chip":  # As wide as the choice, not as the widest option.
            size.setWidth(self.fontMetrics().horizontalAdvance(self.currentText()) + 46)
        return size.boundedTo(QSize(theme.px(280), 1000))

    def paintEvent(self, event: QPaintEvent) -> None:
        """Qt would cut a long choice off in mid-letter."""
        option, box = QStyleOptionComboBox(), QStyle.ComplexControl.CC_ComboBox
        self.initStyleOption(option)
        room = self.style().subControlRect(
            box, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        text = self.currentText()
        if self.fontMetrics().horizontalAdvance(text) > room.width():
            text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, room.width())
            option.currentText = text
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(box, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past a choice must not change it."""
        event.ignore()

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 32, theme.px(520)))
        super().showPopup()

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(min(theme.px(90), 130), 1000))


def rounded(painter: QPainter, box: QRectF, radius: float, fill: str, edge: str = "") -> None:
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(edge or fill))
    painter.setBrush(QColor(fill))
    painter.drawRoundedRect(box.adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)


class Card(QWidget):
    """A raised panel. Its parts stack in `body`."""

    def __init__(self, *parts: Part, gap: int = 8) -> None:
        super().__init__()
        self.body = column(*parts, gap=gap)
        self.body.setContentsMargins(18, 14, 18, 14)
        self.setLayout(self.body)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            rounded(painter, QRectF(self.rect()), 10, theme.colours.card, theme.colours.border)


class Pill(QWidget):
    """A word on a coloured ground. Tones: neutral, good, bad, blue, orange and violet."""

    def __init__(self, text: str = "", tone: str = "neutral", strong: bool = False) -> None:
        super().__init__()
        self._text, self._tone, self._strong = text, tone, strong
        self.setAccessibleName(text)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def say(self, text: str, tone: str = "neutral") -> None:
        """Show this word, or take no room if there is none."""
        if (text, tone) != (self._text, self._tone):
            self._text, self._tone = text, tone
            self.setAccessibleName(text)
            self.updateGeometry()
            self.update()
        self.setVisible(bool(text))

    def sizeHint(self) -> QSize:
        metrics = QFontMetrics(theme.font("strong" if self._strong else "small", self._strong))
        width = min(metrics.horizontalAdvance(self._text), theme.px(360))
        return QSize(width + 22, metrics.height() + 8)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint().boundedTo(QSize(theme.px(76), 1000))

    def paintEvent(self, event: QPaintEvent) -> None:
        ground, ink = theme.colours.tones[self._tone]
        with QPainter(self) as painter:
            rounded(painter, QRectF(self.rect()), self.height() / 2, ground)
            painter.setFont(theme.font("strong" if self._strong else "small", self._strong))
            painter.setPen(QColor(ink))
            elide, room = Qt.TextElideMode.ElideRight, self.width() - 16
            shown = painter.fontMetrics().elidedText(self._text, elide, room)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, shown)


class Empty(QWidget):
    """What a screen shows when it has nothing: why, and what to do next."""

    def __init__(self, heading: str = "", explanation: str = "", *actions: QWidget) -> None:
        super().__init__()
        self._heading, self._explanation = Text("", "title"), Text("", "muted", wrap=True)
        for text in (self._heading, self._explanation):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        inner = column(self._heading, self._explanation, 8, row(None, *actions, None))
        self.setLayout(column(None, row(None, (inner, 2), None), None, 40))
        self.say(heading, explanation)

    def say(self, heading: str, explanation: str) -> None:
        self._heading.setText(heading)
        self._explanation.setText(explanation)
