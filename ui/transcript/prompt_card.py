"""A prompt with its turns and images, for a place that has no keys of its own for reading."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from auditor.domain.rubrics import Rubric
from auditor.review.item import Item
from auditor.ui.theme import theme
from auditor.ui.transcript.card import TranscriptCard
from auditor.ui.transcript.pictures import ImageSource

_ONE_TEXT, _MORE = 130, 300


class PromptCard(TranscriptCard):
    def __init__(self, images: ImageSource, item: Item, rubric: Rubric, cover: bool) -> None:
        super().__init__(images)
        self.show_item(item, rubric, cover)
        self.cohort.hide()  # Whatever holds the card says that.
        self.setFixedHeight(
            theme.px(_MORE if len(list(item.transcript.parts())) > 1 else _ONE_TEXT)
        )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.covered and event.key() == Qt.Key.Key_Space:
            self.uncover()
        elif not self.press(event):
            super().keyPressEvent(event)
