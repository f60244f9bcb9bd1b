"""The wizard's questions about the files as a whole. Each shows only where it applies."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QRadioButton, QWidget

from auditor.access.info import ProjectInfo
from auditor.domain.rubrics import Rubric, built_in, of_studies
from auditor.importers.options import ImportOptions
from auditor.importers.preview import Preview
from auditor.importers.table import QuestionError
from auditor.ui.importing.columns import Change
from auditor.ui.widgets.basics import Choice, Text, column, holder
from auditor.ui.widgets.fields import line
from auditor.util.words import title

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


def _field(name: str, control: QWidget) -> QWidget:
    return holder(column(Text(name, "strong"), control, gap=4))


class Questions(QWidget):
    def __init__(self, info: ProjectInfo, change: Change) -> None:
        super().__init__()
        self._change = change
        self.rubric = Choice("Rubric", self._rubric_picked)
        rubrics = {**info.rubrics, **built_in(), **of_studies()}
        self.rubric.offer((title(name), name) for name in rubrics)
        self.model = line("Model", "As the file says, or else its name")
        self.model.editingFinished.connect(self._answered)
        self.sheet = Choice("Sheet", self._answered)
        self.encoding = Choice("Encoding", self._answered)
        self.encoding.offer(ENCODINGS.items())
        keep = QRadioButton("Keep them")
        keep.setChecked(True)
        self.fresh = QRadioButton("Leave them out, for my own audit")
        self.fresh.toggled.connect(self._answered)
        self.random_sample = QCheckBox("They were a random sample")
        why = "Tick this only if each of a model's responses had the same chance of a label."
        self._sample = holder(column(self.random_sample, Text(why, "muted", True), gap=0))
        self.add_changed = QCheckBox("Keep both texts")
        self.add_changed.toggled.connect(self._answered)
        self.detector = QCheckBox("Add the built-in refusal detector")
        self.detector.setChecked(True)
        self._parts = {
            "sheet": _field("Sheet", self.sheet),
            "changed": self.add_changed,
            "encoding": _field("Encoding", self.encoding),
            "rubric": _field("Rubric", self.rubric),
            "model": _field("Model", self.model),
            "people": _field("Human labels", holder(column(keep, self.fresh, self._sample, gap=4))),
            "judge": _field("No judge's verdicts came with these", self.detector),
        }
        self.setLayout(column(*self._parts.values(), gap=14))
        for part in self._parts.values():
            part.hide()

    def show_preview(self, shown: Preview, options: ImportOptions, rubric: Rubric) -> None:
        problem, topic = shown.problem, ""
        if isinstance(problem, QuestionError) and (topic := problem.topic) == "sheet":
            self.sheet.offer([("Choose…", None), *((name, name) for name in problem.choices)])
        self.rubric.choose(rubric.name)
        answers = shown.has("response", "messages")
        wanted = {
            "sheet": self.sheet.count(),
            "changed": topic == "changed" or options.add_changed,
            "encoding": topic == "encoding" or shown.guessed_encoding or options.encoding,
            "rubric": shown.columns,
            "model": topic in ("model", "changed")
            or options.model
            or (answers and not shown.has("model")),
            "people": shown.has("human", "final"),
            "judge": answers
            and rubric.about_refusal
            and rubric.is_built_in
            and not shown.has("judge", "score"),
        }
        for name, part in self._parts.items():
            part.setVisible(bool(wanted[name]))
        self._sample.setEnabled(not options.fresh)

    def were_random(self) -> bool:
        imported = not self._parts["people"].isHidden() and not self.fresh.isChecked()
        return imported and self.random_sample.isChecked()

    def wants_detector(self) -> bool:
        return not self._parts["judge"].isHidden() and self.detector.isChecked()

    def _rubric_picked(self) -> None:
        name = str(self.rubric.value())
        self._change(
            lambda old: old if name == old.rubric else replace(old, rubric=name, values={})
        )

    def _answered(self) -> None:
        sheet, encoding = self.sheet.value(), self.encoding.value()
        self._change(
            lambda options: replace(
                options,
                model=self.model.text().strip() or None,
                sheet=str(sheet) if sheet else None,
                encoding=str(encoding) if encoding else None,
                fresh=self.fresh.isChecked(),
                add_changed=self.add_changed.isChecked(),
            )
        )
