"""Notes, reasons and guidelines, with every character on show and none of it treated as markup."""

import re
from collections.abc import Iterable, Iterator
from math import ceil

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QMouseEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
)
from PySide6.QtWidgets import QSizePolicy, QTextEdit

from auditor.ui.theme import theme

Span = tuple[str, str]
"""Text and its style: "", bold, muted, caption, note, marker, or gap for a low line.

The style “link:NAME” makes a link, whose name `TextView.followed` gives when it is clicked.
“fold:NAME” is a link that looks like small, muted text.
“tone:NAME” is bold in one of the theme's tones, and “key” looks like a key.
"""
GAP: Span = ("\n \n", "gap")

# Characters that take no room, or reorder the text around them. A joiner is part of the
# spelling of several scripts and of emoji, so it is marked only beside ASCII.
INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\ud800-\udfff\ufdd0-\ufdef\ufeff\ufff9-\ufffc\ufffe\uffff\U000e0000-\U000e007f]+"
    "|(?<![^\x00-\x7f])[\u200c\u200d]|[\u200c\u200d](?![^\x00-\x7f])"
)
_LONGEST_LINE = 2000
"""Qt's layout hangs on much longer lines, so they are broken for display."""
_AT_ONCE, _LINES_AT_ONCE = 8000, 150


def _pieces(text: str) -> Iterator[str]:
    """The text in pieces that are each quick to lay out, cut after a line where possible."""
    start = 0
    while start < len(text):
        piece = text[start : start + _LONGEST_LINE]
        last = start + len(piece) == len(text)
        if piece.count("\n") > _LINES_AT_ONCE:
            piece = "\n".join(piece.split("\n")[:_LINES_AT_ONCE]) + "\n"
        elif not last:
            piece = piece[: piece.rfind("\n") + 1 or piece.rfind(" ") + 1 or len(piece)]
        start += len(piece)
        yield piece if start == len(text) or piece.endswith("\n") else piece + "\n"


def spelt_out(invisible: str) -> str:
    return "".join(f"‹U+{ord(character):04X}›" for character in invisible)


def literal_spans(text: str, style: str = "") -> Iterator[Span]:
    """Users' text in one style, with invisible characters spelt out."""
    for piece in _pieces(text.replace("\r\n", "\n")):
        at = 0
        for match in INVISIBLE.finditer(piece):
            yield piece[at : match.start()], style
            yield spelt_out(match[0]), "marker"
            at = match.end()
        yield piece[at:], style


class TextView(QTextEdit):
    """Read-only text. A long one appears at once and fills in while the window stays live.

    With `lines`, the view is as tall as its text, up to that many lines. Short of room, it
    shrinks to two.
    """

    followed = Signal(str)
    line_height = 125
    """In per cent of the font's own."""

    def __init__(self, name: str, size: str = "reading", lines: int = 0) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("role", "bare")
        self.setReadOnly(True)
        self.setMouseTracking(True)
        self.setUndoRedoEnabled(False)
        self.setTabChangesFocus(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.document().setDocumentMargin(0)
        self._size = size
        self._shown: list[Span] = []
        self._coming: Iterator[Span] = iter(())
        self._filling = QTimer(self, singleShot=True, interval=1)
        self._filling.timeout.connect(self._fill)
        self._lines, policy = lines, QSizePolicy.Policy
        self.setSizePolicy(policy.Expanding, policy.Maximum if lines else policy.Expanding)
        self.document().documentLayout().documentSizeChanged.connect(self._resized)
        self._restyle()
        theme.changed.connect(self._restyle)

    def _restyle(self) -> None:
        colours = theme.colours
        self.setFont(theme.font(self._size))
        styles = ("", "bold", "muted", "caption", "note", "marker", "gap")
        self._formats = {style: QTextCharFormat() for style in styles}
        formats = self._formats
        for each in formats.values():
            each.setFont(theme.font(self._size))
        formats["bold"].setFontWeight(QFont.Weight.DemiBold)
        formats["caption"].setFont(theme.font("small", True))
        for style in ("muted", "caption", "note"):
            formats[style].setForeground(QColor(colours.muted))
        formats["note"].setFontItalic(True)
        (small := theme.font()).setPixelSize(theme.px(5))
        formats["gap"].setFont(small)
        formats["marker"].setFont(theme.font("small"))
        formats["marker"].setBackground(QColor(colours.tones["orange"][0]))
        formats["marker"].setForeground(QColor(colours.tones["orange"][1]))
        for tone, (_, ink) in colours.tones.items():
            formats[f"tone:{tone}"] = QTextCharFormat(formats["bold"])
            formats[f"tone:{tone}"].setForeground(QColor(ink))
        formats["key"] = QTextCharFormat(formats["bold"])
        formats["key"].setBackground(QColor(colours.tones["neutral"][0]))
        self.show_spans([*self._shown, *self._coming])

    def show_spans(self, spans: Iterable[Span]) -> None:
        self._shown, self._coming = [], iter(spans)
        self.document().clear()
        spacing = QTextBlockFormat()
        spacing.setLineHeight(
            self.line_height, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value
        )
        QTextCursor(self.document()).setBlockFormat(spacing)
        self._fill()
        self.moveCursor(QTextCursor.MoveOperation.Start)
        self.verticalScrollBar().setValue(0)

    @property
    def filling(self) -> bool:
        """Whether more of the text is still to come."""
        return self._filling.isActive()

    def _fill(self) -> None:
        cursor, room = QTextCursor(self.document()), _AT_ONCE
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        for text, style in self._coming:
            if cursor.positionInBlock() > 2 * _LONGEST_LINE:
                cursor.insertBlock()
            cursor.insertText(text, self._format(style))
            self._shown.append((text, style))
            room -= len(text) + 20 + text.count("\n") * _AT_ONCE // _LINES_AT_ONCE
            if room < 0:
                self._filling.start()
                break
        cursor.endEditBlock()

    def _format(self, style: str) -> QTextCharFormat:
        kind, _, name = style.partition(":")
        if kind not in ("link", "fold"):
            return self._formats[style]
        link = QTextCharFormat(self._formats[""])
        link.setAnchor(True)
        link.setAnchorHref(name)
        if kind == "link":
            link.setFontUnderline(True)
            link.setForeground(QColor(theme.colours.accent))
        else:
            link.setFont(theme.font("small"))
            link.setForeground(QColor(theme.colours.muted))
        return link

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        link, shapes = self.anchorAt(event.position().toPoint()), Qt.CursorShape
        self.viewport().setCursor(shapes.PointingHandCursor if link else shapes.IBeamCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        link = self.anchorAt(event.position().toPoint())
        if link and not self.textCursor().hasSelection():
            self.followed.emit(link)

    def sizeHint(self) -> QSize:
        if not self._lines:
            return super().sizeHint()
        most = self._lines * self.fontMetrics().lineSpacing() * 1.25
        return QSize(100, ceil(min(self.document().size().height(), most)) + 2)

    def minimumSizeHint(self) -> QSize:
        line = self.fontMetrics().lineSpacing()
        return QSize(
            60, min(self.sizeHint().height(), ceil(2.5 * line) + 2) if self._lines else line
        )

    def _resized(self) -> None:
        if self._lines:
            self.updateGeometry()
