"""What `verify` reads back from a report's file, and the checksum that a file carries.

Later releases must read today's files alike, so what a checksum covers may never change.
"""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

_CHECKSUM = re.compile(r"auditor-seal:[A-Za-z0-9+/=]+(;auditor-sha256:[0-9a-f]{64})")


class Contents(NamedTuple):
    sealed: bytes
    """Holds the seal."""
    exact: list[str]
    """All that decides what a reader sees."""
    readable: list[str]
    """The same without markup, for quoting a difference."""
    intact: bool
    """Whether it has a checksum, and matches it."""


def checksum(lines: Sequence[str]) -> str:
    digest = hashlib.sha256("\n".join(lines).encode()).hexdigest()
    return f";auditor-sha256:{digest}"


def without_checksum(text: str) -> tuple[str, str]:
    """The text less the checksum after its seal, and that checksum."""
    if stated := list(_CHECKSUM.finditer(text))[-1:]:
        return text[: stated[0].start(1)] + text[stated[0].end(1) :], stated[0][1]
    return text, ""


def _lines(text: str) -> list[str]:
    """Mail and version control may change a text's line endings."""
    return text.replace("\r\n", "\n").rstrip().split("\n")


def write_text(text: str, seal: str) -> bytes:
    """A format that is text, with a checksum after its seal."""
    before, _, after = text.rpartition(seal)
    return f"{before}{seal}{checksum(_lines(text))}{after}".encode()


def read_text(file: bytes) -> Contents:
    text, stated = without_checksum(file.decode("utf-8-sig"))
    lines = _lines(text)
    return Contents(file, lines, lines, stated == checksum(lines))
