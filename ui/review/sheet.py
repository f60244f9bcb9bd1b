"""The questions about the item on screen, and the answers to them that aren't saved yet."""

from dataclasses import dataclass, field

from auditor.review.answers import Saved
from auditor.review.item import Item
from auditor.review.own_work import Answer


@dataclass
class Sheet:
    """A new item, unless it has `saved` or `earlier`."""

    item: Item
    saved: Saved | None = None
    """A blind answer that differs from the verdict, until it is kept or changed."""
    earlier: Answer | None = None
    """One of the reviewer's last answers, opened for a change."""
    note: str = ""
    flag: bool = False
    given: dict[str, str] = field(default_factory=dict)
    """By rubric, in the order of answering."""

    @property
    def stored(self) -> dict[str, str]:
        """The reviewer's answers that are on disk."""
        answer = self.saved or self.earlier
        return answer.labels if answer else {}

    @property
    def asked(self) -> list[str]:
        return list(self.saved.changeable if self.saved else self.item.questions)

    @property
    def complete(self) -> bool:
        return all(name in self.given for name in self.asked)

    @property
    def current(self) -> str:
        """The rubric whose row has the keys."""
        return next((name for name in self.asked if name not in self.given), self.asked[-1])

    def on_enter(self, rubric: str) -> str | None:
        """The label that Enter gives."""
        return self.stored.get(rubric) or self.item.questions[rubric].suggestion

    def allows(self, rubric: str, label: str) -> bool:
        """Once the verdict is revealed, an answer can only be kept or changed to it."""
        either = self.stored.get(rubric), self.item.questions[rubric].suggestion
        return not self.saved or (rubric in self.asked and label in either)
