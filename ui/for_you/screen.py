"""Labels that were overruled or outvoted, flags that were answered, and notes on one's pairs."""

from collections.abc import Iterator
from datetime import datetime

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QListWidget

from auditor.domain import keymap
from auditor.domain.feedback import Feedback
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.theme import label_tone, theme
from auditor.ui.transcript.card import TranscriptCard
from auditor.ui.widgets.basics import Card, Empty, Text, button, column, holder, row, stack
from auditor.ui.widgets.item_cards import remark
from auditor.ui.widgets.keys import typed
from auditor.ui.widgets.text_view import GAP, Span, literal_spans
from auditor.util.words import title

_HEADINGS = {
    "overruled": "Label overruled",
    "outvoted": "Label outvoted",
    "flag": "Flag answered",
    "pair": "Note on your pair",
}
_NOTHING = (
    "When a label of yours is overruled or outvoted, a lead answers your flag, or someone leaves "
    "a note on a pair that you wrote, it appears here."
)
_NOT_SENT = "Your lead can send the rulings on your labels and flags with your next packet."


class ForYouScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._feedback: list[Feedback] = []
        self.shown: Feedback | None = None
        self.list = QListWidget()
        self.list.setAccessibleName("For you")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._open)
        self._listing = Card(self.list)
        self._listing.body.setContentsMargins(8, 8, 8, 8)
        self.said, self.transcript = (
            remark("What was said", 7),
            TranscriptCard(session.project.image),
        )
        self._pairs = button("Go to Pairs", lambda: session.go.emit("Pairs", None), "link")
        self._all_read = button("Mark all as read", lambda: self._mark_read(self._feedback), "link")
        back = button("Back to Review", lambda: session.go.emit("Review", None))
        detail = column(Card(row((self.said, 1), self._pairs)), (self.transcript, 1), None, gap=12)
        detail.setStretch(2, 0)
        self._pages = stack(
            holder(column()),
            Empty("Nothing for you yet", _NOT_SENT if session.info.is_packet else _NOTHING, back),
            holder(row(self._listing, (detail, 1), gap=12)),
        )
        self.arrange(row(Text("For you", "title"), None, self._all_read), (self._pages, 1))
        self._all_read.hide()
        self.setFocusProxy(self.list)
        self._loading = Refresher(self, self._show)

    def refresh(self) -> None:
        self._listing.setFixedWidth(round(280 * min(theme.scale, 1.3)))
        self._loading.request(self.session.reviewer.feedback)

    def _show(self, feedback: list[Feedback]) -> None:
        self._pages.setCurrentIndex(2 if feedback else 1)
        if feedback != self._feedback:
            self._feedback = feedback
            self.list.clear()
            self.list.addItems([""] * len(feedback))
            self.list.setCurrentRow(feedback.index(self.shown) if self.shown in feedback else 0)
            self.list.setFocus()
        self._caption_rows()

    def _caption_rows(self) -> None:
        unread = set(self.session.unread(self._feedback))
        self._all_read.setVisible(bool(unread))
        for at, each in enumerate(self._feedback):
            when = datetime.fromisoformat(each.at).astimezone().strftime("%d %b, %H:%M")
            heading = "● " * (each in unread) + _HEADINGS[each.kind]
            self.list.item(at).setText(f"{heading}\n{each.who or 'Imported'} · {when}")
            self.list.item(at).setFont(theme.font("body", each in unread))

    def _open(self, at: int) -> None:
        if at < 0 or self._feedback[at] == self.shown:
            return
        session, self.shown = self.session, self._feedback[at]
        rubric = session.info.rubric(self.shown.rubric)
        spans = list(_spans(self.shown, rubric))
        self._pairs.setVisible(self.shown.kind == "pair")
        try:
            item = session.reviewer.editor(rubric.name).open(self.shown.subject).item
        except InputError as withdrawn:
            spans += [GAP, (str(withdrawn), "muted")]
            self.transcript.hide()
        else:
            self.transcript.show_item(item, rubric, session.preferences.cover_harmful)
            self.transcript.show()
        self.said.show_spans(spans)
        self._mark_read([self.shown])

    def _mark_read(self, feedback: list[Feedback]) -> None:
        self.session.mark_read(feedback)
        self._caption_rows()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.transcript.covered and typed(event) == keymap.REVEAL.name:
            self.transcript.uncover()
        elif not self.transcript.press(event):
            super().keyPressEvent(event)


def _spans(feedback: Feedback, rubric: Rubric) -> Iterator[Span]:
    def said(who: str, label: str) -> Iterator[Span]:
        yield from literal_spans(f"{who} ")
        yield from literal_spans(title(label), f"tone:{label_tone(rubric, label)}")
        yield ". ", ""

    yield from literal_spans(f"{rubric.question}\n", "muted")
    if feedback.own_label:
        yield from said("You answered", feedback.own_label)
    if feedback.kind == "flag":
        yield "You flagged it. ", ""
    if feedback.label is None:
        yield from literal_spans(f"{feedback.who} skipped it.")
    elif feedback.kind in ("pair", "outvoted"):
        yield from said(f"{feedback.who} answered", feedback.label)
    else:
        yield from said(f"{feedback.who or 'An import'} settled it as", feedback.label)
    if feedback.kind == "outvoted":
        yield "Their answer stands, unless a lead rules otherwise.", ""
    yield GAP
    if feedback.reason:
        yield from literal_spans(f"“{feedback.reason}”", "bold")
    else:
        yield "No reason was given.", "muted"
    if feedback.own_note:
        yield from literal_spans(f"\nYour note: “{feedback.own_note}”", "muted")
