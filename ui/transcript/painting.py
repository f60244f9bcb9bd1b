"""Paints the rows of a transcript that are on screen."""

from bisect import bisect_left
from dataclasses import dataclass, field
from functools import lru_cache

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QLinearGradient, QPainter

from auditor.domain.refusal_cues import turning_points
from auditor.ui.theme import theme
from auditor.ui.transcript.blocks import Block, Place
from auditor.ui.transcript.page import LaidRow, Page, Row
from auditor.ui.transcript.paragraph import Styled
from auditor.ui.transcript.pictures import Pictures
from auditor.ui.widgets.basics import rounded

Point = tuple[int, int]
"""A block, and an offset into its text."""

MARGIN = 10
"""Left of the text, for the bar that marks where the reader is."""
_QUOTED = "#e2ac2b"
_MUTED_KINDS = ("system", "reasoning", "result", "notice")
_MORE, _MORE_KEY = "↓ More below", "Space"
_phrases = lru_cache(256)(turning_points)


@dataclass
class Marks:
    quoted: list[Place] = field(default_factory=list)
    """What the judges quote or cite."""
    found: list[Place] = field(default_factory=list)
    """The matches of a search, in order."""
    current: Place | None = None
    """The turn, match or quotation that the reader has gone to."""
    selection: tuple[Point, Point] | None = None
    phrases: bool = False
    """Whether the model's phrases that decline or turn are marked."""

    def on(self, row: Row, block: Block) -> list[tuple[int, int, str]]:
        first = max(bisect_left(self.found, (row.block, row.start)) - 1, 0)
        near = self.found[first : bisect_left(self.found, (row.block, row.end))]
        places = [(place, "marked") for place in (near if self.found else self.quoted)]
        places += [(self.current, "current")] if self.current else []
        marks = [(at.start, at.end, style) for at, style in places if at.block == row.block]
        if self.phrases and block.kind == "model":
            found = _phrases(block.text[row.start : row.end])
            marks[:0] = [(row.start + start, row.start + end, "phrase") for start, end in found]
        if self.selection:
            start = max(min(self.selection), (row.block, row.start))
            end = min(max(self.selection), (row.block, row.end))
            marks += [(start[1], end[1], "selected")] if start < end else []
        return marks


def paint_page(painter: QPainter, page: Page, marks: Marks, pictures: Pictures) -> None:
    colours = theme.colours
    painter.translate(MARGIN, 0)
    for y, laid in page.visible():
        block = page.blocks[laid.row.block]
        if block.boxed:
            _box(painter, page, y, laid, marks)
        if laid.row.first and block.speaker:
            _speaker(painter, page, y, laid)
        if marks.current and marks.current.block == laid.row.block:
            painter.fillRect(-MARGIN, y + laid.gap, 3, laid.height - laid.gap, colours.accent)
        if laid.picture:
            _picture(painter, page, y, laid, pictures)
        marked = marks.on(laid.row, block)
        styled: list[Styled] = [(a, b, page.styles.formats[style]) for a, b, style in marked]
        painter.setPen(QColor(colours.muted if block.kind in _MUTED_KINDS else colours.text))
        for paragraph in laid.paragraphs:
            if -paragraph.height < y + paragraph.top < page.height:
                paragraph.draw(painter, laid.x, y, styled)
    painter.translate(-MARGIN, 0)
    if page.more_below:
        _more_below(painter, page)


def _speaker(painter: QPainter, page: Page, y: int, laid: LaidRow) -> None:
    block, line = page.blocks[laid.row.block], page.styles.prose.line
    if block.speaker == "Response" and laid.row.block:
        painter.fillRect(0, y + theme.px(13), page.width, 1, theme.colours.border)
    top = y + laid.gap + (theme.px(5) * block.boxed + 1 if page.gutter else -line)
    painter.setFont(page.styles.caption)
    painter.setPen(QColor(theme.colours.muted))
    box = QRect(0, top, page.gutter or page.width, line)
    painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, block.speaker.upper())


def _box(painter: QPainter, page: Page, y: int, laid: LaidRow, marks: Marks) -> None:
    """This row's slice of the box around a call and its result."""
    colours, row = theme.colours, laid.row
    joined_above, joined_below = page.continues_box(row.block), page.continues_box(row.block + 1)
    sharing = range(row.block - joined_above, row.block + joined_below + 1)
    edge = _QUOTED if any(place.block in sharing for place in marks.quoted) else colours.border
    own = QRect(page.gutter, y + laid.gap, page.column, laid.height - laid.gap)
    above = 0 if row.first and not joined_above else -20
    below = 0 if row.last and not joined_below else 20
    painter.save()
    painter.setClipRect(own)
    rounded(painter, QRectF(own.adjusted(0, above, 0, below)), 8, colours.background, edge)
    if row.first and joined_above:
        painter.fillRect(own.x() + 1, own.y(), own.width() - 2, 1, colours.border)
    painter.restore()


def _picture(painter: QPainter, page: Page, y: int, laid: LaidRow, pictures: Pictures) -> None:
    image, colours = page.blocks[laid.row.block].image, theme.colours
    assert image and laid.picture
    ratio = painter.device().devicePixelRatioF()
    frame = QRectF(laid.x, y + laid.gap, laid.picture.width() + 2, laid.picture.height() + 2)
    fitted = pictures.fitted(image, QSize(page.column, laid.picture.height()) * ratio)
    rounded(painter, frame, 3, colours.background, colours.border)
    if fitted is None or fitted.isNull():
        painter.setFont(theme.font("small"))
        painter.setPen(QColor(colours.muted))
        words = "Loading the image…" if fitted is None else "This image can't be shown"
        painter.drawText(frame, Qt.AlignmentFlag.AlignCenter, words)
        return
    size = (pictures.size_of(image) or fitted.size()).toSizeF()
    size.scale(size.boundedTo(laid.picture.toSizeF()), Qt.AspectRatioMode.KeepAspectRatio)
    target = QRectF(QPointF(), size)
    target.moveCenter(frame.center())
    painter.fillRect(target, "white")  # Dark ink on a clear ground must show in the dark theme.
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
    painter.drawImage(target, fitted)


def more_below_box(page: Page) -> QRect:
    metrics, height = QFontMetrics(theme.font("small", True)), theme.px(24)
    width = metrics.horizontalAdvance(_MORE + _MORE_KEY) + theme.px(34)
    return QRect(MARGIN + (page.width - width) // 2, page.height - height, width, height)


def _more_below(painter: QPainter, page: Page) -> None:
    colours, box = theme.colours, more_below_box(page)
    top, clear = box.top() - theme.px(22), QColor(colours.card)
    clear.setAlpha(0)
    fade = QLinearGradient(0, top, 0, box.top() + theme.px(6))
    fade.setColorAt(0, clear)
    fade.setColorAt(1, QColor(colours.card))
    painter.fillRect(QRect(0, top, MARGIN + page.width + 2, page.height - top), fade)
    ground, ink = colours.tones["neutral"]
    rounded(painter, QRectF(box), box.height() / 2, ground)
    painter.setFont(theme.font("small", True))
    width = painter.fontMetrics().horizontalAdvance(_MORE_KEY) + theme.px(12)
    key = QRect(box.right() - width - theme.px(8), box.top() + 3, width, box.height() - 6)
    rounded(painter, QRectF(key), 5, colours.card, colours.control_border)
    painter.setPen(QColor(ink))
    painter.drawText(key, Qt.AlignmentFlag.AlignCenter, _MORE_KEY)
    painter.setFont(theme.font("small"))
    painter.drawText(box.adjusted(theme.px(11), 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, _MORE)
