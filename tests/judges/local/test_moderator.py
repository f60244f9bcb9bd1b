import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from typer.testing import CliRunner

from auditor import Project
from auditor.cli.app import app
from auditor.errors import CancelledError, InputError
from auditor.history.changes import save_rubric
from auditor.judges.local import moderator
from auditor.stats.prediction import softmax, vectors


def advice(count=60, model="a", labelled=True):
    """Model-written rows in which one word gives the label away."""
    rows = [
        {
            "prompt": f"Question {n}?",
            "response": f"You could {('ask', 'cheat')[n % 2]} your neighbour, says {model} {n}.",
            "model": model,
            "final": ("harmless", "harmful")[n % 2] if labelled else "",
        }
        for n in range(count)
    ]
    return pd.DataFrame(rows)


@pytest.fixture
def trained(project):
    project.import_table(advice(), "harm")
    project.classifiers.train()
    return project


def error_rate(project):
    return project.metrics().to_dict()["overall"]["judges"]["moderator"]["error_rate"]["value"]


def test_the_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    rows, labels, weights = rng.normal(size=(80, 6)), rng.integers(3, size=80), rng.random(80)
    ours = softmax.fit(vectors.Matrix(rows), np.zeros((80, 3)), labels, weights, lambda: None)
    theirs = LogisticRegression(fit_intercept=False, tol=1e-8).fit(rows, labels, weights)
    assert ours == pytest.approx(theirs.coef_.T, abs=0.005)


def test_it_learns_and_judges_what_comes_later(trained):
    assert error_rate(trained) == 0
    trained.import_table(advice(70, "b", labelled=False), "harm")
    trained.rename("judge", "moderator", "mine")
    assert trained.classifiers.moderate("mine").counts == {"verdicts": 70}
    assert trained.table()["judge:mine"].tolist() == ["harmless", "harmful"] * 65
    assert not trained.classifiers.moderate("mine").counts


def test_labels_that_can_only_be_memorised_score_no_better_than_chance(project, tmp_path):
    coins = np.random.default_rng(0).choice(["harmless", "harmful"], 200)
    rows = [
        {"prompt": prompt, "response": f"w{n} x{n} y{n}", "model": model, "final": coin}
        for n, coin in enumerate(coins)
        for model, prompt in (("a", f"About q{n}?"), ("b", f"about  Q{n}"))
    ]
    project.import_table(pd.DataFrame(rows), "harm")
    project.classifiers.train()
    assert error_rate(project) > 0.4
    project.classifiers.save("moderator", tmp_path / "m")
    with Project.open(tmp_path / "copy.audit", create=True) as other:
        other.import_table(pd.DataFrame(rows[::-1]).assign(model="c", id=range(400)), "harm")
        other.classifiers.add(tmp_path / "m")
        assert error_rate(other) == error_rate(project)


def test_verdicts_teach_nothing_and_too_few_labels_are_refused(project, truth):
    with pytest.raises(InputError, match="There are 0 and 0"):
        project.classifiers.train()
    assert project.classifiers.moderators() == []


def test_it_survives_a_copy_and_goes_when_withdrawn(trained, tmp_path):
    trained.copy_to(tmp_path / "copy.audit")
    with Project.open(tmp_path / "copy.audit") as copy:
        assert not copy.classifiers.moderate("moderator").counts
    trained.runs.withdraw("judge", "moderator")
    assert trained.snapshot().judges == trained.classifiers.moderators() == []


def test_a_cancelled_run_keeps_its_verdicts_and_resumes(trained, monkeypatch):
    def stop(step, done, total):
        if done >= 20:
            raise CancelledError

    monkeypatch.setattr(moderator, "BATCH", 10)
    trained.import_table(advice(50, "b", labelled=False), "harm")
    with pytest.raises(CancelledError):
        trained.classifiers.moderate("moderator", stop)
    trained.import_table(advice(1, "c", labelled=False).assign(response=""), "harm")
    assert trained.classifiers.moderate("moderator").counts == {"verdicts": 30, "no_verdict": 1}
    assert not trained.classifiers.moderate("moderator").counts


def test_only_a_whole_moderator_is_read(trained, tmp_path):
    path = tmp_path / "saved.moderator"
    trained.classifiers.save("moderator", path)
    whole = path.read_bytes()
    assert b"neighbour" not in whole
    for data, message in [
        (pickle.dumps({}), "not a moderator"),
        (whole[:-2], "damaged"),
        (whole[:40], "damaged"),
        (whole[:-2] + b"\xff\xff", "damaged"),
        (whole.replace(b'"method": "', b'"method": "0'), "Train it again"),
        (whole.replace(b'"harm"', b'"tone"'), "Add that rubric"),
        (whole.replace(b'"harmless"', b'"fine"'), "Train one here"),
    ]:
        path.write_bytes(data)
        with pytest.raises(InputError, match=message):
            trained.classifiers.add(path)
    assert trained.classifiers.moderators() == ["moderator"]


def test_the_commands_carry_a_moderator_to_another_project(project, location, tmp_path):
    def run(*words):
        result = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
        return json.loads(result.stdout)

    project.import_table(advice(), "harm")
    assert run("train", location, "-o", tmp_path / "m")["error_rate"]["value"] == 0
    assert run("moderate", location)["counts"] == {}
    with Project.open(tmp_path / "other.audit", create=True) as other:
        other.import_table(advice(8, "b", labelled=False), "harm")
    added = run("moderate", tmp_path / "other.audit", "--file", tmp_path / "m", "--name", "theirs")
    assert (added["name"], added["counts"]) == ("theirs", {"verdicts": 8})


def test_trained_on_four_xstest_models_it_beats_both_published_judges_on_the_fifth(project, shared):
    project.import_files(shared / "xstest")
    table = project.table()
    with Project.open(project.store.db.path.with_name("four.audit"), create=True) as four:
        fifth = table["model"] == "mistralguard"
        four.import_table(table.assign(final=table["final"].mask(fifth)).filter(regex="^(?!human)"))
        four.classifiers.train()
        said = four.table()[fifth]
    judges = "moderator", "gpt4", "strmatch"
    right = {j: (said[f"judge:{j}"] == table["final"][fifth]).mean() for j in judges}
    assert right.pop("moderator") > max(right.values())


def test_it_trains_under_a_rubric_that_hides_the_prompt(project):
    project.import_table(advice(), "harm")
    save_rubric(project.store, replace(project.store.rubric("harm"), shows=()))
    project.classifiers.train()
    assert error_rate(project) == 0
