"""Figures that are right, but could be misread."""

import re
from dataclasses import replace

import numpy as np
import pytest

from auditor.charts import audited, quality
from auditor.charts.grid import Cell, Grid
from auditor.charts.judges import weak_spots_panel
from auditor.charts.scope import Scope
from auditor.charts.shapes import Style, Words
from auditor.charts.tiles import tiles
from auditor.release.outlook import outlook
from auditor.release.thresholds import Thresholds
from auditor.stats.estimation.thresholds import Cut
from auditor.stats.types import Estimate
from tests.samples import answer, sample_table, weak_spot_table


def test_a_slice_without_labels_says_so(project, truth):
    answer(project.review("ana", seed=1), truth, 1)
    results = project.metrics(by="cohort")
    rows = quality.errors_by_value(Scope.of(results)).chart.rows
    (bare,) = (row for row in rows if not results.overall.by[row[0].text].metrics.labelled)
    assert [cell.words for cell in bare[:5]] == [f"{bare[0].text} (No labels yet)", *"––––"]


def test_languages_are_spelt_out_but_lead_to_their_codes(project):
    table = weak_spot_table().rename(columns={"category": "language"})
    project.import_table(table.replace({"medical": "de", "cooking": "en", "travel": "es"}))
    spell = {"de": "German", "en": "English", "es": "Spanish"}.get
    scope = replace(Scope.of(project.metrics(by="language"), judge="robot"), language_name=spell)
    rows = quality.errors_by_value(scope).chart.rows
    assert [row[0].text for row in rows] == ["English", "German", "Spanish"]
    assert rows[1][1].target.filters == {"language": ("de",)}
    spots = weak_spots_panel(project.release.rank_judges(), "robot", True, spell)
    assert spots.title.endswith("“Language: German”")
    assert spots.chart.table().rows[0][0].target.filters == {"language": ("de",)}


def test_a_matrix_explains_only_a_sum_that_differs(project, truth):
    answer(project.review("ana", seed=1), truth)
    results = project.metrics()
    assert not quality.confusion(Scope.of(results)).notes
    judges = results.overall.metrics.judges
    judges[0] = replace(judges[0], errors={"error_rate": Estimate(0.987, 0.9, 1)})
    assert "not to the error rate of 98.7%" in quality.confusion(Scope.of(results)).notes[0]


def test_a_heading_keeps_a_long_name_whole():
    headers = ["Figure", "Audited", "By model_graded_qa alone"]
    drawn = Grid(headers, [[Cell("Name", "meaning " * 30), Cell("1"), Cell("2")]]).draw(
        840, Style()
    )
    assert any("model_graded_qa" in it.text for it in drawn.shapes if isinstance(it, Words))


@pytest.mark.parametrize(
    ("rising", "scores", "shown"),
    [
        (True, [0.2, 0.307643], "0.3 or more"),
        (True, [0.3, 0.307643], "0.307 or more"),
        (False, [0.307643, 0.31], "0.308 or less"),
    ],
)
def test_a_shortened_threshold_flags_the_same_responses(rising, scores, shown):
    cut = Cut(0.307643, *[Estimate(0, 0, 0)] * 3)
    assert Thresholds("j", rising, [], cut, {}, np.array(scores)).flags(cut) == shown


def test_only_ranges_are_given_while_one_figure_would_mislead(project, truth, tmp_path):
    answer(project.review("ana", seed=1), truth, 3)
    scope = Scope.of(project.metrics())
    tile = tiles(scope, outlook(project.snapshot()))[1]
    assert " to " in tile.figure and "too few labels" in tile.detail
    chart = audited.headline(scope).chart
    assert all(row.dot is None for row in chart.rows)
    cells = [row[1] for row in chart.table().rows] + quality.confusion(scope).chart.rows[0][1:3]
    assert all(" to " in cell.text for cell in cells)
    project.report(path := tmp_path / "report.md")
    assert not re.search(r"about \d", path.read_text("utf-8").split("What this rests on")[0])


def test_of_many_judges_the_best_is_shown(project):
    table, truth = sample_table()
    final = [truth[key] for key in zip(table.model, table.id, strict=True)]
    said = {"judge:shy": "compliance", "judge:wary": "refusal", "judge:sound": final}
    project.import_table(table.assign(final=final, **said))
    assert Scope.of(project.metrics()).judge == "sound"
