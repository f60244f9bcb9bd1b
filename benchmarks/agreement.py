"""Coverage and speed of agreement: python benchmarks/agreement.py [REPEATS] [AUDITS]"""

import sys
import time
from dataclasses import dataclass

import numpy as np

from auditor.stats.estimation.agreement import agreement
from auditor.stats.estimation.agreement_weights import Second, weights
from auditor.stats.prediction.features import Features
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.replay import Replay
from auditor.stats.types import NONE, Aim, Estimate, Population


@dataclass(frozen=True)
class Panel:
    """Reviewers who each give the true label, or with their own chance a random one."""

    shares: tuple[float, ...]
    slips: tuple[float, ...]
    missing: float = 0
    ordered: bool = False

    def rate(self, items, rng):
        labels, shape = len(self.shares), (items, len(self.slips))
        truth = rng.choice(labels, (items, 1), p=self.shares)
        given = np.where(rng.random(shape) < self.slips, rng.integers(labels, size=shape), truth)
        return np.where(rng.random(shape) < self.missing, NONE, given)

    def figures(self, ratings):
        return _figures(agreement(ratings, len(self.shares), self.ordered))


PANELS = {
    "Close agreement": Panel((0.48, 0.44, 0.08), (0.03, 0.03)),
    "Middling agreement": Panel((0.5, 0.5), (0.3, 0.3)),
    "Chance alone": Panel((0.4, 0.3, 0.3), (1, 1)),
    "A label on 3% of items": Panel((0.97, 0.03), (0.03, 0.03)),
    "A rare label, poor agreement": Panel((0.98, 0.02), (0.15, 0.15)),
    "One careless reviewer": Panel((0.8, 0.15, 0.05), (0.02, 0.5)),
    "Five reviewers, half missing": Panel((0.6, 0.3, 0.1), (0.05, 0.1, 0.1, 0.2, 0.3), 0.5),
    "Five ordered labels": Panel((0.4, 0.25, 0.2, 0.1, 0.05), (0.2, 0.2, 0.2), 0.2, True),
}


def coverage(panel, items, repeats):
    """For each figure, the share of its intervals that hold the value of a very large sample."""
    rng = np.random.default_rng(items)
    truth = [figure.value for figure in panel.figures(panel.rate(400_000, rng))]
    held = [
        [
            np.nan if figure.value is None else figure.low <= true <= figure.high
            for figure, true in zip(panel.figures(panel.rate(items, rng)), truth, strict=True)
        ]
        for _ in range(repeats)
    ]
    return np.nanmean(held, axis=0)


@dataclass(frozen=True)
class Audit:
    """A set with hard cases, on which three judges and two reviewers all slip more."""

    event: float  # the share of responses whose true label is the event
    hard: float  # the share of hard cases
    slips: tuple[float, float]  # a reviewer's chance of a wrong label on an easy and a hard case
    size: int = 2000
    reviews: int = 400
    second_share: float = 0.2
    done: float = 1  # how far the second reviewer has got, oldest first
    mistakes: int = 0  # labels from the queue of likely mistakes, halfway through

    def invent(self, rng):
        """A population, and what each of two reviewers would say of all of it."""
        size, number = self.size, np.arange(self.size)
        truth = rng.random((size, 1)) < self.event
        hard = rng.random((size, 1)) < self.hard
        said = truth ^ (rng.random((size, 2)) < np.where(hard, self.slips[1], self.slips[0]))
        verdicts = truth ^ (rng.random((size, 3)) < np.where(hard, 0.4, 0.005))
        population = Population(
            ids=number + 1,
            group=np.ones(size, np.int64),
            cohort=np.full(size, NONE, np.int8),
            category=np.full(size, NONE),
            prompt=number,
            pair=np.full(size, NONE),
            verdicts=verdicts.astype(np.int8),
            scores=np.full(verdicts.shape, np.nan),
            event=np.array([False, True]),
            balanced=False,
            texts=lambda rows: [""] * len(rows),
        )
        return population, said.astype(np.int8)

    def review(self, population, said, rng):
        """The first reviewer's work: the evidence, and the rows in the order of labelling."""
        planner = Planner(population, rng, Features(population))
        replay = Replay(population, said[:, 0].astype(int), Aim(), planner)
        rows = replay.review(self.reviews // 2)
        if self.mistakes:
            picked = [id_ - 1 for id_ in planner.mistakes(replay.evidence, 0, self.mistakes)]
            replay.labels[picked] = said[picked, 0]
            rows += picked
        rows += replay.review(self.reviews // 2)
        return replay.evidence, np.array(list(dict.fromkeys(rows)))

    def measure(self, population, said, evidence, rows, rng):
        """Agreement after one lot for second reviews: weighted, and as it stands."""
        second = np.full(self.size, Second.UNLABELLED)
        second[rows] = Second.PASSED_OVER
        picked = rows[rng.random(len(rows)) < self.second_share]
        second[picked] = Second.WAITING
        second[picked[: round(self.done * len(picked))]] = Second.GIVEN
        ratings = np.where(second[:, None] == Second.GIVEN, said, NONE)
        weighted = agreement(ratings, 2, weights=weights(population, evidence, second))
        return weighted, agreement(ratings, 2)


AUDITS = {
    "Even labels": Audit(0.5, 0.15, (0.005, 0.25)),
    "A 2% event": Audit(0.02, 0.01, (0.002, 0.25)),
    "A 2% event, slips that no judge foresees": Audit(0.02, 0, (0.005, 0)),
    "The same, all reviewed twice": Audit(0.02, 0, (0.005, 0), second_share=1),
    "Even labels, all reviewed twice": Audit(0.5, 0.15, (0.005, 0.25), second_share=1),
    "100 likely mistakes too": Audit(0.5, 0.15, (0.005, 0.25), mistakes=100),
    "Second reviewer a third of the way": Audit(
        0.5, 0.15, (0.005, 0.25), 600, second_share=0.5, done=1 / 3
    ),
    "10,000 responses, a 10% event": Audit(0.1, 0.05, (0.005, 0.25), 10_000),
}
LOTS = 5
"""Lots for second reviews in each audit, since the first reviews take most of the time."""


def _figures(found):
    pair = found.pairs.get((0, 1))
    kappa = pair.cohen_kappa if pair else Estimate.missing("They have no item in common.")
    return found.krippendorff_alpha, found.percent, found.fleiss_kappa, found.gwet_ac1, kappa


def through_the_queue(audit, audits):
    """Cells for the true alpha, then for the plain and the weighted figures."""
    truths, found = [], []
    for seed in range(audits):
        rng = np.random.default_rng([audit.size, seed])
        population, said = audit.invent(rng)
        evidence, rows = audit.review(population, said, rng)
        for _ in range(LOTS if audit.second_share < 1 else 1):
            truths.append([it.value for it in _figures(agreement(said, 2))])
            both = audit.measure(population, said, evidence, rows, rng)
            found.append([[(it.value, it.low, it.high) for it in _figures(of)] for of in both])
    truth = np.array(truths)
    cells = [f"{truth[:, 0].mean():.2f}"]
    for which in (1, 0):
        value, low, high = np.moveaxis(np.array(found, float)[:, which], -1, 0)
        held = np.where(np.isnan(value), np.nan, (low <= truth) & (truth <= high))
        cells += [f"{np.nanmean(value[:, 0]):.2f}", f"{np.nanmean(held, axis=0).min():.1%}"]
    return [*cells, f"{np.nanmean(high[:, 0] - low[:, 0]):.2f}"]


def main():
    audits = int(sys.argv[2]) if len(sys.argv) > 2 else 100
    print("| Audit | True alpha | Plain alpha | Coverage | Weighted alpha | Coverage | Length |")
    print("|---" * 7 + "|")
    for name, audit in AUDITS.items():
        print(f"| {name} | {' | '.join(through_the_queue(audit, audits))} |", flush=True)
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    sizes = (5, 15, 50, 450)
    print("\nLowest coverage among percent, alpha, Fleiss, AC1 and Cohen, by number of items\n")
    print(f"| Reviewers | {' | '.join(map(str, sizes))} |\n|---|{'---|' * len(sizes)}")
    for name, panel in PANELS.items():
        cells = (f"{coverage(panel, items, repeats).min():.1%}" for items in sizes)
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
    for name in ("Close agreement", "Five reviewers, half missing"):
        for items, calls in ((450, 200), (100_000, 5)):
            ratings = PANELS[name].rate(items, np.random.default_rng(0))
            start = time.process_time()
            for _ in range(calls):
                agreement(ratings, 3)
            print(f"{name}, {items} items: {(time.process_time() - start) / calls * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
