"""Lays out the part of a transcript that is on screen, and no more.

Blocks are cut into rows that are each quick to lay out. A row's height is a guess until it comes
into view, so the scroll position is kept as a row and an offset into it, which no guess can move.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from PySide6.QtCore import QSize

from auditor.domain.transcript import Image
from auditor.ui.theme import theme
from auditor.ui.transcript.blocks import Block
from auditor.ui.transcript.paragraph import Face, Paragraph, Styled, Styles

_ROW, _LONGEST_LINE = 1000, 4000
"""In characters. Qt's layout hangs on a much longer line, so that is broken for display."""
_ROOM_ABOVE = {"": 6, "Response": 26, "Prompt": 44}
"""In pixels, by speaker. A prompt stands nearer to its own response than to the one before."""
_ROWS_KEPT = 200
_EMPHASIS = re.compile(r"(?P<code>`[^`]{1,200}`)|(?P<bold>\*\*[^*]{1,300}\*\*|^#{1,6} .*)")
_FENCE = "```"


class Row(NamedTuple):
    block: int
    start: int
    end: int
    first: bool
    last: bool
    """Whether it is the first, or the last, of its block's rows."""


@dataclass(slots=True)
class LaidRow:
    row: Row
    gap: int
    """The room above its box, or above its text if it has no box."""
    height: int
    x: int
    paragraphs: list[Paragraph]
    picture: QSize | None = None


def _cuts(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Stretches that end with a line where possible. The line break between two is in neither."""
    while end - start > _ROW:
        limit = min(start + _LONGEST_LINE, end)
        cut = text.rfind("\n", start, start + _ROW)
        if cut >= 0 or (cut := text.find("\n", start, limit)) >= 0:
            yield start, cut
            start = cut + 1
        elif limit < end:
            cut = text.rfind(" ", start + _ROW, limit) + 1 or limit
            yield start, cut
            start = cut
        else:
            break
    yield start, end


class Page:
    def __init__(self, styles: Styles, size_of: Callable[[Image], QSize | None]) -> None:
        self.styles, self._size_of = styles, size_of
        self.blocks: list[Block] = []
        self.unfolded: set[int] = set()
        self.width = self.height = 0
        self._rows: list[Row] = []
        self._heights: list[int] = []
        self._laid: dict[int, LaidRow] = {}
        self._top = self._offset = 0
        self.resize(600, 400)

    def show(self, blocks: list[Block]) -> None:
        self.blocks, self.unfolded, self._rows = blocks, set(), []
        self._top = self._offset = 0
        self.rebuild()

    def resize(self, width: int, height: int) -> None:
        changed, self.width, self.height = width != self.width, width, height
        self.rebuild() if changed else self.scroll_by(0)

    def rebuild(self) -> None:
        """After a change of width, style or folding. What was at the top stays there."""
        self.gutter = theme.px(92) if self.width >= theme.px(480) else 0
        """The width of the speakers' column. With none, a speaker stands over their words."""
        self.column = max(min(self.width - self.gutter, self.styles.measure * 9 // 8), 60)
        top = self._rows[self._top] if self._rows else None
        self._rows = [row for index in range(len(self.blocks)) for row in self._rows_of(index)]
        self._laid.clear()
        prose = self.styles.prose
        across = max(int(self.column / prose.character), 1)
        self._heights = [
            prose.line * (1 + first + (end - start) // across)
            + prose.line * self.blocks[block].text.count("\n", start, end) * 2 // 3
            for block, start, end, first, _ in self._rows
        ]
        if top:
            self._top = self._row_at(top.block, top.start)
            self._offset = min(self._offset, self._lay(self._top).height - 1)
        self.scroll_by(0)

    def _rows_of(self, index: int) -> list[Row]:
        block = self.blocks[index]
        start, end = self.shown(index)
        if not start and end <= _ROW:
            return [Row(index, 0, end, True, True)]
        # A preview of the text's end has its control above it, on a row with no text.
        cuts = [(0, 0)] * bool(start) + list(_cuts(block.text, start, end))
        return [Row(index, *cut, at == 0, at == len(cuts) - 1) for at, cut in enumerate(cuts)]

    def shown(self, index: int) -> tuple[int, int]:
        """The stretch of a block's text that isn't folded away."""
        block = self.blocks[index]
        folded = block.preview and index not in self.unfolded
        return block.preview if block.preview and folded else (0, len(block.text))

    def _row_at(self, block: int, offset: int) -> int:
        return bisect_right(self._rows, (block, offset), key=lambda row: row[:2]) - 1

    def continues_box(self, index: int) -> bool:
        """Whether the block is in the same box as the one above it."""
        return index < len(self.blocks) and self.blocks[index].answers_call

    def _lay(self, index: int) -> LaidRow:
        if index not in self._laid:
            if len(self._laid) > _ROWS_KEPT:
                del self._laid[next(iter(self._laid))]
            self._laid[index] = self._lay_out(self._rows[index])
            self._heights[index] = self._laid[index].height
        return self._laid[index]

    def _lay_out(self, row: Row) -> LaidRow:
        block, gap = self.blocks[row.block], 0
        if row.first and not block.answers_call:
            room = _ROOM_ABOVE.get(block.speaker, 12)
            gap = theme.px(room * bool(row.block) + 20 * bool(block.speaker and not self.gutter))
        if block.image:
            size = self._picture_size(block.image, row.block in self.unfolded)
            return LaidRow(row, gap, gap + size.height() + 2, self.gutter, [], size)
        side, padding = (theme.px(12), theme.px(6)) if block.boxed else (0, 0)
        y, paragraphs = gap + padding * row.first, list(self._paragraphs(row))
        width = self.column - 2 * side if block.boxed else min(self.column, self.styles.measure)
        for paragraph in paragraphs:
            paragraph.wrap(y, width)
            y += paragraph.height
        return LaidRow(row, gap, y + padding * row.last, self.gutter + side, paragraphs)

    def _picture_size(self, image: Image, enlarged: bool) -> QSize:
        """Most pictures are shrunk to one height, so that nothing moves when they arrive."""
        small, size = theme.px(150), self._size_of(image)
        if size is None:
            return QSize(min(theme.px(220), self.column), small)
        tallest = max(self.height - theme.px(40), small) if enlarged else small
        scale = min(self.column / size.width(), tallest / size.height(), 1)
        width, height = round(size.width() * scale), round(size.height() * scale)
        return QSize(width, height).expandedTo(QSize(theme.px(24), theme.px(24)))

    def _paragraphs(self, row: Row) -> Iterator[Paragraph]:
        block, styles, start = self.blocks[row.block], self.styles, row.start
        face: Face = styles.task if block.kind == "task" else styles.prose
        markdown = block.kind == "model"
        fenced = markdown and block.text.count(_FENCE, 0, start) % 2 == 1
        lines = block.text[start : row.end].split("\n")
        for number, line in enumerate(lines, 1):
            code = block.boxed or fenced or (markdown and line.lstrip().startswith(_FENCE))
            fenced ^= markdown and line.count(_FENCE) % 2 == 1
            styled: list[Styled] = [(a, b, styles.formats[name]) for a, b, name in block.styles]
            if markdown and not code:  # Emphasis is applied, and its signs are kept.
                styled = [
                    (start + m.start(), start + m.end(), styles.formats[m.lastgroup or ""])
                    for m in _EMPHASIS.finditer(line)
                ]
            fold = self._fold_control(row) if number == len(lines) else ""
            text = line.removesuffix("\r")
            yield Paragraph(text, start, styles.code if code else face, styles, styled, fold)
            start += len(line) + 1

    def _fold_control(self, row: Row) -> str:
        block = self.blocks[row.block]
        if not block.preview:
            return ""
        if row.block in self.unfolded:
            return "▴ Fold" * row.last
        return f"▸ {block.folded_away()}" if (row.first if block.preview[0] else row.last) else ""

    def visible(self) -> Iterator[tuple[int, LaidRow]]:
        """Each row on screen, after the y of its top."""
        y = -self._offset
        for index in range(self._top, len(self._rows)):
            if y >= self.height:
                break
            laid = self._lay(index)
            yield y, laid
            y += laid.height

    def scroll_by(self, pixels: int) -> None:
        if not self._rows:
            return
        self._move(pixels)
        bottom = max((y + laid.height for y, laid in self.visible()), default=self.height)
        if bottom < self.height:
            self._move(bottom - self.height)

    def _move(self, pixels: int) -> None:
        self._offset += pixels
        while self._offset < 0 and self._top:
            self._top -= 1
            self._offset += self._lay(self._top).height
        while self._top < len(self._rows) - 1 and self._offset >= self._lay(self._top).height:
            self._offset -= self._lay(self._top).height
            self._top += 1
        self._offset = max(self._offset, 0)

    @property
    def more_below(self) -> bool:
        return any(
            y + laid.height > self.height
            or (y + laid.height == self.height and laid.row is not self._rows[-1])
            for y, laid in self.visible()
        )

    @property
    def extent(self) -> tuple[int, int]:
        """For a scroll bar: how far down it is, and about how far down it can go."""
        position = sum(self._heights[: self._top]) + self._offset
        return position, sum(self._heights) - self.height if self.more_below else position

    def scroll_to(self, position: int) -> None:
        """Go to a position of the scroll bar."""
        if not self._rows:
            return
        tops = [0, *accumulate(self._heights)]
        position = tops[-1] if position >= max(tops[-1] - self.height, 1) else position
        self._top = min(bisect_right(tops, position), len(self._rows)) - 1
        share = (position - tops[self._top]) / self._heights[self._top]
        self._offset = round(share * self._lay(self._top).height)
        self.scroll_by(0)

    def bring(self, block: int, offset: int, y: int) -> None:
        """Scroll until the line that holds this character is at `y`, as nearly as can be."""
        self._top = self._row_at(block, offset)
        self._offset = self._y_in_row(self._lay(self._top), offset) if offset else 0
        self.scroll_by(-y)

    def y_of(self, block: int, offset: int) -> int | None:
        """Where the line that holds this character is, if its row is on screen."""
        row = self._rows[self._row_at(block, offset)]
        on_screen = (y + self._y_in_row(it, offset) for y, it in self.visible() if it.row is row)
        return next(on_screen, None)

    @staticmethod
    def _y_in_row(laid: LaidRow, offset: int) -> int:
        before = [paragraph for paragraph in laid.paragraphs if paragraph.start <= offset]
        return before[-1].y_of(offset) if before else laid.gap

    def hit(self, x: int, y: int) -> tuple[int, int, bool]:
        """The block and offset nearest to a point, and whether it is on a fold or a picture."""
        rows = list(self.visible())
        top, laid = next((pair for pair in reversed(rows) if pair[0] <= y), rows[0])
        x, y = x - laid.x, y - top
        if laid.picture:
            return laid.row.block, 0, 0 <= x < laid.picture.width() and laid.gap <= y < laid.height
        if y >= laid.height:
            return laid.row.block, laid.row.end, False
        above = [paragraph for paragraph in laid.paragraphs if paragraph.top <= y]
        return laid.row.block, *(above[-1] if above else laid.paragraphs[0]).hit(x, y)
