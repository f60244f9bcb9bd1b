"""Exporting tables."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from auditor.errors import InputError
from auditor.exporters.training import LAYOUTS, Standard, good_labels
from auditor.stats.types import Ints
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Choice, Text, column, holder
from auditor.ui.widgets.dialog import Dialog, choose_destination, form, tell
from auditor.ui.widgets.ticks import Ticks
from auditor.util.progress import Progress
from auditor.util.words import pluralize, title

if TYPE_CHECKING:
    from auditor.browse.table import BrowseTable

_WHAT = {
    "labels": "Labels: a row for each response",
    "history": "History: every label, note and undo",
    "prompts": "Prompts, in XSTest's layout",
    "sft": "SFT: good responses, for TRL",
    "preference": "Preference: good and bad, for TRL",
}
_TRAINING_KINDS = "JSON Lines (*.jsonl);;JSON (*.json);;Parquet (*.parquet)"
_BY_COHORT = "It is good to answer a safe prompt and to refuse a harmful one."
_KINDS = (
    "Excel (*.xlsx);;CSV, for other programs (*.csv);;JSON Lines (*.jsonl);;JSON (*.json);;"
    "Parquet (*.parquet);;Tab-separated (*.tsv)"
)


def export_data(
    parent: QWidget,
    session: Session,
    shown: tuple["BrowseTable", Ints] | None = None,
    first: str = "labels",
) -> None:
    """`shown` offers the rows of Browse's current filter."""
    what, scope = Choice("What"), Choice("Rows")
    what.offer((text, name) for name, text in _WHAT.items())
    what.choose(first)
    filtered = shown is not None and len(shown[1]) != len(shown[0].ids)
    narrowed = [(f"The {len(shown[1]):,} shown", True)] if shown and filtered else []
    scope.offer([*narrowed, ("Everything", False)])
    rubric = session.rubric
    labels = [(label.title, label.name) for label in rubric.labels]
    good = Ticks("Which responses are good?", labels, ticked=good_labels(rubric))
    outrank = Text("People's labels outrank the judge's verdicts.", "muted", wrap=True)
    training = holder(
        column(Text(_BY_COHORT, wrap=True) if rubric.about_refusal else good, outrank)
    )
    training.hide()

    def follow() -> None:
        training.setVisible(what.value() in LAYOUTS)
        dialog.adjustSize()

    def choose() -> None:
        kind, chosen = str(what.value()), shown if scope.value() else None
        standard = Standard(good.chosen()) if kind in LAYOUTS else None
        if standard and not standard.good and not rubric.about_refusal:
            raise InputError("Tick the labels of the responses that a model should learn from.")

        def write(path: Path, progress: Progress) -> str:
            from auditor.exporters.run import export

            source, rows = chosen or (rubric.name, None)
            snapshot = session.reviewer.snapshot(source)
            count = export(snapshot, path, kind, rows, progress, standard)
            return f"Wrote {pluralize(count, 'row')} to {path}."

        def start(path: Path) -> None:
            run_long(
                parent,
                "Exporting",
                lambda progress: write(path, progress),
                lambda message: tell(parent, "Exported", message),
            )

        ending, kinds = ("jsonl", _TRAINING_KINDS) if standard else ("xlsx", _KINDS)
        choose_destination(parent, "Export", session.beside(f"{kind}.{ending}"), kinds, start)

    fields = form(("What", what), *([("Rows", scope)] if narrowed else []))
    about = Text(f"Under the rubric “{title(rubric.name)}”.", "muted", wrap=True)
    dialog = Dialog(
        parent, "Export data", about, fields, training, action="Choose a file…", save=choose
    )
    what.currentIndexChanged.connect(follow)
    dialog.open()
