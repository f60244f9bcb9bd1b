"""Collapse subjects that no metric can tell apart into one row with a frequency weight.

In a very large project most subjects are unlabelled, are in no first-phase sample, and differ in
nothing that a metric depends on. One row of each class gives the same estimates, much faster.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from auditor.stats.arrays import locate, renumbered, unit_codes
from auditor.stats.records import read_fit, read_frame
from auditor.stats.types import NONE, Evidence, Floats, Ints, Population

Hashes = NDArray[np.uint64]
_ODD = np.uint64(0x9E3779B97F4A7C15)


def _mixed(hashes: Hashes, codes: Ints) -> Hashes:
    mixed = (hashes + codes.astype(np.uint64) + _ODD) * _ODD
    mixed ^= mixed >> np.uint64(32)
    return mixed


class RowClasses:
    """What tells a population's subjects apart before any evidence, and which go together.

    A model's answers to one pair are kept or dropped as a unit, since pair accuracy joins them.
    """

    def __init__(self, population: Population, columns: Sequence[Ints] = ()) -> None:
        self._ids, size = population.ids, len(population.ids)
        group = renumbered(population.group)
        prompts = int(population.prompt.max(initial=0)) + 1
        asked = renumbered(group * prompts + population.prompt)
        paired = population.pair != NONE
        pair = group * (int(population.pair.max(initial=0)) + 1) + population.pair
        units = renumbered(np.where(paired, pair, -1 - np.arange(size)))
        self._unit = units.astype(np.int32)
        samples = np.bincount(asked)[asked] * paired
        shared = unit_codes(population)
        own = renumbered(shared * (group.max(initial=0) + 1) + group)
        self.unit_sizes = np.stack([np.bincount(it)[it] for it in (own, shared)], 1, dtype=np.int32)
        """For `Population.unit_sizes`."""
        self._hashes: Hashes = np.zeros(size, np.uint64)
        kinds = group, population.cohort, samples, *self.unit_sizes.T, *population.verdicts.T
        for codes in (*kinds, *columns):
            self._hashes = _mixed(self._hashes, codes)

    def collapse(self, samples: Sequence[Evidence]) -> tuple[Ints, Floats]:
        """The rows to keep, and how many subjects each stands for."""
        # The spare last place, where NONE points, takes the subjects that have been withdrawn.
        hashes, distinct = np.append(self._hashes, np.uint64(0)), np.zeros(len(self._ids) + 1, bool)
        for evidence in samples:
            distinct[:-1] |= evidence.labels != NONE
            distinct[locate(self._ids, evidence.ties)] = True
            fits, used = evidence.fits, {round_.fit for round_ in evidence.rounds}
            for frame_fit in sorted({read_fit(fits[key]).frame_fit for key in used}):
                frame = read_frame(fits, frame_fit)
                rows = locate(self._ids, frame.ids)
                hashes[rows] = _mixed(hashes[rows] ^ np.uint64(frame_fit), frame.strata)
                distinct[rows[frame.in_phase_one]] = True
        rows = np.flatnonzero(distinct[:-1])
        hashes[rows] = _mixed(np.zeros(len(rows), np.uint64), self._ids[rows])
        classes = np.zeros(int(self._unit.max(initial=0)) + 1, np.uint64)
        np.add.at(classes, self._unit, _mixed(hashes[:-1], np.zeros(1, np.int64)))
        order = np.argsort(classes)
        starts = np.flatnonzero(np.diff(classes[order], prepend=~classes[order[:1]]))
        frequency_weights = np.zeros(len(classes))
        frequency_weights[np.minimum.reduceat(order, starts)] = np.diff(starts, append=len(classes))
        representatives = np.flatnonzero((frequency_weights > 0)[self._unit])
        return representatives, frequency_weights[self._unit[representatives]]
