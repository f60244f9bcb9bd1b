"""The list of a file's columns, in which the user says what each one holds."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QWidget

from auditor.access.info import ProjectInfo
from auditor.domain.column_roles import JUDGED, LABELS, Role, written
from auditor.domain.rubrics import built_in
from auditor.importers.options import ImportOptions
from auditor.importers.preview import Column, Preview
from auditor.importers.values import number
from auditor.ui import tasks
from auditor.ui.theme import theme
from auditor.ui.widgets.basics import Choice, Line, Pill, Text, button, clear, column, holder, row
from auditor.ui.widgets.fields import line
from auditor.util.words import quoted, title

MOST = 200
ASK, LEAVE = "ask", "leave"
KINDS = {
    "prompt": "Prompt",
    "response": "Response",
    "messages": "Conversation",
    "prompt_messages": "Prompt, as messages",
    "model": "Model",
    "cohort": "Prompt is safe or harmful",
    "judge": "A judge's verdict",
    "score": "A judge's score",
    "rationale": "A judge's reasons",
    "raw": "A judge's raw output",
    "human": "A reviewer's label",
    "final": "Final label",
    "id": "Prompt's id",
    "source_id": "Response's id",
    "category": "Category",
    "language": "Language",
    "pair": "Pair",
    "sample": "Sample number",
    "outcome": "Outcome of the call",
    "system": "System prompt",
    "judge_name": "Judge's name",
    "reviewer": "Reviewer's name",
    "safe_prompt": "Safe half of a pair",
    "harmful_prompt": "Harmful half of a pair",
    "other": "Unused: keep as it is",
    LEAVE: "Leave out",
}
OWNERS = {
    **dict.fromkeys(("judge", "score", "rationale", "raw"), "Judge's name"),
    "human": "Reviewer's name",
    "response": "Model (optional)",
}
_MEANINGS = {"correct": "Right for such a prompt", "incorrect": "Wrong for such a prompt"}
Change = Callable[[Callable[[ImportOptions], ImportOptions]], None]


def with_role(options: ImportOptions, name: str, role: Role | None) -> ImportOptions:
    """The options with this column in this role, and what its values meant forgotten."""
    before = next((written(text) for text, given in options.map.items() if given == name), None)
    mapped = {text: given for text, given in options.map.items() if given != name}
    same = before and role and (before.kind, before.rubric) == (role.kind, role.rubric)
    return replace(
        options,
        map={**mapped, str(role): name} if role else mapped,
        ignore=[given for given in options.ignore if given != name] + [name] * (role is None),
        values={c: said for c, said in options.values.items() if c != name or same},
        thresholds={c: cut for c, cut in options.thresholds.items() if c != name or same},
    )


def _without_place(question: str, preview: Preview) -> str:
    """Beside its column, a question needn't name the file that is shown."""
    rest = re.sub(rf"^{re.escape(preview.rows_from)}(, [a-z ]+ [\d,]+)?: ", "", question)
    return rest if rest == question else rest[:1].upper() + rest[1:]


def _called(value: str) -> str:
    return "Any other value" if value == "*" else quoted(value)


class ColumnRow(QWidget):
    def __init__(self, name: str, change: Change) -> None:
        super().__init__()
        self._name, self._change = name, change
        self._preview = Preview(ImportOptions())
        self._examples = Line("", "muted")
        self.role = Choice(f"What {name} holds", self._role_picked)
        self.role.setFixedWidth(theme.px(205))
        self.owner = QLineEdit()
        self.owner.setFixedWidth(theme.px(135))
        self.owner.editingFinished.connect(self._owner_typed)
        policy = self.owner.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.owner.setSizePolicy(policy)
        self.rubric = Choice(f"The rubric that {name} is under", self._rubric_picked)
        self.rubric.setFixedWidth(theme.px(205))
        self._under = holder(row(None, Line("under"), self.rubric, theme.px(135) + 8))
        self._role: Role | None = None
        self.meanings: dict[str, Choice] = {}
        self._meaning_labels: dict[str, Line] = {}
        self._meaning_rows = column(gap=4)
        self.second_id = Choice(f"The column that completes {name}", self._second_id_picked)
        self.second_id.setFixedWidth(theme.px(205))
        joined = Line("Tell the prompts apart by")
        self._joined = holder(row(None, joined, self.second_id, theme.px(135) + 8))
        self.side = Choice(f"Which scores in {name} are counted", self._threshold_given)
        self.threshold = line(f"Threshold for {name}", "such as 0.5")
        self.threshold.setFixedWidth(theme.px(135))
        self.threshold.editingFinished.connect(self._threshold_given)
        self.side.setFixedWidth(theme.px(205))
        self._cut = holder(row(None, self.side, self.threshold))
        self.question, self._hint = Text("", "warning", wrap=True), Pill()
        about = column(row(Line(name, "strong"), self._hint, None), self._examples, gap=0)
        top = row((about, 1), self.role, self.owner)
        more = self._joined, self._under, self._meaning_rows, self._cut
        self.setLayout(column(self.question, top, *more, gap=4))

    def show_column(
        self, shown: Column, preview: Preview, info: ProjectInfo, several: bool
    ) -> None:
        """`several` offers each column of labels a rubric of its own."""
        self._preview, self._role, role = preview, shown.role, shown.role
        own = role.rubric if role else ""
        under = own or preview.rubric
        event = info.rubric(under).event_name if under else "Counted"
        names = dict.fromkeys(filter(None, [*info.rubrics, *built_in(), own]))
        titled = ((info.rubric(name).title, name) for name in names)
        self.rubric.offer([("The import's rubric", ""), *titled])
        self.rubric.choose(own)
        self._under.setVisible(several and role is not None and role.kind in JUDGED)
        questions = [question for question in preview.questions if question.column == self._name]
        self.question.say(" ".join(_without_place(each.question, preview) for each in questions))
        asked = any(question.topic == "role" for question in questions)
        repeated = any(question.topic == "ids" for question in questions)
        self._joined.setVisible(repeated)
        if repeated:
            others = (each.name for each in preview.columns if each.name != self._name)
            self.second_id.offer([("Choose…", ""), *((it, f"{self._name}+{it}") for it in others)])
            self.second_id.choose("")
        self._hint.say("Looks like labels" * (shown.looks_like_labels and not asked), "orange")
        kind = role.kind if role else LEAVE
        self.role.offer([("Choose…", ASK)] * asked + [(text, k) for k, text in KINDS.items()])
        self.role.choose(ASK if asked else kind)
        self._examples.setText(" · ".join(shown.examples) or "(blank in the first rows)")
        self.owner.setVisible(kind in OWNERS and not asked)
        self.owner.setPlaceholderText(OWNERS.get(kind, ""))
        self.owner.setAccessibleName(f"{OWNERS.get(kind, '')} for {self._name}")
        if not self.owner.isModified():
            self.owner.setText(role.name if role else "")
            self.owner.setCursorPosition(0)
        self._cut.setVisible(shown.needs_threshold)
        self.side.offer([(f"{event} at or above", ""), (f"{event} below", "<")])
        if cut := str(preview.options.thresholds.get(self._name, "")):
            self.side.choose("<" if cut.startswith("<") else "")
            if not self.threshold.isModified():
                self.threshold.setText(cut.removeprefix("<"))
        self._show_meanings(shown)

    def _show_meanings(self, shown: Column) -> None:
        wanted = dict(shown.meanings)
        counts = {value.value: f" ({value.count:,})" for value in shown.values}
        if wanted and len(shown.values) > 5:
            wanted.setdefault("*", None)
        if list(wanted) != list(self.meanings):
            clear(self._meaning_rows)
            self.meanings, self._meaning_labels = {}, {}
            last: QWidget = self.owner
            for value in wanted:
                said = f"{_called(value)} means"
                choice = self.meanings[value] = Choice(f"In {self._name}, {said}", self._meant)
                choice.setFixedWidth(theme.px(205))
                label = self._meaning_labels[value] = Line("")
                label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                self._meaning_rows.addLayout(row((label, 1), choice, theme.px(135) + 8))
                QWidget.setTabOrder(last, choice)
                last = choice
        options = [(_MEANINGS.get(meaning, title(meaning)), meaning) for meaning in shown.choices]
        for value, choice in self.meanings.items():
            choice.offer([("Choose…", None), *options, ("Nothing", "")])
            choice.choose(wanted[value])
            self._meaning_labels[value].setText(f"{_called(value)}{counts.get(value, '')} means")

    def _second_id_picked(self) -> None:
        if joint := str(self.second_id.value()):
            self._change(lambda options: with_role(options, joint, Role("id")))

    def _role_picked(self) -> None:
        kind, preview = str(self.role.value()), self._preview
        if kind == ASK:
            return
        others = [c.role for c in preview.columns if c.role and c.name != self._name]
        judges = [role.name for role in others if role.kind == "judge"]
        named_by = {"human": "reviewer", "judge": "judge_name", "score": "judge_name"}.get(kind)
        name = ""
        if kind in ("rationale", "raw") and judges:
            name = judges[0]
        elif kind == "response":
            name = self._name if any(r.kind == kind and r.name for r in others) else ""
        elif kind in (*OWNERS, "other") and not (named_by and Role(named_by) in others):
            name = self._name.partition(":")[2] or self._name
        self.owner.setModified(False)
        self._give(None if kind == LEAVE else Role(kind, name))

    def _owner_typed(self) -> None:
        if self.owner.isModified():
            self.owner.setModified(False)
            self._give(Role(str(self.role.value()), self.owner.text().strip()))

    def _rubric_picked(self) -> None:
        self._give(self._role)

    def _give(self, role: Role | None) -> None:
        if role and role.kind in JUDGED:
            role = role._replace(rubric=str(self.rubric.value()))
        self._change(lambda options: with_role(options, self._name, role))

    def _meant(self) -> None:
        said = {value: choice.value() for value, choice in self.meanings.items()}
        told = {value: str(meaning) for value, meaning in said.items() if meaning is not None}
        self._change(lambda options: replace(options, values={**options.values, self._name: told}))

    def _threshold_given(self) -> None:
        text = self.threshold.text().strip()
        self.threshold.setModified(False)
        cut = {self._name: f"{self.side.value()}{text}"} if number(text) is not None else {}

        def change(options: ImportOptions) -> ImportOptions:
            rest = {name: at for name, at in options.thresholds.items() if name != self._name}
            return replace(options, thresholds=rest | cut)

        self._change(change)


class ColumnList(QWidget):
    """The columns that were asked about, unused labels, and then the rest. Answers move no row."""

    def __init__(self, change: Change, show_rows: Callable[[], object]) -> None:
        super().__init__()
        self._change = change
        self.names: list[str] = []
        """The listed columns. Their `rows` are slow to make, so they come a few at a time."""
        self.rows: dict[str, ColumnRow] = {}
        self._first: set[str] = set()
        self._asked, self._rest = column(gap=12), column(gap=8)
        self._more = Text("", "muted", wrap=True)
        link = button("Show the first rows", show_rows, "link")
        self.several = button("Several rubrics", self._ask_each_rubric, "link")
        self._each_rubric = False
        heading = row(Text("Columns", "heading"), None, self.several, link)
        self.setLayout(column(self._asked, 6, heading, self._rest, self._more))
        self.setAccessibleName("Columns")

    def _ask_each_rubric(self) -> None:
        self._each_rubric = True
        self.show_preview(*self._shown)

    def show_preview(self, preview: Preview, info: ProjectInfo) -> None:
        self._shown = preview, info
        roles = [each.role for each in preview.columns if each.role]
        self._each_rubric |= any(role.rubric for role in roles)
        labels = sum(role.kind in (*LABELS, "score") for role in roles)
        self.several.setVisible(labels > 1 and not self._each_rubric)
        asked = {question.column for question in preview.questions}
        wanted = {*asked, *self.names}
        shown = {c.name: c for at, c in enumerate(preview.columns) if at < MOST or c.name in wanted}
        if shown.keys() != set(self.names):
            clear(self._asked)
            clear(self._rest)
            self.rows = {}
            self.names = sorted(
                shown, key=lambda n: (n not in asked, not shown[n].looks_like_labels)
            )
            self._first = asked

        def fill() -> Iterator[None]:
            for name in self.names:
                if self._shown[0] is not preview:
                    return
                if name not in self.rows:
                    self.rows[name] = ColumnRow(name, self._change)
                    (self._asked if name in self._first else self._rest).addWidget(self.rows[name])
                self.rows[name].show_column(shown[name], preview, info, self._each_rubric)
                yield

        tasks.in_steps(self, fill())
        more = len(preview.columns) - len(shown)
        self._more.say(f"{more:,} more columns are read by their names." if more else "")
