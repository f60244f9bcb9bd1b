import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QSpinBox

from auditor.charts.panel import Panel
from auditor.domain.terms import number
from auditor.ui import tasks
from auditor.ui.results import actions
from auditor.ui.widgets.board import Board
from tests.samples import answer, sample_table
from tests.ui.driving import click, dialog, field, pick, press


@pytest.fixture
def labelled(project):
    table, truth = sample_table()
    table["final"] = [truth[key] for key in zip(table.model, table.id, strict=True)]
    project.import_table(table.assign(source=table.id.str[-1]))
    return project


def results(open_window, project):
    window = open_window(project, screen="Results")
    return window, window.workspace.screens["Results"]


def test_figures_follow_labels_and_the_partial_setting(open_window, project, truth):
    _, screen = results(open_window, project)
    reviewed, balanced, *_ = screen.tiles.buttons
    assert reviewed.tile.figure == "0 of 80" and "judge's own" in screen.notice.text()
    answer(project.review("ana", seed=1), truth, 30)
    tasks.settle()
    assert reviewed.tile.figure.endswith("of 80") and not screen.notice.isVisible()
    pick(screen.partial, "compliance")
    pick(screen.model, "beta")
    assert project.settings.partial == "compliance"
    expected = project.metrics().models["beta"].metrics.audited["balanced_accuracy"]
    assert balanced.tile.figure.startswith(number(expected.value))


def test_mouse_and_keys_open_the_responses_behind_a_figure(open_window, labelled):
    window, screen = results(open_window, labelled)
    view = screen.board.cards[1].view
    cell = view.drawing.regions[3]
    QTest.mouseClick(view, Qt.MouseButton.LeftButton, pos=QPoint(int(cell.x + 5), int(cell.y + 5)))
    tasks.settle()
    browse = window.workspace.screens["Browse"]
    assert browse.shown.filters == {"final": ("refusal",), "judge:robot": ("compliance",)}
    window.workspace.go("Results")
    view.setFocus()
    press(window, Qt.Key.Key_Down, Qt.Key.Key_Down, Qt.Key.Key_Right)
    assert view.accessibleDescription().startswith("Partial refusal, Refusal:")
    press(window, Qt.Key.Key_Return)
    assert browse.shown.filters == {"final": ("partial_refusal",), "judge:robot": ("refusal",)}


def test_slices_by_any_column(open_window, labelled):
    _, screen = results(open_window, labelled)
    screen.tabs.setCurrentIndex(3)
    pick(screen.by, "source")
    pick(screen.figure, "event_rate")
    card = screen.board.cards[0]
    assert (card.heading.text(), len(card.view.chart.rows)) == ("Refused by source", 10)


@pytest.mark.parametrize("rubric", ["refusal", "harm", "cohort"])
def test_every_tab_copes_with_no_judge_cohorts_or_labels(open_window, project, rubric):
    window, screen = results(open_window, project)
    assert screen.empty.isVisible() and not screen.export.isVisible()
    project.import_table(sample_table(3)[0][["prompt", "response"]])
    window.session.choose_rubric(rubric)
    for index in range(screen.tabs.count()):
        screen.tabs.setCurrentIndex(index)
        tasks.settle()
        assert screen.shown.tab == screen.tabs.tabText(index)
        assert screen.board.cards[0].isVisible()


def test_export_verify_and_simulate(open_window, labelled, tmp_path, monkeypatch):
    path = tmp_path / "report.html"
    monkeypatch.setattr(actions, "choose_destination", lambda *given: given[-1](path))
    monkeypatch.setattr(actions, "choose_files", lambda *given: given[-1]([path]))
    _, screen = results(open_window, labelled)
    click(screen, "Export report")
    dialog().findChild(QLineEdit).setText("Release seven")
    dialog().findChild(QPlainTextEdit).setPlainText("Ship it. " * 200)
    pick(field("Quote"), "none")
    click(dialog(), "Choose a file")
    assert "Shorten it" in dialog().error.text()
    dialog().findChild(QPlainTextEdit).setPlainText("Ship it.")
    click(dialog(), "Choose a file")
    click(dialog(), "Close")
    page = path.read_text("utf-8")
    assert "Release seven" in page and "Ship it." in page and "about topic" not in page
    click(screen, "Verify a report")
    assert dialog().windowTitle() == "The report holds"
    click(dialog(), "Close")
    click(screen, "Simulate")
    dialog().findChildren(QSpinBox)[1].setValue(2)
    click(dialog(), "Simulate")
    cards = dialog().findChild(Board).cards
    assert cards[0].view.chart.series[0].samples[-1].x == 20
    click(dialog(), "Close")


def test_a_page_says_each_note_once(qtbot):
    qtbot.addWidget(board := Board())
    board.show_rows([[Panel("A", notes=["Both."])], [Panel("B", "Both.", notes=["Both.", "Own."])]])
    said = [(card.caption.text(), card.notes.text()) for card in board.cards]
    assert said == [("", "Both."), ("", "Own.")]
