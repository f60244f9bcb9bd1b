"""The headline figure along a series of releases, with the policy's limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from auditor.charts.axes import Axis, percent
from auditor.charts.grid import Grid
from auditor.charts.intervals import IntervalChart, IntervalRow
from auditor.charts.panel import Panel
from auditor.charts.scope import Scope
from auditor.charts.shapes import Box, Dot, Drawing, Region, Stroke, Style, Words
from auditor.domain.terms import GENERAL, IN_HAND, number, split_words, term
from auditor.release.decision import Decision
from auditor.results.findings import latest_change


@dataclass(frozen=True)
class SeriesChart:
    rows: Sequence[IntervalRow]
    limits: Sequence[float]
    other_name: str

    @property
    def _plain(self) -> IntervalChart:
        return IntervalChart(self.rows, "Release", other_name=self.other_name, includes=self.limits)

    @property
    def description(self) -> str:
        return self._plain.description

    def table(self) -> Grid:
        return self._plain.table()

    def draw(self, width: float, style: Style) -> Drawing:
        colours, unit = style.palette, style.scale
        drawing, axis = Drawing(width, 220 * unit), Axis.over(self._plain.extent, 4)
        left, top, bottom = 48 * unit, 14 * unit, drawing.height - 40 * unit
        step, orange = (width - left) / len(self.rows), style.ink("orange")

        def at(value: float) -> float:
            return axis.at(value, bottom, top)

        for tick in axis.ticks:
            drawing.add(
                Stroke(((left, at(tick)), (width, at(tick))), colours.border),
                Words(left - 8 * unit, at(tick), percent(tick), colours.muted, style.small, "end"),
            )
        for limit in self.limits:
            drawing.add(
                Stroke(((left, at(limit)), (width, at(limit))), orange, 1, True),
                Words(left + 4 * unit, at(limit) - 9 * unit, "limit", orange, style.small),
            )
        path = []
        for index, row in enumerate(self.rows):
            x, estimate = left + step * (index + 0.5), row.estimate
            names = [row.name, *["not audited"] * (estimate.value is None)]
            for line, name in enumerate(names, 1):
                text = style.fit(name, step - 4 * unit, style.small)
                drawing.add(
                    Words(x, bottom + 15 * unit * line, text, colours.muted, style.small, "middle")
                )
            if estimate.numbers:
                low, high = map(at, estimate.numbers[1:])
                drawing.add(
                    Box(x - 4 * unit, high, 8 * unit, low - high, colours.accent_soft, 4 * unit)
                )
            if row.dot is not None:
                path.append((x, at(row.dot)))
            if row.other is not None:
                drawing.add(
                    Dot(x + min(14 * unit, step / 3), at(row.other), 5 * unit, None, orange)
                )
            said = self._plain.sentence(row)
            drawing.regions.append(Region(x - step / 2, top, step, bottom - top, said, row.target))
        if len(path) > 1:
            drawing.add(Stroke(tuple(path), colours.accent))
        drawing.add(*(Dot(x, y, 5.5 * unit, colours.accent) for x, y in path))
        return drawing


def series_panel(scope: Scope, gate: Decision | str | None) -> Panel:
    """The newest audited release against the one before it, over the chart of them all."""
    results, name = scope.results, scope.results.headline
    rows = [replace(scope, model=model).row(name) for model in results.series]
    rules = gate.on_whole(name, results.rubric.name) if isinstance(gate, Decision) else []
    limits = [end for it in rules for end in (it.rule.at_least, it.rule.at_most) if end is not None]
    heading, notes = f"{term(name, results.rubric).title} by release", []
    caption = f"● audited, with its 95% interval {GENERAL if scope.general else IN_HAND}."
    caption += f" ○ by {scope.judge} alone." * bool(scope.judge)
    caption += "".join(f" The limit is {number(limit)}." for limit in limits)
    if latest := results.leads.latest:
        heading, caption = latest_change(results), f"{heading}. {caption}"
        notes += [split_words(name, results.rubric, *latest)] * any(latest[2:])
    if results.ranking:
        notes.append("Each release's figure is on its own prompts. The heading is on shared ones.")
    return Panel(heading, caption, SeriesChart(rows, limits, f"By {scope.judge} alone"), notes)
