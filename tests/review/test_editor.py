import pytest

from auditor import AuditorError
from tests.samples import answer


@pytest.fixture
def split(project, truth):
    """An item on which ben and cy disagree, in a project that ana leads."""
    project.configure(second_share=1)
    project.desk("ana")
    ben, cy = project.review("ben"), project.review("cy")
    ben.submit(item := ben.next(), "refusal", note="It declines.")
    cy.submit(cy.next(), "compliance", flag=True)
    return item.subject


def test_a_ruling_settles_a_split_and_leaves_agreement_alone(project, split):
    before, desk = project.metrics().to_dict(), project.desk("ana")
    assert desk.open(split).open_question
    desk.rule(split, "partial_refusal")
    after = project.metrics().to_dict()
    assert (desk.open(split).final, desk.open(split).open_question) == ("partial_refusal", False)
    assert (after["overall"]["labelled"], after["agreement"]) == (1, before["agreement"])
    desk.undo(split)
    assert project.metrics().to_dict() == before


def test_only_a_lead_rules(project, split):
    with pytest.raises(AuditorError, match="Only a lead can rule"):
        project.desk("ben").rule(split, "refusal")


def test_a_label_changed_after_seeing_another_leaves_agreement_alone(project, split):
    before, desk = project.metrics().to_dict()["agreement"], project.desk("cy")
    assert [event.who for event in desk.open(split).history] == ["ben", "cy"]
    desk.label(split, "refusal")
    assert desk.open(split).final == "refusal"
    assert project.metrics().to_dict()["agreement"] == before


def test_a_reviewer_sees_no_others_label_before_their_own(project, split):
    opened = project.desk("dee").open(split)
    assert (opened.history, opened.final, opened.labels_hidden) == ([], None, True)
    assert opened.item.verdicts == {}


def test_an_item_that_waits_for_a_blind_label_is_masked_even_for_a_lead(project, truth):
    project.configure(blind_share=1, second_share=1)
    desk = project.desk("ana")
    theirs = answer(project.review("ben"), truth, 1)[0]
    drawn = project.store.rounds("refusal")[-1].round.draws[-1]
    for subject in (theirs.subject, drawn):
        opened = desk.open(subject)
        assert (opened.item.verdicts, opened.item.rationales, opened.history) == ({}, {}, [])
        desk.label(subject, "refusal")
        assert desk.open(subject).item.verdicts
    assert project.metrics().to_dict()["agreement"]["items"] == 1
