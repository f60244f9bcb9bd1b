"""A quick, seeded part of benchmarks/gate.py, on made-up data."""

from dataclasses import replace

import numpy as np

from auditor.stats.estimation.betting import RISK
from auditor.stats.estimation.sequential import boundary
from benchmarks import compare, gate
from benchmarks.labels.data import plain


def case(rng, size):
    """One model with twins, and two judges that are each wrong on a tenth at random."""
    prompt = np.arange(size)
    truth = prompt % 2 ^ (rng.random(size) < 0.2)
    verdicts = truth[:, None] ^ (rng.random((size, 2)) < 0.1)
    fields = {"cohort": prompt % 2, "pair": prompt // 2, "category": prompt // 2 % 3}
    return plain(verdicts, **fields, balanced=True), truth


def test_a_random_walk_stays_within_the_boundary():
    steps = np.arange(1, 2001)
    walks = np.random.default_rng(0).normal(size=(2000, len(steps))).cumsum(1) / np.sqrt(steps)
    assert (walks > 1.96).any(1).mean() > 4 * RISK
    assert RISK / 3 < (walks > [boundary(step) for step in steps]).any(1).mean() < RISK


def test_looking_after_every_label_rarely_passes_the_wrong_side():
    generators = map(np.random.default_rng, range(12))
    found = [gate.audit(case(rng, 70), rng) for rng in generators]
    assert np.mean([wrong for it in found for wrong in it.values()]) <= RISK


def test_joint_figures_cover_the_truth():
    covered = [
        found.low - 1e-9 <= truth <= found.high + 1e-9
        for rng in map(np.random.default_rng, range(10))
        for found, truth in gate.joint_figures(case(rng, 200), rng, (70,)).values()
    ]
    assert np.mean(covered) >= 0.93


def test_differences_cover_the_truth_near_a_full_review():
    held = []
    for rng in map(np.random.default_rng, range(8)):
        population, truth = case(rng, 240)
        population = replace(population, group=np.arange(240) // 60)
        held += [it[-1] for it in compare.audit((population, truth), rng, (0.85, 0.95))]
    assert np.mean(held) >= 0.95
