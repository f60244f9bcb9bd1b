"""Choosing what the queue works towards."""

from PySide6.QtWidgets import QDoubleSpinBox, QGridLayout, QRadioButton, QSpinBox, QWidget

from auditor.ui.session import Session
from auditor.ui.widgets.basics import Choice, Text
from auditor.ui.widgets.dialog import Dialog, form


def choose_aim(parent: QWidget, session: Session) -> None:
    settings = session.info.settings
    figure = Choice("Figure")
    audited = "balanced accuracy" if session.rubric.about_refusal else "event rate"
    judges = session.info.names("judge").items()
    figure.offer(
        [(f"Each model's {audited}", None), *((f"The error rate of {n}", id_) for id_, n in judges)]
    )
    figure.choose(settings.aim_judge)

    by_precision, by_budget = (
        QRadioButton("Until it is known to"),
        QRadioButton("Until we've spent"),
    )
    precision = QDoubleSpinBox(prefix="±", suffix=" points", decimals=1, minimum=0.1, maximum=50)
    precision.setSingleStep(0.5)
    precision.setValue(settings.precision * 100)
    precision.setAccessibleName("Precision")
    budget = QSpinBox(suffix=" labels", minimum=1, maximum=10_000_000, singleStep=50)
    budget.setValue(settings.budget or 300)
    budget.setAccessibleName("Budget")
    grid = QGridLayout()
    for line, (choice, field) in enumerate(((by_precision, precision), (by_budget, budget))):
        field.setEnabled(False)
        choice.toggled.connect(field.setEnabled)
        grid.addWidget(choice, line, 0)
        grid.addWidget(field, line, 1)

    def save() -> None:
        session.project.configure(
            session.reviewer.id,
            aim_judge=figure.value(),
            precision=round(precision.value() / 100, 4),
            budget=budget.value() if by_budget.isChecked() else None,
        )

    why = "The queue spends labels where they narrow this figure most. You can stop at any time."
    parts = Text(why, "muted", wrap=True), form(("Figure", figure)), grid
    dialog = Dialog(parent, "Aim of the audit", *parts, action="Save", save=save)
    (by_budget if settings.budget else by_precision).setChecked(True)
    dialog.open()
