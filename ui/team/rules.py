"""The lead's choices of how items are reviewed. Each is saved as it is made."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QSizePolicy, QSpinBox

from auditor.domain.settings import Settings
from auditor.ui.problems import guarded
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Card, Text
from auditor.ui.widgets.dialog import form


class _Number(QSpinBox):
    def __init__(self, least: int, most: int, step: int = 1, suffix: str = "") -> None:
        super().__init__(minimum=least, maximum=most, singleStep=step, suffix=suffix)
        self.setKeyboardTracking(False)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(110)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_value(self, value: int) -> None:
        if value != self.value():  # Setting it again would wipe what is being typed.
            self.setValue(value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling past it must not change a rule for the whole team."""
        event.ignore()


class RulesCard(Card):
    def __init__(self, session: Session) -> None:
        super().__init__(gap=10)
        self._session = session
        self.share = _Number(0, 100, 5, "%")
        self.reviews = _Number(2, 20)
        self.blind = QCheckBox("Make every item blind")
        self.rechecks = QCheckBox("Re-check labels that may be wrong")
        self.rechecks.toggled.connect(lambda on: self._set(rechecks=on))
        self.share.valueChanged.connect(lambda value: self._set(second_share=value / 100))
        self.reviews.valueChanged.connect(lambda value: self._set(reviews=value))
        self.blind.toggled.connect(
            lambda on: self._set(blind_share=1 if on else Settings.blind_share)
        )
        self._blind_share = Text("", "small", wrap=True)
        self.body.addWidget(Text("HOW ITEMS ARE REVIEWED", "caption"))
        fields = ("Share reviewed more than once", self.share), ("Reviews of each", self.reviews)
        self.body.addLayout(form(*fields))
        self.body.addWidget(self.rechecks)
        self.body.addWidget(self.blind)
        self.body.addWidget(self._blind_share)
        self.body.addStretch()

    def refresh(self) -> None:
        settings = self._session.info.settings
        controls = self.share, self.reviews, self.rechecks, self.blind
        for control in controls:
            control.blockSignals(True)
        self.share.show_value(round(settings.second_share * 100))
        self.reviews.show_value(settings.reviews)
        self.rechecks.setChecked(settings.rechecks)
        self.blind.setChecked(settings.blind_share == 1)
        for control in controls:
            control.blockSignals(False)
        self._blind_share.setText(
            f"The verdict is hidden on {settings.blind_share:.0%} of first reviews, and on every "
            "later one."
        )

    def _set(self, **values: object) -> None:
        session = self._session
        with guarded(self):
            session.project.configure(session.reviewer.id, **values)
        self.refresh()
