"""The ways in which an audit can be carried out."""

from collections import OrderedDict
from copy import copy

import numpy as np

from auditor.stats.prediction.features import Features
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.replay import Replay
from auditor.stats.types import NONE, Aim, Evidence, Ints, Population
from benchmarks.labels.data import subset

_features: OrderedDict[int, Features] = OrderedDict()
_earlier: dict[int, tuple[Population, Ints, Population]] = {}


def planner(population: Population, rng: np.random.Generator) -> Planner:
    """A fresh planner. Features depend on no label, so audits of one population share them."""
    if id(population) not in _features:
        _features[id(population)] = Features(population)
        if len(_features) > 10:
            _features.popitem(last=False)
    return Planner(population, rng, _features[id(population)])


class Reviewer:
    """Answers every draw, in the queue's order."""

    finishes = True  # whether the target precision is always within reach

    def __init__(self, population: Population, truth: Ints, aim: Aim, rng: np.random.Generator):
        self.rng = rng
        self.replay = Replay(population, truth, aim, planner(population, rng))
        self.spent = 0

    def advance(self, spent: int) -> None:
        """Carry on until this many draws have been dealt with."""
        self.spent += len(self.replay.review(spent - self.spent))

    @property
    def evidence(self) -> Evidence:
        return self.replay.evidence


class Skipper(Reviewer):
    """Skips 80% of the first judge's mistakes and 1% of the rest, for good."""

    finishes = False

    def advance(self, spent: int) -> None:
        replay = self.replay
        while self.spent < spent and (rows := replay.review(1)):
            self.spent += 1
            wrong = replay.population.verdicts[rows[0], 0] != replay.truth[rows[0]]
            if self.rng.random() < (0.8 if wrong else 0.01):
                replay.labels[rows[0]] = NONE


class Quitter(Reviewer):
    """Takes draws 70 at a time, as in a packet, and so stops deep inside several rounds."""

    def advance(self, spent: int) -> None:
        replay = self.replay
        while self.spent < spent:
            replay.queue += [] if replay.queue else replay.draw(70)
            if not replay.queue:
                return
            replay.serve(replay.queue.popleft())
            self.spent += 1


class Hunter(Reviewer):
    """After 25 draws, labels 200 of the first judge's true mistakes by choice."""

    def advance(self, spent: int) -> None:
        if not self.spent:
            super().advance(25)
            replay = self.replay
            wrong = (replay.population.verdicts[:, 0] != replay.truth) & (replay.labels == NONE)
            chosen = self.rng.choice(np.flatnonzero(wrong), 200, replace=False)
            replay.labels[chosen] = replay.truth[chosen]
        super().advance(spent)


class LostPacket(Reviewer):
    """After 10 draws, sends 100 away and never sees them again."""

    finishes = False

    def advance(self, spent: int) -> None:
        if not self.spent:
            super().advance(10)
            self.replay.draw(100)
        super().advance(spent)


class Copies(Reviewer):
    """After 10 draws, two copies of the project go their own ways. Figures are of their union."""

    def __init__(self, population: Population, truth: Ints, aim: Aim, rng: np.random.Generator):
        super().__init__(population, truth, aim, rng)
        super().advance(10)
        self.other = Replay(population, truth, aim, planner(population, rng))
        for name in ("labels", "rounds", "fits", "served", "queue"):
            setattr(self.other, name, copy(getattr(self.replay, name)))

    def advance(self, spent: int) -> None:
        while self.spent < spent and (self.replay, self.other)[self.spent % 2].review(1):
            self.spent += 1

    @property
    def evidence(self) -> Evidence:
        one, other = self.replay, self.other
        rounds = {made.id: made for made in one.rounds + other.rounds}
        labels = np.maximum(one.labels, other.labels)
        return Evidence(
            labels, [*rounds.values()], one.fits | other.fits, one.served | other.served
        )


class Latecomers(Reviewer):
    """The last third of the responses arrive halfway to one of the checkpoints."""

    def __init__(self, population: Population, truth: Ints, aim: Aim, rng: np.random.Generator):
        if id(population) not in _earlier:
            rows = np.arange(2 * len(truth) // 3)
            _earlier[id(population)] = *subset((population, truth), rows), population
        super().__init__(*_earlier[id(population)][:2], aim, rng)
        self.whole, self.arrival = (population, truth), int(rng.choice([15, 45, 100]))

    def advance(self, spent: int) -> None:
        if self.spent < self.arrival <= spent:
            super().advance(self.arrival)
            replay = self.replay
            replay.population, replay.truth = self.whole
            added = len(replay.truth) - len(replay.labels)
            replay.labels = np.append(replay.labels, np.full(added, NONE))
            replay.planner = planner(replay.population, self.rng)
        super().advance(spent)
