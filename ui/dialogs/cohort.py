"""Correcting a prompt's cohort."""

from collections.abc import Callable

from PySide6.QtWidgets import QLineEdit, QWidget

from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.review.item import Item
from auditor.ui.session import Session
from auditor.ui.transcript.prompt_card import PromptCard
from auditor.ui.widgets.basics import Choice, Text
from auditor.ui.widgets.dialog import Dialog, form


def whole_prompt(session: Session, key: int) -> PromptCard:
    item = session.reviewer.editor(COHORT_RUBRIC).text_only(key)
    rubric, cover = session.info.rubric(COHORT_RUBRIC), session.preferences.cover_harmful
    return PromptCard(session.project.image, item, rubric, cover)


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

    about = "This changes every model's figures. An unclear prompt counts as neither."
    fields = form(("This prompt is", cohort), ("Reason", reason))
    parts = whole_prompt(session, item.prompt_key), fields, Text(about, "muted", wrap=True)
    Dialog(parent, "Mark the prompt safe or harmful", *parts, action="Save", save=save).open()
    cohort.setFocus()
