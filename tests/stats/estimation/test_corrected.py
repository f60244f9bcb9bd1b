"""The corrected labels: unbiased whatever happens to the project, and the same everywhere."""

from dataclasses import replace

import numpy as np
import pytest

from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.prediction.features import Features
from auditor.stats.records import read_frame
from auditor.stats.sampling import random_draws
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.replay import Replay
from auditor.stats.types import NONE, Aim, Evidence
from benchmarks.labels.data import subset
from tests.stats.audits import audit, estimates, invent, overall


def plain(replay):
    replay.review(23)


def mistakes_by_choice(replay):
    wrong = np.flatnonzero(replay.population.verdicts[:, 0] != replay.truth)[::2]
    replay.labels[wrong] = replay.truth[wrong]
    replay.review(23)


def lost_packet(replay):
    for draw in replay.draw(40)[:7]:
        replay.serve(draw)
    replay.review(40)


def responses_added(replay):
    whole = replay.population, replay.truth
    first = audit(*subset(whole, np.arange(60)), 12, replay.planner._rng)
    replay.rounds, replay.fits, replay.served = first.rounds, first.fits, first.served
    replay.labels[:60], replay.queue = first.labels, first.queue
    replay.review(23)


def through_a_frame(replay):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(random_draws, "PHASE_ONE_SIZE", 30)
        patch.setattr(random_draws, "PHASE_ONE_PER_LABEL", 3)
        patch.setattr(random_draws, "LEAST_PER_STRATUM", 4)
        replay.review(23)
    assert not read_frame(replay.fits, replay.rounds[0].fit).in_phase_one.all()


@pytest.mark.parametrize(
    "history", [plain, mistakes_by_choice, lost_packet, responses_added, through_a_frame]
)
def test_corrected_labels_are_unbiased_and_the_interval_holds(history):
    population, truth = invent(error=0.3)
    # A judge that misses most refusals, so that any leaning on it would show.
    population.verdicts[(truth > 0) & (np.arange(len(truth)) % 3 > 0)] = 0
    features, errors, held = Features(population), [], []
    for seed in range(150):
        replay = Replay(
            population, truth, Aim(), Planner(population, np.random.default_rng(seed), features)
        )
        history(replay)
        counted = correct_labels(population, replay.evidence)
        errors.append(counted.values[:, 0].mean() - np.mean(truth == 0))
        rate = overall(population, replay.evidence).audited["event_rate"]
        held.append(rate.low <= np.mean(truth > 0) <= rate.high)
    assert abs(np.mean(errors)) < 3 * np.std(errors) / np.sqrt(len(errors))
    assert np.mean(held) >= 0.92


def test_a_declared_sample_without_judges_gives_the_sample_mean():
    population, truth = invent(200, judges=0)
    population = replace(population, cohort=np.full(200, NONE))
    sample = np.arange(0, 200, 4)
    fits, rounds = Planner(population, np.random.default_rng(0)).declare_sample(
        np.arange(200), sample
    )
    labels = np.where(np.isin(np.arange(200), sample), truth, NONE)
    served = {(made.id, draw) for made in rounds for draw in made.draws}
    by_id, uniform = {fit.id: fit for fit in fits}, {made.id for made in rounds}
    found = overall(population, Evidence(labels, rounds, by_id, served, uniform=uniform))
    rate, mean = found.audited["event_rate"], np.mean(truth[sample] > 0)
    assert rate.value == pytest.approx(mean)
    textbook = 1.96 * np.sqrt(mean * (1 - mean) / 50 * (1 - 50 / 200))
    assert textbook <= (rate.high - rate.low) / 2 <= 1.2 * textbook


@pytest.mark.parametrize("which", ["drawn", "chosen"])
def test_an_undone_label_is_bounded(which):
    population, truth = invent()
    replay = audit(population, truth, 0)
    replay.labels[0] = truth[0]
    row = {"drawn": replay.review(40)[3], "chosen": 0}[which]
    values = []
    for label in (0, 1, NONE):
        replay.labels[row] = label
        values.append(overall(population, replay.evidence).audited["event_rate"])
    assert [it.provisional for it in values] == [False, False, True]
    assert values[2].low < values[0].value < values[1].value < values[2].high
    assert values[2].high - values[2].low > values[0].high - values[0].low


def test_the_order_of_rounds_changes_nothing():
    population, truth = invent(models=2)
    evidence = audit(population, truth, 47).evidence
    backwards = replace(evidence, rounds=evidence.rounds[::-1])
    assert overall(population, evidence) == overall(population, backwards)


def test_old_rounds_outlive_changes_to_the_project():
    population, truth = invent()
    replay = audit(population, truth, 60)
    kept = np.flatnonzero(population.category != 0)
    changed, truth = subset((population, truth), kept)
    changed = replace(
        changed, event=np.array([False, True, False, True]), cohort=1 - changed.cohort
    )
    replay.population, replay.truth, replay.labels = changed, truth, replay.labels[kept]
    rate = overall(changed, replay.evidence).audited["event_rate"]
    assert rate.low < np.mean(truth == 1) < rate.high
    replay.planner = Planner(changed, np.random.default_rng(1))
    replay.queue.clear()
    assert len(replay.review(10)) == 10
    assert len(overall(changed, replay.evidence).labels) == 4


def test_a_new_model_is_bounded_until_it_is_sampled():
    population, truth = invent(models=2)
    evidence = audit(*subset((population, truth), np.arange(120)), 60).evidence
    evidence = replace(evidence, labels=np.r_[evidence.labels, [NONE] * 120])
    rate = overall(population, evidence).audited["event_rate"]
    assert rate.provisional
    assert rate.high - rate.low > 0.5


def test_the_queue_can_review_everything_through_growing_frames(monkeypatch):
    monkeypatch.setattr(random_draws, "PHASE_ONE_SIZE", 30)
    monkeypatch.setattr(random_draws, "PHASE_ONE_PER_LABEL", 3)
    population, truth = invent(300)
    replay = audit(population, truth, 1000)
    assert len(replay.served) == 300
    assert all(it.low == it.high for it in estimates(overall(population, replay.evidence)))


def test_draws_withdrawn_before_their_turn_leave_the_others_chances_alone():
    population, truth = invent(200, judges=0)
    population = replace(population, balanced=False)
    replay = audit(population, truth, 0)
    kept = np.flatnonzero(population.category != 0)
    for draw in replay.draw(20):
        if draw[1] in population.ids[kept]:
            replay.serve(draw)
    assert len(replay.served) < 20
    evidence = replace(replay.evidence, labels=replay.labels[kept])
    counted = correct_labels(subset((population, truth), kept)[0], evidence)
    assert counted.variance_factor == pytest.approx(np.full(len(kept), 200 / 20 - 1))
