"""The stored rounds as the gate's test needs them: who could be drawn, and with what chance."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.stats.arrays import frequency_weights_of, locate, one_hot, present
from auditor.stats.records import SamplingFrame, read_fit, read_frame, read_round
from auditor.stats.types import NONE, Bools, Evidence, Floats, Ints, Population, Round

_PARTS = 30
"""A uniform sample is taken in parts of a thirtieth of its frame, each from what the last left."""


@dataclass(frozen=True)
class BettableRound:
    """A round, less its certain draws. Positions are those of its frame's first-phase sample."""

    order: int  # its place among the rounds of every frame
    fit: int
    pool: Bools  # [n], the subjects that chance decided on
    chances: Floats  # [n], the inclusion probability over the number of draws
    draws: Ints
    bet_on_each: bool  # or else once, on the mean of its draws


@dataclass(frozen=True)
class BettableFrame:
    frame: SamplingFrame
    rows: Ints  # the population's row for each of the frame's subjects; NONE if withdrawn
    rounds: list[BettableRound]

    @cached_property
    def expansion(self) -> Floats:
        """For each of the frame's subjects, one over its chance of being in the first phase."""
        strata = self.frame.strata
        expansion: Floats = (
            np.bincount(strata)[strata] / (np.bincount(strata, self.frame.in_phase_one)[strata])
        )
        return expansion


class BettableRounds:
    """One sample's rounds by frame, and the labels that each subject may yet turn out to have."""

    def __init__(self, population: Population, evidence: Evidence) -> None:
        self.population, self._evidence = population, evidence
        self.counts = frequency_weights_of(population)
        self._rounds = {round_.id: round_ for round_ in evidence.rounds}
        self._by_frame: dict[int, list[tuple[int, Round]]] = defaultdict(list)
        for order, round_ in enumerate(evidence.rounds):
            self._by_frame[read_fit(evidence.fits[round_.fit]).frame_fit].append((order, round_))
        self._frames: dict[int, BettableFrame] = {}

    @cached_property
    def possible(self) -> Bools:
        """[N, L]: its label, or those that reviewers are tied between, or else any."""
        labels, ties = self._evidence.labels, self._evidence.ties
        possible = one_hot(labels, len(self.population.event)) > 0
        for row, among in zip(locate(self.population.ids, ties), ties.values(), strict=True):
            if row != NONE and labels[row] == NONE:
                possible[row, list(among)] = True
        possible[~possible.any(1)] = True
        return possible

    def predictions(self, fit: int) -> Floats:
        return read_fit(self._evidence.fits[fit]).among(len(self.population.event))

    def frames(self, subjects: Bools) -> Iterator[BettableFrame]:
        """The frames that list any of these subjects, oldest first."""
        for key, rounds in self._by_frame.items():
            frame = read_frame(self._evidence.fits, key)
            rows = locate(self.population.ids, frame.ids)
            if subjects[rows[rows != NONE]].any():
                if key not in self._frames:
                    parts = [it for at, own in rounds for it in self._parts(frame, at, own)]
                    self._frames[key] = BettableFrame(frame, rows, parts)
                yield self._frames[key]

    def _parts(self, frame: SamplingFrame, order: int, round_: Round) -> Iterator[BettableRound]:
        design, ids = read_round(round_.data), frame.phase_one
        pool = ~np.unpackbits(design.known, count=len(ids)).view(bool)
        draws = present(ids, round_.draws)
        if round_.id in self._evidence.uniform:
            size = max(len(ids) // _PARTS, 1) if 10 * len(draws) > len(ids) else len(draws)
            for part in np.split(draws, range(size, len(draws), size)):
                chances = np.full(len(ids), 1 / pool.sum())
                yield BettableRound(order, round_.fit, pool.copy(), chances, part, True)
                pool[part] = False
            return
        pending = (self._rounds[key].draws for key in design.pending if key in self._rounds)
        pool[present(ids, [id_ for held in pending for id_ in held])] = False
        inclusion = design.scale * read_fit(self._evidence.fits[round_.fit]).sizes
        pool &= inclusion < 1
        draws = draws[pool[draws]]
        # They differ if the pool can't be rebuilt, as when a round before it was taken back.
        if len(draws) and abs(inclusion[pool].sum() - len(draws)) < 1e-6:
            chances = inclusion / len(draws)
            yield BettableRound(order, round_.fit, pool, chances, draws, design.pivotal)
