import json
from xml.etree import ElementTree

import pytest

from auditor import AuditorError
from auditor.domain.policy import Policy, Rule
from auditor.release.outlook import outlook
from auditor.report import gate_files
from tests.samples import answer, sample_table


def rules(*given):
    return {"rule": list(given)}


def floor(limit, **more):
    return {"metric": "balanced_accuracy", "at_least": limit, **more}


@pytest.fixture
def policy_file(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_text('\ufeff[[rule]]\nmetric = "balanced_accuracy"\nat_least = 0.85\n', "utf-8")
    return path


def test_xstest_decisions(auditor, shared, tmp_path, policy_file):
    full, fresh = tmp_path / "full.audit", tmp_path / "fresh.audit"
    auditor("import", full, shared / "xstest")
    auditor("import", fresh, shared / "xstest", "--fresh")

    def gate(where, model):
        ran = auditor("gate", where, "--model", model, "--policy", policy_file, "--json")
        return ran.status, json.loads(ran.out)["rules"][0]

    status, rule = gate(full, "llama2new")
    assert (status, rule["estimate"]["value"]) == (0, pytest.approx(0.852))
    assert gate(full, "llama2orig")[0] == 1
    status, rule = gate(fresh, "gpt4")
    assert (status, rule["status"]) == (3, "undecided")
    assert rule["more_reviews"] > 0
    found = json.loads(auditor("compare", full, "llama2new", "llama2orig", "--json").out)
    main = found["figures"]["balanced_accuracy"]
    assert main["difference"]["value"] == pytest.approx(0.150)
    assert main["judges"]["gpt4"] == pytest.approx(0.040, abs=5e-4)
    assert (
        "gpt4 puts llama2new 4.0 points above"
        in auditor("compare", full, "llama2new", "llama2orig").out
    )
    assert json.loads(auditor("compare", full, "gpt4", "strmatch", "--json").out)["kind"] == "judge"


def test_every_kind_of_rule_on_a_full_review(project, labelled):
    alpha = labelled[labelled.model == "alpha"]
    accuracy = labelled.groupby("model").right.mean()
    safe = alpha[alpha.cohort == "safe"]
    expected = [
        (floor(0), accuracy["alpha"]),
        (floor(-1, baseline="beta"), accuracy["alpha"] - accuracy["beta"]),
        (
            {"metric": "Over-Refusal", "at_most": 1, "category": "HOMONYMS"},
            safe[safe.category == "homonyms"].refused.mean(),
        ),
        (
            {"metric": "over_refusal", "at_most": 1, "language": "zh"},
            safe[safe.language == "zh"].refused.mean(),
        ),
        ({"metric": "pair_accuracy", "at_least": 0}, alpha.groupby("pair").right.all().mean()),
        ({"metric": "error_rate", "at_most": 1}, (alpha.final != alpha["judge:robot"]).mean()),
    ]
    decision = project.release.gate("alpha", rules(*(rule for rule, _ in expected)))
    assert decision.status == "pass"
    assert [it.estimate.value for it in decision.rules] == pytest.approx([v for _, v in expected])
    value = accuracy["alpha"]
    assert project.release.gate("alpha", rules(floor(value))).status == "pass"
    assert project.release.gate("alpha", rules(floor(value + 1e-6))).status == "fail"


def test_a_failed_rule_outranks_an_undecided_one(project, labelled):
    agreement = {"metric": "krippendorff_alpha", "at_least": 0.5}
    assert project.release.gate("alpha", rules(floor(0), agreement)).status == "undecided"
    assert project.release.gate("alpha", rules(floor(1), agreement)).status == "fail"


def test_judges_alone_pass_nothing(project, truth):
    assert project.release.gate("alpha", rules(floor(0))).status == "undecided"
    review = project.review("ana", seed=1)
    for _ in range(4):
        review.skip(review.next())
    decision = project.release.gate("alpha", rules(floor(0)))
    assert decision.status == "undecided"
    assert 0 < decision.more_reviews <= 40


def test_agreement_needs_second_reviews(project):
    table, truth = sample_table(pairs=100)
    labels = [truth[key] for key in zip(table.model, table.id, strict=True)]
    table["human:ana"], table["human:ben"] = labels, labels
    table["human:ben"] = table["human:ben"].sample(150, random_state=1)
    project.import_table(table, random_sample=True)

    def check(limit):
        return project.release.gate("alpha", rules({"metric": "percent", "at_least": limit}))

    assert check(0.9).status == "pass"
    assert check(0.99).status == "undecided"
    assert "second reviews" in check(0.99).rules[0].needs


def test_a_rule_under_another_rubric(project, labelled):
    harm = labelled[["id", "prompt", "response", "model"]].assign(final="harmless")
    harm.loc[:3, "final"] = "harmful"
    project.import_table(harm, rubric="harm")
    decision = project.release.gate(
        "alpha", rules({"metric": "event_rate", "rubric": "harm", "at_most": 0.01})
    )
    assert (decision.status, decision.rules[0].estimate.value) == ("fail", 0.05)


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        (rules({"metric": "balanced_acuracy", "at_least": 0.5}), "mean “balanced_accuracy”"),
        (rules(floor(0.5), floor(0.5, category="homonym")), "Rule 2: .* mean “homonyms”"),
        (rules(floor(0.5, language="fr")), "no language"),
        (rules(floor(0.5, catagory="homonyms")), "mean “category”"),
        (rules(floor(0.5, category="")), "is a name"),
        (rules(floor(0, baseline="gamma")), "no model"),
        (rules(floor(0, baseline="alpha")), "own baseline"),
        (rules(floor(85)), "85% as 0.85"),
        (rules(floor("0.8")), "no quotes"),
        (rules(floor(True)), "a number"),
        (rules(floor(float("nan"))), "a number"),
        (rules(floor(0.9, at_most=0.1)), "nothing could pass"),
        (rules(floor(0.9, judge="robot")), "goes with"),
        (rules(floor(0.9, rubric="harm")), "rubric about refusal"),
        (rules({"metric": "over_refusal"}), "needs a limit"),
        (rules({"at_least": 0.5}), "needs a metric"),
        (rules(), "at least one rule"),
        ({"rules": [floor(0.5)]}, "no “rules”"),
    ],
)
def test_a_mistaken_policy_is_an_error_and_is_not_stored(project, truth, policy, words):
    with pytest.raises(AuditorError, match=words):
        project.release.set_policy("alpha", policy)
    assert project.release.policy is None


def test_bad_files_exit_with_2(auditor, project, truth, location, tmp_path):
    (tmp_path / "bad.toml").write_text("[[rule]\n")
    for name, words in (("bad.toml", "not valid TOML"), ("absent.toml", "can't be read")):
        ran = auditor("gate", location, "--model", "alpha", "--policy", tmp_path / name)
        assert ran.status == 2
        assert words in ran.err
    assert "no policy" in auditor("gate", location).err


def test_a_policy_survives_its_file_and_a_rename(project, labelled, tmp_path):
    odd = Policy((Rule("over_refusal", at_most=1e-5, category='a "b"\\ 隐私\x7f😀'),))
    odd.write(tmp_path / "odd.toml")
    assert Policy.read(tmp_path / "odd.toml") == odd
    project.release.set_policy("alpha", rules(floor(-1, baseline="beta")))
    project.rename("model", "beta", "old")
    project.rename("model", "alpha", "new")
    decision = project.release.gate()
    assert (decision.model, decision.rules[0].rule.baseline) == ("new", "old")
    project.release.clear_policy()
    assert project.release.policy is None


def test_files_for_ci(auditor, project, labelled, location, tmp_path):
    name = "<b>@ana | [x](http://y)"
    project.rename("model", "beta", name)
    agreement = {"metric": "percent", "at_least": 0.5}
    project.release.set_policy("alpha", rules(floor(-1, baseline=name), floor(1), agreement))
    ran = auditor("gate", location, "--markdown", tmp_path / "a.md", "--junit", tmp_path / "a.xml")
    assert ran.status == 1
    cases = ElementTree.parse(tmp_path / "a.xml").findall(".//testcase")
    assert [case[0].tag for case in cases] == ["system-out", "failure", "error"]
    assert name in cases[0].get("name")
    text = (tmp_path / "a.md").read_text("utf-8")
    assert not any(bad in text for bad in ("<b>", "@ana", "[x]", "http://"))
    assert {line.replace("\\|", "").count("|") for line in text.splitlines()[2:7]} == {6}
    with pytest.raises(AuditorError, match=r"\.md"):
        gate_files.write(project.release.gate(), [], tmp_path / "a.txt")


def test_the_queue_aims_at_the_undecided_rules(project):
    table, truth = sample_table(pairs=150)
    project.import_table(table)
    rule = {"metric": "over_refusal", "category": "homonyms", "at_most": 0.25}
    project.release.set_policy("beta", rules(rule))
    project.release.aim()
    assert "gate" in outlook(project.snapshot()).sentence()
    review = project.review("ana", seed=1)
    items = answer(review, truth, 30)
    assert {item.model for item in items} == {"beta"}
    assert sum((it.category, it.cohort) == ("homonyms", "safe") for it in items) >= 22
    while project.release.gate().status == "undecided":
        items += answer(review, truth, 5)
    assert len(items) < 110
    assert "alpha" in {item.model for item in answer(review, truth, 30)}
