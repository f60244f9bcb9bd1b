"""One item at a time: confirm the judge with Enter, or override it with a digit."""

import time
from contextlib import suppress

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QKeyEvent

from auditor.access.info import Changed
from auditor.domain import keymap
from auditor.errors import AuditorError
from auditor.review.answers import Saved
from auditor.review.item import Item
from auditor.review.session import Review
from auditor.ui.problems import describe, guarded
from auditor.ui.review import messages
from auditor.ui.review.answer_bar import AnswerBar
from auditor.ui.review.header import Header
from auditor.ui.review.panes import ItemPanes
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.transcript.card import READ_FIRST
from auditor.ui.widgets.basics import Empty, Text, button, stack
from auditor.ui.widgets.bindings import Bindings
from auditor.ui.widgets.keys import LabelButtons
from auditor.util.words import title

_BREAK_SECONDS = 180
"""A pause this long counts as a break."""
_NOTICE_ANSWERS = 5
"""Someone who leans on the verdict is told so for this many answers, since they may be fast."""


class ReviewScreen(Screen):
    follows = Changed.ALL

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.item: Item | None = None
        """The item on screen."""
        self._last: Item | None = None
        self._review: Review | None = None
        self._serving: object = None
        self._flagged = self._covering = False
        self._exhausted_at: int | None = None
        self._typed_ahead_until = 0
        self._last_break = self._last_answer = time.monotonic()
        self._reconsidering: Saved | None = None
        """A blind answer that differs from the verdict, until it is kept or changed."""
        self._leaning_notice = _NOTICE_ANSWERS

        self.header = Header(session, self.refresh)
        self.panes = ItemPanes(session, self.setFocus)
        self.bar = self._bind_keys()
        self.banner = Text("", "notice", wrap=True)
        self.question = Text("", "notice", wrap=True)
        """What a third look asks, or the choice between keeping and changing an answer."""
        self._import = button(
            "Import files…", lambda: session.command.emit("import_files"), "primary"
        )
        self._results = button("See the results", lambda: session.go.emit("Results", None))
        self._empty = Empty("", "", self._import, self._results)
        self._pages = stack(self._empty, self.panes)
        self.arrange(self.header, self.banner, (self._pages, 1), self.question, self.bar)
        self.banner.hide()
        self.question.hide()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Review")

        self._preparing = Refresher(self, self._prepared, self._not_prepared)
        self.header.reached = self._announce
        self.bar.labels.chosen.connect(self._submit)

    def _bind_keys(self) -> AnswerBar:
        session, panes, labels = self.session, self.panes, LabelButtons()
        keys = self._keys = Bindings("Review", labels, panes.transcript.press)
        keys.bind(keymap.REVEAL, panes.transcript.uncover, lambda: panes.transcript.covered)
        keys.bind(keymap.NOTE, panes.note.setFocus, lambda: self.item)
        keys.bind(keymap.CONFIRM, self._confirm)  # Even while its button is disabled.
        buttons = {
            keymap.CONFIRM: keys.button(keymap.CONFIRM, self._confirm, "primary"),
            keymap.FLAG: keys.button(keymap.FLAG, lambda: self._set_flag(not self._flagged)),
            keymap.SKIP: keys.button(keymap.SKIP, self._skip),
            keymap.UNDO: keys.button(keymap.UNDO, self._undo),
            keymap.HELP: keys.button(keymap.HELP, lambda: session.command.emit("show_keys")),
        }
        return AnswerBar(labels, buttons, lambda: session.go.emit("Pairs", self._last))

    @property
    def review(self) -> Review:
        """The queue for the chosen rubric."""
        session = self.session
        wanted = session.rubric.name, self.header.chosen()
        if self._review is None or wanted != self._serving:
            if self._review:
                self._review.close()
            queue, judge = wanted[1]
            self._review = session.project.review(
                session.reviewer.name, wanted[0], None, queue, judge
            )
            self._serving, self._exhausted_at, self._reconsidering = wanted, None, None
            self.bar.status.clear()
            self.bar.pair.hide()
            self.banner.hide()
        return self._review

    def take(self, request: object) -> None:
        """Switch to a rubric, given by name, or start some `practice`."""
        if request == "practice":
            self.panes.show_rubric(self.session.rubric)
            self.panes.guideline.practise()
        else:
            self.session.choose_rubric(str(request))
        self.refresh()

    def refresh(self) -> None:
        if self._review and self._review.rubric.name != self.session.rubric.name:
            self.header.queue.choose(("audit", None))
        self.header.refresh()
        try:
            self._advance()
        except AuditorError as error:
            self._not_prepared(error)
        if self._leaning_notice > 0 and self._review and self._review.leans:
            self.banner.say(messages.LEANING)

    def leave(self) -> None:
        self.header.stop()
        if self._review:
            note = self.panes.note.text()
            unanswered = None if self._reconsidering else self.item
            if unanswered and (self._flagged or note != self._review.earlier_note(unanswered)):
                with suppress(AuditorError):  # A skip keeps them, and the item comes back.
                    self._review.skip(unanswered, note, self._flagged)
            self.item = self._reconsidering = None
            self._review.close()

    def _advance(self) -> None:
        """Show the next item if one is ready, and have more drawn before they are needed."""
        review, info = self.review, self.session.info
        if self._reconsidering:
            self._show(self._reconsidering.item, False)
            return
        exhausted = self._exhausted_at == info.version
        self._show(review.ready(last_resort=exhausted), exhausted)
        if self.item or exhausted:
            self.session.settled.emit()
            self.header.follow()
        if not exhausted and not self._preparing.busy and (not self.item or review.running_low()):
            self._preparing.request(lambda: (review, info.version, review.prepare()))

    def _prepared(self, outcome: tuple[Review, int, bool]) -> None:
        review, seq, added = outcome
        if review is self._review and not added:
            self._exhausted_at = seq
        if self.session.signalsBlocked():
            return
        if self.item is None or review is not self._review:
            self.refresh()

    def _not_prepared(self, error: Exception) -> None:
        """With an item on screen, its answer will meet the same error and report it."""
        if self.item is None:
            self._import.hide()
            self._results.hide()
            self._empty.say("The next item can't be chosen", describe(error))

    def _show(self, item: Item | None, exhausted: bool) -> None:
        session, rubric = self.session, self.session.rubric
        self.panes.show_rubric(rubric)
        if item is None:
            self._explain(exhausted)
        elif self._reconsidering:  # The text stays as it is, uncovered and scrolled.
            self.panes.verdicts.show_item(item, rubric)
        elif (item, session.preferences.cover_harmful) != (self.item, self._covering):
            self._covering = session.preferences.cover_harmful
            self.panes.show_item(item, rubric, self._covering)
        if item is None or self.item is None or item.subject != self.item.subject:
            self.panes.note.setText(self.review.earlier_note(item) if item else "")
            self._set_flag(False)
        self.item = item
        saved = self._reconsidering
        self.bar.show_item(item, rubric, saved.label if saved else None)
        self.panes.note.setEnabled(not saved)
        if saved:
            self.question.say(messages.keep_or_change(saved, rubric))
        else:
            self.question.say(messages.third_look(item) if item and item.answers else "")
        self._pages.setCurrentIndex(int(item is not None))

    def _explain(self, exhausted: bool) -> None:
        session = self.session
        empty = not session.info.names("model") and not session.rubric.sets_cohort
        self._import.setVisible(exhausted and empty and session.reviewer.is_lead)
        self._results.setVisible(exhausted and not empty and session.reviewer.is_lead)
        if not exhausted:
            self._empty.say("", "Choosing the items that will tell you most…")
        elif any(session.reviewer.pair_tasks()) and not session.info.is_packet:
            self._empty.say("Nothing left here", "Some pairs are waiting for you, under Pairs.")
        elif empty:
            self._empty.say(
                "Nothing to review yet", "Import a model's responses, or drop them here."
            )
        elif session.info.is_packet:
            self._empty.say(
                "This packet is done",
                f"Send {session.info.location} back to your lead. Thank you. Anything that "
                "you skipped goes to someone else.",
            )
        else:
            self._empty.say(
                "Nothing left for you", "Every item has a label, or waits for someone else."
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.timestamp() and 0 <= self._typed_ahead_until - event.timestamp() < 60_000:
            self.panes.transcript.press(event)  # It was pressed before this item had appeared.
            return
        started, before = time.monotonic(), self.item
        if not self._keys.press(event):
            super().keyPressEvent(event)
        elif self.item is not before:
            self._typed_ahead_until = event.timestamp() + int((time.monotonic() - started) * 1000)

    def _confirm(self) -> None:
        if self._reconsidering:
            self._submit(self._reconsidering.label)
        elif self.item and self.item.suggestion:
            self._submit(self.item.suggestion)
        elif self.item:
            self.bar.status.setText("There is no one verdict to confirm here. Press a label's key.")

    def _skip(self) -> None:
        if self.item:
            with guarded(self):
                self.review.skip(self.item, self.panes.note.text(), self._flagged)
                self._answered("Skipped. It goes to someone else, or comes back later.")

    def _submit(self, label: str) -> None:
        if self._reconsidering:
            self._keep_or_change(self._reconsidering, label)
        elif self.item and self.panes.transcript.covered:
            self.bar.status.setText(READ_FIRST)
        elif self.item:
            with guarded(self):
                saved = self.review.submit(self.item, label, self.panes.note.text(), self._flagged)
                self._answered(messages.after_label(self.item, saved), self.item, saved)

    def _keep_or_change(self, saved: Saved, label: str) -> None:
        if label == saved.label:
            self._answered(f"✓ Saved: you kept {title(label)}", self._last)
            self.refresh()  # Nothing was written, so no change is announced.
        elif label == saved.item.suggestion:
            with guarded(self):
                self.review.change(saved, flag=self._flagged)
                self._answered(f"✓ Saved: you changed it to {title(label)}", self._last)

    def _undo(self) -> None:
        with guarded(self):
            undone = self.review.undo()
            self._answered(messages.after_undo(undone))
            if undone and undone.source not in ("browse", "change"):
                self.panes.note.setText(undone.note)
                self._set_flag(undone.flag)

    def _answered(
        self, message: str, labelled: Item | None = None, saved: Saved | None = None
    ) -> None:
        self._last, self._reconsidering = labelled, saved if saved and saved.can_change else None
        self.bar.offer_pair(bool(labelled and labelled.model) and not self.session.info.is_packet)
        self.bar.status.setText(message)
        self.banner.say(self._break_reminder())
        self._leaning_notice -= self.review.leans
        if self.panes.note.hasFocus():
            self.setFocus()
        # Show the next item now, so that no further key can reach one that hasn't been on screen.
        self.session.announce_changes()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        QCoreApplication.sendPostedEvents(self.window(), QEvent.Type.UpdateRequest)

    def _set_flag(self, flagged: bool) -> None:
        self._flagged = flagged
        self.bar.show_flag(flagged)

    def _announce(self, goal: str, caveat: str) -> None:
        reached = f"The audit has reached its aim: {goal}. You can stop here, or go on."
        self.banner.say(f"{reached} {caveat}".strip())

    def _break_reminder(self) -> str:
        now, minutes = time.monotonic(), self.session.preferences.break_minutes
        if now - self._last_answer > _BREAK_SECONDS:
            self._last_break = now
        self._last_answer = now
        if not minutes or now - self._last_break < minutes * 60:
            return ""
        self._last_break = now
        return f"You have been reviewing for {minutes} minutes. Time for a break? All is saved."
