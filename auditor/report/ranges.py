"""One range for each figure: the one on more prompts like these, wherever a figure has it."""

from dataclasses import replace

from auditor.charts.grid import Cell, Grid
from auditor.charts.intervals import IntervalChart
from auditor.charts.panel import Panel
from auditor.domain.terms import IN_HAND, certain, interval, telling
from auditor.report.document import Block
from auditor.stats.types import Estimate


def widest(estimate: Estimate) -> Estimate:
    return estimate.in_general if estimate.general else estimate


def _cell(cell: Cell) -> Cell:
    if not cell.estimate or cell.estimate == widest(cell.estimate):
        return cell
    wide = cell.estimate.in_general
    return replace(
        cell, detail=interval(wide), estimate=wide, heat=cell.heat if telling(wide) else None
    )


def _in_hand(cell: Cell) -> bool:
    """Whether it shows a range that is for these responses."""
    it = cell.estimate
    return bool(it and it.numbers and not it.general and not certain(it))


def in_general(block: Block) -> Block:
    """A panel with those ranges, and a note on any of the other kind that are left."""
    if not isinstance(block, Panel):
        return block
    if isinstance(chart := block.chart, Grid):
        chart = replace(chart, rows=[list(map(_cell, row)) for row in chart.rows])
    elif isinstance(chart, IntervalChart):
        chart = replace(
            chart, rows=[replace(it, estimate=widest(it.estimate)) for it in chart.rows]
        )
    else:
        return block
    grid = chart.table()
    others = [
        it for at, it in enumerate(grid.headers) if any(_in_hand(row[at]) for row in grid.rows)
    ]
    mixed = any(it.estimate and it.estimate.general for row in grid.rows for it in row)
    which = f"under {', '.join(others)}" if mixed else "here"
    note = f"The ranges {which} are for these responses, not for more prompts like them."
    others *= not any(IN_HAND in it for it in block.notes)  # It has said so itself.
    return replace(block, chart=chart, notes=[*block.notes, *[note] * bool(others)])
