"""Picking one's name on opening a project."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from auditor.access.info import ProjectInfo
from auditor.errors import AuditorError
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Line, Text, button, column, row
from auditor.ui.widgets.flow import Flow
from auditor.util.preferences import Preferences

NOTICE = (
    "You will read harmful prompts, and some answers to them. You can skip any item, opt out of "
    "whole categories and set a break reminder, under View ▸ Comfort. What you pass over goes to "
    "someone else."
)
_LEAD = "The first person to open a project becomes its lead."
_LEAD_BY_NAME = (
    "Nobody leads this project yet. Type your name to lead it. Those listed above were sent "
    "packets, and join as reviewers."
)


class Who(QWidget):
    """`enter(name)` goes on into the project."""

    def __init__(
        self, info: ProjectInfo, preferences: Preferences, enter: Callable[[str], None]
    ) -> None:
        super().__init__()
        self._project_id, self._preferences, self._enter = info.id, preferences, enter
        fixed = self._fixed = info.fixed_reviewer
        self.name = QLineEdit(fixed or preferences.last_name, placeholderText="Your name")
        self.name.setAccessibleName("Your name")
        self.name.setReadOnly(bool(fixed))
        self.name.selectAll()
        self.name.returnPressed.connect(self._go)
        self._remember = QCheckBox("Remember me for this project on this computer")
        self._remember.setChecked(True)
        self._cover = QCheckBox("Cover responses to harmful prompts until I press a key")
        self._cover.setChecked(preferences.cover_harmful)
        self._error = Text("", "error", wrap=True)
        card = Card(Line(info.name, "caption"), Text("Who is reviewing?", "title"), gap=12)
        card.body.setContentsMargins(28, 24, 28, 24)
        known = [] if fixed else info.reviewers
        if known:
            card.body.addLayout(Flow(*(button(name, partial(self._go, name)) for name in known)))
            self.name.setPlaceholderText("Or type your name")
        card.body.addLayout(row((self.name, 1), button("Start", self._go, "primary")))
        card.body.addWidget(self._error)
        card.body.addWidget(self._remember)
        self._remember.setVisible(not fixed)
        card.body.addWidget(Text(NOTICE, "notice", wrap=True))
        card.body.addWidget(self._cover)
        if leading := info.lead_names:
            roles = f"Results, rulings and settings are for the project's leads: {leading}."
            card.body.addWidget(Text(roles, "small", wrap=True))
        elif not fixed:
            card.body.addWidget(Text(_LEAD_BY_NAME if known else _LEAD, "small", wrap=True))
        card.setFixedWidth(min(theme.px(520), 900))
        self.setLayout(column(None, row(None, card, None), None, 40))
        self._error.hide()
        self.setFocusProxy(self.name)

    def _go(self, name: str = "") -> None:
        name, preferences = name or self.name.text(), self._preferences
        preferences.cover_harmful, remember = self._cover.isChecked(), self._remember.isChecked()
        try:
            self._enter(name)
        except AuditorError as error:
            self._error.say(str(error))
            return
        preferences.notice_seen = True
        if not self._fixed:  # A lead who looks into a packet is not its reviewer from then on.
            preferences.last_name = name
            preferences.names.pop(self._project_id, None)
            if remember:
                preferences.names[self._project_id] = name
        preferences.save()
