"""A table whose cells can be shaded, and can lead somewhere."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditor.charts.shapes import Box, Dot, Drawing, Region, Stroke, Style, Words
from auditor.domain.terms import basis, interval, number, signed, telling
from auditor.stats.types import Estimate

PROVISIONAL = "≈"
_HEAT = "#e07a2e"


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""
    """Smaller, after the text: an interval, or under a row's name its meaning."""
    heat: float | None = None
    """From 0 to 1, how much attention it calls for."""
    calm: bool = False
    """Shaded as being in order."""
    strong: bool = False
    target: object = None
    estimate: Estimate | None = None
    bar: tuple[float, ...] = ()
    """A dot on its interval: the value and the two ends, as shares of the column's width."""

    @classmethod
    def of(
        cls, estimate: Estimate, target: object = None, coefficient: bool = False, hot: float = 0
    ) -> "Cell":
        """`hot` is the value that gets the deepest shade; 0, or a wide interval, gives none."""
        reach = interval(estimate, coefficient)
        return cls(
            PROVISIONAL * estimate.provisional + number(estimate.value, coefficient),
            "" if reach == "exact" else reach,
            min(estimate.value / hot, 1)
            if hot and estimate.value is not None and telling(estimate)
            else None,
            target=target,
            estimate=estimate,
        )

    @classmethod
    def signed(cls, estimate: Estimate, coefficient: bool = False) -> "Cell":
        """A difference, in points."""
        text = PROVISIONAL * estimate.provisional + signed(estimate.value, coefficient)
        return replace(cls.of(estimate, coefficient=coefficient), text=text)

    @property
    def words(self) -> str:
        both = self.text and self.detail
        return f"{self.text} ({self.detail})" if both else self.text + self.detail

    @property
    def spoken(self) -> str:
        """In full, even where the cell has no room for its interval or the reason for a dash."""
        estimate = self.estimate
        if estimate is None or (self.detail and not estimate.asked):
            return self.words
        reach = ", ".join(
            filter(None, dict.fromkeys((self.detail or interval(estimate), basis(estimate))))
        )
        return estimate.reason or f"{self.text} ({reach})"

    def ground(self, style: Style) -> str | None:
        if self.calm:
            return style.palette.sunken
        return None if self.heat is None else style.tint(_HEAT, 0.04 + 0.42 * max(self.heat, 0))


@dataclass(frozen=True)
class Grid:
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    prose: int = 1
    """How many columns, from the left, hold words. The rest hold figures."""

    @classmethod
    def of(cls, headers: Sequence[str], rows: Sequence[Sequence[str]], prose: int = 1) -> "Grid":
        return cls(headers, [[Cell(text) for text in row] for row in rows], prose)

    @property
    def description(self) -> str:
        return f"A table of {len(self.rows)} rows. Its columns: {', '.join(self.headers)}."

    def table(self) -> "Grid":
        return self

    def _needs(self, column: int, style: Style, stacked: bool) -> float:
        """The width that a column would like."""
        if any(row[column].bar for row in self.rows):
            return 190 * style.scale
        sizes = {
            (
                style.measure(row[column].text, style.body, row[column].strong),
                style.measure(row[column].detail, style.small, False),
            )
            for row in self.rows
        }
        heading = style.measure(self.headers[column], style.small, True)
        if column >= self.prose:
            longest = max(self.headers[column].split() or [""], key=len)
            word = style.measure(longest, style.small, True)
            whole = 0 if stacked else min(heading, 110 * style.scale)
            heading = max(whole, min(word, 200 * style.scale))
        indent = 0 if stacked or column < self.prose else self._indent(column, style)
        widths = ((a or b) + indent if indent else max(a, b) for a, b in sizes)
        return max(heading, *widths, 0) + 17 * style.scale

    def _indent(self, column: int, style: Style) -> float:
        """The room that a column's intervals take, so that the figures before them line up."""
        details = {cell.detail for row in self.rows if (cell := row[column]).text and cell.detail}
        return max(
            (style.measure(it, style.small - 1, False) + 6 * style.scale for it in details),
            default=0,
        )

    def blocks(self, width: float, style: Style) -> list["Grid"]:
        """Itself or, where it is too wide, some columns at a time beside the rows' names."""
        names = sum(min(self._needs(c, style, True), 105 * style.scale) for c in range(self.prose))
        groups: list[list[int]] = [[]]
        used = names
        for column in range(self.prose, len(self.headers)):
            need = self._needs(column, style, True)
            if groups[-1] and used + need > width:
                groups.append([])
                used = names
            groups[-1].append(column)
            used += need
        block_columns = [[*range(self.prose), *group] for group in groups]
        return [
            replace(
                self,
                headers=[self.headers[c] for c in columns],
                rows=[[row[c] for c in columns] for row in self.rows],
            )
            for columns in block_columns
        ]

    def draw(self, width: float, style: Style) -> Drawing:
        drawing = Drawing(width)
        for block in self.blocks(width, style):
            gap = 14 * style.scale if drawing.height else 0
            drawing.place(block._draw(width, style), 0, drawing.height + gap)
        return drawing

    def _widths(self, width: float, style: Style) -> tuple[list[float], bool]:
        """Each column's width, and whether intervals go under their figures to save room."""
        columns, prose = range(len(self.headers)), self.prose
        wants = [self._needs(c, style, False) for c in columns]
        stacked = sum(min(w, width * 0.4) for w in wants[:prose]) + sum(wants[prose:]) > width
        if stacked:
            wants = [self._needs(c, style, True) for c in columns]
        room = width - sum(wants[prose:])
        for left, column in enumerate(sorted(range(prose), key=lambda c: wants[c])):
            wants[column] = max(min(wants[column], room / (prose - left)), 40)
            room -= wants[column]
        sharing = columns[prose:] or columns
        for column in sharing:
            wants[column] += max(room, 0) / len(sharing)
        return wants, stacked

    def _draw(self, width: float, style: Style) -> Drawing:
        drawing, colours = Drawing(width), style.palette
        widths, stacked = self._widths(width, style)
        lefts = [sum(widths[:column]) for column in range(len(widths))]
        pad, line = 8 * style.scale, 17 * style.scale
        heads = [
            style.wrap(text, room - 2 * pad, style.small, 3)
            for text, room in zip(self.headers, widths, strict=True)
        ]
        y = max(map(len, heads)) * line + pad
        for column, lines in enumerate(heads):
            for back, text in enumerate(lines, -len(lines)):
                words = Words(
                    lefts[column] + pad, y + (back + 0.2) * line, text, colours.muted, style.small
                )
                if column >= self.prose:
                    words = words._replace(x=words.x + widths[column] - 2 * pad, anchor="end")
                drawing.add(words)
        drawing.add(Stroke(((0, y), (width, y)), colours.control_border))
        indents = [None if stacked else self._indent(c, style) for c in range(len(widths))]
        for row in self.rows:
            texts = [
                _lines(cell, room - 2 * pad, style, column < self.prose, indents[column])
                for column, (cell, room) in enumerate(zip(row, widths, strict=True))
            ]
            counts = [round(lines[-1].y) + 1 for lines in texts]
            height = max(counts) * line + 1.75 * pad
            for column, cell in enumerate(row):
                x, room = lefts[column], widths[column]
                if ground := cell.ground(style):
                    drawing.add(Box(x + 1, y + 1.5, room - 2, height - 3, ground, 3))
                if cell.bar:
                    dot, low, high = (x + pad + share * (room - 2 * pad) for share in cell.bar)
                    middle, half = y + height / 2, pad / 2
                    drawing.add(
                        Box(low, middle - half, high - low, pad, colours.accent_soft, half),
                        Dot(dot, middle, 5.5 * style.scale, colours.accent),
                    )
                top = y + (height - (counts[column] - 1) * line) / 2
                drawing.add(
                    *(w._replace(x=x + pad + w.x, y=top + w.y * line) for w in texts[column])
                )
                if cell.target is not None or cell.estimate:
                    name = " ".join(it.text or it.detail for it in row[: self.prose or 1]).strip()
                    about = f"{name}, {self.headers[column]}: {cell.spoken}"
                    drawing.regions.append(Region(x, y, room, height, about, cell.target))
            y += height
            drawing.add(Stroke(((0, y), (width, y)), colours.border))
        drawing.height = y + 1
        return drawing


def _lines(cell: Cell, room: float, style: Style, prose: bool, indent: float | None) -> list[Words]:
    """A cell's words, with `y` counting lines. With no `indent`, a detail goes under its figure."""
    colours = style.palette
    if prose:
        ink = colours.text if cell.target is None else colours.accent
        lines = [(t, ink, style.body) for t in style.wrap(cell.text, room, style.body)]
        if cell.detail:
            small = style.wrap(cell.detail, room, style.small, 6)
            lines = lines * bool(cell.text) + [(t, colours.muted, style.small) for t in small]
        return [Words(0, at, *parts, bold=cell.strong) for at, parts in enumerate(lines)]
    end = room - (indent or 0)
    value = Words(end, 0, cell.text, colours.text, style.body, "end", bold=cell.strong)
    if not cell.detail:
        return [value]
    quiet = colours.text if cell.heat else colours.muted
    if not cell.text:
        return [Words(end, 0, cell.detail, quiet, style.small, "end")]
    if indent is None:
        return [value, Words(end, 1, cell.detail, quiet, style.small - 1, "end")]
    return [value, Words(end + 6 * style.scale, 0, cell.detail, quiet, style.small - 1)]
