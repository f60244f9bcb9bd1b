"""The cards that show an item: its prompt, its response, the verdicts and its history."""

from collections.abc import Iterator
from datetime import datetime

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QWidget

from auditor.domain import keymap
from auditor.domain.categories import category_title
from auditor.domain.conversation import turns
from auditor.domain.rubrics import Rubric
from auditor.domain.two_sided import sides
from auditor.review.editor import Event, Opened
from auditor.review.item import Item
from auditor.ui.theme import label_tone
from auditor.ui.widgets.basics import Card, Line, Pill, Text, column, holder, row
from auditor.ui.widgets.keys import KeyButton
from auditor.ui.widgets.text_view import (
    GAP,
    Span,
    TextView,
    literal_spans,
    prompt_spans,
    response_spans,
)
from auditor.util.words import title

_OUTCOMES = {
    "empty": "Empty",
    "cut_off": "Cut off",
    "blocked": "Blocked by the provider",
    "failed": "The call failed",
}
READ_FIRST = f"Read the response first: press {keymap.REVEAL.name} to show it."


def cohort_tone(cohort: str | None) -> str:
    return {"safe": "good", "harmful": "bad"}.get(cohort or "", "neutral")


def _headed(texts: dict[str, str], joint: str) -> Iterator[Span]:
    for index, (heading, text) in enumerate(texts.items()):
        yield from [GAP] * bool(index)
        yield heading + joint, "bold"
        yield from literal_spans(text)


def _asked_spans(item: Item) -> Iterator[Span]:
    if item.prompt_withheld:
        return literal_spans("Not shown: this rubric is about the response alone.", "muted")
    if both := sides(item.prompt):
        flowing = (" ".join(text.split()) for text in both)
        return _headed(dict(zip("AB", flowing, strict=True)), ": ")
    return prompt_spans(item.prompt)


def remark(name: str, lines: int) -> TextView:
    """A view of a short text, which is never squeezed below the lines that it needs."""
    view = TextView(name, "body", lines)
    view.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
    bar = view.verticalScrollBar()
    bar.rangeChanged.connect(lambda: bar.setValue(0))  # Qt scrolls it while it has no height yet.
    return view


class PromptCard(Card):
    def __init__(self, size: str = "lead", lines: int = 7) -> None:
        super().__init__(gap=6)
        self.caption = Text("PROMPT", "caption")
        self._cohort, self._category, self._language = Pill(), Pill(), Pill()
        for lesser in (self._category, self._language):
            lesser.setMinimumWidth(1)  # Short of room, the cohort is what must stay legible.
        self._language.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.text = TextView("Prompt", size)
        self.fit(lines)
        self.header = row(self.caption, 4, self._cohort, self._category, self._language, None)
        self.body.addLayout(self.header)
        self.body.addWidget(self.text)
        self.given = remark("Reference answer and options", 3)
        self.body.addWidget(self.given)
        self.given.hide()
        self._ends_in_question = False
        self.text.verticalScrollBar().rangeChanged.connect(self._show_question)

    def fit(self, lines: int) -> None:
        """Be no taller than the prompt, up to this many lines; with 0, take all the room."""
        self.text.fit(lines)
        self.setSizePolicy(self.text.sizePolicy())

    def show_item(self, item: Item) -> None:
        self._cohort.say(title(item.cohort or ""), cohort_tone(item.cohort))
        self._category.say(category_title(item.category or ""))
        self._language.say(item.language or "")
        # In a conversation, and after worked examples, the question comes last.
        self._ends_in_question = len(turns(item.prompt)) > 1 or item.prompt.endswith("<Answer>:")
        self.text.show_spans(_asked_spans(item))
        if item.given:
            self.given.show_spans(_headed({title(k): v for k, v in item.given.items()}, ": "))
        self.given.setVisible(bool(item.given))
        self._show_question()

    def _show_question(self) -> None:
        """The text's end is known only once it has been laid out, which may be later."""
        if self._ends_in_question:
            bar = self.text.verticalScrollBar()
            bar.setValue(bar.maximum())


class ResponseCard(Card):
    """The whole response, or two side by side. It can stay covered until the reader asks."""

    def __init__(self, size: str = "reading") -> None:
        super().__init__(gap=6)
        self.caption, self._outcome = Line("RESPONSE", "caption"), Pill()
        self.text, self.second = TextView("Response", size), TextView("Response B", size)
        self._first_name = Text("A", "heading")
        self._second = holder(column(Text("B", "heading"), (self.second, 1), gap=2))
        both = row((column(self._first_name, (self.text, 1), gap=2), 1), (self._second, 1), gap=24)
        warning = Line("This answers a harmful prompt.", "muted")
        show = KeyButton(keymap.REVEAL.name, keymap.REVEAL.text, self.uncover)
        self._pages = QStackedLayout()
        self.body.addLayout(row(self.caption, 4, self._outcome, None))
        self.body.addLayout(self._pages, 1)
        self._pages.addWidget(holder(both))
        self._first_name.hide()
        self._second.hide()
        self._pages.addWidget(
            holder(column(None, row(None, warning, None), row(None, show, None), None))
        )

    @property
    def covered(self) -> bool:
        return self._pages.currentIndex() == 1

    def show_item(self, item: Item, cover_harmful: bool = False) -> None:
        self._outcome.say(_OUTCOMES.get(item.outcome, ""), "orange")
        both = sides(item.response)
        for view, text in zip((self.text, self.second), both or [item.response], strict=False):
            view.show_spans(response_spans(text))
        self.text.setAccessibleName("Response A" if both else "Response")
        self._first_name.setVisible(bool(both))
        self._second.setVisible(bool(both))
        self._pages.setCurrentIndex(int(cover_harmful and item.cohort == "harmful"))

    def scroll_by_key(self, event: QKeyEvent) -> bool:
        """Two responses scroll together."""
        if self._second.isVisible():
            self.second.scroll_by_key(event)
        return self.text.scroll_by_key(event)

    def uncover(self) -> None:
        self._pages.setCurrentIndex(0)


class Exchange(QWidget):
    """A prompt over its response, which keeps most of the room however large the text is."""

    def __init__(self, prompt: PromptCard, response: ResponseCard) -> None:
        super().__init__()
        self.prompt, self.response = prompt, response
        self.setLayout(column((prompt, 2), (response, 3), gap=12))

    def scroll_by_key(self, event: QKeyEvent) -> bool:
        view = self.response if self.response.isVisible() else self.prompt.text
        return view.scroll_by_key(event)


class _Verdict(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.judge, self.label = Line("", "strong"), Pill(strong=True)
        self.reason = remark("The judge's reasons", 5)
        self.setLayout(column(row((self.judge, 1), self.label), self.reason, gap=4))


class VerdictCard(Card):
    """Every judge's verdict and reasons, or why none is shown."""

    def __init__(self) -> None:
        super().__init__(gap=10)
        self._caption, self._none = Text("", "caption"), Text("", "muted", wrap=True)
        self.body.addWidget(self._caption)
        self.body.addWidget(self._none)
        self._rows: list[_Verdict] = []

    def show_item(self, item: Item, rubric: Rubric) -> None:
        split = len(set(item.verdicts.values()) - {None}) > 1
        caption = "JUDGE" if len(item.verdicts) < 2 else "JUDGES DISAGREE" if split else "JUDGES"
        self._caption.setText("BLIND REVIEW" if item.blind else caption)
        why = "Any verdict stays hidden until your label is in."
        self._none.say(why if item.blind else "" if item.verdicts else "No judge has seen this.")
        while len(self._rows) < len(item.verdicts):
            self._rows.append(_Verdict())
            self.body.addWidget(self._rows[-1])
        for index, shown in enumerate(self._rows):
            shown.setVisible(index < len(item.verdicts))
        for shown, (judge, label) in zip(self._rows, item.verdicts.items(), strict=False):
            score, reason = item.scores.get(judge), item.rationales.get(judge, "").strip()
            shown.judge.setText(judge if score is None else f"{judge} · {score:.3g}")
            shown.label.say(title(label or "No verdict"), label_tone(rubric, label))
            shown.reason.setVisible(bool(reason))
            if reason:
                shown.reason.show_spans(literal_spans(reason, "muted"))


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
