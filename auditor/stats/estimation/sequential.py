"""From a rule's range to its decision, and to the reviews that it still needs.

Ranges on the figures come from `betting.py`. Those on agreement are widened here.
"""

from dataclasses import dataclass, replace
from math import ceil, inf, log, sqrt

from auditor.stats.estimation.betting import RISK
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.types import NONE, Z95, Bools, Estimate

PASS, FAIL, UNDECIDED = "pass", "fail", "undecided"
_TIGHTEST = 12  # The boundary is narrowest at about ten times this many draws.
_ROUNDING = 1e-9
_SLOWNESS = 1.5  # A range narrows between the rate of a mean (2) and that of a count of none (1).
_FIRST_SAMPLE = 250  # Draws from a large model that settle a typical rule, before any is known.


@dataclass(frozen=True)
class SampleSize:
    """How far the subjects behind a metric have been reviewed."""

    drawn: int
    left: int
    labelled: int

    @classmethod
    def of(cls, corrected: CorrectedLabels, subjects: Bools) -> "SampleSize":
        unlabelled = subjects & (corrected.labels == NONE)
        left = unlabelled @ corrected.frequency_weights
        return cls(
            int(subjects[corrected.drawn].sum()), int(left), int((subjects ^ unlabelled).sum())
        )

    @property
    def information(self) -> float:
        """The sample size that gives the same variance with no finite-population correction."""
        return max(self.drawn, 1) * (self.drawn + self.left + 1) / (self.left + 1)


def boundary(information: float) -> float:
    """The margin, in standard errors, that holds at every sample size with probability 1 − `RISK`.

    This is the one-sided normal-mixture boundary (Howard, Ramdas, McAuliffe and Sekhon 2021),
    in closed form. It is never below 2.77.
    """
    ratio = information / _TIGHTEST
    return sqrt(2 * (1 + 1 / ratio) * log(1 + sqrt(1 + ratio) / (2 * RISK)))


def widened(estimate: Estimate, items: int, floor: float) -> Estimate:
    """A 95% interval for agreement, stretched to the boundary.

    Near perfect agreement a margin grows with the square of the boundary, not in proportion.
    """
    if not estimate.numbers:
        return estimate
    stretch, (value, low, high) = boundary(items) / Z95, estimate.numbers
    down, up = value - low, high - value
    low = value - min(down, up) * stretch - max(down - up, 0) * stretch**2
    high = value + min(down, up) * stretch + max(up - down, 0) * stretch**2
    return replace(estimate, low=min(max(low, floor), value), high=min(high, 1.0))


def decide(estimate: Estimate, least: float, most: float) -> str:
    """Whether the whole interval lies within the limits, or wholly outside them."""
    if estimate.low is None or estimate.high is None:
        return UNDECIDED
    if estimate.low >= least - _ROUNDING and estimate.high <= most + _ROUNDING:
        return PASS
    outside = estimate.high < least - _ROUNDING or estimate.low > most + _ROUNDING
    return FAIL if outside else UNDECIDED


def leaning(estimate: Estimate, least: float, most: float) -> int:
    """1 if a rule is likeliest to be settled by showing that its figure is high, or −1 if low."""
    if not estimate.numbers:
        return 1 if least > -inf else -1
    value, low, high = estimate.numbers
    # While the figure is only just outside its limits, the queue goes on trying for a pass.
    doubt = (high - low) / 8
    if not least - doubt <= value <= most + doubt:
        return 1 if value > most else -1
    return 1 if least - low >= high - most else -1


def shortfall(estimate: Estimate, least: float, most: float) -> float | None:
    """How many times narrower a margin must be to settle a rule, if the value stays put."""
    if not estimate.numbers:
        return None
    value, low, high = estimate.numbers
    # An end that is cut off at what the labels make possible understates the error on its side.
    widest = max(value - low, high - value)
    down, up = (value - low + widest) / 2, (high - value + widest) / 2
    if value < least:
        gaps = [(up, least - value)]
    elif value > most:
        gaps = [(down, value - most)]
    else:
        gaps = [(down, value - least), (up, most - value)]
    return max(1.0, *(margin / max(gap, _ROUNDING) for margin, gap in gaps))


def reviews_needed(sample_size: SampleSize, times: float | None) -> int:
    """Roughly how many more labels shrink a margin this many `times`. All of them always do."""
    if times is None or not sample_size.drawn:
        wanted = float(_FIRST_SAMPLE)
    else:
        wanted = sample_size.information * times**_SLOWNESS
    draws = 1 / (1 / wanted + 1 / max(sample_size.drawn + sample_size.left, 1))
    return min(max(ceil(draws) - sample_size.drawn, 1), sample_size.left)
