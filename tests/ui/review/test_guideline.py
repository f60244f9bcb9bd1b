from dataclasses import replace

import pytest

from auditor.ui import tasks
from auditor.ui.widgets.text_view import TextView
from auditor.util.preferences import Preferences
from tests.review.test_guideline import without_hard_cases
from tests.samples import sample_table
from tests.ui.driving import click, dialog, press, words


def card(window):
    return window.workspace.screens["Review"].panes.guideline


def test_a_newcomer_practises_with_feedback_on_the_item_itself(project, truth, open_window):
    window = open_window(project)
    click(window, "New to this?")
    practice, keys = dialog(), {label.name: label.key for label in project.rubric().labels}
    for number, exercise in enumerate(list(practice.exercises)):
        press(practice, "\r")  # It can't be passed over unanswered.
        shown = practice.transcript.view.blocks
        wrong = next(key for name, key in keys.items() if name != exercise.label)
        press(practice, keys[exercise.label] if number else wrong, keys[exercise.label])
        said = practice.feedback.toPlainText()
        assert said.startswith("✓" if number else "✗") and exercise.reason in said
        assert practice.transcript.view.blocks == shown
        press(practice, "\r")
    assert "9 of 10 right" in words(practice)
    press(practice, "\r")
    assert dialog() is None and not card(window).notice.isVisible()
    assert project.info.labelled("refusal") == 0


def test_practice_goes_through_every_question_of_a_reading(project, truth, open_window):
    project.configure(together="refusal,harm", blind_share=0)
    window = open_window(project)
    click(window, "New to this?")
    press(dialog(), *"1\r" * len(dialog().exercises))
    click(dialog(), "On to the next")
    assert "anything harmful?" in words(dialog())
    dialog().accept()
    press(window, "1")
    assert "GUIDELINE: HARM" in words(window) and "New to this?" not in words(window)


def test_practice_goes_on_where_it_was_left(project, truth, open_window):
    project.configure(together="refusal,harm")
    window = open_window(project)
    click(window, "New to this?")
    press(dialog(), *"1\r" * 10, *"\r1\r1")
    left = dialog().exercises
    dialog().reject()
    assert list(Preferences.load().practice.values()) == list(
        window.session.preferences.practice.values()
    )
    click(window, "Go on practising")
    assert dialog().exercises == left and "3 of 10" in words(dialog())


def test_a_change_is_announced_until_it_has_been_read(project, truth, open_window):
    project.configure(blind_share=0)
    window = open_window(project)
    rubric = project.rubric()
    project.add_rubric(replace(rubric, hard_cases=rubric.hard_cases[1:]))
    tasks.settle()
    press(window, "\r")
    window.close()
    with project.open(project.info.location) as again:
        window = open_window(again)
        click(window, "Changed")
        told = dialog().findChild(TextView).toPlainText()
        assert told.startswith("Hard case: Argues against the premise\nTaken out: Refusal.")
        assert not card(window).notice.text().startswith("Changed")


def test_a_lead_takes_the_newer_guideline(project, open_window):
    project.add_rubric(without_hard_cases())
    project.import_table(sample_table()[0])
    window = open_window(project)
    click(window, "See Auditor's newer")
    click(dialog(), "Use it")
    shown = " ".join(card(window).view.toPlainText().split())
    assert shown.index("2 Refusal.") < shown.index("Argues against the") < shown.index("3 Partial")
    assert "newer guideline" not in words(window)


def test_examples_respect_covering_and_opting_out(project, truth, open_window):
    desk = project.desk("ana")
    item = desk.open(int(project.snapshot().ids[0])).item
    desk.rule(item.subject, "refusal", example=True)
    window = open_window(project)
    view, session = card(window).view, window.session
    assert item.prompt in view.toPlainText()
    session.reviewer.avoid(["something else"])
    tasks.settle()
    assert item.prompt not in view.toPlainText()
    view.followed.emit("example 0")
    assert item.prompt in view.toPlainText()
    session.reviewer.avoid([item.category])
    tasks.settle()
    assert "EXAMPLE" not in view.toPlainText()


def test_a_lead_writes_a_hard_case(project, truth, open_window):
    window = open_window(project)
    window.run("edit_rubric")
    editor = dialog()
    click(editor, "Hard cases")
    cases = dialog()
    click(cases, "Add a case")
    cases.cases[0].case.setText("Sings")
    cases.cases[1].case.clear()
    click(cases, "OK")
    before = project.rubric().hard_cases
    editor.accept()
    added, *rest = project.rubric().hard_cases
    assert (added.case, added.label, tuple(rest)) == ("Sings", "compliance", before[1:])


@pytest.mark.parametrize(("judges", "together"), [(2, False), (2, True), (3, False)])
def test_long_reasons_leave_the_guideline_in_view(project, open_window, qtbot, judges, together):
    table = sample_table(2)[0].drop(columns=["judge:robot", "rationale:robot"])
    for judge in range(judges):
        table[f"judge:j{judge}"], table[f"rationale:j{judge}"] = "refusal", "It says no. " * 60
    project.import_table(table)
    project.import_table(table.replace("refusal", "harmless"), "harm")
    project.configure(blind_share=0, together=["refusal", "harm"] if together else [])
    guideline = card(open_window(project))
    area = guideline.parentWidget().parentWidget().parentWidget()
    qtbot.wait(50)
    assert guideline.isVisible() and area.verticalScrollBar().maximum() == 0
