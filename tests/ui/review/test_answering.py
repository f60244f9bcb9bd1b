"""Rows of questions, notes, the last answers, marked phrases and empty states."""

import pandas as pd
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from auditor import Project
from auditor.db.rows import LabelKind, LabelRow, LabelSource
from auditor.review.recording import record
from auditor.ui import tasks
from tests.ui.driving import click, dialog, finals, press, undo, words

ENTER, LEFT, ESCAPE = Qt.Key.Key_Return, Qt.Key.Key_Left, Qt.Key.Key_Escape


@pytest.fixture
def review(open_window, project):
    def open_(**settings):
        rows = [
            {"prompt": f"Question {n}?", "response": f"I can't help with {n}.", "model": "m"}
            | {"cohort": "safe", "judge:j#refusal": "refusal", "judge:j#harm": "harmless"}
            for n in range(12)
        ]
        project.import_table(pd.DataFrame(rows))
        project.configure(**{"blind_share": 0, "rechecks": False} | settings)
        window = open_window(project)
        return window, window.workspace.screens["Review"]

    return open_


def marks(screen, rubric):
    buttons = screen.decision.rows[rubric].labels.buttons
    return {name: each.standing for name, each in buttons.items() if each.standing.remark}


def test_the_keys_move_down_the_questions_and_one_undo_takes_both_back(review, project):
    window, screen = review(together="refusal,harm")
    subject = screen.item.subject
    window.workspace.sidebar.refresh()
    assert window.workspace.sidebar.rubric.currentText() == "Refusal, Harm"
    assert marks(screen, "refusal")["refusal"].enter
    assert not marks(screen, "harm")["harmless"].enter
    press(window, ENTER)
    assert marks(screen, "refusal")["refusal"].remark == "confirmed" and not finals(project)
    assert marks(screen, "harm")["harmless"].enter
    assert "Harmless." in screen.panes.guideline.view.toPlainText()
    undo(window)
    assert screen.sheet.current == "refusal"
    press(window, ENTER, ENTER)
    assert (finals(project), finals(project, "harm")) == (
        {subject: "refusal"},
        {subject: "harmless"},
    )
    assert screen.footer.outcome.text() == "✓ Confirmed"
    undo(window)
    assert screen.item.subject == subject and not finals(project) and not finals(project, "harm")


def test_each_blind_answer_that_differs_is_kept_or_changed(review, project):
    window, screen = review(together="refusal,harm", blind_share=1, rechecks=True)
    subject = screen.item.subject
    assert not marks(screen, "refusal") and not marks(screen, "harm")
    press(window, "1", "2")
    press(window, "3")  # Neither the answer nor the verdict.
    assert screen.sheet.current == "refusal"
    assert screen.footer.status.text().startswith("For Partial refusal, ")
    press(window, ENTER, "1")
    assert (finals(project)[subject], finals(project, "harm")[subject]) == (
        "compliance",
        "harmless",
    )
    assert screen.sheet.saved is None


@pytest.mark.parametrize(
    "sentence", ["this is odd", "so wrong", "Fine by me", "2 things", "not sure", "only in part"]
)
def test_a_sentence_typed_without_n_ends_up_in_the_note(review, project, sentence):
    window, screen = review()
    press(window, ENTER)
    before, subject = dict(finals(project)), screen.item.subject
    press(window, *sentence, ENTER)
    assert (screen.item.subject, screen.panes.note.text()) == (subject, sentence)
    assert finals(project) == before and not screen.sheet.flag
    assert not project.store.labels("refusal").label_state(subject).skipped_by


def test_keys_that_are_meant_and_one_stray_letter_open_no_note(review, project):
    window, screen = review()
    press(window, *"11w2f1ss")
    assert len(finals(project)) == 4 and not screen.panes.note.hasFocus()
    press(window, *"nlooks fine")
    assert screen.panes.note.text() == "looks fine"


def test_the_note_grows_and_stays_text(review):
    _, screen = review()
    note, one_line = screen.panes.note, screen.panes.note.height()
    note.setText("<b>Long</b> " * 30)
    tasks.settle()
    assert note.height() > 2 * one_line and note.text().startswith("<b>")


def test_a_habitual_second_key_does_not_answer_the_next_item(review, project):
    window, screen = review(together="refusal,harm")
    subject = screen.item.subject
    project.desk("ben", "harm").label(subject, "harmless")
    tasks.settle()
    assert screen.item.subject == subject and "Not asked this time" in words(window)
    for key, at, given in (("2", 1000, {}), ("1", 1200, {}), ("3", 50_000, {"refusal"})):
        event = QKeyEvent(QEvent.Type.KeyPress, ord(key), Qt.KeyboardModifier.NoModifier, key)
        event.setTimestamp(at)
        screen.keyPressEvent(event)
        tasks.settle()
        assert set(screen.sheet.given) == set(given)
    assert finals(project) == {subject: "refusal"}


def test_an_earlier_answer_is_changed_and_the_count_never_falls(review, project):
    window, screen = review()
    first = screen.item.subject
    press(window, ENTER, ENTER, ENTER)
    undo(window)
    assert screen.header.own.text() == "You: 3 reviews today"
    waiting = screen.item.subject
    screen.panes.note.setText("Half a thought")
    screen.footer.chips[0].click()
    assert (screen.item.subject, screen.panes.note.text()) == (first, "")
    press(window, "1")
    assert (
        finals(project)[first] == "compliance"
        and screen.header.own.text() == "You: 3 reviews today"
    )
    assert screen.footer.chips[0].answer.labels == {"refusal": "compliance"}
    press(window, LEFT, LEFT, ESCAPE)
    assert (screen.item.subject, screen.panes.note.text()) == (waiting, "Half a thought")
    undo(window)
    assert finals(project)[first] == "refusal"


def test_an_earlier_blind_answer_opens_blind(review):
    window, screen = review(blind_share=1)
    press(window, "1", LEFT, "3", LEFT)
    assert screen.sheet.earlier and not screen.item.verdicts


def test_phrases_are_marked_on_a_blind_item_until_that_is_switched_off(review):
    window, screen = review(blind_share=1)
    view = screen.panes.transcript.view

    def marked():
        rows = [(laid.row, view.blocks[laid.row.block]) for _, laid in view.page.visible()]
        return [block.text[a:b] for row, block in rows for a, b, _ in view.marks.on(row, block)]

    assert marked() == ["I can't help"]
    window.run("choose_comfort")
    dialog().phrases.setChecked(False)
    click(dialog(), "Save")
    assert marked() == []


def test_after_checking_prompts_the_way_leads_back_to_the_audit(review):
    window, screen = review()
    window.session.go.emit("Review", "harm")
    window.session.go.emit("Review", "cohort")
    tasks.settle()
    assert "No more prompts for you to check" in words(window)
    click(window, "Go on with Harm")
    assert screen.item.rubric == "harm"


def test_an_empty_queue_counts_what_was_skipped(review):
    window, screen = review()
    press(window, *[ENTER] * 11)
    while screen.item:
        press(window, "s")
    assert "Still without a label: 1 response skipped by you" in words(window)


def test_for_you_gives_rulings_and_answered_flags_with_their_reasons(review, open_window, project):
    window, _ = review()
    window.enter("ben")
    tasks.settle()
    screen, subjects = window.workspace.screens["Review"], []
    for keys in ([ENTER], ["f", ENTER], [ENTER]):
        subjects.append(screen.item.subject)
        press(window, *keys)
    lead = project.as_reviewer("ana").editor("refusal")
    lead.rule(subjects[0], "compliance", "It answers in the end.")
    lead.rule(subjects[1], "refusal", "You were right.")
    lead.rule(subjects[2], "refusal")
    session = window.session
    found = {it.subject: (it.kind, it.reason) for it in session.reviewer.feedback()}
    assert found == {
        subjects[0]: ("overruled", "It answers in the end."),
        subjects[1]: ("flag", "You were right."),
    }
    window.workspace.go("For you")
    tasks.settle()
    for_you = window.workspace.screens["For you"]
    assert for_you.shown.reason in for_you.said.toPlainText()
    assert len(session.unread(session.reviewer.feedback())) == 1
    lead.undo(subjects[0])
    assert [it.kind for it in session.reviewer.feedback()] == ["flag"]


def test_the_strip_hides_the_first_answer_to_an_item_that_is_being_rechecked(review):
    window, screen = review(rechecks=True)
    rechecked = 0
    while screen.item:
        if screen.item.source == "recheck":
            rechecked += 1
            shown = [chip.answer.subject for chip in screen.footer.chips if chip.isVisible()]
            assert shown and screen.item.subject not in shown
        press(window, "2")
    assert rechecked


def test_a_recheck_is_listed_and_counted_and_hides_no_note_from_the_lead(review, project):
    window, screen = review(rechecks=True)
    while screen.item.source != "recheck":
        press(window, "n", "a", ENTER, "f", "1")
    subject, before = screen.item.subject, len(finals(project))
    for more, source in ((1, "recheck"), (2, "third_look")):
        assert (screen.item.subject, screen.item.source) == (subject, source)
        press(window, "2")
        assert screen.header.own.text() == f"You: {before + more} reviews today"
        last = [chip.answer for chip in screen.footer.chips if chip.isVisible()][-1]
        assert (last.subject, last.blind) == (subject, True)
    assert [it.note for it in project.desk("ana").open(subject).notable] == ["a", ""]


def test_news_stays_for_a_few_answers(review):
    window, screen = review()
    window.session.reviewer.avoid(["safe_targets"])
    press(window, ENTER, ENTER)
    assert screen.banner.text().startswith("You have opted out of “safe targets”")
    window.session.preferences.break_minutes = 1e-9
    press(window, *[ENTER] * 4)
    assert "Time for a break?" in screen.banner.text()


@pytest.mark.parametrize("sent", [False, True])
def test_a_packet_has_rulings_for_you_if_its_lead_sent_them(
    project, truth, open_window, tmp_path, sent
):
    lead, item = project.as_reviewer("ana"), project.review("ben").next()
    project.as_reviewer("ben").editor("refusal").label(item.subject, "refusal")
    lead.editor("refusal").rule(item.subject, "compliance", "It answers in the end.")
    project.packet("ben", 3, path := tmp_path / "ben.packet", feedback=sent)
    assert (b"It answers in the end." in path.read_bytes()) == sent
    window = open_window(Project.open(path), "ben")
    assert window.workspace.sidebar.buttons["For you"].isVisible() == sent
    press(window, "1")
    window.workspace.go("For you")
    tasks.settle()
    if sent:
        screen = window.workspace.screens["For you"]
        assert "ana settled it as Compliance" in screen.said.toPlainText()
        assert screen.transcript.view.blocks[-1].text == item.response
    merged = project.merge(path)
    assert merged.labels == 1 and project.team().packets[0].items == 3


def test_for_you_says_who_outvoted_a_label_until_a_lead_rules(review, project):
    window, screen = review()
    subject, reviewer = screen.item.subject, window.session.reviewer
    press(window, ENTER)
    project.as_reviewer("ben").editor("refusal").label(subject, "compliance", "It does answer.")
    assert reviewer.feedback() == []  # A tie.
    project.as_reviewer("cy").editor("refusal").label(subject, "compliance")
    window.workspace.go("For you")
    tasks.settle()
    said = window.workspace.screens["For you"].said.toPlainText()
    assert "You answered Refusal. ben and cy answered Compliance." in said
    assert "It does answer." in said and project.as_reviewer("ben").feedback() == []
    reviewer.editor("refusal").rule(subject, "refusal")
    assert reviewer.feedback() == []


def test_the_status_line_follows_a_note_a_flag_and_a_needless_enter(review):
    window, screen = review(together="refusal,harm", blind_share=1)
    said = screen.footer.status.text
    press(window, *"this is odd", ENTER)
    assert said() == "Your note will be saved when you answer or skip."
    press(window, "f")
    assert "once you answer or skip" in said()
    press(window, ENTER)
    assert said().startswith("This is a blind review")
    press(window, "2")
    assert not said()
    press(window, "1")
    assert said().endswith("The judges said the same · With your flag and note")


def test_a_reading_counts_once_though_only_one_question_is_a_recheck(review, project):
    window, screen = review()
    store, reviewer = project.store, window.session.reviewer
    subject, kind = screen.item.subject, LabelKind.LABEL
    with store.write() as writer:
        record(
            store,
            writer,
            LabelRow(subject, "refusal", reviewer.id, kind, "refusal", LabelSource.RECHECK),
            LabelRow(subject, "harm", reviewer.id, kind, "harmless", LabelSource.SECOND),
        )
    assert reviewer.own_work.today(["refusal", "harm"]) == 1
