"""The dialogs that start a run or a tuning. Nothing is sent until their main button is pressed."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QPlainTextEdit, QTabWidget, QWidget

from auditor.domain.rubrics import built_in
from auditor.errors import InputError
from auditor.judges.kinds import REMOTE, remote_judge
from auditor.providers.endpoint import Endpoint
from auditor.runs.background import Order
from auditor.runs.tuning import BUDGET
from auditor.ui import tasks
from auditor.ui.dialogs.endpoint import Destination, EndpointFields
from auditor.ui.problems import describe
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Choice, Text, column, holder, row
from auditor.ui.widgets.dialog import Dialog, form
from auditor.ui.widgets.fields import editor, line, number

Start = Callable[[str, Order], object]
"""Starts a method of `Runs` in the background, under a title."""
Config = Mapping[str, Any]
_WIDTH = 840
_TALL = 640
"""A height that gives a judge's prompt room, and fits a screen of 720."""


def _rubrics(session: Session, chosen: str | None, picked: Callable[[], object]) -> Choice:
    choice = Choice("Rubric", picked)
    choice.offer((it.title, name) for name, it in {**session.info.rubrics, **built_in()}.items())
    choice.choose(chosen or session.rubric.name)
    return choice


class CallCount(Text):
    """Says how many calls a form's run would make, as the form is filled in."""

    def __init__(
        self, session: Session, fields: EndpointFields, order: Callable[[Endpoint], Order]
    ) -> None:
        super().__init__("", "strong", wrap=True)
        self._runs, self._fields, self._order = session.project.runs, fields, order
        self._counting = tasks.Refresher(self, self.setText, lambda it: self.setText(describe(it)))

    def follow(self, dialog: Dialog) -> None:
        for field in dialog.findChildren(QLineEdit):
            field.textChanged.connect(self._count)
        for prompt in dialog.findChildren(QPlainTextEdit):
            prompt.textChanged.connect(self._count)
        for choice in dialog.findChildren(Choice):
            choice.activated.connect(self._count)
        for box in dialog.findChildren(QCheckBox):
            box.toggled.connect(self._count)
        self._count()

    def _count(self, *_: object) -> None:
        try:
            order = self._order(self._fields.entered(key="unused"))  # So no keyring is opened.
        except InputError:
            self._counting.request(lambda: "Complete the form to see how many calls it will make.")
        else:
            self._counting.request(lambda: self._runs.foresee(order))


class ModelForm(Dialog):
    def __init__(
        self, parent: QWidget, session: Session, start: Start, config: Config, name: str = ""
    ) -> None:
        fields = EndpointFields("model", config)
        called = line("Name", "By default, the model's", name)
        samples, limit = line("Samples", "1 of each prompt"), line("Prompts", "All, or how many")
        system = editor("System prompt", "None", config.get("system", ""))
        category, language = line("Category", "All"), line("Language", "All")
        study, studies = Choice("Study"), session.project.studies.listed()
        runnable = ((each.title, each.name) for each in studies if each.name != "side_by_side")
        study.offer([("All of the project's prompts", None), *runnable])
        tuned_too = QCheckBox("Also the prompts that it was tuned on")
        tuned_too.setHidden(not session.project.runs.tunings())

        def order(endpoint: Endpoint) -> Order:
            count = number(samples, int)
            return Order(
                "run_model",
                endpoint=endpoint,
                system=system.toPlainText(),
                name=called.text().strip(),
                samples=1 if count is None else count,
                category=category.text().strip(),
                language=language.text().strip(),
                study=study.value(),
                tuned_too=tuned_too.isChecked(),
                limit=number(limit, int),
            )

        def save() -> None:
            endpoint = fields.endpoint()
            start(f"Running {called.text().strip() or endpoint.model}", order(endpoint))

        own = form(
            ("Name", called),
            *[("Study", study)] * bool(studies),
            ("Samples", samples),
            ("Category", category),
            ("Language", language),
            ("Prompts", limit),
        )
        right = column(own, Text("System prompt", "small"), (system, 1), tuned_too)
        notice, calls = (
            Destination("The project's prompts", [fields]),
            CallCount(session, fields, order),
        )
        parts = row((fields, 1), (right, 1), gap=24), notice, calls
        super().__init__(parent, "Run a model", *parts, action="Start", save=save, width=_WIDTH)
        self.fields, self.system, self.samples = fields, system, samples
        calls.follow(self)


class JudgeForm(Dialog):
    def __init__(
        self, parent: QWidget, session: Session, start: Start, config: Config, name: str = ""
    ) -> None:
        fields = EndpointFields("judge", config)
        kind = Choice("Kind", lambda: self._offer_prompt())
        kind.offer((text, value) for value, (text, _) in REMOTE.items())
        kind.choose(config.get("kind"))
        rubric = _rubrics(session, config.get("rubric"), lambda: self._offer_prompt())
        called = line("Name", "By default, the model's", name)
        limit = line("Items", "All, or how many")
        only, models = Choice("Responses"), session.info.names("model").values()
        only.offer([("Of every model", ()), *((f"Of {model}", (model,)) for model in models)])
        prompt = editor("Prompt", "This kind of judge has a fixed prompt.")

        def order(endpoint: Endpoint) -> Order:
            judge = remote_judge(str(kind.value()), session.info.rubric(str(rubric.value())))
            return Order(
                "judge",
                endpoint=endpoint,
                kind=judge.kind,
                prompt=prompt.toPlainText() if judge.editable else None,
                name=called.text().strip(),
                rubric=judge.rubric.name,
                models=only.value(),
                limit=number(limit, int),
            )

        def save() -> None:
            endpoint = fields.endpoint()
            start(f"Judging with {called.text().strip() or endpoint.model}", order(endpoint))

        own = form(
            ("Kind", kind),
            ("Rubric", rubric),
            ("Name", called),
            ("Responses", only),
            ("Items", limit),
        )
        right = column(own, Text("Prompt. Any change makes a new judge.", "small"), (prompt, 1))
        notice = Destination("The project's prompts and responses", [fields])
        calls = CallCount(session, fields, order)
        parts = row((fields, 1), (right, 1), gap=24), notice, calls
        super().__init__(parent, "Run a judge", *parts, action="Start", save=save, width=_WIDTH)
        self.resize(self.minimumWidth(), _TALL)
        self._session, self._offered = session, ""
        self.fields, self.kind, self.rubric, self.prompt = fields, kind, rubric, prompt
        self._offer_prompt()
        if prompt.isEnabled() and config.get("prompt"):
            prompt.setPlainText(config["prompt"])
        calls.follow(self)

    def _offer_prompt(self) -> None:
        """Show the default for this kind and rubric, unless the user has written their own."""
        try:
            rubric = self._session.info.rubric(str(self.rubric.value()))
            judge = remote_judge(str(self.kind.value()), rubric)
        except InputError as error:
            self.error.say(str(error))
            return
        self.error.say("")
        self.prompt.setEnabled(judge.editable)
        if self.prompt.toPlainText() == self._offered:
            self._offered = judge.prompt if judge.editable else ""
            self.prompt.setPlainText(self._offered)


class TuneForm(Dialog):
    """`config` is that of a judge, which has a `prompt`, or of a model, which has a `system`."""

    def __init__(
        self,
        parent: QWidget,
        session: Session,
        start: Start,
        config: Config,
        weak_spots_of: str | None = None,
    ) -> None:
        fields = EndpointFields("model" if "system" in config else "judge", config)
        writer, judge = EndpointFields("writer"), EndpointFields("judge")
        target = Choice("Tune", lambda: self._retarget())
        target.offer([("A judge's prompt", "judge"), ("A model's system prompt", "system")])
        target.choose("system" if "system" in config else "judge")
        rubric = _rubrics(session, config.get("rubric"), lambda: None)
        spots, names = Choice("Weak spots"), session.info.names("judge").values()
        spots.offer([("Focus on none", None), *((f"Focus on those of {it}", it) for it in names)])
        spots.choose(weak_spots_of)
        budget = line("Call limit", f"{BUDGET}")
        prompt = editor(
            "Prompt to start from", "", config.get("system") or config.get("prompt", "")
        )
        writer.setEnabled(False)
        judge.setEnabled(False)
        notice = Destination("Prompts, responses, labels and notes", [fields, writer, judge])
        tabs, boxes = QTabWidget(), []
        tabs.setAccessibleName("Models")
        tabs.addTab(holder(column(8, fields)), "Model")
        for tab, text, optional in (
            ("Rewriter", "Have another model do the rewriting", writer),
            ("Scorer", "Have a judge read replies, not the detector", judge),
        ):
            boxes.append(box := QCheckBox(text))
            box.toggled.connect(optional.setEnabled)
            box.toggled.connect(lambda _: notice.follow())
            tabs.addTab(holder(column(4, box, optional)), tab)
        reading = editor("The scorer's prompt", "The rubric's own")
        scoring = holder(column(Text("The scorer's prompt", "small"), reading))
        scoring.hide()
        boxes[1].toggled.connect(scoring.setVisible)

        def save() -> None:
            endpoint, text, calls = fields.endpoint(), prompt.toPlainText(), number(budget, int)
            rewriter, scorer = (f.endpoint() if f.isEnabled() else None for f in (writer, judge))
            shared = {
                "endpoint": endpoint,
                "writer": rewriter,
                "budget": BUDGET if calls is None else calls,
            }
            if target.value() == "judge":
                chosen = {"rubric": rubric.value(), "weak_spots_of": spots.value()}
                order = Order("tune_judge", prompt=text, **chosen, **shared)
            else:
                order = Order(
                    "tune_system",
                    system=text,
                    judge=scorer,
                    judge_prompt=reading.toPlainText(),
                    **shared,
                )
            start(f"Tuning the prompt of {endpoint.model}", order)

        own = form(
            ("Tune", target), ("Rubric", rubric), ("Weak spots", spots), ("Call limit", budget)
        )
        right = column(own, Text("Prompt to start from", "small"), (prompt, 1), (scoring, 1))
        parts = row((tabs, 1), (right, 1), gap=24), notice
        super().__init__(parent, "Tune a prompt", *parts, action="Start", save=save, width=_WIDTH)
        self.fields, self.target, self.budget, self.prompt = fields, target, budget, prompt
        self._tabs, self._rubric, self._scored = tabs, rubric, boxes[1]
        self.spots = spots
        self._retarget()

    def _retarget(self) -> None:
        of_judge = self.target.value() == "judge"
        self._tabs.setTabVisible(2, not of_judge)
        self._scored.setChecked(False)
        self._rubric.setEnabled(of_judge)
        self.spots.setEnabled(of_judge)
        if not of_judge:
            self._rubric.choose("refusal")
        self.prompt.setPlaceholderText("The rubric's own" if of_judge else "None")
