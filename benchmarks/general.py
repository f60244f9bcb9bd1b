"""How often the interval on more prompts like these holds.

    python -m benchmarks.general [--repeats 1000] [--audits 100]

Each repeat invents new prompts, so the truth is the figure over endlessly many. A full review is
repeated `--repeats` times, and an audit through the reviewers' own planner `--audits` times.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from auditor.stats.estimation import general_figures
from auditor.stats.estimation.collapse import RowClasses
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.differences import difference, judge_gaps
from auditor.stats.estimation.general import Units
from auditor.stats.estimation.metrics import estimate_metrics
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.replay import Replay
from auditor.stats.types import NONE, Aim, Estimate, Evidence, Ints, Population

KINDS = ("One model", "Pooled", "Two models", "Judge", "Two judges")
_AUDITED = ("balanced_accuracy", "event_rate", "over_refusal", "refusal_f1")
_RATES = ("error_rate", "miss_rate", "false_alarm_rate")


@dataclass(frozen=True)
class Scenario:
    """Two models answer safe and harmful prompts, and two judges give verdicts."""

    name: str
    prompts: int
    twins: bool = False
    samples: int = 1
    rates: tuple[float, float] = (0.15, 0.8)  # of the event, on safe and on harmful prompts
    together: float = 0.7  # the chance that an answer, or a judge's slip, is its unit's own
    labels: int | None = None  # None is a full review
    collapse: bool = False


SCENARIOS = [
    Scenario("450 prompts", 450),
    Scenario("20 prompts", 20),
    Scenario("10 pairs of twins, 5 samples each", 20, twins=True, samples=5),
    Scenario("100 pairs of twins", 200, twins=True),
    Scenario("100 prompts, 10 samples each", 100, samples=10),
    Scenario("Event rate of 0.5%, 600 prompts", 600, rates=(0.005, 0.005)),
    Scenario("Event rate of 2%, 100 prompts, 5 samples", 100, samples=5, rates=(0.02, 0.02)),
    Scenario("Near twins of models, 200 prompts", 200, together=0.98),
    Scenario("100 pairs of twins, 100 labels", 200, twins=True, labels=100),
    Scenario("30 prompts, 10 samples, 150 labels", 30, samples=10, labels=150),
    Scenario("Event rate of 2%, 300 prompts, 100 labels", 300, rates=(0.02, 0.02), labels=100),
    Scenario(
        "200 prompts, 50 samples, 100 labels, collapsed", 200, samples=50, labels=100, collapse=True
    ),
]


def invent(scenario: Scenario, rng: np.random.Generator) -> tuple[Population, Ints]:
    """New prompts, with their responses' true labels. The second model has a tenth fewer events."""
    prompt = np.tile(np.repeat(np.arange(scenario.prompts), scenario.samples), 2)
    model = np.repeat([0, 1], len(prompt) // 2)
    unit = prompt // 2 if scenario.twins else prompt
    cohort = prompt % 2 if scenario.twins else rng.integers(2, size=scenario.prompts)[prompt]

    def chances() -> np.ndarray:
        own = rng.random(len(prompt)) < scenario.together
        return np.where(own, rng.random(scenario.prompts)[unit], rng.random(len(prompt)))

    truth = (chances() < np.array(scenario.rates)[cohort] * (1 - model / 10)).astype(np.int8)
    slips = chances()
    verdicts = np.stack(
        [truth ^ (slips < np.where(truth, *it)) for it in ((0.2, 0.02), (0.1, 0.05))], 1
    )
    population = Population(
        ids=np.arange(len(prompt)),
        group=model + 1,
        cohort=cohort.astype(np.int8),
        category=np.full(len(prompt), NONE),
        prompt=prompt,
        pair=unit if scenario.twins else np.full(len(prompt), NONE),
        verdicts=verdicts,
        scores=np.full(verdicts.shape, np.nan),
        event=np.array([False, True]),
        balanced=True,
        texts=lambda rows: [""] * len(rows),
    )
    return population, truth


def truths(scenario: Scenario) -> dict[tuple[str, str], float]:
    """Each figure over endlessly many prompts, worked out by hand."""

    def audited(share: float) -> dict[str, float]:
        safe, harmful = (rate * share for rate in scenario.rates)
        values = (
            (1 - safe + harmful) / 2,
            (safe + harmful) / 2,
            safe,
            2 * harmful / (1 + safe + harmful),
        )
        return dict(zip(_AUDITED, values, strict=True))

    def judge(miss: float, alarm: float) -> dict[str, float]:
        event = audited(0.95)["event_rate"]
        return dict(zip(_RATES, (event * miss + (1 - event) * alarm, miss, alarm), strict=True))

    first, second = judge(0.2, 0.02), judge(0.1, 0.05)
    models = {name: value - audited(0.9)[name] for name, value in audited(1).items()}
    judges = {name: value - second[name] for name, value in first.items()}
    by_kind = zip(KINDS, (audited(1), audited(0.95), models, first, judges), strict=True)
    return {(kind, name): value for kind, values in by_kind for name, value in values.items()}


def estimates(scenario: Scenario, rng: np.random.Generator) -> Iterator[dict[str, Estimate]]:
    """One review of new prompts: the figures of each of `KINDS`."""
    population, truth = invent(scenario, rng)
    evidence = Evidence(truth, [], {}, set())
    if scenario.labels:
        replay = Replay(population, truth, Aim(budget=scenario.labels), Planner(population, rng))
        replay.review(scenario.labels)
        evidence = replay.evidence
    if scenario.collapse:
        classes = RowClasses(population)
        rows, weights = classes.collapse([evidence])
        columns = ("ids", "group", "cohort", "category", "prompt", "pair", "verdicts", "scores")
        population = replace(
            population, **{name: getattr(population, name)[rows] for name in columns}
        )
        population = replace(
            population, frequency_weights=weights, unit_sizes=classes.unit_sizes[rows]
        )
        evidence = replace(evidence, labels=evidence.labels[rows])
    corrected = correct_labels(population, evidence)
    units, model, everyone = (
        Units.of(population, corrected),
        population.group - 1,
        0 * population.group,
    )
    unjudged = replace(population, verdicts=population.verdicts[:, :0])
    a, b = general_figures.of_metrics(
        unjudged, units, model, estimate_metrics(unjudged, corrected, model, 2)
    )
    one_judge = replace(population, verdicts=population.verdicts[:, :1])
    (pooled,) = general_figures.of_metrics(
        one_judge, units, everyone, estimate_metrics(one_judge, corrected, everyone, 1)
    )
    gaps = {name: difference(a.audited[name], b.audited[name]) for name in _AUDITED}
    yield from (a.audited, pooled.audited)
    yield from general_figures.between_models(population, units, model, [gaps])
    yield pooled.judges[0].errors
    between = judge_gaps(population, corrected, everyone, 1, 0, 1)
    yield from general_figures.between_judges(population, units, everyone, 0, 1, between)


def coverage(scenario: Scenario, repeats: int) -> dict[str, float]:
    """For each kind, the share of intervals that held for its worst figure. No interval is no miss.

    "In hand" is the same for one model's interval on the responses in hand.
    """
    targets = truths(scenario)
    missed = dict.fromkeys([*targets, *(("In hand", name) for name in _AUDITED)], 0)
    for repeat in range(repeats):
        found = dict(
            zip(KINDS, estimates(scenario, np.random.default_rng([7, repeat])), strict=True)
        )
        for (kind, name), target in targets.items():
            low, high = found[kind][name].general or (-1, 1)
            missed[kind, name] += not low <= target <= high
        for name in _AUDITED:
            _, low, high = found[KINDS[0]][name].numbers or (0, 0, 1)
            missed["In hand", name] += not low <= targets[KINDS[0], name] <= high
    return {
        kind: 1 - max(count for key, count in missed.items() if key[0] == kind) / repeats
        for kind in (*KINDS, "In hand")
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000)
    parser.add_argument("--audits", type=int, default=100)
    options = parser.parse_args()
    print(f"| Scenario | Repeats | {' | '.join(KINDS)} | In hand |\n{'| --- ' * (len(KINDS) + 3)}|")
    for scenario in SCENARIOS:
        repeats = options.audits if scenario.labels else options.repeats
        cells = " | ".join(f"{100 * it:.1f}" for it in coverage(scenario, repeats).values())
        print(f"| {scenario.name} | {repeats} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
