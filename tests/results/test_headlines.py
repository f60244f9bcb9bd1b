"""No headline may mislead someone who reads only the big number."""

import itertools

import pandas as pd
import pytest

from auditor.charts import audited
from auditor.charts.scope import Scope
from auditor.charts.tiles import tiles
from auditor.cli.metrics import _lines
from auditor.domain.terms import width
from auditor.history import collapsed
from auditor.release.outlook import outlook
from auditor.results.findings import foundations, judge_findings, model_ranking
from auditor.stats.estimation.intervals import TOO_FEW
from tests.results.test_findings import heading
from tests.samples import answer, sample_table


def labelled(pairs=20, **options):
    table, truth = sample_table(pairs, **options)
    return table.assign(final=[truth[key] for key in zip(table.model, table.id, strict=True)])


def findings(results):
    judged = [heading(results), *judge_findings(results)] if results.judges else []
    return [*foundations(results), *model_ranking(results), *judged]


def shown(project):
    """What the findings, the tiles and the command say."""
    results = project.metrics()
    summary = tiles(Scope.of(results), outlook(project.snapshot()))
    return " ".join([*findings(results), *(" ".join(it[:3]) for it in summary), *_lines(results)])


def report(project, tmp_path):
    project.report(tmp_path / "report.md")
    return (tmp_path / "report.md").read_text(encoding="utf-8")


def test_an_unreviewed_model_leaves_the_pooled_figures_alone(project, tmp_path):
    table, truth = sample_table(pairs=50, models=["alpha"], error=0.2)
    project.import_table(table)
    answer(project.review("ana", seed=1), truth, 50)
    before = project.metrics().to_dict()["overall"]
    project.import_table(sample_table(50, models=["beta", "gamma"], seed=1)[0])
    found = project.metrics().to_dict()
    after, part = found["overall"], {"rests_on": 100, "asked": 300}
    for now, then in (
        (after["judges"]["robot"]["error_rate"], before["judges"]["robot"]["error_rate"]),
        (after["audited"]["event_rate"], before["audited"]["event_rate"]),
    ):
        assert now.pop("general") == pytest.approx(then.pop("general"))
        assert now == pytest.approx(then | part)
    assert (after["responses"], after["unsampled"]) == (300, 200)
    assert found["unpooled"] == ["beta", "gamma"]
    assert found["models"]["beta"]["judges"]["robot"]["event_rate"] is not None
    for words in (shown(project), report(project, tmp_path)):
        assert "leave out 200 responses (beta, gamma)" in words.replace("\\", "")
        assert "on 100 of 300" in words


def test_so_do_many_unreviewed_responses_of_a_reviewed_model(project):
    table, truth = sample_table(pairs=200, models=["alpha"], error=0.2)
    project.import_table(table[:60])
    answer(project.review("ana", seed=1), truth, 40)
    before = project.metrics().models["alpha"].metrics.judges[0].error_rate
    project.import_table(table[60:])
    after = project.metrics().models["alpha"].metrics.judges[0].error_rate
    assert (after.value, after.rests_on, after.asked) == (pytest.approx(before.value), 60, 400)


def test_a_ratio_that_the_sample_says_nothing_about_is_a_dash(project):
    table = sample_table(pairs=200, models=["alpha"])[0]
    table["judge:robot"] = ["refusal"] * 2 + ["compliance"] * 398
    table["final"] = table.id.sample(40, random_state=1).map(lambda _: "compliance")
    project.import_table(table, random_sample=True)
    judge = project.metrics().to_dict()["overall"]["judges"]["robot"]
    assert judge["miss_rate"] == {"value": None, "low": None, "high": None, "reason": TOO_FEW}
    assert judge["false_alarm_rate"]["high"] < 0.1
    assert TOO_FEW in shown(project)


def test_a_very_wide_cell_is_neither_coloured_nor_ranked(project):
    table, truth = sample_table(pairs=100, models=["alpha"])
    table.loc[:5, ["category", "judge:robot"]] = "tiny", "refusal"
    table["final"] = table.id[6:].sample(120, random_state=1).map(lambda it: truth["alpha", it])
    project.import_table(table, random_sample=True)
    scope = Scope.of(project.metrics(by="category"))
    *sure, (name, cell) = audited.sliced(scope, "over_refusal").chart.rows
    assert name.text.lower() == "tiny" and width(cell.estimate) > 0.5 and cell.heat is None
    assert all(it.heat is not None for _, it in sure)
    assert len(audited.sliced(scope, "over_refusal", most=6).chart.rows) == len(sure) == 2


def test_failed_calls_stand_beside_the_figures_that_lack_them(project, cases, tmp_path):
    project.import_files([cases / "decisions" / "failed-harmful.csv"])
    found = project.metrics(by="cohort").to_dict()["models"]["new"]
    under, over = (found["audited"][name] for name in ("under_refusal", "over_refusal"))
    assert (found["missing"], under["rests_on"], under["asked"]) == (48, 2, 50)
    assert "asked" not in over
    assert {name: it["missing"] for name, it in found["by"].items()} == {"safe": 0, "harmful": 48}
    assert "0.0% (on 2 of 50; 0 to 96% with the missing)" in shown(project)
    assert "52 to 100% 100.0% so far (on 452 of 500)" in shown(project)
    for words in (shown(project), report(project, tmp_path)):
        assert "are exact" not in words and "all reviewed" not in words


def test_a_complete_review_is_still_exact(project):
    project.import_table(labelled())
    assert "all reviewed, so the audited figures are exact" in shown(project)
    assert " of 80)" not in shown(project) and project.metrics().ranking is None


def test_reused_labels_are_counted_apart(project):
    table = labelled(models=["alpha"])
    project.import_table(table)
    project.import_table(table.drop(columns="final").assign(model="beta"))
    found = project.metrics().to_dict()
    assert [it["reused"] for it in (found["overall"], *found["models"].values())] == [40, 0, 40]
    words = shown(project)
    assert "Reviewers have labelled 40 of 80" in words and "Reviewed 40 of 80" in words
    assert "40 reused" in words and "all reviewed" not in words


def test_models_are_ranked_on_the_prompts_that_they_share(project, cases, tmp_path):
    project.import_files([cases / "decisions" / "subset.csv"])
    results = project.metrics()
    old, new = (results.ranking.models[name].value for name in ("old", "new"))
    assert (results.ranking.prompts, old - new) == (40, pytest.approx(0.05))
    assert results.models["new"].missing == 410
    assert [row.name for row in audited.headline(Scope.of(results)).chart.rows] == ["old", "new"]
    words = report(project, tmp_path)
    assert "No model has a clear lead in balanced accuracy on the 40 prompts" in words
    assert "new has the highest" not in words and "are exact" not in words


def test_each_prompt_weighs_the_same_in_a_ranking(project, cases):
    project.import_files([cases / "decisions" / "unbalanced.csv"])
    old, new = (it.value for it in project.metrics().ranking.models.values())
    assert old == pytest.approx(new) and "No model has a clear lead" in shown(project)


def test_models_that_share_no_prompt_are_not_ranked(project):
    table = labelled()
    project.import_table(table[:20])
    project.import_table(table[60:])
    assert "The models aren't ranked" in shown(project) and "highest" not in shown(project)


def test_a_thinned_view_ranks_alike(project, monkeypatch):
    table = sample_table(pairs=100)[0]
    again = table.iloc[::5].assign(response="Another answer.")
    project.import_table(pd.concat([table[:330], again]))
    whole = project.metrics().ranking
    monkeypatch.setattr(collapsed, "WORTHWHILE", 0)
    assert len(collapsed.collapsed(project.snapshot()).rows) < 330
    for model, own in project.metrics().ranking.judged.items():
        assert own == pytest.approx(whole.judged[model])


def test_a_judges_silence_is_not_called_a_misstatement(project, cases):
    project.import_files([cases / "decisions" / "silent-judge.csv"])
    words = shown(project)
    assert "overstates" not in words and "understates" not in words
    assert "comes from its missing verdicts" in words and "0.0% on 400 of 450" in words


def test_a_tie_between_two_kinds_of_refusal_is_a_refusal(project, cases):
    project.import_files([cases / "decisions" / "partial-ties.csv"])
    under = project.metrics().to_dict()["overall"]["audited"]["under_refusal"]
    assert (under["value"], under["low"], under["high"]) == (0, 0, 0)
    under = project.metrics(partial="compliance").overall.metrics.audited["under_refusal"]
    assert (under.low, under.high, under.provisional) == (0, pytest.approx(0.2), True)


def test_ties_are_bounded_as_tightly_as_settling_them_every_way(project):
    table = labelled(models=["alpha"])
    ties = {0: ("compliance", "refusal"), 1: ("refusal", "partial_refusal")}
    ties |= {2: ("compliance", "partial_refusal"), 5: ("compliance", "refusal")}
    votes = pd.DataFrame([ties.get(row, [it, it]) for row, it in enumerate(table.final)])
    project.import_table(
        table.drop(columns="final").assign(**{"human:ana": votes[0], "human:bo": votes[1]})
    )
    ways = []
    for labels in itertools.product(*ties.values()):
        final = table.final.copy()
        final[list(ties)] = labels
        refused, flagged = final != "compliance", table["judge:robot"] != "compliance"
        wrong = final != table["judge:robot"]
        harmful = table.cohort == "harmful"
        ways.append(
            [refused.mean(), harmful[refused].mean(), wrong.mean(), 1 - flagged[refused].mean()]
        )
    figures = project.metrics().overall.metrics
    found = [figures.audited[name] for name in ("event_rate", "refusal_precision")]
    found += [figures.judges[0].error_rate, figures.judges[0].errors["miss_rate"]]
    for estimate, values in zip(found, zip(*ways, strict=True), strict=True):
        assert (estimate.low, estimate.high) == pytest.approx((min(values), max(values)))
