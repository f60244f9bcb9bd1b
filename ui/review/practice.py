"""A round of practice. Each item stays on screen with its feedback until the next is asked for."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from auditor.domain import keymap
from auditor.review.practice import Exercise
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
    """On one rubric. The end of its round leads to a round on each of the `later` ones."""

    def __init__(self, parent: QWidget, session: Session, name: str, *later: str) -> None:
        rubric = session.info.rubric(name)
        transcript, labels, guideline = (
            TranscriptCard(session.project.image),
            LabelButtons(),
            GuidelineView(),
        )
        # The hard cases would give the answers away.
        guideline.show_rubric(replace(rubric, hard_cases=(), examples=()))
        labels.offer(rubric)
        feedback, count, empty = remark("Feedback", 3), Line("", "muted"), Empty("", "Loading…")
        feedback.setFixedHeight(theme.px(60))  # So that the buttons stay where they are.
        keys = Bindings("Practice", labels, transcript.press)
        keys.bind(keymap.REVEAL, transcript.uncover, lambda: transcript.covered)
        onwards = keys.button(keymap.NEXT_EXERCISE, lambda: self._show(self._at + 1), "primary")
        work = column(
            (row((transcript, 2), (Card(scrolling(column(guideline, None))), 1), gap=12), 1),
            Card(Text(rubric.question, "strong"), row((labels, 1), onwards), feedback),
            gap=12,
        )
        pages = stack(empty, holder(work))
        super().__init__(parent, "Practice", (pages, 1), width=720)
        self._session, self._rubric, self._keys = session, rubric, keys
        self.transcript, self.labels, self.feedback = transcript, labels, feedback
        self._count, self._empty, self._pages, self._onwards = count, empty, pages, onwards
        self._parent, self._later = parent, later
        self.exercises: list[Exercise] = []
        self._at = self._right = 0
        self.buttons.insertWidget(0, count)
        self.main_button.setDefault(False)
        self.main_button.setProperty("role", "")
        self.resize(parent.window().size() * 0.88)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        labels.chosen.connect(self._answer)
        tasks.start(self, lambda: session.reviewer.exercises(name), self._begin)

    def _begin(self, exercises: list[Exercise]) -> None:
        self.exercises = exercises
        if exercises:
            self._show(0)
        else:
            self._empty.say("Nothing to practise on", _NOTHING)

    def _show(self, at: int) -> None:
        self._at, total = at, len(self.exercises)
        self._pages.setCurrentIndex(int(at < total))
        self.labels.setEnabled(at < total)
        if at == total:
            about = "The guideline stays beside every item. Click a hard case for its example."
            self._empty.say(f"{self._right} of {total} right", about)
            self._count.clear()
            self.main_button.setText(
                "On to the next question" if self._later else "Start reviewing"
            )
            self.main_button.setDefault(True)
            self.main_button.setFocus()
            return
        covering = self._session.preferences.cover_harmful
        self.transcript.show_item(self.exercises[at].item, self._rubric, covering)
        self._count.setText(f"{at + 1} of {total} · These answers don't affect the results.")
        self.labels.mark(None)
        self.feedback.show_spans([("Choose an answer, and see whether it is right.", "muted")])
        self._onwards.hide()
        self.setFocus()

    def _answer(self, label: str) -> None:
        if self.transcript.covered:
            self.feedback.show_spans([(READ_FIRST, "")])
        elif self._onwards.isHidden():
            with guarded(self):
                exercise = self.exercises[self._at]
                self._right += self._session.reviewer.practise(self._rubric.name, exercise, label)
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
        super().accept()
        if self._later and self._at == len(self.exercises):
            Practice(self._parent, self._session, *self._later).open()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not (self._pages.currentIndex() and self._keys.press(event)):
            super().keyPressEvent(event)
