"""Excel workbooks."""

import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Any

from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.cells import as_text
from auditor.importers.formats import grid
from auditor.importers.source import Source
from auditor.importers.table import NotDataError, QuestionError, Table
from auditor.util.words import listed, quoted

_FILLED = re.compile(rb"""\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>]*+(?<!/)>""")
_SHARED = re.compile(rb"""\bt=["']s["'][^<>]*+>\s*+<(?:\w+:)?v>(\d{1,10})<""")
_TEXT = re.compile(rb"<(?:\w+:)?si\b")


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
    alike = len({tuple(tops[name][headers[name]]) for name in data}) == 1
    if len(data) > 1 and not (source.provisional and alike):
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
        notes=[f"Until a sheet is chosen, {quoted(chosen)} stands in."] * source.provisional,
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
    """A sheet is read as a whole rectangle, and each use of a shared text as a copy of it.

    So one stray far cell, or one long text in many cells, could use up all memory.
    """
    spanned = filled = 0
    uses: Counter[bytes] = Counter()
    try:
        with zipfile.ZipFile(source.path) as archive:
            for member in source.members:
                if member.startswith("xl/") and "sheets/" in member:
                    places: set[bytes] = set()
                    rows = 0
                    for chunk in _chunks(source, archive, member):
                        cells = _FILLED.findall(chunk)
                        places.update(letters for letters, _ in cells)
                        rows = max([rows, *(int(number) for _, number in cells)])
                        filled += len(cells)
                        uses.update(_SHARED.findall(chunk))
                    spanned += rows * max(map(_column, places), default=0)
            texts = [name for name in source.members if name.lower() == "xl/sharedstrings.xml"]
            lengths = [len(it) for name in texts for it in _TEXT.split(archive.read(name))[1:]]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise source.damaged() from None
    most = min(max(limits.EMPTY_CELLS, 20 * filled), limits.SHEET_CELLS)
    if spanned > most:
        raise InputError(
            f"{source.name} spans more than {most:,} cells, of which {filled:,} are filled. Delete "
            "any stray cells far from the data, or save it as CSV."
        )
    copied = sum(lengths[int(n)] * count for n, count in uses.items() if int(n) < len(lengths))
    limits.check_unpacked(source.name, source.original.stat().st_size, copied)


def _chunks(source: Source, archive: zipfile.ZipFile, member: str) -> Iterator[bytes]:
    """A sheet's XML, cut between cells."""
    rest = b""
    with archive.open(member) as file:
        while read := file.read(4 * limits.MB):
            source.tick()
            chunk, end, rest = (rest + read).rpartition(b"c>")
            yield chunk + end


def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters.upper()[::-1]))
