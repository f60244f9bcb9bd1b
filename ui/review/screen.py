"""One item at a time: confirm the judge with Enter, or override it with a digit."""

import time
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtGui import QKeyEvent

from auditor.access.info import Changed
from auditor.access.uses import Has
from auditor.domain import keymap
from auditor.errors import AuditorError
from auditor.review.item import Item
from auditor.review.own_work import Answer
from auditor.review.recording import CORRECTIONS
from auditor.review.session import Review
from auditor.ui.problems import guarded
from auditor.ui.review import messages
from auditor.ui.review.banner import Banner
from auditor.ui.review.decision import DecisionArea
from auditor.ui.review.empty import NoItem
from auditor.ui.review.footer import Footer, room_for_answers
from auditor.ui.review.header import AUDIT, Header
from auditor.ui.review.messages import Status
from auditor.ui.review.panes import ItemPanes
from auditor.ui.review.sentences import Moment, Typing
from auditor.ui.review.sheet import Sheet
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.theme import theme
from auditor.ui.transcript.card import READ_FIRST
from auditor.ui.widgets.basics import row, stack
from auditor.ui.widgets.bindings import Bindings

_HABIT_MS = 400
"""After an item with fewer questions than usual, a key this soon was meant for a missing one."""


class ReviewScreen(Screen):
    follows = Changed.ALL

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.sheet: Sheet | None = None
        """What is on screen."""
        self._put_aside: Sheet | None = None
        """The queue's item, while an earlier answer is open."""
        self._answers: list[Answer] = []
        self._review: Review | None = None
        self._serving: object = None
        self._exhausted_at: int | None = None
        """The project's version when the queue last had nothing to add."""
        self._typed_ahead_until = self._commits = 0
        self._told_of_leaning, self._avoided = False, session.reviewer.avoided
        self._typing = Typing(self._moment)

        self.panes = ItemPanes(session, self._end_note)
        self.decision = DecisionArea(self._choose)
        self.banner = Banner()
        self.header = Header(session, self.refresh, self.banner.announce)
        self._empty = NoItem(session, self._to_audit)
        self._bind_keys()
        self._pages = stack(self._empty, self.panes)
        self.arrange(self.header, self.banner, (self._pages, 1), self.decision, self.footer, gap=8)
        self.banner.hide()
        self.decision.hide()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Review")

        self._preparing = Refresher(self, self._prepared, self._not_prepared)

    def _bind_keys(self) -> None:
        session, panes = self.session, self.panes
        keys = self._keys = Bindings("Review", self.decision, panes.transcript.press)
        keys.bind(keymap.REVEAL, panes.transcript.uncover, lambda: panes.transcript.covered)
        keys.bind(keymap.NOTE, lambda: panes.note.begin(self._typing.text), lambda: self.sheet)
        keys.bind(keymap.CONFIRM, self._confirm)
        keys.bind(keymap.EARLIER_ANSWER, lambda: self._step(-1))
        keys.bind(keymap.LATER_ANSWER, lambda: self._step(1))
        keys.bind(keymap.LEAVE_ANSWER, self._leave_answer)
        self._flag = keys.button(keymap.FLAG, self._toggle_flag)
        self._flag.setCheckable(True)
        self._skip_button = keys.button(keymap.SKIP, self._skip)
        self._help = keys.button(keymap.HELP, lambda: session.command.emit("show_keys"))
        keys.bind(keymap.HELP, self._help.click)  # Also while its button is out of view.
        self.decision.extras.addLayout(row(self._flag, self._skip_button, self._help, gap=0))
        undo = keys.button(keymap.UNDO, self._undo)
        self.footer = Footer(self._open_answer, lambda: session.go.emit("Pairs", self.item), undo)

    @property
    def item(self) -> Item | None:
        """The item on screen."""
        return self.sheet.item if self.sheet else None

    @property
    def review(self) -> Review:
        """The queue for the chosen rubric, and for those that are asked with it."""
        session, (queue, judge) = self.session, self.header.chosen()
        name = session.rubric.name
        rubrics = session.info.asked_with(name) if queue == "audit" else (name,)
        if self._review is None or (rubrics, queue, judge) != self._serving:
            if self._review:
                self._review.close()
                if name not in self._review.rubrics and not self._review.rubric.sets_cohort:
                    self._empty.came_from = self._review.rubric.name
            self._review = session.project.review(
                session.reviewer.name, rubrics, None, queue, judge
            )
            self._serving, self._exhausted_at = (rubrics, queue, judge), None
            session.asked = rubrics
            self._back_to_queue()
            self.footer.say(Status())
            self.banner.say("")
        return self._review

    def take(self, request: object) -> None:
        """Switch to the rubric of this name."""
        self.session.choose_rubric(str(request))
        self.refresh()

    def _to_audit(self) -> None:
        self.header.queue.choose(AUDIT)
        self.refresh()

    def refresh(self) -> None:
        if self._review and self.session.rubric.name not in self._review.rubrics:
            self.header.queue.choose(AUDIT)
        self.header.refresh()
        self.footer.setVisible(Has.PROMPTS in self.session.has)
        try:
            self._advance()
        except AuditorError as error:
            self._not_prepared(error)
        if not self._told_of_leaning and self._review and self._review.leans:
            self._told_of_leaning = True
            self.banner.announce(messages.LEANING)
        if (avoided := self.session.reviewer.avoided) != self._avoided:
            self._avoided = avoided
            self.banner.announce(messages.after_opting_out(avoided))

    def leave(self) -> None:
        self.header.stop()
        self._back_to_queue()
        if self._review:
            sheet, note = self.sheet, self.panes.note.text()
            if sheet and (sheet.flag or note != self._review.earlier_note(sheet.item)):
                with suppress(AuditorError):  # A skip keeps them, and the item comes back.
                    self._review.skip(sheet.item, note, sheet.flag)
            self.sheet = None
            self._review.close()

    # Showing

    def _advance(self) -> None:
        """Show the next item if one is ready, and have more drawn before they are needed."""
        review, info, sheet = self.review, self.session.info, self.sheet
        if sheet and sheet.stored:
            self._show()
            return
        exhausted = self._exhausted_at == info.version
        item = review.ready(last_resort=exhausted)
        if item is None:
            self._switch_to(None)
            self._empty.explain(review.queue) if exhausted else self._empty.choosing()
        elif sheet and sheet.item.subject == item.subject:
            sheet.item = item
            sheet.given = {name: it for name, it in sheet.given.items() if name in item.questions}
        else:
            self._switch_to(Sheet(item, note=review.earlier_note(item)))
        self._show()
        if item or exhausted:
            self.session.settled.emit()
            self.header.follow()
        if not exhausted and not self._preparing.busy and (not item or review.running_low()):
            self._preparing.request(lambda: (review, info.version, review.prepare()))

    def _prepared(self, outcome: tuple[Review, int, bool]) -> None:
        review, version, added = outcome
        if review is self._review and not added:
            self._exhausted_at = version
        if self.session.signalsBlocked():  # The project is closing.
            return
        if self.item is None or review is not self._review:
            self.refresh()

    def _not_prepared(self, error: Exception) -> None:
        """With an item on screen, its answer will meet the same error and report it."""
        if self.item is None:
            self._empty.failed(error)
            self._pages.setCurrentIndex(0)
            self.decision.hide()

    def _switch_to(self, sheet: Sheet | None) -> None:
        if self.sheet:
            self.sheet.note = self.panes.note.text()
        self.sheet = sheet
        self.panes.note.setText(sheet.note if sheet else "")

    def _show(self) -> None:
        session, sheet, rubrics = self.session, self.sheet, self.review.rubrics
        preferences = session.preferences
        self._answers = self._last_answers([*rubrics])
        self.footer.show_answers(self._answers, rubrics, sheet.earlier if sheet else None)
        answered = bool(sheet and sheet.earlier and sheet.item.model)
        self.footer.pair.setVisible(answered and not session.info.is_packet)
        self.header.show_own(session.reviewer.own_work.today([*session.info.rubrics]))
        self._pages.setCurrentIndex(int(sheet is not None))
        self.decision.setVisible(sheet is not None)
        if sheet is None:
            return
        rubric = rubrics[sheet.current]
        self.panes.transcript.mark_phrases(preferences.mark_phrases)
        self.panes.show_question(sheet.item, rubric, preferences.cover_harmful)
        self.panes.note.setEnabled(not sheet.saved)
        self.decision.show_sheet(sheet, rubrics)
        self.panes.notice.say(messages.notice(sheet, rubric))
        self._skip_button.setEnabled(not sheet.stored)
        self._help.setVisible(theme.roomy)  # Large text needs the room for the question.
        self._flag.setEnabled(not sheet.saved)
        self._flag.setChecked(sheet.flag)
        self._flag.say("Flagged" if sheet.flag else "Flag")

    # Keys

    def keyPressEvent(self, event: QKeyEvent) -> None:
        before = self.sheet
        labels = self.review.rubrics[before.current].labels if before else ()
        if self._typing.is_sentence(event, labels, may_begin=bool(before and not before.stored)):
            self._move_to_note()
        elif event.timestamp() and 0 <= self._typed_ahead_until - event.timestamp() < 60_000:
            self.panes.transcript.press(event)  # It was pressed before this item had appeared.
        else:
            started = time.monotonic()
            if not self._keys.press(event):
                super().keyPressEvent(event)
            elif self.sheet is not before:
                waited = int((time.monotonic() - started) * 1000)
                if before and len(before.item.questions) < len(self.review.rubrics):
                    waited += _HABIT_MS
                self._typed_ahead_until = event.timestamp() + waited

    def _moment(self) -> Moment | None:
        if self.sheet is None or self.sheet.stored:
            return None
        sheet = replace(self.sheet, given=dict(self.sheet.given), note=self.panes.note.text())
        return Moment(sheet, self._commits, self.panes.transcript.view.bookmark())

    def _move_to_note(self) -> None:
        """Take back what the first keys of a sentence did, and go on with it in the note."""
        typed, before = self._typing.text, self._typing.before
        self._typing.end()
        if before is None:
            return
        with guarded(self):
            undone = [self.review.undo() for _ in range(self._commits - before.commits)]
            self._switch_to(before.sheet)
            said = "You are writing a note, and Enter ends it."
            self._done(Status(f"{said} Nothing was saved." if undone else said))
            before.scroll_back()
            self.panes.note.go_on_with(typed)

    def _end_note(self) -> None:
        self.footer.say(messages.after_note(self.panes.note.text()))
        self.setFocus()

    # Answering

    def _confirm(self) -> None:
        if self.sheet and (label := self.sheet.on_enter(self.sheet.current)):
            self._choose(self.sheet.current, label)
        elif self.sheet:
            self.footer.say(messages.nothing_to_confirm(self.sheet))

    def _choose(self, rubric: str, label: str) -> None:
        sheet = self.sheet
        if sheet is None:
            return
        if not sheet.allows(rubric, label):
            self.footer.say(messages.neither_kept_nor_changed(label))
            return
        if self.panes.transcript.covered:
            self.footer.say(Status(READ_FIRST))
            return
        answered = replace(sheet, given=sheet.given | {rubric: label}, note=self.panes.note.text())
        if answered.complete:
            with guarded(self):
                self._save(answered)
        else:
            sheet.given = answered.given
            self.footer.drop_hint()
            self._show()

    def _save(self, sheet: Sheet) -> None:
        if sheet.stored:
            if sheet.earlier:
                own_work = self.session.reviewer.own_work
                self._commits += own_work.change(sheet.earlier, sheet.given, sheet.note, sheet.flag)
            for name, label in sheet.given.items():
                if sheet.saved and label != sheet.stored[name]:
                    self.review.change(sheet.saved, flag=sheet.flag, rubric=name)
                    self._commits += 1
            self._back_to_queue()
            self._done(messages.after_keep_or_change(sheet))
            return
        saved = self.review.submit(sheet.item, sheet.given, sheet.note, sheet.flag)
        self._commits += 1
        again = Sheet(saved.item, saved, note=sheet.note, flag=sheet.flag)
        self._switch_to(again if saved.can_change else None)
        self._done(messages.with_remarks(messages.after_label(sheet.item, saved), sheet))

    def _skip(self) -> None:
        if sheet := self.sheet:
            with guarded(self):
                self.review.skip(sheet.item, self.panes.note.text(), sheet.flag)
                self._commits += 1
                self._switch_to(None)
                self._done(messages.with_remarks(messages.after_skip(sheet.item), sheet))

    def _toggle_flag(self) -> None:
        if self.sheet:
            self.sheet.flag = not self.sheet.flag
            self.footer.say(messages.after_flag(self.sheet.flag))
            self._show()

    def _undo(self) -> None:
        if self.sheet and self.sheet.given:  # Back up a row, as nothing is saved yet.
            self.sheet.given.popitem()
            self._show()
            return
        with guarded(self):
            undone = self.review.undo()
            self._back_to_queue()
            self._done(messages.after_undo(undone))
            if self.sheet and undone and undone.source not in CORRECTIONS:
                self.panes.note.setText(undone.note)
                self.sheet.flag = undone.flag
                self._show()

    def _done(self, status: Status) -> None:
        session = self.session
        self.footer.say(status)
        self.banner.answered(session.preferences.break_minutes)
        if self.panes.note.hasFocus():
            self.setFocus()
        # Show the next item now, so that no further key can reach one that hasn't been on screen.
        if not session.announce_changes():
            self.refresh()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        QCoreApplication.sendPostedEvents(self.window(), QEvent.Type.UpdateRequest)

    # Earlier answers

    def _last_answers(self, rubrics: list[str]) -> list[Answer]:
        """Without their answer to an item that is being re-checked, which would sway them."""
        room, hidden = room_for_answers(len(rubrics)), None
        asked = self._put_aside if self.sheet and self.sheet.stored else self.sheet
        if asked and not all(it.answers for it in asked.item.questions.values()):
            hidden = asked.item.subject  # A third look shows the earlier answers anyway.
        last = self.session.reviewer.own_work.last(rubrics, room + 1)
        return [it for it in last if it.subject != hidden][-room:]

    def _open_answer(self, answer: Answer) -> None:
        with guarded(self):
            item = self.session.reviewer.own_work.item(answer)
            if self.sheet and not self.sheet.stored:
                self._put_aside = self.sheet
            self._switch_to(Sheet(item, earlier=answer, note=answer.note, flag=answer.flag))
            self.footer.say(Status())
            self._show()
            self.setFocus()

    def _step(self, by: int) -> None:
        opened, answers = self.sheet and self.sheet.earlier, self._answers
        at = by + next((at for at, it in enumerate(answers) if it == opened), len(answers))
        if 0 <= at < len(answers):
            self._open_answer(answers[at])
        elif at == len(answers):
            self._leave_answer()

    def _leave_answer(self) -> None:
        if self.sheet and self.sheet.earlier:
            self._back_to_queue()
            self.refresh()

    def _back_to_queue(self) -> None:
        """Go back to the queue from an answer that is saved, and so stands as it is."""
        if self.sheet and self.sheet.stored:
            self._switch_to(self._put_aside)
            self._put_aside = None
