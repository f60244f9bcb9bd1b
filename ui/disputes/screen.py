"""Disputes, one at a time: a label's key rules."""

import time

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from auditor.domain import keymap
from auditor.errors import AuditorError
from auditor.review.editor import Opened
from auditor.team import disputes
from auditor.team.disputes import Dispute
from auditor.ui.disputes.case import DisputeView
from auditor.ui.disputes.listing import DisputeList
from auditor.ui.problems import guarded
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.theme import theme
from auditor.ui.transcript.card import READ_FIRST
from auditor.ui.widgets.basics import (
    Card,
    Choice,
    Empty,
    Line,
    Text,
    button,
    column,
    holder,
    literal,
    row,
    stack,
)
from auditor.ui.widgets.bindings import Bindings
from auditor.ui.widgets.keys import NoteField
from auditor.ui.widgets.label_buttons import LabelButtons
from auditor.util.words import pluralize, title

GLANCE_SECONDS = 0.4
"""No one has read a dispute sooner than this, so an earlier key was meant for the one before."""
_EMPTY = {
    "open": (
        "No disputes under this rubric",
        "Items come here when reviewers disagree, or when one flags an item.",
    ),
    "ruled": ("No rulings yet", "What you and other leads rule on is listed here."),
}


class DisputesScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.opened: Opened | None = None
        self._withheld, self._shown_at = False, 0.0
        self._listed_for: object = None

        self.which = Choice("Which disputes", self.refresh, chip=True)
        self.which.offer([("Open", "open"), ("Ruled", "ruled")])
        self._count, self._question = Text("", "muted"), Line("", "strong")
        self._other_rubric = ""
        self.elsewhere = button("", lambda: session.choose_rubric(self._other_rubric), "link")
        self.elsewhere.hide()
        self.list = DisputeList(self._open)
        self.case = DisputeView(session.project.image, self._reveal)
        self._list_card = Card(self.list)
        self._list_card.body.setContentsMargins(6, 6, 6, 6)
        self.labels = LabelButtons()
        self.labels.chosen.connect(self._rule)
        self.reason = NoteField("Your reason, if you want to give one", self.setFocus)
        self.reason.setAccessibleName("Reason")
        transcript = self.case.transcript
        keys = self._keys = Bindings("Disputes", self.labels, transcript.press)
        keys.bind(keymap.REVEAL, transcript.uncover, lambda: transcript.covered)
        keys.bind(keymap.REVEAL, self._reveal, lambda: self._withheld)
        self.example = keys.button(keymap.EXAMPLE, lambda: None)
        self.example.setCheckable(True)
        self.example.setToolTip("Add this case, with your reason, to the guideline")
        write = keys.button(keymap.REASON, self.reason.setFocus)
        self.status, self._empty = Line("", "muted"), Empty()
        self._steps = (
            keys.button(keymap.PREVIOUS_DISPUTE, lambda: self._step(-1)),
            keys.button(keymap.NEXT_DISPUTE, lambda: self._step(1)),
        )
        work = column(
            (row(self._list_card, (self.case, 1), gap=12), 1),
            row(write, (self.reason, 1), self.example),
            row(Text("Your ruling", "strong"), 4, (self.labels, 1)),
            gap=10,
        )
        self._pages = stack(self._empty, holder(work))
        undo = keys.button(keymap.UNDO, self._undo)
        self.arrange(
            row(
                Text("Disputes", "title"),
                4,
                (self._question, 1),
                self.elsewhere,
                self._count,
                self.which,
            ),
            (self._pages, 1),
            row((self.status, 1), undo, *self._steps, gap=6),
        )
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Disputes")
        self._loader = Refresher(self, self._listed)
        self._counter = Refresher(self, self._point_elsewhere)

    @property
    def _subject(self) -> int | None:
        return self.opened.item.subject if self.opened else None

    @property
    def _wanted(self) -> tuple[str, str]:
        return self.session.rubric.name, str(self.which.value())

    def refresh(self) -> None:
        reviewer, wanted = self.session.reviewer, self._wanted
        self._question.setText(self.session.rubric.question)
        self._list_card.setFixedWidth(round(220 / max(theme.scale, 1) ** 0.5))
        self.labels.offer(self.session.rubric)
        if wanted != self._listed_for:
            self._listed_for = wanted
            self.list.fill([])
            self._open(None)
            self._empty.say("", "")
        if not reviewer.is_lead:
            return  # The workspace is about to leave this screen.
        find = disputes.disputes if wanted[1] == "open" else disputes.ruled
        seq = self.session.info.version
        self._loader.request(lambda: ((wanted, seq), find(reviewer.snapshot(wanted[0]))))
        others = [it for it in self.session.info.asked_with(wanted[0]) if it != wanted[0]]
        self._counter.request(lambda: {it: reviewer.open_disputes(it) for it in others})

    def _point_elsewhere(self, waiting: dict[str, int]) -> None:
        """The sidebar counts the disputes of all the rubrics that are asked together."""
        name = self._other_rubric = max(waiting, key=waiting.__getitem__, default="")
        count = waiting.get(name, 0)
        said = f"{pluralize(count, 'dispute')} under {title(name)}"
        self.elsewhere.setText(literal(said) if count else "")
        self.elsewhere.setVisible(bool(count))

    def _listed(self, outcome: tuple[tuple[tuple[str, str], int], list[Dispute]]) -> None:
        (wanted, seq), listed = outcome
        session = self.session
        if wanted != self._wanted or session.signalsBlocked() or not session.reviewer.is_lead:
            return
        if self._loader.busy and seq != session.info.version and self.list.disputes:
            return  # A newer list is on its way, and this one may hold what was just ruled.
        self.list.fill(listed)
        self._count.setText(pluralize(len(listed), "item") if listed else "")
        if self._subject is None:
            self._open(listed[0].subject if listed else None)
            return
        # What is on screen stays there, even if another lead has settled it meanwhile.
        try:
            self._show(self.session.editor.open(self._subject, to_rule=not self._withheld))
        except AuditorError:
            self._open(listed[0].subject if listed else None)

    def _open(self, subject: int | None) -> None:
        session, rubric = self.session, self.session.rubric
        self.opened = None
        self.reason.clear()
        self.example.setChecked(any(example.subject == subject for example in rubric.examples))
        if subject is not None:
            with guarded(self):
                self._withheld = session.editor.awaits_own_label(subject)
                opened = self.session.editor.open(subject, to_rule=not self._withheld)
                cover = session.preferences.cover_harmful
                self.case.transcript.show_item(opened.item, rubric, cover)
                self._show(opened)
        self._empty.say(*_EMPTY[self._wanted[1]])
        self._pages.setCurrentIndex(int(self.opened is not None))
        for step in self._steps:
            step.setVisible(self.opened is not None)
        self._shown_at = time.monotonic()

    def _show(self, opened: Opened) -> None:
        if opened != self.opened:
            session = self.session
            self.case.show_opinions(opened, session.rubric, self._withheld)
            guideline = session.reviewer.guideline(session.rubric.name)
            self.case.guideline.show_rubric(guideline, session.covers_examples)
        self.opened = opened
        self.list.mark(opened.item.subject)
        self.labels.setEnabled(not self._withheld)
        self.labels.mark(opened.final if opened.ruled and not opened.open_question else None)

    def _reveal(self) -> None:
        if self._subject is not None:
            with guarded(self):
                opened = self.session.editor.open(self._subject, to_rule=True)
                self._withheld, self.opened, self._shown_at = False, None, time.monotonic()
                self._show(opened)

    def _step(self, by: int) -> None:
        listed, at = self.list.disputes, self.list.place(self._subject)
        if at is None or 0 <= at + by < len(listed):
            self._open(listed[0 if at is None else at + by].subject if listed else None)

    def _rule(self, label: str) -> None:
        subject = self._subject
        if subject is None or time.monotonic() - self._shown_at < GLANCE_SECONDS:
            return
        if self.case.transcript.covered:
            self.status.setText(READ_FIRST)
            return
        with guarded(self):
            example = self.example.isChecked()
            self.session.editor.rule(subject, label, self.reason.text(), example)
            self.status.setText(f"✓ Ruled {title(label)}" + ", and saved as an example" * example)
            if self._wanted[1] == "open":
                at = self.list.place(subject) or 0
                self.list.fill([d for d in self.list.disputes if d.subject != subject])
                rest = self.list.disputes
                self._open(rest[min(at, len(rest) - 1)].subject if rest else None)
            self.setFocus()

    def _undo(self) -> None:
        with guarded(self):
            subject = self.session.editor.undo_ruling()
            self.status.setText("Took back your ruling." if subject else "No ruling to undo.")
            if subject:
                self._open(subject)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._keys.press(event):
            super().keyPressEvent(event)
