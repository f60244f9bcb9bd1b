"""Declaring models to be a series of releases."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QWidget

from auditor.results.series import as_they_came, releases
from auditor.ui.progress import run_long
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Text
from auditor.ui.widgets.dialog import Dialog
from auditor.ui.widgets.ticks import TickList


def declare_series(parent: QWidget, session: Session) -> None:
    def read(_: object) -> tuple[list[str], list[str]]:
        snapshot = session.reviewer.snapshot(session.info.rubric().name)
        return releases(snapshot), as_they_came(snapshot)

    run_long(parent, "Listing the models", read, lambda names: _ask(parent, session, *names))


def _ask(parent: QWidget, session: Session, chosen: list[str], arrived: list[str]) -> None:
    models = TickList("Releases, oldest first")
    models.setDragDropMode(TickList.DragDropMode.InternalMove)
    for name in dict.fromkeys([*chosen, *arrived]):
        models.add(name, name in chosen)
    every = QCheckBox("Every model, as they come")

    def tick_all(on: bool) -> None:
        if on:
            with QSignalBlocker(models):
                models.clear()
                for name in arrived:
                    models.add(name, ticked=True)

    every.toggled.connect(tick_all)
    every.setChecked(session.project.settings.series is True or not chosen)
    for edited in (models.itemChanged, models.model().rowsMoved):
        edited.connect(lambda: every.setChecked(False))

    def save() -> None:
        session.project.configure(session.reviewer.id, series=every.isChecked() or models.chosen())

    about = Text(
        "Results and reports then lead with the newest release. To choose the releases, tick "
        "them and drag them into order, oldest first. Tick none for no series.",
        "muted",
        wrap=True,
    )
    Dialog(parent, "Series of releases", about, every, models, action="Save", save=save).open()
