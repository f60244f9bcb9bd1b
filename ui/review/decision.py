"""The decision area: a row for each question, with the keys on the row whose turn it is."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from auditor.domain.rubrics import Rubric
from auditor.ui.review.sheet import Sheet
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Line, Text, clear, column, holder, row
from auditor.ui.widgets.label_buttons import (
    LONGEST_REMARK,
    ButtonState,
    Form,
    LabelButtons,
    button_size,
)

_VERDICT, _VERDICTS, _OWN = "judge's verdict", LONGEST_REMARK, "your answer"
_QUESTION_WIDTH = 186
_EXTRAS_WIDTH = 232
"""What Flagged, Skip and Keys take."""
_MARGINS = 44


class QuestionRow(QWidget):
    def __init__(self, rubric: Rubric, form: Form, choose: Callable[[str, str], None]) -> None:
        super().__init__()
        self._rubric = rubric
        self.question = Text(rubric.question, "strong", wrap=True)
        self.question.setFixedWidth(theme.px(_QUESTION_WIDTH))
        self.labels = LabelButtons(form)
        self.labels.offer(rubric)
        self.labels.chosen.connect(lambda label: choose(rubric.name, label))
        self.labels.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.not_asked = Text("Not asked this time", "muted")
        self.not_asked.setMinimumHeight(button_size("", form).height())
        self.setLayout(row(self.question, (self.labels, 1), (self.not_asked, 1), gap=12))

    def show_sheet(self, sheet: Sheet) -> None:
        name = self._rubric.name
        asked = name in sheet.item.questions
        self.labels.setVisible(asked)
        self.not_asked.setVisible(not asked)
        if not asked:
            self.question.setText(self._rubric.question)
            self.question.setEnabled(False)
            return
        question, own = sheet.item.questions[name], sheet.stored.get(name)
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
            button.stand(ButtonState(remark, enter or label == chosen, enter, has_keys))


class DecisionArea(Card):
    """`choose(rubric, label)` is called for a click on any row.

    Short of room, its buttons get slimmer. Then it shows one question at a time, above them.
    """

    def __init__(self, choose: Callable[[str, str], None]) -> None:
        super().__init__()
        self._choose = choose
        self.rows: dict[str, QuestionRow] = {}
        self._heading, self._rows = Line("", "strong"), column(gap=6)
        self.extras = column(None, gap=0)
        """For the buttons that aren't labels."""
        self._extras = holder(self.extras)
        self._grid, self._holder = QGridLayout(), holder(self._rows)
        self._grid.setSpacing(4)
        self._grid.setColumnStretch(0, 1)
        self.body.addLayout(self._grid)
        self.body.setContentsMargins(18, 9, 10, 9)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self._shown: tuple[Sheet, Mapping[str, Rubric]] | None = None
        self._measured_for: object = None
        self._made_for: object = None
        self._stacked = False

    def press(self, key: str) -> bool:
        """Choose the label that has this key in the row whose turn it is, if there is one."""
        shown = None if self.isHidden() else self._shown
        return bool(shown and self.rows[shown[0].current].labels.press(key))

    def show_sheet(self, sheet: Sheet, rubrics: Mapping[str, Rubric]) -> None:
        self._shown = sheet, rubrics
        if (measured := (rubrics, theme.scale, self.width())) != self._measured_for:
            self._measured_for = measured
            self._arrange(rubrics)
        asked, current = list(sheet.item.questions), sheet.current
        if self._stacked:
            number = f"{asked.index(current) + 1} of {len(asked)}: " * (len(asked) > 1)
            self._heading.setText(number + rubrics[current].question)
        for name, each in self.rows.items():
            shown = name == current or not self._stacked
            each.setVisible(shown)
            if shown:
                each.show_sheet(sheet)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._shown and event.size().width() != event.oldSize().width():
            self.show_sheet(*self._shown)

    def _fits(self, rubrics: Mapping[str, Rubric], form: Form) -> bool:
        room = self.width() - theme.px(_QUESTION_WIDTH + _EXTRAS_WIDTH) - _MARGINS
        return all(
            sum(button_size(label.title, form).width() + 8 for label in rubric.labels) - 8 <= room
            for rubric in rubrics.values()
        )

    def _arrange(self, rubrics: Mapping[str, Rubric]) -> None:
        form: Form = "full" if self._fits(rubrics, "full") else "slim"
        stacked = not self._fits(rubrics, form)
        if (rubrics, theme.scale, form, stacked) == self._made_for:
            return
        self._made_for, self._stacked = (rubrics, theme.scale, form, stacked), stacked
        clear(self._rows)
        self.rows = {name: QuestionRow(it, form, self._choose) for name, it in rubrics.items()}
        for each in self.rows.values():
            each.question.setVisible(not stacked)
            self._rows.addWidget(each)
        for part in (self._heading, self._holder, self._extras):
            self._grid.removeWidget(part)
        self._grid.addWidget(self._heading, 0, 0)
        self._grid.addWidget(self._holder, 1, 0, 1, 1 + stacked)
        self._grid.addWidget(self._extras, int(not stacked), 1)
        self._heading.setVisible(stacked)
        self._extras.setContentsMargins(0, 0, 0, 0 if stacked else 9 if form == "full" else 4)
