"""Having a model draft a category's pairs or prompts from keywords."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QSpinBox

from auditor.domain.categories import offered
from auditor.domain.rubrics import COHORT_RUBRIC
from auditor.errors import InputError
from auditor.providers.endpoint import Endpoint
from auditor.ui.pairs.fields import CategoryField, LanguageField
from auditor.ui.pairs.model_dialogs import ModelRequestDialog
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Choice, Text, holder, row
from auditor.ui.widgets.dialog import Dialog
from auditor.ui.widgets.fields import line
from auditor.util.progress import Progress

if TYPE_CHECKING:
    from auditor.runs.drafting import Drafted
    from auditor.ui.pairs.editor import PairEditor

_KINDS = ("pairs", ""), ("harmful prompts", "harmful"), ("safe prompts", "safe")


def draft_from_keywords(editor: "PairEditor", session: Session) -> None:
    """It starts from the category and the language that the editor has."""
    from auditor.runs.drafting import COUNT, KEYWORDS, MOST

    category = CategoryField("Category", "Pick or type one")
    language = LanguageField("Language", "Language")
    category.offer(editor.form.category.names, offered())
    language.offer(editor.form.language.names, {})
    category.set_value(editor.form.category.value())
    language.set_value(editor.form.language.value())
    keywords = line("Keywords", f"Separate with commas, or let the model suggest {KEYWORDS}")
    count, kind = QSpinBox(minimum=1, maximum=MOST, value=COUNT), Choice("Kind of draft")
    count.setAccessibleName("Drafts for each keyword")
    kind.offer(_KINDS)

    def prepare(endpoint: Endpoint) -> Callable[[Progress], "Drafted"]:
        if not category.value():
            raise InputError("Name the category to draft for.")
        words, only = re.split("[,，、،]", keywords.text()), str(kind.value()) or None
        asked = category.value(), words, only, count.value(), language.value()
        runs, name = session.project.runs, session.reviewer.name
        return lambda progress: runs.draft(endpoint, name, *asked, progress)

    def show(drafted: "Drafted") -> None:
        summary, *problems = drafted.lines()
        parts = [Text(summary, wrap=True)]
        parts += [Text("\n".join(problems), "warning", wrap=True)] if problems else []
        if not drafted.added:
            Dialog(editor, "No new drafts", *parts, width=560).open()
            return
        about = (
            "Drafts count once a person has checked them, and that can be you. You will see each "
            "prompt alone, and say whether it is safe or harmful."
        )
        Dialog(
            editor,
            "Drafted",
            *parts,
            Text(about, "muted", wrap=True),
            action="Check them now",
            save=lambda: session.go.emit("Review", COHORT_RUBRIC),
            width=560,
            cancel="Later",
        ).open()

    own = (
        ("Category", holder(row((category, 2), (language, 1)))),
        ("Keywords", keywords),
        ("Draft", holder(row(count, kind, Text("in one call for each keyword", "muted"), None))),
    )
    sent = "The category and keywords"
    ModelRequestDialog(editor, "Draft from keywords", "writer", (), prepare, show, own, sent).open()
    (keywords if category.value() else category).setFocus()
