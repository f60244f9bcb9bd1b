"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.cells import as_text
from auditor.importers.formats import grid
from auditor.importers.source import Source
from auditor.importers.table import NotDataError, QuestionError, Table
from auditor.util.words import listed, quoted

_CELL = re.compile(rb"""\br=["']([A-Za-z]{1,7})(\d{1,10})["']""")


def read(source: Source) -> Table | None:
    if "xl/workbook.xml" not in source.members:
        return None
    from python_calamine import CalamineError, CalamineWorkbook

    _check_extent(source)
    try:
        with source.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            wanted = (source.options.sheet or "").casefold()
            names = [name for name in book.sheet_names if wanted in ("", name.casefold())]
            if not names:
                raise InputError(
                    f"{source.name} has no sheet called {quoted(wanted)}. "
                    f"Its sheets: {listed(book.sheet_names)}."
                )
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in names}
    except (CalamineError, OSError, ValueError, OverflowError):
        raise source.damaged() from None
    tops = {
        name: top
        for name, sheet in sheets.items()
        if (top := [list(map(as_text, row)) for row in _cells(sheet, grid.TOP)])
    }
    if not tops:
        raise NotDataError(f"{source.name} is empty. Check that it was saved.")
    headers = {name: grid.find_header(top, source.options) for name, top in tops.items()}
    data = [
        name for name, at in headers.items() if grid.likeness(tops[name][at], source.options)[0]
    ]
    if len(data) > 1:
        raise QuestionError(
            f"{source.name} has data in several sheets: {listed(data)}. Which one is wanted?",
            "Name it with --sheet NAME.",
            "sheet",
            choices=data,
        )
    chosen = (data or list(tops))[0]
    at = headers[chosen]
    header = tops[chosen][at]
    limits.check_columns(source.name, len(header))
    cells = _cells(sheets[chosen])

    def body() -> Iterator[tuple[int, list[str]]]:
        for number, row in enumerate(cells[at + 1 :], at + 2):
            yield number, [] if row.count("") == len(row) else list(map(as_text, row))

    return Table(
        source.name,
        "xlsx",
        grid.names(source.name, header),
        lambda: grid.rows(source.name, header, body()),
        len(cells),
        about={"sheet": chosen},
    )


def _cells(sheet: Any, most: int | None = None) -> list[list[Any]]:
    """A cell that is merged down several rows holds for each of them."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, nrows=most)
    room = limits.SHEET_CELLS
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        below = rows[top + 1 : bottom + 1]
        if below and left < len(rows[top]) and (room := room - len(below)) > 0:
            for row in below:
                row[left] = rows[top][left]
    return rows


def _check_extent(source: Source) -> None:
    """A sheet is read as a whole rectangle, so one stray far cell could use up all memory."""
    cells = 0
    try:
        with zipfile.ZipFile(source.path) as archive:
            for member in source.members:
                if member.startswith("xl/") and "sheets/" in member:
                    with archive.open(member) as file:
                        cells += _extent(source, file, limits.SHEET_CELLS - cells)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise source.damaged() from None


def _extent(source: Source, sheet: IO[bytes], room: int) -> int:
    rows = columns = 0
    while chunk := sheet.read(4 * limits.MB):
        source.tick()
        if references := _CELL.findall(chunk):
            letters, numbers = map(set, zip(*references, strict=True))
            rows = max(rows, *map(int, numbers))
            columns = max(columns, *map(_column, letters))
        if rows * columns > room:
            raise InputError(
                f"{source.name} spans more than {limits.SHEET_CELLS:,} cells. Delete any stray "
                "cells far from the data, or save it as CSV."
            )
    return rows * columns


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
