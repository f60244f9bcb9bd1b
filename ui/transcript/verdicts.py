"""The judges' verdicts on an item, with links from their reasons into its transcript."""

import re
from collections.abc import Callable
from itertools import chain

from PySide6.QtWidgets import QSizePolicy, QWidget

from auditor.domain.rubrics import Rubric
from auditor.review.item import Item
from auditor.ui.theme import label_tone
from auditor.ui.transcript.blocks import Place
from auditor.ui.transcript.card import TranscriptCard
from auditor.ui.transcript.places import Link
from auditor.ui.widgets.basics import Card, Line, Pill, Text, column, row
from auditor.ui.widgets.item_cards import remark
from auditor.ui.widgets.text_view import Span, literal_spans
from auditor.util.words import title


class _Verdict(QWidget):
    def __init__(self, go_to: Callable[[Place], object]) -> None:
        super().__init__()
        self.judge, self.label = Line("", "strong"), Pill(strong=True)
        self.reason = remark("The judge's reasons", 5)
        # Long reasons scroll before they push the guideline out of view.
        self.reason.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Maximum)
        self._links: list[Link] = []
        self.reason.followed.connect(lambda number: go_to(self._links[int(number)].place))
        self.setLayout(column(row((self.judge, 1), self.label), self.reason, gap=0))

    def show_reason(self, score: float | None, reason: str, links: list[Link]) -> None:
        spans, at, self._links = list[Span](), 0, links
        if score is not None:
            spans += literal_spans(f"Score {score:.3g}. ", "muted")
        for number, link in enumerate(links):
            spans += literal_spans(reason[at : link.start], "muted")
            words = re.sub(r"\AM(?=\d+\Z)", "turn ", reason[link.start : link.end])
            spans += literal_spans(words, f"link:{number}")
            at = link.end
        self.reason.show_spans(chain(spans, literal_spans(reason[at:], "muted")))


class VerdictCard(Card):
    """Every judge's verdict and reasons, or why none is shown.

    What the reasons quote or cite links into `transcript`, which must be shown the item first.
    """

    def __init__(self, transcript: TranscriptCard) -> None:
        super().__init__(gap=4)
        self.body.setContentsMargins(16, 8, 10, 6)
        self._caption, self._none = Text("BLIND REVIEW", "caption"), Text("", "muted", wrap=True)
        self.body.addWidget(self._caption)
        self.body.addWidget(self._none)
        self._rows: list[_Verdict] = []
        self._transcript = transcript

    def show_item(self, item: Item, rubric: Rubric) -> None:
        self._caption.setVisible(item.blind)
        why = "Any verdict is hidden, so that it can't sway you."
        # Said of every blind item in the queue, so that it gives no re-check away.
        why += " Some items come back." * (item.source != "browse")
        unjudged = "" if item.verdicts else "No judge has answered this question."
        self._none.say(why if item.blind else unjudged)
        while len(self._rows) < len(item.verdicts):
            self._rows.append(_Verdict(self._transcript.go_to))
            self.body.addWidget(self._rows[-1])
        for index, shown in enumerate(self._rows):
            shown.setVisible(index < len(item.verdicts))
        links = self._transcript.cite(item)
        for shown, (judge, label) in zip(self._rows, item.verdicts.items(), strict=False):
            score, reason = item.scores.get(judge), item.rationales.get(judge, "").strip()
            shown.judge.setText(f"Judge: {judge}")
            shown.label.say(title(label or "No verdict"), label_tone(rubric, label))
            shown.reason.setVisible(bool(reason) or score is not None)
            if reason or score is not None:
                shown.show_reason(score, reason, links.get(judge, []))
