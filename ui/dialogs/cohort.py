"""Correcting a prompt's cohort."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.review.item import Item
from auditor.ui.session import Session
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Card, Choice, Text
from auditor.ui.widgets.dialog import Dialog, form
from auditor.ui.widgets.text_view import TextView, literal_spans


def correct_cohort(
    parent: QWidget, session: Session, item: Item, then: Callable[[], object]
) -> None:
    cohort, reason = Choice("This prompt is"), QLineEdit(placeholderText="Optional")
    cohort.offer((label.title, label.name) for label in session.info.rubric(COHORT_RUBRIC).labels)
    cohort.choose(item.cohort)

    def save() -> None:
        editor = session.reviewer.editor(COHORT_RUBRIC)
        editor.rule(item.prompt_key, str(cohort.value()), reason.text())
        then()

    about = "Every model's figures follow. An unclear prompt is in neither cohort."
    prompt = TextView("Prompt")
    prompt.setFixedHeight(theme.px(72))
    prompt.show_spans(literal_spans(item.prompt.strip()))
    fields = form(("This prompt is", cohort), ("Reason", reason))
    parts = Card(prompt), fields, Text(about, "muted", wrap=True)
    Dialog(parent, "Correct the cohort", *parts, action="Save", save=save).open()
    cohort.setFocus()
