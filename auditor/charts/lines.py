"""Line charts. Each line is named at its end, so that none is told by colour alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from auditor.charts.axes import Axis, count, percent
from auditor.charts.grid import Cell, Grid
from auditor.charts.shapes import Area, Dot, Drawing, Point, Region, Stroke, Style, Words

TONES = ("blue", "orange", "good", "violet", "bad", "neutral")


class Sample(NamedTuple):
    x: float
    y: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Series:
    name: str
    samples: Sequence[Sample]
    """By ascending x. Those with `low` and `high` get a band."""
    tone: str = "blue"
    dashed: bool = False


@dataclass(frozen=True)
class LineChart:
    series: Sequence[Series]
    x_name: str
    y_name: str
    x_format: Callable[[float], str] = count
    y_format: Callable[[float], str] = percent
    guide: tuple[str, float] | None = None
    """A named level, such as a target."""
    y_includes: Sequence[float] = ()
    x_includes: Sequence[float] = ()
    height: float = 230
    target: object = None

    @property
    def description(self) -> str:
        spans = (
            f"{it.name or 'It'} goes from {self._cell(it.samples[0]).words} at "
            f"{self.x_format(it.samples[0].x)} to {self._cell(it.samples[-1]).words} at "
            f"{self.x_format(it.samples[-1].x)}."
            for it in self.series
            if it.samples
        )
        return " ".join([f"{self.y_name}, against {self.x_name.lower()}.", *spans])

    def _cell(self, sample: Sample | None) -> Cell:
        if sample is None:
            return Cell("–")
        ends = [self.y_format(end) for end in sample[2:] if end is not None]
        return Cell(self.y_format(sample.y), " to ".join(ends))

    def _by_x(self) -> dict[float, list[Sample | None]]:
        each = [{sample.x: sample for sample in it.samples} for it in self.series]
        return {x: [it.get(x) for it in each] for x in sorted({x for it in each for x in it})}

    def table(self) -> Grid:
        rows = [[Cell(self.x_format(x)), *map(self._cell, at)] for x, at in self._by_x().items()]
        return Grid([self.x_name, *(it.name or self.y_name for it in self.series)], rows)

    def draw(self, width: float, style: Style) -> Drawing:
        colours, unit = style.palette, style.scale
        drawing = Drawing(width, self.height * unit)
        lines = [it for it in self.series if it.samples]
        samples = [sample for it in lines for sample in it.samples]
        names = [(it.samples[-1].y, it.name, style.ink(it.tone)) for it in lines if it.name]
        names += [(self.guide[1], self.guide[0], colours.muted)] if self.guide else []
        levels = [*self.y_includes, *(name[0] for name in names)]
        ys = Axis.over([*levels, *(v for it in samples for v in it[1:])], int(self.height / 50))
        room = max((style.measure(name[1], style.small, False) for name in names), default=0)
        room = min(room, width * 0.25)
        left = max(style.measure(self.y_format(t), style.small, False) for t in ys.ticks) + 8 * unit
        right, top, bottom = width - room - 18 * unit, 28 * unit, drawing.height - 40 * unit
        steps = min(int((right - left) / (60 * unit)), 8)
        across = [*self.x_includes, *(it.x for it in samples)]
        xs = Axis.over(across, steps, steps if self.x_format is count else 0.04)

        def spot(x: float, y: float) -> Point:
            return xs.at(x, left, right), ys.at(y, bottom, top)

        def label(x: float, y: float, text: str) -> Words:
            return Words(x, y, text, colours.muted, style.small, "middle")

        heading = style.fit(self.y_name, width, style.small, True)
        drawing.add(Words(0, 9 * unit, heading, colours.text, style.small, bold=True))
        for tick in ys.ticks:
            y = ys.at(tick, bottom, top)
            drawing.add(Stroke(((left, y), (right, y)), colours.border))
            drawing.add(label(left - 6 * unit, y, self.y_format(tick))._replace(anchor="end"))
        for tick in xs.ticks:
            drawing.add(label(xs.at(tick, left, right), bottom + 13 * unit, self.x_format(tick)))
        drawing.add(label((left + right) / 2, bottom + 31 * unit, self.x_name))
        for it in lines:
            upper = [spot(s.x, s.high) for s in it.samples if s.high is not None]
            if lower := [spot(s.x, s.low) for s in reversed(it.samples) if s.low is not None]:
                drawing.add(Area((*upper, *lower), style.tint(style.ink(it.tone), 0.25)))
        if self.guide:
            y = ys.at(self.guide[1], bottom, top)
            drawing.add(Stroke(((left, y), (right, y)), colours.muted, 1, True))
        for it in lines:
            path, ink = tuple(spot(s.x, s.y) for s in it.samples), style.ink(it.tone)
            drawing.add(Stroke(path, ink, 2 * unit, it.dashed), Dot(*path[-1], 3 * unit, ink))
        names.sort(reverse=True)
        places = _spread([ys.at(name[0], bottom, top) for name in names], 14 * unit, bottom)
        for y, (_, name, ink) in zip(places, names, strict=True):
            shown = style.fit(name, room, style.small)
            drawing.add(Words(right + 10 * unit, y, shown, ink, style.small))
        by_x = self._by_x()
        middles = [xs.at(x, left, right) for x in by_x]
        edges = [left, *((a + b) / 2 for a, b in pairwise(middles)), right]
        for (x, values), start, end in zip(by_x.items(), edges, edges[1:], strict=False):
            said = "; ".join(
                f"{it.name or self.y_name}: {self._cell(sample).words}"
                for it, sample in zip(self.series, values, strict=True)
                if sample
            )
            text = f"{self.x_name}: {self.x_format(x)}. {said}"
            drawing.regions.append(Region(start, top, end - start, bottom - top, text, self.target))
        return drawing


def _spread(places: list[float], gap: float, last: float) -> list[float]:
    """Ascending places, moved so that they are `gap` apart and none is beyond `last`."""
    for index in range(1, len(places)):
        places[index] = max(places[index], places[index - 1] + gap)
    return [min(y, last + (index + 1 - len(places)) * gap) for index, y in enumerate(places)]


@dataclass(frozen=True)
class Multiples:
    """Small line charts that share their x, side by side."""

    rows: Sequence[LineChart]

    @property
    def description(self) -> str:
        return " ".join(chart.description for chart in self.rows)

    def table(self) -> Grid:
        rows = [
            [Cell(chart.y_name), *row] for chart in self.rows for row in chart.table().rows[-1:]
        ]
        return Grid(["", self.rows[0].x_name, "Figure"], [row[:3] for row in rows])

    def draw(self, width: float, style: Style) -> Drawing:
        drawing, gap = Drawing(width), 16 * style.scale
        across = max(1, min(int(width / (210 * style.scale)), len(self.rows)))
        each, top = (width + gap) / across, 0.0
        for index, chart in enumerate(self.rows):
            if index and not index % across:
                top = drawing.height + gap
            drawing.place(chart.draw(each - gap, style), index % across * each, top)
        return drawing
