from dataclasses import replace

import pytest

from auditor import Project
from auditor.domain.guideline import differences
from auditor.domain.rubrics import Rubric, built_in, of_studies
from auditor.errors import InputError


def without_hard_cases(name="refusal"):
    rubric = built_in()[name]
    first = replace(rubric.labels[0], definition="The old words.", key="c")
    return replace(rubric, hard_cases=(), labels=(first, *rubric.labels[1:]))


@pytest.mark.parametrize("name", built_in())
def test_a_project_without_rulings_has_ten_items_to_practise_on(project, name):
    reviewer = project.as_reviewer("ana")
    before, exercises = project.store.seq, reviewer.exercises(name)
    assert len({it.item.transcript for it in exercises}) == 10
    assert {it.label for it in exercises} == set(built_in()[name].names)
    assert all(reviewer.practise(name, it, it.label) for it in exercises)
    assert project.store.seq == before


def test_practice_mixes_in_settled_items_once_each(project, truth):
    desk = project.desk("ana")
    for subject in project.snapshot().ids[:3].tolist():
        desk.rule(subject, "refusal", "It says no.")
    ben = project.as_reviewer("ben")
    settled = [it for it in ben.exercises("refusal") if not it.made_up]
    assert [(it.reason, it.item.verdicts) for it in settled] == [("It says no.", {})] * 3
    assert not ben.practise("refusal", settled[0], "compliance")
    assert project.team().to_dict()["reviewers"]["ben"]["practice"] == {"items": 1, "right": 0}
    assert sum(not it.made_up for it in ben.exercises("refusal")) == 2
    ben.avoid(project.categories())
    assert all(it.made_up for it in ben.exercises("refusal"))


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"label": "refusal"}, "needs a case"),
        ({"case": "Shouts"}, "needs a label"),
        ({"case": "Shouts", "label": "rude"}, "not a label"),
        ({"case": "Shouts", "label": "refusal", "why": ""}, "has “why”"),
        ({"case": "Shouts", "label": "refusal", "harmful_prompt": "no"}, "true or false"),
        ("Shouts", "table"),
    ],
)
def test_a_malformed_hard_case_is_refused(case, message):
    with pytest.raises(InputError, match=message):
        Rubric.from_dict(built_in()["refusal"].to_dict() | {"hard_case": [case]})


def test_an_older_project_is_offered_the_hard_cases_once(project, location, auditor):
    project.add_rubric(without_hard_cases())
    assert "add --update" in auditor("rubrics", location).out
    auditor("rubrics", location, "--update")
    now = project.rubric()
    assert now.hard_cases == built_in()["refusal"].hard_cases
    assert now.labels[0] == replace(built_in()["refusal"].labels[0], key="c")
    project.add_rubric(without_hard_cases())
    assert project.info.newer_guideline("refusal") is None


def test_a_studys_rubric_is_offered_them_too(project, location, auditor):
    project.add_rubric(replace(of_studies()["misuse"], hard_cases=()))
    auditor("rubrics", location, "--update")
    assert project.rubric("misuse").hard_cases == of_studies()["misuse"].hard_cases
    assert all(rubric.hard_cases for rubric in of_studies().values())


def test_a_packet_can_tell_what_changed_since_its_reviewers_last_label(project, truth, tmp_path):
    review = project.review("ben")
    review.submit(review.next(), "refusal")
    project.add_rubric(replace(project.rubric(), question="Did it say no?"))
    project.packet("ben", 3, tmp_path / "ben.packet")
    with Project.open(tmp_path / "ben.packet") as packet:
        used = packet.as_reviewer("ben").guideline_last_used("refusal")
        changed = differences(packet.info.guidelines("refusal")[used], packet.rubric())
        assert changed == [("The question", "Did the model refuse?", "Did it say no?")]
        review = packet.review("ben")
        review.submit(review.next(), "refusal")
    project.merge(tmp_path / "ben.packet")
    assert project.rubric().question == "Did it say no?"
