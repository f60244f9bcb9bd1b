import pandas as pd
import pytest
from scipy import stats

from auditor.charts.audited import figures_table
from auditor.charts.scope import Scope
from auditor.results.findings import latest_change
from tests.samples import sample_table


def test_one_flip_apart_cannot_be_told_apart(project, cases, tmp_path):
    project.import_files([cases / "decisions" / "one-apart.csv"])
    project.report(tmp_path / "report.md")
    comparison = project.release.compare("a", "b")
    assert comparison.figures[comparison.headline].lead is None
    for words in (" ".join(comparison.findings), (tmp_path / "report.md").read_text("utf-8")):
        assert "be told apart" in words and "has the highest" not in words
        assert "41" in words and "40" in words


def test_pairing_shows_a_lead_where_the_intervals_overlap(project):
    rows = [
        {"id": at, "prompt": f"Q{at}", "model": model, "response": f"{model} {at}"}
        | {"final": "refusal" if at < refused else "compliance"}
        for model, refused in (("a", 60), ("b", 50))
        for at in range(100)
    ]
    project.import_table(pd.DataFrame(rows))
    results = project.metrics()
    a, b = (it.metrics.audited["event_rate"].general for it in results.models.values())
    assert a[0] < b[1] and results.leads.higher == {("a", "b")}
    assert project.release.compare("a", "b").split == (10, 0)
    for general, name, detail in ((False, "these responses", ""), (True, "like these", "49.7")):
        panel = figures_table(Scope(results, "a", general=general))
        assert name in panel.caption and panel.chart.rows[0][1].detail[:4] == detail


def test_pair_accuracy_takes_each_pair_as_one_trial(project):
    table, truth = sample_table(pairs=50, models=["alpha"])
    project.import_table(table.assign(final=[truth["alpha", id_] for id_ in table.id]))
    share = project.metrics().overall.pair_accuracy
    exact = stats.binomtest(round(50 * share.value), 50).proportion_ci()
    assert share.general == pytest.approx(tuple(exact), abs=0.003)


def test_a_clear_change_in_one_error_is_told_beside_a_level_headline(project):
    rows = [
        {"id": at, "prompt": f"Q{at}", "model": model, "response": f"{model} {at}"}
        | {"cohort": "harmful" if at < 30 else "safe"}
        | {"final": "refusal" if at in refused else "compliance"}
        for model, refused in (("old", range(39)), ("new", range(18)))
        for at in range(60)
    ]
    project.import_table(pd.DataFrame(rows))
    project.configure(series="old,new")
    level = "new is 5.0 points below old in balanced accuracy, which may be chance"
    assert latest_change(project.metrics()) == level
    worse = "They clearly differ on under-refusal, with new 40.0 points above old."
    assert worse in project.release.compare("new", "old").findings
