"""Labels that carry over to identical responses."""

from collections.abc import Iterable, Mapping

import numpy as np

from auditor.history.dataset import OUTCOMES, Dataset
from auditor.history.labels import UNTOUCHED, LabelState
from auditor.history.log import History
from auditor.stats.arrays import present
from auditor.stats.types import NONE, Bools, Ints


def _keys(dataset: Dataset, rows: Ints) -> Ints:
    """A number that responses share when they have the same prompt, exchange and outcome."""
    asked = dataset.content[rows].astype(np.int64) * len(dataset.prompt_ids) + dataset.prompt[rows]
    return asked * len(OUTCOMES) + dataset.outcome[rows]


def _written(history: History, dataset: Dataset, rows: Ints) -> Bools:
    """Which rows aren't blank. A blank may stand for a text that was never imported."""
    starts = history.texts(np.unique(dataset.content[rows]).tolist(), 1)
    return np.isin(dataset.content[rows], [number for number, start in starts.items() if start])


def identical(history: History, dataset: Dataset, rows: Ints) -> Ints:
    """The rows, other than these, of the responses that are identical to any of them."""
    alike = np.isin(dataset.content, dataset.content[rows])
    alike[rows] = False
    others = np.flatnonzero(alike)
    others = others[np.isin(_keys(dataset, others), _keys(dataset, rows))]
    return others[_written(history, dataset, others)]


def shared_with(dataset: Dataset, labelled: Bools) -> Ints:
    """The unlabelled rows that have the content of a labelled one: all that may reuse labels."""
    return np.flatnonzero(~labelled & np.isin(dataset.content, dataset.content[labelled]))


class IdenticalResponses:
    """Some responses with those that are identical to them, and the one rule of reuse.

    Finding the copies takes a pass over the dataset. Asking who lends takes none.
    """

    def __init__(self, history: History, dataset: Dataset, rows: Ints) -> None:
        self.dataset = dataset
        rows = np.concatenate([rows, identical(history, dataset, rows)])
        # Only a response from another import or run can lend, so most have no group to join.
        _, group = np.unique(_keys(dataset, rows), return_inverse=True)
        origins = dataset.origin[rows]
        one_origin = np.zeros(len(rows), origins.dtype)
        one_origin[group] = origins
        mixed = np.isin(group, group[origins != one_origin[group]])
        mixed[mixed] = _written(history, dataset, rows[mixed])
        rows, group, origins = rows[mixed], group[mixed], origins[mixed]
        order = np.lexsort((rows, origins))
        self._origin = dict(
            zip(dataset.ids[rows[order]].tolist(), origins[order].tolist(), strict=True)
        )
        self._group = dict(zip(self._origin, group[order].tolist(), strict=True))
        self._members: dict[int, list[int]] = {}
        for id_, number in self._group.items():
            self._members.setdefault(number, []).append(id_)

    @classmethod
    def of(
        cls, history: History, dataset: Dataset, subjects: Iterable[int]
    ) -> "IdenticalResponses":
        return cls(history, dataset, present(dataset.ids, subjects))

    def others(self, subject: int) -> list[int]:
        """The ids of a response's copies. It has none if they all came in one file."""
        return [id_ for id_ in self._alike(subject) if id_ != subject]

    def reused_from(self, subject: int, label_states: Mapping[int, LabelState]) -> int | None:
        """The response whose final label this one reuses."""
        return self._loans(self._alike(subject), label_states).get(subject)

    def lenders(self, label_states: Mapping[int, LabelState]) -> dict[int, int]:
        """The same, for each of these responses that reuses a label."""
        loans = (self._loans(alike, label_states) for alike in self._members.values())
        return {taker: reused_from for of_group in loans for taker, reused_from in of_group.items()}

    def _alike(self, subject: int) -> list[int]:
        return self._members.get(self._group.get(subject, NONE), [])

    def _loans(self, alike: list[int], label_states: Mapping[int, LabelState]) -> dict[int, int]:
        """A response that nobody has labelled takes the label of a copy from another import or run.

        Within one file, each row is labelled for itself. Copies that people labelled differently
        lend nothing, wherever they came from.
        """
        donors = [id_ for id_ in alike if label_states.get(id_, UNTOUCHED).final]
        if len({label_states[id_].final for id_ in donors}) != 1:
            return {}
        origin, loans = self._origin, {}
        for id_ in alike:
            now = label_states.get(id_, UNTOUCHED)
            # Donors are in order of origin, so if any is from elsewhere, the first or last is.
            reused_from = donors[0] if origin[donors[0]] != origin[id_] else donors[-1]
            if not (now.labels or now.final) and origin[reused_from] != origin[id_]:
                loans[id_] = reused_from
        return loans
