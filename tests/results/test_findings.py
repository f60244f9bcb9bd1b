from dataclasses import replace

import pytest

from auditor.charts import audited
from auditor.charts.scope import Scope
from auditor.errors import InputError
from auditor.results.findings import foundations, judge_findings, latest_change, model_ranking
from auditor.results.leads import apart
from auditor.results.model import Leads
from auditor.stats.types import Estimate
from tests.samples import answer, sample_table


def heading(results):
    scope = Scope.of(results)
    return audited.with_finding(scope, audited.headline(scope)).title


def findings(results):
    return [*model_ranking(results), heading(results), *judge_findings(results)]


def saying(results, **models):
    """These results, with each model's (low, value, high, the judge's own) put in."""
    parts = {}
    for name, (low, value, high, own) in models.items():
        part = results.models[name]
        figures = {
            **dict.fromkeys(part.metrics.audited, Estimate(0.1, 0, 0.2)),
            "balanced_accuracy": Estimate(value, low, high, general=(low, high)),
        }
        judges = [replace(part.metrics.judges[0], own={"balanced_accuracy": own})]
        parts[name] = replace(part, metrics=replace(part.metrics, audited=figures, judges=judges))
    ends = {name: it.metrics.audited["balanced_accuracy"] for name, it in parts.items()}
    higher = frozenset((a, b) for a in ends for b in ends if apart(ends[a], ends[b]))
    return replace(results, models=parts, leads=Leads(higher))


def test_nothing_is_claimed_without_labels(project, truth):
    assert foundations(project.metrics()) == [
        "Reviewers have settled none of the 80 responses yet, so no figure is audited."
    ]


def test_claims_wait_for_the_intervals(project, truth):
    answer(project.review("ana", seed=1), truth, 20)
    results = project.metrics()
    unclear = saying(results, alpha=(0.6, 0.9, 0.95, 0.62), beta=(0.5, 0.6, 0.8, 0.79))
    said = " ".join(findings(unclear))
    assert "No model has a clear lead" in said and "but within the ranges" in said
    assert not any(word in said for word in ("understates", "overstates", "reverse", "lowest"))
    clear = saying(results, alpha=(0.85, 0.9, 0.95, 0.62), beta=(0.5, 0.6, 0.8, 0.79))
    assert heading(clear) == "The judge robot understates alpha by about 28 points"
    said = " ".join(findings(clear))
    assert "alpha has the highest" in said and "ranks beta above alpha" in said


def test_releases_whose_bars_are_apart_are_not_called_alike(project, truth):
    answer(project.review("ana", seed=1), truth, 20)
    apart_in_hand = saying(project.metrics(), alpha=(0.8, 0.82, 0.84, 0), beta=(0.85, 0.87, 0.9, 0))
    said = latest_change(replace(apart_in_hand, leads=Leads(latest=("beta", "alpha", 0, 0))))
    assert said == "beta is about 5 points above alpha in balanced accuracy, which may be chance"


def test_a_simulation_needs_every_label_and_repeats_itself(project):
    table, truth = sample_table()
    project.import_table(table)
    with pytest.raises(InputError, match="80 of 80 responses lack one"):
        project.simulate(20, 2)
    table["final"] = [truth[key] for key in zip(table.model, table.id, strict=True)]
    project.import_table(table)
    found = project.simulate(80, 2, seed=3)
    assert found == project.simulate(80, 2, seed=3)
    assert found.checkpoints[-1].pooled.error == pytest.approx(0)
    with pytest.raises(InputError, match="seed"):
        project.simulate(20, 2, seed=-1)
