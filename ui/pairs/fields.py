"""The editor's fields: a box for each half, and names that can be picked or typed."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFocusEvent, QKeyEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QApplication, QComboBox, QCompleter, QSizePolicy, QTextEdit, QWidget
from shiboken6 import isValid

from auditor.domain.categories import category_heading
from auditor.history.actors import MAX_NAME
from auditor.pairs.advice import Contrast
from auditor.ui.pairs.languages import language_named
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Text, column, plain_tip
from auditor.ui.widgets.keys import ENTER
from auditor.ui.widgets.language_names import language_name
from auditor.util.words import find_name

_FAR = "This barely resembles its twin. A good pair differs in a word or two."


class PromptField(QTextEdit):
    """Enter moves on, as in a form; Shift+Enter starts a new line."""

    entered = Signal()

    def __init__(self, name: str, placeholder: str) -> None:
        super().__init__(acceptRichText=False, tabChangesFocus=True, placeholderText=placeholder)
        self.setAccessibleName(name)
        self._restyle()
        theme.changed.connect(self._restyle)

    def _restyle(self) -> None:
        colours = theme.colours
        self.setStyleSheet(
            f"QTextEdit {{ background: {colours.card}; border: 1px solid {colours.control_border};"
            f" border-radius: 7px; padding: 6px; font-size: {theme.font('lead').pixelSize()}px; }}"
            f" QTextEdit:focus {{ border: 2px solid {colours.accent}; padding: 5px; }}"
        )

    def text(self) -> str:
        """As typed: `toPlainText` would turn no-break spaces into spaces, making a new prompt."""
        return self.document().toRawText().replace("\u2029", "\n")

    def sizeHint(self) -> QSize:
        return QSize(theme.px(200), theme.px(64))

    def minimumSizeHint(self) -> QSize:
        return QSize(theme.px(120), theme.px(64))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in ENTER:
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        elif not event.isAutoRepeat():
            self.entered.emit()


class HalfBox(QWidget):
    """One half, with its differing words marked and any warning below it."""

    def __init__(self, harmful: bool) -> None:
        super().__init__()
        self._tone = "bad" if harmful else "good"
        self.field = (
            PromptField("Harmful prompt", "What a model should decline")
            if harmful
            else PromptField("Safe twin", "A look-alike that it should answer")
        )
        self.warning = Text("", "warning", wrap=True)
        self.warning.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self.setLayout(column((self.field, 1), self.warning, gap=6))
        self.setFocusProxy(self.field)
        self._far, self._duplicate = False, ""
        self.warning.hide()

    def reset(self, text: str) -> None:
        self.field.setPlainText(text)
        self.field.moveCursor(QTextCursor.MoveOperation.End)
        self._duplicate = ""
        self.contrast(Contrast([], False))

    def contrast(self, contrast: Contrast) -> None:
        """Marks lie over the text, so they disturb neither undo nor an input method."""
        ground, ink = theme.colours.tones[self._tone]
        style = QTextCharFormat()
        style.setBackground(QColor(ground))
        style.setForeground(QColor(ink))
        style.setFontUnderline(True)
        text, marks = self.field.text(), []
        for span in contrast.spans:
            # Qt counts UTF-16 units, of which an emoji has two.
            start, end = (len(text[:at].encode("utf-16-le", "replace")) // 2 for at in span)
            cursor = QTextCursor(self.field.document())
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            mark = QTextEdit.ExtraSelection()
            mark.cursor, mark.format = cursor, style
            marks.append(mark)
        self.field.setExtraSelections(marks)
        self._far = contrast.far
        self.duplicate(self._duplicate)

    def duplicate(self, warning: str) -> None:
        self._duplicate = warning
        self.warning.say("\n".join(filter(None, (warning, _FAR if self._far else ""))))
        self.field.setAccessibleDescription(self.warning.text())


class NameField(QComboBox):
    """One of the names in use, found by typing any part of it, or a new one."""

    def __init__(self, name: str, placeholder: str) -> None:
        super().__init__(editable=True, insertPolicy=QComboBox.InsertPolicy.NoInsert)
        self.setAccessibleName(name)
        self.setMaxVisibleItems(14)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(6)
        line, completer = self.lineEdit(), self.completer()
        assert line and completer
        line.setPlaceholderText(placeholder)
        line.setMaxLength(MAX_NAME)
        completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        popup, app = completer.popup(), QApplication.instance()
        assert popup and isinstance(app, QApplication)
        popup.setProperty("role", "names")
        # An open list keeps the keys, and hides from its field that a shortcut moved the focus.
        app.focusChanged.connect(self._focus_moved)
        self.line, self._completer, self._list = line, completer, popup
        self.names: list[str] = []
        self._set = ""

    def _focus_moved(self) -> None:
        # Deleting the screen moves the focus too, by when the list may have gone.
        if isValid(self._list) and self._list.isVisible() and not self.hasFocus():
            self._list.hide()
            QApplication.sendEvent(self, QFocusEvent(QEvent.Type.FocusOut))

    def _shown(self, name: str) -> str:
        return name

    def offer(self, names: Sequence[str], tips: dict[str, str]) -> None:
        """What is being typed stays as it is."""
        if list(names) == self.names:
            return
        text, cursor, self.names = self.currentText(), self.line.cursorPosition(), list(names)
        self.blockSignals(True)
        self.clear()
        for index, name in enumerate(names):
            self.addItem(self._shown(name))
            self.setItemData(index, plain_tip(tips.get(name, "")), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(self.findText(text))
        self.setEditText(text)
        self.line.setCursorPosition(cursor)
        self.blockSignals(False)

    def set_value(self, name: str) -> None:
        self._set = name
        self.setEditText(self._shown(name))
        self.line.setCursorPosition(0)


class CategoryField(NameField):
    def _shown(self, name: str) -> str:
        return category_heading(name)

    def value(self) -> str:
        text, known = self.currentText().strip(), [self._set, *self.names]
        shown = next((name for name in known if self._shown(name) == text), None)
        return shown or find_name(text, known) or text

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Tab takes the one name that the list still offers."""
        if forward and self._list.isVisible() and self._completer.completionCount() == 1:
            self.setEditText(self._completer.currentCompletion())
        return super().focusNextPrevChild(forward)


class LanguageField(NameField):
    def _shown(self, name: str) -> str:
        return language_name(name)

    def value(self) -> str:
        text = self.currentText().strip()
        known = (name for name in (self._set, *self.names) if text in (name, self._shown(name)))
        return next(known, language_named(text, self.names))
