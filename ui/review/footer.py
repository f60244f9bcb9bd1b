"""The strip of one's last answers, and what the last action did."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from auditor.domain.rubrics import Rubric
from auditor.review.own_work import Answer
from auditor.ui.review.messages import Status
from auditor.ui.theme import label_tone, theme
from auditor.ui.widgets.basics import Line, Pill, Text, button, plain_tip, rounded, row
from auditor.util.words import title

_MOST_ANSWERS = 7


def room_for_answers(questions: int) -> int:
    """How many the strip shows, leaving the status room to name the item."""
    fitting = _MOST_ANSWERS / max(theme.scale, 1) / (0.6 + 0.4 * questions)
    return max(2, round(fitting))


class _Chip(QAbstractButton):
    """An answer's keys, each on its label's colour."""

    def __init__(self, open_answer: Callable[[Answer], None]) -> None:
        super().__init__()
        self.answer: Answer | None = None
        self._parts: list[tuple[str, str]] = []
        self._ringed = False
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The arrow keys go through them.
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(lambda: self.answer and open_answer(self.answer))

    def show_answer(self, answer: Answer, rubrics: Mapping[str, Rubric], ringed: bool) -> None:
        self.answer, self._ringed, self._parts = answer, ringed, []
        for name, label in answer.labels.items():
            key = next((it.key for it in rubrics[name].labels if it.name == label), "?")
            self._parts.append((key.upper(), label_tone(rubrics[name], label)))
        said = ", ".join(map(title, answer.labels.values()))
        self.setAccessibleName(f"Open your answer: {said}")
        self.setToolTip(plain_tip(f"{said}. Click to see it again or change it."))
        self.setFixedSize(theme.px(8 + 15 * len(rubrics)), theme.px(23))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        box, colours = QRectF(self.rect()), theme.colours
        width = box.width() / max(len(self._parts), 1)
        with QPainter(self) as painter:
            painter.setFont(theme.font("small", True))
            for at, (key, tone) in enumerate(self._parts):
                part, (ground, ink) = (
                    QRectF(at * width, 0, width, box.height()),
                    colours.tones[tone],
                )
                painter.setClipRect(part)
                rounded(painter, box, 6, ground, colours.text if self._ringed else "")
                painter.setPen(QColor(ink))
                painter.drawText(part, Qt.AlignmentFlag.AlignCenter, key)


class Footer(QWidget):
    def __init__(
        self, open_answer: Callable[[Answer], None], start_pair: Callable[[], None], undo: QWidget
    ) -> None:
        super().__init__()
        self._caption = Text("Your last answers", "muted")
        self.chips = [_Chip(open_answer) for _ in range(_MOST_ANSWERS)]
        self.outcome, self.status = Pill(), Line()
        self.pair = button("Start a pair from it", start_pair, "link")
        self.pair.setToolTip("Write a pair from the prompt on screen")
        strip = row(*self.chips, gap=5)
        said = self.outcome, (self.status, 1), self.pair
        self.setLayout(row(self._caption, strip, 4, *said, undo))
        for part in (self._caption, self.outcome, self.pair, *self.chips):
            part.hide()

    def show_answers(
        self, answers: list[Answer], rubrics: Mapping[str, Rubric], opened: Answer | None
    ) -> None:
        self._caption.setVisible(bool(answers) and theme.scale <= 1)
        for at, chip in enumerate(self.chips):
            chip.setVisible(at < len(answers))
            if at < len(answers):
                chip.show_answer(answers[at], rubrics, answers[at] == opened)

    def drop_hint(self) -> None:
        """Clear advice that has been followed. What the last answer did stays."""
        if not self.outcome.text():
            self.say(Status())

    def say(self, status: Status) -> None:
        self.outcome.say(status.outcome, status.tone)
        self.status.setText(status.text)
