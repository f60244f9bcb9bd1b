"""Replay audits against known labels, through the code that serves reviewers."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from auditor.errors import InputError
from auditor.stats.arrays import members, one_hot
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.slopes import plain_figure
from auditor.stats.sampling import aims
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.replay import CAREFUL, Habits, RecheckedReplay
from auditor.stats.types import NONE, Aim, Evidence, Floats, Ints, Population
from auditor.util.progress import Progress, silent

_CHECKPOINTS = 10


@dataclass(frozen=True)
class Performance:
    """How an aimed metric's estimates compare with the truth, over the audits that gave one."""

    error: float | None  # root mean square
    bias: float | None
    coverage: float | None
    half_width: float | None
    random_error: float | None  # of the plain figure on a uniform sample of as many labels


@dataclass(frozen=True)
class Checkpoint:
    """The audits' performance after so many labels in all."""

    labels: int
    pooled: Performance
    models: dict[int, Performance]
    reviews: float  # the mean number of first reviews, re-checks and third looks


@dataclass(frozen=True)
class Simulation:
    """The outcome of repeated audits."""

    repeats: int
    truth: dict[int, float | None]
    checkpoints: list[Checkpoint]
    habits: Habits

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def simulate(
    population: Population,
    truth: Ints,
    labels: int,
    repeats: int,
    aim: Aim = Aim(),  # noqa: B008 (frozen)
    seed: int = 0,
    progress: Progress = silent,
    habits: Habits = CAREFUL,
    blind_share: float = 0.2,
    rechecking: bool = True,
) -> Simulation:
    """Audit `repeats` times with `labels` labels in all, and compare with the truth as it goes.

    The open re-checks are answered before each comparison, as they would be under a budget.
    """
    if not len(truth) or (truth == NONE).any():
        raise InputError(
            "A simulation needs a final label on every response. Label the rest first."
        )
    if labels < 1 or repeats < 1:
        raise InputError("A simulation needs at least one label and one repeat.")
    from auditor.stats.prediction.features import Features

    exact = aims.aimed(population, correct_labels(population, Evidence(truth, [], {}, set())), aim)
    target = np.array([estimate.value for estimate in exact.values()], float)
    stops = np.unique(np.ceil(np.linspace(0, min(labels, len(truth)), _CHECKPOINTS + 1)[1:]))
    outcomes = np.empty((len(stops), repeats, len(exact), 4))
    features, reviews = Features(population), np.zeros(len(stops))
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        planner, slipping = (
            Planner(population, rng, features),
            np.random.default_rng([seed, repeat, 1]),
        )
        replay = RecheckedReplay(population, truth, aim, planner, habits, slipping, blind_share)
        replay.rechecking = rechecking
        for at, stop in enumerate(stops):
            progress("Simulating audits", repeat, repeats)
            while len(replay.served) < stop and replay.step():
                pass
            replay.finish_rechecks()
            reviews[at] += replay.reviews
            estimates = aims.aimed(population, correct_labels(population, replay.evidence), aim)
            outcomes[at, repeat, :, :3] = [(it.value, it.low, it.high) for it in estimates.values()]
        outcomes[:, repeat, :, 3] = random_sample(population, truth, aim, stops.tolist(), rng)
    progress("Simulating audits", repeats, repeats)
    errors = outcomes - target[:, None]
    checkpoints = [
        Checkpoint(
            int(stop),
            performance(errors[at]),
            {group: performance(errors[at, :, column]) for column, group in enumerate(exact)},
            float(reviews[at] / repeats),
        )
        for at, stop in enumerate(stops)
    ]
    return Simulation(
        repeats, {group: it.value for group, it in exact.items()}, checkpoints, habits
    )


def random_sample(
    population: Population, truth: Ints, aim: Aim, stops: Sequence[float], rng: np.random.Generator
) -> Floats:
    """Each model's plain aimed metric [stops, models] on an equal share of random labels."""
    models = members(population)
    values = np.full((len(stops), len(models)), np.nan)
    turn = np.concatenate([np.arange(len(rows)) for rows in models.values()])
    owner = np.repeat(np.arange(len(models)), [len(rows) for rows in models.values()])
    owner = owner[np.argsort(turn, kind="stable")]
    for column, rows in enumerate(models.values()):
        shuffled, metric = rng.permutation(rows), aims.metric_of(population, rows, aim)
        for at, stop in enumerate(stops):
            sample = shuffled[: (owner[: int(stop)] == column).sum()]
            labels = one_hot(truth[sample], len(population.event))
            values[at, column] = plain_figure(population, sample, *metric, labels)
    return values


def performance(errors: Floats) -> Performance:
    """Summarise rows of (value, low, high, a random sample's value), each less the truth."""
    value, low, high, random = errors.reshape(-1, 4).T
    given, random = ~np.isnan(value), random[~np.isnan(random)]
    baseline = float(np.sqrt(np.mean(random**2))) if len(random) else None
    if not given.any():
        return Performance(None, None, None, None, baseline)
    value, low, high = value[given], low[given], high[given]
    return Performance(
        error=float(np.sqrt(np.mean(value**2))),
        bias=float(value.mean()),
        coverage=float(np.mean((low <= 1e-9) & (high >= -1e-9))),
        half_width=float(np.mean(high - low) / 2),
        random_error=baseline,
    )
