"""The wizard's questions about the files as a whole. Each shows only where it applies."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from auditor.access.info import ProjectInfo
from auditor.domain.column_roles import Role
from auditor.domain.rubrics import built_in, of_studies
from auditor.history.actors import MODEL_LABELLED
from auditor.importers.options import ImportOptions
from auditor.importers.preview import Preview
from auditor.ui.importing.columns import Change, with_role
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Choice, Part, Text, column, holder, row
from auditor.ui.widgets.fields import line

ENCODINGS = {
    "Detect": None,
    "Unicode (UTF-8)": "utf-8",
    "Unicode (UTF-16)": "utf-16",
    "Western European": "cp1252",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Baltic": "cp1257",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Thai": "cp874",
    "Vietnamese": "cp1258",
    "Japanese": "cp932",
    "Korean": "cp949",
    "Simplified Chinese": "gb18030",
    "Traditional Chinese": "cp950",
}
_NEW, _STUDIES = "\0new", "\0studies"
"""Entries of the list of rubrics that are no rubric."""


def _field(name: str, *controls: Part) -> QWidget:
    label = Text(name, "strong")
    label.setFixedWidth(theme.px(110))
    return holder(row(label, *controls, None, gap=14))


class Questions(QWidget):
    def __init__(
        self,
        info: ProjectInfo,
        change: Change,
        new_rubric: Callable[[], object],
        decided: Callable[[], object],
    ) -> None:
        """`decided` is called when the user says whether to keep the reviewers' labels."""
        super().__init__()
        self._info, self._change, self._new_rubric = info, change, new_rubric
        self._rubric, self._with_studies = "", False
        self.rubric = Choice("Rubric", self._rubric_picked)
        self.model = line("Model", "As the file says, or else its name")
        self.model.editingFinished.connect(self._answered)
        self.sheet = Choice("Sheet", self._answered)
        self.encoding = Choice("Encoding", self._answered)
        self.encoding.offer(ENCODINGS.items())
        for control in (self.rubric, self.model, self.sheet, self.encoding):
            control.setFixedWidth(theme.px(260))
        self.keep = QRadioButton("Keep them")
        self.fresh = QRadioButton("Leave them out, for my own audit")
        self.random_sample = QCheckBox("They were a random sample")
        why = "Tick this only if each of a model's responses had the same chance of a label."
        self._sample = _field("", column(self.random_sample, Text(why, "small"), gap=0))
        self._undecided = Text("", "warning", wrap=True)
        self.add_changed = QCheckBox("Keep both texts")
        self.correction = QCheckBox("They are a correction, not a new version of the judge")
        self.drop_cohorts = QCheckBox("Leave those prompts unmarked, and keep the rest")
        self.by_row_order = QCheckBox("Their rows are in the same order")
        self.path = Choice("Value inside JSON", self._path_picked)
        self.path.setFixedWidth(theme.px(260))
        for switch in (
            self.keep,
            self.fresh,
            self.add_changed,
            self.correction,
            self.drop_cohorts,
            self.by_row_order,
        ):
            switch.toggled.connect(self._answered)
        for switch in (self.keep, self.fresh):
            switch.toggled.connect(self._show_people)
            switch.toggled.connect(lambda: decided())
        self.detector = QCheckBox("Add the built-in refusal detector")
        self.detector.setChecked(True)
        people = _field("Labels", self.keep, self.fresh)
        self._parts = {
            "sheet": _field("Sheet", self.sheet),
            "row_order": _field("Join the files", self.by_row_order),
            "changed": _field("Changed text", self.add_changed),
            "correction": _field("Changed verdicts", self.correction),
            "cohorts": _field("Safe or harmful", self.drop_cohorts),
            "encoding": _field("Encoding", self.encoding),
            "rubric": _field("Rubric", self.rubric),
            "model": _field("Model", self.model),
            "path": _field("Inside JSON", self.path),
            "judge": _field("No verdicts", self.detector),
            "people": holder(column(self._undecided, people, self._sample, gap=6)),
        }
        self.setLayout(column(*self._parts.values(), gap=10))
        for part in self._parts.values():
            part.hide()

    def show_preview(self, shown: Preview, options: ImportOptions) -> None:
        topics = {question.topic: question for question in shown.questions}
        if "sheet" in topics:
            sheets = ((name, name) for name in topics["sheet"].choices)
            self.sheet.offer([("Choose…", None), *sheets])
        self._rubric = shown.rubric or options.rubric or ""
        self._offer_rubrics()
        rubric, answers = self._info.rubric(self._rubric or None), shown.has("response", "messages")
        self.path.offer([("Add a value as a column…", ""), *((it, it) for it in shown.paths)])
        self.path.choose("")
        wanted = {
            "row_order": shown.joinable or options.by_row_order,
            "path": shown.paths,
            "sheet": self.sheet.count(),
            "changed": "changed" in topics or options.add_changed,
            "correction": options.correction or (shown.summary and shown.summary.new_versions),
            "cohorts": "cohorts" in topics or options.drop_conflicting_cohorts,
            "encoding": "encoding" in topics or shown.guessed_encoding or options.encoding,
            "rubric": shown.columns or (self._rubric and not self._parts["rubric"].isHidden()),
            "model": topics.keys() & {"model", "changed"}
            or options.model
            or (answers and not shown.has("model")),
            "people": shown.has("human", "final") if shown.columns else self._has_people(),
            "judge": answers
            and shown.rubric
            and rubric.about_refusal
            and rubric.is_built_in
            and not shown.has("judge", "score"),
        }
        for name, part in self._parts.items():
            part.setVisible(bool(wanted[name]))
        roles = (column.role for column in shown.columns if column.role)
        if people := {role.name for role in roles if role.kind in ("human", "final")}:
            whose = (
                "labels, all model-labelled" if people == {MODEL_LABELLED} else "reviewers' labels"
            )
            self._undecided.setText(f"There are {whose}. Should they be imported?")
        self._show_people()

    def _show_people(self) -> None:
        self._undecided.setVisible(self.is_waiting())
        self._sample.setVisible(self.keep.isChecked())

    def _has_people(self) -> bool:
        return not self._parts["people"].isHidden()

    def is_waiting(self) -> bool:
        """Whether the user has still to say what becomes of the reviewers' labels."""
        return self._has_people() and not (self.keep.isChecked() or self.fresh.isChecked())

    def _offer_rubrics(self) -> None:
        names = {**self._info.rubrics, **built_in()}
        names |= {n: r for n, r in of_studies().items() if self._with_studies or n == self._rubric}
        self.rubric.offer(
            [
                *[("Choose…", "")] * (not self._rubric),
                *((rubric.title, name) for name, rubric in names.items()),
                ("New rubric…", _NEW),
                *[("The studies' rubrics…", _STUDIES)] * (not self._with_studies),
            ]
        )
        self.rubric.choose(self._rubric)

    def were_random(self) -> bool:
        return self._has_people() and self.keep.isChecked() and self.random_sample.isChecked()

    def wants_detector(self) -> bool:
        return not self._parts["judge"].isHidden() and self.detector.isChecked()

    def _rubric_picked(self) -> None:
        name = str(self.rubric.value())
        if name == _NEW:
            self.rubric.choose(self._rubric)
            self._new_rubric()
        elif name == _STUDIES:
            self._with_studies = True
            self._offer_rubrics()
            self.rubric.showPopup()
        elif name:
            self.choose_rubric(name)

    def choose_rubric(self, name: str) -> None:
        """What values meant under another rubric is forgotten."""
        same = name == self._rubric
        self._change(lambda old: replace(old, rubric=name, values=old.values if same else {}))

    def _path_picked(self) -> None:
        if path := str(self.path.value()):
            self._change(lambda options: with_role(options, path, Role("other", path)))

    def _answered(self) -> None:
        sheet, encoding = self.sheet.value(), self.encoding.value()
        self._change(
            lambda options: replace(
                options,
                model=self.model.text().strip() or None,
                sheet=str(sheet) if sheet else None,
                encoding=str(encoding) if encoding else None,
                by_row_order=self.by_row_order.isChecked(),
                fresh=self.fresh.isChecked(),
                add_changed=self.add_changed.isChecked(),
                correction=self.correction.isChecked(),
                drop_conflicting_cohorts=self.drop_cohorts.isChecked(),
            )
        )
