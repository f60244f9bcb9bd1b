"""The range of a metric over every answer or verdict that is missing.

A missing call is a subject whose label never comes, so it is bounded just as a skipped draw is.
These are worst-case bounds (Manski 1989). See docs/release.md, "What is missing".
"""

from dataclasses import dataclass, replace

import numpy as np

from auditor.stats.arrays import divide
from auditor.stats.estimation.betting import BettingTest
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.estimation.intervals import Cells, Confidence
from auditor.stats.estimation.metrics import Formula, evaluate, judge_formulas, verdict_cells
from auditor.stats.metric_definitions import METRICS
from auditor.stats.types import NONE, Estimate, Ints, Population


@dataclass(frozen=True)
class Missing:
    """The weight of the calls that have no response, by their prompt's cohort."""

    safe: float = 0
    harmful: float = 0
    neither: float = 0
    unknown: float = 0
    """Their prompts may be of either cohort."""
    pairs: float = 0
    """The pairs with no answer at all to one of their prompts."""
    part_of_pairs: float = 0
    """The share that is missing of each of the other pairs, added up."""

    @property
    def total(self) -> float:
        return self.safe + self.harmful + self.neither + self.unknown

    def by_cohort(self, metric: str) -> list[float]:
        """Safe, harmful and neither. One that may be either is allowed for in both."""
        if not METRICS[metric].cohorts:
            return [0, 0, self.total]
        return [self.safe + self.unknown, self.harmful + self.unknown, self.neither]


def judge_range(
    population: Population,
    corrected: CorrectedLabels,
    slices: Ints,
    judge: int,
    metric: str,
    calls: float,
    z: Confidence,
) -> Estimate:
    """A judge's error rate on one slice, from every missing verdict right to every one wrong.

    `calls` are missing responses, whose labels are as unknown as their verdicts.
    """
    width = len(population.event)
    if metric == "cohen_kappa":
        silent = (slices != NONE) & (population.verdicts[:, judge] == NONE)
        cells = verdict_cells(population, corrected, slices, 1, judge)
        verdicts = float(corrected.frequency_weights @ silent)
        return _kappa_range(population, cells, calls + verdicts, z)
    cells = Cells(corrected, slices, 1, population.verdicts[:, judge] % (width + 1), width + 1)
    cells.add_missing([0] * width + [calls])
    sizes = cells.size[:, :width] + cells.size[:, width:] / width  # Only their total matters.
    usual = judge_formulas(population, sizes)[metric]
    denominator = usual.common_denominator
    ends = {
        name: Formula(np.vstack([usual.numerator, silent]), denominator, usual.undefined)
        for name, silent in (("right", usual.numerator.min(0)), ("wrong", usual.numerator.max(0)))
    }
    right, wrong = evaluate(cells, ends, z, bounds=True)[0].values()
    return wrong if wrong.value is None else replace(wrong, low=right.low or 0.0)


def _kappa_range(population: Population, cells: Cells, missing: float, z: Confidence) -> Estimate:
    """Kappa is 1 − D·n/E, for D disagreements among n verdicts, of which chance would give E/n.

    m more verdicts add at most m to D, and at most 2nm + m² to E.
    """
    formula = judge_formulas(population, cells.size)["cohen_kappa"]
    if missing and isinstance(z, BettingTest):
        z = z.shared(2)  # Kappa's range, and that of E.
    kappa = evaluate(cells, {"kappa": formula}, z, bounds=True)[0]["kappa"]
    if kappa.low is None or kappa.high is None or not missing:
        return kappa
    given = float(cells.size.sum())
    whole = given + missing
    expected = float(cells.linear(formula.denominator[:, :, None], z).low[0, 0])
    growth = whole / given
    low = 1 - (1 - kappa.low) * growth - missing * whole / expected if expected > 0 else -1
    high = 1 - (1 - kappa.high) * growth * divide(expected, expected + whole**2 - given**2)
    return replace(kappa, low=max(low, -1.0), high=min(float(high), 1.0))


def pair_range(observed: Estimate, pairs: int, missing: Missing) -> Estimate:
    """Pair accuracy, given its estimate on the `pairs` that have an answer to both halves."""
    whole = pairs + missing.pairs
    if not whole:
        return observed
    low, high = observed.low or 0, observed.high or 0
    least = max(pairs * low - missing.part_of_pairs, 0) / whole
    most = min(pairs * high + missing.part_of_pairs + missing.pairs, whole) / whole
    return replace(observed, low=least, high=most)
