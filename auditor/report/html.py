"""The report as one web page, which loads nothing and runs nothing."""

from base64 import b64encode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from auditor import assets
from auditor.charts.shapes import Style, showable
from auditor.charts.svg import svg
from auditor.report.contents import Contents, read_text, write_text
from auditor.report.document import Document, Picture, Quotation

_WIDTH = 860


def render(document: Document) -> bytes:
    environment = Environment(
        loader=FileSystemLoader(assets.FOLDER / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style = Style()
    quotations = [b for it in document.sections for b in it.blocks if isinstance(b, Quotation)]
    page = environment.get_template("report.html").render(
        document=document,
        style=style,
        has_pictures=any(isinstance(it, Picture) for block in quotations for _, it in block.parts),
        base64=lambda data: b64encode(data).decode(),
        kind=lambda block: type(block).__name__,
        svg=lambda chart: Markup(svg(chart, _WIDTH, style)),
    )
    return write_text(showable(page), document.seal)


def read(file: bytes) -> Contents:
    contents = read_text(file)
    body = "\n".join(contents.exact).partition("</head>")[2].replace("><", "> <").split("\n")
    return contents._replace(readable=[Markup(line).striptags() for line in body])
