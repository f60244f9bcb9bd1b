"""Exporting a report, and simulating audits."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QSpinBox, QWidget

from auditor.charts.effort import simulation_panels
from auditor.charts.panel import Panel
from auditor.history.snapshot import Snapshot
from auditor.report.options import UNTITLED, Options
from auditor.report.verify import FAILED, PARTLY, VERIFIED, Verification
from auditor.results.replay import MAX_REPEATS, replay
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Choice, Text, button, column, scrolling
from auditor.ui.widgets.board import Board
from auditor.ui.widgets.dialog import Dialog, choose_destination, choose_files, form, tell
from auditor.util.progress import Progress

_FORMATS = {"html": "Web page", "pdf": "PDF", "md": "Markdown", "xlsx": "Excel workbook"}
_QUOTES = [
    ("Only harmless responses to known test prompts", "harmless"),
    ("Any harmless response, even a real user's", "private"),
    ("Nothing", "none"),
    ("Any response, even harmful ones and production logs", "all"),
]
_OUTCOMES = {
    VERIFIED: "The report holds",
    PARTLY: "The report could be checked only in part",
    FAILED: "The report can't be trusted",
}


def export_report(parent: QWidget, session: Session, judge: str | None, columns: list[str]) -> None:
    kind, by = Choice("Format"), Choice("Also split by")
    kind.offer((text, ending) for ending, text in _FORMATS.items())
    others = [(name, name) for name in columns if name not in ("category", "language")]
    by.offer([("Only category and language", None), *others])
    title, conclusion = QLineEdit(placeholderText=UNTITLED), QPlainTextEdit(tabChangesFocus=True)
    conclusion.setPlaceholderText("What you conclude, in your own words. It opens page one.")
    conclusion.setFixedHeight(theme.px(96))
    quotes = Choice("Quote")
    quotes.offer(_QUOTES)
    names = QCheckBox("Name the reviewers, and quote their notes on the examples")
    rubrics = [session.rubric.name, *session.info.asked_with(session.rubric.name)]

    def choose() -> None:
        ending = str(kind.value())
        options: dict[str, Any] = {
            "title": title.text(),
            "conclusion": conclusion.toPlainText(),
            "by": by.value(),
            "judge": judge,
            "quote_harmful": quotes.value() == "all",
            "quote_private": quotes.value() == "private",
            "no_quotes": quotes.value() == "none",
            "names": names.isChecked(),
        }
        Options(**options).check()  # While the dialog still holds what was typed.

        def write(path: Path, progress: Progress) -> Path:
            session.project.report(path, rubrics, progress=progress, **options)
            return path

        def start(path: Path) -> None:
            run_long(parent, "Writing the report", lambda progress: write(path, progress), written)

        kinds = f"{_FORMATS[ending]} (*.{ending})"
        choose_destination(
            parent, "Export report", session.beside(f"report.{ending}"), kinds, start
        )

    def written(path: Path) -> None:
        dialog = Dialog(parent, "Report written", Text(str(path), wrap=True))
        url = QUrl.fromLocalFile(path)
        dialog.buttons.insertWidget(1, button("Open it", lambda: QDesktopServices.openUrl(url)))
        dialog.open()

    fields = form(
        ("Title", title),
        ("Conclusion", conclusion),
        ("Format", kind),
        ("Split by", by),
        ("Quote", quotes),
    )
    action = "Choose a file…"
    Dialog(parent, "Export report", fields, names, action=action, save=choose, width=560).open()


def verify_report(parent: QWidget, session: Session) -> None:
    def show(verification: Verification) -> None:
        tell(parent, _OUTCOMES[verification.status], "\n\n".join(verification.sentences()))

    def check(paths: list[Path]) -> None:
        run_long(
            parent, "Verifying", lambda progress: session.project.verify(paths[0], progress), show
        )

    endings = " ".join(f"*.{ending}" for ending in _FORMATS)
    choose_files(parent, "Verify a report", f"Reports ({endings})", check)


def simulate(parent: QWidget, snapshot: Snapshot) -> None:
    labels = QSpinBox(minimum=1, maximum=len(snapshot.rows))
    repeats = QSpinBox(minimum=1, maximum=MAX_REPEATS)
    labels.setValue(max(min(len(snapshot.rows) // 5, 2000), min(len(snapshot.rows), 20)))
    repeats.setValue(30)
    slips, stamps = QSpinBox(maximum=100, suffix="%"), QSpinBox(maximum=100, suffix="%")

    def start() -> None:
        sizes = labels.value(), repeats.value()
        habits = slips.value() / 100, stamps.value() / 100

        def work(progress: Progress) -> list[Panel]:
            return simulation_panels(replay(snapshot, *sizes, 0, progress, *habits), snapshot)

        run_long(parent, "Simulating audits", work, show)

    def show(panels: list[Panel]) -> None:
        board = Board(shares=(1, 1))
        dialog = Dialog(parent, "Simulated audits", (scrolling(column(board, None)), 1))
        dialog.resize(parent.window().size() * 0.92)
        board.show_rows([panels[:2], panels[2:]])
        dialog.open()

    about = (
        "Audits this project again and again with its labels hidden, as a reviewer's queue "
        "would, to show how close the estimates come and how often their intervals hold. "
        "The project isn't changed."
    )
    fields = form(
        ("Labels in each audit", labels),
        ("Audits", repeats),
        ("Answers wrong at random", slips),
        ("Verdicts confirmed unread", stamps),
    )
    Dialog(parent, "Simulate", Text(about, wrap=True), fields, action="Simulate", save=start).open()
