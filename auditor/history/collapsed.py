"""A snapshot of a very large project that gives the same figures from far fewer rows."""

from collections.abc import Hashable, Iterable

from auditor.history.scope import STUDY, TUNED_SIDE, other_column
from auditor.history.snapshot import Snapshot
from auditor.history.studies import in_use
from auditor.stats.estimation.collapse import RowClasses
from auditor.stats.types import Ints

WORTHWHILE = 20_000
"""With fewer responses, collapsing would cost more than it saves."""
_OF_STUDIES = (STUDY, TUNED_SIDE, "axis", "identity")
"""With the category, the columns that the studies' figures are split by."""


def collapsed(
    snapshot: Snapshot, name: Hashable = None, columns: Iterable[Ints] = (), state: object = None
) -> Snapshot:
    """Only for figures by model and by these columns of codes, which `name` stands for.

    If those can change with the labels, `state` must too.
    """
    if len(snapshot.rows) < WORTHWHILE:
        return snapshot
    # Figures that join two samples, of harm or of cohorts, keep apart whatever either does.
    harm = snapshot.harm()
    studied = any(snapshot.rubric.name in study.rubrics for study in in_use(snapshot.store))
    snapshots = [snapshot, harm] if harm else [snapshot]
    classes = snapshot.cache.get(
        (_classes, name, len(snapshots), studied),
        lambda: _classes(snapshot, harm, [*columns, *(_of_studies(snapshot) if studied else ())]),
        state,
    )
    rows, frequency_weights = classes.collapse([it.evidence for it in snapshots])
    return snapshot.keeping(snapshot.rows[rows], frequency_weights, classes.unit_sizes[rows])


def _of_studies(snapshot: Snapshot) -> list[Ints]:
    columns = (other_column(snapshot.dataset, name) for name in _OF_STUDIES)
    return [column.codes for column in (snapshot.column("category"), *columns)]


def _classes(snapshot: Snapshot, harm: Snapshot | None, wanted: Iterable[Ints]) -> RowClasses:
    columns = [*wanted, *(harm.verdicts.labels.T if harm else ())]
    if snapshot.awaits_cohort.any():
        cohorts = snapshot.prompt_cohort, snapshot.dataset.imported_cohort
        columns += [snapshot.awaits_cohort.view("i1"), *(it[snapshot.prompt] for it in cohorts)]
    return RowClasses(snapshot.population, [codes[snapshot.rows] for codes in columns])
