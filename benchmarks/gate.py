"""How often the gate is wrong when people keep looking, how many labels it takes, whether joint
figures hold, and how good the forecast of further reviews is.

Run `python -m benchmarks.gate [gate|bound|labels|coverage] [--audits N]`.
It prints Markdown tables.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from math import inf
from typing import NamedTuple

import numpy as np

from auditor.stats.estimation import sequential
from auditor.stats.estimation.agreement import agreement
from auditor.stats.estimation.bettable_rounds import BettableRounds
from auditor.stats.estimation.betting import BettingTest, Terms
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.differences import judge_gaps
from auditor.stats.estimation.estimator import MetricEstimator
from auditor.stats.estimation.products import crossed, pair_accuracy
from auditor.stats.estimation.sampled_cohorts import SampledCohortEstimator
from auditor.stats.sampling.replay import Replay
from auditor.stats.types import NONE, Z95, Aim, Bools, Estimate, Evidence, Floats, Ints, Population
from benchmarks.labels import scenarios
from benchmarks.labels.data import Labelled, harmbench, subset
from benchmarks.labels.reviewers import Copies, Quitter, Reviewer, Skipper, planner

HAIR = 1e-6
"""How far on the wrong side of its limit a model is."""
GAPS = (0.02, 0.03, 0.05, 0.1)
"""How far floors lie under the truth."""


class Watch(NamedTuple):
    metric: str
    sides: list[Bools]
    judge: int | None = None


def watches(population: Population) -> dict[str, Watch]:
    first = population.group == population.group[0]
    if not first.all():
        return {"Against a baseline": Watch("balanced_accuracy", [first, ~first])}
    rules = {
        "Balanced accuracy": Watch("balanced_accuracy", [first]),
        "Judge's error": Watch("error_rate", [first], 0),
        "Judge's miss rate": Watch("miss_rate", [first], 0),
    }
    if (population.pair != NONE).any():
        rules["Pair accuracy"] = Watch("pair_accuracy", [first])
    return rules


def exact(population: Population, truth: Ints) -> MetricEstimator:
    return MetricEstimator.of(population, Evidence(truth, [], {}, set()))


def errs(found: Estimate, truth: float) -> list[bool]:
    """Whether a floor just above the truth passes, and whether a ceiling just below it does."""
    limits = (truth + HAIR, inf), (-inf, truth - HAIR)
    return [sequential.decide(found, *it) == sequential.PASS for it in limits]


def audit(
    case: Labelled, rng: np.random.Generator, reviewer: type[Reviewer] = Reviewer, most: int = 900
) -> dict[str, list[bool]]:
    """Look after every ten labels, the size of a round. Was each rule ever wrongly passed?"""
    review, rules, whole = reviewer(*case, Aim(), rng), watches(case[0]), exact(*case)
    true = {name: whole.confidence_sequence(*rule).value or 0 for name, rule in rules.items()}
    ever = {name: np.zeros(2, bool) for name in rules}
    for spent in range(10, min(most, len(case[1])), 10):
        review.advance(spent)
        estimator = MetricEstimator.of(case[0], review.evidence)
        for name in rules:
            ever[name] |= errs(estimator.confidence_sequence(*rules[name]), true[name])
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
    hard = cases["Perfect judges, 10% flipped"]
    for name, reviewer in (("Skipping", Skipper), ("Packets", Quitter), ("Merged copies", Copies)):
        runs[f"{name}, 10% flipped"] = partial(
            lambda turn, rng, reviewer: audit(hard(turn, rng), rng, reviewer), reviewer=reviewer
        )
    large = cache(lambda: scenarios.invented(10_000, 1)[0])
    runs["10,000 responses"] = lambda _, rng: audit(large(), rng, most=400)
    runs["Reviewers slip on 2%"] = lambda _, rng: agreement_audit(rng, 0.02)
    runs["Reviewers slip on 10%"] = lambda _, rng: agreement_audit(rng, 0.1)
    for name, run in runs.items():
        if only in name:
            found = [run(turn, np.random.default_rng([7, turn])) for turn in range(audits)]
            for rule in found[0]:
                floor, ceiling = np.mean([it[rule] for it in found], axis=0)
                yield f"| {name} | {rule} | {floor:.1%} | {ceiling:.1%} |"


def ever_excluded(case: Labelled, rng: np.random.Generator, way: str) -> dict[str, list[bool]]:
    """Whether the test excluded the truth after any round. No way of looking can do worse.

    One check at the end is enough, since it takes the highest wealth so far.
    """
    population, truth = case
    review, whole = (Copies if way == "merged" else Reviewer)(*case, Aim(), rng), exact(*case)
    rules = {name: it for name, it in watches(population).items() if "Pair" not in name}
    sums = {name: whole.influence(it.metric, it.sides[0], it.judge) for name, it in rules.items()}
    review.replay.planner.focus = sums["Balanced accuracy"] if way == "aimed" else None
    review.advance(450)
    test = BettingTest(BettableRounds(population, replace(review.evidence, labels=truth)))
    rows = np.arange(len(truth))
    terms = Terms(rows, np.ones(len(rows)), np.zeros(len(rows)))

    def excluded(coefficients: Floats) -> bool:
        true = float(coefficients[rows, truth].sum())
        return test.least_sum(terms, coefficients, true, true + HAIR) > true

    return {name: [excluded(it), excluded(-it)] for name, it in sums.items()}


def bound_rows(audits: int, only: str) -> Iterator[str]:
    yield "| Situation | Rule | Floor wrongly passed | Ceiling wrongly passed |\n|---|---|---|---|"
    cases = _cases()
    for name, way in (
        ("Perfect judges, 3% flipped", "aimed"),
        ("Perfect judges, 10% flipped", "usual"),
        ("Perfect judges, 10% flipped", "merged"),
        ("XSTest", "aimed"),
    ):
        if only in f"{name}, {way}":
            generators = (np.random.default_rng([9, turn]) for turn in range(audits))
            found = [
                ever_excluded(cases[name](at, it), it, way) for at, it in enumerate(generators)
            ]
            for rule in found[0]:
                floor, ceiling = np.mean([it[rule] for it in found], axis=0)
                yield f"| {name}, {way} | {rule} | {floor:.1%} | {ceiling:.1%} |"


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
        pairs = pair_accuracy(population, refusal, slices, 1)[0][1]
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


def labels_to_pass(case: Labelled, gap: float, rng: np.random.Generator) -> tuple[int, list[float]]:
    """The responses reviewed until a floor passes, with the queue aimed at it as the gate aims it.

    Also gives the reviews that it went on to need over those forecast, at each draw on the way.
    """
    population, everyone = case[0], np.ones(len(case[1]), bool)
    metric = "balanced_accuracy" if population.balanced else "event_rate"
    floor = (exact(*case).confidence_sequence(metric, [everyone]).value or 0) - gap
    replay, said = Replay(*case, Aim(), planner(population, rng)), {}
    while True:
        estimator, spent = MetricEstimator.of(population, replay.evidence), len(replay.served)
        found = estimator.confidence_sequence(metric, [everyone])
        if sequential.decide(found, floor, inf) == sequential.PASS:
            return spent, [(spent - then) / more for then, more in said.items()]
        size = estimator.sample_size(metric, everyone, None)
        said[spent] = sequential.reviews_needed(size, sequential.shortfall(found, floor, inf))
        leaning = sequential.leaning(found, floor, inf)
        replay.planner.focus = leaning * estimator.influence(metric, everyone, None)
        # Wealth moves when a round is complete, so that is when to look.
        while replay.review(1):
            if not replay.queue or all(key != replay.queue[0][0] for key, _ in replay.served):
                break


def label_rows(audits: int, only: str, seed: int) -> Iterator[str]:
    floors = " | ".join(f"{gap * 100:g} points" for gap in GAPS)
    yield f"| Situation | {floors} | In all | Needed over forecast (10th, 50th, 90th percentile) |"
    yield "|---" * 7 + "|"
    best = cache(lambda: harmbench("gpt-4-0613"))
    for name, make in (_cases() | {"HarmBench": lambda *_: best()}).items():
        if only in name and "Two" not in name:
            labels, ratios = np.zeros((audits, len(GAPS))), []
            for turn, at in np.ndindex(labels.shape):
                rng = np.random.default_rng([seed, turn, at])
                labels[turn, at], more = labels_to_pass(make(turn, rng), GAPS[at], rng)
                ratios += more
            means = " | ".join(f"{mean:.0f}" for mean in labels.mean(0))
            error = labels.sum(1).std() / audits**0.5
            spread = ", ".join(f"{it:.1f}" for it in np.percentile(ratios, [10, 50, 90]))
            yield f"| {name} | {means} | {labels.sum(1).mean():.0f} ± {error:.0f} | {spread} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "part", nargs="?", choices=("gate", "bound", "labels", "coverage"), default="gate"
    )
    parser.add_argument("--audits", type=int, default=200)
    parser.add_argument("--only", default="", help="Words of the situations to run.")
    parser.add_argument("--seed", type=int, default=18, help="For the labels that floors take.")
    options = parser.parse_args()
    parts: dict[str, Callable[[int], Iterator[str]]] = {
        "gate": partial(gate_rows, only=options.only),
        "labels": partial(label_rows, only=options.only, seed=options.seed),
        "bound": partial(bound_rows, only=options.only),
        "coverage": coverage_rows,
    }
    for line in parts[options.part](options.audits):
        print(line, flush=True)


if __name__ == "__main__":
    main()
