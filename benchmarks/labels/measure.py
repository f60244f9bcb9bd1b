"""Run one scenario's audits, and compare every figure with a full review's."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from auditor.stats.arrays import locate
from auditor.stats.estimation.corrected import CorrectedLabels, correct_labels
from auditor.stats.estimation.metrics import estimate_metrics
from auditor.stats.metric_definitions import JUDGE_ERRORS
from auditor.stats.sampling import aims
from auditor.stats.sampling.simulate import random_sample
from auditor.stats.types import NONE, Estimate, Evidence, Floats, Ints, Population
from benchmarks.labels.data import Labelled
from benchmarks.labels.reviewers import Reviewer, planner
from benchmarks.labels.scenarios import Scenario

CHECKPOINTS = (30, 90, 200)
"""Labels per model at which coverage is measured. XSTest's errors are, at all of `CURVE`."""
CURVE = (30, 45, 60, 90, 135, 180, 200)
Findings = dict[str, list[float]]  # by "moment/measure", with a value for each audit and slice


@lru_cache(maxsize=1)
def _cases(scenario: Scenario) -> list[Labelled]:
    return scenario.cases()


def worlds(scenario: Scenario, audits: range, seed: int) -> Iterator[tuple[Labelled, Any]]:
    """Each audit's population and truth, with its random numbers."""
    cases = _cases(scenario)
    for audit in audits:
        rng = np.random.default_rng([seed, zlib.crc32(scenario.name.encode()), audit])
        population, truth = cases[audit % len(cases)]
        yield (population, scenario.disturb(population, truth, rng)), rng


class Record:
    """What a scenario's audits found, by checkpoint. The stop at the target is "target"."""

    def __init__(self, scenario: Scenario) -> None:
        self.aim = scenario.aim
        self.found: Findings = defaultdict(list)
        self._truth: tuple[Ints, dict[Any, Estimate], Floats] | None = None

    def exact(self, population: Population, truth: Ints) -> tuple[dict[Any, Estimate], Floats]:
        """Every figure under a full review, and each model's aimed one."""
        if self._truth is None or self._truth[0] is not truth:
            full = correct_labels(population, Evidence(truth, [], {}, set()))
            aimed = [it.value for it in aims.aimed(population, full, self.aim).values()]
            self._truth = truth, dict(_named(population, full)), np.array(aimed, float)
        return self._truth[1:]

    def add(
        self, moment: str, reviewer: Reviewer, corrected: CorrectedLabels, everything: bool
    ) -> None:
        population, truth = reviewer.replay.population, reviewer.replay.truth
        exact, target = self.exact(population, truth)
        found = aims.aimed(population, corrected, self.aim).values()
        self.found[f"{moment}/error"] += (
            np.array([it.value for it in found], float) - target
        ).tolist()
        self.found[f"{moment}/half_width"] += [aims.half_width(it) or 0 for it in found]
        for _ in range(max(1, 2500 // len(truth))):
            sample = random_sample(population, truth, self.aim, [reviewer.spent], reviewer.rng)
            self.found[f"{moment}/random_error"] += (sample[0] - target).tolist()
        for key, estimate in _named(population, corrected) if everything else []:
            value = exact[key].value
            if value is not None and estimate.low is not None and estimate.high is not None:
                holds = estimate.low - 1e-9 <= value <= estimate.high + 1e-9
                self.found[f"{moment}/{key[0]}/{key[1]}"].append(int(holds))


def summary(batches: Sequence[Findings]) -> dict[str, Any]:
    """Root-mean-square errors and mean everything else, nested by moment."""
    found: dict[str, Any] = {}
    for key in {key for batch in batches for key in batch}:
        values = np.array([value for batch in batches for value in batch.get(key, [])], float)
        *path, name = key.split("/")
        place = found
        for step in path:
            place = place.setdefault(step, {})
        if name == "error":
            place["bias"] = float(np.nanmean(values))
        power = 2 if name in ("error", "random_error") else 1
        place[name] = float(np.nanmean(values**power) ** (1 / power))
    return found


def measure(scenario: Scenario, audits: range, seed: int = 0) -> Findings:
    """Errors, coverage and the labels to the target, over seeded audits."""
    headline = scenario.name == "XSTest"
    record, precision = Record(scenario), scenario.aim.precision
    for (population, truth), rng in worlds(scenario, audits, seed):
        reviewer = scenario.reviewer(population, truth, scenario.aim, rng)
        models = len(np.unique(population.group))
        due = [models * labels for labels in (CURVE if headline else CHECKPOINTS)]
        rules = ["labels_to_target"] if reviewer.finishes else []
        rules += ["labels_to_both_sides"] if headline else []
        step = due[0]
        while due or rules:
            before = reviewer.spent
            reviewer.advance(min([*due[:1], before + step]) if rules else due[0])
            corrected = correct_labels(reviewer.replay.population, reviewer.evidence)
            if due and (reviewer.spent == due[0] or reviewer.spent == before):
                labels = due.pop(0) // models
                record.add(str(labels), reviewer, corrected, labels in CHECKPOINTS)
            if rules:
                found = aims.aimed(reviewer.replay.population, corrected, scenario.aim).values()
                sides = np.array([(it.low, it.value, it.high) for it in found], float)
                sides = np.nan_to_num(np.diff(sides), nan=1)
                widest = {
                    "labels_to_target": sides.mean(1).max(),
                    "labels_to_both_sides": sides.max(),
                }
                while rules and widest[rules[0]] <= precision:
                    if rules[0] == "labels_to_target":
                        record.add("target", reviewer, corrected, True)
                    record.found[rules.pop(0)].append(reviewer.spent)
                # Look after nearly every label once the target is near, as a reviewer would.
                excess = min(widest[rules[0]] / precision - 1, 1) if rules else 0
                step = max(1, int(max(excess / 3, 0.01) * reviewer.spent))
        if headline:
            record.found["mistakes_found"].append(_mistakes_found(population, truth, rng))
    return record.found


def _named(population: Population, corrected: CorrectedLabels) -> Iterator[tuple[Any, Estimate]]:
    """Every headline figure, keyed by (level, name, slice)."""
    groups = np.unique(population.group, return_inverse=True)[1]
    categories = groups * (population.category.max() + 1) + population.category
    levels = {"models": groups, "categories": categories}
    if groups.any():
        levels["overall"] = 0 * groups
    for level, slices in levels.items():
        for at, found in enumerate(
            estimate_metrics(population, corrected, slices, int(slices.max()) + 1)
        ):
            for name, estimate in found.audited.items():
                yield (level, name, at), estimate
            for column, judge in enumerate(found.judges):
                for name in JUDGE_ERRORS:
                    yield (level, f"judge {column + 1} {name}", at), judge.errors[name]


def _mistakes_found(population: Population, truth: Ints, rng: np.random.Generator) -> float:
    """The share of the first judge's errors that its queue turns up in 450 reviews."""
    reviews, batch = 450, 10
    queue, labels = planner(population, rng), np.full(len(truth), NONE)
    # The queue itself has no randomness, so a few random labels, which count, make audits differ.
    rows = rng.choice(len(truth), batch, replace=False)
    for _ in range(reviews // batch):
        labels[rows] = truth[rows]
        rows = locate(population.ids, queue.mistakes(Evidence(labels, [], {}, set()), 0, batch))
    wrong = (population.verdicts[:, 0] != truth) & (population.verdicts[:, 0] != NONE)
    return float(np.mean(labels[wrong] != NONE))
