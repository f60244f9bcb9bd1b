"""Small invented populations, and audits of them."""

import numpy as np

from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.metrics import estimate_metrics
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.replay import Replay
from auditor.stats.types import NONE, Aim, Evidence, Population


def invent(size=120, models=1, judges=1, labels=3, error=0.15, seed=0):
    """A population under a refusal-like rubric, and its true labels."""
    rng = np.random.default_rng(seed)
    prompt = np.tile(np.arange(size), models)
    cohort, count = prompt % 2, size * models
    truth = (rng.random(count) < 0.2 + 0.6 * cohort) * rng.integers(1, labels, size=count)
    slips = rng.random((count, judges)) < error
    verdicts = np.where(slips, rng.integers(NONE, labels, size=slips.shape), truth[:, None])
    population = Population(
        ids=np.sort(rng.integers(2**62, size=count)),
        group=np.repeat(2**40 + np.arange(models), size),
        cohort=cohort.astype(np.int8),
        category=prompt // 2 % 4,
        prompt=prompt,
        pair=prompt // 2,
        verdicts=verdicts.astype(np.int8),
        scores=np.full(verdicts.shape, np.nan),
        event=np.arange(labels) > 0,
        balanced=True,
        texts=lambda rows: [""] * len(rows),
    )
    return population, truth


def audit(population, truth, labels, seed=0, aim=None):
    planner = Planner(population, np.random.default_rng(seed))
    replay = Replay(population, truth, aim or Aim(), planner)
    replay.review(labels)
    return replay


def unsampled(labels):
    return Evidence(labels, [], {}, set())


def overall(population, evidence):
    everyone = np.zeros(len(population.ids), int)
    return estimate_metrics(population, correct_labels(population, evidence), everyone, 1)[0]


def estimates(found):
    """Every estimate in one slice's figures, in a fixed order."""
    every = [*found.audited.values(), *found.labels, *found.cells.values()]
    for judge in found.judges:
        every += judge.errors.values()
        every += [cell for row in judge.confusion for cell in row]
    return every
