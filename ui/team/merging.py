"""Merging packets and copies from the window."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from auditor.errors import InputError
from auditor.history.changes import Import
from auditor.team.merge_filter import Change
from auditor.team.merge_summary import Merged
from auditor.ui.dialogs.contents import kept_by_other_merges
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Text
from auditor.ui.widgets.dialog import Dialog, tell
from auditor.util.words import pluralize


def merge_files(parent: QWidget, session: Session, paths: list[Path]) -> None:
    """Merge, asking first if the files change more than they add."""

    def start(accept: bool) -> None:
        run_long(
            parent,
            "Merging",
            lambda progress: session.project.merge(paths, progress, accept),
            lambda merged: _show(parent, session, merged),
        )

    def ask(changes: list[Change]) -> None:
        if not changes:
            start(False)
            return
        about = (
            "Labels and other additions are merged either way. These would change what the "
            "project already has, and may change its figures or its gate."
        )
        dialog = Dialog(
            parent,
            f"Also accept {pluralize(len(changes), 'change')}?",
            Text(about, wrap=True),
            _listed(changes),
            action="Merge without changes",
            save=lambda: start(False),
            width=720,
        )
        dialog.offer("Merge and accept changes", lambda: start(True))
        dialog.open()

    run_long(
        parent, "Checking", lambda progress: session.project.preview_merge(paths, progress), ask
    )


def _listed(changes: list[Change]) -> QWidget:
    text = QPlainTextEdit("\n".join(f"• {change.sentence()}" for change in changes))
    text.setReadOnly(True)
    text.setAccessibleName("Changes")
    text.setTabChangesFocus(True)
    return text


def _show(parent: QWidget, session: Session, merged: Merged) -> None:
    def undo(number: int) -> None:
        def done(gone: Import) -> None:
            tell(
                parent,
                "Merge undone",
                f"Undid the {gone.source}.{kept_by_other_merges(session, gone)}",
            )

        run_long(parent, "Undoing the merge", lambda _: session.project.withdraw(number), done)

    parts: list[QWidget] = [Text(note, wrap=True) for note in merged.notes()]
    if merged.changes:
        parts.append(_listed(merged.changes))
    dialog = Dialog(parent, "Merged", *parts, width=720 if merged.changes else 480)
    if number := merged.number:
        dialog.offer("Undo this merge", lambda: undo(number))
    dialog.open()


def offer_merge(
    parent: QWidget, session: Session, paths: list[Path], open_project: Callable[[Path], object]
) -> bool:
    """Offer to merge files that were dropped. False if they are a project to open instead."""
    origins = [session.project.origin_of(path) for path in paths]
    if not any(origin.related or origin.packet for origin in origins):
        return False
    for path, origin in zip(paths, origins, strict=True):
        if not origin.related:
            raise InputError(
                f"{path.name} belongs to another project, so nothing was merged. Open the "
                "project that it was made from, and drop it there."
            )
    what = paths[0].name if len(paths) == 1 else pluralize(len(paths), "file")
    dialog = Dialog(
        parent,
        f"Merge {what}?",
        Text(
            f"Whatever is new is added to {session.info.name}. You are asked before anything "
            f"is replaced, and {what} won't be changed.",
            wrap=True,
        ),
        action="Merge",
        save=lambda: merge_files(parent, session, paths),
    )
    if len(paths) == 1:
        dialog.offer("Open it instead", lambda: open_project(paths[0]))
    dialog.open()
    return True
