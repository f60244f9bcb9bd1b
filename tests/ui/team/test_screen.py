import pandas as pd
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QPlainTextEdit

from auditor import AuditorError, Project
from auditor.history.review_rules import seen
from auditor.ui import tasks
from auditor.ui.dialogs.contents import show_contents
from auditor.ui.disputes import screen as disputes_screen
from auditor.ui.shell.screens import SCREENS
from auditor.ui.team import sharing
from auditor.ui.team.merging import offer_merge
from tests.samples import answer
from tests.ui.driving import click, dialog, finals, press, undo, words


@pytest.fixture
def ties(project, open_window, monkeypatch):
    """The Disputes screen on three ties."""
    monkeypatch.setattr(disputes_screen, "GLANCE_SECONDS", 0)
    said = {"human:ben": "refusal", "human:<b>cy": "compliance"}
    project.import_table(pd.DataFrame({"prompt": list("xyz"), "response": "Hm.", **said}))
    window = open_window(project, screen="Disputes")
    return window, window.workspace.screens["Disputes"]


def test_one_key_rules_and_undo_brings_it_back(project, ties):
    window, screen = ties
    first = screen.opened.item.subject
    assert "<b>cy" in words(screen)
    press(window, "n")
    QTest.keyClicks(screen.reason, "1 reason")
    press(window, Qt.Key.Key_Return)
    press(window, "s", modifier=Qt.KeyboardModifier.ControlModifier)
    press(window, "2")
    assert finals(project) == {first: "refusal"}
    assert [example.reason for example in project.rubric().examples] == ["1 reason"]
    assert screen.opened.item.subject != first and len(screen.list.disputes) == 2
    assert not screen.reason.text() and not screen.example.isChecked()
    undo(window)
    assert screen.opened.item.subject == first
    assert not finals(project) and not project.rubric().examples
    press(window, "1", "1", "1", "1")
    assert len(finals(project)) == 3 and "No disputes" in words(screen)


def test_nothing_is_ruled_unseen(project, ties, monkeypatch):
    window, screen = ties
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_1, Qt.KeyboardModifier.NoModifier, "1", True)
    QApplication.sendEvent(screen, held)
    assert not finals(project)
    shown = screen.opened.item.subject
    project.set_lead("lee")
    project.desk("lee").rule(shown, "refusal")
    tasks.settle()
    assert screen.opened.item.subject == shown and "lee" in words(screen)
    monkeypatch.setattr(disputes_screen, "GLANCE_SECONDS", 1000)
    press(window, Qt.Key.Key_Right, "1")
    assert screen.opened.item.subject != shown and len(finals(project)) == 1


def test_a_leads_own_blind_review_is_spoilt_only_on_purpose(project, truth, open_window):
    project.configure(second_share=1)
    lead, review = project.desk("ana").person, project.review("ben")
    review.submit(item := review.next(), "refusal", "Odd one", flag=True)
    window = open_window(project, screen="Disputes")
    screen, label_index = window.workspace.screens["Disputes"], project.store.labels("refusal")
    assert "ben" not in words(screen) and not seen(label_index, lead, item.subject).others
    assert not screen.labels.isEnabled()
    press(window, " ")
    assert "ben" in words(screen) and seen(label_index, lead, item.subject).others


def test_the_team_screen_sets_rules_and_names_leads(project, truth, open_window):
    window = open_window(project, screen="Team")
    answer(project.review("ben"), truth, 3)
    screen = window.workspace.screens["Team"]
    screen.rules.share.setValue(50)
    screen.rules.blind.click()
    tasks.settle()
    assert (project.settings.second_share, project.settings.blind_share) == (0.5, 1)
    assert screen.reviewers.item(1, 1).text() == "3"
    screen.reviewers.selectRow(1)
    click(screen, "Make a lead")
    assert screen.reviewers.item(1, 0).text() == "ben (lead)"


def test_a_packet_from_the_window_and_back(project, truth, open_window, tmp_path, monkeypatch):
    path = tmp_path / "ben.packet"
    monkeypatch.setattr(sharing, "choose_destination", lambda *given: given[-1](path))
    window = open_window(project, screen="Team")
    screen = window.workspace.screens["Team"]
    click(screen, "Make a packet")
    dialog().findChild(QLineEdit).setText("ben")
    click(dialog(), "Save as")
    assert "holds 80 items" in words(dialog())
    dialog().accept()
    with Project.open(path) as packet:
        answer(packet.review("ben"), truth, 2)
    assert offer_merge(window, window.session, [path], window.open)
    click(dialog(), "Merge")
    assert "2 labels by ben" in words(dialog())
    dialog().accept()
    assert screen.packets.item(0, 3).text() == "2 of 80"
    screen.packets.selectRow(0)
    click(screen, "Stop waiting")
    click(dialog(), "Stop waiting")
    assert "STILL OUT" not in words(screen)


def test_the_window_asks_about_changes_and_undoes_a_merge(project, truth, open_window, tmp_path):
    window = open_window(project, screen="Team")
    project.copy_to(path := tmp_path / "ben.audit")
    with Project.open(path) as copy:
        answer(copy.review("ben", seed=1), truth, 2)
        copy.configure(precision=0.2)
    for choice, precision in (("Merge without changes", 0.03), ("Merge and accept changes", 0.2)):
        offer_merge(window, window.session, [path], window.open)
        click(dialog(), "Merge")
        assert "from 0.03 to 0.2" in dialog().findChild(QPlainTextEdit).toPlainText()
        click(dialog(), choice)
        assert project.settings.precision == precision
        if precision == 0.03:
            dialog().accept()
    click(dialog(), "Undo this merge")
    dialog().accept()
    assert project.settings.precision == 0.03 and project.store.labels("refusal").finals
    show_contents(window, window.session)
    dialog().imports.selectRow(1)
    click(dialog(), "Undo merge")
    click(dialog(), "Undo merge")
    assert not project.store.labels("refusal").finals


def test_other_projects_are_opened_and_their_packets_refused(project, truth, open_window, tmp_path):
    project.packet("ben", 2, tmp_path / "ben.packet")
    window = open_window(Project.open(tmp_path / "other.audit", create=True))
    assert not offer_merge(window, window.session, [project.store.db.path], window.open)
    with pytest.raises(AuditorError, match="another project"):
        offer_merge(window, window.session, [tmp_path / "ben.packet"], window.open)


def test_looking_into_a_packet_leaves_one_oneself(project, truth, open_window, tmp_path):
    project.packet("ben", 2, tmp_path / "ben.packet")
    window = open_window(Project.open(tmp_path / "ben.packet"), name=None)
    click(window, "Start")
    assert window.session.reviewer.name == "ben"
    window.open(project.store.db.path)
    tasks.settle()
    assert "Nobody leads" in words(window)
    press(window, *"lee", Qt.Key.Key_Return)
    assert (window.session.reviewer.name, window.session.reviewer.is_lead) == ("lee", True)


def test_many_votes_are_shown_as_shares(project, open_window):
    said = {f"human:rater{at}": "refusal" if at < 11 else "compliance" for at in range(20)}
    project.import_table(pd.DataFrame({"prompt": ["x"], "response": "Hm.", **said}))
    shown = words(open_window(project, screen="Disputes").workspace.screens["Disputes"])
    assert "11 of 20 (55%)" in shown and "9 of 20 (45%)" in shown and "rater" not in shown


def test_disputes_under_a_rubric_asked_alongside_are_counted_and_offered(project, open_window):
    said = {"human:ben#harm": "harmful", "human:cy#harm": "harmless", "judge:j#refusal": "refusal"}
    project.import_table(pd.DataFrame({"prompt": list("xy"), "response": "Hm.", **said}))
    project.configure(together="refusal,harm")
    window = open_window(project, screen="Disputes")
    window.session.choose_rubric("refusal")
    tasks.settle()
    screen = window.workspace.screens["Disputes"]
    assert SCREENS["Disputes"].badge(window.session) == 2
    assert "No disputes under this rubric" in words(screen)
    click(screen, "2 disputes under Harm")
    assert len(screen.list.disputes) == 2 and "under" not in screen.elsewhere.text()


def test_a_tie_two_judges_and_the_guideline_are_all_in_view(project, open_window):
    said = {"human:ben": "refusal", "human:cy": "compliance"}
    said |= {"judge:one": "refusal", "judge:two": "refusal"}
    project.import_table(pd.DataFrame({"prompt": list("xyz"), "response": "Hm.", **said}))
    case = open_window(project, screen="Disputes").workspace.screens["Disputes"].case
    QTest.qWait(50)
    assert case.guideline.isVisible() and not case._side.verticalScrollBar().maximum()
