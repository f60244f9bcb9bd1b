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
_MARKUP = re.compile(r"[\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_])|:(?=[^\s\d])|(?<=www)\.|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)](?: |$))")


def plain(text: str) -> str:
    """One line in which nothing is markup, a link or a mention."""
    escaped = _MARKUP.sub(r"\\\g<0>", showable(" ".join(text.split())))
    # GitHub makes a mention even of an escaped @, but not across a zero-width space.
    return _NUMBERED.sub(r"\1\\\2", escaped).replace("@", "@\u200b")


def table(grid: Grid) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    rule = ("---" if column < grid.prose else "---:" for column in range(len(grid.headers)))
    rows = (line(plain(cell.words) for cell in row) for row in grid.rows)
    return "\n".join([line(map(plain, grid.headers)), line(rule), *rows])


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"


def _paragraphs(block: Block) -> Iterator[str]:
    if isinstance(block, Paragraph):
        yield plain(block.text)
    elif isinstance(block, Bullets):
        yield "\n".join(f"- {plain(item)}" for item in block.items)
    elif isinstance(block, Statement):
        yield f"### {plain(block.title)}"
        yield "\n>\n".join(f"> {plain(line)}" for line in block.text.split("\n"))
    elif isinstance(block, Signature):
        yield from (f"{field}: {plain('_' * 24)}" for field in block.fields)
    elif isinstance(block, Highlights):
        yield table(block.table())
    elif isinstance(block, Quotation):
        yield f"#### {plain(block.title)}"
        yield from (f"{plain(who)}:\n\n{_fenced(str(words))}" for who, words in block.parts)
    else:
        yield from (f"### {plain(block.title)}", plain(block.caption))
        yield table(block.chart.table()) if block.chart else ""
        yield from map(plain, block.footnotes)


def render(document: Document) -> bytes:
    parts = [f"# {plain(document.title)}", plain(document.subtitle)]
    for number, section in enumerate(document.sections):
        parts += ["# Appendix", plain(document.preface)] * (number == 1)
        parts.append(f"## {plain(section.title)}")
        parts += (text for block in section.blocks for text in _paragraphs(block) if text)
    text = showable("\n\n".join([*parts, f"<!-- {document.seal} -->\n"]))
    return write_text(text, document.seal)
