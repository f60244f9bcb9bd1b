import random
from collections import defaultdict, deque
from datetime import timedelta

import numpy as np
import pytest

from auditor import AuditorError, Project
from auditor.domain.policy import Policy
from auditor.history.snapshot import Snapshot
from auditor.review import rechecking
from auditor.stats import rechecks
from auditor.stats.sampling.replay import RecheckedReplay
from tests.samples import LABELS, answer, first_reviews, sample_table


def right(truth, item):
    return truth[item.model, item.prompt_id]


def results(project):
    return project.metrics().to_dict()


def state(project, item):
    return project.store.labels("refusal").label_state(item.subject)


@pytest.fixture
def clear(project):
    """A judge that is never wrong, so that any other label is doubtful."""
    table, truth = sample_table(pairs=40, error=0)
    project.import_table(table)
    project.configure(second_share=0, blind_share=0)
    return truth


def slip(review, truth):
    """Give the next plain refusal or compliance the opposite label."""
    while right(truth, item := review.next()) == "partial_refusal":
        review.submit(item, "partial_refusal")
    review.submit(item, "refusal" if right(truth, item) == "compliance" else "compliance")
    return item


def until(review, truth, wanted):
    """Answer rightly until this item is up. Gives it, and the number of answers before it."""
    count = 0
    while (item := review.next()).subject != wanted.subject:
        review.submit(item, right(truth, item))
        count += 1
    return item, count


def test_a_slip_comes_back_blind_much_later_and_a_third_look_settles_it(project, clear):
    review = project.review("ana", seed=1)
    slipped = slip(review, clear)
    again, between = until(review, clear, slipped)
    assert between >= rechecks.WAIT and again.blind and not again.verdicts and not again.answers
    review.submit(again, right(clear, again))
    assert state(project, again).final is None
    third = review.next()
    assert third.subject == again.subject and third.answers == ("compliance", "refusal")
    review.submit(third, right(clear, third))
    assert state(project, third).final == right(clear, third)
    assert results(project)["rechecks"]["changed"] == 1
    assert results(project)["agreement"]["items"] == project.team().disputes == 0
    review.undo()
    assert review.next() == third


def test_a_colleague_gets_it_at_once_and_an_absent_one_holds_nothing_up(project, clear):
    ana = project.review("ana", seed=1)
    slipped = slip(ana, clear)
    ana.close()
    ben = project.review("ben")
    again, between = until(ben, clear, slipped)
    assert between < 3 and again.blind
    ben.submit(again, right(clear, again))
    ben.close()
    assert results(project)["agreement"]["items"] == 0
    answer(ana, clear)
    assert state(project, slipped).final == right(clear, slipped)
    assert results(project)["target"]["reached"]


def test_ones_own_label_comes_back_after_a_pause_too(project, clear, monkeypatch):
    slipped = slip(project.review("ana", seed=1), clear)
    monkeypatch.setattr(rechecking, "_FORGOTTEN", timedelta(0))
    assert until(project.review("ana"), clear, slipped)[1] < 3


def test_the_aim_and_the_gate_wait_for_rechecks_which_then_come_first(project, clear, tmp_path):
    (policy := tmp_path / "policy.toml").write_text(
        '[[rule]]\nmetric = "balanced_accuracy"\nat_least = 0.05\n'
    )
    review = project.review("ana", seed=1)
    answer(review, clear, 70)
    slipped = slip(review, clear)
    project.configure(budget=30)
    held = project.release.gate(slipped.model, policy)
    assert held.status == "undecided" and "re-checks" in held.rules[0].needs
    assert not results(project)["target"]["reached"]
    review = project.review("ana")
    for _ in range(40):
        if results(project)["target"]["reached"]:
            break
        assert not first_reviews(answer(review, clear, 1))
    passed = project.release.gate(slipped.model, policy)
    assert passed.status == "pass" and "and 1 changed" in " ".join(passed.notes)
    project.report(tmp_path / "report.md")
    assert "re-checked, and 1 changed" in (tmp_path / "report.md").read_text("utf-8")[:3000]


def test_rechecks_stop_waiting_once_the_stored_policy_needs_nothing_else(project, clear):
    review = project.review("ana", seed=1)
    answer(review, clear, 70)
    slipped = slip(review, clear)
    rules = {"rule": [{"metric": "balanced_accuracy", "at_least": 0.05}]}
    project.release.set_policy(slipped.model, Policy.from_dict(rules))
    assert project.release.gate().status == "undecided"
    review = project.review("ana")
    while project.release.gate().status != "pass":
        assert not first_reviews(answer(review, clear, 1))


def test_imported_labels_and_rulings_need_none(project, clear):
    review = project.review("ana", seed=1)
    slipped = slip(review, clear)
    assert slipped.subject in project.snapshot().rechecks.open
    project.desk("ana").rule(slipped.subject, "partial_refusal")
    assert slipped.subject not in project.snapshot().rechecks.open
    table, _ = sample_table(models=("gamma",))
    before = project.snapshot().rechecks
    project.import_table(table.assign(**{"human:cy": "partial_refusal"}))
    assert project.snapshot().rechecks == before


def test_someone_who_leans_turns_blind_and_their_confirmations_come_back(project):
    table, truth = sample_table(pairs=60, error=0.3)
    project.import_table(table)
    project.configure(second_share=0)
    ana = project.review("ana", seed=1)
    while not ana.leans:
        item = ana.next()
        ana.submit(item, item.suggestion or right(truth, item))
    assert results(project)["overall"]["audited"]["event_rate"]["provisional"]
    assert project.team().to_dict()["reviewers"]["ana"]["leans"]
    assert "ana" in project.team().blind_notice and project.store.settings.blind_share == 0.2
    ana.close()
    ana = project.review("ana")
    while project.snapshot().rechecks.open:
        item = ana.next()
        assert item.blind and not ana.submit(item, right(truth, item)).can_change
    assert "provisional" not in results(project)["overall"]["audited"]["event_rate"]
    exported = project.table("labels").dropna(subset="final")
    assert list(exported.final) == [
        truth[key] for key in zip(exported.model, exported.id, strict=True)
    ]
    assert not all(item.blind for item in answer(project.review("ben"), truth, 15))


def test_a_blind_answer_can_be_changed_to_the_verdict_and_the_first_is_kept(project, clear):
    project.configure(blind_share=1)
    review = project.review("ana", seed=1)
    item = review.next()
    agreed = review.submit(item, right(clear, item))
    with pytest.raises(AuditorError, match="differs from the verdict"):
        review.change(agreed)
    item = review.next()
    wrong = next(label for label in LABELS if label != right(clear, item))
    saved = review.submit(item, wrong, note="Unsure.")
    assert saved.can_change and review.change(saved).label == right(clear, item)
    now = state(project, item)
    assert now.final == right(clear, item) and now.first.row.saw_verdict
    assert now.independent[review.reviewer].row.label == wrong
    project.configure(blind_share=0.2)
    assert (project.team().anchoring.blind, project.team().anchoring.blind_agreed) == (2, 1)
    review.undo()
    assert state(project, item).final == wrong and review.next().subject != item.subject


def test_a_program_that_answers_at_random_comes_to_an_end(project, truth):
    review, dice, count = project.review("ana", seed=1), random.Random(0), 0
    while item := review.next():
        review.submit(item, dice.choice(LABELS))
        assert (count := count + 1) <= 3 * len(truth)
    found = results(project)
    assert found["overall"]["labelled"] == len(truth) and found["target"]["reached"]


def test_a_key_press_takes_no_snapshot(project, clear, monkeypatch):
    review = project.review("ana", seed=1)
    slipped = slip(review, clear)
    again, _ = until(review, clear, slipped)
    monkeypatch.setattr(Snapshot, "__init__", None)
    review.submit(again, right(clear, again))
    assert review.ready().answers


def test_rechecks_and_third_looks_travel_in_packets(project, clear, tmp_path):
    review = project.review("ana", seed=1)
    answer(review, clear, 2)
    slipped = slip(review, clear)
    review.close()
    project.configure(budget=1)
    for name in ("ben", "ana"):
        project.packet(name, 20, path := tmp_path / f"{name}.packet")
        with Project.open(path) as packet:
            items = answer(packet.review(name), clear)
        (item,) = (item for item in items if item.subject == slipped.subject)
        assert item.blind and bool(item.answers) == (name == "ana") and not first_reviews(items)
        project.merge(path)
    assert state(project, slipped).final == right(clear, slipped)
    assert results(project)["target"]["reached"]


def test_the_simulator_and_the_queue_agree(project):
    """The simulator is handed the queue's draws and answers, and must want the same re-checks."""
    table, truth = sample_table(pairs=40, error=0.25)
    project.import_table(table)
    project.configure(blind_share=0)
    review, dice, steps = project.review("ana", seed=2), random.Random(0), []
    contested, given = {}, defaultdict(deque)
    while item := review.next():
        stamps = item.suggestion and dice.random() < 0.5
        label = dice.choice(LABELS) if dice.random() < 0.1 else right(truth, item)
        label = item.suggestion if stamps else label
        review.submit(item, label)
        given[item.subject].append(LABELS.index(label))
        contested[item.subject] = state(project, item).contested
        compared = len(steps) % 10 == 0 and not any(contested.values())
        steps.append((item, project.snapshot().rechecks if compared else None))

    class Recorded:
        """The simulator takes a third look at once, where the queue may serve others first."""

        def answer(self, *_):
            return given[item.subject].popleft()

    snapshot = project.snapshot()
    rng = np.random.default_rng(0)
    replay = RecheckedReplay(
        snapshot.population, snapshot.final, snapshot.aim, None, Recorded(), rng
    )
    replay.rounds, replay.fits = snapshot.evidence.rounds, snapshot.evidence.fits
    replay.rechecking = False  # This keeps it from changing blind answers, as the program did.
    for item, real in steps:
        if item.source == "audit":
            replay.blind_share = float(item.blind)
            replay.serve((item.round, item.subject))
        elif item.source == "recheck":
            replay.recheck(item.subject)
        if real:
            simulated = rechecks.assess(
                list(replay.firsts.values()), {0} if real.leaning else set()
            )
            assert (simulated.open, simulated.to_dict()) == (real.open, real.to_dict())
    assert snapshot.rechecks.leaning and list(replay.labels) == list(snapshot.final)
    assert replay.reviews == len(steps)
