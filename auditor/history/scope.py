"""Which responses a rubric is about, in a project that has studies."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from auditor.history.coded import Coded
from auditor.history.corpus import Corpus
from auditor.history.log import History
from auditor.rubrics import Rubric, spelling
from auditor.stats.types import NONE, Bools

STUDY = "study"
"""The column that names a response's study, and the kind of entry that puts a study in use."""
TUNED_SIDE = "tuned_side"
"""The column that says which of two responses is the tuned model's. No reviewer is shown it."""


@dataclass(frozen=True)
class Reach:
    """The values of the column `study` that a rubric takes in, or else those that it leaves."""

    only: str = ""
    without: frozenset[str] = frozenset()

    @classmethod
    def of(cls, history: History, rubric: Rubric) -> "Reach":
        if rubric.subject == "prompt" or "packet" in history.db.meta:
            return cls()  # A packet holds its rubric's items and no others.
        claimed = {it.scope for it in history.rubrics.values() if it.scope}
        studies = [entry.body for entry in history.of_kind(STUDY)]
        claimed |= {body[STUDY] for body in studies}
        claimed -= {body[STUDY] for body in studies if rubric.name in body["rubrics"]}
        return cls(rubric.scope, frozenset(claimed))

    def takes(self, study: str) -> bool:
        """Whether it takes in a response with this value."""
        return spelling(study) == self.only if self.only else spelling(study) not in self.without

    def rows(self, corpus: Corpus) -> Bools | None:
        """None, with nothing read, where it takes in everything."""
        return self._takes(other_column(corpus, STUDY)) if self.only or self.without else None

    def prompts(self, corpus: Corpus) -> Bools:
        """The same for prompts, by their own columns."""
        size = len(corpus.prompt_ids)
        columns = corpus.prompt_columns if self.only or self.without else {}
        study = _named(columns, STUDY, size)
        taken: Bools = self._takes(study) | (study.codes == NONE)
        return taken

    def _takes(self, study: Coded) -> Bools:
        return _among(study, [self.only]) if self.only else ~_among(study, self.without)


def _named(columns: Mapping[str, Coded], name: str, size: int) -> Coded:
    alike = (column for known, column in columns.items() if spelling(known) == name)
    return columns.get(name) or next(alike, Coded(np.full(size, NONE), []))


def _among(column: Coded, values: Collection[str]) -> Bools:
    wanted = [code for code, value in enumerate(column.values) if spelling(value) in values]
    return np.isin(column.codes, wanted)


def population_state(history: History, rubric: str) -> tuple[int, Reach]:
    """A value that changes with the data, and with any scope that bears on the rubric."""
    with history.lock:
        return history.data_seq, Reach.of(history, history.rubric(rubric))


def other_column(corpus: Corpus, name: str) -> Coded:
    """One of the sources' other columns, in any spelling. It is empty if none has it."""
    return _named(corpus.other_columns, name, len(corpus.ids))


def having(corpus: Corpus, name: str, *values: str) -> Bools:
    return _among(other_column(corpus, name), values)
