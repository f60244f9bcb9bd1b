"""The controls under an item, which are always in view."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from auditor.domain.rubrics import Rubric
from auditor.review.item import Item
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Line, button, column, row
from auditor.ui.widgets.keys import KeyButton, LabelButtons
from auditor.util.words import title


class AnswerBar(QWidget):
    pressed = Signal(str)
    """The key that a clicked button stands for."""

    def __init__(self) -> None:
        super().__init__()
        self.confirm = self._button("Enter", "", "primary")
        self.labels = LabelButtons()
        self.flag, self.skip = self._button("F", "Flag"), self._button("S", "Skip")
        self.flag.setCheckable(True)
        self.status = Line("", "muted")
        self.undo = KeyButton("Ctrl+Z", "Undo", lambda: self.pressed.emit("undo"), "quiet")
        self.pair = button("Start a pair from it", lambda: self.pressed.emit("pair"), "link")
        self.answers = QWidget()
        self.answers.setLayout(row(self.confirm, 10, (self.labels, 1)))
        extras = self.undo, self.flag, self.skip, self._button("?", "Keys")
        self.setLayout(column(self.answers, row(self.status, self.pair, None, *extras, gap=6)))
        self.pair.hide()
        self._styled_for: object = None

    def _button(self, key: str, text: str, kind: str = "quiet") -> KeyButton:
        return KeyButton(key, text, lambda: self.pressed.emit(key.lower()), kind)

    def show_item(self, item: Item | None, rubric: Rubric) -> None:
        brief = not theme.roomy  # A second row of buttons would take the response's room.
        if (rubric, brief) != self._styled_for:
            self._styled_for = rubric, brief
            self.labels.offer(rubric)
            longest = max((each.title for each in rubric.labels), key=len)
            self.confirm.reserve("" if brief else f"Confirm: {longest}")
        for control in (self.answers, self.flag, self.skip):
            control.setVisible(item is not None)
        suggestion = item and item.suggestion
        self.confirm.setEnabled(bool(suggestion))
        text = f"Confirm: {title(suggestion)}" if suggestion else "Pick a label →"
        self.confirm.say("Confirm" if brief else text)

    def offer_pair(self, possible: bool) -> None:
        """At large text sizes the link would take the status line's room. Browse has it too."""
        self.pair.setVisible(possible and theme.roomy)

    def show_flag(self, flagged: bool) -> None:
        self.flag.setChecked(flagged)
        self.flag.say("Flagged" if flagged else "Flag")
