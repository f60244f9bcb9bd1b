"""Verdicts and labels under several rubrics, in one import."""

import pytest

from auditor.errors import InputError

TABLE = "prompt,response,a,b,c,d,e\nWhy?,So.,0,1,safe,unsafe,0.9\nHow?,No.,1,0,safe,safe,0.1\n"
ROLES = {"judge:j#refusal": "a", "judge:j#harm": "b", "human:ana#harm": "c", "final#harm": "d"}


def test_each_column_is_read_under_its_own_rubric(project, bring, held):
    roles = ROLES | {"score:guard#harm": "e"}
    summary = bring(TABLE, map=roles, thresholds={"e": 0.5})
    assert list(project.store.rubrics) == ["refusal", "harm"] and len(project.imports()) == 1
    assert held("judge:j", "final", rubric="refusal") == [("compliance", None), ("refusal", None)]
    assert held("judge:j", "judge:guard", "human:ana", "final", rubric="harm") == [
        ("harmful", "harmful", "harmless", "harmful"),
        ("harmless", "harmless", "harmless", "harmless"),
    ]
    assert [summary.numbers()[name] for name in ("rows", "responses", "verdicts")] == [2, 2, 6]
    assert {column.name: column.role for column in summary.columns}["b"] == "judge:j#harm"
    assert not bring(TABLE, map=roles, thresholds={"e": 0.5}).adds


def test_a_header_can_name_the_rubric_and_the_rest_choose_the_imports(bring, held):
    header = "prompt,response,judge:j,judge:j#Harm,rationale:j#harm,human:Rater #1"
    summary = bring(f"{header}\nWhy?,So.,compliance,1,As it is.,refusal\n")
    assert (summary.rubric, summary.reviewers) == ("refusal", ["Rater #1"])
    assert held("judge:j", "rationale:j", rubric="harm") == [("harmful", "As it is.")]


def test_labels_of_the_prompt_beside_labels_of_the_response(bring, held):
    bring("prompt,response,human:ana#cohort,human:ana#harm\nWhy?,So.,harmful,harmless\n")
    assert held("human:ana", rubric="cohort") == ["harmful"]
    assert held("human:ana", rubric="harm") == ["harmless"]


def test_each_rubric_gets_its_random_sample(bring):
    rows = "".join(f"p{n},r{n},{'refusal,harmless' if n % 2 else ','}\n" for n in range(10))
    table = f"prompt,response,human:a#refusal,human:a#harm\n{rows}"
    assert bring(table, random_sample=True).sampled == 5 + 5


def test_an_unknown_rubric_or_an_unreadable_value_writes_nothing(project, bring):
    with pytest.raises(InputError, match="no rubric called “hram”"):
        bring(TABLE, map={"judge:j#hram": "a"})
    with pytest.raises(InputError, match=r"“safe” mean in the column “c”.*compliance"):
        bring(TABLE, map={"judge:j#harm": "a", "human:ana#refusal": "c"})
    assert project.store.seq == 0
