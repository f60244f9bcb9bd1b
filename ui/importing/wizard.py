"""Previews files, asks what only the user can tell, and imports them."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QDialog, QWidget

from auditor.access.new_project import NewProject
from auditor.domain.rubrics import Rubric
from auditor.errors import CancelledError, InputError
from auditor.importers import remembered
from auditor.importers.options import ImportOptions
from auditor.importers.preview import Preview
from auditor.importers.sample import NotUniformError
from auditor.importers.summary import ImportSummary
from auditor.project import Project
from auditor.ui import tasks
from auditor.ui.dialogs.rubric import RubricEditor
from auditor.ui.importing.columns import ColumnList
from auditor.ui.importing.counts import Counts, worded
from auditor.ui.importing.questions import Questions
from auditor.ui.problems import describe
from auditor.ui.progress import ProgressLine
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import (
    Card,
    Line,
    Text,
    button,
    column,
    holder,
    row,
    scrolling,
    stack,
)
from auditor.ui.widgets.dialog import choose_destination
from auditor.ui.widgets.table import Table
from auditor.util.progress import Progress

_WIDE = 1120, 680


class ImportWizard(QDialog):
    """Accepted if something was imported. It closes only once its work has stopped.

    A new project's file is made only when Import is pressed.
    """

    def __init__(
        self, parent: QWidget | None, into: Project | NewProject[Project], paths: Sequence[Path]
    ) -> None:
        super().__init__(parent)
        self._new = into if isinstance(into, NewProject) else None
        self._project = into.stand_in if isinstance(into, NewProject) else into
        self._paths, self.options = list(paths), ImportOptions()
        self.preview = self._with_rows = Preview(self.options)
        self.summary: ImportSummary | None = None
        self._stale = threading.Event()
        self._reading = self._importing = self._closing = self._again = self._go = False
        self._outdated = self._recall = True
        self.setWindowTitle("Import")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._build()
        self._fit(*_WIDE)
        self._read()

    def _fit(self, width: int, height: int) -> None:
        """Take this size about the same middle, or as much of it as the screen has room for."""
        middle, room = self.geometry().center(), self.screen().availableSize() - QSize(40, 60)
        self.resize(QSize(theme.px(width), theme.px(height)).boundedTo(room))
        if self.isVisible():
            self.move(self.pos() + middle - self.geometry().center())

    def _build(self) -> None:
        names = self._paths[0].name if len(self._paths) == 1 else f"{len(self._paths)} files"
        self._heading, self._about = Line(f"Import {names}", "title"), Line("", "muted")
        self.problem, self.outcome = Text("", "warning", wrap=True), Text("", wrap=True)
        for text in (self.problem, self.outcome):
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.questions = Questions(self._project.info, self._change, self._new_rubric, self._allow)
        self.columns = ColumnList(self._change, self._show_rows)
        asking = column(self.problem, self.questions, self.columns, None, gap=12)
        asking.setContentsMargins(0, 0, 8, 0)
        self._asking = scrolling(asking, "Questions and columns")
        self._rows, self._rows_from = Table("First rows", stretch=10**6), Line("", "heading")
        self._rows.horizontalHeader().setMaximumSectionSize(theme.px(260))
        self._rows.setProperty("role", "boxed")
        self._rows.setCornerWidget(QWidget())
        back = button("Back to the columns", lambda: self._left.setCurrentIndex(0), "link")
        first_rows = holder(column(row((self._rows_from, 1), back), self._rows))
        self._left = stack(self._asking, first_rows)
        self.counts = Counts()
        self._side = scrolling(column(self.counts, None), "Counts")
        self._side.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._side.setMinimumWidth(theme.px(300))
        self._form = holder(row((self._left, 2), (self._side, 1), gap=16))
        self._pages = stack(self._form, scrolling(column(Card(self.outcome), None)))
        self._progress = ProgressLine()
        self.cancel_button = button("Cancel", self.reject)
        self.main_button = button("Import", self._proceed, "primary")
        self.main_button.setDefault(True)
        foot = row((self._progress, 2), None, self.cancel_button, self.main_button)
        into = f"New project: {self._new.path}" if self._new else None
        self._into = Line(into or f"Project: {self._project.info.location}", "small")
        self._place = button("Change name or folder…", self._choose_place, "link")
        head = column(self._heading, self._about, row(self._into, self._place, None), gap=2)
        self.setLayout(column(head, (self._pages, 1), foot, gap=12, margin=22))
        for part in (self._about, self.problem, self.columns, self._side):
            part.hide()
        self._place.setVisible(bool(self._new))
        self._asking.setFocus()  # Or the link would have it, and take Enter from Import.

    def _new_rubric(self) -> None:
        def keep(rubric: Rubric) -> None:
            self._project.add_rubric(rubric)
            self.questions.choose_rubric(rubric.name)

        RubricEditor(self, self._project.info, None, keep).open()

    def _choose_place(self) -> None:
        new = self._new
        assert new

        def chosen(path: Path) -> None:
            new.path = path
            self._into.setText(f"New project: {path}")

        choose_destination(
            self, "Save the new project", str(new.path), "Projects (*.audit)", chosen
        )

    # Previewing

    def _change(self, change: Callable[[ImportOptions], ImportOptions]) -> None:
        if (options := change(self.options)) != self.options and not self._importing:
            self.options = options
            self._read()

    def _read(self) -> None:
        """Preview with the current options, after stopping a preview with older ones."""
        self._outdated = True
        self._allow()
        if self._reading:
            self._again = True
            self._stale.set()
            return
        self._reading, self._again, self._stale = True, False, threading.Event()
        options, recall, stale = self.options, self._recall, self._stale
        report = self._progress.report
        self._progress.show()

        def progress(step: str, done: int, total: int) -> None:
            if stale.is_set():
                raise CancelledError
            report(step.replace("Importing", "Checking"), done, total)

        def early(shown: Preview) -> None:
            tasks.post(self, lambda: None if stale.is_set() else self._show(shown))

        def work() -> Preview:
            return self._project.preview_import(self._paths, options, progress, recall, early)

        tasks.start(self, work, self._read_ended, self._read_ended)

    def _read_ended(self, result: Preview | Exception) -> None:
        self._reading = False
        self._progress.hide()
        if self._closing:
            self.reject()
        elif self._again:
            self._read()
        elif self._go:
            self._import()
        elif isinstance(result, Preview):
            self._show(result)
        else:
            self._show(replace(self.preview, problem=InputError(describe(result))))

    def _show(self, shown: Preview) -> None:
        if shown.shape and not self._about.text():
            self._recall = False
            recalled = shown.options != replace(self.options, rubric=shown.options.rubric)
            again = "The columns are set as they were last time." * recalled
            self._about.say(
                f"{', '.join(shown.formats)}. Nothing is written until you import. {again}"
            )
            self.options = shown.options
        self.preview, problem = shown, shown.problem
        first = not self.columns.names
        if first:  # A message alone needs no room for a table.
            self._fit(*(_WIDE if shown.columns else (640, 340)))
        if shown.columns:
            self.columns.show_preview(shown, self._project.info)
            self._with_rows = shown
        listed = self.columns.names
        self.columns.setVisible(bool(listed))
        general = [each.question for each in shown.questions if each.column not in listed]
        self.problem.say("\n".join(general) if shown.questions else worded(str(problem or "")))
        if shown.summary:
            self.counts.show_summary(shown.summary, bool(problem))
        self._side.setVisible(bool(listed))
        self.counts.setVisible(bool(shown.summary))
        self.questions.show_preview(shown, self.options)
        self._outdated = False
        self._allow()
        if problem and not first:
            rows = self.columns.rows
            asked = (rows[q.column] for q in shown.questions if q.column in rows)
            part: QWidget = self.problem if self.problem.text() else next(asked, self.problem)
            QTimer.singleShot(30, part, lambda: self._asking.ensureWidgetVisible(part, 0, 20))

    def _show_rows(self) -> None:
        shown = self._with_rows
        self._rows.fill(shown.header[:50], [cells[:50] for cells in shown.rows])
        self._rows_from.setText(f"First rows of {shown.rows_from}")
        self._left.setCurrentIndex(1)

    def _allow(self) -> None:
        """Offer to import once nothing is open."""
        open_ = self._outdated or self.preview.problem or self.questions.is_waiting()
        self.main_button.setEnabled(not open_)

    # Importing

    def _proceed(self) -> None:
        if self.summary:
            self.reject()
            return
        before = self.options
        if typing := self.focusWidget():
            typing.clearFocus()  # What is being typed counts, and is previewed first.
        if self.options != before or self.questions.is_waiting():
            return
        self._importing = self._go = True
        self._form.setEnabled(False)
        self._place.setEnabled(False)
        self.main_button.setEnabled(False)
        if self._reading:
            self._stale.set()
        else:
            self._import()

    def _import(self) -> None:
        self._go = False
        options = replace(self.options, random_sample=self.questions.were_random())
        judge = self.questions.wants_detector()
        report, shape = self._progress.report, self.preview.shape
        self._progress.show()

        def work() -> ImportSummary:
            with self._new.making() if self._new else nullcontext(self._project) as project:
                summary = project.import_files(self._paths, options, report)
            remembered.remember(shape, replace(options, rubric=summary.rubric))
            if judge and summary.entry:
                summary.notes.append(_judged(project, report))
            return summary

        tasks.start(self, work, self._imported, self._failed)

    def _imported(self, summary: ImportSummary) -> None:
        self.summary, self._importing = summary, False
        self._heading.setText("Imported" if summary.entry or summary.sampled else "Nothing to add")
        self._about.say("A wrong import can be withdrawn later." if summary.entry else "")
        self.outcome.setText("\n\n".join(filter(None, map(worded, summary.sentences()))))
        self._pages.removeWidget(self._form)
        self._fit(680, 560)
        self._progress.hide()
        self.cancel_button.hide()
        self._place.hide()
        self.main_button.setText("Done")
        self.main_button.setEnabled(True)
        self.main_button.setFocus()

    def _failed(self, error: Exception) -> None:
        self._importing = False
        self._progress.cancelled.clear()
        self._progress.hide()
        self._form.setEnabled(True)
        self._place.setEnabled(True)
        self.main_button.setEnabled(True)
        if isinstance(error, InputError | CancelledError) and not isinstance(
            error, NotUniformError
        ):
            self._read()  # It shows the problem beside its column.
        if not isinstance(error, CancelledError):
            self.problem.say(worded(describe(error)))

    def reject(self) -> None:
        """Cancel an import that is under way, or else close."""
        if self._importing:
            self._progress.cancelled.set()
        elif self._reading:
            self._closing = True
            self._stale.set()
        else:
            self.done(int(bool(self.summary and (self.summary.entry or self.summary.sampled))))


def _judged(project: Project, progress: Progress) -> str:
    """The import stands by now, whatever becomes of this."""
    try:
        count = project.add_built_in_judge("detector", progress)
    except Exception as error:
        return f"The built-in refusal detector was not added. {describe(error)}"
    return f"Verdicts from the built-in refusal detector: {count:,}."
