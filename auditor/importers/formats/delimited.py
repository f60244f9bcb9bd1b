"""CSV and TSV, with any usual separator and with anything above the header."""

import csv
from collections.abc import Iterator
from itertools import islice

from auditor.errors import InputError
from auditor.importers import limits
from auditor.importers.formats import grid
from auditor.importers.replay import Replay
from auditor.importers.source import Source
from auditor.importers.table import NotDataError, Table
from auditor.util import spreadsheet

SEPARATORS = ",\t;|"


def _split(line: str, separator: str) -> list[str]:
    return next(
        csv.reader([line[:100_000].strip("\r\n")], delimiter=separator, skipinitialspace=True), []
    )


def read(source: Source) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE))
    top = [line[:100_000] for line in islice(source.lines(), grid.TOP)]
    if not any(line.strip() for line in top):
        if len(top) == grid.TOP:
            raise InputError(f"{source.name} starts with {grid.TOP} empty lines. Remove them.")
        raise NotDataError(f"{source.name} is empty. Check that it was saved.")
    choices = []
    for separator in SEPARATORS:
        split = [_split(line, separator) for line in top]
        index = grid.find_header(split, source.options)
        choices.append((grid.likeness(split[index], source.options), separator, index))
    _, separator, skipped = max(choices, key=lambda choice: choice[0])
    if separator not in top[skipped]:  # In a single column, a comma is text.
        separator = "\t"
    padded = f"{separator} " in top[skipped]

    def records() -> Iterator[tuple[int, list[str]]]:
        lines = islice(source.lines(), skipped, None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=padded, strict=True)
        number = skipped
        try:
            for number, cells in enumerate(reader, skipped + 1):
                yield number, cells
        except csv.Error as error:
            raise InputError(f"{source.name}, row {number + 1:,}: {_explain(error)}") from None

    header = next(records())[1]
    ours = spreadsheet.is_guarded(header)
    header = list(map(spreadsheet.unguard, header)) if ours else header
    needed = max((index for index, name in enumerate(header, 1) if name.strip()), default=0)

    def body() -> Iterator[tuple[int, list[str]]]:
        for number, cells in islice(records(), 1, None):
            if len(cells) < needed and any(cell.strip() for cell in cells):
                if not cells[0].startswith(("#", "```")):
                    raise InputError(
                        f"{source.name}, row {number:,} has {len(cells)} of {needed} cells. The "
                        "file may be cut short, or a text with a line break may lack its "
                        "quotation marks. Complete or remove the row."
                    )
                cells = []
            yield number, list(map(spreadsheet.unguard, cells)) if ours else cells

    sample = sum(len(cell) + 1 for _, cells in islice(records(), 200) for cell in cells)
    return Table(
        source.name,
        "TSV" if "\t" in top[skipped] else "CSV",
        grid.names(source.name, header),
        Replay(lambda: grid.rows(source.name, header, body()), source.stack),
        source.path.stat().st_size * sum(1 for _ in islice(records(), 200)) // max(sample, 1),
    )


def _explain(error: csv.Error) -> str:
    if "field limit" in str(error):
        return limits.TOO_LONG
    if "end of data" in str(error):
        return "a quotation mark is never closed. The file may be cut short: export it again."
    return 'a quotation mark is out of place. Inside a quoted text, write it twice ("").'
