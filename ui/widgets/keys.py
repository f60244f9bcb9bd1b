"""The names of key presses, and buttons that show their key."""

from collections.abc import Callable

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
)
from PySide6.QtWidgets import QAbstractButton, QLineEdit, QSizePolicy

from auditor.domain import keymap
from auditor.review.recording import MAX_NOTE
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import literal, rounded
from auditor.ui.widgets.key_places import us_name

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
_NAMES: dict[int, str] = {
    **dict.fromkeys(ENTER, "Enter"),
    Qt.Key.Key_Space: "Space",
    Qt.Key.Key_Escape: "Esc",
    Qt.Key.Key_Left: "←",
    Qt.Key.Key_Right: "→",
}
_COMMAND = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)


_released = [0, 0]
"""The key that was last let go, and when."""


def note_release(event: QKeyEvent) -> None:
    _released[:] = event.key(), event.timestamp()


def held(event: QKeyEvent) -> bool:
    """X11 sends a repeat as a release and a press at one instant, and Qt doesn't always notice."""
    key, at = _released
    return event.isAutoRepeat() or bool(
        at and key == event.key() and 0 <= event.timestamp() - at < 2
    )


def key_name(event: QKeyEvent) -> str:
    """The keymap's name for a key press, such as “Enter” or “F”. Empty if it has none."""
    modifiers, code, place = event.modifiers(), event.key(), us_name(event)
    name = _NAMES.get(code, chr(code) if 0x20 < code < 0x7F else "")
    if place.isdigit() and modifiers == Qt.KeyboardModifier.NoModifier:
        return place  # French, Czech and Thai layouts have other signs there.
    if place.isalpha() and not name:
        name = place  # The layout has another alphabet.
    if event.matches(QKeySequence.StandardKey.Undo):
        return keymap.UNDO.name
    slash = event.text() == keymap.SEARCH.name and modifiers != Qt.KeyboardModifier.ControlModifier
    if slash or event.matches(QKeySequence.StandardKey.Find):
        return keymap.SEARCH.name
    if modifiers == Qt.KeyboardModifier.ControlModifier and len(name) == 1 and name.isalpha():
        return keymap.SEARCH.name if name == "F" else f"Ctrl+{name}"
    return "" if modifiers & _COMMAND else name


def typed(event: QKeyEvent) -> str:
    """The same, but empty for a key that is being held down."""
    return "" if held(event) else key_name(event)


def hint(name: str) -> str:
    """A key's name as this system writes it. On macOS, what Qt calls Ctrl is ⌘."""
    native = QKeySequence("Ctrl+A").toString(QKeySequence.SequenceFormat.NativeText)
    return name.replace("Ctrl+", native.removesuffix("A"))


class KeyButton(QAbstractButton):
    """Kinds: `plain`, `primary` and the borderless `quiet`."""

    def __init__(
        self, key: str, text: str, action: Callable[[], object], kind: str = "plain"
    ) -> None:
        super().__init__()
        self._key, self._kind, self._label = hint(key), kind, ""
        self.say(text)
        self.setAccessibleDescription(f"Key: {self._key}")
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: action())

    def say(self, text: str) -> None:
        if text != self._label:
            self._label = text
            self.setText(literal(text))

    def _key_width(self) -> int:
        metrics = QFontMetrics(theme.font("small", True))
        return max(metrics.horizontalAdvance(self._key) + 12, theme.px(21))

    def sizeHint(self) -> QSize:
        quiet = self._kind == "quiet"
        metrics = QFontMetrics(theme.font("body" if quiet else "strong", not quiet))
        text = min(metrics.horizontalAdvance(self._label), theme.px(260))
        padding = QSize(20 if text else 10, 8) if quiet else QSize(42, 24)
        return QSize(self._key_width() + text, theme.px(20)) + padding

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, quiet = theme.colours, self._kind == "quiet"
        fill, edge, ink = colours.card, colours.control_border, colours.text
        if not self.isEnabled():
            fill, edge, ink = colours.background, colours.border, colours.muted
        elif self._kind == "primary":
            fill, edge, ink = colours.accent, colours.accent, colours.on_accent
        elif self.isChecked():
            (fill, ink), edge = colours.tones["blue"], colours.accent
        elif self.underMouse():
            fill = colours.sunken
        with QPainter(self) as painter:
            if self.hasFocus():
                edge = colours.text
            if not quiet or self.isChecked() or self.hasFocus():
                rounded(painter, QRectF(self.rect()), 8, fill, edge)
            elif not self.underMouse():
                ink = colours.muted
            height = theme.px(20)
            cap = QRect(
                5 if quiet else 15, (self.height() - height) // 2, self._key_width(), height
            )
            key_cap(painter, cap, self._key, self.isEnabled())
            painter.setFont(theme.font("body" if quiet else "strong", not quiet))
            painter.setPen(QColor(ink))
            box = self.rect().adjusted(cap.right() + (7 if quiet else 11), 0, -2, 0)
            text = painter.fontMetrics().elidedText(
                self._label, Qt.TextElideMode.ElideRight, box.width()
            )
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if typed(event) in ("Enter", "Space"):
            self.click()
        elif event.key() != Qt.Key.Key_Space:
            super().keyPressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """The second half of a double click would answer an item that nobody has seen."""


def key_cap(painter: QPainter, box: QRect, key: str, enabled: bool = True) -> None:
    colours = theme.colours
    rounded(painter, QRectF(box), 5, colours.card, colours.control_border)
    painter.setFont(theme.font("small", True))
    painter.setPen(QColor(colours.text if enabled else colours.muted))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, key)


class CardButton(QAbstractButton):
    """A card that is a button as a whole. Its layout holds what it shows."""

    def __init__(self, action: Callable[[], object]) -> None:
        super().__init__()
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.clicked.connect(lambda: action())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.colours
        edge = colours.accent if self.hasFocus() or self.underMouse() else colours.border
        with QPainter(self) as painter:
            rounded(painter, QRectF(self.rect()), 10, colours.card, edge)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        self.click() if typed(event) == "Enter" else super().keyPressEvent(event)


class NoteField(QLineEdit):
    """Enter or Escape calls `done`. No key typed here goes on to answer the item."""

    def __init__(self, placeholder: str, done: Callable[[], object]) -> None:
        super().__init__(placeholderText=placeholder, maxLength=MAX_NOTE)
        self.setAccessibleName("Note")
        self._done = done

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (*ENTER, Qt.Key.Key_Escape):
            self._done()
        else:
            super().keyPressEvent(event)
        event.accept()
