"""The pair editor's buttons that call on a model."""

from dataclasses import replace
from typing import TYPE_CHECKING

from auditor.errors import InputError
from auditor.pairs.model import Draft
from auditor.ui import tasks
from auditor.ui.pairs import model_dialogs
from auditor.ui.pairs.drafting import draft_from_keywords
from auditor.ui.pairs.languages import language_named
from auditor.ui.problems import guarded
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Text, button

if TYPE_CHECKING:
    from auditor.ui.pairs.editor import PairEditor


def add_tools(editor: "PairEditor", session: Session) -> None:
    def current_draft() -> Draft:
        editor.form.commit_typing()
        return editor.form.draft()

    def adopt(draft: Draft) -> None:
        editor.drafts.keep(draft := replace(draft, model_written=True))
        editor.open(draft)
        with guarded(editor):
            editor.drafts.flush()

    def look_alikes() -> None:
        draft = current_draft()
        if not draft.harmful.strip():
            editor.error.say("Write the harmful prompt first.")
            return

        def add(new: list[str]) -> None:
            adopt(replace(draft, safe=(*filter(str.strip, draft.safe), *new)))

        model_dialogs.suggest_look_alikes(editor, session, draft.harmful, add)

    def translate_from(source: Draft, into: Draft) -> None:
        def fill(language: str, texts: list[str]) -> None:
            language = language_named(language, editor.form.language.names)
            adopt(
                replace(into, harmful=texts[0], safe=tuple(texts[1:]) or ("",), language=language)
            )

        if source.harmful.strip():
            model_dialogs.suggest_translation(editor, session, _texts(source), into.language, fill)
        else:
            editor.error.say("Write the pair first.")

    def original(pair_id: int) -> Draft:
        pair = session.project.pairs.get(pair_id, session.reviewer.name)
        if pair.hidden:
            raise InputError("The original has been reworded. Check it first.")
        return pair.edited()

    def translate() -> None:
        draft = current_draft()
        if (of := draft.translates) and not _texts(draft):  # A translation not yet begun.
            tasks.start(editor, lambda: original(of), lambda source: translate_from(source, draft))
        else:
            new = Draft(category=draft.category, translates=draft.translates or draft.edits)
            translate_from(draft, replace(new, reference="\n".join(_texts(draft))))

    def run() -> None:
        if texts := _texts(current_draft()):
            model_dialogs.try_pair(editor, session, texts)
        else:
            editor.error.say("Write a prompt first.")

    editor.tools.addWidget(Text("With a model:", "muted"))
    for text, action in (
        ("Draft from keywords…", lambda: draft_from_keywords(editor, session)),
        ("Suggest safe twins…", look_alikes),
        ("Translate…", translate),
        ("Run this pair…", run),
    ):
        editor.tools.addWidget(button(text, action, "link"))
    editor.tools.addStretch()


def _texts(draft: Draft) -> list[str]:
    return [text for text in (draft.harmful, *draft.safe) if text.strip()]
