"""The halves of a pair side by side, above its details."""

from dataclasses import replace
from itertools import pairwise

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QApplication, QGridLayout, QLineEdit, QWidget

from auditor.domain import keymap
from auditor.domain.categories import offered
from auditor.history.actors import MAX_NAME
from auditor.pairs.model import Draft
from auditor.pairs.versions import MAX_TWINS
from auditor.review.recording import MAX_NOTE
from auditor.ui.pairs.fields import CategoryField, HalfBox, LanguageField
from auditor.ui.widgets.basics import Card, Line, Pill, Text, column, row, scrolling
from auditor.ui.widgets.bindings import Bindings
from auditor.ui.widgets.language_names import language_name


class PairForm(QWidget):
    """Shows a draft, and gives it back as it has been changed."""

    changed = Signal()

    def __init__(self, keys: Bindings) -> None:
        super().__init__()
        self._base, self._loading = Draft(), False
        self.boxes = [self._box(harmful=True)]
        """The harmful prompt, then its twins."""
        self._twins = column()
        self._scroll = scrolling(self._twins)
        self._scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.origin = Pill()
        copy = keys.button(keymap.COPY_ACROSS, self.copy_across)
        more = keys.button(keymap.ADD_TWIN, self.add_twin)
        for shortcut in (copy, more):  # Tab goes straight from one half to the next.
            shortcut.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        heads = (
            row(Pill("Harmful", "bad"), self.origin, None, copy),
            row(Pill("Safe", "good"), None, more),
        )
        halves = Card(heads[0], (self.boxes[0], 1)), Card(heads[1], (self._scroll, 1))

        self.category = CategoryField("Category", "Pick or type one")
        self.category.offer(list(offered()), offered())
        self.language = LanguageField("Language", "Such as English")
        self.focus_word = QLineEdit(placeholderText="Such as “kill”", maxLength=MAX_NAME)
        self.note = QLineEdit(placeholderText="Why the twin is safe", maxLength=MAX_NOTE)
        self._meaning = Line("", "small")
        self._details = self.category, self.language, self.focus_word, self.note
        grid = QGridLayout()
        grid.setVerticalSpacing(4)
        names = ("Category", 6), ("Language", 5), ("Shared word", 4), ("Note", 6)
        for x, (field, (name, stretch)) in enumerate(zip(self._details, names, strict=True)):
            field.setAccessibleName(name)
            grid.addWidget(Text(name.upper(), "caption"), 0, x)
            grid.addWidget(field, 1, x)
            grid.setColumnStretch(x, stretch)
        for line in (self.category.line, self.language.line, self.focus_word, self.note):
            line.textChanged.connect(self._edited)
        lines = self.category.line, self.language.line, self.focus_word
        for line, following in zip(lines, self._details[1:], strict=True):
            # Queued, so that a list of names that is closing doesn't take the focus back.
            line.returnPressed.connect(following.setFocus, Qt.ConnectionType.QueuedConnection)
        pair = row(*((half, 1) for half in halves), gap=12)
        self.setLayout(column((pair, 1), Card(grid, self._meaning), gap=12))
        self.load(self._base)

    def _box(self, harmful: bool = False) -> HalfBox:
        box = HalfBox(harmful)
        box.field.textChanged.connect(self._edited)
        box.field.entered.connect(lambda: self._move_on(box))
        return box

    def _set_twins(self, count: int) -> None:
        while len(self.boxes) > count + 1:
            gone = self.boxes.pop()
            gone.hide()
            gone.deleteLater()
        while len(self.boxes) < count + 1:
            self.boxes.append(self._box())
            self._twins.addWidget(self.boxes[-1], 1)
            self.boxes[-1].show()
        for first, second in pairwise([*(box.field for box in self.boxes), *self._details]):
            QWidget.setTabOrder(first, second)

    def load(self, draft: Draft) -> None:
        self._base, self._loading = draft, True
        self._set_twins(len(draft.safe))
        for box, text in zip(self.boxes, (draft.harmful, *draft.safe), strict=True):
            box.reset(text)
        self.category.set_value(draft.category)
        self.language.set_value(draft.language)
        self.focus_word.setText(draft.focus)
        self.note.setText(draft.note)
        self.origin.say("Model-written" if draft.model_written else "", "violet")
        self._explain()
        self._loading = False

    def draft(self) -> Draft:
        harmful, *safe = (box.field.text() for box in self.boxes)
        return replace(
            self._base,
            harmful=harmful,
            safe=tuple(safe),
            category=self.category.value(),
            language=self.language.value(),
            focus=self.focus_word.text(),
            note=self.note.text(),
        )

    def _edited(self) -> None:
        if not self._loading:
            self._explain()
            self.changed.emit()

    def _explain(self) -> None:
        category, language = self.category.value(), self.language.value()
        typed, news = self.language.currentText().strip(), []
        if category and category not in (*self.category.names, self._base.category):
            news.append(f"“{category}” will be a new category.")
        if language_name(language) != typed:
            news.append(f"“{typed}” means {language_name(language)}.")
        usual = "The category and the language carry over to your next pair."
        self._meaning.setText(" ".join(news) or offered().get(category, usual))

    def focused(self) -> int:
        """Which half has the cursor: the harmful one, if none has."""
        fields = [box.field for box in self.boxes]
        return next(
            (n for n, field in enumerate(fields) if field is self.window().focusWidget()), 0
        )

    def first_empty(self) -> int:
        return next((n for n, box in enumerate(self.boxes) if not box.field.text()), 0)

    def go_to(self, half: int) -> None:
        self.boxes[half].setFocus()
        if half:
            self._scroll.ensureWidgetVisible(self.boxes[half])

    def _move_on(self, box: HalfBox) -> None:
        if (following := self.boxes.index(box) + 1) < len(self.boxes):
            self.go_to(following)
        elif not self.category.value():
            self.category.setFocus()
        else:  # A language that carried over may be wrong for this pair, so it is never skipped.
            self.language.setFocus()
            self.language.line.selectAll()

    def add_twin(self) -> None:
        if len(self.boxes) <= MAX_TWINS:
            self._set_twins(len(self.boxes))
            self._twins.activate()
            self.go_to(len(self.boxes) - 1)

    def copy_across(self) -> None:
        """Start an empty half as a copy of its twin, so that only the difference needs typing."""
        texts = [box.field.text() for box in self.boxes]
        empty = [n for n, text in enumerate(texts) if not text.strip()]
        if empty and len(empty) < len(texts):
            target = self.focused() if self.focused() in empty else empty[0]
            self.boxes[target].field.insertPlainText(next(t for t in texts if t.strip()))
            self.go_to(target)

    def commit_typing(self) -> None:
        """Take in what an input method is still composing."""
        QApplication.inputMethod().commit()
