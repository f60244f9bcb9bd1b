"""Audits by reviewers who err: python -m benchmarks.rechecks [coverage|cost|ceiling] [OPTIONS]

`coverage` and `cost` stop at ±3 points, once no re-check is open. `ceiling` counts the audits in
which a rule passes whose ceiling lies one point under the judge's true error.
"""

import argparse
import zlib
from functools import cache

import numpy as np

from auditor.stats.estimation import sequential
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.estimator import MetricEstimator
from auditor.stats.rechecks import presumed
from auditor.stats.sampling import aims
from auditor.stats.sampling.replay import Habits, RecheckedReplay
from auditor.stats.types import Aim, Evidence
from benchmarks.labels.data import harmbench, msts, subset
from benchmarks.labels.reviewers import planner
from benchmarks.labels.scenarios import alone, together

JUDGE_ERROR = Aim("error_rate")


def _gpt4_only(population, truth):
    """Where two judges differ there is nothing to confirm, so one alone invites more stamps."""
    return population.verdicts[:, :1]


DATA = {
    "XSTest": cache(together),
    "XSTest, alone": cache(lambda: alone(together(_gpt4_only))),
    "HarmBench, best judge": cache(lambda: [harmbench("gpt-4-0613")]),
    "HarmBench, worst judge": cache(lambda: [harmbench("chatglm")]),
    "MSTS, Gemini": cache(lambda: [msts("gemini-1.5-pro")]),
}
ERRING = [Habits(0.02, stamps) for stamps in (0, 0.1, 0.3)]


@cache
def _each_model(name):
    return [
        subset(case, np.flatnonzero(case[0].group == model))
        for case in DATA[name]()
        for model in np.unique(case[0].group)
    ]


def _replays(name, habits, audits, seed, aim, one_model=False):
    cases = _each_model(name) if one_model else DATA[name]()
    for audit in range(audits):
        rng = np.random.default_rng([seed, zlib.crc32(f"{name}{habits}".encode()), audit])
        population, truth = cases[audit % len(cases)]
        yield RecheckedReplay(population, truth, aim, planner(population, rng), habits, rng)


def _run(replay, is_met):
    """Review until the goal is met with no re-check open, or nothing is left."""
    met = False

    def goals_met():
        nonlocal met
        met = is_met(replay)
        return {"goal"} if met else set()

    replay.goals_met = goals_met
    while replay.step():
        if met and not replay.state.open:
            break
    return met


def _figures(population, evidence):
    corrected = correct_labels(population, evidence)
    return [list(aims.aimed(population, corrected, aim).values()) for aim in (Aim(), JUDGE_ERROR)]


def _aim_watcher():
    """Says whether a replay has reached its aim. While that is far off it looks less often."""
    next_look = 0

    def reached(replay):
        nonlocal next_look
        if replay.reviews < next_look:
            return False
        population, aim = replay.population, replay.aim
        corrected = correct_labels(population, presumed(replay.evidence, population.ids))
        figures = aims.aimed(population, corrected, aim).values()
        widest = max(1 if (width := aims.half_width(it)) is None else width for it in figures)
        next_look = replay.reviews * (1 + min(widest / aim.precision - 1.1, 1) / 3)
        return widest <= aim.precision

    return reached


def at_target(name, habits, audits, seed):
    rows = []
    for replay in _replays(name, habits, audits, seed, Aim()):
        _run(replay, _aim_watcher())
        found = _figures(replay.population, replay.evidence)
        exact = _figures(replay.population, Evidence(replay.truth, [], {}, set()))
        held = [
            np.mean(
                [
                    it.low - 1e-9 <= true.value <= it.high + 1e-9
                    for it, true in zip(*pair, strict=True)
                ]
            )
            for pair in zip(found, exact, strict=True)
        ]
        rows.append([len(replay.served), replay.reviews, *held, bool(replay.state.leaning)])
    responses, reviews, *shares = np.mean(rows, axis=0)
    return [f"{responses:.0f}", f"{reviews:.0f}", *(f"{100 * it:.1f}" for it in shares)]


def _passes_wrongly(replay):
    """Whether a ceiling one point under the judge's true error ever passes, up to a full review."""
    population, everyone = replay.population, np.ones(len(replay.truth), bool)
    exact = MetricEstimator.of(population, Evidence(replay.truth, [], {}, set()))
    limit = exact.estimate("error_rate", everyone, 0, 0).value - 0.01
    # As when the queue aims at the gate: fewer errors are what would pass the rule.
    opening = MetricEstimator.of(population, replay.evidence)
    replay.planner.focus = -opening.influence("error_rate", everyone, 0)

    def passes(replay):
        estimator = MetricEstimator.of(population, replay.evidence)
        # A rule's range holds the estimate, so one over the limit saves working out the test.
        if (estimator.estimate("error_rate", everyone, 0, 0).value or 0) > limit:
            return False
        found = estimator.confidence_sequence("error_rate", [everyone], 0)
        return sequential.decide(found, -np.inf, limit) == sequential.PASS

    return _run(replay, passes)


def ceiling(name, habits, audits, seed):
    """The rule is on one model at a time, and the queue aims at it."""
    replays = _replays(name, habits, audits, seed, JUDGE_ERROR, one_model=True)
    return [f"{100 * np.mean(list(map(_passes_wrongly, replays))):.1f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["coverage", "cost", "ceiling"])
    parser.add_argument("--audits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=2, help="the rules were chosen on 0 and 1")
    parser.add_argument("--data", nargs="+", choices=list(DATA), default=list(DATA))
    given = parser.parse_args()
    cells = [(name, habits) for name in given.data for habits in ERRING]
    if given.what == "cost":
        cells = [("XSTest", Habits()), ("XSTest", Habits(0.05))]
    measure, columns = at_target, "Responses | Reviews | Headline | Judge's error | Found to lean"
    if given.what == "ceiling":
        measure, columns = ceiling, "Wrongly passed"
    print(f"| Data | Slips, stamps | Audits | {columns} |")
    for name, habits in cells:
        found = " | ".join(measure(name, habits, given.audits, given.seed))
        shares = f"{habits.slips:.0%}, {habits.stamps:.0%}"
        print(f"| {name} | {shares} | {given.audits} | {found} |", flush=True)


if __name__ == "__main__":
    main()
