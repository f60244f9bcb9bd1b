"""Paints a report's pages. `report/pdf.py` calls this in a child process."""

import sys
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import inf
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFontDatabase,
    QGuiApplication,
    QImage,
    QPageSize,
    QPainter,
    QPdfWriter,
    QPicture,
    QTextLayout,
    QTextOption,
)

from auditor.charts.grid import Grid
from auditor.charts.intervals import IntervalChart
from auditor.charts.lines import Multiples
from auditor.charts.panel import Chart, Panel
from auditor.charts.shapes import Box, Drawing, Stroke, Style, Words, showable
from auditor.report.document import (
    Block,
    Bullets,
    Document,
    Highlights,
    Paragraph,
    Picture,
    Quotation,
    Signature,
    Statement,
)
from auditor.ui.widgets.chart import chart_font, paint

_WIDTH, _MARGIN, _HEIGHT = 840, 64, 1230
"""The text's area and the margin around it, in the charts' pixels. Together they make A4."""
_SMALLEST = 0.72
"""How far page one may shrink to stay one page."""
_STYLE = Style()
_COLOURS = _STYLE.palette


class _Text(NamedTuple):
    layout: QTextLayout
    x: float
    colour: str
    height: float


def _leftward(text: str) -> bool:
    """Whether its first letter is of a script that runs from right to left."""
    kinds = (kind for kind in map(unicodedata.bidirectional, text) if kind in ("L", "R", "AL"))
    return next(kinds, "L") != "L"


def _text(
    text: str,
    size: int,
    colour: str = _COLOURS.text,
    x: float = 0,
    bold: bool = False,
    quoted: bool = False,
) -> _Text:
    layout = QTextLayout(showable(text).replace("\n", "\u2028"), chart_font(size, bold))
    option = QTextOption(Qt.AlignmentFlag.AlignLeading)
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setUseDesignMetrics(True)
    if quoted and _leftward(text):
        option.setTextDirection(Qt.LayoutDirection.RightToLeft)
        option.setAlignment(Qt.AlignmentFlag.AlignRight)
    layout.setTextOption(option)
    layout.beginLayout()
    height = 0.0
    while (line := layout.createLine()).isValid():
        line.setLineWidth(_WIDTH - x - 12 * bool(x))
        line.setPosition(QPointF(0, height + size - line.ascent()))
        height += size * 1.45
    layout.endLayout()
    return _Text(layout, x, colour, height)


def _small(text: str) -> _Text:
    return _text(text, 12, _COLOURS.muted)


def _quoted(part: str | Picture) -> _Text | QImage:
    if isinstance(part, Picture) and not (image := QImage.fromData(part.data)).isNull():
        return image
    return _text(str(part), 13, x=130, quoted=True)


def _picture_size(image: QImage) -> QSizeF:
    return QSizeF(image.size()) * min(1, 220 / image.height(), (_WIDTH - 142) / image.width())


def _pieces(chart: Chart) -> Iterator[Drawing]:
    """A chart in pieces that each fit a page. They don't depend on fonts, as `verify` needs."""
    if isinstance(chart, Grid) and len(blocks := chart.blocks(_WIDTH, _STYLE)) > 1:
        for block in blocks:
            yield from _pieces(block)
        return
    drawing = chart.draw(_WIDTH, _STYLE)
    tall = drawing.height > _HEIGHT * 0.7
    if tall and isinstance(chart, Grid | IntervalChart | Multiples) and len(chart.rows) > 2:
        if isinstance(chart, IntervalChart):
            chart = replace(chart, includes=chart.extent)  # Every piece gets the same axis.
        half = len(chart.rows) // 4 * 2 or 2
        for rows in (chart.rows[:half], chart.rows[half:]):
            yield from _pieces(replace(chart, rows=rows))  # type: ignore[arg-type]
    else:
        yield drawing


class _Pages:
    def __init__(self, painter: QPainter, new_page: Callable[[], object], height: float) -> None:
        self._painter, self._new_page, self._height = painter, new_page, height
        self._y, self._number = 0.0, 1
        self._waiting: list[tuple[_Text, float]] = []

    @property
    def used(self) -> float:
        return self._y

    @contextmanager
    def shrunk(self, scale: float) -> Iterator[None]:
        """For what then fits on this page."""
        self._painter.save()
        self._painter.translate(_WIDTH * (1 - scale) / 2, 0)
        self._painter.scale(scale, scale)
        height, self._height = self._height, self._height / scale
        yield
        self._height = height
        self._painter.restore()

    def flush(self) -> None:
        """Write the headings that wait for what follows them."""
        self._room(0)

    def footer(self) -> None:
        page = f"Page {self._number}"
        paint(self._painter, Words(_WIDTH, _HEIGHT + 32, page, _COLOURS.muted, 11, "end"))

    def turn(self) -> None:
        self.footer()
        self._new_page()
        self._y, self._number = 0, self._number + 1

    def lead(self, text: _Text, gap: float = 0) -> None:
        """A heading or a caption, which stays with whatever follows it."""
        self._waiting.append((text, gap))

    def _room(self, height: float) -> None:
        """Turn the page unless this fits, with what leads to it; then write that."""
        waiting, self._waiting = self._waiting, []
        if self._y and self._y + height + sum(t.height + gap for t, gap in waiting) > self._height:
            self.turn()
        for text, gap in waiting:
            self._y += gap if self._y else 0
            self._lines(text)

    def _lines(self, text: _Text, rule: str = "") -> None:
        """`rule` is the colour of a line down its left."""
        count = text.layout.lineCount()
        step = text.height / count
        for index in range(count):
            if self._y + step > self._height + 1:
                self.turn()
            if rule:
                paint(self._painter, Box(0, self._y - 2, 3, step + 6, rule))
            self._painter.setPen(QColor(text.colour))
            text.layout.lineAt(index).draw(self._painter, QPointF(text.x, self._y - index * step))
            self._y += step

    def _write(self, text: _Text, gap: float = 4) -> None:
        self._room(min(text.height, 100) + gap)
        self._y += gap
        self._lines(text)

    def _draw(self, drawing: Drawing) -> None:
        shrink = min(1, _HEIGHT * 0.85 / drawing.height)
        self._room(drawing.height * shrink + 8)
        self._painter.save()
        self._painter.translate(0, self._y + 8)
        self._painter.scale(shrink, shrink)
        for shape in drawing.shapes:
            paint(self._painter, shape)
        self._painter.restore()
        self._y += drawing.height * shrink + 14

    def block(self, block: Block) -> None:
        if isinstance(block, Paragraph):
            self._write(_small(block.text) if block.small else _text(block.text, 14), 8)
        elif isinstance(block, Bullets):
            for item in block.items:
                text = _text(item, 14, x=18)
                self._room(text.height + 6)
                paint(self._painter, Box(4, self._y + 13, 4, 4, _COLOURS.text, 2))
                self._write(text, 6)
        elif isinstance(block, Statement):
            self._y += 16
            for text in (
                _text(block.title, 16, x=16, bold=True),
                _text(block.text, 14, x=16, quoted=True),
            ):
                self._lines(text, _COLOURS.accent)
        elif isinstance(block, Signature):
            self._draw(_signature(block))
        elif isinstance(block, Highlights):
            self._draw(_highlights(block))
        elif isinstance(block, Quotation):
            self._quote(block)
        else:
            self._exhibit(block)

    def _quote(self, block: Quotation) -> None:
        parts = [(who, _quoted(words)) for who, words in block.parts]
        heights = [
            it.height if isinstance(it, _Text) else _picture_size(it).height() for _, it in parts
        ]
        self.lead(_text(block.title, 13, bold=True), 14)
        self._room(min(sum(heights) + 6 * len(heights), _HEIGHT / 3))
        for (who, part), height in zip(parts, heights, strict=True):
            self._room(24 if isinstance(part, _Text) else height + 4)
            self._y += 4
            name = _STYLE.fit(who, 112, 12)
            paint(self._painter, Words(12, self._y + 9, name, _COLOURS.muted, 12))
            if isinstance(part, _Text):
                self._lines(part, _COLOURS.accent_soft)
            else:
                paint(self._painter, Box(0, self._y - 2, 3, height + 6, _COLOURS.accent_soft))
                self._painter.drawImage(QRectF(QPointF(130, self._y), _picture_size(part)), part)
                self._y += height

    def _exhibit(self, block: Panel) -> None:
        self.lead(_text(block.title, 16, bold=True), 20)
        if block.caption:
            self.lead(_small(block.caption))
        for drawing in _pieces(block.chart) if block.chart else ():
            self._draw(drawing)
        for note in block.footnotes:
            self._write(_small(note), 1)


def _highlights(block: Highlights) -> Drawing:
    each = (_WIDTH + 12) / len(block.items)
    lines = max(len(_STYLE.wrap(detail, each - 32, 11, 4)) for _, _, detail in block.items)
    drawing = Drawing(_WIDTH, 60 + 14 * lines)
    for index, (name, figure, detail) in enumerate(block.items):
        x, room = index * each + 12, each - 32
        size = min(22, int(22 * room / _STYLE.measure(figure, 22, True)))
        drawing.add(
            Box(x - 12, 0, each - 12, drawing.height, _COLOURS.background, 8),
            Words(x, 16, _STYLE.fit(name.upper(), room, 11), _COLOURS.muted, 11, bold=True),
            Words(x, 38, figure, _COLOURS.text, size, bold=True),
        )
        for line, text in enumerate(_STYLE.wrap(detail, room, 11, 4)):
            drawing.add(Words(x, 60 + 14 * line, text, _COLOURS.muted, 11))
    return drawing


def _signature(block: Signature) -> Drawing:
    drawing, each = Drawing(_WIDTH, 58), (_WIDTH + 24) / len(block.fields)
    for index, field in enumerate(block.fields):
        x = index * each
        drawing.add(
            Stroke(((x, 40), (x + each - 24, 40)), _COLOURS.muted),
            Words(x, 52, field, _COLOURS.muted, 11),
        )
    return drawing


def _page_one(pages: _Pages, document: Document) -> None:
    pages.lead(_text(document.title, 28, bold=True))
    pages.lead(_text(document.subtitle, 13, _COLOURS.muted))
    pages.flush()
    for block in document.sections[0].blocks:
        pages.block(block)


def _shrinkage(document: Document) -> float:
    """The scale at which page one fits, or 1 if that would be too small to read."""
    picture = QPicture()
    with QPainter(picture) as painter:
        endless = _Pages(painter, lambda: None, inf)
        _page_one(endless, document)
    scale = _HEIGHT / (endless.used + 2)
    return scale if _SMALLEST <= scale < 1 else 1


def _pdf(document: Document) -> bytes:
    file = QBuffer()
    file.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(file)
    writer.setTitle(document.title)
    writer.setCreator("Auditor")
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    shrinkage = _shrinkage(document)
    with QPainter(writer) as painter:
        scale = writer.width() / (_WIDTH + 2 * _MARGIN)
        painter.scale(scale, scale)
        painter.translate(_MARGIN, _MARGIN)
        pages = _Pages(painter, writer.newPage, _HEIGHT)
        with pages.shrunk(shrinkage):
            _page_one(pages, document)
        pages.turn()
        pages.lead(_text("Appendix", 28, bold=True))
        pages.lead(_small(document.preface))
        for section in document.sections[1:]:
            pages.lead(_text(section.title, 22, _COLOURS.accent, bold=True), 30)
            for block in section.blocks:
                pages.block(block)
        pages.flush()
        pages.footer()
    return bytes(file.data().data())


def paint_pdf(document: Document) -> bytes:
    # Elsewhere Qt's own platform needs no display, and it is the one that knows the fonts.
    offscreen = sys.platform not in ("win32", "darwin")
    app = QGuiApplication(["auditor", *(["-platform", "offscreen"] if offscreen else [])])
    if not QFontDatabase.families():
        sys.exit("no font is installed")
    font = app.font()
    font.setFamilies(["Inter", *font.families()])
    font.setHintingPreference(font.HintingPreference.PreferNoHinting)
    # A font's alternative glyphs have no character of their own, so they can't be searched for.
    for feature in ("calt", "liga"):
        font.setFeature(font.Tag(feature), 0)
    app.setFont(font)
    return _pdf(document)
