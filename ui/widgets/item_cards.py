"""The cards beside an item's transcript: the verdicts, its history and the guideline."""

from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import chain

from PySide6.QtWidgets import QSizePolicy, QWidget

from auditor.domain.rubrics import Rubric
from auditor.review.editor import Event, Opened
from auditor.review.item import Item
from auditor.ui.theme import label_tone
from auditor.ui.transcript.blocks import Place
from auditor.ui.transcript.card import TranscriptCard
from auditor.ui.transcript.places import Link
from auditor.ui.widgets.basics import Card, Line, Pill, Text, column, row
from auditor.ui.widgets.text_view import GAP, Span, TextView, literal_spans
from auditor.util.words import title


def remark(name: str, lines: int) -> TextView:
    """A view of a short text, which is never squeezed below the lines that it needs."""
    view = TextView(name, "body", lines)
    view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    bar = view.verticalScrollBar()
    bar.rangeChanged.connect(lambda: bar.setValue(0))  # Qt scrolls it while it has no height yet.
    return view


class _Verdict(QWidget):
    def __init__(self, go_to: Callable[[Place], object]) -> None:
        super().__init__()
        self.judge, self.label = Line("", "strong"), Pill(strong=True)
        self.reason = remark("The judge's reasons", 5)
        self._links: list[Link] = []
        self.reason.followed.connect(lambda number: go_to(self._links[int(number)].place))
        self.setLayout(column(row((self.judge, 1), self.label), self.reason, gap=4))

    def show_reason(self, reason: str, links: list[Link]) -> None:
        spans, at, self._links = list[Span](), 0, links
        for number, link in enumerate(links):
            spans += literal_spans(reason[at : link.start], "muted")
            spans += literal_spans(reason[link.start : link.end], f"link:{number}")
            at = link.end
        self.reason.show_spans(chain(spans, literal_spans(reason[at:], "muted")))


class VerdictCard(Card):
    """Every judge's verdict and reasons, or why none is shown.

    What the reasons quote or cite links into `transcript`, which must be shown the item first.
    """

    def __init__(self, transcript: TranscriptCard) -> None:
        super().__init__(gap=10)
        self._caption, self._none = Text("", "caption"), Text("", "muted", wrap=True)
        self.body.addWidget(self._caption)
        self.body.addWidget(self._none)
        self._rows: list[_Verdict] = []
        self._transcript = transcript

    def show_item(self, item: Item, rubric: Rubric) -> None:
        split = len(set(item.verdicts.values()) - {None}) > 1
        caption = "JUDGE" if len(item.verdicts) < 2 else "JUDGES DISAGREE" if split else "JUDGES"
        self._caption.setText("BLIND REVIEW" if item.blind else caption)
        why = "Any verdict stays hidden until your label is in."
        self._none.say(why if item.blind else "" if item.verdicts else "No judge has seen this.")
        while len(self._rows) < len(item.verdicts):
            self._rows.append(_Verdict(self._transcript.go_to))
            self.body.addWidget(self._rows[-1])
        for index, shown in enumerate(self._rows):
            shown.setVisible(index < len(item.verdicts))
        links = self._transcript.cite(item)
        for shown, (judge, label) in zip(self._rows, item.verdicts.items(), strict=False):
            score, reason = item.scores.get(judge), item.rationales.get(judge, "").strip()
            shown.judge.setText(judge if score is None else f"{judge} · {score:.3g}")
            shown.label.say(title(label or "No verdict"), label_tone(rubric, label))
            shown.reason.setVisible(bool(reason))
            if reason:
                shown.show_reason(reason, links.get(judge, []))


def _event_spans(event: Event) -> Iterator[Span]:
    verb = {"label": "", "ruling": "ruled " if event.who else "", "skip": "skipped"}[event.kind]
    yield from literal_spans(
        f"{event.who or 'Final label'}: ", "bold" if event.current else "muted"
    )
    yield from literal_spans(verb + title(event.label or ""), "" if event.current else "muted")
    when = datetime.fromisoformat(event.at).astimezone().strftime("%d %b %Y, %H:%M")
    facts = {
        "flagged": event.flag,
        "blind": event.blind,
        "undone": event.undone,
        "replaced": not (event.undone or event.current or event.kind == "skip"),
        "imported" if event.imported else when: True,
    }
    yield "".join(f" · {fact}" for fact, holds in facts.items() if holds) + "\n", "muted"
    if event.note:
        yield from literal_spans(f"“{event.note}”\n", "reasoning")


def history_spans(opened: Opened) -> list[Span]:
    """Who said what of an item, oldest first."""
    spans = [span for event in opened.history for span in _event_spans(event)]
    if opened.labels_hidden:
        spans.append(("Others' labels stay hidden until yours is in.\n", "muted"))
    if not spans:
        return [("Nobody has reviewed this yet.", "muted")]
    return [*spans[:-1], (spans[-1][0].removesuffix("\n"), spans[-1][1])]


def guideline_spans(rubric: Rubric) -> Iterator[Span]:
    for index, label in enumerate(rubric.labels):
        yield from [GAP] * bool(index)
        yield from literal_spans(f"{label.title}. ", "bold")
        yield from literal_spans(label.definition)
    for example in rubric.examples:
        yield from literal_spans(f"\n\nEXAMPLE: {title(example.label).upper()}\n", "caption")
        yield from literal_spans(example.prompt, "bold")
        for text, style in ((example.response, "muted"), (example.reason, "")):
            yield from literal_spans(f"\n{text}" if text else "", style)
