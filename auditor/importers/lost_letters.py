"""Prompts whose letters Excel replaced with question marks, on saving a CSV that isn't Unicode."""

import re

from auditor.errors import InputError
from auditor.importers.table import Cells, Table
from auditor.util.words import quoted

_LOST = re.compile(r"[?\s.,!]+")
_FEWEST_MARKS = 5


class LostLetters:
    """People do send “??????” to models, so one such word alone earns only a note.

    A file that holds any Unicode lost nothing in this way, and is never refused.
    """

    def __init__(self, table: Table) -> None:
        self._table, self._code_page = table, "guessed_encoding" in table.about
        self._possible = table.format in ("CSV", "TSV")
        self._first_rows: dict[tuple[str, str], int] = {}

    def see(self, number: int, cells: Cells, id_: str, prompt: str) -> None:
        if self._possible and not self._code_page:
            self._possible = all(map(str.isascii, cells.values()))
        if self._possible and _LOST.fullmatch(prompt) and prompt.count("?") >= _FEWEST_MARKS:
            self._first_rows.setdefault((id_, prompt), number)

    def check(self) -> list[str]:
        """Once every row is seen: an error, or any note for the summary."""
        if not (self._possible and self._first_rows):
            return []
        (_, prompt), number = next(iter(self._first_rows.items()))
        cause = (
            f"{self._table.place(number)}: the prompt is {quoted(prompt)}. Excel writes “?” for "
            "each letter that plain CSV can't hold."
        )
        if len(self._first_rows) == 1 and len(prompt.split()) == 1:
            return [f"{cause} If it did so here, withdraw the import and save the table as xlsx."]
        raise InputError(
            f"{cause} Save the original table as xlsx or as CSV UTF-8, and import that. If the "
            "question marks are meant, use xlsx or JSON Lines."
        )
