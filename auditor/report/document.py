"""What a report is made of. Every text in it is plain, and each format escapes it its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from auditor.charts.panel import Panel


@dataclass(frozen=True)
class Paragraph:
    text: str
    small: bool = False


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Highlights:
    items: Sequence[tuple[str, str, str]]
    """(name, figure, detail), shown large and side by side."""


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


Block = Paragraph | Bullets | Highlights | Quotation | Panel


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    sections: Sequence[Section]
    data: dict[str, list[dict[str, Any]]]
    """The figures unrounded, as tables by name, for a spreadsheet."""
    seal: str
    """What `verify` needs to write this document again."""
