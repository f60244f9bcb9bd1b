"""Which draws of the stored rounds have been served, and what the unserved ones do to the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from auditor.stats.arrays import locate
from auditor.stats.records import read_fit, read_frame, read_round
from auditor.stats.types import NONE, Bools, Evidence, Floats, Ints, Population, Round

_MOST_HELD_OUT = 0.9
"""Above this probability of being held out, a subject is bounded: its weight would be too large."""


@dataclass(frozen=True)
class PendingDraws:
    """Draws that were held out of later rounds and are still unserved, as in a packet.

    The subjects that stayed available are a probability sample, and are weighted up to stand for
    the others (docs/method.md, "Estimating", the row "Pending draws").
    """

    availability: Floats  # [n], s, each subject's probability of not being held out
    held: Bools  # [n], held out, and represented by the available subjects
    bounded: Bools  # [n], held out, and bounded over every label instead
    control: Floats  # [n, L], c, the prediction from before it could be held out


class ServedRounds:
    """The rounds by id, and the draws of each that have been served."""

    def __init__(self, population: Population, evidence: Evidence) -> None:
        self.fits, self.width = evidence.fits, len(population.event)
        self.uniform = evidence.uniform
        self.rounds = {round_.id: round_ for round_ in evidence.rounds}
        self.served = {
            round_.id: [draw for draw in round_.draws if (round_.id, draw) in evidence.served]
            for round_ in evidence.rounds
        }
        # A draw that was withdrawn before its turn came is no longer awaited.
        self._awaited = {
            key: int((locate(population.ids, self.unserved(key)) != NONE).sum())
            for key, round_ in self.rounds.items()
            if len(self.served[key]) < len(round_.draws)
        }

    def unserved(self, key: int) -> list[int]:
        return list(set(self.rounds[key].draws).difference(self.served[key]))

    def share(self, key: int) -> float:
        """How much of a round has been served."""
        served, awaited = len(self.served[key]), self._awaited.get(key, 0)
        return served / (served + awaited) if awaited else 1.0

    def pending(self, round_: Round) -> list[int]:
        return [key for key in read_round(round_.data).pending if key in self.rounds]

    def predictions(self, fit: int) -> Floats:
        return read_fit(self.fits[fit]).among(self.width)

    def known(self, phase_one: Ints, rounds: Sequence[Round]) -> Bools:
        """For each round [T, n]: known when it was made, or pending then and served since."""
        bits = np.stack([read_round(round_.data).known for round_ in rounds])
        known = np.unpackbits(bits, axis=1, count=len(phase_one)).view(bool)
        since = [
            [id_ for key in self.pending(round_) for id_ in self.served[key]] for round_ in rounds
        ]
        known[positions(phase_one, since)] = True
        return known

    def inclusion_probabilities(self, rounds: Sequence[Round]) -> Floats:
        """For each round [T, n], π of each subject that was in its pool, were all draws served."""
        sizes = np.stack([read_fit(self.fits[round_.fit]).sizes for round_ in rounds])
        scales = np.array([[read_round(round_.data).scale] for round_ in rounds])
        inclusion_probabilities: Floats = np.minimum(1, sizes * scales)
        return inclusion_probabilities

    def pending_draws(self, phase_one: Ints, unfinished: Sequence[int]) -> PendingDraws:
        availability, control = np.ones(len(phase_one)), np.zeros((len(phase_one), self.width))
        held, bounded = np.zeros((2, len(phase_one)), bool)
        for key in unfinished:
            round_ = self.rounds[key]
            own = read_frame(self.fits, round_.fit).phase_one
            held_out = self.inclusion_probabilities([round_]) * (1 - self.share(key))
            held_out *= ~self.known(own, [round_])
            before = [id_ for other in self.pending(round_) for id_ in self.rounds[other].draws]
            held_out[positions(own, [before])] = 0
            at = locate(own, phase_one)
            held_out = np.where(at == NONE, 0, held_out[0, at])
            unserved = np.isin(phase_one, self.unserved(key))
            too_likely = held_out > _MOST_HELD_OUT
            held |= unserved & ~too_likely
            bounded |= unserved & too_likely
            first = availability == 1
            control[first] = self.predictions(round_.fit)[at[first]]
            availability *= np.where(too_likely, 1, 1 - held_out)
        return PendingDraws(availability, held, bounded, control)


def positions(phase_one: Ints, lists: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
    """Where the subjects listed for each round stand in a matrix of rounds by first phase."""
    step = np.repeat(np.arange(len(lists)), [len(ids) for ids in lists])
    at = locate(phase_one, [subject for ids in lists for subject in ids])
    return step[at != NONE], at[at != NONE]
