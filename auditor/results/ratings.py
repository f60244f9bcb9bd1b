"""The independent labels that agreement is measured on."""

from dataclasses import dataclass, replace

import numpy as np

from auditor.history.marks import Standing
from auditor.history.view import View
from auditor.ids import lot
from auditor.stats.agreement import Agreement, agreement
from auditor.stats.arrays import locate, present
from auditor.stats.types import NONE, Bools, Floats, Ints
from auditor.stats.weighting import TWICE, Second, weights


@dataclass(frozen=True)
class Ratings:
    rows: Ints
    """The view's rows that have two independent labels, and those that no such row stands for."""
    codes: Ints
    """[rows, reviewers] label codes, or NONE."""
    reviewers: list[int]
    weights: Floats
    """How many of the view's rows each stands for."""
    labels: int
    ordered: bool

    def agreement(self, chosen: Bools) -> Agreement:
        """Agreement in a part of the set, given as a mask over `rows`."""
        return agreement(self.codes[chosen], self.labels, self.ordered, self.weights[chosen])


def ratings(view: View) -> Ratings:
    """Tie-breaking labels are left out: they are asked for only where reviewers disagreed."""
    code: dict[str | None, int] = {name: index for index, name in enumerate(view.rubric.names)}
    given = [
        (subject, reviewer, code.get(mark.row.label, NONE))
        for subject, standing in view.standings.items()
        if len(standing.independent) > 1
        for reviewer, mark in standing.independent.items()
        if mark.row.source != "tiebreak"
    ]
    subjects, people, labels = np.array(given, np.int64).reshape(-1, 3).T
    rows = locate(view.ids, subjects)
    there = rows != NONE
    there[there] = view.included[rows[there]]
    rows, people, labels = rows[there], people[there], labels[there]
    twice = np.bincount(rows[labels != NONE], minlength=len(view.ids)) > 1
    weight = _weights(view, twice)
    items = np.flatnonzero(twice | (weight > 0))
    reviewers = sorted(set(people.tolist()), key=lambda id_: view.actors.name(id_).casefold())
    codes = np.full((len(items), len(reviewers)), NONE, np.int8)
    for column, reviewer in enumerate(reviewers):
        own = (people == reviewer) & twice[rows]
        codes[np.searchsorted(items, rows[own]), column] = labels[own]
    rubric = view.rubric
    return Ratings(items, codes, reviewers, weight[items], len(rubric.labels), rubric.ordered)


def _weights(view: View, twice: Bools) -> Floats:
    """For each of the view's rows, even where it has been thinned."""
    found = np.zeros(len(view.ids))
    if not twice.any() or twice[view.included].all():
        return twice.astype(float)
    second = _seconds(view, twice)
    inside = view.included
    if view.rubric.name == "cohort":
        # People are asked only about prompts that need a cohort, so the set is those.
        inside = second != Second.UNLABELLED
    rows = np.flatnonzero(inside)
    population = replace(
        view.population,
        ids=view.ids[rows],
        group=view.model[rows],
        cohort=view.cohort[rows],
        verdicts=np.zeros((len(rows), 0), np.int8),
        copies=None,
    )
    found[rows] = weights(population, view.evidence, second[rows])
    return found


def _seconds(view: View, twice: Bools) -> Ints:
    """The `Second` of each of the view's rows."""
    second = np.where(view.lender == NONE, Second.UNLABELLED, Second.REUSED)
    rows = locate(view.ids, view.standings).tolist()
    for row, (subject, standing) in zip(rows, view.standings.items(), strict=True):
        if row != NONE and (standing.labels or standing.ruling):
            second[row] = _second(view, subject, standing, bool(twice[row]))
    declared = (made.round.draws for made in view.drawn if made.entry.kind == "sample")
    sample = present(view.ids, (id_ for draws in declared for id_ in draws))
    imported = sample[_imported_alone(view, sample)]
    second[imported] = np.where(
        np.isin(second[imported], TWICE), Second.DECLARED_TWICE, Second.DECLARED_ONCE
    )
    return second


def _imported_alone(view: View, rows: Ints) -> Bools:
    """Which rows have labels, none of which was given in Auditor."""
    standings = (view.standings[id_] for id_ in view.ids[rows].tolist())
    return np.array([bool(it.labels or it.ruling) and not _reviewed(it) for it in standings], bool)


def _reviewed(standing: Standing) -> bool:
    return any(mark.row.source != "import" for mark in standing.labels.values())


def _second(view: View, subject: int, standing: Standing, twice: bool) -> Second:
    if twice:
        by_lot = any(mark.row.source == "second" for mark in standing.independent.values())
        return Second.GIVEN if by_lot else Second.CHOSEN
    if not _reviewed(standing):
        return Second.NEVER
    if lot("second", view.rubric.name, subject) >= view.settings.second_share:
        return Second.PASSED_OVER
    # A second label that isn't independent is lost too: the item may have been opened for cause.
    lost = standing.ruling or standing.skipped_by - standing.labels.keys()
    return Second.LOST if lost or len(standing.labels) > 1 else Second.WAITING
