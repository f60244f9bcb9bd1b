"""A chart as SVG."""

from html import escape

from auditor.charts.panel import Chart
from auditor.charts.shapes import Area, Box, Dot, Point, Shape, Stroke, Style, Words, showable


def svg(chart: Chart, width: float, style: Style) -> str:
    drawing = chart.draw(width, style)
    tips = (
        f'<rect {_frame(*region[:4])} fill="transparent"><title>{_text(region.text)}</title></rect>'
        for region in drawing.regions
    )
    head = (
        f'<svg viewBox="0 0 {width:.0f} {drawing.height:.0f}" role="img" '
        f'aria-label="{_text(chart.description)}">'
    )
    return "\n".join([head, *map(_element, drawing.shapes), *tips, "</svg>"])


def _text(text: str) -> str:
    return escape(showable(text))


def _frame(x: float, y: float, width: float, height: float) -> str:
    return f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'


def _path(points: tuple[Point, ...]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _element(shape: Shape) -> str:
    match shape:
        case Box(x, y, width, height, fill, radius):
            return f'<rect {_frame(x, y, width, height)} rx="{radius:g}" fill="{fill}"/>'
        case Stroke(points, colour, width, dashed):
            dashes = ' stroke-dasharray="5 4"' if dashed else ""
            return (
                f'<polyline points="{_path(points)}" fill="none" stroke="{colour}" '
                f'stroke-width="{width:g}" stroke-linejoin="round"{dashes}/>'
            )
        case Area(points, fill):
            return f'<polygon points="{_path(points)}" fill="{fill}"/>'
        case Dot(x, y, radius, ground, edge):
            return (
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}" fill="{ground or "none"}" '
                f'stroke="{edge or "none"}" stroke-width="2"/>'
            )
        case Words(x, y, text, colour, size, anchor, bold):
            weight = ' font-weight="600"' if bold else ""
            return (
                f'<text x="{x:.1f}" y="{y + size * 0.35:.1f}" fill="{colour}" '
                f'font-size="{size:g}" text-anchor="{anchor}"{weight}>{_text(text)}</text>'
            )
