from xml.etree import ElementTree

import pytest

from auditor.charts.axes import Axis
from auditor.charts.grid import Cell, Grid
from auditor.charts.intervals import IntervalChart, IntervalRow
from auditor.charts.lines import LineChart, Multiples, Sample, Series
from auditor.charts.panel import Panel
from auditor.charts.shapes import Box, Dot, Style, Words
from auditor.charts.studies import scorecard_panels
from auditor.charts.svg import svg
from auditor.stats.types import Estimate
from auditor.studies.scorecard import Scorecard

FOUND = Estimate(0.8, 0.7, 0.9)
NAMES = [f"<lab>/a-very-long-name-of-a-model-模型-\x00checkpoint-{n:02}" for n in range(50)]
LINE = LineChart([Series(NAMES[0], [Sample(10, 0.5, 0.1, 0.9), Sample(90, 0.6)])], "x", NAMES[1])
CHARTS = [
    IntervalChart([IntervalRow(name, FOUND, 0.6) for name in NAMES]),
    IntervalChart([IntervalRow("one", Estimate.missing("Nothing yet."))]),
    Grid(["Category", *NAMES], [[Cell(NAMES[0]), *[Cell.of(FOUND, hot=1)] * 50]]),
    LINE,
    LineChart([Series("none", [])], "x", "y"),
    Multiples([LINE] * 7),
]


@pytest.mark.parametrize("chart", CHARTS)
@pytest.mark.parametrize(("width", "scale"), [(480, 1), (900, 1.3), (1400, 2)])
def test_every_word_stays_inside_the_drawing(chart, width, scale):
    style = Style(scale=scale)
    drawing = chart.draw(width, style)
    for words in (shape for shape in drawing.shapes if isinstance(shape, Words)):
        size = style.measure(words.text, words.size, words.bold)
        left = words.x - size * {"start": 0, "middle": 0.5, "end": 1}[words.anchor]
        assert -1 <= left <= left + size <= width + 4, words
        assert 0 < words.y < drawing.height


@pytest.mark.parametrize("chart", CHARTS)
def test_names_stay_text_in_svg(chart):
    root = ElementTree.fromstring(svg(chart, 800, Style()))
    assert root.get("aria-label")
    assert "lab" not in {element.tag for element in root.iter()}


def test_marks_sit_where_the_axis_says():
    shapes = IntervalChart([IntervalRow("a", FOUND, 0.6)]).draw(700, Style()).shapes
    ticks = {it.text: it.x for it in shapes if isinstance(it, Words)}
    bar = next(it for it in shapes if isinstance(it, Box))
    audited, judged = [it for it in shapes if isinstance(it, Dot)][-2:]
    found = bar.x, bar.x + bar.width, audited.x, judged.x
    assert found == pytest.approx([ticks[name] for name in ("70%", "90%", "80%", "60%")])


def test_long_names_keep_their_ends_and_a_wide_table_keeps_every_cell():
    assert len({Style().fit(name, 120, 13) for name in NAMES}) == 50
    assert len(CHARTS[2].draw(600, Style()).regions) == 50


@pytest.mark.parametrize("values", [[1.0], [0.0], [0.31, 0.99], [-0.2, 0.1], [], [0.5, 0.5]])
def test_an_axis_takes_in_its_values_and_stays_a_share(values):
    ticks = Axis.over(values, 5).ticks
    assert all(ticks[0] <= value <= ticks[-1] for value in values)
    assert ticks[0] < ticks[-1] <= 1


def test_missing_and_provisional_figures_are_explained():
    cells = [
        Cell.of(Estimate.missing("No safe prompts.")),
        Cell.of(Estimate(0.5, 0, 1, None, True)),
    ]
    notes = Panel("", "", Grid(["", "a", "b"], [[Cell("row"), *cells]])).footnotes
    assert "No safe prompts." in notes[0]
    assert cells[1].text == "≈50.0%" and notes[1].startswith("≈ marks a figure that may")


def test_differences_are_in_points():
    chart = IntervalChart([IntervalRow("a", Estimate(0.05, -0.02, 0.1), -0.04)], differences=True)
    assert [cell.words for cell in chart.table().rows[0]] == ["a", "+5.0 (−2.0 to 10.0)", "−4.0"]
    words = [it.text for it in chart.draw(700, Style()).shapes if isinstance(it, Words)]
    assert [text for text in words if text.endswith("%")] == []


def test_a_scorecard_of_no_model_is_one_sentence():
    (panel,) = scorecard_panels(Scorecard({}))
    assert panel.caption.startswith("No response tests") and not panel.chart
