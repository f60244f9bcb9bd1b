"""Which responses a rubric is about, in a project that has studies."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from auditor.domain.entries import ALL_DATA, StudyBody
from auditor.domain.rubrics import Rubric
from auditor.history.categorical import Categorical
from auditor.history.dataset import Dataset
from auditor.history.log import History
from auditor.stats.types import NONE, Bools
from auditor.util.words import normalize_name

STUDY = "study"
"""The column that names a response's study."""
TUNED_SIDE = "tuned_side"
"""The column that says which of two responses is the tuned model's. No reviewer is shown it."""


@dataclass(frozen=True)
class RubricScope:
    """The values of the column `study` that a rubric takes in, or else those that it leaves."""

    only: str = ""
    without: frozenset[str] = frozenset()

    @classmethod
    def of(cls, history: History, rubric: Rubric) -> "RubricScope":
        if rubric.subject == "prompt" or history.db.is_packet:
            return cls()  # A packet holds its rubric's items and no others.
        claimed = {other.scope for other in history.rubrics.values() if other.scope}
        studies = [entry.body for entry in history.of_kind(StudyBody)]
        claimed |= {body.study for body in studies}
        claimed -= {body.study for body in studies if rubric.name in body.rubrics}
        return cls(rubric.scope, frozenset(claimed))

    def takes(self, study: str) -> bool:
        """Whether it takes in a response with this value."""
        return (
            normalize_name(study) == self.only
            if self.only
            else normalize_name(study) not in self.without
        )

    def rows(self, dataset: Dataset) -> Bools | None:
        """None, with nothing read, where it takes in everything."""
        return self._takes(other_column(dataset, STUDY)) if self.only or self.without else None

    def prompts(self, dataset: Dataset) -> Bools:
        """The same for prompts, by their own columns."""
        size = len(dataset.prompt_ids)
        columns = dataset.prompt_columns if self.only or self.without else {}
        study = _named(columns, STUDY, size)
        taken: Bools = self._takes(study) | (study.codes == NONE)
        return taken

    def _takes(self, study: Categorical) -> Bools:
        return _among(study, [self.only]) if self.only else ~_among(study, self.without)


def _named(columns: Mapping[str, Categorical], name: str, size: int) -> Categorical:
    """Sources may spell a column differently. Where a row has both, `name` itself decides."""
    alike = (other for known, other in columns.items() if name == normalize_name(known) != known)
    return reduce(
        Categorical.over, alike, columns.get(name) or Categorical(np.full(size, NONE), [])
    )


def _among(column: Categorical, values: Collection[str]) -> Bools:
    wanted = [code for code, value in enumerate(column.values) if normalize_name(value) in values]
    return np.isin(column.codes, wanted)


def population_state(history: History, rubric: str) -> tuple[int, RubricScope]:
    """A value that changes with the data, and with any scope that bears on the rubric."""
    with history.lock:
        return history.last_change(*ALL_DATA), RubricScope.of(history, history.rubric(rubric))


def other_column(dataset: Dataset, name: str) -> Categorical:
    """One of the sources' other columns, in any spelling. It is empty if none has it."""
    return _named(dataset.other_columns, name, len(dataset.ids))


def prompt_column(dataset: Dataset, name: str) -> Categorical:
    """The same by prompt, from the prompts' own columns."""
    return _named(dataset.prompt_columns, name, len(dataset.prompt_ids))


def having(dataset: Dataset, name: str, *values: str) -> Bools:
    return _among(other_column(dataset, name), values)
