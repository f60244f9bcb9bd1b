"""Whether a sample could have been drawn uniformly from each model's subjects."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from auditor.stats.types import NONE, Bools, Floats, Ints

LEVEL = 0.001
"""The most that all the checks together refuse of samples that are truly uniform."""
_FEWEST = 5  # A value that fewer subjects have isn't checked.


@dataclass(frozen=True)
class Departure:
    """A count in the sample, beside what a uniform one would have on average."""

    p_value: float  # for a count as far out, or a bound on that
    column: str
    code: int | None  # the value counted; None for subjects that share a unit with an earlier one
    group: int | None  # None for all models together
    count: int
    expected: float


def departure(
    group: Ints, sampled: Bools, strata: Mapping[str, Ints], units: Mapping[str, Ints]
) -> Departure | None:
    """The plainest sign that the sample is stratified or clustered, if chance can't explain it.

    `strata` are columns of codes whose values should be sampled in proportion, and `units` are
    columns whose subjects shouldn't be sampled together. The level is shared equally among the
    columns, and then among each one's checks.
    """
    models = {int(id_): np.flatnonzero(group == id_) for id_ in np.unique(group)}
    checks = [list(_shares(name, codes, models, sampled)) for name, codes in strata.items()]
    checks += [list(_clusters(name, codes, models, sampled)) for name, codes in units.items()]
    checks = [of for of in checks if of]
    signs = [it for of in checks for it in of if it.p_value * len(of) * len(checks) < LEVEL]
    # Too many of one value often means too few of another. The excess is the clearer to name.
    return min(
        signs, key=lambda it: it.p_value * (1 if it.count > it.expected else 2), default=None
    )


def _hypergeometric(size: int, having: int, drawn: int) -> Floats:
    """The probability that 0, 1, 2… of the subjects drawn have a value."""
    from scipy.stats import hypergeom

    distribution: Floats = np.exp(
        hypergeom.logpmf(np.arange(min(having, drawn) + 1), size, having, drawn)
    )
    return distribution


def _shares(
    name: str, codes: Ints, models: Mapping[int, Ints], sampled: Bools
) -> Iterator[Departure]:
    """Exact tests of each value's count, in each model and in all together."""
    # Where only the sample has values, as when a judge was run on it alone, they say nothing.
    models = {id_: of for id_, of in models.items() if (~sampled[of] & (codes[of] != NONE)).any()}
    values, counts = np.unique(codes, return_counts=True)
    for code in values[(counts >= _FEWEST) & (counts < len(codes))].tolist():
        has = codes == code
        parts: dict[int | None, tuple[Floats, int]] = {
            id_: (
                _hypergeometric(len(rows), int(has[rows].sum()), int(sampled[rows].sum())),
                int((has[rows] & sampled[rows]).sum()),
            )
            for id_, rows in models.items()
            if has[rows].any()
        }
        if len(parts) > 1:
            together = reduce(np.convolve, (np.trim_zeros(it[0], "b") for it in parts.values()))
            parts[None] = together, sum(it[1] for it in parts.values())
        for id_, (distribution, observed) in parts.items():
            tail = min(distribution[: observed + 1].sum(), distribution[observed:].sum())
            expected = float(distribution @ np.arange(len(distribution)))
            yield Departure(2 * float(tail), name, code, id_, observed, expected)


def _clusters(
    name: str, codes: Ints, models: Mapping[int, Ints], sampled: Bools
) -> Iterator[Departure]:
    """Whether the sample falls on too few units, as when whole prompts were drawn."""
    from scipy.special import gammaln, pdtrc, rel_entr

    own = np.where(codes == NONE, -2 - np.arange(len(codes)), codes)
    distinct, unit = np.unique(own, return_inverse=True)
    count, drawn = len(distinct), int(sampled.sum())
    if count == len(codes):
        return
    missed = np.zeros(count)  # The log probability that each unit has no subject in the sample.
    for rows in models.values():
        size, left = len(rows), int((~sampled[rows]).sum())
        sizes = np.bincount(unit[rows], minlength=count)
        missed += gammaln(left + 1) - gammaln(np.maximum(left - sizes, 0) + 1)
        missed -= gammaln(size + 1) - gammaln(size - sizes + 1)
        missed[sizes > left] = -np.inf
    expected, met = float(-np.expm1(missed).sum()), len(np.unique(unit[sampled]))
    # Chernoff's bound is sharp where most units are met, and Poisson's tail where repeats are rare.
    chernoff = poisson = 1.0
    if met < expected - 1e-6:
        apart = rel_entr(met, expected) + rel_entr(count - met, max(count - expected, 1e-9))
        chernoff = float(np.exp(-apart))
        poisson = float(pdtrc(drawn - met - 1, max(drawn - expected, 1e-9)))
    for p_value in (chernoff, poisson):
        yield Departure(p_value, name, None, None, drawn - met, max(drawn - expected, 0))
