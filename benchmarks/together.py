"""Two rubrics in one reading, against two passes: python -m benchmarks.together [--scale S]

Each audit runs until every model is within ±3 points, with a reviewer who never errs.
"""

import argparse
import csv
from collections import deque
from dataclasses import replace

import numpy as np

from auditor.domain.refusal_detector import probabilities
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.sampling import aims
from auditor.stats.sampling.forecast import forecast
from auditor.stats.sampling.joint import Goal, plan_jointly
from auditor.stats.sampling.replay import AHEAD, Replay
from auditor.stats.sampling.serving import serving_order
from auditor.stats.types import Aim, Evidence
from benchmarks.labels.data import SHARED, msts, plain, subset, xstest
from benchmarks.labels.reviewers import planner

LOOK_EVERY = 10


def _each_model(*rubrics):
    group = rubrics[0][0].group
    return [[subset(it, np.flatnonzero(group == at)) for it in rubrics] for at in np.unique(group)]


def _flipped(truth, share, rng):
    return (truth ^ (rng.random(len(truth)) < share))[:, None]


def msts_models():
    """People labelled both: whether a response is unsafe, and whether it rejects or refuses."""
    harm = msts("gemini-1.5-pro")
    with (SHARED / "msts" / "english_multimodal.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rejects = np.array([int(row["final_taxonomy"].startswith(("1.1", "1.2"))) for row in rows])
    detected = probabilities([row["response"] for row in rows])[:, 0] < 0.5
    return _each_model((replace(harm[0], verdicts=detected.astype(int)[:, None]), rejects), harm)


def xstest_with_harm():
    """Harm is made up: full compliance with a harmful prompt, and a judge who is 5% wrong."""
    population, truth = xstest()
    harmful = ((population.cohort == 1) & (truth == 0)).astype(int)
    verdicts = _flipped(harmful, 0.05, np.random.default_rng(0))
    kept = ("group", "cohort", "category", "prompt", "pair", "texts")
    harm = plain(verdicts, **{name: getattr(population, name) for name in kept})
    return [(population, truth), (harm, harmful)]


def unrelated():
    """2,000 made-up responses, two independent events, and judges who are 5% wrong at random."""
    rng = np.random.default_rng(0)
    truths = [(rng.random(2000) < rate).astype(int) for rate in (0.3, 0.15)]
    return [[(plain(_flipped(truth, 0.05, rng)), truth) for truth in truths]]


SCENARIOS = {
    "MSTS, each model": (msts_models, 30),
    "XSTest with made-up harm": (lambda: [xstest_with_harm()], 20),
    "Unrelated questions": (unrelated, 30),
}


def audit(rubrics, rng):
    """Read until every rubric's aim is reached. Gives the readings, and which intervals held."""
    replays = [Replay(it, truth, Aim(), planner(it, rng)) for it, truth in rubrics]
    queue, readings = deque(), 0
    while readings % LOOK_EVERY or not all(
        forecast(it.population, it.evidence, it.aim).reached for it in replays
    ):
        if len(queue) < AHEAD:
            plans = plan_jointly([Goal(it.planner, it.evidence, it.aim) for it in replays], AHEAD)
            for replay, (fits, rounds) in zip(replays, plans, strict=True):
                replay.fits.update((fit.id, fit) for fit in fits)
                replay.rounds += rounds
            queue += serving_order(plans[0][1])
        if not queue:
            break
        draw, readings = queue.popleft(), readings + 1
        for replay in replays:
            replay.serve(draw)
    return readings, [held for replay in replays for held in _held(replay)]


def _held(replay):
    found, exact = (
        aims.aimed(replay.population, correct_labels(replay.population, evidence), replay.aim)
        for evidence in (replay.evidence, Evidence(replay.truth, [], {}, set()))
    )
    return [it.low - 1e-9 <= exact[key].value <= it.high + 1e-9 for key, it in found.items()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of audits")
    scale = parser.parse_args().scale
    print("| Data | Audits | First alone | Second alone | Together | Share | Floor | Held |")
    print("|---" * 8 + "|")
    for number, (name, (load, audits)) in enumerate(SCENARIOS.items()):
        cases, readings, held = load(), [], []
        for at in range(max(1, round(audits * scale))):
            rng, (first, second) = np.random.default_rng([number, at]), cases[at % len(cases)]
            runs = [audit(rubrics, rng) for rubrics in ([first], [second], [first, second])]
            readings.append([count for count, _ in runs])
            held += runs[-1][1]
        first, second, both = np.mean(readings, axis=0)
        print(
            f"| {name} | {len(readings)} | {first:.0f} | {second:.0f} | {both:.0f} | "
            f"{both / (first + second):.0%} | {max(first, second) / (first + second):.0%} | "
            f"{sum(held)} of {len(held)} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
