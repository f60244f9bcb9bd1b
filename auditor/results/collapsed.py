"""A snapshot of a very large project that gives the same figures from far fewer rows."""

from collections.abc import Hashable, Iterable

from auditor.history.snapshot import Snapshot
from auditor.stats.estimation.collapse import RowClasses
from auditor.stats.types import Ints
from auditor.studies.measures import study_of

WORTHWHILE = 20_000
"""With fewer responses, collapsing would cost more than it saves."""


def collapsed(
    snapshot: Snapshot, name: Hashable = None, columns: Iterable[Ints] = (), state: object = None
) -> Snapshot:
    """Only for figures by model and by these columns of codes, which `name` stands for.

    If those can change with the labels, `state` must too. A study's figures need every row.
    """
    if len(snapshot.rows) < WORTHWHILE or study_of(snapshot):
        return snapshot
    # Figures that join two samples, of harm or of cohorts, keep apart whatever either does.
    harm = snapshot.harm()
    snapshots = [snapshot, harm] if harm else [snapshot]
    classes = snapshot.cache.get(
        (_classes, name, len(snapshots)), lambda: _classes(snapshot, harm, columns), state
    )
    rows, frequency_weights = classes.collapse([it.evidence for it in snapshots])
    return snapshot.keeping(snapshot.rows[rows], frequency_weights, classes.unit_sizes[rows])


def _classes(snapshot: Snapshot, harm: Snapshot | None, wanted: Iterable[Ints]) -> RowClasses:
    columns = [*wanted, *(harm.verdicts.labels.T if harm else ())]
    if snapshot.awaits_cohort.any():
        cohorts = snapshot.prompt_cohort, snapshot.dataset.imported_cohort
        columns += [snapshot.awaits_cohort.view("i1"), *(it[snapshot.prompt] for it in cohorts)]
    return RowClasses(snapshot.population, [codes[snapshot.rows] for codes in columns])
