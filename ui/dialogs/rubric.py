"""Writing a rubric of one's own, and editing a guideline."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli_w
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from auditor.access.info import ProjectInfo
from auditor.domain.rubrics import Label, Rubric, built_in
from auditor.errors import InputError
from auditor.ui.dialogs.hard_cases import Fields, HardCases
from auditor.ui.problems import guarded
from auditor.ui.session import Session, beside
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Choice, Text, button, clear, column, row, scrolling
from auditor.ui.widgets.dialog import Dialog, choose_destination, choose_files, form
from auditor.ui.widgets.fields import editor, line
from auditor.util.atomic_files import replacing
from auditor.util.words import pluralize

_TOML = "Rubrics (*.toml)"


def _field(name: str, text: str, width: int = 0) -> QLineEdit:
    field = line(name, name, text)
    field.setCursorPosition(0)
    if width:
        field.setFixedWidth(theme.px(width))
    return field


class _LabelRow(QWidget):
    def __init__(self, label: Label, event: bool) -> None:
        super().__init__()
        self.key, self.name = _field("Key", label.key, 54), _field("Label", label.name, 150)
        self.definition = editor("What it means", "What it means", label.definition)
        self.definition.setFixedHeight(theme.px(76))
        self.is_event = QCheckBox("Count it")
        self.is_event.setChecked(event)
        self.is_event.setMinimumHeight(theme.px(30))
        self.setLayout(parts := row(self.key, self.name, (self.definition, 1), self.is_event))
        for part in (self.key, self.name, self.is_event):
            parts.setAlignment(part, Qt.AlignmentFlag.AlignTop)


class RubricEditor(Dialog):
    """A label that is in use keeps its name. A row whose label is left empty is dropped."""

    def __init__(
        self,
        parent: QWidget,
        info: ProjectInfo,
        rubric: Rubric | None,
        keep: Callable[[Rubric], object],
    ) -> None:
        name, question = _field("Such as: tone", ""), _field("What reviewers are asked", "")
        subject, ordered = Choice("About"), QCheckBox("The labels are in order, as on a scale")
        subject.offer([("A response", "response"), ("A prompt", "prompt")])
        refusal = QCheckBox("What is counted is a refusal: report balanced accuracy")
        examples, labels = QCheckBox(), column(gap=6)
        listed, add = scrolling(column(labels, None)), button("Add a label", role="link")
        listed.setMinimumHeight(min(theme.px(244), 260))
        super().__init__(
            parent,
            "Edit the rubric" if rubric else "New rubric",
            form(("Name", name), ("Question", question), ("About", subject)),
            row(Text("Labels", "heading"), None, add, button("Hard cases…", self._edit_cases)),
            Text("The results say how often the ticked labels are given.", "muted"),
            (listed, 1),
            row(ordered, 18, refusal, None),
            examples,
            action="Save",
            save=self._keep,
            width=820,
        )
        self._info, self._save_rubric, self._old, self._loaded = info, keep, rubric, rubric
        self.name, self.question, self._subject, self.ordered = name, question, subject, ordered
        self._examples, self._labels, self._add = examples, labels, add
        self.about_refusal = refusal
        self.labels: list[_LabelRow] = []
        self._hard_cases: list[Fields] = []
        name.setAccessibleName("Name")
        question.setAccessibleName("Question")
        add.clicked.connect(lambda: self.add_label().name.setFocus())
        self.buttons.insertWidget(0, button("Load from a file…", self._load))
        self.buttons.insertWidget(1, button("Save to a file…", self._save_file))
        self.show_rubric(rubric)

    def add_label(self, label: Label | None = None, event: bool = False) -> _LabelRow:
        self.labels.append(_LabelRow(label or Label("", "", ""), event))
        self._labels.addWidget(self.labels[-1])
        return self.labels[-1]

    def show_rubric(self, rubric: Rubric | None) -> None:
        old, self._loaded, self.labels = self._old, rubric, []
        fixed = bool(old and old.is_built_in)
        self._hard_cases = rubric.to_dict().get("hard_case", []) if rubric else []
        clear(self._labels)
        for label in rubric.labels if rubric else (None, None):
            label_row = self.add_label(label, bool(rubric and label and label.name in rubric.event))
            label_row.name.setEnabled(not (old and label and label.name in old.names))
            label_row.is_event.setEnabled(not fixed)
        if rubric:
            self.name.setText((old or rubric).name)
            self.question.setText(rubric.question)
            self._subject.choose(rubric.subject)
            self.ordered.setChecked(rubric.ordered)
            self.about_refusal.setChecked(rubric.about_refusal)
        examples = len(rubric.examples) if rubric else 0
        self._examples.setText(f"Keep the guideline's {pluralize(examples, 'example')}")
        self._examples.setChecked(True)
        self._examples.setVisible(bool(examples))
        self._add.setHidden(fixed)
        for control, usable in (
            (self.name, not old),
            (self._subject, not old),
            (self.ordered, not fixed),
            (self.about_refusal, not fixed),
        ):
            control.setEnabled(usable)

    def _edit_cases(self) -> None:
        def keep(cases: list[Fields]) -> None:
            self._hard_cases = cases

        if names := [name for each in self.labels if (name := each.name.text().strip())]:
            HardCases(self, self._hard_cases, names, keep).open()
        else:
            self.error.say("Name the labels first: each hard case gets one of them.")

    def _rubric(self) -> Rubric:
        rows = [each for each in self.labels if each.name.text().strip()]
        data: dict[str, Any] = self._loaded.to_dict() if self._loaded else {}
        event = [each.name.text() for each in rows if each.is_event.isChecked()]
        if event != data.get("event"):
            data.pop("event_name", None)
        if not self._examples.isChecked():
            data.pop("example", None)
        labels = [
            {"name": r.name.text(), "definition": r.definition.toPlainText(), "key": r.key.text()}
            for r in rows
        ]
        data |= {"name": self.name.text(), "question": self.question.text(), "label": labels}
        data |= {"subject": self._subject.value(), "ordered": self.ordered.isChecked()}
        data["hard_case"], refusal = self._hard_cases, self.about_refusal.isChecked()
        return Rubric.from_dict(data | {"event": event, "about_refusal": refusal})

    def _keep(self) -> None:
        rubric = self._rubric()
        if not self._old and rubric.name in {**built_in(), **self._info.rubrics}:
            raise InputError(f"There is already a rubric called {rubric.name}. Use another name.")
        self._save_rubric(rubric)

    def _load(self) -> None:
        def load(paths: list[Path]) -> None:
            with guarded(self):
                self.show_rubric(Rubric.read(paths[0]))

        choose_files(self, "Load a rubric", _TOML, load)

    def _save_file(self) -> None:
        def save(path: Path) -> None:
            with guarded(self), replacing(path) as aside:
                aside.write_text(tomli_w.dumps(self._rubric().to_dict()), "utf-8")

        choose_destination(self, "Save the rubric", beside(self._info, "rubric.toml"), _TOML, save)


def edit_rubric(parent: QWidget, session: Session) -> None:
    _edit(parent, session, session.rubric)


def new_rubric(parent: QWidget, session: Session) -> None:
    _edit(parent, session, None)


def _edit(parent: QWidget, session: Session, old: Rubric | None) -> None:
    def keep(rubric: Rubric) -> None:
        session.project.add_rubric(rubric, session.reviewer.id)
        session.choose_rubric(rubric.name)

    RubricEditor(parent, session.info, old, keep).open()
