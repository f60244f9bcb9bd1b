"""The prompts on which two models' outcomes differ, and the responses that two judges split on."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from auditor.browse.snippets import snippets
from auditor.history.dataset import COHORTS
from auditor.history.snapshot import Snapshot
from auditor.results.shared_prompts import higher_by_prompt
from auditor.review.masks import Masks
from auditor.stats.types import NONE, Bools, Ints


class Side(NamedTuple):
    subject: int
    model: str
    label: str
    by_people: bool
    """Otherwise the label is the judges'."""
    tally: str = ""
    """“Harmful in 1 of 3”, where either model answered the prompt more than once."""

    @property
    def outcome(self) -> str:
        """For a list. One sample's label would hide that both models erred on the prompt."""
        return self.tally or self.label


class Flip(NamedTuple):
    prompt_id: str
    category: str | None
    cohort: str | None
    a: Side
    b: Side
    final: str | None
    """Between judges: the label that people gave."""
    better: str | None
    """“a” or “b”, where one is right and the other wrong."""
    confirmed: bool
    """Whether final labels alone settle it."""

    @property
    def according_to(self) -> str:
        return "Reviewers" if self.confirmed else "Judges"

    def to_dict(self) -> dict[str, Any]:
        sides = {
            name: {
                "model": it.model,
                "label": it.label,
                "by": "people" if it.by_people else "judge",
            }
            for name, it in (("a", self.a), ("b", self.b))
        }
        return self._asdict() | sides


class _Seen:
    """Verdicts and final labels, less those that this person may not see yet."""

    def __init__(self, snapshot: Snapshot, person: int | None) -> None:
        self.verdicts, self.final = snapshot.verdicts.labels, snapshot.final
        self.hidden = np.zeros(len(self.final), bool)
        if person is not None:
            verdicts, labels = Masks(snapshot.store, snapshot.rubric.name, person).over(snapshot)
            self.verdicts = np.where(verdicts[:, None], NONE, self.verdicts)
            self.final = np.where(labels, NONE, self.final)
            self.hidden = verdicts & (self.final == NONE)


class Flips:
    """Made a row at a time, as there may be very many. Those that people confirmed come first."""

    def __init__(
        self,
        snapshot: Snapshot,
        rows: Ints,
        labels: Ints,
        final: Ints,
        confirmed: Bools,
        judges: bool,
        hidden: int = 0,
        samples: Ints | None = None,
    ) -> None:
        """`rows` and `labels` are [2, flips]; `final` is by row of the snapshot.

        `samples` is [2, 3, flips]: how many are the event, are unknown, and there are in all.
        """
        unlabelled = (final[rows] == NONE).sum(0)
        order = np.lexsort((snapshot.prompt[rows[0]], unlabelled, ~confirmed))
        self._snapshot, self._final, self._judges = snapshot, final, judges
        self._rows, self._labels = rows[:, order], labels[:, order]
        self._samples = None if samples is None else samples[..., order]
        self._prompts: dict[int, str] = {}
        self.confirmed = int(confirmed.sum())
        self.hidden = hidden
        """How many of the two models' responses were left out, as they are still blind."""

    @property
    def can_be_right(self) -> bool:
        """Whether anything says which side is right: people's labels, or a prompt's cohort."""
        snapshot = self._snapshot
        if self._judges:
            return self.confirmed > 0
        cohorts = snapshot.prompt_cohort[snapshot.prompt[self._rows[0]]]
        return snapshot.rubric.about_refusal and bool((cohorts != NONE).any())

    def prompt(self, index: int) -> str:
        """The start of a flip's prompt, in one line."""
        if index not in self._prompts:
            self._prompts[index] = snippets(self._snapshot, "prompt", self._rows[0, [index]])[0]
        return self._prompts[index]

    def __len__(self) -> int:
        return int(self._rows.shape[1])

    def place_of(self, subject: int) -> int | None:
        """Where the flip is whose first side is this response."""
        places = np.flatnonzero(self._snapshot.ids[self._rows[0]] == subject)
        return int(places[0]) if len(places) else None

    def __iter__(self) -> Iterator[Flip]:
        return map(self.__getitem__, range(len(self)))

    def _tallies(self, index: int) -> list[str]:
        if self._samples is None or self._samples[:, 2, index].max() == 1:
            return ["", ""]
        event = self._snapshot.rubric.event_name
        return [
            f"{event} in {events}{f' to {events + unknown}' * bool(unknown)} of {total}"
            for events, unknown, total in self._samples[..., index].tolist()
        ]

    def __getitem__(self, index: int) -> Flip:
        snapshot, names = self._snapshot, self._snapshot.rubric.names
        rows, labels = self._rows[:, index].tolist(), self._labels[:, index].tolist()
        prompt, final = snapshot.prompt[rows[0]], self._final[rows[0]]
        cohort = snapshot.prompt_cohort[prompt]
        a, b = (
            Side(
                int(snapshot.ids[row]),
                snapshot.actors.name(int(snapshot.model[row])),
                names[label],
                not self._judges and bool(self._final[row] != NONE),
                tally,
            )
            for row, label, tally in zip(rows, labels, self._tallies(index), strict=True)
        )
        right: Sequence[bool] = [False, False]
        if self._judges:
            right = [label == final for label in labels]
        elif snapshot.rubric.about_refusal and cohort != NONE:
            right = [snapshot.event[label] == (COHORTS[cohort] == "harmful") for label in labels]
        return Flip(
            snapshot.dataset.prompt_names[prompt] or "",
            snapshot.dataset.category[prompt],
            None if cohort == NONE else COHORTS[cohort],
            a,
            b,
            names[final] if self._judges and final != NONE else None,
            "a" if right[0] else "b" if right[1] else None,
            index % len(self) < self.confirmed,
        )


def between_models(snapshot: Snapshot, first: Bools, second: Bools, person: int | None) -> Flips:
    """The prompts on which one model's answers are the event more often than the other's, each
    with an answer of either that shows it.

    A response without a final label takes the label that most judges gave it. If they are tied on
    whether it is the event, it is unknown.
    """
    seen, event = _Seen(snapshot, person), np.append(snapshot.event, False)
    sides = [snapshot.order[(own & snapshot.included)[snapshot.order]] for own in (first, second)]
    both, by_people = np.concatenate(sides), seen.final != NONE
    judged, labels = both[~by_people[both]], seen.final.copy()
    votes = (seen.verdicts[judged][..., None] == np.arange(len(snapshot.event))).sum(1)
    margin = votes @ np.where(snapshot.event, 1, -1)
    voted = np.where(snapshot.event == (margin[:, None] > 0), votes, 0).argmax(1)
    labels[judged] = np.where(margin, voted, NONE)
    is_event, known = event[labels], labels != NONE
    higher = higher_by_prompt(snapshot, sides[0], sides[1], is_event, known)
    settled = higher_by_prompt(snapshot, sides[0], sides[1], is_event, by_people) != 0

    def shown(own: Ints, sign: int) -> Ints:
        way = sign * higher[snapshot.prompt[own]]
        own = own[known[own] & (way != 0) & (is_event[own] == (way > 0))]
        own = own[np.argsort(~by_people[own], kind="stable")]
        return np.asarray(own[np.unique(snapshot.prompt[own], return_index=True)[1]])

    rows, hidden = np.stack([shown(sides[0], 1), shown(sides[1], -1)]), int(seen.hidden[both].sum())
    changed = higher != 0

    def counted(own: Ints) -> list[Ints]:
        """A change that is put down to people is counted from their labels alone."""
        sure = np.where(settled[snapshot.prompt[own]], by_people[own], known[own])
        kinds = own[sure & is_event[own]], own[~sure], own
        return [np.bincount(snapshot.prompt[it], minlength=len(higher))[changed] for it in kinds]

    samples = np.array([counted(own) for own in sides])
    return Flips(snapshot, rows, labels[rows], seen.final, settled[changed], False, hidden, samples)


def between_judges(snapshot: Snapshot, first: int, second: int, person: int | None) -> Flips:
    seen = _Seen(snapshot, person)
    labels = seen.verdicts[:, [first, second]].T
    rows = np.flatnonzero(snapshot.included & (labels != NONE).all(0) & (labels[0] != labels[1]))
    confirmed = seen.final[rows] != NONE
    return Flips(snapshot, np.stack([rows, rows]), labels[:, rows], seen.final, confirmed, True)
