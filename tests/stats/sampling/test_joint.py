from dataclasses import replace

import numpy as np
import pytest

from auditor.stats.estimation.bettable_rounds import BettableRounds
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.prediction.features import Features
from auditor.stats.sampling import random_draws
from auditor.stats.sampling.joint import Goal, plan_jointly
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.replay import Replay
from auditor.stats.sampling.serving import serving_order
from auditor.stats.types import Aim
from benchmarks.labels.data import plain

SIZE = 120


def read_together(replays, count):
    plans = plan_jointly([Goal(it.planner, it.evidence, it.aim) for it in replays], count)
    for replay, (fits, rounds) in zip(replays, plans, strict=True):
        replay.fits.update((fit.id, fit) for fit in fits)
        replay.rounds += rounds
        for draw in serving_order(rounds):
            replay.serve(draw)
    return [rounds for _, rounds in plans]


def test_a_subject_that_either_rubric_is_unsure_of_is_likelier():
    rng, replays = np.random.default_rng(0), []
    for unsure in (slice(0, 10), slice(10, 20)):
        verdicts = np.zeros((SIZE, 2), int)
        verdicts[unsure, 0] = 1
        population = plain(verdicts)
        replays.append(Replay(population, verdicts[:, 1], Aim(), Planner(population, rng)))
    first, second = read_together(replays, 10)
    assert [replace(it, fit=0) for it in first] == [replace(it, fit=0) for it in second]
    sizes = correct_labels(replays[0].population, replays[0].evidence).variance_factor
    assert sizes[:20].max() < sizes[20:].min()


@pytest.mark.parametrize("phase_one", [3000, 40])
def test_both_are_unbiased_after_one_rubric_has_gone_ahead(monkeypatch, phase_one):
    """The first has labels and waiting draws of its own. The second errs where the first does."""
    monkeypatch.setattr(random_draws, "PHASE_ONE_SIZE", phase_one)
    monkeypatch.setattr(random_draws, "PHASE_ONE_PER_LABEL", 1)
    rng = np.random.default_rng(0)
    verdicts = (rng.random((SIZE, 2)) < 0.3).astype(int)
    truths = [verdicts[:, 0] ^ (rng.random(SIZE) < 0.15), (verdicts[:, 0] != verdicts[:, 1]) * 1]
    populations = [plain(verdicts), plain(verdicts[:, :1])]
    features, errors = [Features(it) for it in populations], []
    for _ in range(80):
        replays = [
            Replay(it, truth, Aim(), Planner(it, rng, own))
            for it, truth, own in zip(populations, truths, features, strict=True)
        ]
        for draw in replays[0].draw(20)[:10]:
            replays[0].serve(draw)
        read_together(replays, 15)
        read_together(replays, 15)
        values = [correct_labels(it.population, it.evidence).values[:, 1] for it in replays]
        errors.append(np.mean(values, axis=1) - np.mean(truths, axis=1))
    assert (np.abs(np.mean(errors, axis=0)) < 3 * np.std(errors, axis=0) / np.sqrt(80)).all()


def test_the_gate_can_bet_on_every_shared_round_and_has_most_say():
    rng, population = np.random.default_rng(0), plain(np.zeros((SIZE, 1), int))
    truth = (rng.random(SIZE) < 0.2).astype(int)
    replays = [Replay(population, truth, Aim(), Planner(population, rng)) for _ in range(2)]
    replays[1].planner.focus = np.outer(np.arange(SIZE) < 30, [0.0, -1.0])
    for _ in range(3):
        read_together(replays, 10)
    for replay in replays:
        (frame,) = BettableRounds(population, replay.evidence).frames(np.ones(SIZE, bool))
        assert len(frame.rounds) == len(replay.rounds)
        assert frame.rounds[0].chances[:30].min() > 3 * frame.rounds[0].chances[30:].max()
