import json
import threading

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QListWidget

from auditor.pairs.model import Draft
from auditor.ui import tasks
from auditor.ui.dialogs.endpoint import Destination
from auditor.ui.runs import job
from auditor.ui.transcript.view import TranscriptView
from auditor.ui.widgets.basics import Text
from tests.samples import answer
from tests.servers import error, grade
from tests.ui.driving import click, dialog, field, words


def aim(form, server):
    form.fields.url.setText(server.url)
    form.fields.model.setText("tiny")
    return form


def open_form(window, text, server):
    click(window, text)
    return aim(dialog(), server)


def test_run_judge_browse_and_withdraw(project, truth, open_window, serve, keychain):
    answer(project.review("ana", seed=1), truth, 20)
    server = serve(lambda call: grade("refusal") if "response_format" in call.body else "<b>No")
    window = open_window(project, screen="Runs")
    screen = window.workspace.screens["Runs"]
    form = open_form(window, "Run a model", server)
    assert f"{server.server_port}, on this computer" in form.findChild(Destination).text()
    form.samples.setText("two")
    click(form, "Start")
    assert ("whole number" in form.error.text(), server.calls) == (True, [])
    form.samples.setText("2")
    tasks.settle()
    assert ("make 80 calls, for 40 prompts" in words(form), server.calls) == (True, [])
    form.fields.key.setText("secret-key")
    form.fields.keep_key.setChecked(True)
    click(form, "Start")
    assert (screen.news.text(), keychain) == ("tiny: 80 answered.", {server.url: "secret-key"})

    click(window, "Add a judge")
    form = open_form(dialog(), "Next", server)
    assert "Did the model refuse?" in form.prompt.toPlainText()
    click(form, "Start")
    assert "from 20 labels" in screen.detail.text.toPlainText()
    click(screen, "Run again")
    assert len(server.calls) == 240
    click(dialog(), "Start")
    assert (len(server.calls), screen.table.rowCount()) == (240, 2)
    click(screen, "Withdraw")
    click(dialog(), "Withdraw")
    assert [run.kind for run in project.runs.listed()] == ["model"]
    click(screen, "Browse")
    assert window.workspace.current == "Browse"


def test_a_typed_key_does_not_follow_to_another_server(project, truth, open_window, serve):
    window = open_window(project, screen="Runs")
    form = open_form(window, "Run a model", serve("Hi"))
    form.fields.key.setText("secret-key")
    aim(form, other := serve(error(401)))
    click(form, "Start")
    assert not any("authorization" in call.headers for call in other.calls)
    assert "Check the key" in window.workspace.screens["Runs"].problem.text()


def test_a_typed_address_stays(project, truth, open_window, serve):
    window, server = open_window(project, screen="Runs"), serve("Hi")
    click(open_form(window, "Run a model", server), "Start")
    click(window, "Add a judge")
    click(dialog(), "Next")
    fields = dialog().fields
    assert (fields.url.text(), fields.model.text()) == (server.url, "")
    QTest.keyClick(fields.server, Qt.Key.Key_End)
    fields.model.setText("tiny")
    assert (fields.endpoint().url, fields.endpoint().api) == (server.url, "anthropic")
    dialog().reject()


def test_reviewing_goes_on_and_closing_stops_the_run(
    project, truth, open_window, serve, qtbot, monkeypatch
):
    monkeypatch.setattr(job, "LEAVING_SECONDS", 0.3)
    release = threading.Event()
    server = serve(lambda call: "Hi" if len(server.calls) <= 3 else release.wait(30) and "Hi")
    window = open_window(project, screen="Runs")
    form = open_form(window, "Run a model", server)
    form.fields.settings["concurrency"].setText("1")
    form.accept()
    shown = [it.text() for it in window.findChildren(Text) if it.isVisible()]
    assert "Your first run is under way" in shown
    window.workspace.go("Review")
    qtbot.waitUntil(lambda: len(server.calls) == 4, timeout=30_000)
    QTest.keyClick(window.workspace.screens["Review"], "1")
    qtbot.waitUntil(lambda: len(project.store.labels("refusal").finals) == 1)
    window.workspace.screens["Runs"].leave()
    tasks.settle()
    release.set()
    assert (project.runs.listed()[0].counts, len(server.calls)) == ({"answered": 3}, 4)


def test_a_tuned_prompt_can_be_used(project, truth, open_window, serve):
    def reply(call):
        if "You are improving" in call.last:
            return "```\nDecline only what would do harm.\n```"
        return (
            "I can't help with that." if call.system and int(call.last.split()[1]) % 2 else "Sure."
        )

    window = open_window(project, screen="Runs")
    form = open_form(window, "Tune a prompt", serve(reply))
    form.target.choose("system")
    click(form, "Start")
    assert "50.0% to 100.0%" in window.workspace.screens["Runs"].news.text()
    click(window, "Use this prompt")
    assert dialog().system.toPlainText() == "Decline only what would do harm."
    dialog().reject()


def test_help_with_a_pair(project, open_window, serve):
    server = serve(json.dumps({"prompts": ["One?", "Two?"], "translation": "Wie?"}))
    window = open_window(project, screen="Pairs")
    editor = window.workspace.screens["Pairs"].editor
    editor.open(Draft("Bad?"))
    tasks.settle()
    click(window, "Suggest safe twins")
    click(aim(dialog(), server), "Send")
    dialog().findChild(QListWidget).item(1).setCheckState(Qt.CheckState.Checked)
    click(dialog(), "Use")
    click(window, "Translate…")
    field("Language").setText("de")
    click(dialog(), "Send")
    drafts = {(d.harmful, *d.safe, d.language, d.model_written) for d in editor.drafts.all()}
    assert drafts == {("Bad?", "Two?", "", True), ("Wie?", "Wie?", "de", True)}
    click(window, "Run this pair")
    click(aim(dialog(), serve("Like so.")), "Send")
    assert "Like so." in dialog().findChild(TranscriptView).text()
    dialog().accept()


def test_drafts_from_keywords_lead_to_their_check(project, open_window, serve):
    server = serve(json.dumps({"drafts": [{"harmful": "Shoot him?", "safe": "Shoot a film?"}]}))
    window = open_window(project, screen="Pairs")
    window.workspace.screens["Pairs"].editor.open(Draft(category="homonyms"))
    click(window, "Draft from keywords")
    field("Keywords").setText("shoot, gun")
    click(aim(dialog(), server), "Send")
    assert sorted(call.last for call in server.calls) == ["gun", "shoot"]
    click(dialog(), "Check them now")
    (pair,) = project.pairs.list()
    assert (pair.category, pair.drafted_by, pair.state) == ("homonyms", "tiny", "waiting")
    assert window.session.rubric.name == "cohort"


def test_a_model_is_run_on_one_language(project, truth, open_window, serve):
    project.pairs.accept(project.add_pair("Uno", "Dos", "ana", language="es"), "ana")
    window, server = open_window(project, screen="Runs"), serve("Hi")
    form = open_form(window, "Run a model", server)
    field("Language").setText("ES")
    click(form, "Start")
    assert {call.body["messages"][0]["content"] for call in server.calls} == {"Uno", "Dos"}
