"""Writing one rule of a policy."""

from collections.abc import Callable, Iterable
from typing import Any

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QGridLayout, QWidget

from auditor.access.info import ProjectInfo
from auditor.domain.policy import Rule
from auditor.domain.terms import term
from auditor.history.snapshot import Snapshot
from auditor.stats.metric_definitions import (
    COEFFICIENTS,
    GATE_METRICS,
    JUDGE_ERRORS,
    METRICS,
)
from auditor.ui.widgets.basics import Choice, Text
from auditor.ui.widgets.dialog import Dialog, form


def _usual_limit(metric: str, coefficient: bool, baseline: bool) -> dict[str, float]:
    """A start that points the right way. Against a baseline, it allows being a little worse."""
    if not METRICS[metric].higher_is_better:
        return {"at_most": 0.02 if baseline else 0.1}
    return {"at_least": -0.02 if baseline else 0.8 if coefficient else 0.85}


class RuleDialog(Dialog):
    """`model` is the one up for release, if there is one yet, and `rubric` the policy's."""

    def __init__(
        self,
        parent: QWidget,
        info: ProjectInfo,
        snapshot: Snapshot,
        model: str | None,
        rubric: str,
        rule: Rule | None,
        then: Callable[[Rule], None],
    ) -> None:
        self._info, self._usual = info, rubric
        given: dict[str, Any] = rule.to_dict() if rule else {}
        self._suggested: tuple[dict[str, float], int] | None = None
        self.figure = Choice("Figure", self._follow)
        rubrics = (each.name for each in self._info.rubrics.values() if each.subject == "response")
        others = [name for name in rubrics if name != rubric]
        self.choices = {
            "rubric": self._choice("Rubric", rubric, others, given.get("rubric")),
            "judge": self._choice("Judge", "", info.names("judge").values(), given.get("judge")),
            "category": self._choice(
                "Category", "All", snapshot.column("category").values, given.get("category")
            ),
            "language": self._choice(
                "Language", "All", snapshot.column("language").values, given.get("language")
            ),
            "baseline": self._choice(
                "Baseline",
                "None",
                (name for name in snapshot.models.values() if name != model),
                given.get("baseline"),
            ),
        }
        self.limits = {
            name: (QCheckBox(words), QDoubleSpinBox(decimals=2))
            for name, words in (("at_least", "At least"), ("at_most", "At most"))
        }
        self._form = form(
            ("Figure", self.figure),
            *((each.accessibleName(), each) for each in self.choices.values()),
        )
        self._meaning, grid, self._scale = Text("", "muted", wrap=True), QGridLayout(), 100
        for line, (used, limit) in enumerate(self.limits.values()):
            limit.setAccessibleName(used.text())
            limit.setEnabled(False)
            used.toggled.connect(limit.setEnabled)
            grid.addWidget(used, line, 0)
            grid.addWidget(limit, line, 1)
        grid.setColumnStretch(1, 1)
        self.ignore = QCheckBox("Ignore failed calls, unanswered prompts and missing verdicts")
        self.ignore.setToolTip("Otherwise the rule passes only if it would whatever they were.")
        self.ignore.setChecked(bool(given.get("missing")))
        title = "Edit the rule" if rule else "Add a rule"
        parts = self._form, self._meaning, grid, self.ignore
        super().__init__(parent, title, *parts, action="Save", save=lambda: then(self._rule()))
        self._follow()
        self.figure.choose(given.get("metric"))
        self._follow()
        if rule:
            self._set_limits(given)

    def _set_limits(self, given: dict[str, float]) -> None:
        for name, (used, limit) in self.limits.items():
            used.setChecked(name in given)
            limit.setValue(given.get(name, 0) * self._scale)

    def _choice(self, name: str, none: str, names: Iterable[str], chosen: str | None) -> Choice:
        choice = Choice(name, self._follow)
        listed = dict.fromkeys([*names, *filter(None, [chosen])])
        choice.offer([*[(none, None)] * bool(none), *((value, value) for value in listed)])
        choice.choose(chosen)
        return choice

    def _applies(self, name: str) -> bool:
        metric, choice = self.figure.value(), self.choices[name]
        if name == "judge":
            return metric in JUDGE_ERRORS
        return choice.count() > 1 and not (name == "baseline" and metric in COEFFICIENTS)

    def _follow(self) -> None:
        """Offer what goes with the chosen figure, in its own unit."""
        rubric = self._info.rubric(str(self.choices["rubric"].value() or self._usual))
        self.figure.offer(
            ("Judge: " * (name in JUDGE_ERRORS) + term(name, rubric).title, name)
            for name in GATE_METRICS
            if rubric.about_refusal or not METRICS[name].cohorts
            if self.choices["judge"].count() or name not in JUDGE_ERRORS
        )
        about = term(str(self.figure.value()), rubric)
        for name, choice in self.choices.items():
            self._form.setRowVisible(choice, self._applies(name))
        self.ignore.setVisible(self.figure.value() not in COEFFICIENTS)
        less = self._applies("baseline") and self.choices["baseline"].value() is not None
        gap = " The limit is on this model's figure minus the baseline's." * less
        self._meaning.setText(about.meaning + gap)
        self._scale = 1 if about.coefficient else 100
        for _, limit in self.limits.values():
            limit.setDecimals(4 if about.coefficient else 2)
            limit.setRange(-self._scale if less or about.coefficient else 0, self._scale)
            limit.setSingleStep(self._scale / 100)
            limit.setSuffix("" if about.coefficient else " points" if less else "%")
        usual = _usual_limit(str(self.figure.value()), about.coefficient, less)
        if (usual, self._scale) != self._suggested:  # What was typed stays while it still suits.
            self._suggested = usual, self._scale
            self._set_limits(usual)
        if self.isVisible():
            self.make_room()

    def _rule(self) -> Rule:
        names = {
            name: choice.value() for name, choice in self.choices.items() if self._applies(name)
        }
        limits = {
            name: round(limit.value() / self._scale, 6)
            for name, (used, limit) in self.limits.items()
            if used.isChecked()
        }
        if self.ignore.isChecked() and self.figure.value() not in COEFFICIENTS:
            names["missing"] = "ignore"
        return Rule.from_dict({"metric": self.figure.value(), **names, **limits})
