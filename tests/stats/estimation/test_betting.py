"""Each step of the gate's proof, checked by exact sums where that is possible."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from auditor.stats import records
from auditor.stats.estimation.bettable_rounds import BettableRounds
from auditor.stats.estimation.betting import BettingTest, Terms
from auditor.stats.estimation.estimator import MetricEstimator
from auditor.stats.sampling import random_draws
from auditor.stats.sampling.planner import Planner
from auditor.stats.types import NONE, Evidence
from tests.stats.audits import audit, invent, unsampled

METRICS = [
    ("balanced_accuracy", None),
    ("refusal_precision", None),
    ("pair_accuracy", None),
    ("miss_rate", 0),
    ("cohen_kappa", 0),
]


def ends(population, evidence, metric="balanced_accuracy", judge=None):
    everyone = np.ones(len(population.ids), bool)
    found = MetricEstimator.of(population, evidence).confidence_sequence(metric, [everyone], judge)
    return found.low, found.high


def event_bets(population, evidence):
    size = len(population.ids)
    terms = Terms(np.zeros(size, int), np.ones(size), np.zeros(1))
    test = BettingTest(BettableRounds(population, evidence))
    return test._bets(terms, population.event.astype(float)[None, None])


def as_in_0_2_0(evidence):
    def old(round_):
        design = records.read_round(round_.data)
        arrays = [[design.scale, design.round_weight], design.known, design.pending]
        return replace(round_, data=records._pack(records._ROUND, arrays))

    return replace(evidence, rounds=[old(round_) for round_ in evidence.rounds])


def test_a_product_over_a_round_is_no_greater_than_over_independent_draws():
    """A systematic sample fails this: with equal chances it takes all the odd or all the even."""
    rng = np.random.default_rng(0)
    for chances in (np.full(6, 0.5), np.array([0.9, 0.3, 0.45, 0.7, 0.05, 0.6])):
        draws = np.array([random_draws.pivotal(chances, 3, rng) for _ in range(6000)])
        assert np.bincount(draws.ravel()) / 6000 == pytest.approx(chances, abs=0.02)
        for payoffs in map(np.array, itertools.product((0, 1, 2), repeat=6)):
            assert payoffs[draws].prod(1).mean() <= 1.1 * (chances @ payoffs / 3) ** 3 + 1e-9


def test_a_draw_estimates_the_total_without_bias_and_never_under_its_least():
    population, truth = invent(60)
    evidence = replace(audit(population, truth, 25).evidence, labels=truth)
    (frame,) = BettableRounds(population, evidence).frames(truth >= 0)
    assert len(frame.rounds) == len(evidence.rounds)
    test = BettingTest(BettableRounds(population, evidence))
    coefficients = np.tile(population.event.astype(float), (60, 1, 1))
    bet = test._bettor(coefficients, population.event[truth, None].astype(float))
    for at, round_ in enumerate(frame.rounds):
        frame.rounds[at] = replace(round_, draws=np.flatnonzero(round_.pool))
        least, above_least = bet(frame, at)
        mean = least + round_.chances[round_.pool] @ above_least
        assert mean == pytest.approx(population.event[truth].sum())


def test_whatever_is_awaited_counts_at_its_worst():
    population, truth = invent(200)
    replay = audit(population, truth, 60)
    replay.draw(20)  # as for a packet
    skipped = replay.review(30)[::10]
    replay.labels[skipped] = NONE
    ties = {int(population.ids[skipped[0]]): (int(truth[skipped[0]]), 0)}
    now = event_bets(population, replace(replay.evidence, ties=ties))
    whole = event_bets(population, replace(replay.evidence, labels=truth))
    assert (now.least <= whole.least + 1e-9).all() and (now.least < whole.least - 1).any()
    assert (now.above_least <= whole.above_least + 1e-9).all()


@pytest.mark.parametrize(("metric", "judge"), METRICS)
def test_ranges_hold_the_truth_and_beat_the_labels_in_hand(metric, judge):
    population, truth = invent(600, error=0.05)
    evidence = audit(population, truth, 200).evidence
    true, _ = ends(population, unsampled(truth), metric, judge)
    low, high = ends(population, evidence, metric, judge)
    assert true - 0.2 < low < true < high < true + 0.2


def test_a_systematic_round_gets_one_bet():
    population, truth = invent(600, error=0.05)
    evidence = audit(population, truth, 200).evidence
    assert set(event_bets(population, as_in_0_2_0(evidence)).sizes) == {1}
    (low, high), (lower, higher) = (
        ends(population, it) for it in (evidence, as_in_0_2_0(evidence))
    )
    assert lower < low < high < higher


def test_a_declared_sample_is_bet_on_draw_by_draw():
    population, truth = invent(600, error=0.05)
    rng = np.random.default_rng(0)
    sample = rng.choice(600, 300, replace=False)
    fits, rounds = Planner(population, rng).declare_sample(np.arange(600), sample)
    labels = np.where(np.isin(np.arange(600), sample), truth, NONE)
    served = {(rounds[0].id, id_) for id_ in rounds[0].draws}
    evidence = Evidence(labels, rounds, {fits[0].id: fits[0]}, served, uniform={rounds[0].id})
    low, high = ends(population, as_in_0_2_0(evidence))
    assert low < ends(population, unsampled(truth))[0] < high < low + 0.12


def test_a_first_phase_is_allowed_for(monkeypatch):
    """Labelling all of a small first phase leaves the error of drawing it."""
    monkeypatch.setattr(random_draws, "_phase_one_size", lambda taken: 150)
    population, truth = invent(1000, error=0.2)
    true, held = ends(population, unsampled(truth))[0], []
    for seed in range(6):
        low, high = ends(population, audit(population, truth, 80, seed).evidence)
        held.append(low <= true <= high and 0.2 < high - low < 0.7)
    assert sum(held) == 6
