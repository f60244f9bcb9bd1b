"""One simulated audit, through the planner and the rules of re-checking that serve reviewers."""

from collections import deque
from collections.abc import Callable, Set
from dataclasses import dataclass, replace

import numpy as np

from auditor.errors import InputError
from auditor.stats import rechecks
from auditor.stats.arrays import locate
from auditor.stats.rechecks import FirstLabel, Rechecks, Schedule, StoredDraws
from auditor.stats.sampling.planner import Planner
from auditor.stats.sampling.serving import serving_order
from auditor.stats.types import NONE, Aim, Evidence, Fit, Ints, Population, Round

AHEAD = 10
"""The queue asks for this many draws whenever fewer than this many are waiting."""


class Replay:
    """One audit, whose reviewer answers from the truth."""

    def __init__(self, population: Population, truth: Ints, aim: Aim, planner: Planner) -> None:
        self.population, self.truth, self.aim, self.planner = population, truth, aim, planner
        self.labels = np.full(len(truth), NONE)
        self.rounds: list[Round] = []
        self.fits: dict[int, Fit] = {}
        self.served: set[tuple[int, int]] = set()
        self.queue: deque[tuple[int, int]] = deque()

    @property
    def evidence(self) -> Evidence:
        return Evidence(self.labels, self.rounds, self.fits, self.served)

    def draw(self, count: int) -> list[tuple[int, int]]:
        """Make new rounds, and return their draws in serving order."""
        fits, rounds = self.planner.plan(self.evidence, self.aim, count)
        self.fits.update((fit.id, fit) for fit in fits)
        self.rounds += rounds
        return serving_order(rounds)

    def serve(self, draw: tuple[int, int]) -> int:
        """Label a draw, and return its row."""
        row = int(locate(self.population.ids, [draw[1]])[0])
        self.served.add(draw)
        self.labels[row] = self.truth[row]
        return row

    def review(self, count: int) -> list[int]:
        """Serve the next `count` draws, or all that are left, and return their rows."""
        rows = []
        for _ in range(count):
            if len(self.queue) < AHEAD:
                self.queue += self.draw(AHEAD)
            if not self.queue:
                break
            rows.append(self.serve(self.queue.popleft()))
        return rows


@dataclass(frozen=True)
class Habits:
    """How a simulated reviewer errs. They answer afresh each time."""

    slips: float = 0.0
    """The share of answers that are a wrong label at random."""
    stamps: float = 0.0
    """The share of shown verdicts that are confirmed unread."""

    def __post_init__(self) -> None:
        for name, share in vars(self).items():
            if not 0 <= share <= 1:
                raise InputError(f"`{name}` is a share from 0 to 1, such as 0.02, not {share}.")

    def answer(self, truth: int, shown: int, labels: int, rng: np.random.Generator) -> int:
        """`shown` is the verdict that could be confirmed, or NONE."""
        if shown != NONE and rng.random() < self.stamps:
            return shown
        if rng.random() < self.slips:
            return (truth + int(rng.integers(1, labels))) % labels
        return truth


CAREFUL = Habits()


class RecheckedReplay(Replay):
    """One audit by a person working alone, who errs, and whose labels are re-checked."""

    def __init__(
        self,
        population: Population,
        truth: Ints,
        aim: Aim,
        planner: Planner,
        habits: Habits,
        rng: np.random.Generator,
        blind_share: float = 0.2,
    ) -> None:
        super().__init__(population, truth, aim, planner)
        self._habits, self._rng, self.blind_share = habits, rng, blind_share
        self.rechecking = True
        self.goals_met: Callable[[], Set[str]] = frozenset
        """Gives the goals that are met but for re-checks."""
        self.reviews = 0
        """First reviews, re-checks and third looks."""
        self.firsts: dict[int, FirstLabel] = {}
        self.state, self._schedule = Rechecks(), Schedule()
        self._draws = StoredDraws()
        self._labelled_at: dict[int, int] = {}
        self._refreshed_at = 0

    def refresh(self) -> None:
        if self.rechecking:
            self.state = rechecks.assess(list(self.firsts.values()), self.state.leaning)
        self._schedule.update(self.state.open, self.goals_met())
        self._refreshed_at = self.reviews

    @property
    def evidence(self) -> Evidence:
        sample = super().evidence
        unanswered = frozenset(it for it in self.state.doubtful if not self.firsts[it].checked)
        state = replace(self.state, doubtful=unanswered)
        return rechecks.attach(sample, state, self._draws.of_served(sample))

    def step(self) -> bool:
        """Take the next item, as the queue would choose it. False if none is left."""
        low = len(self.queue) < AHEAD and not self._schedule.closing
        if low or self.reviews - self._refreshed_at >= rechecks.REFRESH:
            self.refresh()
        if low:
            self.queue += self.draw(AHEAD)
        if (subject := self._next_recheck()) is not None:
            self.recheck(subject)
            if self._schedule.closing and self._next_recheck() is None:
                self.refresh()
        elif self.queue:
            self.serve(self.queue.popleft())
        return subject is not None or bool(self.queue) or self.reviews > self._refreshed_at

    def finish_rechecks(self) -> None:
        """Answer every open re-check now, and any that those lead to."""
        self.refresh()
        while self.state.open:
            for subject in self.state.open:
                self.recheck(subject)
            self.refresh()

    def serve(self, draw: tuple[int, int]) -> int:
        row, subject = super().serve(draw), draw[1]
        said = set(self.population.verdicts[row].tolist()) - {NONE}
        verdict = said.pop() if len(said) == 1 else NONE
        blind = bool(self.state.leaning) or self._rng.random() < self.blind_share
        label = self._answer(row, NONE if blind else verdict)
        may_change = blind and self.rechecking and not self.state.leaning
        if may_change and verdict not in (NONE, label) and self._answer(row, verdict) == verdict:
            label, blind = verdict, False
        self.reviews += 1
        self.labels[row], self._labelled_at[subject] = label, self.reviews
        (round_,) = (it for it in self.rounds if it.id == draw[0])
        evidence = Evidence(self.labels, [round_], self.fits, self.served)
        drawn = self._draws.of_served(evidence)[subject]
        confirms = not blind and label == verdict
        self.firsts[subject] = FirstLabel(
            subject, 0, drawn.probabilities[label], confirms, draw=drawn
        )
        return row

    def recheck(self, subject: int) -> None:
        """Answer blind and, if that differs from the first answer, take the third look."""
        row = int(locate(self.population.ids, [subject])[0])
        first = int(self.labels[row])
        self.reviews += 1
        if self._answer(row, NONE) != first:
            self.reviews += 1
            self.labels[row] = self._answer(row, NONE)
        changed = bool(self.labels[row] != first)
        self.firsts[subject] = self.firsts[subject]._replace(checked=True, changed=changed)

    def _next_recheck(self) -> int | None:
        at_once = self._schedule.closing or not self.queue
        latest = self.reviews - (0 if at_once else rechecks.wait(False, colleague=False))
        waiting = (id_ for id_ in self._schedule.open if not self.firsts[id_].checked)
        return next((id_ for id_ in waiting if self._labelled_at[id_] <= latest), None)

    def _answer(self, row: int, shown: int) -> int:
        labels = len(self.population.event)
        return self._habits.answer(int(self.truth[row]), shown, labels, self._rng)
