"""How often the interval on a difference between two models holds the truth.

Run `python -m benchmarks.compare [--audits N]`. It prints a Markdown table.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from auditor.stats.estimation.corrected import CorrectedLabels, correct_labels
from auditor.stats.estimation.differences import difference, label_steps
from auditor.stats.estimation.metrics import estimate_metrics
from auditor.stats.estimation.products import pair_accuracy
from auditor.stats.sampling.replay import AHEAD, Replay
from auditor.stats.types import Aim, Estimate, Ints, Population
from benchmarks.gate import exact
from benchmarks.labels import scenarios
from benchmarks.labels.data import Labelled
from benchmarks.labels.reviewers import planner

SHARES = (0.07, 0.2, 0.5, 0.8, 0.95, 0.99)


def gaps(
    population: Population, corrected: CorrectedLabels, parts: Ints
) -> Iterator[tuple[str, Estimate]]:
    """Each figure's difference between every two models, in each part."""
    models = int(population.group.max()) + 1
    slices, count = parts * models + population.group, (int(parts.max()) + 1) * models
    unjudged = replace(population, verdicts=population.verdicts[:, :0])
    found = [it.audited for it in estimate_metrics(unjudged, corrected, slices, count)]
    steps = label_steps(population, corrected, slices, count)
    for at, (pairs, both) in enumerate(pair_accuracy(population, corrected, slices, count)):
        found[at]["pair_accuracy"], steps[at]["pair_accuracy"] = both, 1 / max(pairs, 1)
    for first in range(0, count, models):
        for a, b in combinations(range(first, first + models), 2):
            for name in found[a]:
                label_step = max(steps[a][name], steps[b][name])
                yield name, difference(found[a][name], found[b][name], label_step=label_step)


def audit(
    case: Labelled, rng: np.random.Generator, shares: Sequence[float] = SHARES
) -> Iterator[tuple[str, float, str, bool]]:
    """(overall or by category, share reviewed, figure, whether it held) for each difference."""
    population, truth = case
    replay, whole = Replay(*case, Aim(), planner(population, rng)), exact(*case).corrected
    splits = {"Overall": population.category * 0, "By category": population.category}
    true = {split: list(gaps(population, whole, parts)) for split, parts in splits.items()}
    for share in shares:
        while (spent := len(replay.served)) < share * len(truth):
            if len(replay.queue) < AHEAD:  # Larger batches than the queue's save most of the time.
                replay.queue += replay.draw(max(AHEAD, spent // 25))
            replay.serve(replay.queue.popleft())
        corrected = correct_labels(population, replay.evidence)
        for split, parts in splits.items():
            found = gaps(population, corrected, parts)
            for (name, it), (_, right) in zip(found, true[split], strict=True):
                if it.low is not None and it.high is not None and right.value is not None:
                    yield split, share, name, it.low - 1e-9 <= right.value <= it.high + 1e-9


def rows(audits: int) -> Iterator[str]:
    yield f"| Situation | Differences | {' | '.join(f'{share:.0%}' for share in SHARES)} |"
    yield "|---" * (len(SHARES) + 2) + "|"
    for name, judges, flipped in (
        ("XSTest", None, 0),
        ("Perfect judges, 3% flipped", scenarios.perfect, 0.03),
        ("Perfect judges, 10% flipped", scenarios.perfect, 0.1),
    ):
        ((population, truth),) = scenarios.together(judges)
        held: dict[tuple[str, float], dict[str, list[bool]]] = defaultdict(
            lambda: defaultdict(list)
        )
        for turn in range(audits):
            rng = np.random.default_rng([9, turn])
            case = population, scenarios.flip(flipped)(population, truth, rng)
            for split, share, figure, covered in audit(case, rng):
                held[split, share][figure].append(covered)
        for split in ("Overall", "By category"):
            worst = (min(map(np.mean, held[split, share].values())) for share in SHARES)
            yield f"| {name} | {split} | {' | '.join(f'{it:.0%}' for it in worst)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=40)
    for line in rows(parser.parse_args().audits):
        print(line, flush=True)


if __name__ == "__main__":
    main()
