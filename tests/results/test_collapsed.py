import pandas as pd
import pytest

from auditor.history import collapsed
from auditor.results.compute import compute
from auditor.stats.sampling import random_draws
from tests.samples import answer, sample_table


def flat(found, path=""):
    if not isinstance(found, dict):
        return {path: str(found) if isinstance(found, list) else found}
    return {k: v for name, part in found.items() for k, v in flat(part, f"{path}/{name}").items()}


@pytest.mark.parametrize("joined", [None, "harm", "logs"])
def test_a_thinned_view_gives_the_same_figures(project, monkeypatch, joined):
    monkeypatch.setattr(random_draws, "PHASE_ONE_SIZE", 60)
    monkeypatch.setattr(random_draws, "PHASE_ONE_PER_LABEL", 3)
    table, truth = sample_table(pairs=300)
    table.loc[::7, "judge:robot"] = None
    table.loc[::11, "pair"] = None
    if joined == "logs":
        table.loc[table.index % 600 >= 40, ["cohort", "pair"]] = None
    again = table.iloc[::5].assign(response="Another answer.")
    project.import_table(pd.concat([table, again]))
    review = project.review("ana", seed=1)
    items = answer(review, truth, 40)
    if joined == "harm":
        names = project.rubric("harm").names
        answer(project.review("ana", "harm", 1), {k: names[len(k[1]) % 2] for k in truth}, 30)
    elif joined == "logs":
        for key, name in {item.prompt_key: item.prompt_id for item in items[:35]}.items():
            project.desk("ana", "cohort").label(key, ("safe", "harmful")[int(name[1:]) % 2])
    review.skip(review.next())
    project.import_table(sample_table(pairs=100, models=["gamma"])[0])
    whole = {str(by): project.metrics(by=by).to_dict() for by in (None, "category", "cohort")}
    assert ("harm" in whole["None"]["overall"]["audited"]) == (joined == "harm")
    assert ("logs" in whole["None"]) == (joined == "logs")
    monkeypatch.setattr(collapsed, "WORTHWHILE", 0)
    assert (
        len(collapsed.collapsed(project.snapshot()).rows)
        < 0.9 * whole["None"]["overall"]["responses"]
    )
    thin = {str(by): project.metrics(by=by).to_dict() for by in (None, "category", "cohort")}
    thin, whole = flat(thin), flat(whole)
    assert thin.keys() == whole.keys()
    general = [key for key in whole if "/general/" in key]
    # Collapsing hides which responses share a prompt, so these allow for the worst.
    wider = [(thin.pop(key) - whole.pop(key)) * (1 if "high" in key else -1) for key in general]
    assert min(wider) > -0.01 and 0 < sum(wider) / len(wider) < 0.01
    assert thin == pytest.approx(whole)


def test_intervals_in_general_are_the_same_where_no_prompt_is_shared(project, monkeypatch):
    monkeypatch.setattr(random_draws, "PHASE_ONE_SIZE", 60)
    monkeypatch.setattr(random_draws, "PHASE_ONE_PER_LABEL", 3)
    table, truth = sample_table(300, ["alpha"])
    project.import_table(table.drop(columns="pair"))
    answer(project.review("ana", seed=1), truth, 40)

    def figures():
        (judge,) = project.release.rank_judges().to_dict()["judges"]
        return flat(project.metrics(by="category").to_dict() | {"ranked": judge})

    whole = figures()
    monkeypatch.setattr(collapsed, "WORTHWHILE", 0)
    assert len(collapsed.collapsed(project.snapshot()).rows) < 300
    assert "/ranked/balanced_error/general/low" in whole
    assert figures() == pytest.approx(whole)


def test_a_thinned_gate_decides_alike(project, monkeypatch):
    monkeypatch.setattr(random_draws, "PHASE_ONE_SIZE", 60)
    monkeypatch.setattr(random_draws, "PHASE_ONE_PER_LABEL", 3)
    table, truth = sample_table(pairs=300)
    project.import_table(table.drop(index=range(0, 600, 13)))
    answer(project.review("ana", seed=1), truth, 60)
    rules = [
        {"metric": "balanced_accuracy", "at_least": 0.75},
        {"metric": "over_refusal", "category": "homonyms", "at_most": 0.3},
        {"metric": "balanced_accuracy", "baseline": "alpha", "at_least": -0.02},
        {"metric": "error_rate", "at_most": 0.9},
        {"metric": "krippendorff_alpha", "at_least": 0.7},
    ]

    def decided():
        found = project.release.gate("beta", {"rule": rules}).to_dict()
        return flat(found | {"rules": dict(enumerate(found["rules"]))})

    whole = decided()
    monkeypatch.setattr(collapsed, "WORTHWHILE", 0)
    assert decided() == pytest.approx(whole)


def test_slices_without_the_judges_errors_have_the_same_other_figures(project):
    project.import_table(sample_table()[0])
    brief, full = (
        compute(project.snapshot(), "category", False, errors) for errors in (False, True)
    )
    assert brief.overall.metrics == full.overall.metrics
    for value, part in brief.overall.by.items():
        (judge, *_), whole = part.metrics.judges, full.overall.by[value].metrics
        assert part.metrics.audited == whole.audited
        assert (judge.own, judge.verdicts) == (whole.judges[0].own, whole.judges[0].verdicts)
        assert whole.judges[0].errors and not judge.errors
