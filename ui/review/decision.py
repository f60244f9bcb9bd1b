"""The decision area: a row for each question, with the keys on the row whose turn it is."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QSizePolicy, QWidget

from auditor.domain.rubrics import Rubric
from auditor.ui.review.sheet import Sheet
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Text, clear, column, row
from auditor.ui.widgets.keys import LabelButtons, Standing

_VERDICT, _VERDICTS, _OWN = "judge's verdict", "judges' verdict", "your answer"


class QuestionRow(QWidget):
    def __init__(self, rubric: Rubric, choose: Callable[[str, str], None]) -> None:
        super().__init__()
        self._rubric = rubric
        self.question = Text(rubric.question, "strong", wrap=True)
        self.question.setFixedWidth(theme.px(190))
        self.labels = LabelButtons(room_for=max(_VERDICT, _VERDICTS, key=len))
        self.labels.offer(rubric)
        self.labels.chosen.connect(lambda label: choose(rubric.name, label))
        self.labels.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.setLayout(row(self.question, (self.labels, 1), gap=12))
        self.question.setVisible(theme.roomy)  # Otherwise it is the screen's heading.

    def show_sheet(self, sheet: Sheet) -> None:
        name = self._rubric.name
        question, own = sheet.item.questions[name], sheet.standing.get(name)
        has_keys = name == sheet.current
        chosen = sheet.given.get(name) or (None if name in sheet.asked else own)
        self.question.setText("✓ " * bool(chosen) + self._rubric.question)
        self.question.setEnabled(has_keys)
        said = [label for label in question.verdicts.values() if label]
        for label, button in self.labels.buttons.items():
            if label == chosen:
                remark = "confirmed" if label == question.suggestion and not own else _OWN
            elif label == own:
                remark = _OWN
            elif label == question.suggestion:
                remark = _VERDICTS if len(said) > 1 else _VERDICT
            else:
                remark = f"{said.count(label)} of {len(said)} judges" if label in said else ""
            enter = has_keys and not chosen and label == sheet.on_enter(name)
            button.setEnabled(sheet.allows(name, label))
            button.stand(Standing(remark, enter or label == chosen, enter, has_keys))


class DecisionArea(Card):
    """`choose(rubric, label)` is called for a click on any row."""

    def __init__(self, choose: Callable[[str, str], None]) -> None:
        super().__init__()
        self._choose = choose
        self.rows: dict[str, QuestionRow] = {}
        self.notice = Text("", "notice", wrap=True)
        """What a third look asks, or the choice between keeping and changing an answer."""
        self._rows, self.corner = column(gap=6), row(gap=0)
        self.body.addWidget(self.notice)
        self.body.addLayout(row((self._rows, 1), column(None, self.corner, 8, gap=0)))
        self.body.setContentsMargins(18, 9, 10, 9)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._made_for: object = None

    def show_sheet(self, sheet: Sheet, rubrics: Mapping[str, Rubric]) -> None:
        if (rubrics, theme.scale) != self._made_for:
            self._made_for = rubrics, theme.scale
            clear(self._rows)
            self.rows = {name: QuestionRow(it, self._choose) for name, it in rubrics.items()}
            for each in self.rows.values():
                self._rows.addWidget(each)
        # With large text, a second row would take the response's room.
        shown = sheet.item.questions if theme.roomy else [sheet.current]
        for name, each in self.rows.items():
            each.setVisible(name in shown)
            if name in shown:
                each.show_sheet(sheet)
