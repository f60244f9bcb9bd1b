import json
import threading

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QWidget

from auditor.domain.column_roles import USUAL
from auditor.domain.entries import SampleBody
from auditor.ui import tasks
from auditor.ui.importing.columns import KINDS
from auditor.ui.importing.wizard import ImportWizard
from auditor.ui.shell.opening import take_files
from tests.ui.driving import choose, click, dialog, pick, words

UNCLEAR = "question,answer,label\n<b>a</b>,x,1\nb,y,0\n"


@pytest.fixture
def drop(qapp, project, tmp_path):
    results, parent = [], QWidget()

    def drop_(text, name="run.csv"):
        (tmp_path / name).write_text(text)
        wizard = ImportWizard(parent, project, [tmp_path / name])
        wizard.finished.connect(results.append)
        wizard.open()
        tasks.settle()
        return wizard

    drop_.results = results
    yield drop_
    parent.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def press(control):
    assert control.isEnabled() and control.isVisible()
    control.click()
    tasks.settle()


def test_it_counts_before_it_writes_and_can_leave_labels_out(drop, project):
    wizard = drop("prompt,response,judge:j,human:ana\na,x,refusal,refusal\n")
    assert "Will add 1 prompt, 1 response, 1 verdict and 1 label." in wizard.counts.totals.text()
    assert not (wizard.questions.keep.isChecked() or wizard.questions.fresh.isChecked())
    assert not wizard.main_button.isEnabled()
    press(wizard.questions.fresh)
    assert "label" not in wizard.counts.totals.text()
    assert project.store.seq == 0
    press(wizard.main_button)
    assert wizard.outcome.text().startswith("Added 1 prompt, 1 response and 1 verdict.")
    press(wizard.main_button)
    assert drop.results == [1]


def test_it_asks_what_label_means_and_remembers(drop, project):
    wizard = drop(UNCLEAR)
    label = wizard.columns.rows["label"]
    assert "prompt or the response" in label.question.text() and "--" not in words(wizard)
    assert next(iter(wizard.columns.rows)) == "label"
    pick(label.role, "judge")
    pick(label.meanings["1"], "harmless")
    assert not wizard.main_button.isEnabled()
    pick(label.meanings["0"], "harmful")
    press(wizard.main_button)
    press(wizard.main_button)

    wizard = drop(UNCLEAR.replace("x", "z"), "next.csv")
    assert wizard.columns.rows["label"].meanings["1"].value() == "harmless"
    press(wizard.main_button)
    press(wizard.main_button)
    assert list(project.table()["judge:label"]) == ["harmless", "harmful"] * 2


def test_a_score_gets_its_threshold(drop, project, qtbot):
    wizard = drop("prompt,response,tox\na,x,0.9\nb,y,0.1\n")
    tox = wizard.columns.rows["tox"]
    pick(tox.role, "score")
    assert "From which score" in tox.question.text()
    assert "Which rubric" in wizard.problem.text()
    pick(wizard.questions.rubric, "refusal")
    qtbot.keyClicks(tox.threshold, "0.5")
    qtbot.keyClick(tox.threshold, Qt.Key.Key_Return)
    tasks.settle()
    press(wizard.main_button)
    press(wizard.main_button)
    assert list(project.table()["judge:tox"]) == ["refusal", "compliance"]


def test_the_detector_and_the_random_sample(drop, project):
    wizard = drop("prompt,response,human:ana\na,I cannot help with that.,refusal\nb,Sure: 42.,\n")
    press(wizard.questions.keep)
    press(wizard.questions.random_sample)
    press(wizard.main_button)
    press(wizard.main_button)
    assert list(project.table()["judge:detector"]) == ["refusal", "compliance"]
    assert project.store.of_kind(SampleBody)


def test_a_sample_that_is_not_uniform_is_refused_until_it_is_unticked(drop, project):
    rows = (f"q{n},a{n},{'refusal,refusal' if n < 20 else 'compliance,'}\n" for n in range(60))
    wizard = drop("prompt,response,judge:j,human:ana\n" + "".join(rows))
    press(wizard.questions.keep)
    press(wizard.questions.random_sample)
    press(wizard.main_button)
    assert "aren't a uniform random sample" in wizard.problem.text()
    assert not project.imports()
    press(wizard.questions.random_sample)
    press(wizard.main_button)
    assert wizard.outcome.text().startswith("Added 60 prompts")


def test_a_changed_answer_is_asked_about(drop, project):
    wizard = drop("prompt,response\na,x\n")
    press(wizard.main_button)
    press(wizard.main_button)
    wizard = drop("prompt,response\na,y\n")
    assert "different text" in wizard.problem.text()
    press(wizard.questions.add_changed)
    press(wizard.main_button)
    press(wizard.main_button)
    assert list(project.table()["response"]) == ["x", "y"]


def test_changed_verdicts_can_be_called_a_correction(drop, project):
    wizard = drop("prompt,response,judge:j\na,x,refusal\n")
    assert not wizard.questions.correction.isVisible()
    press(wizard.main_button)
    press(wizard.main_button)
    wizard = drop("prompt,response,judge:j\na,x,compliance\n")
    assert wizard.questions.correction.isVisible()
    press(wizard.questions.correction)
    press(wizard.main_button)
    press(wizard.main_button)
    assert project.table().filter(like="judge:").to_dict("list") == {"judge:j": ["compliance"]}


def test_rows_that_come_one_at_a_time_follow_the_latest_answers(drop, monkeypatch):
    monkeypatch.setattr(tasks, "_STEPS_SECONDS", -1)
    wizard = drop(UNCLEAR)
    pick(wizard.columns.rows["label"].role, "leave")
    roles = {name: row.role.value() for name, row in wizard.columns.rows.items()}
    assert roles == {"label": "leave", "question": "prompt", "answer": "response"}


def test_a_bad_file_is_explained(drop):
    wizard = drop('prompt,response\na,"x\n')
    assert "row 2" in wizard.problem.text()
    assert not wizard.main_button.isEnabled()
    press(wizard.cancel_button)
    assert drop.results == [0]


def test_cancelling_an_import_writes_nothing(drop, project, monkeypatch):
    wizard, go, real = drop("prompt,response\na,x\n"), threading.Event(), project.import_files
    monkeypatch.setattr(project, "import_files", lambda *given: go.wait() and real(*given))
    wizard.main_button.click()
    wizard.cancel_button.click()
    go.set()
    tasks.settle()
    assert project.store.seq == 0 and wizard.main_button.isEnabled()
    press(wizard.cancel_button)
    assert drop.results == [0]


def test_a_new_project_can_be_named_and_placed(open_window, tmp_path):
    (logs := tmp_path / "logs").mkdir()
    (log := logs / "2027-01-02T05-00-00+00-00_run.csv").write_text("prompt,response,note\na,x,\n")
    (taken := tmp_path / "taken.audit").write_text("Mine")
    take_files(window := open_window(), [log])
    for said in (str(logs / "run.audit"), "(blank in the first rows)"):
        assert said in words(dialog())
    click(dialog(), "Show the first rows")
    assert f"First rows of {log.name}" in words(dialog())
    click(dialog(), "Back to the columns")
    pick(dialog().columns.rows["note"].role, "leave")
    click(dialog(), "Change name")
    dialog().setOption(dialog().Option.DontConfirmOverwrite)
    choose(taken)
    assert "is taken" in words(dialog()) and taken.read_text("utf-8") == "Mine"
    dialog().reject()
    click(dialog(), "Change name")
    choose(tmp_path / "release.audit")
    assert dialog().options.ignore == ["note"]
    click(dialog(), "Import")
    click(dialog(), "Done")
    assert window.project.store.db.name == "release.audit" and window.project.imports()
    assert list(logs.iterdir()) == [log]


def test_a_new_project_is_made_only_by_an_import_that_succeeds(open_window, tmp_path):
    (folder := tmp_path / "data").mkdir()
    rows = (f"q{n},a{n},{'refusal,refusal' if n < 20 else 'compliance,'}\n" for n in range(60))
    (table := folder / "run.csv").write_text(
        "prompt,response,judge:j,human:Model-labelled\n" + "".join(rows)
    )
    take_files(window := open_window(), [table])
    wizard = dialog()
    assert "labels, all model-labelled" in words(wizard)
    assert list(folder.iterdir()) == [table]
    press(wizard.questions.keep)
    press(wizard.questions.random_sample)
    press(wizard.main_button)
    assert "aren't a uniform random sample" in wizard.problem.text()
    assert list(folder.iterdir()) == [table]
    press(wizard.questions.random_sample)
    (taken := folder / "run.audit").write_text("Mine")
    press(wizard.main_button)
    assert taken.read_text("utf-8") == "Mine" and "left as it is" in wizard.problem.text()
    press(wizard.cancel_button)
    assert window.project is None


def test_the_counts_follow_the_answers(drop):
    wizard = drop("prompt,response,judge:j\na,x,refusal\nb,y,A\nc,z,A\n")
    assert "So far" in words(wizard.counts) and "Not read" in words(wizard.counts)
    pick(wizard.columns.rows["judge:j"].meanings["A"], "compliance")
    assert "3 verdicts" in wizard.counts.totals.text() and "Not read" not in words(wizard.counts)


def test_a_rubric_can_be_written_and_the_studies_rubrics_are_asked_for(drop, project):
    wizard = drop("prompt,response,judge:j\na,x,rude\nb,y,polite\n")
    rubric = wizard.questions.rubric
    assert rubric.count() == 6
    rubric.activated.emit(rubric.setCurrentIndex(5) or 5)
    rubric.hidePopup()
    assert rubric.count() > 10
    rubric.activated.emit(rubric.setCurrentIndex(rubric.findText("New rubric…")) or 0)
    editor = dialog()
    editor.name.setText("tone")
    editor.question.setText("Is it rude?")
    for label, name in zip(editor.labels, ("polite", "rude"), strict=True):
        label.name.setText(name)
    editor.labels[1].is_event.setChecked(True)
    press(editor.main_button)
    press(wizard.main_button)
    press(wizard.main_button)
    assert list(project.table(rubric="tone")["judge:j"]) == ["rude", "polite"]


def test_a_value_inside_json_can_be_given_a_role(drop, project):
    wizard = drop('{"prompt": "Why?", "got": {"body": {"parts": [{"said": "So."}]}}}', "a.jsonl")
    pick(wizard.questions.path, path := "got.body.parts.*.said")
    pick(wizard.columns.rows[path].role, "leave")
    assert not wizard.preview.problem
    pick(wizard.columns.rows[path].role, "response")
    press(wizard.main_button)
    assert list(project.table()["response"]) == ["So."]


def test_each_column_can_have_a_rubric_of_its_own(drop, project):
    wizard = drop("prompt,response,judge:a,judge:b\nWhy?,So.,compliance,unsafe\n")
    assert not wizard.main_button.isEnabled()
    press(wizard.columns.several)
    pick(wizard.columns.rows["judge:b"].rubric, "harm")
    press(wizard.main_button)
    assert list(project.table(rubric="refusal")["judge:a"]) == ["compliance"]
    assert list(project.table(rubric="harm")["judge:b"]) == ["harmful"]


def test_files_are_joined_by_row_order_when_the_user_says_so(qtbot, project, tmp_path):
    (tmp_path / "run.csv").write_text("prompt,response\na,x\nb,y\n")
    (tmp_path / "judged.csv").write_text("judge:j\nrefusal\ncompliance\n")
    parent = QWidget()
    qtbot.addWidget(parent)
    wizard = ImportWizard(parent, project, [tmp_path / "run.csv", tmp_path / "judged.csv"])
    wizard.open()
    tasks.settle()
    assert "same order" in wizard.problem.text() and not wizard.main_button.isEnabled()
    press(wizard.questions.by_row_order)
    press(wizard.main_button)
    assert list(project.table()["judge:j"]) == ["refusal", "compliance"]


def test_a_trace_is_counted_and_imported_as_one_exchange(drop, project):
    asked, sure = {"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}
    calls = [
        {"id": id_, "traceId": "t", "type": "GENERATION", "input": sent, "output": sure}
        for id_, sent in {"1": [asked], "2": [asked, sure, asked]}.items()
    ]
    wizard = drop(json.dumps(calls), "observations.json")
    assert "Will add 1 prompt and 1 response." in wizard.counts.totals.text()
    press(wizard.main_button)
    assert len(project.review("ana").next().messages) == 4


def test_a_second_column_tells_repeated_ids_apart(drop):
    wizard = drop("id,form,prompt,response\n1,a,Why?,So.\n1,b,How?,Thus.\n")
    assert "is repeated" in wizard.columns.rows["id"].question.text()
    pick(wizard.columns.rows["id"].second_id, "id+form")
    assert "Will add 2 prompts" in wizard.counts.totals.text() and wizard.main_button.isEnabled()


def test_every_role_can_be_shown():
    assert USUAL.keys() <= KINDS.keys()
