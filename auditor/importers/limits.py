"""How much a file may hold. docs/import.md states the same figures."""

from auditor.errors import InputError

MB = 1024 * 1024
FIELD = 10_000_000
"""Characters in one cell."""
LINE = 64 * MB
"""Characters in one line of a text file."""
COLUMNS = 2000
DEPTH = 100
DOCUMENT = 512 * MB
"""Bytes in a JSON document, which unlike JSON Lines is read whole."""
IMAGE_BYTES = 20 * MB
IMAGE_PIXELS = 50_000_000
SHEET_CELLS = 50_000_000
EMPTY_CELLS = 2_000_000
"""A workbook may span this many cells however few are filled, and else 20 for each filled one."""
VALUE = 40
"""Roughly the bytes that a value takes in memory besides its text, which count as unpacked."""
TOO_DEEP = f"it is nested more than {DEPTH} levels deep. Flatten it, or leave that part out."
TOO_LONG = f"a cell holds more than {FIELD:,} characters. Shorten it, or check its quotation marks."


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    most = min(max(32 * MB, 200 * packed), 8192 * MB)
    if unpacked > most:
        raise InputError(
            f"{name} unpacks to more than {most // MB:,} MB, the limit for a file of its size. "
            "If it is sound, save its data as plain CSV or JSON Lines."
        )


def check_document(name: str, size: int, instead: str = "Save it as JSON Lines.") -> None:
    if size > DOCUMENT:
        raise InputError(
            f"{name} is larger than {DOCUMENT // MB} MB, the limit for one JSON document. {instead}"
        )


def check_columns(name: str, count: int) -> None:
    if count > COLUMNS:
        raise InputError(f"{name} has more than {COLUMNS:,} columns. Remove those you don't need.")
