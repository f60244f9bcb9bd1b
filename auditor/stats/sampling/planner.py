"""Choose what people review next: docs/method.md, "Drawing"."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from auditor.errors import InputError
from auditor.stats.arrays import locate, members, softened, votes
from auditor.stats.estimation.corrected import correct_labels
from auditor.stats.estimation.slopes import rarity
from auditor.stats.rechecks import presumed, trusted_labels
from auditor.stats.records import SamplingFrame, new_id, pack_fit, pack_round, read_fit, read_frame
from auditor.stats.sampling import aims, random_draws
from auditor.stats.types import NONE, Aim, Bools, Evidence, Fit, Floats, Ints, Population, Round

if TYPE_CHECKING:
    from auditor.stats.prediction.features import Features
    from auditor.stats.prediction.predictor import Predictor

ROUND = 5
"""The fewest draws in a round. Rounds grow with the labels, so that there are never many."""
EQUAL_SHARE = 30
"""The draws that every model gets before the width of its interval counts."""
REFIT = 1.15
VERDICTS_ONLY_WEIGHT = 0.5
"""The weight of a round drawn on verdicts alone, where the text would have said more."""
_REWEIGH = 1.05  # the growth in labels after which widths are predicted again
_NEAR = 1.2
_NARROWING = 0.75  # half-widths fall roughly as this power of the labels
_NO_VERDICT = 0.6  # ranks a subject with no verdict among the judge's likelier mistakes
_CANDIDATES = 10_000  # the most subjects whose text is read in search of mistakes


@dataclass
class ModelState:
    """One model's state while rounds are being made."""

    group: int
    rows: Ints
    known: Bools  # labelled, or served and unsettled
    taken: Bools  # known, or drawn and not yet served
    pending: list[int] = field(default_factory=list)
    served: int = 0
    drawn: int = 0
    last: int | None = None  # the fit of its latest round
    width: float = 1.0  # its predicted half-width, scaled back to a single label
    steered: bool = False  # as in `RoundDesign`

    def need(self) -> tuple[bool, float]:
        """A sort key: models short of their equal share, then the widest anticipated interval."""
        if self.drawn < EQUAL_SHARE:
            return False, self.drawn
        return True, -self.anticipated_width()

    def anticipated_width(self) -> float:
        return float(self.width / (self.drawn + 1) ** _NARROWING)


class Planner:
    """Makes the rounds of one population, keeping its features and predictor between calls."""

    def __init__(
        self, population: Population, rng: np.random.Generator, features: "Features | None" = None
    ) -> None:
        self.population = population
        self._rng = rng
        self._features = features
        self._members = members(population)
        self._predictor: Predictor | None = None
        self._fits: dict[int, tuple[Fit, Predictor | None, Aim, Floats | None]] = {}
        self._widths: dict[int, float] = {}
        self._stage: tuple[Aim, int] | None = None
        self._near = False
        self.focus: Floats | None = None
        """What each label [N, L] adds to the gate's open rules, signed so more settles them."""
        self.shared_fits: dict[int, object] = {}
        """By model: the latest fits for several rubrics, and what they were made from."""
        self.collapsed: Callable[[], tuple[Population, Evidence]] | None = None
        """Gives the same audit in fewer rows, from which intervals are quicker to work out."""

    def plan(self, evidence: Evidence, aim: Aim, count: int) -> tuple[list[Fit], list[Round]]:
        """New rounds of about `count` draws in all, and the new fits that they use."""
        models = self.models(evidence, aim)
        models = [it for it in models if self.influence(it.rows, it.taken) is not None] or models
        left = [model for model in models if not model.taken.all()]
        if len(left) > 1:
            self.anticipate_widths(left, evidence, aim, count)
        fits = dict(evidence.fits)
        rounds: list[Round] = []
        share, wanted = count / max(len(left), 1), count
        predictor, round_weight = self.predictor_for(evidence, count) if left else (None, 1.0)
        while left and (wanted > 0 or not rounds):
            model = min(left, key=ModelState.need)
            size = round_size(model, share, self.focus is not None)
            fit = self._fit(model, fits, aim, predictor)
            fits[fit.id] = fit
            rounds.append(self.draw(model, fit, read_frame(fits, fit.id), size, round_weight))
            wanted -= len(rounds[-1].draws)
            left = [model for model in left if not model.taken.all()]
        return [fit for key, fit in fits.items() if key not in evidence.fits], rounds

    def predictor_for(self, evidence: Evidence, count: int) -> "tuple[Predictor | None, float]":
        """The predictor for the next `count` draws, and a factor for their rounds' weights."""
        # The first rounds are on the launch path, where loading scipy and the texts would be felt.
        if count <= 4 * ROUND and not (evidence.labels != NONE).any():
            return None, VERDICTS_ONLY_WEIGHT if self.population.hint else 1.0
        return self._trained(trusted_labels(evidence, self.population.ids), REFIT), 1.0

    def influence(self, rows: Ints, taken: Bools) -> Floats | None:
        """What each label [rows, L] adds to the metrics in `focus`, while any such is undrawn."""
        if self.focus is None or not self.focus[rows[~taken]].any():
            return None
        return self.focus[rows]

    def declare_sample(self, frame_rows: Ints, sample_rows: Ints) -> tuple[list[Fit], list[Round]]:
        """Record that the sample was drawn uniformly from the frame. Its draws count as served."""
        population = self.population
        if not np.isin(sample_rows, frame_rows).all():
            raise InputError("The sample has responses outside the set that it was drawn from.")
        fits, rounds = [], []
        for group, everyone in self._members.items():
            rows = np.intersect1d(everyone, frame_rows)
            draws = self._rng.permutation(population.ids[np.intersect1d(rows, sample_rows)])
            if not len(draws):
                continue
            ones = np.ones(len(rows))
            frame = SamplingFrame(population.ids[rows], np.zeros(len(rows), np.int16), ones > 0)
            fit = self.new_fit(group, pack_fit(frame, self._from_verdicts(rows), ones))
            probability = len(draws) / len(rows)
            data = pack_round(
                probability / read_fit(fit).sizes[0], weight_of_round(0), ones < 0, []
            )
            fits.append(fit)
            rounds.append(self._new_round(fit, draws, [probability] * len(draws), data))
        return fits, rounds

    def mistakes(self, evidence: Evidence, judge: int, count: int) -> list[int]:
        """The ids of unlabelled subjects, with the judge's likeliest errors first."""
        population = self.population
        aims.check(population, Aim("error_rate", judge))
        rows = np.flatnonzero(evidence.labels == NONE)
        if not len(rows):
            return []

        def likeliest(probabilities: Floats, most: int) -> Ints:
            verdicts = population.verdicts[rows, judge]
            wrong = 1 - probabilities[np.arange(len(rows)), verdicts]
            wrong[verdicts == NONE] = _NO_VERDICT
            return rows[np.argsort(-wrong, kind="stable")[:most]]

        if len(rows) > max(_CANDIDATES, count):
            rows = likeliest(self._from_verdicts(rows), max(_CANDIDATES, count))
        best = likeliest(self._trained(evidence.labels, 1.05)(rows), count)
        return [int(subject) for subject in population.ids[best]]

    def models(self, evidence: Evidence, aim: Aim) -> list[ModelState]:
        aims.check(self.population, aim)
        ids = self.population.ids
        by_group = defaultdict(list)
        for round_ in evidence.rounds:
            by_group[round_.group].append(round_)
        # Merging or renaming models can move a subject, so draws are marked across all of them.
        draws = [(round_.id, draw) for round_ in evidence.rounds for draw in round_.draws]
        served = np.array([draw in evidence.served for draw in draws], bool)
        rows = locate(ids, [subject for _, subject in draws])
        known = np.append(evidence.labels != NONE, True)
        known[rows[served]] = True
        taken = known.copy()
        taken[rows] = True
        unfinished = {draws[at][0] for at in np.flatnonzero(~known[rows]).tolist()}
        waiting = np.bincount(rows[~served & (rows != NONE)], minlength=len(ids))
        models = []
        for group, own in self._members.items():
            rounds = by_group[group]
            drawn = sum(len(round_.draws) for round_ in rounds)
            models.append(
                ModelState(
                    group,
                    own,
                    known[own],
                    taken[own],
                    pending=[round_.id for round_ in rounds if round_.id in unfinished],
                    served=max(drawn - int(waiting[own].sum()), 0),
                    drawn=drawn,
                    last=rounds[-1].fit if rounds else None,
                    steered=self.focus is not None,
                )
            )
        return models

    def anticipate_widths(
        self, models: list[ModelState], evidence: Evidence, aim: Aim, count: int
    ) -> None:
        """Give each model its anticipated half-width, if `count` draws go past the equal shares."""
        if sum(max(EQUAL_SHARE - model.drawn, 0) for model in models) >= count:
            return
        stage = aim, int(math.log(len(evidence.served) + 1, _REWEIGH))
        if stage != self._stage or any(model.group not in self._widths for model in models):
            population, evidence = (
                self.collapsed() if self.collapsed else (self.population, evidence)
            )
            corrected = correct_labels(population, presumed(evidence, population.ids))
            anticipated, seen = (
                aims.aimed(population, it, aim) for it in (corrected.anticipated(), corrected)
            )
            self._stage, self._near = stage, False
            rows, expected = members(population), corrected.prediction
            rarities = {
                it.group: _rarity(population, rows[it.group], expected, aim) for it in models
            }
            for model in models:
                width, shown = (aims.half_width(it[model.group]) for it in (anticipated, seen))
                width = float(aims.exists(seen[model.group])) if width is None else width
                # The observed variance counts only once the target precision is near.
                if aim.budget is None and shown and width / _NEAR < aim.precision:
                    self._near = True
                    width = max(width, shown) if shown > aim.precision else width
                # A ratio of few cases is wide whatever is spent on it, so it waits for the others.
                done = aim.budget is None and shown is not None and shown <= aim.precision
                width /= max(rarities.values()) if done else rarities[model.group]
                self._widths[model.group] = width * (model.served + 1) ** _NARROWING
        for model in models:
            model.width = self._widths[model.group]
            model.steered |= self._near

    def _from_verdicts(self, rows: Ints) -> Floats:
        """Label probabilities from the verdicts alone."""
        return softened(votes(self.population, rows), self.population.event)

    def _trained(self, labels: Ints, growth: float) -> "Predictor":
        """The predictor, refitted if the labels have grown by this factor."""
        from auditor.stats.prediction.features import Features
        from auditor.stats.prediction.predictor import Predictor

        count, old = int((labels != NONE).sum()), self._predictor
        if old is None or not old.taught / growth <= count < old.taught * growth + 3:
            self._features = self._features or Features(self.population)
            old = self._predictor = Predictor(self._features, labels, self._rng)
        return old

    def _fit(
        self, model: ModelState, fits: dict[int, Fit], aim: Aim, predictor: "Predictor | None"
    ) -> Fit:
        """The model's latest fit if it still serves, or else a new one."""
        population = self.population
        frame = None if model.last is None else read_frame(fits, model.last)
        ids = population.ids[model.rows]
        focus = self.influence(model.rows, model.taken)
        aimed_at = None if focus is None else self.focus
        frame_fit: SamplingFrame | int
        if model.last is not None and frame and random_draws.still_serves(frame, ids, model.taken):
            cached = self._fits.get(model.group)
            same_aim = cached and cached[1:3] == (predictor, aim) and cached[3] is aimed_at
            if cached and same_aim and cached[0].id == model.last:
                return cached[0]
            frame_fit = read_fit(fits[model.last]).frame_fit
        else:
            frame_fit = frame = self.new_frame(model.rows, model.taken)
        probabilities, sizes = self.predict(model, frame, aim, predictor)
        fit = self.new_fit(model.group, pack_fit(frame_fit, probabilities, sizes))
        self._fits[model.group] = fit, predictor, aim, aimed_at
        return fit

    def new_frame(self, rows: Ints, taken: Bools) -> SamplingFrame:
        return random_draws.new_frame(self.population, rows, taken, self._rng)

    def predict(
        self, model: ModelState, frame: SamplingFrame, aim: Aim, predictor: "Predictor | None"
    ) -> tuple[Floats, Floats]:
        """The label probabilities and the size measures of a first-phase sample."""
        population, focus = self.population, self.influence(model.rows, model.taken)
        probabilities = (predictor or self._from_verdicts)(model.rows[frame.in_phase_one])
        if (influence := focus) is None:
            expected = self._from_verdicts(model.rows)
            expected[frame.in_phase_one] = probabilities
            influence = aims.coefficients(population, model.rows, aim, expected)
        free = ~model.taken[frame.in_phase_one]
        sizes = random_draws.sizes(
            frame, influence[frame.in_phase_one], probabilities, free, betting=focus is not None
        )
        return probabilities, sizes

    def draw(
        self, model: ModelState, fit: Fit, frame: SamplingFrame, size: int, round_weight: float
    ) -> Round:
        stored, in_phase_one = read_fit(fit), np.flatnonzero(frame.in_phase_one)
        pool = np.flatnonzero(~model.taken[in_phase_one])
        event = stored.probabilities[pool] @ self.population.event
        pool = pool[np.lexsort((event, self.population.cohort[model.rows[in_phase_one[pool]]]))]
        size = min(size, len(pool))
        scale = random_draws.scale_for(stored.sizes[pool], size)
        probabilities = np.minimum(1, scale * stored.sizes[pool])
        picks = random_draws.pivotal(probabilities, size, self._rng)
        round_weight *= weight_of_round(int(model.taken.sum()))
        known = model.known[in_phase_one]
        data = pack_round(scale, round_weight, known, model.pending, model.steered)
        round_ = self._new_round(
            fit, frame.phase_one[pool[picks]], probabilities[picks].tolist(), data
        )
        model.taken[in_phase_one[pool[picks]]] = True
        model.pending.append(round_.id)
        model.drawn += len(picks)
        model.last = fit.id
        return round_

    def new_fit(self, group: int, data: bytes) -> Fit:
        return Fit(new_id(self._rng, str(group).encode(), data), group, data)

    def _new_round(self, fit: Fit, draws: Ints, probabilities: list[float], data: bytes) -> Round:
        key = new_id(self._rng, str(fit.id).encode(), draws.astype("<i8").tobytes(), data)
        return Round(key, fit.group, fit.id, tuple(draws.tolist()), tuple(probabilities), data)


def _rarity(population: Population, rows: Ints, expected: Floats, aim: Aim) -> float:
    return rarity(population, rows, *aims.metric_of(population, rows, aim), expected[rows])


def round_size(model: ModelState, share: float, for_gate: bool) -> int:
    """The draws in a model's next round, where `share` is its part of those that are wanted."""
    # A round takes at most a tenth of the pool, so that few draws are certain.
    pieces = max(1, math.ceil(10 * share / (~model.taken).sum()))
    size = max(model.drawn // 12, math.ceil(share / pieces))
    # The gate moves only when a round is complete, so its rounds are smaller.
    return max(ROUND, size // 2 if for_gate else size)


def weight_of_round(taken: int) -> float:
    """The √(k + 11) in aₜ. Later rounds have better predictions, so they count for more."""
    return math.sqrt(taken + 11)
