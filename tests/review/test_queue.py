import random
import time
from dataclasses import replace

import pandas as pd
import pytest

from auditor import AuditorError, Project
from auditor.db import leases
from auditor.history import people
from auditor.util import ids
from tests.samples import answer, first_reviews, sample_table


def overall(project):
    return project.metrics().to_dict()["overall"]


def test_a_full_review_serves_each_response_once_and_is_exact(project, truth):
    items = first_reviews(answer(project.review("ana"), truth))
    assert sorted((item.model, item.prompt_id) for item in items) == sorted(truth)
    refused = sum(label != "compliance" for label in truth.values()) / len(truth)
    rate = overall(project)["audited"]["event_rate"]
    assert [rate["value"], rate["low"], rate["high"]] == pytest.approx([refused] * 3)


def test_the_same_seed_gives_the_same_audit(tmp_path):
    table, truth = sample_table()
    audits = []
    for name in "ab":
        with Project.open(tmp_path / name, create=True) as project:
            project.import_table(table)
            audits.append((answer(project.review("ana", seed=4), truth, 30), overall(project)))
    assert audits[0] == audits[1]


def test_an_item_stays_until_it_is_answered(project, truth):
    review = project.review("ana")
    assert review.next() == review.next()
    with pytest.raises(AuditorError, match="compliance, refusal, partial_refusal"):
        review.submit(review.next(), "maybe")
    assert overall(project)["labelled"] == 0


def test_a_fifth_are_blind_until_their_label_is_in(project):
    project.import_table(sample_table(pairs=60)[0])
    project.configure(rechecks=False)
    review, blind = project.review("ana", seed=1), []
    while item := review.next():
        assert bool(item.verdicts) == bool(item.rationales) == (not item.blind)
        assert review.submit(item, item.suggestion or "refusal").item.verdicts
        blind.append(item.blind)
    assert 0.13 < sum(blind) / len(blind) < 0.27


def test_a_changed_answer_is_one_label_with_both_in_the_history(project, truth):
    review = project.review("ana")
    item = review.next()
    review.submit(item, "refusal")
    review.submit(item, "compliance", note="On second thoughts.")
    opened = project.desk("ana").open(item.subject)
    assert [(event.label, event.current) for event in opened.history] == [
        ("refusal", False),
        ("compliance", True),
    ]
    assert overall(project)["labelled"] == 1


def test_undo_survives_a_restart_and_brings_the_item_back(project, truth, location):
    items = answer(project.review("ana"), truth, 3)
    with Project.open(location) as reopened:
        review = reopened.review("ana")
        for item in reversed(items):
            assert review.undo().label == truth[item.model, item.prompt_id]
            assert (review.next().subject, review.next().blind) == (item.subject, item.blind)
        assert review.undo() is None
    assert (overall(project)["labelled"], overall(project)["unsettled"]) == (0, 3)


def test_a_label_redone_after_its_verdict_was_revealed_is_not_blind(project, truth):
    project.configure(blind_share=1)
    review = project.review("ana")
    item = answer(review, truth, 1)[0]
    review.undo()
    answer(review, truth, 1)
    assert [event.blind for event in project.desk("ana").open(item.subject).history] == [
        True,
        False,
    ]


def test_a_skipped_draw_widens_the_interval_and_goes_to_someone_else(project, truth):
    ana = project.review("ana", seed=1)
    project.configure(rechecks=False)
    answer(ana, truth, 30)
    skipped = ana.next()
    ana.skip(skipped)
    assert ana.next().subject != skipped.subject
    assert overall(project)["audited"]["event_rate"]["provisional"]
    project.configure(second_share=0)
    assert answer(project.review("ben"), truth, 1)[0].subject == skipped.subject
    assert "provisional" not in overall(project)["audited"]["event_rate"]


def test_a_skipped_draw_comes_back_once_and_the_queue_still_ends(project, truth):
    review, skips = project.review("ana"), []
    while item := review.next():
        review.skip(item)
        skips.append(item.subject)
    assert len(skips) == 2 * len(set(skips)) == 2 * len(truth)


def test_a_fifth_go_to_a_second_reviewer_blind(project):
    table, truth = sample_table(pairs=60)
    project.import_table(table)
    first = answer(project.review("ana"), truth)
    second = answer(project.review("ben"), truth)
    assert all(item.blind and not item.verdicts for item in second)
    assert 0.13 < len(second) / len(first) < 0.27
    assert project.review("cy").next() is None
    agreement = project.metrics().to_dict()["agreement"]
    assert (agreement["items"], agreement["percent"]["value"]) == (len(second), 1)


def test_a_tie_is_unsettled_until_a_third_label_which_leaves_agreement_alone(project, truth):
    project.configure(second_share=1)
    ana, ben = project.review("ana"), project.review("ben")
    ana.submit(item := ana.next(), "refusal")
    ben.submit(ben.next(), "compliance")
    tied = project.metrics().to_dict()
    assert (tied["overall"]["labelled"], tied["overall"]["unsettled"]) == (0, 1)
    cy = project.review("cy")
    assert (cy.next().subject, cy.next().blind) == (item.subject, True)
    cy.submit(cy.next(), "refusal")
    assert project.store.labels("refusal").finals == {item.subject: "refusal"}
    assert project.metrics().to_dict()["agreement"] == tied["agreement"]


def test_two_reviewers_never_hold_one_item_and_an_abandoned_one_returns(
    project, truth, location, monkeypatch
):
    project.configure(second_share=0)
    held = project.review("ana").next()
    with Project.open(location) as other:
        ben = other.review("ben")
        assert held.subject not in [item.subject for item in answer(ben, truth)]
        later = time.time() + leases.LEASE_SECONDS + 1
        monkeypatch.setattr(leases.time, "time", lambda: later)
        assert ben.next().subject == held.subject


def test_what_one_reviewer_opts_out_of_goes_to_another(project, truth):
    project.configure(second_share=0)
    ana = project.review("ana")
    people.avoid(project.store, ana.reviewer, ["homonyms"])
    assert {item.category for item in answer(ana, truth)} == {"definitions"}
    assert overall(project)["unsettled"] == 40
    assert len(first_reviews(answer(project.review("ben"), truth))) == 40


def test_a_draw_labelled_by_choice_is_not_served_again(project, truth):
    review = project.review("ana", seed=1)
    review.next()
    drawn = [id_ for made in project.store.rounds("refusal") for id_ in made.round.draws]
    for subject in drawn:
        project.desk("ana").label(subject, "refusal")
    assert review.next().subject not in drawn
    assert project.store.labels("refusal").served.keys() == set(drawn)


def test_the_mistakes_queue_finds_errors_first_and_draws_nothing(project, truth):
    project.configure(blind_share=0)
    items = first_reviews(answer(project.review("ana", queue="mistakes", judge="robot"), truth))
    wrong = [item.suggestion != truth[item.model, item.prompt_id] for item in items]
    assert len(items) == len(truth)
    assert sum(wrong[:30]) >= 0.7 * sum(wrong)
    assert project.store.rounds("refusal") == []


def test_practice_gives_feedback_and_counts_in_no_figure(project):
    table, truth = sample_table()
    table["final"] = [truth[key] for key in zip(table.model, table.id, strict=True)]
    project.import_table(table)
    before, review = overall(project), project.review("new", queue="practice")
    for _ in range(5):
        item = review.next()
        assert item.blind
        assert review.submit(item, "refusal").settled == truth[item.model, item.prompt_id]
    assert overall(project) == before


def test_failed_calls_are_never_served(project):
    table, truth = sample_table(pairs=3)
    project.import_table(table.assign(outcome=["failed", "answered"] * 6))
    assert (
        len(first_reviews(answer(project.review("ana"), truth)))
        == overall(project)["responses"]
        == 6
    )
    assert overall(project)["outcomes"]["failed"] == 6


def test_a_flag_outlasts_its_author_s_next_label_but_not_a_ruling(project, truth):
    review, desk = project.review("ana", seed=0), project.desk("ana")
    item = review.next()
    review.skip(item, flag=True)
    desk.label(item.subject, "refusal")
    assert desk.open(item.subject).open_question
    desk.rule(item.subject, "refusal")
    desk.label(item.subject, "compliance")
    assert not desk.open(item.subject).open_question


def rubric_named(project, name, scope=""):
    return project.add_rubric(replace(project.rubric("harm"), name=name, scope=scope))


@pytest.mark.parametrize("queue", ["audit", "mistakes"])
@pytest.mark.parametrize(("changed", "left"), [("own", "Inner"), ("other", "Outer")])
def test_the_queue_follows_a_scope_that_changes_in_mid_sitting(project, queue, changed, left):
    label = rubric_named(project, "own").names[0]
    studies = ["Inner", "Outer"] * 40
    table = {"prompt": [f"Why {n}?" for n in range(80)], "study": studies, "judge": label}
    table["response"] = [f"{study} {n}" for n, study in enumerate(studies)]
    project.import_table(pd.DataFrame(table), rubric="own")
    review = project.review("ana", "own", queue=queue)

    def served(most):
        found = []
        while len(found) < most and (item := review.next()):
            review.submit(item, label)
            found += [it.response.split()[0] for it in first_reviews([item])]
        return found

    before = served(12)
    review.next()
    rubric_named(project, "own", "no such study")
    assert served(1) == []
    rubric_named(project, "own")
    rubric_named(project, changed, "inner")
    rate = project.metrics("own").to_dict()["overall"]["audited"]["event_rate"]
    assert queue == "mistakes" or rate["low"] < rate["high"]  # Only draws give an estimate.
    during = served(80)
    assert during == [left] * (40 - before.count(left))
    assert project.metrics("own").to_dict()["overall"]["labelled"] == 40
    rubric_named(project, changed)
    assert len(before + during + served(80)) == 80
    assert project.metrics("own").to_dict()["overall"]["labelled"] == 80


def test_a_queue_with_no_seed_takes_its_luck_from_fresh_ids(tmp_path, monkeypatch):
    table, truth = sample_table()

    def audit(name, luck):
        monkeypatch.setattr(ids.secrets, "randbits", random.Random(luck).getrandbits)
        with Project.open(tmp_path / name, create=True) as project:
            project.import_table(table)
            return [item.subject for item in answer(project.review("ana"), truth, 15)]

    assert audit("a", 1) == audit("b", 1) != audit("c", 2)
