"""What a project holds: withdrawing an import or a merge, and renaming."""

from textwrap import shorten

from PySide6.QtWidgets import QWidget

from auditor.access.uses import Has
from auditor.history.changes import RENAMABLE, Import
from auditor.ui.dialogs.purging import offer_purge
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Text, button, row
from auditor.ui.widgets.dialog import Dialog, ask, confirm
from auditor.ui.widgets.table import Table
from auditor.util.words import title


def kept_by_other_merges(session: Session, merge: Import) -> str:
    """A sentence to add, if undoing this merge leaves some of what it brought."""
    others = ", ".join(map(str, session.info.still_held(merge)))
    return others and f" What also came with merge {others} stays until that is undone too."


class Contents(Dialog):
    def __init__(self, parent: QWidget, session: Session) -> None:
        imports, names = Table("Imports", stretch=2), Table("Names", stretch=1)
        withdraw, rename = button("Withdraw…"), button("Rename…")
        purge = button("Purge what was withdrawn…", lambda: offer_purge(self, session), "link")
        super().__init__(
            parent,
            "Imports and names",
            row(Text("Imports and merges", "heading"), None, purge, withdraw),
            imports,
            row(Text("Models, judges and reviewers", "heading"), None, rename),
            names,
            width=860,
        )
        self._session, self._purge = session, purge
        self.imports, self.names, self._withdraw = imports, names, withdraw
        imports.currentCellChanged.connect(self._chosen)
        for table, action, run in (
            (imports, withdraw, self.withdraw),
            (names, rename, self.rename),
        ):
            table.setProperty("role", "boxed")
            table.activated.connect(lambda _, run=run: run())
            action.clicked.connect(lambda _=False, run=run: run())
        self._fill()

    def _fill(self) -> None:
        info = self._session.info
        self._purge.setVisible(Has.WITHDRAWN in info.has)
        self._imports = self._session.project.imports()
        self._names = [(k, n) for k in RENAMABLE for n in info.names(k).values()]
        rows = [
            [str(i.number), i.at[:10], i.source, shorten(i.contents, 70, placeholder=" …")]
            for i in self._imports
        ]
        self.imports.fill(["", "Date", "From", "Added"], rows or [["", "", "No imports yet"]])
        self.imports.setEnabled(bool(rows))
        self.names.fill(["Kind", "Name"], [[title(kind), name] for kind, name in self._names])
        self.imports.selectRow(len(rows) - 1)
        self.names.selectRow(max(0, self.names.currentRow()))
        self._chosen()

    def _chosen(self) -> None:
        at = self.imports.currentRow()
        self._withdraw.setEnabled(0 <= at < len(self._imports) and not self._imports[at].withdrawn)
        merge = 0 <= at < len(self._imports) and self._imports[at].kind == "merge"
        self._withdraw.setText("Undo merge…" if merge else "Withdraw…")

    def withdraw(self) -> None:
        if not self._withdraw.isEnabled():
            return
        chosen = self._imports[self.imports.currentRow()]
        merge = chosen.kind == "merge"

        def withdraw() -> None:
            project, doing = self._session.project, "Undoing the merge" if merge else "Withdrawing"
            run_long(self, doing, lambda _: project.withdraw(chosen.number), lambda _: self._fill())

        if merge:
            what = (
                "Whatever came only with this merge is taken out of every figure and screen. Work "
                "done here since is kept, and you can merge the same files again."
            )
            what += kept_by_other_merges(self._session, chosen)
            confirm(self, f"Undo the {chosen.source}?", what, "Undo merge", withdraw)
            return
        what = (
            f"Whatever came only from {chosen.source} is taken out of every figure and screen. "
            "People's labels on those responses are kept, and count if you import them again. "
            "Its text stays in the project and its backups until you purge it."
        )
        confirm(self, f"Withdraw import {chosen.number}?", what, "Withdraw", withdraw)

    def rename(self) -> None:
        if self.names.currentRow() < 0:
            return
        kind, old = self._names[self.names.currentRow()]

        def rename(new: str) -> None:
            self._session.project.rename(kind, old, new)
            self._fill()

        ask(self, f"Rename the {kind}", "New name", "Rename", rename, old)


def show_contents(parent: QWidget, session: Session) -> None:
    Contents(parent, session).open()
