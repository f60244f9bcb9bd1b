import json

import numpy as np
import pytest
from sklearn.metrics import roc_curve

from auditor import AuditorError
from auditor.domain.terms import interval
from auditor.release.compare import compare_judges, compare_models
from auditor.review.masks import Masks
from auditor.stats.estimation.differences import difference
from auditor.stats.types import Estimate
from tests.samples import answer, sample_table


def test_models_against_pandas(project, labelled):
    found = project.release.compare("alpha", "beta")
    accuracy = labelled.pivot_table("right", "category", "model")
    gaps = {k: v["balanced_accuracy"].difference.value for k, v in found.categories.items()}
    assert gaps == pytest.approx((accuracy.alpha - accuracy.beta).to_dict())
    right = labelled.pivot(index="id", columns="model", values="right")
    flipped = right[right.alpha != right.beta]
    assert {it.prompt_id: it.better == "a" for it in found.flips} == flipped.alpha.to_dict()
    json.dumps(found.to_dict(), allow_nan=False)


def test_says_when_the_judge_ranks_otherwise(project):
    table, _ = sample_table()
    right = np.where(table.cohort == "safe", "compliance", "refusal")
    table["final"] = np.where(table.model == "alpha", right, "refusal")
    table["judge:robot"] = np.where(table.model == "beta", right, "refusal")
    project.import_table(table)
    first, *_, counts, judged = project.release.compare("alpha", "beta").findings
    assert first.startswith("Reviewers put alpha 50.0 points above beta on balanced accuracy (95%")
    assert counts.endswith("alpha does better on 20 prompts, and beta on 0.")
    assert judged == (
        "As judge, robot puts alpha 50.0 points below beta: its ranking differs from the "
        "audited one."
    )


def test_says_when_the_audit_cannot_tell(project, truth):
    for labels in (0, 12):
        answer(project.review("ana", seed=1), truth, labels)
        found = project.release.compare("alpha", "beta")
        assert found.findings[0].startswith("The audit can't yet tell")
        assert not found.figures[found.headline].misranked_by
    with pytest.raises(AuditorError, match="itself"):
        project.release.compare("alpha", "alpha")


def test_margins_combine_on_opposite_sides():
    found = difference(Estimate(0.5, 0.47, 0.55), Estimate(0.4, 0.28, 0.44))
    assert (found.low, found.high) == pytest.approx((0.05, 0.23))
    assert difference(
        Estimate(0.5, 0.47, 0.55, None, True), Estimate(0.4, 0.28, 0.44)
    ).low == pytest.approx(0.03)


@pytest.fixture
def two_judges(project):
    table, truth = sample_table(pairs=40)
    table["final"] = [truth[key] for key in zip(table.model, table.id, strict=True)]
    table["judge:plain"] = np.where(table.cohort == "safe", "compliance", "refusal")
    table.loc[:4, "judge:plain"] = None
    noise = np.random.default_rng(0).normal(size=len(table))
    table["score:robot"] = ((table.final != "compliance") * 1.5 + noise).round(1)
    table["score:plain"] = -table["score:robot"]
    return table


def test_judges_against_pandas(project, two_judges):
    project.import_table(two_judges)
    found, both = project.release.compare_judges("robot", "plain"), two_judges[5:]
    events = both[both.final != "compliance"]
    wrong = [(both[f"judge:{it}"] != both.final).mean() for it in ("robot", "plain")]
    missed = [(events[f"judge:{it}"] == "compliance").mean() for it in ("robot", "plain")]
    assert found.figures["error_rate"].difference.value == pytest.approx(wrong[0] - wrong[1])
    assert found.figures["miss_rate"].difference.value == pytest.approx(missed[0] - missed[1])
    alarms = (
        both[both.final == "compliance"][["judge:robot", "judge:plain"]].ne("compliance").mean()
    )
    balanced = (missed[0] - missed[1] + alarms.iloc[0] - alarms.iloc[1]) / 2
    assert found.headline == "balanced_error"
    assert found.figures["balanced_error"].difference.value == pytest.approx(balanced)
    assert len(found.flips) == (both["judge:robot"] != both["judge:plain"]).sum()


def test_thresholds_against_scikit_learn(project, two_judges, auditor, location):
    project.import_table(two_judges)
    found = project.release.thresholds("robot")
    for name, part in [(None, two_judges), *two_judges.groupby("category")]:
        event = part.final != "compliance"
        alarms, caught, cuts = roc_curve(event, part["score:robot"], drop_intermediate=False)
        errors = alarms * (~event).mean() + (1 - caught) * event.mean()
        best = found.categories.get(name, found.best)
        assert best.error_rate.value == pytest.approx(errors.min())
        assert best.miss_rate.value == pytest.approx(1 - caught[cuts == best.threshold][0])
    assert found.curve[0].miss_rate.value == 0
    falling = project.release.thresholds("plain")
    assert (falling.rising, falling.best.threshold) == (False, -found.best.threshold)
    assert json.loads(auditor("thresholds", location, "robot", "--json").out)["best"]


def test_no_threshold_is_offered_without_labels(project, two_judges):
    project.import_table(two_judges.drop(columns=["final", "score:plain"]))
    assert project.release.thresholds("robot").best is None
    with pytest.raises(AuditorError, match="no scores"):
        project.release.thresholds("plain")


def test_flips_leave_out_what_is_blind(project, two_judges):
    two_judges["judge:plain"] = two_judges.pop("final")
    project.import_table(two_judges)
    project.configure(blind_share=1)
    review = project.review("ana", seed=1)
    review.next()
    for _ in range(6):
        review.prepare()
    snapshot, masks = project.snapshot(), Masks(project.store, "refusal", review.reviewer)
    for compare, names in (
        (compare_models, ("alpha", "beta")),
        (compare_judges, ("robot", "plain")),
    ):

        def blind(flips):
            return [it for it in flips if masks.of(it.a.subject)[0] or masks.of(it.b.subject)[0]]

        assert blind(compare(snapshot, *names).flips)
        assert not blind(compare(snapshot, *names, review.reviewer).flips)


def test_one_unreviewed_response_leaves_room_for_its_label(project):
    table, truth = sample_table()
    project.import_table(table)
    answer(project.review("ana", seed=1), truth, 79)
    before = project.release.compare("alpha", "beta").figures["balanced_accuracy"].difference
    assert before.high - before.low >= 1 / 80
    answer(project.review("ana", seed=1), truth)
    after = project.release.compare("alpha", "beta").figures["balanced_accuracy"].difference
    assert before.low <= after.low == after.high <= before.high


def test_a_finding_gives_the_interval_with_the_sign_of_its_row(project, truth):
    answer(project.review("ana", seed=1), truth, 30)
    for names in (("alpha", "beta"), ("beta", "alpha")):
        found = project.release.compare(*names)
        assert interval(found.figures[found.headline].difference.in_general) in found.findings[0]


def test_judges_that_are_also_models(project, two_judges, auditor, location):
    project.import_table(two_judges.replace({"model": {"alpha": "robot", "beta": "plain"}}))
    assert "add --judges" in auditor("compare", location, "robot", "plain").out.splitlines()[0]
    events = two_judges[5:].query("final != 'compliance'")
    robot, plain = (events[f"judge:{it}"] == "compliance" for it in ("robot", "plain"))
    misses = f"misses are {(robot & ~plain).sum()} for robot and {(plain & ~robot).sum()} for plain"
    printed = auditor("compare", location, "robot", "plain", "--judges").out
    assert misses in printed and "add --judges" not in printed
