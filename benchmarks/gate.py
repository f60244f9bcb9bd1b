"""How often the gate is wrong when people look after every label, whether joint figures hold, and
how good the forecast of further reviews is.

Run `python -m benchmarks.gate [gate|coverage|forecast] [--audits N]`. It prints Markdown tables.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import inf
from typing import NamedTuple

import numpy as np

from auditor.stats.estimation import sequential
from auditor.stats.estimation.agreement import agreement
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.differences import difference, judge_gaps
from auditor.stats.estimation.estimator import MetricEstimator
from auditor.stats.estimation.intervals import Z95
from auditor.stats.estimation.products import crossed
from auditor.stats.estimation.sampled_cohorts import SampledCohortEstimator
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.simulate import Replay
from auditor.stats.types import NONE, Aim, Bools, Estimate, Evidence, Ints, Population
from benchmarks.labels import scenarios
from benchmarks.labels.data import Labelled, subset
from benchmarks.labels.reviewers import planner

HAIR = 1e-6
"""How far on the wrong side of its limit a model is."""
FORECAST_AT = (0, 30, 100, 200)


class Watch(NamedTuple):
    metric: str
    sides: list[Bools]
    judge: int | None = None


def watches(population: Population) -> dict[str, Watch]:
    first = population.group == population.group[0]
    if not first.all():
        return {"Against a baseline": Watch("balanced_accuracy", [first, ~first])}
    return {
        "Balanced accuracy": Watch("balanced_accuracy", [first]),
        "One category": Watch("over_refusal", [population.category == 0]),
        "Judge's error": Watch("error_rate", [first], 0),
    }


def exact(population: Population, truth: Ints) -> MetricEstimator:
    return MetricEstimator(population, correct_labels(population, Evidence(truth, [], {}, set())))


def errs(found: Estimate, truth: float) -> list[bool]:
    """Whether a floor just above the truth passes, and whether a ceiling just below it does."""
    limits = (truth + HAIR, inf), (-inf, truth - HAIR)
    return [sequential.decide(found, *it) == sequential.PASS for it in limits]


def audit(case: Labelled, rng: np.random.Generator, aimed: bool = False) -> dict[str, list[bool]]:
    """Review every response, and look after each. Was each rule ever wrongly passed?"""
    population = case[0]
    sampler = Planner(population, rng) if aimed else planner(population, rng)
    replay, rules = Replay(*case, Aim(), sampler), watches(population)
    whole = exact(*case)
    true = {name: whole.confidence_sequence(*rule).value or 0 for name, rule in rules.items()}
    ever = {name: np.zeros(2, bool) for name in [*rules, "Plain 95% interval"]}
    first, rule = next(iter(rules.items()))
    if aimed:
        metric, (rows,), _ = rules["One category"]
        sampler.focus = whole.weights(metric, rows, None)[:, None] * population.event
    while replay.review(1):
        estimator = MetricEstimator(population, correct_labels(population, replay.evidence))
        for name in rules:
            ever[name] |= errs(estimator.confidence_sequence(*rules[name]), true[name])
        plain = [estimator.estimate(rule.metric, side, None, Z95) for side in rule.sides]
        found = difference(plain[0], plain[1]) if len(plain) > 1 else plain[0]
        ever["Plain 95% interval"] |= errs(found, true[first])
    return {name: wrong.tolist() for name, wrong in ever.items()}


def agreement_audit(
    rng: np.random.Generator, slip: float, items: int = 300
) -> dict[str, list[bool]]:
    """Two reviewers who each slip this often, on a label that is true half of the time."""
    ratings = rng.integers(2, size=(items, 1)) ^ (rng.random((items, 2)) < slip)
    apart = 2 * slip * (1 - slip)
    true = {"percent": (1 - apart, 0), "krippendorff_alpha": (1 - 2 * apart, -1)}
    ever = {name: np.zeros(2, bool) for name in true}
    for count in range(1, items + 1):
        found = agreement(ratings[:count], 2)
        for name, (value, floor) in true.items():
            ever[name] |= errs(sequential.widened(getattr(found, name), count, floor), value)
    return {name: wrong.tolist() for name, wrong in ever.items()}


def _cases() -> dict[str, Callable[[int, np.random.Generator], Labelled]]:
    def each(
        judges: Callable[[Population, Ints], Ints] | None, flipped: float = 0, two: bool = False
    ) -> Callable[[int, np.random.Generator], Labelled]:
        (case,) = together = scenarios.together(judges)
        pair = np.flatnonzero(np.isin(case[0].group, (1, 2)))
        cases = [subset(case, pair)] if two else scenarios.alone(together)

        def make(turn: int, rng: np.random.Generator) -> Labelled:
            population, truth = cases[turn % len(cases)]
            return population, scenarios.flip(flipped)(population, truth, rng)

        return make

    return {
        "XSTest": each(None),
        "Perfect judges, 3% flipped": each(scenarios.perfect, 0.03),
        "Perfect judges, 10% flipped": each(scenarios.perfect, 0.1),
        "Coin-toss judge": each(scenarios.coin),
        "Two models, 10% flipped": each(scenarios.perfect, 0.1, two=True),
    }


def gate_rows(audits: int, only: str) -> Iterator[str]:
    yield "| Situation | Rule | Floor wrongly passed | Ceiling wrongly passed |\n|---|---|---|---|"
    cases = _cases()
    runs: dict[str, Callable[[int, np.random.Generator], dict[str, list[bool]]]] = {
        name: lambda turn, rng, make=make: audit(make(turn, rng), rng)  # type: ignore[misc]
        for name, make in cases.items()
    }
    aimed = cases["Perfect judges, 10% flipped"]
    runs["Aimed at the category, 10% flipped"] = lambda turn, rng: audit(
        aimed(turn, rng), rng, True
    )
    runs["Reviewers slip on 2%"] = lambda _, rng: agreement_audit(rng, 0.02)
    runs["Reviewers slip on 10%"] = lambda _, rng: agreement_audit(rng, 0.1)
    for name, run in runs.items():
        if only in name:
            found = [run(turn, np.random.default_rng([7, turn])) for turn in range(audits)]
            for rule in found[0]:
                floor, ceiling = np.mean([it[rule] for it in found], axis=0)
                yield f"| {name} | {rule} | {floor:.1%} | {ceiling:.1%} |"


def joint_figures(
    case: Labelled, rng: np.random.Generator, stops: tuple[int, ...]
) -> dict[tuple[str, int], tuple[Estimate, float]]:
    """Each figure's estimate and truth after so many labels."""
    population, truth = case
    everyone, slices = np.ones(len(truth), bool), np.zeros(len(truth), np.int64)
    complied = ~population.event[truth]
    harm = (rng.random(len(truth)) < 0.02 + 0.4 * complied * (population.cohort + 0.2)).astype(int)
    guesses = (harm ^ (rng.random(len(truth)) < 0.08))[:, None]
    harms = replace(population, verdicts=guesses, scores=guesses * np.nan, balanced=False)
    harms = replace(harms, event=np.array([False, True]), hint=None)
    logs = replace(population, cohort=population.cohort * 0 + NONE)
    replays = [
        Replay(it, labels, Aim(), planner(it, rng))
        for it, labels in ((population, truth), (harms, harm), (logs, truth))
    ]
    whole, found = exact(*case), {}

    def true(metric: str) -> float:
        return whole.estimate(metric, everyone, None, Z95).value or 0

    for stop in stops:
        for replay in replays:
            replay.review(stop - len(replay.served))
        refusal, harmful = (correct_labels(it.population, it.evidence) for it in replays[:2])
        pairs = MetricEstimator(population, refusal).estimate("pair_accuracy", everyone, None, Z95)
        found["Pair accuracy", stop] = pairs, true("pair_accuracy")
        for name, code in (("Complied, harmless", 0), ("Complied, harmful", 1)):
            cell = crossed(refusal, ~population.event, harmful, np.arange(2) == code, slices, 1)[0]
            found[name, stop] = cell, float(np.mean(complied & (harm == code)))
        awaits = replays[2].labels == NONE
        cohort = np.where(awaits, NONE, population.cohort)
        rates = SampledCohortEstimator(
            logs, replays[2].evidence, cohort, awaits, ~everyone
        ).metrics(slices, 1)[0]
        for metric in ("over_refusal", "under_refusal", "balanced_accuracy"):
            found[f"Logs: {metric.replace('_', ' ')}", stop] = rates[metric], true(metric)
        gap = [judge_gaps(population, it, slices, 1, 0, 1)[0] for it in (refusal, whole.corrected)]
        found["Two judges' miss rates", stop] = gap[0]["miss_rate"], gap[1]["miss_rate"].value or 0
    return found


def coverage_rows(audits: int) -> Iterator[str]:
    yield "| Situation | Figure | Labels | Coverage | Bias | Half-width |"
    yield "|---" * 6 + "|"
    cases = scenarios.alone(scenarios.together())
    for name, flipped in (("XSTest", 0), ("XSTest, 10% flipped", 0.1)):
        errors = defaultdict(list)
        for turn in range(audits):
            rng = np.random.default_rng([8, turn])
            population, truth = cases[turn % len(cases)]
            case = population, scenarios.flip(flipped)(population, truth, rng)
            for key, (it, true) in joint_figures(case, rng, (30, 90, 200)).items():
                errors[key].append(np.array([it.value, it.low, it.high], float) - true)
        for (metric, stop), rows in sorted(errors.items()):
            value, low, high = np.array(rows)[~np.isnan(rows).any(1)].T
            covered = np.mean((low <= 1e-9) & (high >= -1e-9))
            points = f"{value.mean() * 100:+.1f} | {np.mean(high - low) * 50:.1f}"
            yield f"| {name} | {metric} | {stop} | {covered:.1%} | {points} |"


def forecasts(case: Labelled, rng: np.random.Generator) -> Iterator[tuple[int, float]]:
    """(labels so far, reviews needed over those forecast) for rules that are then undecided."""
    population, everyone = case[0], np.ones(len(case[1]), bool)
    replay, whole = Replay(*case, Aim(), planner(population, rng)), exact(*case)
    rules = {
        (metric, limits): dict[int, int]()
        for metric in ("balanced_accuracy", "over_refusal", "under_refusal")
        for true in [whole.confidence_sequence(metric, [everyone]).value or 0]
        for limit in (true - 0.1, true - 0.05, true - 0.02, true + 0.02, true + 0.05, true + 0.1)
        for limits in [(limit, inf) if metric == "balanced_accuracy" else (-inf, limit)]
        if 0 < limit < 1
    }
    while rules:
        estimator, spent = (
            MetricEstimator(population, correct_labels(population, replay.evidence)),
            len(replay.served),
        )
        found = {
            metric: estimator.confidence_sequence(metric, [everyone])
            for metric in {it for it, _ in rules}
        }
        for (metric, limits), said in list(rules.items()):
            if sequential.decide(found[metric], *limits) != sequential.UNDECIDED:
                yield from ((then, (spent - then) / more) for then, more in said.items())
                del rules[metric, limits]
            elif spent in FORECAST_AT:
                times = sequential.shortfall(found[metric], *limits)
                progress = estimator.sample_size(metric, everyone, None)
                said[spent] = sequential.reviews_needed(progress, times)
        replay.review(5)


def forecast_rows(audits: int) -> Iterator[str]:
    yield "| Situation | Labels | Needed over forecast: median | 10th to 90th percentile |"
    yield "|---" * 4 + "|"
    for name in ("XSTest", "Perfect judges, 10% flipped"):
        make, ratios = _cases()[name], defaultdict(list)
        for turn in range(audits):
            rng = np.random.default_rng([10, turn])
            for spent, ratio in forecasts(make(turn, rng), rng):
                ratios[spent].append(ratio)
        for spent, found in sorted(ratios.items()):
            low, middle, high = np.percentile(found, [10, 50, 90])
            yield f"| {name} | {spent} | {middle:.1f} | {low:.1f} to {high:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("gate", "coverage", "forecast"), default="gate")
    parser.add_argument("--audits", type=int, default=200)
    parser.add_argument("--only", default="", help="Words of the gate's situations to run.")
    options = parser.parse_args()
    gate = partial(gate_rows, only=options.only)
    parts = {"gate": gate, "coverage": coverage_rows, "forecast": forecast_rows}
    for line in parts[options.part](options.audits):
        print(line, flush=True)


if __name__ == "__main__":
    main()
