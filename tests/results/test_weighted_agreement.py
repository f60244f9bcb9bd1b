"""Agreement is about the whole set, however the twice-labelled items were chosen."""

import krippendorff
import numpy as np
import pytest

from auditor.results.ratings import ratings
from auditor.stats.estimation.agreement import agreement
from auditor.stats.estimation.agreement_weights import Second, weights
from auditor.stats.types import NONE
from tests.samples import answer, sample_table
from tests.stats.audits import audit, invent


def test_a_weight_counts_as_so_many_items():
    rng = np.random.default_rng(0)
    codes, times = rng.integers(3, size=(3000, 2)), rng.integers(1, 4, size=3000)
    codes[times == 3, 1] = codes[times == 3, 0]
    repeated = np.repeat(codes, times, axis=0)
    found, plain = agreement(codes, 3, weights=times * 1.0), agreement(repeated, 3)
    alpha = krippendorff.alpha(repeated.T, level_of_measurement="nominal")
    assert found.krippendorff_alpha.value == pytest.approx(alpha, abs=1e-3)
    assert found.percent.value == pytest.approx((repeated[:, 0] == repeated[:, 1]).mean())
    assert found.pairs[0, 1].cohen_kappa.value == pytest.approx(plain.pairs[0, 1].cohen_kappa.value)
    assert found.percent.low < plain.percent.low


def test_the_interval_allows_for_any_labels_where_nothing_is_known():
    rng = np.random.default_rng(0)
    known = np.repeat((rng.random((900, 1)) < 0.05).astype(int), 2, axis=1)
    known[:20, 1] = 1
    codes = np.concatenate([known, np.full((100, 2), NONE)])
    found = agreement(codes, 2, weights=np.ones(1000))
    assert found.unknown == pytest.approx(0.1)
    for shares in rng.dirichlet([0.3] * 4, 30):
        codes[900:] = np.stack(np.divmod(rng.choice(4, 100, p=shares), 2), axis=1)
        for name in ("percent", "krippendorff_alpha", "gwet_ac1"):
            bound = getattr(found, name)
            assert bound.low <= getattr(agreement(codes, 2), name).value <= bound.high


def test_weights_undo_the_queues_taste_for_hard_cases():
    population, truth = invent(400, judges=2, error=0.25)
    hard = population.verdicts[:, 0] != population.verdicts[:, 1]
    plain, weighted = [], []
    for seed in range(12):
        evidence = audit(population, truth, 60, seed).evidence
        second = np.where(evidence.labels == NONE, Second.UNLABELLED, Second.GIVEN)
        plain.append(hard[second == Second.GIVEN].mean())
        weighted.append(weights(population, evidence, second) @ hard / 400)
    assert np.mean(plain) > hard.mean() + 0.08
    assert np.mean(weighted) == pytest.approx(hard.mean(), abs=0.04)


def test_second_reviews_stand_for_the_set_and_chosen_ones_do_not(project):
    table, truth = sample_table(pairs=100, models=["alpha"])
    project.import_table(table)
    project.configure(second_share=0.5)
    for subject in project.snapshot().ids[:10].tolist():
        project.desk("ana").label(subject, "refusal")
        project.desk("ben").label(subject, "compliance")
        project.desk("ana").rule(subject, "refusal")
    review = project.review("ana", seed=1)
    answer(review, truth, 40)
    review.close()
    review = project.review("ben", seed=1)
    while (item := review.next()).source == "second":
        review.submit(item, truth[item.model, item.prompt_id])
    rated, found = ratings(project.snapshot()), project.metrics().overall.agreement
    assert rated.weights[:10] == pytest.approx(1)
    assert found.items < 45
    assert not found.unknown
    assert found.percent.value == pytest.approx(0.95, abs=0.015)
    project.import_table(table.assign(model="unreviewed", response="Something else."))
    assert project.metrics().overall.agreement == found


def test_an_item_ruled_on_before_its_second_review_is_unknown(project, truth):
    project.configure(second_share=1)
    items = answer(project.review("ana", seed=1), truth)
    for item in items[:8]:
        project.desk("ana").rule(item.subject, "refusal")
    answer(project.review("ben", seed=1), truth)
    found = project.metrics().overall.agreement
    assert (found.items, found.unknown) == (72, pytest.approx(0.1))
    assert found.percent.low < 0.9


@pytest.mark.parametrize(("declared", "status"), [(False, "undecided"), (True, "pass")])
def test_imported_overlap_stands_for_the_rest_only_if_declared_random(project, declared, status):
    table, truth = sample_table(pairs=200, models=["alpha"])
    table["human:ana"] = list(truth.values())
    table["human:ben"] = table["human:ana"].sample(100, random_state=1)
    project.import_table(table, random_sample=declared)
    assert project.metrics().overall.agreement.unknown == (0 if declared else 0.75)
    policy = {"rule": [{"metric": "krippendorff_alpha", "at_least": 0.6}]}
    assert project.release.gate("alpha", policy).status == status
