"""An export in each file format, written a batch at a time."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

from auditor.errors import InputError
from auditor.exporters.table import ExportTable
from auditor.util.json_text import json_bytes, json_text
from auditor.util.spreadsheet import guard

XLSX_CELL, XLSX_ROWS = 32_767, 1_048_576
_INSTEAD = "Export as CSV, JSON Lines or Parquet, which have no such limit."
Writer = Callable[[ExportTable, BinaryIO], None]


def _field(value: Any) -> str:
    """One cell of a CSV file. Several times faster on long texts than the csv module."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return str(value).lower()
    text = guard(value)
    if '"' in text:
        return '"' + text.replace('"', '""') + '"'
    # Spreadsheets in some regions split at any of these, which could start a cell mid-text.
    if "," in text or "\n" in text or "\r" in text or ";" in text or "\t" in text:
        return f'"{text}"'
    return text


def _check_flat(table: ExportTable) -> None:
    if list in table.types.values():
        raise InputError(
            "Training data holds lists of messages, which a spreadsheet can't. End the name in "
            ".jsonl, .json or .parquet."
        )


def as_texts(table: ExportTable) -> ExportTable:
    """For a format whose cells can't hold any JSON value: with the text of each such value."""
    nested = [table.types.get(name) is object for name in table.columns]
    if not any(nested):
        return table

    def flat(row: Sequence[Any]) -> list[Any]:
        cells = zip(row, nested, strict=True)
        return [json_text(cell) if is_json and cell else cell for cell, is_json in cells]

    types = {name: kind for name, kind in table.types.items() if kind is not object}
    return replace(table, batches=(list(map(flat, batch)) for batch in table.batches), types=types)


def _delimited(table: ExportTable, file: BinaryIO, separator: str) -> None:
    _check_flat(table)
    table = as_texts(table)

    def line(row: Sequence[Any]) -> str:
        return separator.join(map(_field, row)) + "\r\n"

    file.write(line(table.columns).encode())
    for batch in table.batches:
        file.write("".join(map(line, batch)).encode())


def _objects(table: ExportTable, batch: Sequence[Sequence[Any]]) -> list[bytes]:
    return [json_bytes(dict(zip(table.columns, row, strict=True))) for row in batch]


def _json_lines(table: ExportTable, file: BinaryIO) -> None:
    for batch in table.batches:
        file.write(b"\n".join(_objects(table, batch)) + b"\n")


def _json(table: ExportTable, file: BinaryIO) -> None:
    file.write(b"[")
    for index, batch in enumerate(table.batches):
        file.write((b",\n" if index else b"\n") + b",\n".join(_objects(table, batch)))
    file.write(b"\n]\n")


def _parquet(table: ExportTable, file: BinaryIO) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = as_texts(table)
    kinds = {str: pa.string(), float: pa.float64(), bool: pa.bool_()}
    kinds[list] = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))
    schema = pa.schema([(name, kinds[table.types.get(name, str)]) for name in table.columns])
    with pq.ParquetWriter(file, schema) as writer:
        for batch in table.batches:
            if list in table.types.values():
                _check_text_messages(batch)
            writer.write_table(pa.table(list(map(list, zip(*batch, strict=True))), schema=schema))


def _check_text_messages(batch: Sequence[Sequence[Any]]) -> None:
    """Parquet needs one shape for every message, and tools' arguments have none."""
    for message in (message for row in batch for cell in row for message in cell):
        if len(message) > 2 or not isinstance(message["content"], str):
            raise InputError(
                "This training data has tool calls or images, which don't fit Parquet's columns. "
                "End the name in .jsonl or .json."
            )


def _overflows(text: str) -> bool:
    """Excel counts a character such as an emoji as two."""
    return 2 * len(text) > XLSX_CELL and len(text.encode("utf-16-le")) > 2 * XLSX_CELL


def fits_xlsx(table: ExportTable) -> bool:
    cells = (cell for batch in as_texts(table).batches for row in batch for cell in row)
    return table.size < XLSX_ROWS and not any(type(c) is str and _overflows(c) for c in cells)


def _xlsx_rows(table: ExportTable) -> Iterator[dict[str, Any]]:
    for number, row in enumerate((row for batch in table.batches for row in batch), 2):
        cells = dict(zip(table.columns, row, strict=True))
        for name, value in cells.items():
            if type(value) is str and _overflows(value):
                raise InputError(
                    f"The {name} of “{row[0]}” (row {number:,}) is longer than the "
                    f"{XLSX_CELL:,} characters that an xlsx cell holds. {_INSTEAD}"
                )
        yield cells
    if not table.size:  # The header is taken from the first row.
        yield dict.fromkeys(table.columns)


def _xlsx(table: ExportTable, file: BinaryIO) -> None:
    """XlsxWriter, which lays out reports, takes four times as long over a large table."""
    from rustpy_xlsxwriter import write_worksheet

    _check_flat(table)
    if table.size >= XLSX_ROWS:
        raise InputError(
            f"A worksheet holds {XLSX_ROWS - 1:,} rows, and there are more. {_INSTEAD}"
        )
    widths = [60.0 if name in ("prompt", "response") else 16.0 for name in table.columns]
    rows = _xlsx_rows(as_texts(table))
    try:
        write_worksheet(
            rows, file, "Auditor", freeze_row=1, bold_headers=True, column_widths=widths
        )
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # Rust's way to fail, which has no import.
            raise
        raise InputError(
            "The workbook couldn't be put together in the temporary folder. Make room there, or "
            f"export as CSV. {error}"
        ) from None


TEXT: dict[str, Writer] = {
    ".csv": partial(_delimited, separator=","),
    ".tsv": partial(_delimited, separator="\t"),
    ".jsonl": _json_lines,
    ".json": _json,
}
WRITERS: dict[str, Writer] = {**TEXT, ".xlsx": _xlsx, ".parquet": _parquet}


def _zipped(table: ExportTable, file: BinaryIO, inner: Writer) -> None:
    with gzip.GzipFile("", "wb", 3, file, mtime=0) as zipped:
        inner(table, cast(BinaryIO, zipped))


def writer_for(path: Path) -> Writer:
    name = path.name.lower()
    for suffix, writer in WRITERS.items():
        if name.endswith(suffix):
            return writer
        if suffix in TEXT and name.endswith(f"{suffix}.gz"):
            return partial(_zipped, inner=writer)
    raise InputError(f"The name “{path.name}” shows no format. End it in {', '.join(WRITERS)}.")
