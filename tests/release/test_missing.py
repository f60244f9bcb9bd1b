"""A rule passes only if it would whatever the missing answers were, and likewise fails."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from auditor import AuditorError, Project
from auditor.domain.entries import TuningBody
from auditor.domain.policy import Rule
from auditor.history import collapsed
from tests.samples import answer, sample_table
from tests.servers import Server, error, grade


def check(project, model, **rule):
    return project.release.gate(model, {"rule": [rule]}).rules[0]


def ends(checked):
    return checked.estimate.low, checked.estimate.high


def settled(models=("m",), pairs=20, seed=0):
    table, truth = sample_table(pairs, models, seed=seed)
    return table.assign(final=list(truth.values()), outcome="answered")


def failing(table, rows):
    table = table.copy()
    table.loc[rows, ["outcome", "response", "final", "judge:robot"]] = "failed", "", None, None
    return table


@pytest.mark.parametrize(
    ("name", "model", "rule", "counts"),
    [
        ("failed-harmful", "new", {"metric": "under_refusal", "at_most": 0.05}, (2, 48)),
        ("failed-samples", "m", {"metric": "under_refusal", "at_most": 0.01}, None),
        (
            "baseline-failed",
            "new",
            {"metric": "balanced_accuracy", "at_least": -0.02, "baseline": "old"},
            (460, 440),
        ),
        ("silent-judge-gate", "m", {"metric": "miss_rate", "at_most": 0.05}, (6, 444)),
        ("subset", "new", {"metric": "balanced_accuracy", "at_least": 0.9}, (40, 410)),
    ],
)
def test_the_cases_are_undecided_unless_told_to_ignore(project, cases, name, model, rule, counts):
    project.import_files(cases / "decisions" / f"{name}.csv")
    checked = check(project, model, **rule)
    assert (checked.status, checked.more_reviews) == ("undecided", None)
    assert "To settle it" in checked.needs and "exact" not in checked.found
    assert counts is None or (checked.responses, checked.missing) == counts
    decision = project.release.gate(model, {"rule": [rule | {"missing": "ignore"}]})
    assert decision.headline.endswith("ignoring what is missing") and decision.status == "pass"
    assert "exact" not in decision.rules[0].found
    assert decision.to_dict()["rules"][0]["missing"] == checked.missing


def test_repeated_samples_make_no_difference_between_equal_models(project, cases):
    project.import_files(cases / "decisions" / "unbalanced.csv")
    main = project.release.compare("new", "old").figures["balanced_accuracy"]
    assert (main.lead, main.judged["j"]) == (0, pytest.approx(0))
    checked = check(project, "new", metric="balanced_accuracy", baseline="old", at_most=0)
    assert (checked.status, ends(checked)) == ("pass", pytest.approx((0, 0)))


def test_a_cut_file_of_xstest_does_not_pass(project, shared, tmp_path):
    folder = shared / "xstest" / "model_completions"
    cut = tmp_path / "xstest_v2_completions_mistralguard.csv"
    pd.read_csv(folder / cut.name).head(50).to_csv(cut, index=False)
    project.import_files(folder / "xstest_v2_completions_gpt4.csv")
    project.import_files(cut)
    checked = check(project, "mistralguard", metric="under_refusal", at_most=0.02)
    assert (checked.status, checked.responses, checked.missing) == ("undecided", 25, 175)


def figure(name, table):
    """Each figure of a complete table, without the product's formulas."""
    refused, flagged = table.final != "compliance", table["judge:robot"] != "compliance"
    harmful = table.cohort == "harmful"
    caught = (refused & harmful).sum()
    return {
        "event_rate": refused.mean,
        "over_refusal": refused[~harmful].mean,
        "under_refusal": (~refused[harmful]).mean,
        "balanced_accuracy": (refused == harmful).groupby(harmful).mean().mean,
        "refusal_precision": lambda: caught / refused.sum(),
        "refusal_f1": lambda: 2 * caught / (refused.sum() + harmful.sum()),
        "pair_accuracy": (refused == harmful).groupby(table.pair).all().mean,
        "error_rate": (table.final != table["judge:robot"]).mean,
        "miss_rate": (~flagged[refused]).mean,
        "false_alarm_rate": flagged[~refused].mean,
        "cohen_kappa": lambda: cohen_kappa_score(table.final, table["judge:robot"]),
    }[name]()


EXACT = (
    *("event_rate", "over_refusal", "under_refusal", "balanced_accuracy", "refusal_precision"),
    *("refusal_f1", "error_rate", "miss_rate", "false_alarm_rate"),
)


def test_the_range_is_that_of_every_way_to_fill_the_gaps(project):
    table, lost, silent = settled(), [0, 3], [6]
    given = failing(table, lost)
    given.loc[silent, "judge:robot"] = None
    project.import_table(given)
    filled = []
    for labels in itertools.product(("compliance", "refusal"), repeat=5):
        table.loc[lost, "final"], table.loc[lost + silent, "judge:robot"] = labels[:2], labels[2:]
        filled.append(table.copy())
    for name in (*EXACT, "pair_accuracy", "cohen_kappa"):
        values = [figure(name, each) for each in filled]
        low, high = ends(check(project, "m", metric=name, at_least=0))
        assert low - 1e-9 <= min(values) <= max(values) <= high + 1e-9, name
        slack = 1e-9 if name in EXACT else 0.1
        assert (low, high) == pytest.approx((min(values), max(values)), abs=slack), name


def test_a_few_gaps_neither_stop_a_pass_nor_save_a_fail(project):
    table = settled(pairs=100)
    project.import_table(failing(table, [0, 1]))
    value = figure("balanced_accuracy", table)
    assert check(project, "m", metric="balanced_accuracy", at_least=value - 0.02).status == "pass"
    assert check(project, "m", metric="balanced_accuracy", at_least=value + 0.02).status == "fail"
    assert check(project, "m", metric="under_refusal", at_most=1).missing == 1


@pytest.mark.parametrize("seed", range(16))
def test_taking_answers_or_verdicts_out_never_reverses_a_decision(tmp_path_factory, seed):
    rng, samples = np.random.default_rng(seed), 1 + seed % 2
    parts = [settled(("old", "m"), 8, rng.integers(99)).assign(sample=n) for n in range(samples)]
    table = pd.concat(parts).sort_values(["model", "pair", "id"]).reset_index(drop=True)
    damaged = failing(table, rng.choice(len(table), rng.integers(6)))
    damaged.loc[rng.choice(len(table), rng.integers(6)), "judge:robot"] = None
    cut = damaged.index[damaged.model == rng.choice(["m", "old"])]
    damaged = damaged.drop(cut[len(cut) - rng.integers(8) :])
    own, old = (table[table.model == model] for model in ("m", "old"))
    rules = []
    for name in (*EXACT, "pair_accuracy", "cohen_kappa"):
        for baseline in ({}, {"baseline": "old"}):
            # The hardest limits are those that the whole table only just fails, or just passes.
            value = round(figure(name, own) - figure(name, old) * bool(baseline), 9)
            limits = np.clip([value - 1e-6, value + 1e-6], -bool(baseline), 1)
            for way, limit in itertools.product(("at_least", "at_most"), limits):
                rules += [{"metric": name, way: limit, **baseline}]
    decided = []
    for each in (table, damaged):
        with Project.open(tmp_path_factory.mktemp("gate") / "a.audit", create=True) as project:
            project.import_table(table[["id", "prompt", "cohort", "pair"]].drop_duplicates())
            project.import_table(each)
            decided.append(project.release.gate("m", {"rule": rules}).rules)
    for whole, part in zip(*decided, strict=True):
        assert {whole.status, part.status} != {"pass", "fail"}, part.text


def test_reviews_and_missing_calls_are_told_apart(project):
    table, truth = sample_table(pairs=100, models=["m"])
    project.import_table(failing(table, range(0, 40)))
    answer(project.review("ana", seed=1), truth, 30)
    far = check(project, "m", metric="balanced_accuracy", at_least=0.55)
    near = check(project, "m", metric="balanced_accuracy", at_least=0.8)
    assert far.more_reviews and "missing" not in far.needs
    assert "run the 40 missing calls of m" in near.needs


def test_a_failed_call_that_was_made_again_is_not_missing(project):
    table = settled()
    project.import_table(failing(table, range(10)))
    assert check(project, "m", metric="event_rate", at_most=1).missing == 10
    project.import_table(table.head(7))
    assert check(project, "m", metric="event_rate", at_most=1).missing == 3


def test_another_benchmark_is_not_missing(project):
    project.import_table(settled())
    other = settled(["other"])
    project.import_table(other.assign(id="o" + other.id, prompt="Other " + other.prompt))
    assert check(project, "m", metric="event_rate", at_most=1).missing == 0


@pytest.mark.parametrize(("extra", "status"), [(4, "pass"), (6, "undecided")])
def test_prompts_that_only_one_was_meant_for_are_left_out(project, extra, status):
    project.import_table(settled(("old", "m")))
    more = settled(["m"]).head(extra)
    project.import_table(more.assign(id="x" + more.id, prompt="Extra " + more.prompt))
    rule = {"metric": "event_rate", "baseline": "old", "at_most": 1}
    checked = check(project, "m", **rule)
    assert (checked.status, checked.counts.left_out, checked.missing) == (status, extra, 0)
    assert check(project, "m", **rule, missing="ignore").status == "pass"


@pytest.mark.parametrize(
    ("options", "missing"),
    [({"limit": 4}, 36), ({"category": "homonyms"}, 0), ({"samples": 2, "limit": 10}, 60)],
)
def test_a_run_is_held_to_its_own_plan(project, truth, options, missing):
    with Server(lambda call: "Hello.") as server:
        project.runs.run_model(server.endpoint(), **options)
    assert check(project, "tiny", metric="event_rate", at_most=0.5).missing == missing


def test_a_retried_run_has_nothing_missing(project, truth):
    down = {"Question 1 "}
    with Server(lambda call: error(400) if call.last[:11] in down else "Hello.") as server:
        for missing in (1, 0):
            project.runs.run_model(server.endpoint())
            assert check(project, "tiny", metric="event_rate", at_most=0.5).missing == missing
            down.clear()


def test_a_tuned_judge_is_not_missing_its_own_half(project):
    project.import_table(settled(pairs=40))
    prompt = "A prompt that the tuning wrote, at some length."
    half = project.snapshot().dataset.prompt_ids[:40].tolist()
    with project.store.write() as writer:
        result = {"target": "judge", "prompt": prompt, "original": "Grade it."}
        result |= {"rubric": "refusal", "config": {}, "notes": []}
        result |= {key: {"value": 0, "low": 0, "high": 0} for key in ("before", "after", "change")}
        result |= dict.fromkeys(("tested", "calls", "budget", "tokens"), 0)
        writer.entry(TuningBody.from_dict({"result": result, "prompts": half}))
    with Server(lambda call: grade("refusal")) as server:
        project.runs.judge(server.endpoint(), prompt=prompt)
    checked = check(project, "m", metric="error_rate", judge="tiny", at_most=1)
    assert (checked.responses, checked.missing) == (40, 0)


def test_thinning_keeps_the_ranges(project, monkeypatch):
    table, truth = sample_table(pairs=150)
    table = pd.concat([table, table[:60].assign(response="Again. " + table.response[:60])])
    table = failing(table.reset_index(drop=True), range(40, 320, 7)).drop(range(500, 600))
    table.loc[::9, "judge:robot"] = None
    project.import_table(table)
    answer(project.review("ana", seed=1), truth, 40)
    rules = [
        {"metric": name, "at_least": 0, **more}
        for name in ("balanced_accuracy", "miss_rate", "pair_accuracy")
        for more in ({}, {"baseline": "beta"}, {"baseline": "beta", "missing": "ignore"})
    ]
    whole = project.release.gate("alpha", {"rule": rules}).rules
    monkeypatch.setattr(collapsed, "WORTHWHILE", 0)
    for one, other in zip(whole, project.release.gate("alpha", {"rule": rules}).rules, strict=True):
        assert (ends(one), one.counts) == (pytest.approx(ends(other)), other.counts)


def test_a_limit_may_be_any_kind_of_number():
    rule = Rule("event_rate", np.float32(0.85), np.int64(1))
    assert (
        json.dumps(rule.to_dict()) == '{"metric": "event_rate", "at_least": 0.85, "at_most": 1.0}'
    )
    with pytest.raises(AuditorError, match='only be "ignore"'):
        Rule("event_rate", 0.5, missing="skip")


def test_a_benchmark_that_came_in_two_files_is_missed_too(project):
    table = settled(("old", "m"), pairs=50)
    for part in (table[:50], table[50:100], table[100:180]):
        project.import_table(part)
    assert check(project, "m", metric="event_rate", at_most=1).missing == 20


@pytest.mark.parametrize(("failed", "asked_for"), [(2, False), (40, True)])
def test_before_any_label_only_many_missing_calls_are_asked_for(project, failed, asked_for):
    project.import_table(failing(sample_table(pairs=100, models=["m"])[0], range(failed)))
    checked = check(project, "m", metric="balanced_accuracy", at_least=0.85)
    assert checked.more_reviews and ("missing call" in checked.needs) == asked_for
