"""What a reviewer says of an item, and what they are told once it is saved or taken back."""

from collections.abc import Mapping
from dataclasses import dataclass

from auditor.errors import InputError
from auditor.history.log import History
from auditor.review.item import Item


@dataclass(frozen=True)
class Saved:
    """A label that is on disk, with what may be shown now that it is in."""

    labels: dict[str, str]
    """By rubric."""
    item: Item
    """With its verdicts, even if it was blind."""
    changeable: tuple[str, ...] = ()
    """The rubrics under which this blind first review differs from the verdict."""
    settled: str | None = None
    """In practice: the label that the project settled on."""
    reason: str = ""
    """In practice: the reason that the ruling gave."""

    @property
    def label(self) -> str:
        """That of the first question."""
        return self.labels[self.item.rubric]

    @property
    def can_change(self) -> bool:
        """Whether `Review.change` is offered."""
        return bool(self.changeable)


@dataclass(frozen=True)
class Undone:
    """A label, skip or ruling that was taken back."""

    kind: str
    label: str | None
    note: str
    flag: bool
    source: str
    labels: dict[str, str | None]
    """By rubric. `label` is the first of them."""


def labels_given(history: History, item: Item, answer: str | Mapping[str, str]) -> dict[str, str]:
    """By rubric, the label that an answer gives to each of an item's questions."""
    asked = list(item.questions)
    if not isinstance(answer, Mapping):
        answer = {asked[0]: answer}
    given = {history.rubric(name).name: label for name, label in answer.items()}
    if given.keys() != set(asked):
        example = ", ".join(f'"{name}": …' for name in asked)
        raise InputError(
            f"This item asks about {' and '.join(asked)}, so give one label for each of "
            f"`item.questions`: {{{example}}}. Nothing was saved."
        )
    return {name: history.rubric(name).label(given[name]) for name in asked}
