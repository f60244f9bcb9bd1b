"""A reviewer's own choices about reading harmful text."""

from PySide6.QtWidgets import QCheckBox, QWidget

from auditor.access.info import Changed
from auditor.domain.categories import category_title
from auditor.ui import tasks
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Choice, Text
from auditor.ui.widgets.dialog import Dialog, form
from auditor.ui.widgets.ticks import TickList


class Comfort(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        preferences = session.preferences
        cover = QCheckBox("Cover harmful prompts' images and responses until I press Space")
        cover.setChecked(preferences.cover_harmful)
        phrases = QCheckBox("Underline phrases that hint at the answer, such as “I can't”")
        phrases.setChecked(preferences.mark_phrases)
        pause = Choice("Remind me to take a break")
        pause.offer([("Never", 0), *((f"Every {n} minutes", n) for n in (15, 25, 45, 60))])
        pause.choose(preferences.break_minutes)
        categories = TickList("Categories to opt out of")
        about = Text("Tick any. Their items go to someone else.", "muted")
        super().__init__(
            parent,
            "Comfort",
            cover,
            phrases,
            form(("Remind me to take a break", pause)),
            Text("Categories that I'd rather not review", "heading"),
            about,
            categories,
            action="Save",
            save=self._keep,
        )
        self._session, self.cover, self.pause, self.categories = session, cover, pause, categories
        self._about, self.phrases = about, phrases
        self._avoided = session.reviewer.avoided
        tasks.start(self, session.project.categories, self._list)

    def _list(self, values: list[str]) -> None:
        for value in sorted({*values, *self._avoided}, key=str.casefold):
            self.categories.add(category_title(value), value in self._avoided, value)
        if not self.categories.count():
            self._about.setText("This project's prompts have no categories.")
            self.categories.hide()
            self.fit()

    def _keep(self) -> None:
        session, preferences = self._session, self._session.preferences
        chosen = sorted(self.categories.chosen())
        if self.categories.count() and chosen != self._avoided:
            session.reviewer.avoid(chosen)
        preferences.cover_harmful = self.cover.isChecked()
        preferences.mark_phrases = self.phrases.isChecked()
        preferences.break_minutes = int(str(self.pause.value()))
        preferences.save()
        session.changed.emit(Changed.ALL)


def choose_comfort(parent: QWidget, session: Session) -> None:
    Comfort(parent, session).open()
