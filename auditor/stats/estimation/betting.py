"""The gate's test, which holds however often people look: docs/method.md, "The gate's test".

To show that a sum over the labels is above zero, bet on each draw at odds that would be fair or
worse if it weren't. Wealth then reaches 1/risk with probability at most `risk` (Ville 1939).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import log, sqrt

import numpy as np

from auditor.stats.arrays import softened, sum_by, votes
from auditor.stats.estimation.bettable_rounds import BettableFrame, BettableRounds
from auditor.stats.types import NONE, Bools, Floats, Ints

RISK = 0.05
"""The greatest probability that a metric beyond its limit ever passes, or the reverse."""
STAKES = {0.05: 0.03, 0.25: 0.07, 0.6: 0.25, 0.85: 0.35, 0.96: 0.3}
"""For each bettor, the share of its wealth that it risks on a draw, and its starting wealth.
Any such table is valid. This one only decides how soon a true claim is shown."""
_PHASE_ONE_SHARE = 0.25
"""The share of the risk that goes to a large model's first-phase samples."""
_KNOTS = np.array([0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])
"""Where, across a ratio's values, the bets are worked out. Those between are interpolated."""
_RATIO_STEPS = 1000
_TINY = 1e-9


@dataclass(frozen=True)
class Terms:
    """How subjects enter a sum whose coefficients are given by cell and label."""

    cell: Ints  # [N], or NONE for a subject that doesn't count
    weights: Floats  # [N], each row's weight, times the number of subjects that it stands for
    missing: Floats  # [C], the weight of subjects whose label will never be known


@dataclass(frozen=True)
class _Bets:
    """The bets on K sums. Every awaited label is at its worst."""

    least: Floats  # [T, K], Z₀, the least that a draw of each round could have estimated
    above_least: Floats  # [D, K], Z − Z₀ for each bet
    sizes: Ints  # [T], the number of bets in each round
    starts: list[int]  # the rounds at which bettors begin
    goal: float  # the wealth that shows a sum to be above zero

    def win(self, least: Floats, above_least: Floats) -> Bools:
        """For M sums, given those two arrays [·, M]: whether wealth has ever reached the goal."""
        stakes, wealth = np.array([*STAKES.items()]).T
        # With Z₀ above zero, the labels in hand already show it, so any payoff will do.
        payoffs = above_least / np.repeat(np.maximum(-least, _TINY), self.sizes, axis=0)
        logs = np.log1p((payoffs[..., None] - 1) * stakes)
        growth = np.add.reduceat(logs, np.cumsum(self.sizes) - self.sizes)
        total = np.zeros(least.shape)
        for start in self.starts:
            total[start:] += np.exp(np.minimum(growth[start:].cumsum(0), 100)) @ wealth
        won: Bools = total.max(0) >= self.goal * len(self.starts)
        return won


@dataclass(frozen=True)
class BettingTest:
    """Each end of a range that it gives is ever wrong with probability at most `risk`."""

    rounds: BettableRounds
    risk: float = RISK

    def shared(self, ways: int) -> "BettingTest":
        """For a claim that rests on this many ranges."""
        return replace(self, risk=self.risk / ways)

    def least_sum(self, terms: Terms, coefficients: Floats, low: float, high: float) -> float:
        """The least value from `low` to `high` that isn't excluded. Coefficients are [C, L]."""
        unit = float(np.abs(coefficients).max())
        bets = self._bets(terms, coefficients[:, None] / unit) if high > low and unit else None
        if bets is None:
            return low
        for _ in range(8):  # Wealth falls as the value rises, so the search can close in.
            values = np.linspace(low, high, 6)
            won = bets.win(bets.least - values[1:-1] / unit, bets.above_least)
            excluded = int(np.append(won, False).argmin())
            low, high = values[excluded : excluded + 2].tolist()
        return low

    def least_ratio(
        self, terms: Terms, numerator: Floats, denominator: Floats, low: float, high: float
    ) -> float:
        """The same for a ratio, which is above m if numerator − m·denominator sums to over zero."""
        if high <= low:
            return low
        own = numerator / np.maximum(denominator, _TINY)
        least, most = np.clip([own.min(), own.max()], -1, 1)
        knots = least + (most - least) * _KNOTS
        table = numerator[:, None] - knots[:, None] * denominator[:, None]
        if most <= least or not (bets := self._bets(terms, table / np.abs(table).max())):
            return low
        # Wealth needn't fall as m rises, so every step is tested, up to the first that stands.
        steps = np.arange(-_RATIO_STEPS, _RATIO_STEPS + 1) / _RATIO_STEPS
        steps = steps[(steps > max(low, least)) & (steps <= min(high, most))]
        for values in np.split(steps, range(50, len(steps), 50)):
            mix = np.array([np.interp(values, knots, row) for row in np.eye(len(knots))])
            won = bets.win(bets.least @ mix, bets.above_least @ mix)
            excluded = int(np.append(won, False).argmin())
            low = float(values[excluded - 1]) if excluded else low
            if excluded < len(values):
                break
        return low

    def _bets(self, terms: Terms, table: Floats) -> _Bets | None:
        """The bets on the K sums whose coefficients are `table` [C, K, L], if there are any."""
        counted = (terms.cell != NONE) & np.append(table.any((1, 2)), False)[terms.cell]
        terms = replace(terms, weights=terms.weights * counted)
        made: list[tuple[int, bool, Floats, Floats]] = []
        first_phases = 0
        for frame in self.rounds.frames(counted):
            unlisted = np.append(counted, False)
            unlisted[frame.rows] = False
            rows = np.flatnonzero(unlisted)
            fixed = terms.missing @ table.min(2)
            fixed += self._worst(_coefficients(terms, table, rows), rows).sum(0)
            inside = frame.rows[frame.frame.in_phase_one]
            coefficients = _coefficients(terms, table, inside)
            if not frame.frame.in_phase_one.all():
                first_phases += 1
                risk = self.risk * _PHASE_ONE_SHARE / (first_phases * (first_phases + 1))
                fixed += self._discount_phase_one(frame, terms, table, coefficients, risk)
            worst = self._worst(coefficients, inside)
            bet = self._bettor(coefficients, worst)
            for at, round_ in enumerate(frame.rounds):
                least, above_least = bet(frame, at)
                made.append((round_.order, not len(rows), fixed + least, above_least))
        if not made:
            return None
        _, whole, leasts, aboves = zip(*sorted(made, key=lambda it: it[0]), strict=True)
        # Rounds from before some subjects came may lose much, so half the wealth sits them out.
        starts = sorted({0, int(np.argmax(whole))})
        goal = 1 / (self.risk * (1 - _PHASE_ONE_SHARE * bool(first_phases)))
        sizes = np.array([len(it) for it in aboves])
        return _Bets(np.array(leasts), np.concatenate(aboves), sizes, starts, goal)

    def _worst(self, coefficients: Floats, rows: Ints) -> Floats:
        """[n, K]: the least that each of these subjects may add."""
        worst: Floats = np.where(self.rounds.possible[rows, None], coefficients, np.inf).min(2)
        return worst

    def _bettor(
        self, coefficients: Floats, worst: Floats
    ) -> Callable[[BettableFrame, int], tuple[Floats, Floats]]:
        """Gives a round's Z₀ [K], and Z − Z₀ [bets, K], from its first-phase subjects alone."""
        lowest, total = coefficients.min(2), worst.sum(0)
        latest: dict[int, Floats] = {}

        def bet(frame: BettableFrame, at: int) -> tuple[Floats, Floats]:
            round_ = frame.rounds[at]
            if round_.fit not in latest:
                predictions = self.rounds.predictions(round_.fit)
                latest.clear()
                latest[round_.fit] = np.einsum("nkl,nl->nk", coefficients, predictions)
            expected, pool, draws = latest[round_.fit], round_.pool, round_.draws
            reach = ((expected - lowest) * (pool / round_.chances)[:, None]).max(0)
            above_least = reach + (worst - expected)[draws] / round_.chances[draws, None]
            if not round_.bet_on_each:
                above_least = above_least.mean(0, keepdims=True)
            return total + pool @ (expected - worst) - reach, above_least.clip(0)

        return bet

    def _discount_phase_one(
        self, frame: BettableFrame, terms: Terms, table: Floats, coefficients: Floats, risk: float
    ) -> Floats:
        """Turn a first phase's `coefficients` into those of a lower bound on its frame's sum.

        Returns the bound's constant term [K]. The bound fails with probability at most `risk`.
        """
        population, counts = self.rounds.population, self.rounds.counts
        sampled = (frame.expansion > 1) & (frame.rows != NONE) & (terms.weights[frame.rows] > 0)
        rows, expansion = frame.rows[sampled], frame.expansion[sampled]
        guess, cell, weights = votes(population, rows), terms.cell[rows], terms.weights[rows]
        reach = np.ptp(table, axis=2).max(1)[cell] * weights / counts[rows]
        if not reach.any():
            steepness = 1 / _TINY
        else:
            doubt = (1 - (softened(guess, population.event) ** 2).sum(1)) / 2
            variance = float((counts[rows] * expansion * reach**2) @ doubt)
            steepness = min(sqrt(-2 * log(risk) / variance), 0.5 / float((reach * expansion).max()))
        at, taken = sampled[frame.frame.in_phase_one], frame.frame.in_phase_one[sampled]
        surprise = coefficients[at] - coefficients[at] @ guess[taken, :, None]
        surprise *= (expansion * (reach > 0))[taken, None, None]
        coefficients[at] = np.log1p(steepness * surprise) / steepness
        guessed = np.einsum("ckl,cl->k", table, sum_by(cell, guess * weights[:, None], len(table)))
        constant: Floats = guessed + log(risk) / steepness
        return constant


def _coefficients(terms: Terms, table: Floats, rows: Ints) -> Floats:
    """[n, K, L] for these rows, and zero for a subject that was withdrawn."""
    coefficients: Floats = (
        table[terms.cell[rows]] * (terms.weights[rows] * (rows != NONE))[:, None, None]
    )
    return coefficients
