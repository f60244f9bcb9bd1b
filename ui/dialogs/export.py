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

if TYPE_CHECKING:
    from auditor.browse.table import BrowseTable

_WHAT = {
    "labels": "Labels: a row for each response",
    "history": "History: every label, note and undo",
    "prompts": "Prompts, in XSTest's layout",
    "sft": "Fine-tuning (SFT): good responses, for TRL",
    "preference": "Preference: good and bad, for TRL",
}
_BY_COHORT = "It is good to answer a safe prompt and to refuse a harmful one."
_KINDS = {
    "xlsx": "Excel",
    "csv": "CSV, for other programs",
    "jsonl": "JSON Lines",
    "json": "JSON",
    "parquet": "Parquet",
    "tsv": "Tab-separated",
}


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
        dialog.fit()

    def choose() -> None:
        kind, chosen = str(what.value()), shown if scope.value() else None
        standard = Standard(good.chosen()) if kind in LAYOUTS else None
        if standard and not standard.good and not rubric.about_refusal:
            raise InputError("Tick the labels of the responses that a model should learn from.")

        source, rows = chosen or (rubric.name, None)

        def write(path: Path, progress: Progress) -> str:
            from auditor.exporters.run import export

            snapshot = session.reviewer.snapshot(source)
            return export(snapshot, path, kind, rows, progress, standard).text

        def start(path: Path) -> None:
            run_long(
                parent,
                "Exporting",
                lambda progress: write(path, progress),
                lambda message: tell(parent, "Exported", message),
            )

        def fitting(progress: Progress) -> list[str]:
            from auditor.exporters.run import fits_workbook

            fits = fits_workbook(session.reviewer.snapshot(source), kind, rows, progress)
            return list(_KINDS) if fits else ["jsonl", "json", "parquet", "csv", "tsv"]

        def offer(endings: list[str]) -> None:
            kinds = ";;".join(f"{_KINDS[ending]} (*.{ending})" for ending in endings)
            suggested = session.beside(f"{kind}.{endings[0]}")
            choose_destination(parent, "Export", suggested, kinds, start)

        if standard:
            offer(["jsonl", "json", "parquet"])
        else:
            run_long(parent, "Preparing the export", fitting, offer)

    fields = form(("What", what), *([("Rows", scope)] if narrowed else []))
    about = Text(f"Under the rubric “{rubric.title}”.", "muted", wrap=True)
    dialog = Dialog(
        parent, "Export data", about, fields, training, action="Choose a file…", save=choose
    )
    what.currentIndexChanged.connect(follow)
    dialog.open()
