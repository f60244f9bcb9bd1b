"""Which judge is best, and where each fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from auditor.domain.rubrics import Rubric
from auditor.history.collapsed import collapsed
from auditor.history.snapshot import Snapshot
from auditor.judges.weak_spots import Group, WeakSpotSearch, judgement_columns
from auditor.results.ratings import ratings
from auditor.stats.arrays import unit_codes
from auditor.stats.estimation import general_figures
from auditor.stats.estimation.corrected import CorrectedLabels, correct_labels, unsampled
from auditor.stats.estimation.differences import judge_gaps, mean
from auditor.stats.estimation.general import Units, UnitSums, scaled
from auditor.stats.estimation.metrics import evaluate, judge_formulas, verdict_cells
from auditor.stats.estimation.reviewer_errors import reviewer_errors
from auditor.stats.types import NONE, Bools, Estimate, Ints, Population

RATES = "miss_rate", "false_alarm_rate"
BALANCED = "balanced_error"


@dataclass(frozen=True)
class Part:
    """A judge's errors on some of the responses that it judged."""

    share: float
    """Of all those that it judged."""
    error_rate: Estimate
    errors_seen: int
    labelled: int


@dataclass(frozen=True)
class WeakSpot(Part):
    group: Group

    @property
    def where(self) -> str:
        return self.group.where

    def to_dict(self) -> dict[str, Any]:
        return {"where": self.where, "share": self.share, "error_rate": self.error_rate.to_dict()}


@dataclass(frozen=True)
class Errors:
    """A judge's rates, or a reviewer's, as to whether a response is the event."""

    balanced_error: Estimate
    miss_rate: Estimate
    false_alarm_rate: Estimate

    def to_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name).to_dict() for name in (BALANCED, *RATES)}


@dataclass(frozen=True)
class RankedJudge(Errors):
    name: str
    rank: int
    """One more than the number of judges that are clearly better."""
    ahead_of: int
    """How many it is clearly better than."""
    no_verdict: int
    seen: tuple[int, int]
    """Its misses and its false alarms among the labelled responses."""
    weak_spots: list[WeakSpot]
    """The weakest first. They may overlap."""
    elsewhere: Part | None
    """Outside every weak spot, if it has any."""

    def to_dict(self) -> dict[str, Any]:
        spots = [spot.to_dict() for spot in self.weak_spots]
        rest = {"no_verdict": self.no_verdict, "weak_spots": spots}
        return {"name": self.name, "rank": self.rank} | super().to_dict() | rest


@dataclass(frozen=True)
class JudgeRanking:
    rubric: Rubric
    model: str | None
    """The model whose responses it covers, or None for all."""
    judges: list[RankedJudge]
    """Best first."""
    people: Errors | None
    """One reviewer against the others, where any item has two independent labels."""
    labelled: int
    unsampled: int
    """Responses that are left out, as no sample covers them."""
    unsearched: Sequence[str] = ()
    """The imported columns in which no weak spot is sought, as they hold labels or verdicts."""

    def judge(self, name: str) -> RankedJudge:
        return next(judge for judge in self.judges if judge.name == name)

    @property
    def rated(self) -> list[RankedJudge]:
        """Those that have a balanced error, and so a rank."""
        return [it for it in self.judges if it.balanced_error.value is not None]

    def place(self, judge: RankedJudge) -> str:
        """Its rank as it is written: “3”, “=1” where that is shared, or nothing if it has none."""
        level = [it.name for it in self.rated if it.rank == judge.rank]
        return "=" * (len(level) > 1) + str(judge.rank) if judge.name in level else ""

    def to_dict(self) -> dict[str, Any]:
        people = self.people and self.people.to_dict()
        return {"judges": [judge.to_dict() for judge in self.judges], "people": people}


class _Figures:
    """Judges' rates on any slices of a snapshot, less the responses that pooled figures omit."""

    def __init__(self, snapshot: Snapshot, corrected: CorrectedLabels, chosen: Bools) -> None:
        self.population, self.corrected = snapshot.population, corrected
        self.units = Units.of(self.population, corrected)
        self.chosen = chosen[snapshot.rows]
        sampled = self.chosen & ~unsampled(corrected)
        self.used = sampled if sampled.any() else self.chosen
        self.whole = np.where(self.used, 0, NONE)

    def count(self, subjects: Bools) -> int:
        return round(float(self.corrected.frequency_weights[subjects].sum()))

    def _rates(self, judge: int, slices: Ints, *names: str) -> dict[str, Estimate]:
        cells = verdict_cells(self.population, self.corrected, slices, 1, judge)
        formulas = judge_formulas(self.population, cells.size)
        return evaluate(cells, {name: formulas[name] for name in names})[0]

    def errors(self, judge: int) -> dict[str, Estimate]:
        rates = self._rates(judge, self.whole, *RATES)
        return with_balanced(self.population, self.units, self.whole, [rates], judge)[0]

    def gap(self, first: int, second: int) -> Estimate:
        """The first's balanced error less the second's, on the same labels."""
        gaps = judge_gaps(self.population, self.corrected, self.whole, 1, first, second)
        (gap,) = with_balanced(self.population, self.units, self.whole, gaps, first, second)
        return gap[BALANCED]

    def seen(self, judge: int) -> tuple[int, int]:
        verdicts, labels = self.population.verdicts[:, judge], self.corrected.labels
        checked = self.used & (verdicts != NONE) & (labels != NONE)
        flagged, event = self.population.event[verdicts], self.population.event[labels]
        return self.count(checked & event & ~flagged), self.count(checked & ~event & flagged)

    def part(self, judge: int, subjects: Bools) -> Part:
        verdicts, labels = self.population.verdicts[:, judge], self.corrected.labels
        judged = self.used & (verdicts != NONE)
        slices = np.where(judged & subjects, 0, NONE)
        rate = self._rates(judge, slices, "error_rate")
        rate = general_figures.of_judge(self.population, self.units, slices, judge, [rate])[0]
        labelled = judged & subjects & (labels != NONE)
        return Part(
            self.count(judged & subjects) / self.count(judged),
            rate["error_rate"],
            self.count(labelled & (labels != verdicts)),
            self.count(labelled),
        )


def _balanced(rates: Mapping[str, Estimate]) -> Estimate:
    """One wrong guess at a label moves both rates the same way, so their margins add up."""
    return mean(rates[RATES[0]], rates[RATES[1]], related=True)


def with_balanced(
    population: Population,
    units: Units,
    slices: Ints,
    rates: Sequence[Mapping[str, Estimate]],
    first: int,
    second: int | None = None,
) -> list[dict[str, Estimate]]:
    """Each slice's `RATES` and their mean, with `general`: of a judge, or of one less another."""
    event, verdicts = population.event, population.verdicts.astype(np.int64)
    width, other = len(event), first if second is None else second
    a, b = (
        general_figures.judge_rates(event, said, RATES)
        for said in np.divmod(np.arange(width**2), width)
    )
    figures = a if second is None else {n: [*a[n], *scaled(b[n], -1)] for n in RATES}
    figures[BALANCED] = scaled([rate for name in RATES for rate in figures[name]], 0.5)
    judged = np.where((verdicts[:, [first, other]] == NONE).any(1), NONE, slices)
    cells = verdicts[:, first] * width + verdicts[:, other]
    sums = UnitSums(units, judged, len(rates), cells, width**2)
    return sums.widen([{**it, BALANCED: _balanced(it)} for it in rates], figures)


class JudgeComparison:
    """The judges of one snapshot, on all responses or on one model's."""

    def __init__(self, snapshot: Snapshot, model: str | None = None) -> None:
        self._snapshot, self._model = snapshot, model
        self._chosen: Bools = np.ones(len(snapshot.ids), bool)
        if model is not None:
            self._chosen = snapshot.model == snapshot.actors.find("model", model)

    @cached_property
    def _corrected(self) -> CorrectedLabels:
        return correct_labels(self._snapshot.population, self._snapshot.evidence)

    @cached_property
    def _search(self) -> WeakSpotSearch:
        return WeakSpotSearch(self._snapshot, self._corrected)

    def _figures(self, groups: tuple[Group, ...]) -> tuple[Snapshot, _Figures]:
        """For the whole, and for these groups."""
        whole = self._snapshot
        columns = [self._search.members(group).view("i1") for group in groups]
        state = [hash(it.tobytes()) for it in columns]  # Sampled traits move with the labels.
        snapshot = collapsed(whole, (JudgeComparison, groups), columns, state)
        corrected = (
            self._corrected
            if snapshot is whole
            else correct_labels(snapshot.population, snapshot.evidence)
        )
        return snapshot, _Figures(snapshot, corrected, self._chosen)

    def weak_spots(self, judge: str) -> tuple[list[WeakSpot], Part | None]:
        """A judge's weak spots, by the least that each one's error rate could be, and the rest."""
        whole, at = self._snapshot, self._snapshot.judge(judge)
        groups = tuple(self._search.groups(at, self._chosen[whole.rows]))
        if not groups:
            return [], None
        snapshot, figures = self._figures(groups)
        members = [self._search.members(group)[snapshot.rows] for group in groups]
        spots = [
            WeakSpot(**vars(figures.part(at, rows)), group=group)
            for group, rows in zip(groups, members, strict=True)
        ]
        spots.sort(key=lambda spot: -(spot.error_rate.in_general.low or 0))
        rest = figures.part(at, ~np.any(members, axis=0))
        return spots, rest if rest.share else None

    def ranking(self, search: str | None = None) -> JudgeRanking:
        """With the weak spots of every judge or, to save time, of the one to `search`."""
        snapshot, figures = self._figures(())
        names = snapshot.judges
        errors = [figures.errors(judge) for judge in range(len(names))]
        better = np.zeros((len(names), len(names)), bool)
        for first, second in combinations(range(len(names)), 2):
            if errors[first][BALANCED].numbers and errors[second][BALANCED].numbers:
                low, high = figures.gap(first, second).general or (0, 0)
                better[first, second], better[second, first] = high < 0, low > 0
        judges, asked = [], figures.count(figures.chosen)
        for at, name in enumerate(names):
            silent = snapshot.population.verdicts[:, at] == NONE
            judged = figures.count(figures.used & ~silent)
            spots, elsewhere = self.weak_spots(name) if search in (None, name) else ([], None)
            judges.append(
                RankedJudge(
                    **{metric: it.resting_on(judged, asked) for metric, it in errors[at].items()},
                    name=name,
                    rank=1 + int(better[:, at].sum()),
                    ahead_of=int(better[at].sum()),
                    no_verdict=figures.count(figures.chosen & silent),
                    seen=figures.seen(at),
                    weak_spots=spots,
                    elsewhere=elsewhere,
                )
            )
        judges.sort(key=lambda it: ((v := it.balanced_error.value) is None, it.rank, v or 0))
        labelled = figures.count(figures.used & (figures.corrected.labels != NONE))
        left_out = asked - figures.count(figures.used)
        return JudgeRanking(
            snapshot.rubric,
            self._model,
            judges,
            self._people(),
            labelled,
            left_out,
            judgement_columns(self._snapshot),
        )

    def _people(self) -> Errors | None:
        snapshot, rated = self._snapshot, ratings(self._snapshot)
        chosen = self._chosen[rated.rows] & (rated.weights > 0)
        twice = chosen & ((rated.codes != NONE).sum(1) > 1)
        if not twice.any():
            return None
        units = unit_codes(snapshot.population)[np.searchsorted(snapshot.rows, rated.rows[twice])]
        rates = reviewer_errors(rated.codes[twice], snapshot.event, rated.weights[twice], units)
        wide = _balanced({name: it.in_general for name, it in rates.items()}).numbers
        rates[BALANCED] = replace(_balanced(rates), general=wide[1:] if wide else None)
        used, asked = (round(float(rated.weights[it].sum())) for it in (twice, chosen))
        return Errors(**{name: it.resting_on(used, asked) for name, it in rates.items()})
