"""Text fields with names for screen readers."""

from collections.abc import Callable
from typing import TypeVar

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from auditor.errors import InputError
from auditor.ui.theme import theme

N = TypeVar("N", int, float)


def line(name: str, hint: str = "", text: str = "") -> QLineEdit:
    field = QLineEdit(text)
    field.setAccessibleName(name)
    field.setPlaceholderText(hint)
    return field


def editor(name: str, hint: str, text: str = "") -> QPlainTextEdit:
    field = QPlainTextEdit(text)
    field.setAccessibleName(name)
    field.setPlaceholderText(hint)
    field.setTabChangesFocus(True)
    field.setMinimumHeight(theme.px(70))
    return field


def number(field: QLineEdit, kind: Callable[[str], N]) -> N | None:
    """The number in a field, or None if it is empty."""
    text = field.text().strip()
    try:
        return kind(text.replace(",", "" if kind is int else ".")) if text else None
    except ValueError:
        wanted = "a whole number" if kind is int else "a number"
        raise InputError(f"{field.accessibleName()} takes {wanted}, not “{text}”.") from None
