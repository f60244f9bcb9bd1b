"""Driving the window as a person would."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLabel, QLineEdit, QWidget

from auditor.ui import tasks


def press(window, *keys, modifier=Qt.KeyboardModifier.NoModifier):
    """Send each key to whatever has the focus, and let the window catch up."""
    for key in keys:
        QTest.keyClick(window.focusWidget() or window, key, modifier)
        tasks.settle()


def undo(window):
    press(window, "z", modifier=Qt.KeyboardModifier.ControlModifier)


def click(parent, text):
    """Click the visible button whose text starts so."""
    buttons = parent.findChildren(QAbstractButton)
    found = next((b for b in buttons if b.isVisible() and b.text().startswith(text)), None)
    assert found, f"No button “{text}” beside: {words(parent)}"
    QTest.mouseClick(found, Qt.MouseButton.LeftButton)
    tasks.settle()


def dialog():
    tasks.settle()
    return QApplication.activeModalWidget()


def words(widget):
    """All that its visible labels say."""
    return " ".join(label.text() for label in widget.findChildren(QLabel) if label.isVisible())


def choose(path):
    found = dialog()
    assert isinstance(found, QFileDialog)
    found.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    found.accept()
    tasks.settle()


def pick(choice, value):
    choice.choose(value)
    assert choice.value() == value
    choice.activated.emit(choice.currentIndex())
    tasks.settle()


def field(name):
    """The control in the open dialog that a screen reader would call so."""
    fields = [it for it in dialog().findChildren(QWidget) if not it.layout()]
    return next(it for it in fields if it.accessibleName() == name)


def finals(project, rubric="refusal"):
    return project.store.labels(rubric).finals
