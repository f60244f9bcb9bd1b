"""The report as Markdown. Its charts become tables, which show wherever it is pasted."""

import re
from collections.abc import Iterable, Iterator

from auditor.charts.grid import Grid
from auditor.charts.shapes import showable
from auditor.report.contents import read_text, write_text
from auditor.report.document import (
    Block,
    Bullets,
    Document,
    Highlights,
    Paragraph,
    Quotation,
    Signature,
    Statement,
)

read = read_text
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$@]|(?<![^\W_])_|_(?![^\W_])|:(?=[^\s\d])|(?<=www)\.|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")


def _plain(text: str) -> str:
    """One line in which nothing is markup, a link or a mention."""
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", " ".join(text.split())))


def _table(grid: Grid) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ("---" if column < grid.prose else "---:" for column in range(len(grid.headers)))
    rows = (line(_plain(cell.words) for cell in row) for row in grid.rows)
    return "\n".join([line(map(_plain, grid.headers)), line(rule), *rows])


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _paragraphs(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield _plain(block.text)
    elif isinstance(block, Bullets):
        yield "\n".join(f"- {_plain(item)}" for item in block.items)
    elif isinstance(block, Statement):
        yield f"### {_plain(block.title)}"
        yield "\n>\n".join(f"> {_plain(line)}" for line in block.text.split("\n"))
    elif isinstance(block, Signature):
        yield from (f"{field}: {_plain('_' * 24)}" for field in block.fields)
    elif isinstance(block, Highlights):
        yield _table(block.table())
    elif isinstance(block, Quotation):
        yield f"#### {_plain(block.title)}"
        yield from (f"{_plain(who)}:\n\n{_fenced(str(words))}" for who, words in block.parts)
    else:
        yield from (f"### {_plain(block.title)}", _plain(block.caption))
        yield _table(block.chart.table()) if block.chart else ""
        yield from map(_plain, block.footnotes)


def render(document: Document) -> bytes:
    parts = [f"# {_plain(document.title)}", _plain(document.subtitle)]
    for number, section in enumerate(document.sections):
        parts += ["# Appendix", _plain(document.preface)] * (number == 1)
        parts.append(f"## {_plain(section.title)}")
        parts += (text for block in section.blocks for text in _paragraphs(block) if text)
    text = showable("\n\n".join([*parts, f"<!-- {document.seal} -->\n"]))
    return write_text(text, document.seal)
