"""The controls under an item, which are always in view."""

from collections.abc import Callable, Mapping

from PySide6.QtWidgets import QWidget

from auditor.domain import keymap
from auditor.domain.keymap import Key
from auditor.domain.rubrics import Rubric
from auditor.review.item import Item
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Line, button, column, row
from auditor.ui.widgets.keys import KeyButton, LabelButtons
from auditor.util.words import title


class AnswerBar(QWidget):
    def __init__(
        self, labels: LabelButtons, buttons: Mapping[Key, KeyButton], start_pair: Callable[[], None]
    ) -> None:
        super().__init__()
        self.labels, self.confirm = labels, buttons[keymap.CONFIRM]
        self.flag, self.skip = buttons[keymap.FLAG], buttons[keymap.SKIP]
        self.flag.setCheckable(True)
        self.status = Line("", "muted")
        self.pair = button("Start a pair from it", start_pair, "link")
        self.answers = QWidget()
        self.answers.setLayout(row(self.confirm, 10, (self.labels, 1)))
        extras = buttons[keymap.UNDO], self.flag, self.skip, buttons[keymap.HELP]
        self.setLayout(column(self.answers, row(self.status, self.pair, None, *extras, gap=6)))
        self.pair.hide()
        self._styled_for: object = None

    def show_item(self, item: Item | None, rubric: Rubric, to_keep: str | None = None) -> None:
        """`to_keep` is a blind answer that its reviewer may now keep or change."""
        brief = not theme.roomy  # A second row of buttons would take the response's room.
        if (rubric, brief) != self._styled_for:
            self._styled_for = rubric, brief
            self.labels.offer(rubric)
            longest = max((each.title for each in rubric.labels), key=len)
            self.confirm.reserve("" if brief else f"Confirm: {longest}")
        for control in (self.answers, self.flag, self.skip):
            control.setVisible(item is not None)
        self.skip.setEnabled(not to_keep)
        self.flag.setEnabled(not to_keep)
        suggestion = item and item.suggestion
        for name, each in self.labels.buttons.items():
            each.setEnabled(not to_keep or name in (to_keep, suggestion))
        self.confirm.setEnabled(bool(suggestion))
        text = f"Confirm: {title(suggestion)}" if suggestion else "Pick a label →"
        if to_keep:
            self.confirm.say("Keep" if brief else f"Keep: {title(to_keep)}")
        else:
            self.confirm.say("Confirm" if brief else text)

    def offer_pair(self, possible: bool) -> None:
        """At large text sizes the link would take the status line's room. Browse has it too."""
        self.pair.setVisible(possible and theme.roomy)

    def show_flag(self, flagged: bool) -> None:
        self.flag.setChecked(flagged)
        self.flag.say("Flagged" if flagged else "Flag")
