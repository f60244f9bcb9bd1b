"""The formats, by a file's ending. Each is a module that is loaded when it is wanted."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from pathlib import Path
from typing import Protocol

from auditor.errors import InputError
from auditor.report.contents import Contents
from auditor.report.document import Document

FORMATS = {".html": "html", ".htm": "html", ".pdf": "pdf", ".md": "markdown", ".xlsx": "workbook"}


class Format(Protocol):
    def render(self, document: Document) -> bytes: ...

    def read(self, file: bytes) -> Contents:
        """Raises ValueError if the file is damaged."""


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise InputError(
            f"The name “{path.name}” shows no format. End it in .html, .pdf, .md or .xlsx."
        )
    return import_module(f"auditor.report.{FORMATS[path.suffix.lower()]}")


def renderer(format_: Format) -> AbstractContextManager[Callable[[Document], bytes]]:
    """The format's `render`. One that is slow to start has a `renderer`, and starts now."""
    return getattr(format_, "renderer", lambda: nullcontext(format_.render))()
