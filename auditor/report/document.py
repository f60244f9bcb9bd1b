"""What a report is made of. Every text in it is plain, and each format escapes it its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from auditor.charts.grid import Grid
from auditor.charts.panel import Panel


@dataclass(frozen=True)
class Paragraph:
    text: str
    small: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Statement:
    """Words that are set apart, to be read first."""

    title: str
    text: str


@dataclass(frozen=True)
class Signature:
    """Lines to fill in by hand."""

    fields: Sequence[str] = ("Signed off by", "Signature", "Date")


@dataclass(frozen=True)
class Highlights:
    items: Sequence[tuple[str, str, str]]
    """(name, figure, detail), shown large and side by side."""

    def table(self) -> Grid:
        return Grid.of(["", "Figure", "Detail"], self.items, 3)


@dataclass(frozen=True)
class Picture:
    data: bytes
    media_type: str

    def __str__(self) -> str:
        """For a format that holds only text."""
        return "[image]"


@dataclass(frozen=True)
class Quotation:
    title: str
    parts: Sequence[tuple[str, str | Picture]]
    """(who or what, their words or picture)."""


Block = Paragraph | Bullets | Statement | Signature | Highlights | Quotation | Panel


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]
    """The first is page one, and the rest are the appendix."""
    preface: str
    """How to read the appendix."""
    data: dict[str, list[dict[str, Any]]]
    """The figures unrounded, as tables by name, for a spreadsheet."""
    seal: str
    """What `verify` needs to write this document again."""
