"""One line of users' text, wrapped: never markup, and with invisible characters spelt out."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontDatabase,
    QFontMetricsF,
    QPainter,
    QTextCharFormat,
    QTextLayout,
    QTextOption,
)

from auditor.ui.theme import theme
from auditor.ui.widgets.text_view import INVISIBLE, spelt_out

Styled = tuple[int, int, QTextCharFormat]

_CHARACTERS_A_LINE = 75
_TYPICAL = "The model was asked a question, and this is how long its answer tends to be."
_HANGING = re.compile(r"[ \t]*(?:(?:[-*+•>]|\d{1,3}[.)]) +)?")
_WORD_START = re.compile(r"\b[^\W\d_]")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")


def runs_right_to_left(text: str) -> bool:
    """Going by most of its words, since an Arabic sentence may well begin with “Python”."""
    if not _RIGHT_TO_LEFT.search(text):
        return False
    initials = "".join(_WORD_START.findall(text))
    return 2 * len(_RIGHT_TO_LEFT.findall(initials)) >= len(initials)


class Face:
    """A font, and the spacing of its lines."""

    def __init__(self, font: QFont, leading: float) -> None:
        self.font, self.sizes = font, QFontMetricsF(font)
        self.line = round(font.pixelSize() * leading)
        self.baseline = round((self.line - self.sizes.height()) / 2 + self.sizes.ascent())
        self.character = self.sizes.horizontalAdvance(_TYPICAL) / len(_TYPICAL)


class Styles:
    """The fonts and formats of a transcript, in the present theme."""

    def __init__(self, size: str) -> None:
        colours = theme.colours
        fixed = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        fixed.setFamilies([*fixed.families(), "Menlo", "Consolas", "DejaVu Sans Mono"])
        fixed.setPixelSize(theme.px(13))
        self.prose, self.code = Face(theme.font(size), 1.5), Face(fixed, 1.5)
        self.task = Face(theme.font(size, True), 1.5)
        self.caption = theme.font("small", True)
        self.caption.setPixelSize(theme.px(11))
        self.measure = round(self.prose.character * (_CHARACTERS_A_LINE + 3))
        """The width of prose. A line ends, on average, half a word short of it."""
        orange = colours.tones["orange"]
        self.formats = {
            "bold": _format(self.task.font),
            "code": _format(fixed),
            "name": _format(theme.font("body", True)),
            "muted": _format(ink=colours.muted),
            "fold": _format(theme.font("small"), colours.accent),
            "marker": _format(theme.font("small"), orange[1], QColor(orange[0])),
            "marked": _format(ink=colours.text, ground=QColor(255, 196, 30, 80)),
            "phrase": _format(ink=colours.text, ground=QColor(colours.tones["neutral"][0])),
            "current": _format(ink="#1b2230", ground=QColor(255, 200, 60)),
            "selected": _format(ink=colours.on_accent, ground=QColor(colours.accent)),
        }
        self.formats["phrase"].setFontUnderline(True)


def _format(
    font: QFont | None = None, ink: str = "", ground: QColor | None = None
) -> QTextCharFormat:
    made = QTextCharFormat()
    if font:
        made.setFont(font)
    if ink:
        made.setForeground(QColor(ink))
    if ground:
        made.setBackground(ground)
    return made


def _range(start: int, end: int, style: QTextCharFormat) -> QTextLayout.FormatRange:
    made = QTextLayout.FormatRange()
    made.start, made.length, made.format = start, end - start, style
    return made


def _units(text: str) -> int:
    """Its length as Qt counts, in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


class Paragraph:
    """Offsets are into the block's text, in which this begins at `start`.

    `fold` is the text of a control that follows the last word.
    """

    def __init__(
        self, text: str, start: int, face: Face, styles: Styles, styled: list[Styled], fold: str
    ) -> None:
        self._text, self.start, self.end, self._face = text, start, start + len(text), face
        self._hidden = [] if text.isascii() and text.isprintable() else [*INVISIBLE.finditer(text)]
        shown = INVISIBLE.sub(lambda match: spelt_out(match[0]), text) if self._hidden else text
        self._length = _units(shown)
        markers = [
            (start + match.start(), start + match.end(), styles.formats["marker"])
            for match in self._hidden
        ]
        formats = self._ranges([*styled, *markers])
        self.has_fold = bool(fold)
        if fold:
            shown += "  " * bool(text) + fold.replace(" ", "\xa0")
            formats.append(_range(self._length, _units(shown), styles.formats["fold"]))
        self._backwards = face is not styles.code and runs_right_to_left(text)
        option = QTextOption()
        option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        option.setTabStopDistance(4 * face.character)
        option.setTextDirection(Qt.LayoutDirection.LeftToRight)
        if self._backwards:
            option.setTextDirection(Qt.LayoutDirection.RightToLeft)
            option.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute)
        self.layout = QTextLayout(shown, face.font)
        self.layout.setTextOption(option)
        self.layout.setCacheEnabled(True)
        if formats:
            self.layout.setFormats(formats)
        self.top = self.height = 0

    def wrap(self, top: int, width: int) -> None:
        """The later lines of a list's item hang under its first word."""
        face, layout, self.top = self._face, self.layout, top
        bullet = _HANGING.match(self._text)
        hang = face.sizes.horizontalAdvance(bullet[0].expandtabs(4)) if bullet else 0
        indent, y = 0.0, 0
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(width - indent)
            x = 0 if self._backwards else indent
            line.setPosition(QPointF(x, y + face.baseline - line.ascent()))
            indent, y = min(hang, width / 3), y + face.line
        layout.endLayout()
        self.height = y if self._text or self.has_fold else face.line // 2

    @cached_property
    def _positions(self) -> range | list[int]:
        """Where each character, and the end, is in the text that Qt shows."""
        if self._length == len(self._text):
            return range(self._length + 1)
        widths = [1 + (character > "\uffff") for character in self._text]
        for match in self._hidden:
            widths[match.start() : match.end()] = (len(spelt_out(each)) for each in match[0])
        return [0, *accumulate(widths)]

    def _position(self, offset: int) -> int:
        return self._positions[min(max(offset, self.start), self.end) - self.start]

    def _ranges(self, styled: Iterable[Styled]) -> list[QTextLayout.FormatRange]:
        return [
            _range(self._position(start), self._position(end), style)
            for start, end, style in styled
            if start < self.end and end > self.start
        ]

    def draw(self, painter: QPainter, x: int, y: int, marks: list[Styled]) -> None:
        self.layout.draw(painter, QPointF(x, y + self.top), self._ranges(marks))

    def y_of(self, offset: int) -> int:
        line = self.layout.lineForTextPosition(self._position(offset))
        return self.top + line.lineNumber() * self._face.line

    def hit(self, x: int, y: int) -> tuple[int, bool]:
        """The offset that is nearest to a point, and whether the point is on the fold's control."""
        number = (y - self.top) // self._face.line
        line = self.layout.lineAt(min(max(number, 0), self.layout.lineCount() - 1))
        position = line.xToCursor(x)
        on_text = number == line.lineNumber() and -4 <= x <= line.naturalTextRect().right() + 4
        on_fold = self.has_fold and on_text and (position > self._length or not self._text)
        return self.start + bisect_right(self._positions, position) - 1, on_fold
