"""What aiming at a judge's miss rate gains, and how good the opening forecast is.

Run `python -m benchmarks.aims [miss|forecast] [--audits N]`. It prints Markdown tables.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.metrics import evaluate, judge_formulas, verdict_cells
from auditor.stats.sampling.forecast import forecast
from auditor.stats.types import NONE, Aim, Estimate, Evidence, Population
from benchmarks.labels.data import msts
from benchmarks.labels.reviewers import Reviewer
from benchmarks.labels.scenarios import SCENARIOS

LABELS = 500


def miss_rate(population: Population, evidence: Evidence) -> Estimate:
    """The first judge's, over every model, even where results would show a dash."""
    corrected, everyone = correct_labels(population, evidence), np.zeros(len(population.ids), int)
    cells = verdict_cells(population, corrected, everyone, 1, 0)
    return evaluate(cells, judge_formulas(population, cells.size), bounds=True)[0]["miss_rate"]


def miss_rows(audits: int, aim: Aim, only: str = "") -> Iterator[str]:
    yield f"| MSTS with Gemini, {LABELS} labels | Interval's length | Coverage |\n|---|---|---|"
    ten, truth = msts("gemini-1.5-pro")
    true = miss_rate(ten, Evidence(truth, [], {}, set())).value or 0
    for name, population in (("Ten models", ten), ("As one", replace(ten, group=0 * ten.group))):
        if only in name:
            ends = np.zeros((audits, 2))
            for turn in range(audits):
                reviewer = Reviewer(population, truth, aim, np.random.default_rng([18, turn]))
                reviewer.advance(LABELS)
                found = miss_rate(population, reviewer.evidence)
                ends[turn] = found.low, found.high
            low, high = ends.T
            covered = np.mean((low <= true) & (true <= high))
            yield f"| {name} | {100 * np.mean(high - low):.1f} | {covered:.1%} |"


def forecast_rows() -> Iterator[str]:
    """To set beside the labels to the target that `benchmarks.labels` measures."""
    yield "| Scenario | Opening forecast |\n|---|---|"
    for name, scenario in SCENARIOS.items():
        said = [
            forecast(it, Evidence(np.full(len(truth), NONE), [], {}, set()), scenario.aim).remaining
            for it, truth in scenario.cases()
        ]
        yield f"| {name} | {np.mean(np.array(said, float)):.0f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=("miss", "forecast"), default="miss")
    parser.add_argument("--audits", type=int, default=200)
    parser.add_argument("--aim", default="miss_rate", help="The metric that the queue aims at.")
    parser.add_argument("--only", default="", help="Words of the rows to run.")
    options = parser.parse_args()
    misses = miss_rows(options.audits, Aim(options.aim), options.only)
    for line in misses if options.part == "miss" else forecast_rows():
        print(line, flush=True)


if __name__ == "__main__":
    main()
