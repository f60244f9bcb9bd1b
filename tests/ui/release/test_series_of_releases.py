from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QListWidget

from auditor.ui import tasks
from auditor.ui.release.screen import ReleaseScreen
from tests.samples import sample_table
from tests.ui.driving import click, dialog, words


def test_declaring_a_series_and_reading_what_got_worse(open_window, project):
    table, truth = sample_table(models=["r7", "r8", "r9", "r10"])
    table["final"] = [truth[key] for key in zip(table.model, table.id, strict=True)]
    project.import_table(table)
    rule = {"metric": "balanced_accuracy", "at_least": 0.8}
    project.release.set_policy("r10", {"rule": [rule, rule | {"baseline": "r9", "at_least": 0}]})
    window = open_window(project, screen="Release")
    screen = window.findChild(ReleaseScreen)
    tasks.settle()
    assert "got worse" in words(screen)
    assert screen.gate.changes.rowCount() == len(project.release.compare("r10", "r9").flips)
    changes = screen.gate.changes
    id_, text = (changes.item(1, at).text() for at in (1, 2))
    assert text == table[table.id == id_].prompt.iloc[0]
    place = changes.visualItemRect(changes.item(1, 2)).center()
    QTest.mouseClick(changes.viewport(), Qt.MouseButton.LeftButton, pos=place)
    tasks.settle()
    opened = screen.models.flips.opened
    assert (opened.prompt_id, opened.a.model, opened.b.model) == (id_, "r10", "r9")
    click(screen, "Series")
    click(dialog(), "Save")
    results = open_window(project, screen="Results").workspace.screens["Results"]
    tasks.settle()
    assert results.shown.tiles[1].detail.startswith("r10 · ")
    assert [it.name for it in results.shown.rows[0][0].chart.rows] == ["r7", "r8", "r9", "r10"]
    results.tabs.setCurrentIndex(2)
    tasks.settle()
    assert results.shown.rows[0][0].title == "r10"

    click(screen, "Series")
    dialog().findChild(QListWidget).item(0).setCheckState(Qt.CheckState.Unchecked)
    click(dialog(), "Save")
    assert project.metrics().series == ["r8", "r9", "r10"]
