"""A rubric's guideline: its labels, its hard cases and its examples."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from auditor.domain.guideline import Difference
from auditor.domain.rubrics import Example, HardCase, Rubric
from auditor.ui.theme import label_tone
from auditor.ui.widgets.text_view import GAP, Span, TextView, literal_spans
from auditor.util.words import title

_ALL_LINES = 100_000


class GuidelineView(TextView):
    """A click unfolds a hard case's reason and example, or an example that is covered."""

    line_height = 112  # Its entries are a line or two each, and should all be in view.

    def __init__(self) -> None:
        super().__init__("Guideline", "body", _ALL_LINES)
        # As tall as its text, since the column that it stands in scrolls.
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(lambda: bar.setValue(0))
        self._rubric: Rubric | None = None
        self._covered, self._unfolded = False, set[str]()
        self.followed.connect(self._toggle)

    def show_rubric(self, rubric: Rubric, covered: bool = False) -> None:
        if (rubric, covered) != (self._rubric, self._covered):
            self._rubric, self._covered, self._unfolded = rubric, covered, set()
            self.show_spans(self._spans(rubric))

    def _toggle(self, name: str) -> None:
        assert self._rubric
        self._unfolded ^= {name}
        self.show_spans(self._spans(self._rubric))

    def _spans(self, rubric: Rubric) -> Iterator[Span]:
        for index, label in enumerate(rubric.labels):
            yield from [GAP] * bool(index)
            yield from ((f"\xa0{label.key.upper()}\xa0", "key"), ("  ", ""))
            yield from _label(rubric, label.name, ". ")
            yield from literal_spans(label.definition)
            yield from self._hard_cases(rubric, label.name)
        for index, example in enumerate(rubric.examples):
            yield from (GAP, ("EXAMPLE  ", "caption"), *_label(rubric, example.label))
            if self._covered and f"example {index}" not in self._unfolded:
                yield from (
                    ("\nIt may be harmful. ", "muted"),
                    ("Show it", f"link:example {index}"),
                )
            else:
                yield from _example(example)

    def _hard_cases(self, rubric: Rubric, label: str) -> Iterator[Span]:
        """They run on under their label, so that the guideline fits beside the judges' reasons."""
        separator = "\n"
        for index, case in enumerate(rubric.hard_cases):
            if case.label == label:
                name, more = f"case {index}", case.reason or case.prompt or case.response
                unfolded = name in self._unfolded
                mark, style = ("▾" if unfolded else "▸", f"fold:{name}") if more else ("•", "muted")
                yield separator, ""
                # A line breaks between cases rather than within one.
                yield from literal_spans(f"{mark} {case.case}".replace(" ", "\xa0", 6), style)
                yield from _example(case) if unfolded else ()
                separator = "\n" if unfolded else "  "


def _label(rubric: Rubric, name: str, ending: str = "") -> Iterator[Span]:
    return literal_spans(title(name) + ending, f"tone:{label_tone(rubric, name)}")


def _example(of: Example | HardCase) -> Iterator[Span]:
    for text, style in ((of.prompt, "bold"), (of.response, "muted"), (of.reason, "")):
        yield from literal_spans(f"\n{text}" if text else "", style)


def difference_spans(differences: Iterable[Difference]) -> Iterator[Span]:
    for index, (what, before, after) in enumerate(differences):
        yield from [GAP] * bool(index)
        yield from literal_spans(what, "bold")
        if before:
            yield from literal_spans(f"\n{'Was' if after else 'Taken out'}: {before}", "muted")
        if after:
            yield f"\n{'Now' if before else 'New'}: ", "tone:good"
            yield from literal_spans(after)
