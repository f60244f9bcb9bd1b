"""The report as a workbook: a sheet for each section, then every figure as a number."""

import re
from collections.abc import Iterator, Sequence
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

import xlsxwriter
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from auditor.charts.grid import Grid
from auditor.charts.shapes import Style, showable
from auditor.exporters.writers import XLSX_CELL
from auditor.report.contents import Contents, checksum, without_checksum
from auditor.report.document import (
    Block,
    Bullets,
    Document,
    Highlights,
    Paragraph,
    Quotation,
    Signature,
    Statement,
)
from auditor.util.batches import batched

_SEAL_SHEET = "Seal"
_FIRST, _OTHERS, _ACROSS = 44, 24, 5
"""Columns' widths in characters, and how many columns a paragraph runs across."""
_LARGEST = 1_000_000_000
_DISGUISES = re.compile(
    rb'formatCode="[^"]*"|<f[ >]|<(?:row|col) [^>]*hidden="(?:1|true)"|<(?:drawing|dxf)[ >]'
)
"""What could make a sheet show something other than its cells' values."""
_LOOKS: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "heading": {"bold": True, "font_size": 12},
    "text": {},
    "small": {"font_color": Style().palette.muted},
    "blank": {"bottom": 1},
    "header": {"bold": True, "bottom": 1},
}


def _free_name(book: Any, title: str) -> str:
    """Excel allows a sheet's name 31 characters, and not every one."""
    name = re.sub(r"[][:*?/\\]", ",", title)[:31].strip("'")
    taken = {sheet.name.lower() for sheet in book.worksheets()}
    return f"{name[:27]} {len(taken) + 1}" if name.lower() in taken else name


class _Sheet:
    def __init__(self, book: Any, name: str) -> None:
        self._book, self.page, self._row = book, book.add_worksheet(_free_name(book, name)), 0
        self._formats: dict[object, Any] = {}

    def put(self, column: int, value: Any, look: str = "text", **more: Any) -> None:
        if (key := (look, *more.items())) not in self._formats:
            self._formats[key] = self._book.add_format({"valign": "top", **_LOOKS[look], **more})
        if isinstance(value, str):
            text = showable(value)[: XLSX_CELL // 2]
            # XlsxWriter takes a text within <r> and </r> for markup, and doesn't escape it.
            text += " " * text.endswith("</r>")
            self.page.write_string(self._row, column, text, self._formats[key])
        elif isinstance(value, float):
            self.page.write_number(self._row, column, round(value, 8))
        elif value is not None:
            self.page.write(self._row, column, value)

    def end_row(self) -> None:
        self._row += 1

    def line(self, text: str, look: str = "text", start: int = 0) -> None:
        """Text across the page, in a row as tall as it needs."""
        if text:
            room = _FIRST * (not start) + _OTHERS * (_ACROSS - 1)
            lines = sum(len(part) // room + 1 for part in text.split("\n"))
            self.page.merge_range(self._row, start, self._row, _ACROSS - 1, "")
            self.page.set_row(self._row, min(lines * _LOOKS[look].get("font_size", 11) * 1.4, 409))
            self.put(start, text, look, text_wrap=True)
            self.end_row()

    def grid(self, grid: Grid) -> None:
        sides = ["left" if c < grid.prose else "right" for c in range(len(grid.headers))]
        for column, header in enumerate(grid.headers):
            self.put(column, header, "header", align=sides[column], text_wrap=True)
        self.end_row()
        for row in grid.rows:
            for column, cell in enumerate(row):
                ground = cell.ground(Style())
                shade = {"bg_color": ground} if ground else {}
                self.put(column, cell.words, align=sides[column], text_wrap=True, **shade)
            self.end_row()

    def block(self, block: Block) -> None:
        if isinstance(block, Paragraph):
            self.line(block.text, "small" if block.small else "text")
        elif isinstance(block, Bullets):
            for item in block.items:
                self.line(f"• {item}")
        elif isinstance(block, Statement):
            self.line(block.title, "heading")
            self.line(block.text)
        elif isinstance(block, Signature):
            for field in block.fields:
                self.page.set_row(self._row, 30)
                self.put(0, field, "blank", valign="bottom")
                self.end_row()
        elif isinstance(block, Highlights):
            self.grid(block.table())
        elif isinstance(block, Quotation):
            self.line(block.title, "header")
            for who, words in block.parts:
                self.put(0, who, "small")
                self.line(str(words), start=1)
        else:
            self.line(block.title, "heading")
            self.line(block.caption, "small")
            if block.chart:
                self.grid(block.chart.table())
            for note in block.footnotes:
                self.line(note, "small")
        self.end_row()

    def records(self, records: Sequence[dict[str, Any]]) -> None:
        columns = list(dict.fromkeys(name for record in records for name in record))
        for column, name in enumerate(columns):
            self.put(column, name, "header")
        for record in records:
            self.end_row()
            for column, name in enumerate(columns):
                self.put(column, record.get(name))
        self.page.set_column(0, len(columns), 17)
        self.page.freeze_panes(1, 0)
        self.page.autofilter(0, 0, len(records), len(columns) - 1)


def render(document: Document) -> bytes:
    file = BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for section in document.sections:
            sheet = _Sheet(book, section.title)
            sheet.page.hide_gridlines(2)
            sheet.page.set_column(0, 0, _FIRST)
            sheet.page.set_column(1, 60, _OTHERS)
            first = section is document.sections[0]
            sheet.line(document.title if first else section.title, "title")
            sheet.line(document.subtitle if first else document.preface, "small")
            sheet.end_row()
            for block in section.blocks:
                sheet.block(block)
        for name, records in document.data.items():
            if records:
                _Sheet(book, f"Data, {name}").records(records)
        seal = book.add_worksheet(_SEAL_SHEET)
        for row, part in enumerate(batched(document.seal, XLSX_CELL)):
            seal.write_string(row, 0, part)
        blank = checksum([document.seal])  # No text of users' can be this.
        seal.write_string(row + 1, 0, blank)
        seal.hide()
    return _replaced(file, blank, checksum(read(file.getvalue()).exact))


def _replaced(file: BytesIO, old: str, new: str) -> bytes:
    """Change one text of a finished workbook, which is quicker than writing it again."""
    changed = BytesIO()
    with ZipFile(file) as parts, ZipFile(changed, "w") as copy:
        for part in parts.infolist():
            copy.writestr(part, parts.read(part).replace(old.encode(), new.encode()))
    return changed.getvalue()


def _disguises(file: bytes) -> Iterator[str]:
    with ZipFile(BytesIO(file)) as parts:
        if sum(part.file_size for part in parts.infolist()) > _LARGEST:
            raise ValueError("it unpacks to over 1 GB")
        for name in parts.namelist():
            if name.startswith(("xl/worksheets/", "xl/styles")):
                matches = (text.decode() for text in _DISGUISES.findall(parts.read(name)))
                yield from (f"formatting: {text}" for text in matches if "General" not in text)


def _written(cell: object) -> str:
    """Alike whether the reader takes a whole number for an int or a float."""
    return f"{cell:.15g}" if type(cell) in (int, float) else str(cell)


def read(file: bytes) -> Contents:
    """Cells, not bytes, so that a workbook that was only opened and saved still verifies."""
    seal, stated, lines = "", "", []
    try:
        disguises = list(_disguises(file))
        book = CalamineWorkbook.from_filelike(BytesIO(file))
        for about in book.sheets_metadata:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            if about.name == _SEAL_SHEET:
                seal, stated = without_checksum("".join(str(cell) for row in rows for cell in row))
                rows = [[seal]]
            hidden = about.visible != SheetVisibleEnum.Visible
            lines.append(f"sheet: {about.name}{', hidden' * hidden}")
            lines += (" | ".join(map(_written, row)).rstrip(" |") for row in rows)
    except (BadZipFile, CalamineError) as error:
        raise ValueError(error) from None
    lines += disguises
    return Contents(seal.encode(), lines, lines, stated == checksum(lines))
