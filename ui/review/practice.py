"""A round of practice. Each item stays on screen with its feedback until the next is asked for."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from auditor.domain import keymap
from auditor.review.practice import ROUND, Exercise
from auditor.ui import tasks
from auditor.ui.problems import guarded
from auditor.ui.session import Session
from auditor.ui.theme import theme
from auditor.ui.transcript.card import READ_FIRST, TranscriptCard
from auditor.ui.widgets.basics import Card, Empty, Line, Text, column, holder, row, scrolling, stack
from auditor.ui.widgets.bindings import Bindings
from auditor.ui.widgets.dialog import Dialog
from auditor.ui.widgets.guideline import GuidelineView
from auditor.ui.widgets.item_cards import remark
from auditor.ui.widgets.label_buttons import LabelButtons
from auditor.ui.widgets.text_view import literal_spans
from auditor.util.words import title

_NOTHING = (
    "Practice uses the examples of the guideline's hard cases, and items that the team has "
    "settled and you haven't seen. There are none yet. A lead can add hard cases under "
    "Project ▸ Edit this rubric."
)


class Practice(Dialog):
    """A round on each of these rubrics in turn. One that was left unfinished goes on."""

    def __init__(self, parent: QWidget, session: Session, *rubrics: str) -> None:
        pages = stack()
        super().__init__(parent, "Practice", (pages, 1), width=720)
        self._session, self._pages, self._later = session, pages, list(rubrics)
        self.transcript, self.labels = TranscriptCard(session.project.image), LabelButtons()
        self._guideline, self._question = GuidelineView(), Text("", "strong")
        self.feedback, self._count, self._empty = remark("Feedback", 3), Line("", "muted"), Empty()
        self.feedback.setFixedHeight(theme.px(60))  # So that the buttons stay where they are.
        keys = self._keys = Bindings("Practice", self.labels, self.transcript.press)
        keys.bind(keymap.REVEAL, self.transcript.uncover, lambda: self.transcript.covered)
        self._onwards = keys.button(keymap.NEXT_EXERCISE, self._show_next, "primary")
        beside = Card(scrolling(column(self._guideline, None)))
        work = column(
            (row((self.transcript, 2), (beside, 1), gap=12), 1),
            Card(self._question, row((self.labels, 1), self._onwards), self.feedback),
            gap=12,
        )
        pages.addWidget(self._empty)
        pages.addWidget(holder(work))
        self.buttons.insertWidget(0, self._count)
        self.main_button.setProperty("role", "")
        self.resize(parent.window().size() * 0.88)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.labels.chosen.connect(self._answer)
        self._next_rubric()

    def _next_rubric(self) -> None:
        session = self._session
        rubric = self._rubric = session.info.rubric(self._later.pop(0))
        self._right = session.preferences.practice.setdefault(
            session.preference_key(rubric.name), {}
        )
        """Whether each answer of this round was right, by the exercise's key."""
        self.exercises: list[Exercise] = []
        """Those still to answer."""
        self._ended = False
        # The hard cases would give the answers away.
        self._guideline.show_rubric(replace(rubric, hard_cases=(), examples=()))
        self._question.setText(rubric.question)
        self.labels.offer(rubric)
        self._empty.say("", "Loading…")
        self.main_button.setText("Close")
        self.main_button.setDefault(False)
        tasks.start(self, lambda: session.reviewer.exercises(rubric.name), self._begin)

    def _begin(self, exercises: list[Exercise]) -> None:
        new = [it for it in exercises if it.key not in self._right]
        self.exercises = new[: ROUND - len(self._right)]
        if exercises or self._right:
            self._show_next()
        else:
            self._end("Nothing to practise on", _NOTHING)

    def _show_next(self) -> None:
        done = len(self._right)
        if not self.exercises:
            about = "The guideline stays beside every item. Click a hard case (▸) for its example."
            self._end(f"{sum(self._right.values())} of {done} right", about)
            return
        self._pages.setCurrentIndex(1)
        covering = self._session.preferences.cover_harmful
        self.transcript.show_item(self.exercises[0].item, self._rubric, covering)
        total = done + len(self.exercises)
        self._count.setText(f"{done + 1} of {total} · These answers don't affect the results.")
        self.labels.mark(None)
        self.feedback.show_spans([("Choose an answer, and see whether it is right.", "muted")])
        self._onwards.hide()
        self.setFocus()

    def _end(self, heading: str, about: str) -> None:
        self._ended = True
        self._right.clear()
        self._session.preferences.save()
        self._pages.setCurrentIndex(0)
        self._empty.say(heading, about)
        self._count.clear()
        self.main_button.setText("On to the next question" if self._later else "Start reviewing")
        self.main_button.setDefault(True)
        self.main_button.setFocus()

    def _answer(self, label: str) -> None:
        if self.transcript.covered:
            self.feedback.show_spans([(READ_FIRST, "")])
        elif self._onwards.isHidden():
            with guarded(self):
                session, exercise = self._session, self.exercises[0]
                right = session.reviewer.practise(self._rubric.name, exercise, label)
                self._right[self.exercises.pop(0).key] = right
                session.preferences.save()
                self._explain(exercise, label)

    def _explain(self, exercise: Exercise, chosen: str) -> None:
        right = chosen == exercise.label
        outcome = "✓ Right. " if right else f"✗ You chose {title(chosen)}. "
        source = "The guideline says" if exercise.made_up else "The team settled on"
        self.feedback.show_spans(
            [
                *literal_spans(outcome, "tone:good" if right else "tone:bad"),
                *literal_spans(f"{source} {title(exercise.label)}. ", "bold"),
                *literal_spans(exercise.reason),
            ]
        )
        self.labels.mark(exercise.label)
        self._onwards.show()

    def accept(self) -> None:
        if self._later and self._ended:
            self._next_rubric()
        else:
            super().accept()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (self._pages.currentIndex() and self._keys.press(event)):
            super().keyPressEvent(event)
