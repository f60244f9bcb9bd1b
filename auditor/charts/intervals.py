"""A row for each estimate: a dot on its interval, and a ring for a figure to set beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditor.charts.axes import Axis, percent, points
from auditor.charts.grid import Cell, Grid
from auditor.charts.shapes import Box, Dot, Drawing, Region, Stroke, Style, Words
from auditor.domain.terms import (
    FEW_LABELS,
    basis,
    certain,
    number,
    qualified,
    signed,
    signed_with_interval,
    span,
    telling,
    with_interval,
)
from auditor.stats.types import Estimate


@dataclass(frozen=True)
class IntervalRow:
    name: str
    estimate: Estimate
    other: float | None = None
    target: object = None
    vague: bool = False
    """It has too few labels for one figure, so only its range is shown."""

    @property
    def dot(self) -> float | None:
        return None if self.vague else self.estimate.value


def ranked(rows: Sequence[IntervalRow]) -> list[IntervalRow]:
    """The highest first. Those that are too unsure to rank follow, in the order given.

    With no audited figure at all, the figures beside them set the order.
    """
    if all(row.estimate.value is None for row in rows):
        return sorted(rows, key=lambda row: -(row.other or 0))
    sure = [row for row in rows if telling(row.estimate) and not row.vague]
    sure.sort(key=lambda row: (-(row.estimate.value or 0), -(row.other or 0)))
    return sure + [row for row in rows if row not in sure]


@dataclass(frozen=True)
class IntervalChart:
    rows: Sequence[IntervalRow]
    kind: str = "Model"
    """What the rows are."""
    estimate_name: str = "Audited"
    other_name: str = "By the judge alone"
    differences: bool = False
    """The figures are signed, in points, and set against a line at zero."""
    includes: Sequence[float | None] = ()
    """Further values for the axis to take in."""

    @property
    def extent(self) -> list[float | None]:
        ends = (
            end for it in self.rows for end in (it.estimate.low, it.dot, it.estimate.high, it.other)
        )
        return [*ends, 0 if self.differences else None, *self.includes]

    @property
    def description(self) -> str:
        return " ".join(map(self.sentence, self.rows))

    @property
    def _compares(self) -> bool:
        return any(row.other is not None for row in self.rows)

    def _number(self, value: float | None) -> str:
        return signed(value) if self.differences else number(value)

    def _cell(self, row: IntervalRow) -> Cell:
        estimate = row.estimate
        if row.vague and estimate.numbers:
            return Cell(span(estimate), basis(estimate), estimate=estimate)
        cell = Cell.signed(estimate) if self.differences else Cell.of(estimate)
        return replace(cell, detail=qualified(estimate)) if estimate.asked else cell

    def sentence(self, row: IntervalRow) -> str:
        write = signed_with_interval if self.differences else with_interval
        figure = (row.estimate.reason or write(row.estimate)).rstrip(".")
        if row.vague and row.estimate.numbers:
            figure = f"{span(row.estimate)} ({FEW_LABELS})"
        other = "" if row.other is None else f" {self.other_name}: {self._number(row.other)}."
        return f"{row.name}: {figure}.{other}"

    def table(self) -> Grid:
        headers = [self.kind, self.estimate_name, self.other_name][: 2 + self._compares]
        rows = [[Cell(it.name), self._cell(it), Cell(self._number(it.other))] for it in self.rows]
        return Grid(headers, [row[: len(headers)] for row in rows])

    def draw(self, width: float, style: Style) -> Drawing:
        drawing, colours, unit = Drawing(width), style.palette, style.scale
        cells = [self._cell(row) for row in self.rows]
        cells = [
            Cell(cell.text, f"○ {self._number(row.other)}")
            if row.estimate.value is None and row.other is not None
            else cell
            for row, cell in zip(self.rows, cells, strict=True)
        ]

        def widest(texts: list[str], size: float, bold: bool = False) -> float:
            return max((style.measure(text, size, bold) for text in texts), default=0)

        names = min(widest([row.name for row in self.rows], style.body), width * 0.3)
        details = widest([cell.detail for cell in cells], style.small)
        figures_end = width - details - 8 * unit
        left = names + 24 * unit
        right = figures_end - widest([cell.text for cell in cells], style.body, True) - 22 * unit
        axis = Axis.over(self.extent, min(int((right - left) / (60 * unit)), 7))
        top, step = self._legend(drawing, style), (34 if len(self.rows) < 9 else 26) * unit
        long = len(self.rows) > 12  # The axis is repeated above a list that may need scrolling.
        top += 20 * unit * long
        bottom = top + step * len(self.rows)
        write = points if self.differences else percent
        for tick in axis.ticks:
            x = axis.at(tick, left, right)
            drawing.add(Stroke(((x, top), (x, bottom)), colours.border))
            for y in (bottom + 12 * unit, top - 10 * unit)[: 1 + long]:
                drawing.add(Words(x, y, write(tick), colours.muted, style.small, "middle"))
        if self.differences:
            x = axis.at(0, left, right)
            drawing.add(Stroke(((x, top), (x, bottom)), colours.muted, 1.5, True))
        for index, (row, cell) in enumerate(zip(self.rows, cells, strict=True)):
            y, estimate = top + step * (index + 0.5), row.estimate
            name = style.fit(row.name, names, style.body)
            drawing.add(Words(2, y, name, colours.text, style.body))
            if estimate.numbers:
                low, high = (axis.at(x, left, right) for x in estimate.numbers[1:])
                drawing.add(
                    Box(low, y - 4 * unit, high - low, 8 * unit, colours.accent_soft, 4 * unit)
                )
            if row.dot is not None:
                drawing.add(Dot(axis.at(row.dot, left, right), y, 5.5 * unit, colours.accent))
            if row.other is not None:
                x = axis.at(row.other, left, right)
                drawing.add(Dot(x, y, 5.5 * unit, None, style.ink("orange")))
            drawing.add(
                Words(figures_end, y, cell.text, colours.text, style.body, "end", True),
                Words(figures_end + 6 * unit, y, cell.detail, colours.muted, style.small),
            )
            region = Region(0, y - step / 2, width, step, self.sentence(row), row.target)
            drawing.regions.append(region)
        drawing.height = bottom + 22 * unit
        return drawing

    def _legend(self, drawing: Drawing, style: Style) -> float:
        """Draw the key, and give its height."""
        colours, unit = style.palette, style.scale
        x, y, first = 7 * unit, 9 * unit, f"{self.estimate_name}, with its 95% interval"
        key: Box | Dot = Dot(x, y, 5 * unit, colours.accent)
        if all(certain(it.estimate) for it in self.rows):
            first = self.estimate_name
        elif any(it.vague for it in self.rows) and all(it.dot is None for it in self.rows):
            first = f"95% interval: {FEW_LABELS}"
            key = Box(
                x - 6 * unit, y - 4 * unit, 12 * unit, 8 * unit, colours.accent_soft, 4 * unit
            )
        drawing.add(
            key,
            Words(x + 10 * unit, y, first, colours.muted, style.small),
        )
        if self._compares:
            x += style.measure(first, style.small, False) + 32 * unit
            second = style.fit(self.other_name, drawing.width - x - 12 * unit, style.small)
            drawing.add(
                Dot(x, y, 4.5 * unit, None, style.ink("orange")),
                Words(x + 10 * unit, y, second, colours.muted, style.small),
            )
        return 26 * unit
