"""Declaring models to be a series of releases."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QListWidget, QListWidgetItem, QWidget

from auditor.results.series import as_they_came, releases
from auditor.ui.session import Session
from auditor.ui.widgets.basics import Text
from auditor.ui.widgets.dialog import Dialog


def declare_series(parent: QWidget, session: Session) -> None:
    snapshot = session.reviewer.snapshot(session.info.rubric().name)
    chosen, models = releases(snapshot), QListWidget()
    arrived = [snapshot.models[id_] for id_ in as_they_came(snapshot)]
    models.setAccessibleName("Releases, oldest first")
    models.setDragDropMode(QListWidget.DragDropMode.InternalMove)
    for name in dict.fromkeys([*chosen, *arrived]):
        state = Qt.CheckState.Checked if name in chosen else Qt.CheckState.Unchecked
        QListWidgetItem(name, models).setCheckState(state)
    every = QCheckBox("Every model, as they come")
    models.setSpacing(4)

    def tick_all(on: bool) -> None:
        if on:
            with QSignalBlocker(models):
                models.clear()
                for name in arrived:
                    QListWidgetItem(name, models).setCheckState(Qt.CheckState.Checked)

    every.toggled.connect(tick_all)
    every.setChecked(snapshot.settings.series is True or not chosen)
    for edited in (models.itemChanged, models.model().rowsMoved):
        edited.connect(lambda: every.setChecked(False))

    def save() -> None:
        items = map(models.item, range(models.count()))
        ticked = [it.text() for it in items if it.checkState() == Qt.CheckState.Checked]
        session.project.configure(session.reviewer.id, series=every.isChecked() or ticked)

    about = Text(
        "Results and reports then lead with the newest release. To choose the releases, tick "
        "them and drag them into order, oldest first. Tick none for no series.",
        wrap=True,
    )
    Dialog(parent, "Series of releases", about, every, models, action="Save", save=save).open()
