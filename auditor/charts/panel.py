"""A chart or a table with its heading and its small print: a card on screen, a part of a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from auditor.charts.grid import PROVISIONAL, Grid
from auditor.charts.shapes import Drawing, Style
from auditor.domain.terms import TERMS, basis

MAY_CHANGE = f"{PROVISIONAL} marks a figure that may still change. {TERMS['provisional'].meaning}"


class Chart(Protocol):
    @property
    def description(self) -> str:
        """What it shows, for someone who can't see it."""

    def draw(self, width: float, style: Style) -> Drawing: ...

    def table(self) -> Grid:
        """The same figures, for formats that have no pictures."""


@dataclass(frozen=True)
class Panel:
    title: str
    caption: str = ""
    chart: Chart | None = None
    notes: Sequence[str] = ()

    @property
    def footnotes(self) -> list[str]:
        """The notes, why any figure is missing, and what a provisional or partial one is."""
        rows = self.chart.table().rows if self.chart else []
        cells = [(cell.estimate, cell) for row in rows for cell in row if cell.estimate]
        shown = [estimate for estimate, _ in cells]
        reasons = " ".join(dict.fromkeys(it.reason for it in shown if it.reason))
        notes = [*self.notes, f"Where there is a dash: {reasons}" if reasons else ""]
        if any(it.provisional for it in shown):
            notes.append(MAY_CHANGE)
        if any(it.asked and basis(it) in cell.detail for it, cell in cells):
            notes.append(TERMS["basis"].meaning)
        return [note for note in notes if note]
