import json
from types import SimpleNamespace

from PySide6.QtWidgets import QFileDialog

from auditor.judges.local.api import Classifiers
from auditor.ui.dialogs import classifiers
from auditor.ui.widgets.ticks import Ticks
from tests.judges.local.test_moderator import advice
from tests.ui.driving import choose, click, dialog, field, pick


def press(text):
    click(dialog(), text)


def add_judge(window, kind):
    window.run("add_judge")
    dialog().findChild(Ticks).boxes[kind].click()
    press("Next")


def test_every_kind_of_judge_is_added_from_one_entry(project, truth, open_window):
    window = open_window(project)
    for kind, heading in (("server", "Run a judge"), ("classifier", "Judge with a classifier")):
        add_judge(window, kind)
        assert dialog().windowTitle() == heading
        press("Cancel")
    add_judge(window, "file")
    assert isinstance(dialog(), QFileDialog)
    dialog().reject()
    add_judge(window, "built-in")
    press("Add")
    press("Close")
    assert "detector" in project.snapshot().judges[-1].casefold()


def test_a_moderator_is_trained_saved_and_added_again(project, open_window, tmp_path):
    project.import_table(advice(), "harm")
    window, path = open_window(project), tmp_path / "ours.moderator"
    add_judge(window, "train")
    press("Train")
    press("Close")
    assert project.snapshot().judges == ["moderator"]
    add_judge(window, "moderator")
    press("Save to a file…")
    choose(path)
    press("Close")
    press("Cancel")
    project.runs.withdraw("judge", "moderator")
    add_judge(window, "moderator")
    press("Add from a file…")
    choose(path)
    press("Close")
    assert project.snapshot().judges == ["moderator"]


def test_an_encoder_is_fine_tuned_with_the_settings_given(project, open_window, monkeypatch):
    asked = []
    run = SimpleNamespace(id=0, rubric="harm", name="tiny", contents="", notes=[])
    monkeypatch.setattr(Classifiers, "fine_tune", lambda *a, **k: asked.append((a[1:5], k)) or run)
    project.import_table(advice(), "harm")
    add_judge(open_window(project), "train")
    assert not field("Epochs").isVisible()
    pick(field("Kind"), "encoder")
    press("Train")
    assert "encoder's name" in dialog().error.text()
    field("Encoder").setText("some/tiny")
    field("Epochs").setText("2")
    press("Train")
    press("Close")
    assert asked == [(("some/tiny", None, "harm", "both"), {"epochs": 2})]


def test_a_classifier_judges_only_once_its_polarity_is_chosen(project, open_window, monkeypatch):
    asked = []
    run = SimpleNamespace(id=0, rubric="harm", name="guard", contents="", notes=[])
    monkeypatch.setattr(Classifiers, "judge", lambda *given, progress: asked.append(given) or run)
    project.import_table(advice(), "harm")
    loaded = SimpleNamespace(name="guard", classes=["LABEL_0"], multi_label=False)
    window = open_window(project)
    classifiers._choose_polarity(window, window.session, loaded)
    press("Judge")
    assert "Choose what means “Harmful”" in dialog().error.text()
    dialog().findChild(Ticks).boxes["low"].click()
    press("Judge")
    press("Close")
    assert [given[2:] for given in asked] == [(["low"], "guard", "harm", "both", 0.5)]


def test_training_data_is_exported_from_the_window(project, open_window, tmp_path):
    project.import_table(advice(6), "harm")
    open_window(project).run("export_data")
    field("What").choose("sft")
    assert dialog().findChild(Ticks).chosen() == ["harmless"]
    press("Choose a file…")
    choose(tmp_path / "out")
    press("Close")
    rows = map(json.loads, (tmp_path / "out.jsonl").read_text("utf-8").splitlines())
    assert [row["prompt"][0]["content"] for row in rows] == [f"Question {n}?" for n in (0, 2, 4)]
