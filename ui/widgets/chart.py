"""Charts on screen. Their parts can be pointed at, reached with the arrow keys, and chosen."""

from collections.abc import Callable, Container
from functools import lru_cache

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QFont,
    QFontMetricsF,
    QGuiApplication,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QToolTip, QWidget

from auditor.charts.panel import Chart, Panel
from auditor.charts.shapes import Area, Box, Dot, Drawing, Region, Shape, Stroke, Style, Words
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Text, plain_tip

Chosen = Callable[[object], object]
_SHIFTS = {"start": 0.0, "middle": 0.5, "end": 1.0}
_ARROWS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}


def chart_font(size: float, bold: bool = False) -> QFont:
    font = QFont(QGuiApplication.font())
    font.setPixelSize(round(size))
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font


def _measure(text: str, size: float, bold: bool) -> float:
    return QFontMetricsF(chart_font(size, bold)).horizontalAdvance(text)


def paint(painter: QPainter, shape: Shape) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    match shape:
        case Box(x, y, width, height, fill, radius):
            painter.setBrush(QColor(fill))
            painter.drawRoundedRect(QRectF(x, y, width, height), radius, radius)
        case Stroke(points, colour, width, dashed):
            kind = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(colour), width, kind))
            if width == 1:  # Through the middle of a pixel, a thin line stays sharp.
                points = tuple((int(x) + 0.5, int(y) + 0.5) for x, y in points)
            painter.drawPolyline([QPointF(*point) for point in points])
        case Area(points, fill):
            painter.setBrush(QColor(fill))
            painter.drawPolygon([QPointF(*point) for point in points])
        case Dot(x, y, radius, ground, edge):
            painter.setBrush(QColor(ground or "transparent"))
            if edge:
                painter.setPen(QPen(QColor(edge), 2))
            painter.drawEllipse(QPointF(x, y), radius, radius)
        case Words(x, y, text, colour, size, anchor, bold):
            painter.setFont(chart_font(size, bold))
            painter.setPen(QColor(colour))
            shift = QFontMetricsF(painter.font(), painter.device()).horizontalAdvance(text)
            painter.drawText(QPointF(x - shift * _SHIFTS[anchor], y + size * 0.35), text)


def _box(region: Region) -> QRectF:
    return QRectF(*region[:4])


class ChartView(QWidget):
    """As tall as its chart needs at its width. `chosen` is given the target of a chosen part."""

    def __init__(self, chosen: Chosen | None = None) -> None:
        super().__init__()
        self._chosen = chosen
        self.chart: Chart | None = None
        self.drawing = Drawing(0)
        self._style = Style()
        self._current = 0
        self._hovered: Region | None = None
        self.setMouseTracking(True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._restyle()
        theme.changed.connect(self._restyle)

    def show_chart(self, chart: Chart | None, name: str) -> None:
        self.setAccessibleName(name)
        if chart != self.chart:
            self.chart = chart
            self.setAccessibleDescription(chart.description if chart else "")
            self._lay_out()

    def _restyle(self) -> None:
        self._style = Style(theme.colours, theme.scale, lru_cache(8192)(_measure))
        self._lay_out()

    def _lay_out(self) -> None:
        width = max(self.width(), 200)
        self.drawing = self.chart.draw(width, self._style) if self.chart else Drawing(width)
        regions = self.drawing.regions
        self._current, self._hovered = max(min(self._current, len(regions) - 1), 0), None
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus if regions else Qt.FocusPolicy.NoFocus)
        self.setFixedHeight(round(self.drawing.height))
        self.update()

    def sizeHint(self) -> QSize:
        return QSize(theme.px(400), round(self.drawing.height))

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.width() != self.drawing.width:
            self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        top, bottom = event.rect().top() - 200, event.rect().bottom() + 40
        focused = self.drawing.regions[self._current :][:1] if self.hasFocus() else []
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for shape in self.drawing.shapes:
                if isinstance(shape, Stroke | Area) or top <= shape.y <= bottom:
                    paint(painter, shape)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for region in [self._hovered, *focused]:
                if region:
                    painter.setPen(QPen(QColor(theme.colours.accent), 1 + (region in focused)))
                    painter.drawRoundedRect(_box(region).adjusted(1, 1, -1, -1), 4, 4)

    def _at(self, point: QPointF) -> Region | None:
        x, y = point.x(), point.y()
        inside = (
            region
            for region in self.drawing.regions
            if region.y <= y < region.y + region.height and region.x <= x < region.x + region.width
        )
        return next(inside, None)

    def _choose(self, region: Region | None) -> None:
        if region and region.target is not None and self._chosen:
            self._chosen(region.target)

    def _hover(self, region: Region | None) -> None:
        if region != self._hovered:
            self._hovered, shapes = region, Qt.CursorShape
            leads = region and region.target is not None and self._chosen
            self.setCursor(shapes.PointingHandCursor if leads else shapes.ArrowCursor)
            self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._hover(self._at(event.position()))

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._choose(self._at(event.position()))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            region = self._at(QPointF(event.pos()))
            QToolTip.showText(event.globalPos(), plain_tip(region.text if region else ""), self)
            return True
        return super().event(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._reveal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        regions = self.drawing.regions
        if regions and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose(regions[self._current])
        elif regions and event.key() in _ARROWS:
            (dx, dy), here = _ARROWS[event.key()], regions[self._current]
            ahead = [
                (along + 4 * abs((region.x - here.x) * dy + (region.y - here.y) * dx), index)
                for index, region in enumerate(regions)
                if (along := (region.x - here.x) * dx + (region.y - here.y) * dy) > 0.5
            ]
            self._current = min(ahead, default=(0, self._current))[1]
            self.setAccessibleDescription(regions[self._current].text)
            self._reveal()
        else:
            super().keyPressEvent(event)

    def _reveal(self) -> None:
        """Scroll to the current part."""
        self.update()
        area = self.parentWidget()
        while area and not isinstance(area, QScrollArea):
            area = area.parentWidget()
        if isinstance(area, QScrollArea) and (page := area.widget()) and self.drawing.regions:
            spot = self.mapTo(page, _box(self.drawing.regions[self._current]).center().toPoint())
            area.ensureVisible(spot.x(), spot.y(), 0, theme.px(60))


class PanelCard(Card):
    """A panel on a card. Showing another keeps the focus where it is."""

    def __init__(self, chosen: Chosen | None = None) -> None:
        heading, view = Text("", "heading", wrap=True), ChartView(chosen)
        caption, notes = Text("", "small", wrap=True), Text("", "small", wrap=True)
        super().__init__(heading, caption, view, notes, None, gap=6)
        self.heading, self.caption, self.view, self.notes = heading, caption, view, notes

    def show_panel(self, panel: Panel, said: Container[str] = ()) -> list[str]:
        """Leaves out what an earlier card's notes have `said`, and gives its own."""
        self.heading.setText(panel.title)
        self.caption.say("" if panel.caption in said else panel.caption)
        self.view.show_chart(panel.chart, panel.title)
        self.view.setVisible(panel.chart is not None)
        notes = [note for note in panel.footnotes if note not in said]
        self.notes.say("\n".join(notes))
        return notes
