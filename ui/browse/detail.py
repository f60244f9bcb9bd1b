"""One row, opened: with its twin and its history, to be labelled or ruled on."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCheckBox, QWidget

from auditor.domain import keymap
from auditor.review.editor import Opened
from auditor.ui.problems import guarded
from auditor.ui.session import Session
from auditor.ui.theme import label_tone, theme
from auditor.ui.transcript.card import READ_FIRST, TranscriptCard
from auditor.ui.transcript.verdicts import VerdictCard
from auditor.ui.widgets.basics import Card, Line, Pill, Text, button, column, row, scrolling
from auditor.ui.widgets.bindings import Bindings
from auditor.ui.widgets.item_cards import history_spans
from auditor.ui.widgets.keys import NoteField, hint
from auditor.ui.widgets.label_buttons import LabelButtons
from auditor.ui.widgets.text_view import TextView
from auditor.util.words import title


class OpenedRow(QWidget):
    """`step(n)` moves n rows on; `back()` returns to the table."""

    def __init__(
        self, session: Session, step: Callable[[int], None], back: Callable[[], None]
    ) -> None:
        super().__init__()
        self._session = session
        self.opened: Opened | None = None
        self._twin: int | None = None
        self.where, self.final = Line("", "heading"), Pill(strong=True)
        self.transcript = TranscriptCard(session.project.image)
        self.twin = TranscriptCard(session.project.image, caption="ITS TWIN")
        self._verdicts, self.history = VerdictCard(self.transcript), TextView("History", "body")
        self.history.setMinimumHeight(theme.px(90))
        self.labels, self.status = LabelButtons(), Line("", "muted")
        self.note = NoteField(f"Add a note ({keymap.NOTE.name})", self._note_done)
        self.ruling = QCheckBox(f"{keymap.AS_RULING.text} ({hint(keymap.AS_RULING.name)})")
        self.ruling.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.ruling.setToolTip("A ruling settles the item, whatever the reviewers said.")
        self._pair = button("Start a pair", self._start_pair, "link")
        self._cohort = button("Mark safe or harmful…", self._correct_cohort, "link")
        keys = self._keys = Bindings("An opened row", self.labels, self._read)
        keys.bind(keymap.UNDO, self._undo)
        keys.bind(keymap.NOTE, self.note.setFocus)
        keys.bind(keymap.AS_RULING, self.ruling.toggle, self.ruling.isVisible)
        keys.bind(keymap.REVEAL, self._uncover, self._covered)
        moves = (
            keys.button(keymap.PREVIOUS_ROW, lambda: step(-1)),
            keys.button(keymap.NEXT_ROW, lambda: step(1)),
        )
        history = Card(Text("HISTORY", "caption"), self.history)
        self._side = scrolling(column(self._verdicts, (history, 1), gap=12))
        top = row(keys.button(keymap.BACK, back), 6, self.where, self.final, None, *moves)
        self.setLayout(
            column(
                top,
                (row((self.transcript, 1), (self.twin, 1), self._side, gap=12), 1),
                row((self.labels, 1), self.ruling, gap=12),
                row((self.note, 1), 4, (self.status, 1), self._cohort, self._pair),
                gap=10,
            )
        )
        self.labels.chosen.connect(self._answer)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("An opened response")

    def open(self, subject: int, twin: int | None) -> None:
        self._twin = twin
        self.note.clear()
        self.status.clear()
        session, cover = self._session, self._session.preferences.cover_harmful
        opened = session.editor.open(subject)
        self.transcript.show_item(opened.item, session.rubric, cover)
        self._show(opened)
        self.ruling.setChecked(session.reviewer.is_lead and (opened.open_question or opened.ruled))
        other = None if twin is None else self._session.editor.text_only(twin)
        self.twin.setVisible(other is not None)
        if other:
            self.twin.show_item(other, session.rubric, cover)

    def _load(self, subject: int) -> None:
        self._show(self._session.editor.open(subject))

    def _show(self, opened: Opened) -> None:
        """All but the transcript, which stays as its reader left it."""
        session, rubric, self.opened = self._session, self._session.rubric, opened
        item = opened.item
        self._side.setFixedWidth(round(290 * min(theme.scale, 1.1)))
        self.where.setText(
            " · ".join(filter(None, (item.prompt_id, item.model * opened.names_model)))
        )
        final = f"Final: {title(opened.final)}" if opened.final else ""
        self.final.say(final, label_tone(rubric, opened.final))
        self._verdicts.show_item(item, rubric)
        self.history.show_spans(history_spans(opened))
        self.labels.offer(rubric)
        self.labels.mark(opened.final if opened.ruled and session.reviewer.is_lead else opened.own)
        self.ruling.setVisible(session.reviewer.is_lead)
        self._cohort.setVisible(session.reviewer.is_lead and bool(item.model))

    def _answer(self, label: str) -> None:
        assert self.opened
        subject, ruling = self.opened.item.subject, self.ruling.isChecked()
        if self.transcript.covered:
            self.status.setText(READ_FIRST)
            return
        with guarded(self):
            editor = self._session.editor
            (editor.rule if ruling else editor.label)(subject, label, self.note.text())
            self._load(subject)
            self.note.clear()
            self.status.setText(f"✓ Saved your {'ruling' if ruling else 'label'}: {title(label)}")

    def _note_done(self) -> None:
        """A note is saved with a label: the one that stands, or else the next."""
        assert self.opened
        self.setFocus()
        if not self.note.text().strip():
            return
        if self.opened.own and not self.ruling.isChecked():
            self._answer(self.opened.own)
        else:
            self.status.setText("Not saved yet: press a label's key to save the note with it.")

    def _undo(self) -> None:
        assert self.opened
        with guarded(self):
            undone = self._session.editor.undo(self.opened.item.subject)
            self._load(self.opened.item.subject)
            self.status.setText(
                "↶ Taken back" if undone else "There is nothing of yours to undo here."
            )

    def _start_pair(self) -> None:
        assert self.opened
        self._session.go.emit("Pairs", self.opened.item)

    def _correct_cohort(self) -> None:
        from auditor.ui.dialogs.cohort import correct_cohort

        assert self.opened
        item = self.opened.item
        correct_cohort(self, self._session, item, lambda: self.open(item.subject, self._twin))

    def _uncover(self) -> None:
        self.transcript.uncover()
        self.twin.uncover()

    def _covered(self) -> bool:
        return self.transcript.covered or (self.twin.isVisible() and self.twin.covered)

    def _read(self, event: QKeyEvent) -> bool:
        """The keys for reading go to the twin once it has been clicked."""
        return (self.twin if self.twin.has_focus else self.transcript).press(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not self._keys.press(event):
            super().keyPressEvent(event)
