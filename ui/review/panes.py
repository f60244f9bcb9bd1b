"""An item beside its verdicts, the guideline and the note."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy, QWidget

from auditor.domain import keymap
from auditor.domain.rubrics import Rubric
from auditor.review.item import Item
from auditor.ui.review.guideline import GuidelineCard
from auditor.ui.review.note import NoteBox
from auditor.ui.session import Session
from auditor.ui.theme import theme
from auditor.ui.transcript.card import TranscriptCard
from auditor.ui.transcript.verdicts import VerdictCard
from auditor.ui.widgets.basics import Card, Text, column, holder, row, scrolling
from auditor.ui.widgets.keys import KeyButton


class ItemPanes(QWidget):
    def __init__(self, session: Session, note_done: Callable[[], object]) -> None:
        super().__init__()
        self.transcript = TranscriptCard(session.project.image)
        self.notice = Text("", "notice", wrap=True)
        """What a third look asks, or the choice between keeping and changing an answer."""
        self.verdicts = VerdictCard(self.transcript)
        self.guideline = GuidelineCard(session)
        self.note = NoteBox(note_done)
        write = KeyButton(keymap.NOTE.name, "", self.note.setFocus, "quiet")
        write.setAccessibleName("Write a note")
        write.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        note = Card(row((self.note, 1), column(None, write, gap=0)))
        note.body.setContentsMargins(16, 4, 10, 4)
        note.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        above = scrolling(column(self.verdicts, (self.guideline, 1), gap=8))
        above.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._side = holder(column((above, 1), note, gap=8))
        reading = column((self.transcript, 1), self.notice, gap=8)
        self.setLayout(row((reading, 1), self._side, gap=12))
        self._text: object = None
        self._question: object = None

    def show_question(self, item: Item, rubric: Rubric, cover_harmful: bool) -> None:
        """While the item stays the same, so does its text: uncovered, unfolded and scrolled."""
        self.guideline.show_rubric(rubric)
        self._side.setFixedWidth(round(400 * min(theme.scale, 1)))
        self.verdicts.setVisible(not rubric.sets_cohort)
        text = item.subject, item.transcript, item.cohort, item.prompt_withheld, cover_harmful
        if text != self._text:
            self._text, self._question = text, None
            self.transcript.show_item(item, rubric, cover_harmful)
        if (question := (item.under(rubric.name), rubric)) != self._question:
            self._question = question
            self.transcript.leave_keys_to(rubric)
            self.verdicts.show_item(*question)
