"""The independent labels that agreement is measured on."""

from dataclasses import dataclass, field, replace

import numpy as np

from auditor.db.rows import LabelSource
from auditor.domain.entries import Kind
from auditor.history.labels import LabelState
from auditor.history.snapshot import Snapshot
from auditor.stats.arrays import locate, present
from auditor.stats.estimation.agreement import Agreement, agreement
from auditor.stats.estimation.agreement_weights import TWICE, Second, weights
from auditor.stats.types import NONE, Bools, Floats, Ints
from auditor.util.cache import Cache
from auditor.util.ids import stable_uniform


@dataclass(frozen=True)
class Ratings:
    rows: Ints
    """The rows that have two independent labels, and those that no such row stands for."""
    codes: Ints
    """[rows, reviewers] label codes, or NONE."""
    reviewers: list[int]
    weights: Floats
    """How many of the snapshot's rows each stands for."""
    labels: int
    ordered: bool
    _cache: Cache = field(default_factory=Cache, compare=False, repr=False)

    def agreement(self, chosen: Bools) -> Agreement:
        """Agreement in a part of the set, given as a mask over `rows`."""
        return self._cache.get(
            chosen.tobytes(),
            lambda: agreement(self.codes[chosen], self.labels, self.ordered, self.weights[chosen]),
        )


def ratings(snapshot: Snapshot) -> Ratings:
    """Tie-breaking labels are left out: they are asked for only where reviewers disagreed."""
    code: dict[str | None, int] = {name: index for index, name in enumerate(snapshot.rubric.names)}
    given = [
        (subject, reviewer, code.get(record.row.label, NONE))
        for subject, label_state in snapshot.label_states.items()
        if len(label_state.independent) > 1
        for reviewer, record in label_state.independent.items()
        if record.row.source != LabelSource.TIEBREAK
    ]
    subjects, people, labels = np.array(given, np.int64).reshape(-1, 3).T
    rows = locate(snapshot.ids, subjects)
    there = rows != NONE
    there[there] = snapshot.included[rows[there]]
    rows, people, labels = rows[there], people[there], labels[there]
    twice = np.bincount(rows[labels != NONE], minlength=len(snapshot.ids)) > 1
    weight = _weights(snapshot, twice)
    items = np.flatnonzero(twice | (weight > 0))
    reviewers = sorted(set(people.tolist()), key=lambda id_: snapshot.actors.name(id_).casefold())
    codes = np.full((len(items), len(reviewers)), NONE, np.int8)
    for column, reviewer in enumerate(reviewers):
        own = (people == reviewer) & twice[rows]
        codes[np.searchsorted(items, rows[own]), column] = labels[own]
    rubric = snapshot.rubric
    return Ratings(items, codes, reviewers, weight[items], len(rubric.labels), rubric.ordered)


def _weights(snapshot: Snapshot, twice: Bools) -> Floats:
    """For each of the snapshot's rows, even where it has been collapsed."""
    weight = np.zeros(len(snapshot.ids))
    if not twice.any() or twice[snapshot.included].all():
        return twice.astype(float)
    second = _seconds(snapshot, twice)
    inside = snapshot.included
    if snapshot.rubric.sets_cohort:
        # People are asked only about prompts that need a cohort, so the set is those.
        inside = second != Second.UNLABELLED
    rows = np.flatnonzero(inside)
    population = replace(
        snapshot.population,
        ids=snapshot.ids[rows],
        group=snapshot.model[rows],
        cohort=snapshot.cohort[rows],
        verdicts=np.zeros((len(rows), 0), np.int8),
        frequency_weights=None,
    )
    weight[rows] = weights(population, snapshot.evidence, second[rows])
    return weight


def _seconds(snapshot: Snapshot, twice: Bools) -> Ints:
    """The `Second` of each of the snapshot's rows."""
    second = np.where(snapshot.reused_from == NONE, Second.UNLABELLED, Second.REUSED)
    rows = locate(snapshot.ids, snapshot.label_states).tolist()
    for row, (subject, label_state) in zip(rows, snapshot.label_states.items(), strict=True):
        if row != NONE and (label_state.labels or label_state.ruling):
            second[row] = _second(snapshot, subject, label_state, bool(twice[row]))
    declared = (made.round.draws for made in snapshot.drawn if made.entry.kind == Kind.SAMPLE)
    sample = present(snapshot.ids, (id_ for draws in declared for id_ in draws))
    imported = sample[_imported_alone(snapshot, sample)]
    second[imported] = np.where(
        np.isin(second[imported], TWICE), Second.DECLARED_TWICE, Second.DECLARED_ONCE
    )
    return second


def _imported_alone(snapshot: Snapshot, rows: Ints) -> Bools:
    """Which rows have labels, none of which was given in Auditor."""
    label_states = (snapshot.label_states[id_] for id_ in snapshot.ids[rows].tolist())
    return np.array(
        [bool(it.labels or it.ruling) and not _reviewed(it) for it in label_states], bool
    )


def _reviewed(label_state: LabelState) -> bool:
    return any(record.row.source != LabelSource.IMPORT for record in label_state.labels.values())


def _second(snapshot: Snapshot, subject: int, label_state: LabelState, twice: bool) -> Second:
    if twice:
        by_lot = any(
            record.row.source == LabelSource.SECOND for record in label_state.independent.values()
        )
        return Second.GIVEN if by_lot else Second.CHOSEN
    if not _reviewed(label_state):
        return Second.NEVER
    if stable_uniform("second", snapshot.rubric.name, subject) >= snapshot.settings.second_share:
        return Second.PASSED_OVER
    # A second label that isn't independent is lost too: the item may have been opened for cause.
    lost = label_state.ruling or label_state.skipped_by - label_state.labels.keys()
    return Second.LOST if lost or len(label_state.labels) > 1 else Second.WAITING
