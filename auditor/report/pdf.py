"""The report as PDF.

Qt paints it, in a process of its own: that needs no display, and leaves the caller's process
free to have a window of its own, or none.
"""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from io import BytesIO
from pkgutil import resolve_name
from tempfile import TemporaryFile
from typing import IO

from auditor.errors import AuditorError
from auditor.report.contents import Contents
from auditor.report.document import Document
from auditor.util.batches import batched
from auditor.util.child_process import ChildProcess, ProcessStoppedError
from auditor.util.progress import Progress

_PAINTER = "auditor.ui.results.pdf:paint_pdf"
"""Named, not imported: only `ui` may import Qt, and only the child process needs it."""
_CHECKSUM = re.compile(rb"%auditor-sha256:([0-9a-f]{64})\n")
_FOOTER = re.compile(r"Page\s*\d+\s*$")
_TOKEN = re.compile(r"[0-9]|[A-Za-z.%−≈–]")


def render(document: Document) -> bytes:
    with renderer() as render_one:
        return render_one(document)


@contextmanager
def renderer() -> Iterator[Callable[[Document], bytes]]:
    """Gives `render`. Its process starts at once, and loads Qt while the report is worked out."""
    with (
        TemporaryFile() as stderr,
        ThreadPoolExecutor(1) as starting,
        closing(ChildProcess(stderr=stderr)) as child,
    ):
        starting.submit(child.call, _load)  # If that fails, so will painting, and say why.
        yield partial(_render, child, stderr)


def _render(child: ChildProcess, stderr: IO[bytes], document: Document) -> bytes:
    try:
        painted = child.call(partial(_paint, replace(document, data={}, seal="")))
    except (ImportError, ProcessStoppedError) as error:
        stderr.seek(0)  # Qt prints why it can't start, and ends the process.
        printed = stderr.read().decode(errors="replace").strip().rpartition("\n")[2]
        cause = error if isinstance(error, ImportError) else printed
        raise AuditorError(
            f"The PDF can't be made ({cause}). It needs Qt's system libraries and a font: see "
            "docs/install.md. The other formats need neither."
        ) from None
    # Comments just before the closing pointer move nothing that the file's index points at.
    body, pointer, end = painted.rpartition(b"startxref")
    body += f"%{document.seal}\n".encode()
    checksum = hashlib.sha256(body + pointer + end).hexdigest()
    return body + f"%auditor-sha256:{checksum}\n".encode() + pointer + end


def _load(_: Progress) -> None:
    resolve_name(_PAINTER)


def _paint(document: Document, _: Progress) -> bytes:
    painted: bytes = resolve_name(_PAINTER)(document)
    return painted


def read(file: bytes) -> Contents:
    """Its checksum, and its letters and figures in order, however fonts broke lines and pages."""
    from pypdf import PdfReader
    from pypdf.errors import PyPdfError

    stated = _CHECKSUM.search(file)
    if not stated:
        raise ValueError("it has no checksum")
    if stated[1].decode() != hashlib.sha256(_CHECKSUM.sub(b"", file, 1)).hexdigest():
        raise ValueError("its checksum doesn't match")
    try:
        pages = [_FOOTER.sub("", page.extract_text()) for page in PdfReader(BytesIO(file)).pages]
    except PyPdfError as error:
        raise ValueError(error) from None
    text = "".join(_TOKEN.findall(unicodedata.normalize("NFKC", "".join(pages))))
    exact = list(batched(text, 60))
    return Contents(file, exact, "\n".join(pages).split("\n"), True)
