"""Prompts whose letters Excel replaced with question marks, on saving a CSV that isn't Unicode."""

import re

from auditor.importers.table import Cells, Table
from auditor.util.words import quoted

_LOST = re.compile(r"[?\s.,!]+")
_FEWEST_MARKS = 5


class LostLetters:
    """People do send “??????” to models, so this is only ever a note.

    A file that holds any Unicode lost nothing in this way.
    """

    def __init__(self, table: Table) -> None:
        self._table, self._code_page = table, "encoding" in table.about
        self._possible = table.format in ("CSV", "TSV")
        self._first: tuple[int, str] | None = None
        self._count = 0

    def see(self, number: int, cells: Cells, prompt: str) -> None:
        if self._possible and not self._code_page:
            self._possible = all(map(str.isascii, cells.values()))
        if self._possible and _LOST.fullmatch(prompt) and prompt.count("?") >= _FEWEST_MARKS:
            self._first = self._first or (number, prompt)
            self._count += 1

    def notes(self) -> list[str]:
        """For the summary, once every row is seen."""
        if not (self._possible and self._first):
            return []
        number, prompt = self._first
        return [
            f"{self._table.place(number)}: the prompt is {quoted(prompt)} (prompts like it: "
            f"{self._count:,}). Excel writes “?” for each letter that plain CSV can't hold. If it "
            "did so here, withdraw the import and save the table as xlsx or as CSV UTF-8."
        ]
