"""The project's policy: its rules, where each stands, and what to review next."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QSizePolicy

from auditor.browse.snippets import snippets
from auditor.charts.release import MARKS
from auditor.domain.categories import category_title
from auditor.domain.policy import Policy, Rule
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.release.decision import EVIDENCE, WORDS, Decision, describe
from auditor.release.flips import Flip
from auditor.release.gate import stored_decision
from auditor.release.policy import StoredPolicy, stored
from auditor.release.regressions import HEADERS, LISTED, Regressions, regressions
from auditor.report import gate_files
from auditor.results.series import releases
from auditor.stats.estimation.sequential import FAIL, PASS, UNDECIDED
from auditor.ui.problems import guarded
from auditor.ui.progress import run_long
from auditor.ui.release.page import Page, Work
from auditor.ui.release.rule import RuleDialog
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Card, Choice, Empty, Pill, Text, button, column, holder, row
from auditor.ui.widgets.dialog import Dialog, choose_destination, choose_files, confirm, form
from auditor.ui.widgets.table import Table
from auditor.util.words import title

_TONES = {PASS: "good", FAIL: "bad", UNDECIDED: "orange"}
_POLICIES = "Policies (*.toml)"


def _lines(snapshot: Snapshot, changed: Regressions) -> list[list[str]]:
    """The rows of the changed prompts, each with the start of its text."""
    rows = snapshot.ids.searchsorted([flip.a.subject for flip in changed.listed()])
    return [
        [change, id_, text, category_title(category), title(old), title(new), source]
        for (change, id_, category, old, new, source), text in zip(
            changed.rows(), snippets(snapshot, "prompt", rows), strict=True
        )
    ]


class _Rules(Table):
    """Asks for the height of its first few rules. A long rule keeps its end, which is the limit."""

    def __init__(self) -> None:
        super().__init__("Rules", stretch=1)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)

    def sizeHint(self) -> QSize:
        rows = min(self.rowCount(), 4) * self.verticalHeader().defaultSectionSize()
        return QSize(200, self.horizontalHeader().sizeHint().height() + rows + 2)


class GatePage(Page):
    opened = Signal(str, object)
    """A changed prompt is to be read: the rubric's name, and its `Flip`."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.decision: Decision | None = None
        self._regressions: list[Regressions] = []
        self._snapshot: Snapshot | None = None
        self.model = Choice("The model that is up for release", self._change_model, chip=True)
        self.status, self.sentence = Pill(strong=True), Text("", "title", wrap=True)
        self.aim = QCheckBox("Aim the queue at the undecided rules")
        self.aim.clicked.connect(self._aim)
        self._review = button("Review now", self._go_review, "primary")
        self._next = holder(row(self.aim, None, self._review))
        self.rules = _Rules()
        self.rules.activated.connect(self._edit)
        self.rules.itemSelectionChanged.connect(self._selected)
        self.note, self._small = Text("", "muted", wrap=True), Text("", "small", wrap=True)
        self._one = button("Edit…", self._edit), button("Remove", self._remove)
        self._export = button("Export the decision…", self._export_decision, "link")
        top = row(self.model, None, button("Load a policy…", self._load, "link"))
        top.addWidget(button("Save the policy…", self._save, "link"))
        top.addWidget(self._export)
        verdict = Card(row(self.status, (self.sentence, 1), gap=12), self._next)
        edits = row(button("Add a rule…", self._add), *self._one, None)
        rules = Card((self.rules, 1), self.note, edits)
        self.changed, self.changes = (
            Text("", "strong", wrap=True),
            Table("Changed prompts", stretch=2),
        )
        self.changes.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.changes.setMinimumHeight(self.changes.minimumSizeHint().height())
        self._listed: list[tuple[str, Flip]] = []
        for signal in (self.changes.clicked, self.changes.activated):
            signal.connect(lambda index: self.opened.emit(*self._listed[index.row()]))
        self._changes = Card(self.changed, (self.changes, 1))
        self._body = holder(column(top, verdict, rules, (self._changes, 1), self._small, gap=10))
        self._starts = button("Add a rule…", self._add, "primary"), button("Load…", self._load)
        self.empty = Empty("Checking the policy…", "", *self._starts)
        self.setLayout(column((self._body, 1), (self.empty, 1)))
        for widget in (self._body, *self._starts):
            widget.hide()

    def work(self) -> Work:
        person = self.session.reviewer.id

        def run(snapshot: Snapshot) -> Callable[[], None]:
            outcome = stored_decision(snapshot)
            changed = (
                regressions(snapshot, outcome, person) if isinstance(outcome, Decision) else []
            )
            lines = [line for it in changed for line in _lines(snapshot, it)]
            return partial(self._show, snapshot, outcome, changed, lines)

        return run

    def _show(
        self,
        snapshot: Snapshot,
        outcome: Decision | str | None,
        changed: list[Regressions],
        lines: list[list[str]],
    ) -> None:
        self._regressions = changed
        self._changes.setVisible(bool(changed))
        cut = any(max(len(it.worse), len(it.better)) > LISTED for it in changed)
        more = [f"The first {LISTED} of each are listed; Compare models has all."] * cut
        more += ["Click one to read both responses."] * bool(lines)
        self.changed.setText(" ".join([*(f"{it.sentence}." for it in changed), *more]))
        self._listed = [(it.rubric, flip) for it in changed for flip in it.listed()]
        self.changes.fill([HEADERS[0], "ID", *HEADERS[1:]], lines)
        decision = outcome if isinstance(outcome, Decision) else None
        self._snapshot, self.decision, current = snapshot, decision, stored(snapshot)
        self._body.setVisible(current is not None)
        self.empty.setVisible(current is None)
        for start in self._starts:
            start.setVisible(bool(snapshot.models))
        self.empty.say(
            "No policy yet",
            "A policy lists the limits that a model has to keep, such as a balanced accuracy of "
            "at least 85%. The gate passes or fails it once people's labels settle each rule."
            if snapshot.models
            else "Import a model's responses from the File menu, then set its limits here.",
        )
        if current is None:
            return
        names = dict.fromkeys([*snapshot.models.values(), current.model])
        self.model.offer((f"Up for release: {name}", name) for name in names)
        self.model.choose(current.model)
        self.aim.setChecked(snapshot.settings.aim_gate)
        self._export.setVisible(decision is not None)
        self._next.setVisible(bool(decision and decision.more_reviews))
        self._small.setText(" ".join(decision.notes) if decision else EVIDENCE)
        if decision:
            self.status.say(WORDS[decision.status], _TONES[decision.status])
            self.sentence.setText(decision.sentence)
            rows = [
                [
                    f"{MARKS[checked.status]} {WORDS[checked.status]}",
                    checked.text,
                    checked.found,
                    f"{checked.labelled + checked.reused:,} of {checked.responses:,}",
                    f"{checked.missing:,}",
                    checked.to_go,
                ]
                for checked in decision.rules
            ]
        else:
            self.status.say("Can't be checked", "bad")
            self.sentence.setText(str(outcome))
            rows = [
                ["", describe(rule, snapshot.rubric), *[""] * 4] for rule in current.policy.rules
            ]
        at = self.rules.currentRow()
        self.rules.fill(
            ["Result", "Rule", "Found", "With a label", "Missing", "Reviews to go"], rows
        )
        self.rules.setColumnHidden(5, not any(cells[5] for cells in rows))
        self.rules.selectRow(min(max(at, 0), len(rows) - 1))
        self._selected()

    def _selected(self) -> None:
        at, checked = self.rules.currentRow(), self.decision.rules if self.decision else []
        rule = checked[at] if 0 <= at < len(checked) else None
        self.note.say(
            f"Rule: {rule.text}. From {rule.counts.words}. {rule.needs}".strip() if rule else ""
        )

    @property
    def _rules(self) -> list[Rule]:
        current = self.session.project.release.policy
        return list(current.policy.rules) if current else []

    def _save_rules(self, rules: Sequence[Rule]) -> None:
        assert self._snapshot
        session, current = self.session, self.session.project.release.policy
        policy, rubric = (
            Policy(tuple(rules)),
            current.rubric if current else self._snapshot.rubric.name,
        )

        def save(model: str) -> None:
            if rules:
                session.project.release.store_policy(
                    StoredPolicy(model, policy, rubric), session.reviewer.id
                )
            else:
                session.project.release.clear_policy(session.reviewer.id)

        self._with_model(policy, save)

    def _with_model(self, policy: Policy, then: Callable[[str], None]) -> None:
        """Go on with the model that is up for release. If there is none yet, ask which it is."""
        assert self._snapshot
        if current := self.session.project.release.policy:
            then(current.model)
            return
        baselines = {rule.baseline for rule in policy.rules}
        names = [name for name in self._snapshot.models.values() if name not in baselines]
        if not names:
            raise InputError(
                "Every model is a baseline here. Import the one that is to be checked."
            )
        choice = Choice("Model")
        choice.offer([*[("Choose…", None)] * (len(names) > 1), *((each, each) for each in names)])
        if series := releases(self._snapshot):
            choice.choose(series[-1])

        def save() -> None:
            if choice.value() is None:
                raise InputError("Choose the model that these rules are for.")
            then(str(choice.value()))

        about = Text(
            "The rules are checked on it here, in reports and in “auditor gate”.", wrap=True
        )
        title = "Which model is up for release?"
        Dialog(self, title, about, form(("Model", choice)), action="Save", save=save).open()

    def _change_model(self) -> None:
        session, model, current = (
            self.session,
            str(self.model.value()),
            self.session.project.release.policy,
        )
        if current is None or model == current.model:
            return
        self.model.choose(current.model)  # It changes once the choice is stored.

        def work(_: object) -> None:
            try:
                session.project.release.set_policy(model, None, author=session.reviewer.id)
            except InputError as error:
                raise InputError(f"{current.model} stays up for release. {error}") from None

        confirm(
            self,
            f"Put {model} up for release?",
            f"It takes the place of {current.model} for everyone: here, in reports and in "
            "“auditor gate”.",
            "Change the model",
            lambda: run_long(self, "Checking the policy", work),
        )

    def _ask(self, rule: Rule | None, then: Callable[[Rule], None]) -> None:
        assert self._snapshot
        current = self.session.project.release.policy
        model, rubric = (
            (current.model, current.rubric) if current else (None, self._snapshot.rubric.name)
        )
        RuleDialog(self, self.session.info, self._snapshot, model, rubric, rule, then).open()

    def _add(self) -> None:
        self._ask(None, lambda rule: self._save_rules([*self._rules, rule]))

    def _edit(self) -> None:
        rules, at = self._rules, self.rules.currentRow()
        if 0 <= at < len(rules):
            self._ask(
                rules[at], lambda rule: self._save_rules([*rules[:at], rule, *rules[at + 1 :]])
            )

    def _remove(self) -> None:
        rules, at = self._rules, self.rules.currentRow()
        if 0 <= at < len(rules) and self._snapshot:
            text, rest = describe(rules[at], self._snapshot.rubric), rules[:at] + rules[at + 1 :]
            confirm(self, "Remove this rule?", text, "Remove", lambda: self._save_rules(rest))

    def _aim(self) -> None:
        with guarded(self):
            self.session.project.release.aim(self.aim.isChecked(), self.session.reviewer.id)

    def _go_review(self) -> None:
        """The forecast beside the button is for a queue that aims at the rules."""
        if not self.aim.isChecked():
            self.aim.click()
        if self.decision:
            self.session.go.emit("Review", self.decision.rubric)

    def _load(self) -> None:
        session, snapshot = self.session, self._snapshot
        assert snapshot

        def take(path: Path) -> None:
            def check(model: str) -> None:
                def work(_: object) -> None:
                    release = session.project.release
                    release.set_policy(model, policy, snapshot.rubric.name, session.reviewer.id)

                run_long(self, "Checking the policy", work)

            with guarded(self):
                policy = Policy.read(path)
                self._with_model(policy, check)

        def chosen(paths: list[Path]) -> None:
            if self._rules:
                message = f"The rules of {paths[0].name} take the place of the project's."
                confirm(self, "Replace the policy?", message, "Replace", lambda: take(paths[0]))
            else:
                take(paths[0])

        choose_files(self, "Load a policy", f"{_POLICIES};;All files (*)", chosen)

    def _write(self, title: str, name: str, kinds: str, write: Callable[[Path], None]) -> None:
        def chosen(path: Path) -> None:
            with guarded(self):
                write(path)

        choose_destination(self, title, self.session.beside(name), kinds, chosen)

    def _save(self) -> None:
        self._write("Save the policy", "policy.toml", _POLICIES, Policy(tuple(self._rules)).write)

    def _export_decision(self) -> None:
        if self.decision:
            kinds = "Markdown (*.md);;JUnit (*.xml);;JSON (*.json)"
            write = partial(gate_files.write, self.decision, self._regressions)
            self._write("Export the decision", "gate.md", kinds, write)
