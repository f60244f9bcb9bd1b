from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from auditor.browse.query import NOTES
from auditor.ui import tasks
from tests.samples import weak_spot_table
from tests.ui.driving import dialog


def follow(card, wanted):
    """Click the first part of a card whose words are `wanted`."""
    region = next(it for it in card.view.drawing.regions if it.target and wanted(it.text))
    place = QPoint(int(region.x + 5), int(region.y + 5))
    QTest.mouseClick(card.view, Qt.MouseButton.LeftButton, pos=place)
    tasks.settle()


def test_a_weak_spot_leads_to_its_overrides_and_to_tuning(open_window, project):
    table = weak_spot_table()
    project.import_table(table.rename(columns={"final": "human:bo"}))
    window = open_window(project, screen="Results")
    screen = window.workspace.screens["Results"]
    screen.tabs.setCurrentIndex(1)
    tasks.settle()
    ranking, spots = screen.board.cards  # Any other would have the other kind of interval.
    assert ranking.heading.text() == "careful is clearly better than robot"
    assert "Category: medical" in spots.heading.text()

    follow(spots, lambda text: text.startswith("Category: medical, Errors seen"))
    browse = window.workspace.screens["Browse"]
    wrong = (table["judge:robot"] != table["final"]) & (table["category"] == "medical")
    assert (len(browse.rows.rows), browse.rows.columns[-1]) == (wrong.sum(), NOTES)

    window.workspace.go("Results")
    follow(spots, lambda text: text.startswith("Improve"))
    assert (dialog().windowTitle(), dialog().spots.value()) == ("Tune a prompt", "robot")
    dialog().reject()

    window.workspace.go("Results")
    follow(ranking, lambda text: text.endswith("Judge: careful"))
    assert spots.heading.text() == "No weak spot of careful has been found"
