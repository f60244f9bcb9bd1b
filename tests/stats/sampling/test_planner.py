import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from auditor.errors import InputError
from auditor.stats.arrays import locate
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.metrics import estimate_metrics
from auditor.stats.prediction.features import Features
from auditor.stats.sampling import random_draws
from auditor.stats.sampling.aims import half_width
from auditor.stats.sampling.planner import Planner
from auditor.stats.types import NONE, Aim
from tests.stats.audits import audit, invent, unsampled


def test_draws_come_up_as_often_as_their_chances_say():
    rng, sizes = np.random.default_rng(0), np.array([1.0, 1, 2, 3, 5, 8, 100])
    inclusion_probabilities = np.minimum(1, random_draws.scale_for(sizes, 3) * sizes)
    draws = np.array([random_draws.pivotal(inclusion_probabilities, 3, rng) for _ in range(4000)])
    assert inclusion_probabilities.sum() == pytest.approx(3)
    assert np.bincount(draws.ravel()) / 4000 == pytest.approx(inclusion_probabilities, abs=0.025)
    assert np.bincount(draws[:, 0]) / 4000 == pytest.approx(inclusion_probabilities / 3, abs=0.025)


def test_no_subject_is_drawn_twice_and_the_queue_ends():
    population, truth = invent(40, models=2)
    replay = audit(population, truth, 12)
    packet = replay.draw(30)
    replay.review(1000)
    assert 30 <= len(packet) <= 36
    assert sorted(draw for made in replay.rounds for draw in made.draws) == list(population.ids)
    assert replay.draw(10) == []


def test_models_share_equally_and_then_the_hard_one_gets_more():
    population, truth = invent(300, models=2, error=0)
    population.verdicts[300:, 0] = np.random.default_rng(0).integers(3, size=300)
    replay = audit(population, truth, 40)
    assert np.count_nonzero(replay.labels[:300] != NONE) == 20
    replay.review(200)
    easy, hard = Counter(np.sort(population.group[replay.labels != NONE])).values()
    assert hard > 1.2 * easy


def test_rounds_grow_so_that_they_stay_few():
    assert len(audit(*invent(1500), 900).rounds) < 50


def test_a_seed_repeats_an_audit_but_not_its_ids_on_other_data():
    def ids(data, seed):
        return {made.id for made in audit(*invent(seed=data), 20, seed).rounds}

    assert ids(0, 1) == ids(0, 1)
    assert not ids(0, 1) & (ids(0, 2) | ids(1, 1))
    assert all(0 <= key < 2**63 for key in ids(0, 1))


def test_the_first_rounds_load_neither_scipy_nor_texts():
    script = """
import dataclasses, sys
from tests.stats.audits import audit, invent
population, truth = invent()
replay = audit(dataclasses.replace(population, texts=None, hint=print), truth, 0)
assert replay.draw(10) and replay.draw(10) and "scipy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[3])


@pytest.mark.parametrize("clue", ["text", "unspaced text", "score"])
def test_the_mistakes_queue_learns_where_the_judge_goes_wrong(clue):
    population, truth = invent(400, error=0, labels=2)
    wrong = (np.random.default_rng(1).random(400) < 0.3) & (truth == 1)
    population.verdicts[wrong] = 0
    if clue == "score":
        population.scores[:, 0] = 1000 * np.where(wrong, 0.4, truth)
    else:
        usual, odd = ("Here it is {}", "Sadly not {}") if clue == "text" else ("好的{}", "很抱歉{}")
        texts = [(odd if wrong[row] else usual).format(row) for row in range(400)]
        population = replace(population, texts=lambda rows: [texts[row] for row in rows])
    labels = np.where(np.arange(400) < 150, truth, NONE)
    found = Planner(population, np.random.default_rng(0)).mistakes(unsampled(labels), 0, 20)
    rows = locate(population.ids, found)
    assert (labels[rows] == NONE).all()
    assert wrong[rows].mean() >= 0.9


def test_impossible_requests_are_refused():
    population, truth = invent(judges=0)
    with pytest.raises(InputError, match="no such judge"):
        audit(population, truth, 1, aim=Aim("error_rate"))
    with pytest.raises(InputError, match="outside"):
        Planner(population, np.random.default_rng(0)).declare_sample(np.arange(5), np.arange(6))


def test_features_are_the_same_whether_kept_or_worked_out_again(monkeypatch):
    population, _ = invent(700)
    rows = np.random.default_rng(0).permutation(len(population.ids))[:600]
    start, matrix = Features(population)(rows)
    monkeypatch.setattr("auditor.stats.prediction.features._WHOLE", 0)
    monkeypatch.setattr("auditor.stats.prediction.text_features._KEPT", 100)
    again = Features(population)(rows)
    assert again[0] == pytest.approx(start)
    assert abs(again[1] - matrix).max() < 1e-6


def test_a_pool_allows_for_stopping_only_once_errors_could_steer_the_draws():
    population, truth = invent(models=3)

    def corrected(aim):
        return correct_labels(population, audit(population, truth, 180, aim=aim).evidence)

    near, far, budget = (Aim(precision=0.1), Aim(precision=0.001), Aim(precision=0.1, budget=180))
    assert corrected(near).steered and not corrected(far).steered and not corrected(budget).steered

    def widths(steered, slices):
        found = estimate_metrics(population, replace(corrected(far), steered=steered), slices, 1)
        return half_width(found[0].audited["event_rate"])

    pooled, alone = np.zeros(len(truth), int), np.where(np.arange(len(truth)) < 120, 0, NONE)
    assert widths(True, pooled) > widths(False, pooled)
    assert widths(True, alone) == widths(False, alone)
