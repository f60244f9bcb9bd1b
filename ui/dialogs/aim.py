"""Choosing what the queue works towards, and which questions it asks."""

from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QRadioButton, QSpinBox, QWidget

from auditor.domain.rubrics import Rubric, built_in
from auditor.domain.terms import term
from auditor.stats.metric_definitions import GATE_METRICS, JUDGE_ERRORS, METRICS
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Choice, Text
from auditor.ui.widgets.dialog import Dialog, form
from auditor.ui.widgets.ticks import Ticks


def _title(metric: str, rubric: Rubric) -> str:
    title = term(metric, rubric).title
    whose = {"judge": "A judge", "agreement": "Reviewers"}.get(METRICS[metric].kind, "Each model")
    return f"{whose}: {f'the “{title}” rate' if metric == 'event_rate' else title}"


def _questions(session: Session) -> Ticks:
    """A box for each rubric about responses. One tick alone asks nothing together."""
    info = session.info
    together = info.settings.together or (session.rubric.name,)
    rubrics = map(info.rubric, dict.fromkeys([*together, *info.rubrics, *built_in()]))
    options = [
        (it.question, it.name) for it in rubrics if it.subject == "response" and not it.scope
    ]
    return Ticks("Ask in one reading", options, ticked=together)


def choose_aim(parent: QWidget, session: Session) -> None:
    settings = session.info.settings
    rubric, judges = session.rubric, session.info.names("judge")
    judge = Choice("Judge")
    judge.offer([(name, id_) for id_, name in judges.items()])
    judge.choose(settings.aim_judge)
    figure = Choice("Figure")
    headline = "balanced_accuracy" if rubric.about_refusal else "event_rate"
    figure.offer(
        [
            (_title(name, rubric), None if name == headline else name)
            for name in dict.fromkeys([headline, *GATE_METRICS])
            if (rubric.about_refusal or not METRICS[name].cohorts)
            and (judges or name not in JUDGE_ERRORS)
        ]
    )
    figure.choose(settings.aim_metric or ("error_rate" if settings.aim_judge else None))
    fields = form(("Figure", figure), ("Judge", judge))

    by_precision, by_budget = (
        QRadioButton("Until its margin is"),
        QRadioButton("Until we've spent"),
    )
    precision = QDoubleSpinBox(suffix=" points", decimals=1, minimum=0.1, maximum=50)
    precision.setSingleStep(0.5)
    precision.setValue(settings.precision * 100)
    precision.setAccessibleName("Margin")
    budget = QSpinBox(suffix=" labels", minimum=1, maximum=10_000_000, singleStep=50)
    budget.setValue(settings.budget or 300)
    budget.setAccessibleName("Budget")
    grid = QGridLayout()
    grid.setColumnStretch(1, 1)
    for line, (choice, field) in enumerate(((by_precision, precision), (by_budget, budget))):
        field.setEnabled(False)
        choice.toggled.connect(field.setEnabled)
        grid.addWidget(choice, line, 0)
        grid.addWidget(field, line, 1)

    questions = _questions(session)

    def save() -> None:
        session.project.configure(
            session.reviewer.id,
            aim_metric=figure.value(),
            aim_judge=judge.value() if figure.value() in JUDGE_ERRORS else None,
            precision=round(precision.value() / 100, 4),
            budget=budget.value() if by_budget.isChecked() else None,
            together=questions.chosen(),
        )

    why = "The queue spends labels where they narrow this figure most. You can stop at any time."
    why += " With a margin of 3 points, a figure of 80% means 77% to 83%."
    parts = Text(why, "muted", wrap=True), fields, grid
    dialog = Dialog(parent, "Aim of the audit", *parts, questions, action="Save", save=save)

    def ask_for_judge() -> None:
        fields.setRowVisible(judge, figure.value() in JUDGE_ERRORS)
        dialog.fit()

    figure.currentIndexChanged.connect(ask_for_judge)
    ask_for_judge()
    (by_budget if settings.budget else by_precision).setChecked(True)
    dialog.open()
