"""One dispute: the item beside every label, note and verdict."""

from collections.abc import Callable

from PySide6.QtWidgets import QLayout, QWidget

from auditor.domain import keymap
from auditor.domain.rubrics import Rubric
from auditor.review.editor import Event, Opened
from auditor.ui.theme import label_tone, theme
from auditor.ui.transcript.card import TranscriptCard
from auditor.ui.transcript.pictures import ImageSource
from auditor.ui.transcript.verdicts import VerdictCard
from auditor.ui.widgets.basics import Card, Line, Pill, Text, clear, column, holder, row, scrolling
from auditor.ui.widgets.guideline import GuidelineView
from auditor.ui.widgets.item_cards import remark
from auditor.ui.widgets.keys import KeyButton
from auditor.ui.widgets.text_view import literal_spans
from auditor.util.words import title


class DisputeView(QWidget):
    def __init__(self, images: ImageSource, reveal: Callable[[], object]) -> None:
        super().__init__()
        self.transcript = TranscriptCard(images)
        self._verdicts, self._said = VerdictCard(self.transcript), column(gap=6)
        why = "This waits for your own blind review. Look now, and that can't be blind."
        self._warning = Card(
            Text(why, wrap=True), KeyButton(keymap.REVEAL.name, "Look, and rule", reveal)
        )
        self._reviewers = Card(Text("REVIEWERS", "caption"), self._said, gap=6)
        self.guideline = GuidelineView()
        guideline = Card(Text("GUIDELINE", "caption"), self.guideline, None, gap=2)
        cards = self._warning, self._reviewers, self._verdicts
        for card in (*cards, guideline):  # So that names and labels line up from card to card.
            card.body.setContentsMargins(16, 8, 10, 8)
        self._side = scrolling(column(*cards, (guideline, 1), gap=8), "Labels and verdicts")
        self.setLayout(row((self.transcript, 1), self._side, gap=12))

    def show_opinions(self, opened: Opened, rubric: Rubric, withheld: bool) -> None:
        """What people and judges said, which may change while the item is on screen."""
        self._side.setFixedWidth(round(350 * min(theme.scale, 1)))
        self._warning.setVisible(withheld)
        self._reviewers.setVisible(not withheld)
        self._verdicts.setVisible(not withheld and not rubric.sets_cohort)
        self._verdicts.show_item(opened.item.blinded() if withheld else opened.item, rubric)
        clear(self._said)
        for label, share in opened.vote_shares:
            pill = Pill(title(label), label_tone(rubric, label), strong=True)
            self._show(column(row(pill, None), Text(share, "strong"), gap=2))
        for event in opened.notable:
            self._add(event, rubric)

    def _add(self, event: Event, rubric: Rubric) -> None:
        who = Line(event.who or "Final label", "strong")
        label = Pill(title(event.label or "skipped"), label_tone(rubric, event.label), strong=True)
        # At large text sizes the label would leave the name no room.
        said = column(*([row((who, 1), label)] if theme.roomy else [who, label]), gap=2)
        facts = {
            "ruling": event.kind == "ruling",
            "replaced": not event.current and event.kind != "skip",
            "flagged": event.flag,
            "blind": event.blind,
            "imported": event.imported,
        }
        if about := " · ".join(fact for fact, holds in facts.items() if holds):
            said.addWidget(Text(title(about), "small"))
        if event.note:
            note = remark(f"{event.who}'s note", 6)
            note.show_spans(literal_spans(event.note))
            said.addWidget(note)
        self._show(said)

    def _show(self, said: QLayout) -> None:
        shown = holder(said)
        self._said.addWidget(shown)
        shown.show()  # At once, so that it is never missing from the item's first frame.
