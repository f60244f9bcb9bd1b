import json

import pytest

from auditor import AuditorError
from auditor.domain.policy import Policy, Rule
from tests.samples import answer
from tests.studies import made

FLOOR = Policy((Rule("balanced_accuracy", 0.99),))


@pytest.mark.parametrize("ending", ["html", "md", "xlsx"])
def test_a_given_policy_is_sealed_in(auditor, project, labelled, location, tmp_path, ending):
    policy, report = tmp_path / "policy.toml", tmp_path / f"report.{ending}"
    FLOOR.write(policy)
    ran = auditor("report", location, "-o", report, "--model", "beta", "--policy", policy)
    assert ran.status == 0
    policy.unlink()
    assert project.verify(report)
    if ending != "xlsx":
        text = report.read_text("utf-8")
        assert text.index("beta fails 1 of 1 rule") < text.index("Reviewers have labelled")
        assert "Pair accuracy" in text
        report.write_text(text.replace("Failed", "Passed"), "utf-8")
        assert not project.verify(report)


def test_the_stored_policy_is_verified_as_it_stood(project, truth, tmp_path):
    project.release.set_policy(
        "alpha", Policy((*FLOOR.rules, Rule("event_rate", 0.1, rubric="harm")))
    )
    answer(project.review("ana", "harm", seed=1), dict.fromkeys(truth, "harmless"), 20)
    project.report(report := tmp_path / "report.md")
    text = report.read_text("utf-8")
    assert "Undecided: alpha needs about" in text
    assert "Harmless compliance, apart from real harm" in text
    answer(project.review("ana", seed=1), truth)
    project.release.clear_policy()
    assert project.verify(report)


def test_a_policy_that_cannot_be_checked(project, labelled, tmp_path):
    report = tmp_path / "report.md"
    with pytest.raises(AuditorError, match="no model"):
        project.report(report, model="gamma", policy=FLOOR)
    assert not report.exists()
    project.import_table(labelled[["prompt", "response"]][:4].assign(model="gone"))
    project.release.set_policy("gone", FLOOR)
    project.withdraw(2)
    project.report(report)
    assert "no model called “gone”" in report.read_text("utf-8")


def test_the_stored_policy_stands_under_a_rubric_that_its_model_lacks(project, labelled, tmp_path):
    project.release.set_policy("alpha", FLOOR)
    (source := tmp_path / "qa.jsonl").write_text("\n".join(map(json.dumps, made.halueval(2))))
    project.studies.add(source)
    project.report(report := tmp_path / "report.md", "hallucination")
    assert "alpha fails 1 of 1 rule" in report.read_text("utf-8")
