"""What delimited text and worksheets share: a header somewhere near the top, then rows."""

import re
from collections.abc import Iterable, Sequence

from auditor.domain import column_roles
from auditor.errors import InputError
from auditor.importers import limits, values
from auditor.importers.options import ImportOptions
from auditor.importers.table import Rows
from auditor.util.words import storable

_TOTAL = re.compile(r"\s*((grand )?totals?|sum|average|mean):?\s*", re.IGNORECASE)
_WIDEST = 16_384
"""A spreadsheet may pad its rows with empty cells up to its own width."""
TOP = 100
"""How many lines are searched for the header."""


def likeness(cells: Sequence[str], options: ImportOptions) -> tuple[int, int]:
    """How much a row looks like the header: its known names, or else its width."""
    short = (cell for cell in cells[: limits.COLUMNS] if 0 < len(cell) < 200)
    names = set(map(column_roles.key, short)) - {""}
    mapped = {column_roles.key(name) for name in options.map.values()}
    known = sum(name in mapped or column_roles.means_something(name) for name in names)
    main = any(
        name in mapped or ((role := column_roles.usual(name)) and role.kind in _MAIN)
        for name in names
    )
    return known if main else 0, len(names)


_MAIN = ("id", "prompt", "messages", "response", "cohort", "safe_prompt")
_VALUES = {*values.COHORTS, "refusal", "refused"}


def find_header(rows: Sequence[Sequence[str]], options: ImportOptions) -> int:
    scores = [likeness(cells, options) for cells in rows]
    widest = 0
    for index, cells in enumerate(rows):
        # `safe` and `harmful` can name columns, but under a full row they are its values.
        filled = [values.plain(cell) for cell in cells[: limits.COLUMNS] if cell.strip()]
        named = {word for word in filled if column_roles.means_something(word)}
        if max(widest, 1) >= len(filled) and named <= _VALUES:
            scores[index] = 0, len(filled)
        widest = max(widest, scores[index][1] * (len(filled) > 1))
    best = max(known for known, _ in scores)
    if best > 1:
        return next(index for index, (known, _) in enumerate(scores) if known == best)
    # One known word may be a title or a value, so the first full row is the better sign.
    widths = [width for _, width in scores if width]
    usual = max(widths, key=widths.count, default=0)
    first = next(index for index, (_, width) in enumerate(scores) if width >= usual)
    known = next((index for index, score in enumerate(scores) if score[0]), first)
    return known if usual == 1 or (known < first and scores[known][1] > 1) else first


def names(file: str, header: Sequence[str]) -> list[str]:
    """A name of its own for every column."""
    if len(header) > _WIDEST:
        limits.check_columns(file, len(header))
    filled = [index for index, cell in enumerate(header) if cell.strip()]
    limits.check_columns(file, filled[-1] + 1 if filled else 0)
    distinct: dict[str, None] = {}
    for index, cell in enumerate(header[: limits.COLUMNS], 1):
        name = " ".join(storable(cell).strip("\ufeff").split()) or f"column {index}"
        while name in distinct:
            name = f"{name} ({index})"
        distinct[name] = None
    return list(distinct)


def _is_total(cells: Sequence[str]) -> bool:
    """A spreadsheet's closing line: a word such as "Total", and figures."""
    return bool(_TOTAL.fullmatch(cells[0])) and all(
        not cell.strip() or values.number(cell) is not None for cell in cells[1:]
    )


def rows(file: str, header: Sequence[str], body: Iterable[tuple[int, Sequence[str]]]) -> Rows:
    columns = names(file, header)
    width = len(columns)
    for number, cells in body:
        if len(cells) > width and any(cell.strip() for cell in cells[width:]):
            raise InputError(
                f"{file}, row {number:,} has {len(cells):,} cells, and the header has {width:,}. "
                "Put quotation marks around any text that holds the separator."
            )
        # Files that were joined end to end repeat their header.
        no_data = width > 1 and bool(cells) and (cells == header or _is_total(cells))
        yield number, {} if no_data else dict(zip(columns, cells, strict=False))
