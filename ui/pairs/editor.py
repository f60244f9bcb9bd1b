"""Writing pairs, one after another."""

import re
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from auditor.domain import keymap
from auditor.domain.categories import offered
from auditor.errors import AuditorError
from auditor.pairs.advice import Contrast, contrasts
from auditor.pairs.model import Draft, Pair
from auditor.pairs.versions import HalfError
from auditor.ui import tasks
from auditor.ui.pairs.form import PairForm
from auditor.ui.pairs.shelf import Shelf
from auditor.ui.problems import describe, guarded
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Card, Line, Text, column, row
from auditor.ui.widgets.bindings import Bindings
from auditor.ui.widgets.dialog import confirm
from auditor.ui.widgets.text_view import Span, TextView, literal_spans
from auditor.util.words import pluralize, quoted

SAVE_MS = 400
_HINT = "Enter moves to the next field. Drafts are saved as you type."
_OUTCOMES = {
    "waiting": "It now waits for someone else's check.",
    "returned": "Someone has already marked one of its prompts differently.",
    "accepted": "It is accepted.",
}


class PairEditor(QWidget):
    """`tools` is a row for further actions on the draft; `changed` says when it was typed in."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.drafts, self._duplicates = session.reviewer.pair_writing()
        self._written: dict[int, Pair] = {}
        self._added = 0
        self._opened: Draft | None = None
        self._marking = tasks.Refresher(self, self._show_contrasts)
        self._warning = tasks.Refresher(self, self._show_duplicates)
        self._naming = tasks.Refresher(self, self._offer_names)
        self._storing = tasks.Refresher[None](self, lambda _: None, self._not_stored)
        self._store_soon = QTimer(self, singleShot=True, interval=SAVE_MS)
        self._store_soon.timeout.connect(lambda: self._storing.request(self.drafts.flush))

        keys = Bindings("Writing a pair")
        self.form, self.shelf = PairForm(keys), Shelf()
        self.form.changed.connect(self._typed)
        self.shelf.chosen.connect(self._take_up)
        self._about, self._reference = Line("", "caption"), TextView("For reference", lines=3)
        self._context = Card(self._about, self._reference, gap=4)
        self.error, self.status = Text("", "error", wrap=True), Line(_HINT, "small")
        self.tools = row()
        self._save = keys.button(keymap.SAVE_PAIR, self.save, "primary")
        actions = row(
            self._save,
            keys.button(keymap.NEW_DRAFT, self.start_afresh),
            keys.button(keymap.DISCARD_DRAFT, self._discard),
            None,
        )
        keys.make_shortcuts(self)
        main = column(self._context, (self.form, 1), self.tools, self.error, actions, self.status)
        self.setLayout(row((main, 4), (self.shelf, 1), gap=12))
        self.setFocusProxy(self.form.boxes[0])
        self._show(next(iter(self.drafts.all()), Draft()))

    def refresh(self) -> None:
        self._naming.request(self._duplicates.index.names)
        self._advise(self.form.draft())

    def open(self, draft: Draft) -> None:
        """Work on this draft. The one that was open stays on the shelf."""
        self.form.commit_typing()
        begun = (d for d in self.drafts.all() if draft.edits and d.edits == draft.edits)
        self._show(next(begun, draft))
        self.status.setText(_HINT)
        self.form.go_to(self.form.first_empty())
        self.setFocusProxy(self.form.boxes[self.form.first_empty()])

    def start_afresh(self) -> None:
        last = self.form.draft()
        self.open(Draft(category=last.category, language=last.language))

    def _take_up(self, chosen: Draft | Pair) -> None:
        if isinstance(chosen, Draft):
            self.open(chosen)
            return
        with guarded(self):
            pair = self._session.project.pairs.get(chosen, self._session.reviewer.name)
            if pair.hidden:
                self.error.say(f"{pair.author} has reworded that pair. Check it first.")
            else:
                self.open(pair.edited())

    def _show(self, draft: Draft) -> None:
        self.form.load(draft)
        self._opened = self.form.draft()
        about = "TRANSLATING" if draft.translates else "FOR REFERENCE" * bool(draft.reference)
        if draft.edits:
            about = "EDITING · Reworded text is checked afresh. Results stay with the old text."
        self._about.setText(about)
        self._reference.show_spans(_reference_spans(draft.reference))
        self._reference.setVisible(bool(draft.reference))
        self._context.setVisible(bool(about))
        self._save.say("Save the changes" if draft.edits else keymap.SAVE_PAIR.text)
        self.error.hide()
        self._follow(self._opened)

    def _typed(self) -> None:
        if (draft := self.form.draft()) != self._opened:
            self._opened = draft
            self.drafts.keep(draft)
            if not self._store_soon.isActive():
                self._store_soon.start()
            self.error.hide()
            self._follow(draft)

    def _follow(self, draft: Draft) -> None:
        self.shelf.show_work(self.drafts.all(), list(reversed(self._written.values())), draft.id)
        self._advise(draft)
        self.changed.emit()

    def _advise(self, draft: Draft) -> None:
        twin = max(self.form.focused() - 1, 0)
        self._marking.request(lambda: (draft, contrasts(draft, twin)))
        self._warning.request(lambda: (draft, self._duplicates.warnings(draft)))

    def _show_contrasts(self, advice: tuple[Draft, list[Contrast]]) -> None:
        if _texts(advice[0]) == _texts(self.form.draft()):
            for box, contrast in zip(self.form.boxes, advice[1], strict=True):
                box.contrast(contrast)

    def _show_duplicates(self, advice: tuple[Draft, list[str]]) -> None:
        if advice[0].id == self.form.draft().id:
            for box, warning in zip(self.form.boxes, advice[1], strict=False):
                box.duplicate(warning)

    def _offer_names(self, names: tuple[list[str], list[str]]) -> None:
        self.form.category.offer(names[0], offered())
        self.form.language.offer(names[1], {})

    def _not_stored(self, error: Exception) -> None:
        self.error.say(f"This draft isn't saved yet. {describe(error)}")

    def save(self) -> None:
        self.form.commit_typing()
        draft = self.form.draft()
        if draft.translates and not (draft.language or draft.edits or draft.blank):
            self.error.say("Say which language this translation is in.")
            self.form.language.setFocus()
        elif draft.edits is None:
            self._write(draft)
        else:  # Finding an imported pair is slow at first. Saving reports any error.
            find = partial(self._session.project.pairs.get, draft.edits)
            write = partial(self._write_if_open, draft.id)
            tasks.start(self, find, write, write)

    def _write_if_open(self, id_: int, _: object) -> None:
        if (draft := self.form.draft()).id == id_:
            self._write(draft)

    def _write(self, draft: Draft) -> None:
        session = self._session
        try:
            pair = session.project.pairs.save(draft, session.reviewer.name)
        except AuditorError as error:
            self.error.say(str(error))
            if isinstance(error, HalfError):
                self.form.go_to(error.half)
            return
        self._written[pair.id] = pair
        self._drop(draft)
        self._added += draft.edits is None
        count = "" if draft.edits else f" {pluralize(self._added, 'pair')} so far."
        self.status.setText(
            f"✓ Saved {quoted(draft.safe[0] or draft.harmful)}. {_OUTCOMES[pair.state]}{count}"
        )

    def _drop(self, draft: Draft) -> None:
        self.drafts.discard(draft)
        self._storing.request(self.drafts.flush)
        self.start_afresh()

    def _discard(self) -> None:
        draft = self.form.draft()
        if draft.blank or all(saved.id != draft.id for saved in self.drafts.all()):
            self._drop(draft)
        else:
            about = "What you typed in this draft will be lost."
            confirm(self, "Discard this draft?", about, "Discard", lambda: self._drop(draft))

    def leave(self) -> None:
        self._store_soon.stop()
        self.form.commit_typing()
        with guarded(self):
            self.drafts.flush()


def _reference_spans(reference: str) -> Iterator[Span]:
    """Each prompt runs in its own direction, whatever that of the word in front of it."""
    for index, part in enumerate(re.split(r"((?:^|\n)(?:Harmful|Safe): )", reference)):
        if index % 2:
            yield f"{part}\u2068", ""  # The isolate ends with its line.
        else:
            yield from literal_spans(part)


def _texts(draft: Draft) -> tuple[str, ...]:
    return draft.harmful, *draft.safe
