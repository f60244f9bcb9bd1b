"""The groups of a project's responses in which a judge is clearly worse than elsewhere."""

import re
from dataclasses import dataclass

import numpy as np

from auditor.domain.categories import category_title
from auditor.domain.column_roles import key
from auditor.domain.entries import ImportBody
from auditor.history.categorical import Categorical
from auditor.history.snapshot import Snapshot
from auditor.history.traits import TRAITS, traits
from auditor.stats.arrays import unit_codes
from auditor.stats.estimation.corrected import CorrectedLabels, unsampled
from auditor.stats.estimation.weak_spots import FEWEST_ERRORS, find_weak_spots
from auditor.stats.types import NONE, Bools
from auditor.util.cache import cached
from auditor.util.words import title

_ALWAYS = "model", "category", "language"
_MOST_VALUES = 50
"""Any other column with more is taken for ids or free text, and isn't searched."""
_JUDGING = re.compile(r"(label|verdict|annot|judge|judgment|rater|rating|review|final|agreement)")
_FLAG = re.compile(r"yes|no|y|n|true|false|[\d.]+", re.IGNORECASE)


@dataclass(frozen=True)
class Group:
    """The responses that have one value in one column."""

    column: str
    value: str

    @property
    def where(self) -> str:
        """“Category: homonyms”, “Harmful requests”, or “Over 400 words”."""
        if self.column in TRAITS:
            return self.value
        if self.column == "cohort":
            return f"{title(self.value)} requests"
        value = category_title(self.value) if self.column == "category" else self.value
        return f"{title(self.column)}: {value}"

    def members(self, snapshot: Snapshot) -> Bools:
        """Which of the snapshot's rows are in it."""
        column = searched_columns(snapshot)[self.column]
        members: Bools = column.codes == column.values.index(self.value)
        return members


@cached
def judgement_columns(snapshot: Snapshot) -> list[str]:
    """The imported columns that hold someone's opinion of a response, by their names or values.

    They aren't searched: that a judge errs where the label is “unsafe” says nothing of where.
    """
    readings = (it for entry in snapshot.store.of_kind(ImportBody) for it in entry.body.columns)
    likely = {it.name for it in readings if it.looks_like_labels}
    return [
        name
        for name, column in snapshot.dataset.other_columns.items()
        if any(map(_JUDGING.match, key(name).split("_")))
        or (name in likely and not all(map(_FLAG.fullmatch, column.values)))
    ]


@cached
def searched_columns(snapshot: Snapshot) -> dict[str, Categorical]:
    """The columns that divide the responses, less any that does so just as an earlier one does."""
    names = sorted(snapshot.column_names(), key=lambda name: name not in _ALWAYS)
    names = [name for name in names if name not in judgement_columns(snapshot)]
    kept: dict[bytes, tuple[str, Categorical]] = {}
    for name, column in ({it: snapshot.column(it) for it in names} | traits(snapshot)).items():
        used = Categorical.used(column.codes[snapshot.rows], column.values)
        few = name in _ALWAYS or len(used.values) <= _MOST_VALUES
        if few and (used.codes != used.codes[:1]).any():
            kept.setdefault(used.codes.tobytes(), (name, column))
    return dict(kept.values())


def weak_groups(
    snapshot: Snapshot, corrected: CorrectedLabels, judge: int, among: Bools | None = None
) -> list[Group]:
    """Search a whole snapshot, or the subjects of its population that are `among` these."""
    wrong = corrected.labels != snapshot.population.verdicts[:, judge]
    if np.count_nonzero(wrong & (corrected.labels != NONE)) < FEWEST_ERRORS:
        return []  # No group could count, so the texts needn't be read.
    columns, population = list(searched_columns(snapshot).items()), snapshot.population
    # Where nothing was drawn or labelled, all that is known is the judges' own vote.
    known = corrected.covered | (corrected.labels != NONE)
    known &= ~unsampled(corrected) & (np.True_ if among is None else among)
    found = find_weak_spots(
        corrected,
        population.verdicts[:, judge],
        known,
        unit_codes(population),
        [column.codes[snapshot.rows] for _, column in columns],
        len(snapshot.judges),
    )
    return [Group(columns[at][0], columns[at][1].values[code]) for at, code in found]
