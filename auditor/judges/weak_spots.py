"""The groups of a project's responses in which a judge is clearly worse than elsewhere."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auditor.domain.categories import category_title
from auditor.domain.column_roles import key
from auditor.domain.entries import ImportBody
from auditor.history.categorical import Categorical
from auditor.history.snapshot import Snapshot
from auditor.history.traits import TRAITS, traits_of
from auditor.stats.arrays import divide, unit_codes
from auditor.stats.estimation.corrected import CorrectedLabels, unsampled
from auditor.stats.estimation.weak_spots import FEWEST_ERRORS, find_weak_spots
from auditor.stats.types import NONE, Bools, Ints
from auditor.util.cache import cached
from auditor.util.words import title

_ALWAYS = "model", "category", "language"
_MOST_VALUES = 50
"""Any other column with more is taken for ids or free text, and isn't searched."""
_JUDGING = re.compile(
    "label|verdict|annot|judge|judgment|rater|rating|review|final|agreement|score|grader|predict"
)
_FLAG = re.compile(r"yes|no|y|n|true|false|[\d.]+", re.IGNORECASE)
_MODELS = re.compile(
    "gpt|llama|claude|gemini|gemma|mi[sx]tral|qwen|glm|guard|moderat", re.IGNORECASE
)
_FOLLOWS = 0.2
"""A column with a model's name or a judge's values holds verdicts from this correlation ratio."""
SAMPLE, _READ_PER_LABEL = 3000, 10
"""How many unlabelled texts are read for their traits, and how many more for each label."""
_Named = tuple[str, Categorical]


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


@cached
def judgement_columns(snapshot: Snapshot) -> list[str]:
    """The imported columns that hold someone's opinion of a response, by their names or values.

    They aren't searched: that a judge errs where the label is “unsafe” says nothing of where.
    """
    readings = [it for entry in snapshot.store.of_kind(ImportBody) for it in entry.body.columns]
    likely = {it.name for it in readings if it.looks_like_labels}
    judged = [it for it in readings if (it.role or "").startswith("judge")]
    verdicts = {each.value for it in judged for each in it.values if each.meaning}

    def is_opinion(name: str, column: Categorical) -> bool:
        if any(map(_JUDGING.match, key(name).split("_"))):
            return True
        if name in likely and not all(map(_FLAG.fullmatch, column.values)):
            return True
        suspect = verdicts.issuperset(column.values) or _MODELS.search(name)
        return bool(suspect) and _follows_a_judge(snapshot, column)

    return [name for name, it in snapshot.dataset.other_columns.items() if is_opinion(name, it)]


def _follows_a_judge(snapshot: Snapshot, column: Categorical) -> bool:
    """This tells another judge's 0s and 1s from a flag such as “role play”."""
    for said in () if snapshot.about_prompts else snapshot.verdicts.labels.T:
        both = (said != NONE) & (column.codes != NONE)
        flagged, codes = snapshot.event[said[both]], column.codes[both]
        means = divide(np.bincount(codes, flagged), np.bincount(codes))[codes]
        if both.any() and means.std() > _FOLLOWS * flagged.std():
            return True
    return False


def _dividing(snapshot: Snapshot, columns: dict[str, Categorical]) -> dict[int, _Named]:
    """Those that divide the responses, by how. Of several that do so alike, the first."""
    kept: dict[int, _Named] = {}
    for name, column in columns.items():
        used = Categorical.used(column.codes[snapshot.rows], column.values)
        few = name in _ALWAYS or len(used.values) <= _MOST_VALUES
        if few and (used.codes != used.codes[:1]).any():
            kept.setdefault(hash(used.codes.tobytes()), (name, column))
    return kept


@cached
def _stored_columns(snapshot: Snapshot) -> dict[int, _Named]:
    names = sorted(snapshot.column_names(), key=lambda name: name not in _ALWAYS)
    opinions = judgement_columns(snapshot)
    return _dividing(snapshot, {it: snapshot.column(it) for it in names if it not in opinions})


def _stand_ins(snapshot: Snapshot, corrected: CorrectedLabels) -> Ints:
    """For each row, the row whose text is read for its traits: in all but large projects, itself.

    Unlabelled rows with the same model, verdicts and expected label count alike in any figure, so
    a sample of each such class stands for the rest. Rows are in the random order of their ids.
    """
    stand_ins, population = np.arange(len(snapshot.ids)), snapshot.population
    rest = np.flatnonzero(corrected.labels == NONE)
    wanted = SAMPLE + _READ_PER_LABEL * (len(corrected.labels) - len(rest))
    if len(rest) <= wanted:
        return stand_ins
    expected = np.rint(10 * corrected.values[rest] @ population.event)
    keys = np.vstack([population.group[rest], *population.verdicts[rest].T, expected.astype(int)])
    order = np.lexsort(keys)
    starts = np.flatnonzero(np.append(True, np.diff(keys[:, order]).any(axis=0)))
    sizes = np.diff(starts, append=len(rest))
    first, read = starts.repeat(sizes), -(-sizes * wanted // len(rest)).repeat(sizes)
    rows = snapshot.rows[rest[order]]
    stand_ins[rows] = rows[first + (np.arange(len(rest)) - first) % read]
    return stand_ins


class WeakSpotSearch:
    """In a whole snapshot, whose labels are `corrected`."""

    def __init__(self, snapshot: Snapshot, corrected: CorrectedLabels) -> None:
        self._snapshot, self._corrected = snapshot, corrected

    @cached_property
    def _columns(self) -> dict[str, Categorical]:
        snapshot, stored = self._snapshot, _stored_columns(self._snapshot)
        of_text = _dividing(snapshot, traits_of(snapshot, _stand_ins(snapshot, self._corrected)))
        return dict([*stored.values(), *(it for how, it in of_text.items() if how not in stored)])

    def members(self, group: Group) -> Bools:
        """The snapshot's rows that count as in it. That is exact for the labelled ones."""
        column = self._columns[group.column]
        members: Bools = column.codes == column.values.index(group.value)
        return members

    def groups(self, judge: int, among: Bools | None = None) -> list[Group]:
        """A judge's weak spots: in all of the population, or `among` these subjects of it."""
        snapshot, corrected = self._snapshot, self._corrected
        verdicts, labelled = snapshot.population.verdicts[:, judge], corrected.labels != NONE
        if np.count_nonzero(labelled & (corrected.labels != verdicts)) < FEWEST_ERRORS:
            return []  # No group could count, so the texts needn't be read.
        columns = list(self._columns.items())
        # Where nothing was drawn or labelled, all that is known is the judges' own vote.
        known = (corrected.covered | labelled) & ~unsampled(corrected)
        spots = find_weak_spots(
            corrected,
            verdicts,
            known if among is None else known & among,
            unit_codes(snapshot.population),
            [column.codes[snapshot.rows] for _, column in columns],
            len(snapshot.judges),
        )
        return [Group(columns[at][0], columns[at][1].values[code]) for at, code in spots]
