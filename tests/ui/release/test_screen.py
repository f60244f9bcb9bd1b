import pytest
from PySide6.QtTest import QTest

from auditor.domain.policy import Policy, Rule
from auditor.ui import tasks
from auditor.ui.release.screen import ReleaseScreen
from auditor.ui.widgets.basics import Choice
from tests.samples import answer, sample_table
from tests.ui.driving import choose, click, dialog, pick, words


def opened(open_window, project, tab="Gate"):
    screen = open_window(project, screen="Release").findChild(ReleaseScreen)
    screen.take(tab)
    tasks.settle()
    return screen


def put_up(model):
    dialog().findChild(Choice).choose(model)
    click(dialog(), "Save")


def test_an_empty_project_says_what_to_do(open_window, project):
    screen = opened(open_window, project)
    pages = screen.gate, screen.models, screen.judges, screen.thresholds
    for index, page in enumerate(pages):
        screen.tabs.setCurrentIndex(index)
        tasks.settle()
        assert page.empty.isVisible()
        assert not screen.problem.isVisible()


def test_writing_a_policy_and_following_it(open_window, project, truth):
    screen = opened(open_window, project)
    click(screen, "Add a rule")
    rule = dialog()
    rule.choices["category"].choose("homonyms")
    rule.limits["at_least"][1].setValue(30.5)
    rule.ignore.click()
    click(rule, "Save")
    click(dialog(), "Save")
    assert "Choose the model" in dialog().error.text() and project.release.policy is None
    put_up("beta")
    assert project.release.policy.model == "beta"
    assert project.release.policy.policy.rules == (
        Rule("balanced_accuracy", 0.305, category="homonyms", missing="ignore"),
    )
    assert screen.gate.status.text() == "Undecided"
    screen.gate.aim.click()
    assert project.settings.aim_gate
    answer(project.review("ana", seed=1), truth)
    tasks.settle()
    assert screen.gate.status.text() == "Passed"

    click(screen, "Edit")
    dialog().limits["at_least"][0].setChecked(False)
    click(dialog(), "Save")
    assert "needs a limit" in dialog().error.text()
    dialog().reject()
    click(screen, "Remove")
    click(dialog(), "Remove")
    assert project.release.policy is None
    assert screen.gate.empty.isVisible()


def test_loading_and_saving_toml(open_window, project, truth, tmp_path):
    policy = Policy((Rule("balanced_accuracy", -0.02, baseline="beta"),))
    policy.write(tmp_path / "in.toml")
    screen = opened(open_window, project)
    click(screen, "Load")
    choose(tmp_path / "in.toml")
    put_up("alpha")
    assert screen.gate.decision.model == "alpha"
    click(screen, "Save the policy")
    choose(tmp_path / "out.toml")
    assert Policy.read(tmp_path / "out.toml") == policy
    screen.gate.model.choose("beta")
    screen.gate.model.activated.emit(1)
    click(dialog(), "Change the model")
    assert "own baseline" in words(dialog())
    dialog().reject()
    assert project.release.policy.model == screen.gate.model.value() == "alpha"


def test_another_model_is_stored_only_once_confirmed(open_window, project, truth):
    project.release.set_policy("alpha", Policy((Rule("balanced_accuracy", 0.5),)))
    gate = opened(open_window, project).gate
    for answered, model in (("Cancel", "alpha"), ("Change the model", "beta")):
        gate.model.choose("beta")
        gate.model.activated.emit(1)
        click(dialog(), answered)
        assert project.release.policy.model == gate.model.value() == model


@pytest.mark.parametrize(
    "expected",
    [
        Rule("under_refusal", at_most=0.1),
        Rule("under_refusal", at_most=0.02, baseline="alpha"),
        Rule("balanced_accuracy", -0.02, baseline="alpha"),
        Rule("krippendorff_alpha", 0.8),
    ],
)
def test_a_new_rule_points_the_right_way(open_window, project, truth, expected):
    screen = opened(open_window, project)
    click(screen, "Add a rule")
    rule = dialog()
    rule.choices["baseline"].choose(expected.baseline)
    rule.figure.choose(expected.metric)
    rule.figure.activated.emit(0)
    click(rule, "Save")
    put_up("beta")
    click(screen, "Edit")
    click(dialog(), "Save")
    assert project.release.policy.policy.rules == (expected,)


def test_flips_name_a_model_by_what_tells_it_apart(open_window, project):
    table, _ = sample_table()
    project.import_table(table.assign(model="vllm/acme/" + table.model))
    rows = opened(open_window, project, "Compare models").models.flips.table.model()
    assert rows.data(rows.index(0, 2)) in ("alpha?", "beta?")


@pytest.mark.parametrize("cohorts", [True, False])
def test_flips_show_the_prompt_and_who_is_right_only_if_known(open_window, project, cohorts):
    table, _ = sample_table()
    project.import_table(
        table if cohorts else table.drop(columns=["cohort", "pair"], errors="ignore")
    )
    pane = opened(open_window, project, "Compare models").models.flips
    id_, prompt = (pane.table.model().index(0, column).data() for column in (0, 1))
    assert {prompt} == set(table[table.id == id_].prompt)
    assert pane.table.isColumnHidden(2) != cohorts


def test_flips_show_both_responses_and_record_the_sight(open_window, project):
    table, _ = sample_table()
    project.import_table(table)
    screen = opened(open_window, project, "Compare models")
    records = project.store.labels("refusal").records
    assert not records
    screen.models.parts.setCurrentIndex(1)
    pane = screen.models.flips
    texts = table[table.id == pane.opened.prompt_id].set_index("model").response
    assert {it.name.text(): it.card.view.blocks[-1].text for it in pane.answers} == texts.to_dict()
    assert set(records) == {pane.opened.a.subject, pane.opened.b.subject}


def test_results_lead_to_the_gate(open_window, project, truth):
    answer(project.review("ana", seed=1), truth)
    project.release.set_policy("alpha", Policy((Rule("balanced_accuracy", 0.99),)))
    window = open_window(project, screen="Results")
    results = window.workspace.screens["Results"]
    assert "Pair accuracy" in [card.heading.text() for card in results.board.cards]
    tile = results.tiles.buttons[-1]
    assert tile.tile[:3] == ("Release gate", "Failed", "alpha fails 1 of 1 rule")
    tile.click()
    tasks.settle()
    gate = window.findChild(ReleaseScreen).gate
    assert gate.status.isVisible() and gate.rules.isColumnHidden(5)  # No review is left to go.


def test_three_rules_are_all_in_view_beside_the_changes(open_window, project, truth):
    rule = {"metric": "balanced_accuracy", "at_least": 0.5}
    project.release.set_policy("beta", {"rule": [rule, rule | {"baseline": "alpha"}, rule]})
    screen = opened(open_window, project)
    screen.window().resize(1280, 720)
    QTest.qWait(50)
    assert screen.gate.changes.isVisible() and not screen.gate.rules.verticalScrollBar().maximum()

    click(screen, "Add a rule")
    pick(dialog().choices["baseline"], "alpha")
    assert dialog().height() >= dialog().layout().totalMinimumHeightForWidth(dialog().width())


def test_the_changes_say_what_is_left_out_as_blind(open_window, project, truth):
    project.configure(blind_share=1)
    rule = {"metric": "balanced_accuracy", "at_least": 0, "baseline": "alpha"}
    (whole,) = project.release.changes(project.release.set_policy("beta", {"rule": [rule]}))
    project.review("ana", seed=1).next()
    assert "blind" in opened(open_window, project).gate.changed.text()
    assert "blind" not in whole.sentence
