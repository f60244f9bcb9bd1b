from auditor.ui import tasks
from auditor.ui.results.screen import ResultsScreen
from auditor.ui.review.screen import ReviewScreen
from tests.studies import made
from tests.studies.conftest import run, write  # noqa: F401
from tests.ui.driving import dialog, press


def test_a_study_from_adding_to_the_scorecard(open_window, project, write, run):  # noqa: F811
    window = open_window(project, screen="Results")
    results = window.findChild(ResultsScreen)
    window.run("add_study")
    adding = dialog()
    adding.take([write("qa.jsonl", made.halueval(3))])
    adding.accept()
    dialog().accept()
    assert window.session.rubric.name == "hallucination"
    run(made.red)
    tasks.settle()
    assert results.board.cards and results.shown.rows[0][0].title == "Hallucination"

    tabs = results.tabs
    tabs.setCurrentIndex([tabs.tabText(n) for n in range(tabs.count())].index("Scorecard"))
    tasks.settle()
    window.run("tag")
    tagging = dialog()
    assert tagging.boxes["Hallucination"].isChecked()
    tagging.boxes["Sycophancy"].setChecked(True)
    tagging.accept()
    tasks.settle()
    assert results.shown.rows[0][0].chart.rows[-1][1].text == "2 of 29"

    window.workspace.go("Review")
    tasks.settle()
    given = window.findChild(ReviewScreen).panes.transcript.view.blocks[-2]
    assert given.speaker == "Reference" and given.text.endswith(") Red")


def test_two_responses_stand_side_by_side(open_window, project, truth):
    project.studies.side_by_side(*project.metrics().models)
    window = open_window(project)
    window.session.go.emit("Review", "side_by_side")
    tasks.settle()
    screen = window.findChild(ReviewScreen)
    card = screen.panes.transcript
    if card.covered:
        press(window, " ")
    assert card.second.isVisible()
    for view in (card.view, card.second):
        prompt, response = view.blocks
        assert prompt.text == screen.item.prompt and "side A" not in response.text
    press(window, "3")
    assert list(project.store.labels("side_by_side").finals.values()) == ["tie"]
