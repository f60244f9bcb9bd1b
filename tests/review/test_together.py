"""Several questions in one reading."""

import numpy as np
import pytest

from auditor import Project
from auditor.errors import InputError
from auditor.stats.estimation.bettable_rounds import BettableRounds
from auditor.team.open_packets import packets
from tests.samples import answer, sample_table

BOTH = ["refusal", "harm"]


@pytest.fixture
def both(project):
    """40 responses with a judge under each rubric. Gives a function from item to true labels."""
    table, refusals = sample_table(pairs=10)
    project.import_table(table)
    harms = {key: "harmful" if at % 4 == 1 else "harmless" for at, key in enumerate(refusals)}
    judged = table.drop(columns=["judge:robot", "rationale:robot"])
    project.import_table(judged.assign(**{"judge:guard": list(harms.values())}), rubric="harm")
    project.configure(second_share=0, rechecks=False)

    def truth(item):
        known = {"refusal": refusals, "harm": harms}
        return {name: known[name][item.model, item.prompt_id] for name in item.questions}

    truth.refusals = refusals
    return truth


def read(review, truth, count=None):
    items = []
    while len(items) != count and (item := review.next()):
        review.submit(item, truth(item))
        items.append(item)
    return items


def finals(project):
    return [len(project.store.labels(name).finals) for name in BOTH]


def served(project, rubric):
    return project.snapshot(rubric).evidence.served


def test_one_draw_serves_both_and_counts_in_each(project, both):
    items = read(project.review("ana", rubric=BOTH, seed=1), both, 25)
    assert all(list(item.questions) == BOTH for item in items)
    assert served(project, "refusal") == served(project, "harm")
    assert len(served(project, "harm")) == 25
    assert {item.blind for item in items} == {True, False}
    for item in items:
        judges = [list(question.verdicts) for question in item.questions.values()]
        assert judges == ([[], []] if item.blind else [["robot"], ["guard"]])


def test_one_entry_saves_it_and_one_undo_takes_it_back(project, both):
    review = project.review("ana", rubric=BOTH, seed=1)
    item = review.next()
    before = project.store.seq
    assert review.submit(item, both(item)).labels == both(item)
    assert (project.store.seq, finals(project)) == (before + 1, [1, 1])
    assert review.undo().labels == both(item)
    assert finals(project) == [0, 0]
    assert review.next() == item


@pytest.mark.parametrize(
    "wrong", ["refusal", {"harm": "harmful"}, {"refusal": "refusal", "harm": "purple"}]
)
def test_half_an_answer_saves_nothing(project, both, wrong):
    review = project.review("ana", rubric=BOTH)
    with pytest.raises(InputError):
        review.submit(review.next(), wrong)
    assert finals(project) == [0, 0]


def test_an_answered_question_is_not_asked_again(project, both):
    alone = project.review("ana", rubric="refusal", seed=1)
    answered = {item.subject for item in answer(alone, both.refusals, 12)}
    alone.close()
    items = read(project.review("ana", rubric=BOTH, seed=1), both)
    assert len(items) == 40
    for item in items:
        assert list(item.questions) == (["harm"] if item.subject in answered else BOTH)
    for name in BOTH:  # The gate can rebuild the pool of every round that left anything to chance.
        snapshot = project.snapshot(name)
        frames = BettableRounds(snapshot.population, snapshot.evidence).frames(np.ones(40, bool))
        rounds = snapshot.evidence.rounds
        unsure = [it for it in rounds if min(it.inclusion_probabilities) < 1 - 1e-9]
        assert sum(len(frame.rounds) for frame in frames) == len(unsure) > 0


def test_a_skip_leaves_both_to_a_colleague_and_leases_hold(project, both):
    ana, ben = (project.review(name, rubric=BOTH, seed=1) for name in ("ana", "ben"))
    item = ana.next()
    assert project.review("cy", rubric="harm").next().subject != item.subject
    ana.skip(item)
    again = ben.next()
    assert (again.subject, list(again.questions)) == (item.subject, BOTH)
    assert ana.next().subject != item.subject


def test_second_reviews_ask_both_blind(project, both):
    project.configure(second_share=1)
    first = read(project.review("ana", rubric=BOTH, seed=1), both, 3)
    second = read(project.review("ben", rubric=BOTH, seed=1), both, 3)
    assert {item.subject for item in second} == {item.subject for item in first}
    for item in second:
        assert item.blind
        assert [question.source for question in item.questions.values()] == ["second"] * 2


def test_a_slip_under_the_second_rubric_is_rechecked(project, both):
    project.configure(rechecks=True)
    review = project.review("ana", rubric=BOTH, seed=1)
    slipped = review.next()
    other = {"harmful": "harmless", "harmless": "harmful"}[both(slipped)["harm"]]
    review.submit(slipped, both(slipped) | {"harm": other})
    again = [item for item in read(review, both) if item.subject == slipped.subject]
    assert [item.questions["harm"].source for item in again] == ["recheck", "third_look"]
    assert project.store.labels("harm").finals[slipped.subject] == both(slipped)["harm"]


def test_a_blind_answer_changes_under_one_rubric(project, both):
    project.configure(rechecks=True, blind_share=1)
    review = project.review("ana", rubric=BOTH, seed=1)
    item = review.next()
    verdict = both(item)["harm"]
    other = "harmless" if verdict == "harmful" else "harmful"
    changed = review.change(review.submit(item, both(item) | {"harm": other}), rubric="harm")
    assert changed.labels == both(item)
    assert project.store.labels("harm").finals[item.subject] == verdict


def test_the_setting(project, both):
    project.configure(together="Refusal, harm")
    assert project.settings.together == ("refusal", "harm")
    assert list(project.review("ana").next().questions) == BOTH
    assert list(project.review("ben", rubric="harm").next().questions) == ["harm"]
    assert list(project.review("cy", queue="mistakes").next().questions) == ["refusal"]
    for wrong in ("refusal,cohort", "refusal,nothing", 3):
        with pytest.raises(InputError):
            project.configure(together=wrong)
    project.configure(together=None)
    assert project.settings.together == ()


def test_a_packet_asks_both(project, both, tmp_path):
    alone = project.review("ben", rubric="refusal", seed=1)
    answered = {item.subject for item in answer(alone, both.refusals, 12)}
    alone.close()
    project.configure(together=BOTH, blind_share=0.5)
    path = tmp_path / "ana.packet"
    assert project.packet("ana", 25, path) == 25
    assert [packet.number for packet in packets(project.store)] == [1, 1]
    with Project.open(path) as packet:
        items = read(packet.review("ana"), both)
    assert len(items) == 25
    for item in items:
        assert list(item.questions) == (["harm"] if item.subject in answered else BOTH)
        assert all(bool(it.verdicts) != item.blind for it in item.questions.values())
    assert not project.merge(path).unfinished
    assert finals(project) == [len(answered | {item.subject for item in items}), 25]
    assert len(served(project, "harm")) == 25
    assert not any(packet.out for packet in packets(project.store))
    project.packet("cy", 5, tmp_path / "cy.packet")
    project.recall_packet(2)
    assert not any(packet.out for packet in packets(project.store))


def test_a_rubric_that_met_its_aim_first_has_its_rechecks_done_at_the_end(project, both):
    project.configure(rechecks=True, budget=10, blind_share=0)
    alone = project.review("ana", rubric="refusal", seed=1)
    while not project.metrics().to_dict()["target"]["reached"]:
        answer(alone, both.refusals, 1)
    alone.close()
    review = project.review("ana", rubric=BOTH, seed=1)
    while "refusal" not in (item := review.next()).questions:
        review.submit(item, both(item))
    slip = "compliance" if both(item)["refusal"] == "refusal" else "refusal"
    review.submit(item, both(item) | {"refusal": slip})
    assert project.snapshot().rechecks.open
    while project.snapshot().rechecks.open:
        read(review, both, 1)
    assert max(finals(project)) <= 30  # It learns of the aim with the next batch of draws.
