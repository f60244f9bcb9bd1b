"""Columns of text with few distinct values, as codes."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from auditor.stats.arrays import firsts
from auditor.stats.types import NONE, Ints

_NUMBER = re.compile(r"\d+")
_NOT_DIGITS = bytes(code for code in range(128) if not chr(code).isdigit())


def natural_ranks(texts: Iterable[str]) -> Ints:
    """Each text's place in the order that people expect: a before B, and 2 before 10."""
    keys = (
        # Ruling out digits is several times quicker than searching for them.
        _NUMBER.sub(lambda number: number[0].zfill(20), text)
        if not text.isascii() or text.encode().translate(None, _NOT_DIGITS)
        else text
        for text in map(str.casefold, texts)
    )
    # Unlike `sorted`, NumPy lets the window's thread run meanwhile.
    order = np.argsort(np.fromiter(keys, np.dtypes.StringDType()), kind="stable")
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return ranks


@dataclass(frozen=True)
class Categorical:
    """A column of few distinct values: `values[codes[i]]`, or nothing where the code is NONE."""

    codes: Ints
    values: list[str]

    @classmethod
    def of(cls, column: Iterable[str | None]) -> "Categorical":
        seen: dict[str, int] = {}
        codes = [seen.setdefault(value, len(seen)) if value else NONE for value in column]
        return cls(np.array(codes, np.int32), list(seen))

    @classmethod
    def used(cls, codes: Ints, values: list[str]) -> "Categorical":
        """Only the values that occur, in the order in which they first do. An empty one is none."""
        used_codes = codes[np.sort(firsts(codes))]
        used_codes = used_codes[
            [code != NONE and values[code] != "" for code in used_codes.tolist()]
        ]
        recoded = np.full(len(values) + 1, NONE, np.int32)
        recoded[used_codes] = np.arange(len(used_codes))
        return cls(recoded[codes], [values[code] for code in used_codes.tolist()])

    def take(self, rows: Ints) -> "Categorical":
        return Categorical(self.codes[rows], self.values)

    def over(self, below: "Categorical") -> "Categorical":
        """This column, with its gaps filled from another."""
        merged = Categorical.of(self.values + below.values)
        recoded = np.append(merged.codes[len(self.values) :], [NONE])[below.codes]
        return Categorical(np.where(self.codes == NONE, recoded, self.codes), merged.values)

    def ranks(self) -> Ints:
        """Each code's place by its value, with NONE last."""
        return np.append(natural_ranks(self.values), [len(self.values)]).astype(np.int32)

    def __getitem__(self, row: int) -> str | None:
        code = self.codes[row]
        return None if code == NONE else self.values[code]
