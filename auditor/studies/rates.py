"""Rates by model, as people's labels and as each judge give them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from math import inf
from typing import Any

import numpy as np

from auditor.history.categorical import Categorical
from auditor.history.missing import calls_of
from auditor.history.snapshot import Snapshot
from auditor.stats.estimation.corrected import CorrectedLabels
from auditor.stats.estimation.intervals import Cells
from auditor.stats.types import NONE, Z95, Bools, Estimate, Floats, Ints

NOTHING_TO_COUNT = "The model has no such responses."


@dataclass(frozen=True)
class Value:
    """One figure of one model."""

    estimate: Estimate
    responses: int
    judges: dict[str, tuple[float | None, int]] = field(default_factory=dict)
    """Each judge's own figure, and the number of verdicts that it rests on."""


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    meaning: str
    models: dict[str, Value]
    coefficient: bool = False
    """Written as 0.93, not as a percentage."""
    audited: bool = True
    """False where it is worked out from the responses, with no label to estimate."""

    def to_dict(self, model: str) -> dict[str, Any]:
        value = self.models[model]
        fields: dict[str, Any] = {"responses": value.responses}
        fields["audited" if self.audited else "computed"] = value.estimate.to_dict()
        own = {name: {"value": rate, "verdicts": n} for name, (rate, n) in value.judges.items()}
        return fields | ({"judges": own} if self.audited else {})


def parts(column: Categorical, rows: Bools, most: float = inf) -> dict[str, Bools]:
    """These rows, by their value in a column. Nothing, if they have more values than `most`."""
    codes = np.unique(column.codes[rows & (column.codes != NONE)]).tolist()
    named = sorted((column.values[code], code) for code in codes if len(codes) <= most)
    return {name: rows & (column.codes == code) for name, code in named}


class RateEstimator:
    """Sums over the `chosen` rows of a snapshot, which may be collapsed."""

    def __init__(self, snapshot: Snapshot, corrected: CorrectedLabels, chosen: Bools) -> None:
        self.snapshot, self._corrected = snapshot, corrected
        self.chosen = chosen & snapshot.included

    @cached_property
    def models(self) -> dict[str, Bools]:
        """The chosen rows of each model that has some."""
        rows = {
            name: self.chosen & (self.snapshot.model == id_)
            for id_, name in self.snapshot.models.items()
        }
        return {name: own for name, own in rows.items() if own.any()}

    @cached_property
    def _model(self) -> Ints:
        """For each of `snapshot.rows`: its model's place in `models`, or NONE."""
        model = np.full(len(self.snapshot.rows), NONE)
        for code, own in enumerate(self.models.values()):
            model[own[self.snapshot.rows]] = code
        return model

    def weights(self, labels: Collection[str]) -> Floats:
        return np.array([name in labels for name in self.snapshot.rubric.names], float)

    def share(
        self,
        labels: Collection[str],
        where: Bools | None = None,
        among: Collection[str] | None = None,
        z: float = Z95,
    ) -> dict[str, Value]:
        """The share of these labels, in all responses or `among` those with certain labels."""
        return self.shares(labels, [self.chosen if where is None else where], among, z)[0]

    def shares(
        self,
        labels: Collection[str],
        wheres: Sequence[Bools],
        among: Collection[str] | None = None,
        z: float = Z95,
    ) -> list[dict[str, Value]]:
        """The same in each of several sets of rows, which don't overlap."""
        below = self.weights(among or self.snapshot.rubric.names)
        return self.ratios(self.weights(labels)[None], below[None], wheres, z=z)

    def ratios(
        self,
        above: Floats,
        below: Floats,
        wheres: Sequence[Bools],
        cells: Ints | None = None,
        z: float = Z95,
    ) -> list[dict[str, Value]]:
        """A ratio of two sums. `above` and `below` weigh each label [C, L] in each of `cells`."""
        snapshot, count = self.snapshot, len(self.models) * len(wheres)
        if not count:
            return [{} for _ in wheres]
        kept, weights = snapshot.rows, self._corrected.frequency_weights
        slices = np.full(len(kept), NONE)
        for at, where in enumerate(wheres):
            inside = where[kept] & (self._model != NONE)
            slices[inside] = at * len(self.models) + self._model[inside]
        cell = np.zeros(len(kept), np.int64) if cells is None else cells[kept]
        summed = Cells(self._corrected, slices, count, cell, len(above))
        audited = summed.ratio(above[:, None], below[:, None], z).estimates([NOTHING_TO_COUNT])
        judged: list[dict[str, tuple[float | None, int]]] = [{} for _ in range(count)]
        sizes = np.rint(summed.size.sum(1)).astype(int).tolist()
        for judge, said in zip(snapshot.judges, snapshot.population.verdicts.T, strict=True):
            rows = np.flatnonzero((slices != NONE) & (said != NONE))
            top, bottom, verdicts = (
                np.bincount(slices[rows], part[cell[rows], said[rows]] * weights[rows], count)
                for part in (above, below, np.ones(above.shape))
            )
            for own, over, under, n, size in zip(judged, top, bottom, verdicts, sizes, strict=True):
                # A parser that reads only one kind of question can't speak for the others.
                own[judge] = float(over / under) if under and 2 * n >= size else None, int(n)
        values = map(Value, (part[0] for part in audited), sizes, judged)
        return [self.marked({name: next(values) for name in self.models}, it) for it in wheres]

    def marked(
        self, values: dict[str, Value], where: Bools | None = None, scored: Bools | None = None
    ) -> dict[str, Value]:
        """Each model's value, marked if the model lacks answers that belong among these rows, or
        if it rests on the `scored` ones alone."""
        snapshot, marked = self.snapshot, {}
        rows = self.chosen if where is None else self.chosen & where
        may_hold = cache(lambda: self._may_hold(rows))
        for name, value in values.items():
            calls = calls_of(snapshot, snapshot.actors.find("model", name))
            missing = calls.unidentified
            if calls.missing.any():
                missing += int(calls.missing[may_hold()[calls.prompts]].sum())
            own = rows & self.models[name]
            held, used = (
                int(np.count_nonzero(it)) for it in (own, own if scored is None else own & scored)
            )
            marked[name] = replace(value, estimate=value.estimate.resting_on(used, held + missing))
        return marked

    def _may_hold(self, rows: Bools) -> Bools:
        """By prompt: false if it, its category or its cohort has answers, but none in `rows`."""
        snapshot, size = self.snapshot, len(self.snapshot.prompt_cohort)
        possible = np.ones(size, bool)
        answered = snapshot.prompt[snapshot.included], snapshot.prompt[rows]
        for kind in (np.arange(size), snapshot.dataset.category.codes, snapshot.prompt_cohort):
            anywhere, here = (np.isin(kind, kind[it]) for it in answered)
            possible &= here | ~anywhere
        return possible
