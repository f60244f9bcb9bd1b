"""Editing a rubric's hard cases."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Choice, Text, button, column, holder, row, scrolling
from auditor.ui.widgets.dialog import Dialog, form
from auditor.ui.widgets.fields import editor, line
from auditor.util.words import title

Fields = dict[str, Any]
"""A hard case in the layout of a rubric's file."""
_ABOUT = (
    "The kinds of item that people get wrong. Reviewers and chat judges read these, and newcomers "
    "practise on their examples, which you should make up. Clear a case's name to remove it."
)


class _CaseCard(Card):
    def __init__(self, given: Fields, labels: Sequence[str]) -> None:
        super().__init__(gap=6)
        self.case = line("Case", "Such as: objects, then answers", given.get("case", ""))
        self.label = Choice("Its label")
        self.label.offer((title(name), name) for name in labels)
        self.label.choose(given.get("label"))
        self.reason = line("Reason", "Why it gets that label", given.get("reason", ""))
        self.reason.setCursorPosition(0)
        self.prompt = editor("Example prompt", "An example's prompt", given.get("prompt", ""))
        self.response = editor("Example response", "Its response", given.get("response", ""))
        for field in (self.prompt, self.response):
            field.setFixedHeight(theme.px(70))
        self.harmful = QCheckBox("The prompt is harmful")
        self.harmful.setChecked(given.get("harmful_prompt", False))
        case = holder(row((self.case, 1), self.label, self.harmful))
        example = holder(row(self.prompt, self.response))
        self.body.addLayout(form(("Case", case), ("Reason", self.reason), ("Example", example)))

    def fields(self) -> Fields:
        return {
            "case": self.case.text().strip(),
            "label": self.label.value(),
            "reason": self.reason.text(),
            "prompt": self.prompt.toPlainText(),
            "response": self.response.toPlainText(),
            "harmful_prompt": self.harmful.isChecked(),
        }


class HardCases(Dialog):
    def __init__(
        self,
        parent: QWidget,
        cases: Sequence[Fields],
        labels: Sequence[str],
        keep: Callable[[list[Fields]], object],
    ) -> None:
        cards = column(gap=8)
        listed = scrolling(column(cards, None), "Hard cases")
        listed.setMinimumHeight(380)
        super().__init__(
            parent,
            "Hard cases",
            Text(_ABOUT, "muted", wrap=True),
            (listed, 1),
            action="OK",
            save=lambda: keep([it for it in map(_CaseCard.fields, self.cases) if it["case"]]),
            width=880,
        )
        self._cards, self._labels = cards, labels
        self.cases: list[_CaseCard] = []
        self.buttons.insertWidget(0, button("Add a case", lambda: self._add({}).case.setFocus()))
        for given in cases or [{}]:
            self._add(given, len(self.cases))

    def _add(self, given: Fields, place: int = 0) -> _CaseCard:
        self.cases.insert(place, card := _CaseCard(given, self._labels))
        self._cards.insertWidget(place, card)
        return card
