"""A transcript as one column, to scroll, unfold, select and copy."""

import re
from collections.abc import Callable

from PySide6.QtCore import QPoint, QSize, Qt, QTimer
from PySide6.QtGui import (
    QContextMenuEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QMenu

from auditor.ui.theme import theme
from auditor.ui.transcript.blocks import Block, Place, as_text
from auditor.ui.transcript.page import Page
from auditor.ui.transcript.painting import MARGIN, Marks, more_below_box, paint_page
from auditor.ui.transcript.paragraph import Styles
from auditor.ui.transcript.pictures import ImageSource, Pictures

_WORD = re.compile(r"\w+")
_SPOKEN = 20_000
"""How much of the text a screen reader is given."""


class TranscriptView(QAbstractScrollArea):
    """It keeps only the keys that copy and select. Its screen hands back those that move."""

    def __init__(self, images: ImageSource, size: str = "reading") -> None:
        super().__init__()
        self.setAccessibleName("Transcript")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setMouseTracking(True)
        self._size, self.marks = size, Marks()
        self.pictures = Pictures(self, images)
        self.page = Page(Styles(size), self.pictures.size_of)
        self._pointer: QPoint | None = None
        """Where the pointer is, while it drags out a selection."""
        self._dragging = QTimer(self, interval=30)
        self._dragging.timeout.connect(self._drag)
        self._syncing = False
        self.pictures.arrived.connect(self._rebuild)
        theme.changed.connect(self._restyle)

    @property
    def blocks(self) -> list[Block]:
        return self.page.blocks

    def show_blocks(self, blocks: list[Block]) -> None:
        self.marks, self._pointer = Marks(phrases=self.marks.phrases), None
        self.page.show(blocks)
        spoken = (f"{block.speaker} {block.text[:_SPOKEN]}" for block in blocks[:50])
        self.setAccessibleDescription("\n".join(spoken)[:_SPOKEN])
        self._moved()

    def mark(self, quoted: list[Place], found: list[Place]) -> None:
        self.marks.quoted, self.marks.found = quoted, found
        self.viewport().update()

    def text(self) -> str:
        """All of it, as it would be copied."""
        return as_text(self.blocks, *self._everything()) if self.blocks else ""

    def _everything(self) -> tuple[tuple[int, int], tuple[int, int]]:
        return (0, 0), (len(self.blocks) - 1, len(self.blocks[-1].text))

    # Moving

    def go_to(self, place: Place) -> None:
        """Unfold a place if need be, mark it, and bring it into view."""
        page, self.marks.current = self.page, place
        start, end = page.shown(place.block)
        if place.start < start or place.end > end:
            page.unfolded.add(place.block)
            page.rebuild()
        y = page.y_of(place.block, place.start)
        if y is None or not 0 <= y <= page.height - theme.px(90):
            page.bring(place.block, place.start, page.height // 4)
        self._moved()

    def move_by_turn(self, step: int) -> None:
        """Go to the next turn or tool call, or with -1 to the one before."""
        page, current = self.page, self.marks.current
        if not (rows := list(page.visible())):
            return
        top, first = rows[0]
        at: float = first.row.block + 0.5 * (top < 0 or not first.row.first)
        if current and any(laid.row.block == current.block for _, laid in rows):
            at = at if current.block == first.row.block else current.block
        stops = [i for i, block in enumerate(self.blocks) if block.speaker or block.kind == "call"]
        if ahead := [stop for stop in stops[::step] if (stop - at) * step > 0]:
            self.marks.current = Place(ahead[0], 0, 0)
            page.bring(ahead[0], 0, 0)
            self._moved()

    def toggle_folds(self) -> None:
        """Unfold everything or, if nothing is folded, fold it all again."""
        folds = {index for index, block in enumerate(self.blocks) if block.preview}
        self.page.unfolded = set() if folds == self.page.unfolded else folds
        self._rebuild()

    def bookmark(self) -> Callable[[], None]:
        """Gives a function that puts the folds and the scrolling back as they are now."""
        blocks, unfolded, current = self.blocks, set(self.page.unfolded), self.marks.current
        position = self.page.extent[0]

        def go_back() -> None:
            if self.blocks is blocks:
                self.page.unfolded, self.marks.current = unfolded, current
                self._rebuild()
                self.page.scroll_to(position)
                self._moved()

        return go_back

    def scroll_by_key(self, event: QKeyEvent) -> bool:
        key, page = Qt.Key, self.page
        line = page.styles.prose.line
        screenful = max(page.height - 3 * line, line)  # The last lines are under “More below”.
        back = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
        steps: dict[int, int] = {
            key.Key_Down: 3 * line,
            key.Key_Up: -3 * line,
            key.Key_PageDown: screenful,
            key.Key_PageUp: -screenful,
            key.Key_Space: -screenful if back else screenful,
        }
        if event.key() in steps:
            page.scroll_by(steps[event.key()])
        elif event.key() in (key.Key_Home, key.Key_End):
            page.scroll_to(0 if event.key() == key.Key_Home else page.extent[1] + page.height)
        else:
            return False
        self._moved()
        return True

    def _moved(self) -> None:
        bar, self._syncing = self.verticalScrollBar(), True
        if not bar.isSliderDown():
            position, furthest = self.page.extent
            bar.setRange(0, furthest)
            bar.setPageStep(self.page.height)
            bar.setSingleStep(self.page.styles.prose.line)
            bar.setValue(position)
        self._syncing = False
        self.viewport().update()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        if self._syncing:
            return
        bar = self.verticalScrollBar()
        if bar.value() == bar.maximum():
            self.page.scroll_to(self.page.extent[1] + self.page.height)
        elif bar.value() and abs(dy) <= self.page.height and not bar.isSliderDown():
            self.page.scroll_by(-dy)
        else:
            self.page.scroll_to(bar.value())
        self._moved()

    def wheelEvent(self, event: QWheelEvent) -> None:
        lines = event.angleDelta().y() / 40
        self.page.scroll_by(-(event.pixelDelta().y() or round(lines * self.page.styles.prose.line)))
        self._moved()

    # Drawing

    def _restyle(self) -> None:
        self.page.styles = Styles(self._size)
        self._rebuild()

    def _rebuild(self) -> None:
        self.page.rebuild()
        self._moved()

    def resizeEvent(self, event: QResizeEvent) -> None:
        # The scroll bar's room is always kept, so that the text never wraps anew as it appears.
        width = self.width() - MARGIN - self.verticalScrollBar().sizeHint().width() - 4
        self.page.resize(width, self.viewport().height())
        self._moved()

    def minimumSizeHint(self) -> QSize:
        return QSize(100, theme.px(60))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.colours.card)
            paint_page(painter, self.page, self.marks, self.pictures)

    # Selecting and clicking

    def selected_text(self) -> str:
        selection = self.marks.selection
        return as_text(self.blocks, min(selection), max(selection)) if selection else ""

    def select_all(self) -> None:
        self.marks.selection = self._everything() if self.blocks else None
        self.viewport().update()

    def copy(self) -> None:
        if text := self.selected_text():
            # Qt can't hold half of a surrogate pair, and would drop it unseen.
            QGuiApplication.clipboard().setText(text.encode(errors="backslashreplace").decode())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.select_all()
        else:
            event.ignore()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addAction("Copy", self.copy).setEnabled(bool(self.selected_text()))
        menu.addAction("Select all", self.select_all)
        menu.addAction("Unfold or fold everything", self.toggle_folds)
        menu.popup(event.globalPos())

    def _hit(self, point: QPoint) -> tuple[int, int, bool]:
        return self.page.hit(point.x() - MARGIN, point.y())

    def _on_more_below(self, point: QPoint) -> bool:
        return more_below_box(self.page).contains(point) and self.page.more_below

    def mousePressEvent(self, event: QMouseEvent) -> None:
        point, page = event.position().toPoint(), self.page
        if event.button() != Qt.MouseButton.LeftButton or not self.blocks:
            return
        block, offset, on_control = self._hit(point)
        if self._on_more_below(point):
            page.scroll_by(page.height - 3 * page.styles.prose.line)
        elif on_control and (image := self.blocks[block].image):
            if self.pictures.size_of(image):
                self.pictures.open(image)
        elif on_control:
            page.unfolded ^= {block}
            page.rebuild()
            if page.y_of(block, 0) is None and block not in page.unfolded:
                page.bring(block, 0, 0)
        else:
            held = self.marks.selection
            extend = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self.marks.selection = held[0] if held and extend else (block, offset), (block, offset)
            self._pointer = point
        self._moved()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Select a word."""
        point = event.position().toPoint()
        if not self.blocks or self._on_more_below(point):
            self.mousePressEvent(event)
            return
        block, offset, on_control = self._hit(point)
        for word in _WORD.finditer(self.blocks[block].text, max(offset - 99, 0), offset + 99):
            if word.start() <= offset <= word.end() and not on_control:
                self.marks.selection = (block, word.start()), (block, word.end())
        self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        if self._pointer is not None:
            self._pointer = point
            self._drag()
        elif self.blocks:
            control, shapes = self._on_more_below(point) or self._hit(point)[2], Qt.CursorShape
            self.viewport().setCursor(shapes.PointingHandCursor if control else shapes.IBeamCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._pointer = None

    def _drag(self) -> None:
        """Extend the selection, and keep scrolling while the pointer is past an edge."""
        if self._pointer is None or not self.marks.selection:
            self._dragging.stop()
            return
        y = self._pointer.y()
        beyond = min(y, 0) + max(y - self.page.height, 0)
        self._dragging.start() if beyond else self._dragging.stop()
        self.page.scroll_by(beyond)
        self.marks.selection = self.marks.selection[0], self._hit(self._pointer)[:2]
        self._moved()
