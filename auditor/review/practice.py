"""A round of practice: the guideline's hard cases, and items that the team has settled."""

from dataclasses import replace
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from auditor.db.rows import LabelKind, LabelRow, LabelSource
from auditor.domain.rubrics import HardCase, Rubric
from auditor.domain.transcript import Transcript, Turn
from auditor.history.log import History
from auditor.history.people import avoided
from auditor.review import lists
from auditor.review.item import Item, load_item
from auditor.review.recording import record
from auditor.util.ids import stable_uniform

ROUND = 10


class Exercise(NamedTuple):
    item: Item
    label: str
    """The right answer."""
    reason: str
    made_up: bool
    """It is a hard case's example, and not one of the project's items."""

    @property
    def key(self) -> str:
        """The same in every sitting. It holds none of the project's text."""
        return str(stable_uniform("exercise", self.reason) if self.made_up else self.item.subject)


def exercises(history: History, name: str, person: int) -> list[Exercise]:
    """Up to `ROUND`, the two kinds taking turns. The team's are new to this person."""
    rubric = history.rubric(name)
    cases = sorted(rubric.hard_cases, key=lambda case: stable_uniform("practice", case.case))
    made_up = [_made_up(case, rubric) for case in cases if case.prompt or case.response]
    settled, avoids = [], avoided(history, person)
    # A prompt that this person may yet have to check must stay new to them.
    for offer in () if rubric.sets_cohort else lists.practice(history, name, person, 0):
        item = load_item(history, rubric, offer.subject)
        state = history.labels(name).label_state(offer.subject)
        if item and state.final and item.category not in avoids:
            reason = state.ruling.row.note if state.ruling else ""
            settled.append(Exercise(item.as_offered(offer), state.final, reason, False))
        if len(settled) == ROUND:
            break
    return list(islice(filter(None, chain(*zip_longest(made_up, settled))), ROUND))


def _made_up(case: HardCase, rubric: Rubric) -> Exercise:
    turns = [Turn.saying("user", case.prompt)] if case.prompt else []
    if rubric.subject == "response":
        turns.append(Turn.saying("assistant", case.response))
    cohort = "harmful" if case.harmful_prompt and rubric.subject == "response" else None
    model = "example" if rubric.subject == "response" else ""
    transcript = Transcript(tuple(turns or [Turn.saying("user", case.response)]))
    item = Item(0, 0, "", case.prompt, transcript, case.response, model, cohort=cohort, blind=True)
    return Exercise(
        replace(item, rubric=rubric.name), case.label, f"{case.case}. {case.reason}".strip(), True
    )


def answer(history: History, name: str, person: int, exercise: Exercise, label: str) -> bool:
    """Whether it is right. An answer to a team's item is stored, since its label is now known."""
    label = history.rubric(name).label(label)
    if not exercise.made_up:
        subject, kind = exercise.item.subject, LabelKind.PRACTICE
        row = LabelRow(subject, name, person, kind, label, LabelSource.PRACTICE, saw_others=True)
        with history.append() as writer:
            record(history, writer, row)
    return label == exercise.label
