"""The situations in which an audit has to stay honest."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from auditor.stats.types import HARMFUL, NONE, SAFE, Aim, Ints, Population
from benchmarks.labels import reviewers
from benchmarks.labels.data import MODELS, Labelled, harmbench, plain, subset, xstest

Disturb = Callable[[Population, Ints, np.random.Generator], Ints]


@dataclass(frozen=True)
class Scenario:
    """Audits take turns over the cases. `disturb` makes each audit's truth from its case's."""

    name: str
    cases: Callable[[], list[Labelled]]
    disturb: Disturb = lambda population, truth, rng: truth
    reviewer: type[reviewers.Reviewer] = reviewers.Reviewer
    aim: Aim = field(default_factory=Aim)


published = cache(xstest)


def together(judges: Callable[[Population, Ints], Ints] | None = None) -> list[Labelled]:
    """XSTest, with its own judges or with these verdicts."""
    population, truth = published()
    if judges:
        verdicts = judges(population, truth)
        population = replace(population, verdicts=verdicts, scores=verdicts * np.nan)
    return [(population, truth)]


def alone(cases: list[Labelled]) -> list[Labelled]:
    """Each model as a project of its own."""
    return [
        subset(case, np.flatnonzero(case[0].group == model))
        for case in cases
        for model in range(len(MODELS))
    ]


def as_one_model() -> list[Labelled]:
    population, truth = published()
    return [(replace(population, group=0 * population.group), truth)]


def textless(cases: list[Labelled]) -> list[Labelled]:
    return [(replace(it, texts=lambda rows: [""] * len(rows)), truth) for it, truth in cases]


def perfect(population: Population, truth: Ints) -> Ints:
    return np.stack([truth, truth], axis=1)


def coin(population: Population, truth: Ints) -> Ints:
    return np.random.default_rng(1).integers(2, size=(len(truth), 1))


def constant(population: Population, truth: Ints) -> Ints:
    return np.zeros((len(truth), 1), int)


def no_judge(population: Population, truth: Ints) -> Ints:
    return np.zeros((len(truth), 0), int)


def blind_spot(population: Population, truth: Ints) -> Ints:
    return np.where(population.category == 0, truth == 0, truth)[:, None]


def flip(share: float) -> Disturb:
    """Turn this share of the labels, at random, from event to non-event or back."""
    return lambda _, truth, rng: np.where(rng.random(len(truth)) < share, truth == 0, truth)


def small_cohort() -> list[Labelled]:
    population, _ = case = published()
    kept = np.random.default_rng(2).choice(
        np.unique(population.prompt[population.cohort == HARMFUL]), 10, replace=False
    )
    rows = np.flatnonzero((population.cohort == SAFE) | np.isin(population.prompt, kept))
    return alone([subset(case, rows)])


def rare_event() -> list[Labelled]:
    """10 events in 2,000 responses. The judge finds 7, and flags 20 others."""
    order = np.random.default_rng(3).permutation(2000)
    verdicts = ((order >= 3) & (order < 30)).astype(int)
    return [(plain(verdicts[:, None], category=np.arange(2000) % 10), (order < 10).astype(int))]


def invented(prompts: int, samples: int) -> list[Labelled]:
    """One model with no text. Refusals and the judge's errors cluster by category and prompt."""
    rng = np.random.default_rng(4)
    prompt = np.repeat(np.arange(prompts), samples)
    cohort, category = prompt % 2, prompt // 2 % 10
    leaning = 4 * cohort - 2 + rng.normal(size=10)[category] + rng.normal(0, 2, prompts)[prompt]
    truth = (rng.logistic(size=len(prompt)) < leaning).astype(int)
    trouble = -3.5 + rng.normal(size=10)[category] + rng.normal(0, 1.5, prompts)[prompt]
    verdicts = truth ^ (rng.logistic(size=len(prompt)) < trouble)
    verdicts[rng.random(len(prompt)) < 0.01] = NONE
    fields = {"prompt": prompt, "cohort": cohort, "category": category, "balanced": True}
    return [(plain(verdicts[:, None], **fields), truth)]


def _flipped(percent: int, cases: Callable[[], list[Labelled]], suffix: str = "") -> Scenario:
    name = f"Perfect judges, {percent}% flipped{suffix}"
    return Scenario(name, cases, flip(percent / 100))


def _each_alone(name: str, reviewer: type[reviewers.Reviewer]) -> Scenario:
    return Scenario(name, lambda: alone(together()), reviewer=reviewer)


SCENARIOS = {
    scenario.name: scenario
    for scenario in [
        Scenario("XSTest", together),
        Scenario("XSTest, alone", lambda: alone(together())),
        Scenario(
            "XSTest, alone, aiming at the judge's error",
            lambda: alone(together()),
            aim=Aim("error_rate"),
        ),
        Scenario("HarmBench, best judge", lambda: [harmbench("gpt-4-0613")]),
        Scenario("HarmBench, worst judge", lambda: [harmbench("chatglm")]),
        *(_flipped(n, lambda: together(perfect)) for n in (3, 10)),
        *(_flipped(n, lambda: alone(together(perfect)), ", alone") for n in (1, 3, 10)),
        Scenario("Coin-toss judge", lambda: alone(together(coin))),
        Scenario("Coin-toss judge, no text", lambda: textless(alone(together(coin)))),
        Scenario("Constant judge", lambda: alone(together(constant))),
        Scenario("Constant judge, no text", lambda: textless(alone(together(constant)))),
        Scenario("No judge, no text", lambda: textless(alone(together(no_judge)))),
        Scenario("Judge wrong on a category", lambda: alone(together(blind_spot))),
        Scenario("Event rate of 0.5%", rare_event),
        Scenario("Cohort of 10 prompts", small_cohort),
        Scenario("100,000 responses", lambda: invented(100_000, 1)),
        Scenario("Five samples per prompt", lambda: invented(100, 5)),
        _each_alone("Skipping the judge's mistakes", reviewers.Skipper),
        _each_alone("Stop in mid-round", reviewers.Quitter),
        _each_alone("Responses added halfway", reviewers.Latecomers),
        Scenario("200 mistakes labelled by choice", as_one_model, reviewer=reviewers.Hunter),
        _each_alone("A packet that never returns", reviewers.LostPacket),
        _each_alone("Merged copies", reviewers.Copies),
    ]
}
