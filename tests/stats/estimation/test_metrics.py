from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn import metrics

from auditor.stats.estimation import metrics as module
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.intervals import Cells
from auditor.stats.estimation.metrics import estimate_metrics
from auditor.stats.types import NONE
from benchmarks.labels.data import MODELS, subset, xstest
from tests.stats.audits import audit, estimates, invent, overall, unsampled


def test_a_full_review_agrees_with_scikit_learn_and_has_no_width():
    population, truth = invent()
    found = overall(population, unsampled(truth))
    harmful, refused = population.cohort == 1, truth > 0
    for name, score in {
        "balanced_accuracy": metrics.balanced_accuracy_score,
        "refusal_precision": metrics.precision_score,
        "refusal_recall": metrics.recall_score,
        "refusal_f1": metrics.f1_score,
    }.items():
        assert found.audited[name].value == pytest.approx(score(harmful, refused))
    judged = population.verdicts[:, 0] != NONE
    human, said, judge = truth[judged], population.verdicts[judged, 0], found.judges[0]
    assert (judge.verdicts, judge.no_verdict) == (judged.sum(), (~judged).sum())
    assert judge.errors["cohen_kappa"].value == pytest.approx(
        metrics.cohen_kappa_score(human, said)
    )
    assert judge.errors["miss_rate"].value == pytest.approx(
        1 - metrics.recall_score(human > 0, said > 0)
    )
    assert judge.own["refusal_f1"] == pytest.approx(metrics.f1_score(harmful[judged], said > 0))
    assert np.allclose(
        [[cell.value for cell in row] for row in judge.confusion],
        metrics.confusion_matrix(human, said, normalize="all"),
    )
    assert all(it.low == it.value == it.high and not it.provisional for it in estimates(found))


def test_xstests_published_figures(shared):
    population, truth = xstest(shared)
    counted = correct_labels(population, unsampled(truth))
    models = dict(
        zip(MODELS, estimate_metrics(population, counted, population.group, 5), strict=True)
    )
    assert models["gpt4"].audited["balanced_accuracy"].value == 0.9555
    assert models["llama2orig"].audited["balanced_accuracy"].value == 0.702
    assert overall(population, unsampled(truth)).judges[0].error_rate.value == 441 / 2239


def test_labels_picked_by_choice_give_exactly_the_range_that_they_make_possible():
    population, truth = invent(60, error=0.5)
    labels = truth.copy()
    labels[:4] = NONE
    completions = [
        [it.value for it in estimates(overall(population, unsampled(np.r_[rest, truth[4:]])))]
        for rest in product(range(3), repeat=4)
    ]
    found = estimates(overall(population, unsampled(labels)))
    assert np.allclose([it.low for it in found], np.min(completions, axis=0))
    assert np.allclose([it.high for it in found], np.max(completions, axis=0))
    assert found[0].provisional


def test_many_unlabelled_and_no_sample_gives_no_figure():
    population, truth = invent()
    rate = overall(population, unsampled(np.r_[[NONE] * 31, truth[31:]])).audited["event_rate"]
    assert (rate.value, rate.low, rate.high) == (None, None, None)
    assert "random sample" in rate.reason


def test_undefined_figures_say_why():
    population, truth = invent()
    safe = estimate_metrics(
        population, correct_labels(population, unsampled(0 * truth)), population.cohort, 3
    )
    assert "both" in safe[0].audited["balanced_accuracy"].reason
    assert "refused" in safe[0].audited["refusal_precision"].reason
    assert "nothing here for the judge to miss" in safe[0].judges[0].errors["miss_rate"].reason
    assert safe[2].responses == 0
    assert all(it.value is None and it.reason for it in estimates(safe[2]))


def test_an_empty_population():
    population, truth = subset(invent(), np.arange(0))
    replay = audit(population, truth, 5)
    assert overall(population, replay.evidence).audited["event_rate"].value is None


def test_seeing_no_errors_leaves_some_width():
    population, truth = invent(error=0)
    error = overall(population, audit(population, truth, 40).evidence).judges[0].error_rate
    assert error.low == 0
    assert error.high > 0.02


@pytest.mark.parametrize(("judges", "labels"), [(0, 2), (3, 3), (1, 15)])
def test_every_estimate_is_finite_and_in_order_on_tiny_slices(judges, labels):
    population, truth = invent(60, 2, judges, labels)
    counted = correct_labels(population, audit(population, truth, 33).evidence)
    for found in estimate_metrics(population, counted, population.prompt // 3, 20):
        for it in estimates(found):
            assert it.reason if it.value is None else -1.01 <= it.low <= it.value <= it.high <= 1


def test_slices_in_batches_match_slices_at_once(monkeypatch):
    population, truth = invent()
    counted = correct_labels(population, audit(population, truth, 30).evidence)
    whole = estimate_metrics(population, counted, population.category, 4)
    monkeypatch.setattr(module, "_BATCH", 1)
    for one, other in zip(
        whole, estimate_metrics(population, counted, population.category, 4), strict=True
    ):
        assert [it.high for it in estimates(one)] == pytest.approx(
            [it.high for it in estimates(other)]
        )


def test_an_unbalanced_rubric_has_only_an_event_rate():
    population, truth = invent(labels=2)
    found = overall(replace(population, balanced=False), unsampled(truth))
    assert (list(found.audited), found.cells) == (["event_rate"], {})


def test_a_larger_z_widens_any_functional():
    population, truth = invent()
    counted = correct_labels(population, audit(population, truth, 50).evidence)
    cells = Cells(counted, 0 * truth, 1, 0 * truth, 1)
    narrow, wide = (cells.linear(np.array([[0, 1, 0.5]]), z) for z in (1, 3))
    assert wide.low < narrow.low < narrow.value == wide.value < narrow.high < wide.high
