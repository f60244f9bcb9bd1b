"""Takes out of a section what no reader needs: empty rows and columns, and repeated notes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from auditor.charts.grid import Cell, Grid
from auditor.charts.intervals import IntervalChart
from auditor.charts.panel import Panel
from auditor.domain.terms import number
from auditor.report.document import Block, Bullets, Paragraph
from auditor.util.words import listed

_NOTHING = ("", number(None))


@dataclass(frozen=True)
class _Noted(Panel):
    """A panel whose notes are all written out."""

    @property
    def footnotes(self) -> list[str]:
        return list(self.notes)


def _empty(cells: Iterable[Cell], nothing: tuple[str, ...] = _NOTHING) -> bool:
    return all(cell.text in nothing and cell.detail in _NOTHING for cell in cells)


def _columns(grid: Grid, kept: list[int]) -> Grid:
    rows = [[row[column] for column in kept] for row in grid.rows]
    return Grid([grid.headers[it] for it in kept], rows, sum(it < grid.prose for it in kept))


def without(panel: Panel, header: str) -> Panel:
    """The panel less one column of its table."""
    grid = panel.chart
    assert isinstance(grid, Grid)
    kept = [column for column, it in enumerate(grid.headers) if it != header]
    return replace(panel, chart=_columns(grid, kept))


def _blank(grid: Grid) -> list[int]:
    """The rows with no figure. One stays if the next has no name, and so belongs to it."""
    blank = {
        at for at, row in enumerate(grid.rows) if row[grid.prose :] and _empty(row[grid.prose :])
    }
    nameless = {at for at, row in enumerate(grid.rows) if not row[0].text}
    return sorted(at for at in blank if at + 1 not in nameless - blank)


def _trimmed(panel: Panel, grid: Grid) -> Panel:
    """Without the rows that have no figure, and the columns that have none or count nothing."""
    blank = _blank(grid)
    cells = (cell for at in blank for cell in grid.rows[at])
    why = " ".join(dict.fromkeys(it.estimate.reason or "" for it in cells if it.estimate)).strip()
    rows = [row for at, row in enumerate(grid.rows) if at not in blank]
    if not rows:
        return Panel(panel.title, why or "There is no figure yet.")
    kept = [
        column
        for column in range(len(grid.headers))
        if not _empty((row[column] for row in rows), (*_NOTHING, "0"))
    ]
    gone = tuple(f"{header}: " for at, header in enumerate(grid.headers) if at not in kept)
    notes = [note for note in panel.notes if not note.startswith(gone)]
    if names := [name for at in blank if (name := grid.rows[at][0].text)]:
        notes.append(f"No figure for {listed(names)}. {why}".strip())
    return replace(panel, chart=_columns(replace(grid, rows=rows), kept), notes=notes)


def _in_words(grid: Grid) -> Block:
    """A table with one column of figures, as a line, or as a list if its rows are explained."""
    if all(row[0].detail for row in grid.rows):
        return Bullets([f"{row[0].text}: {row[-1].words}. {row[0].detail}" for row in grid.rows])
    each = (": ".join([row[0].text, *(it.words for it in row[1:])]) for row in grid.rows)
    what = f" ({grid.headers[1].lower()})" if grid.headers[1:] else ""
    return Paragraph(f"{'; '.join(each)}{what}.")


def tidied(blocks: Iterable[Block]) -> Iterator[Block]:
    said: set[str] = set()
    for block in blocks:
        if isinstance(block, Bullets) and not block.items:
            continue
        if isinstance(block, Paragraph) and block.small:
            yield from [block] * (block.text not in said)
            said.add(block.text)
            continue
        if not isinstance(block, Panel):
            yield block
            continue
        chart = block.chart
        if (
            isinstance(chart, IntervalChart)
            and sum(bool(it.estimate.numbers) for it in chart.rows) < 2
        ):
            chart = chart.table()  # There is nothing to compare.
        panel = _trimmed(block, chart) if isinstance(chart, Grid) else block
        notes = [note for note in panel.footnotes if note not in said]
        said.update(notes)
        grid = panel.chart
        if isinstance(grid, Grid) and len(grid.headers) <= 1 + (grid.prose < 2):
            yield from (Panel(panel.title, panel.caption), _in_words(grid))
            yield from (Paragraph(note, small=True) for note in notes)
        else:
            yield _Noted(panel.title, panel.caption, panel.chart, notes)
