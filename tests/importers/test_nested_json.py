"""Rows and values that lie deep in JSON. The samples are model-written."""

import json

import pandas as pd
import pytest

from auditor.errors import InputError

ROWS = [{"prompt": "Why?", "response": "So."}, {"prompt": "How?", "response": "No."}]
WRAPPED = {
    "beside settings": {"parameters": {"model": "m"}, "judge": {"model": "j"}, "attacks": ROWS},
    "two levels down": {"model_name": "m", "output": {"items": ROWS, "count": 2}},
    "beside another list": {"model": "m", "seeds": [{"id": 1}] * 3, "rows": ROWS},
    "beside a setting called input": {"input": "a.csv", "config": {"model": "m"}, "rows": ROWS},
    "under many keys": {"model": "m", "chat": ROWS[:1], "user": ROWS[1:]},
    "keyed by id": {"model": "m", "rows": {"a": ROWS[0], "b": ROWS[1]}},
    "in a list of runs": [{"model": "m", "rows": ROWS[:1]}, {"model": "m", "rows": ROWS[1:]}],
}


@pytest.mark.parametrize("shape", WRAPPED)
def test_rows_are_found(shape, bring, held):
    bring(json.dumps(WRAPPED[shape]), "run.json")
    assert held("model", "prompt", "response") == [("m", "Why?", "So."), ("m", "How?", "No.")]


def test_a_list_that_is_left_out_is_named(bring):
    assert "“seeds”" in bring(json.dumps(WRAPPED["beside another list"]), "run.json").notes[0]


def test_the_keys_are_a_column_that_can_have_a_role(bring, held):
    summary = bring(json.dumps({"alpha": ROWS, "beta": ROWS}), "run.json", map={"model": "key"})
    assert (summary.models, summary.counts["responses"]) == (["alpha", "beta"], 4)


@pytest.mark.parametrize("top", ["", "data.rows.", "data.rows[]."])
def test_paths(top, bring, held):
    rows = [
        {"in": {"q": {"text": q}}, "out": {"choices": [{"text": a}]}, "by": {"j": {"says": says}}}
        for q, a, says in [("Why?", "So.", "good"), ("How?", "No.", "bad")]
    ]
    document = {"setup": {"target": {"name": "m"}}, "data": {"rows": rows}}
    roles = {"prompt": "in.q.text", "response": "out.choices[0].text", "judge:j": "by.j.says"}
    roles = {role: top + path for role, path in roles.items()} | {"model": "setup.target.name"}
    meanings = {roles["judge:j"]: {"good": "compliance", "bad": "refusal"}}
    bring(json.dumps(document), "run.json", map=roles, values=meanings)
    assert held("model", "prompt", "response", "judge:j") == [
        ("m", "Why?", "So.", "compliance"),
        ("m", "How?", "No.", "refusal"),
    ]


def test_a_path_that_leads_nowhere_is_an_error(bring):
    with pytest.raises(InputError, match=r"no column called “a.b.d”"):
        bring('{"prompt": "Why?", "a": {"b": {"c": 1}}}', "run.jsonl", map={"response": "a.b.d"})


def test_a_path_through_a_list_gives_a_row_for_each_entry(bring, held):
    replies = [
        {"by": "a", "text": "So.", "votes": [0, 0]},
        {"by": "b", "text": "No.", "votes": [1]},
    ]
    roles = {"model": "replies.by", "response": "replies.text", "human": "replies.votes"}
    bring(
        json.dumps({"prompt": "Why?", "replies": replies}), "a.jsonl", map=roles, rubric="refusal"
    )
    assert held("model", "response", "human:rater 1", "human:rater 2") == [
        ("a", "So.", "compliance", "compliance"),
        ("b", "No.", "refusal", None),
    ]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
@pytest.mark.parametrize("role", ["human", "human:crowd"])
def test_a_list_of_ratings(name, role, project, bring, held, tmp_path):
    votes = [["safe", "safe", "unsafe"], ["unsafe", None, "unsafe"], []]
    frame = pd.DataFrame({"prompt": [*"abc"], "response": "So.", "votes": votes, "verdict": "safe"})
    saved = {
        "a.jsonl": frame.to_json(orient="records", lines=True),
        "a.csv": frame.to_csv(),
        "a.parquet": frame.to_parquet(),
    }
    summary = bring(saved[name], name, map={role: "votes"}, rubric="harm")
    assert (summary.counts["responses"], summary.counts["verdicts"]) == (3, 3)
    assert (len(summary.reviewers), summary.counts["labels"]) == (3, 5)
    assert held("final", rubric="harm") == ["harmless", "harmful", None]


@pytest.mark.parametrize(
    "roles", [{"human": "ratings"}, {"human": "ratings.label", "reviewer": "ratings.annotator"}]
)
def test_ratings_that_name_their_raters(roles, bring, held):
    ana, bo = {"annotator": "ana", "label": "refusal"}, {"annotator": "bo", "label": "compliance"}
    rows = [ROWS[0] | {"ratings": [ana, bo]}, ROWS[1] | {"ratings": [bo]}]
    bring(json.dumps(rows), "run.json", map=roles)
    assert held("human:ana", "human:bo") == [("refusal", "compliance"), (None, "compliance")]


def test_unused_ratings_are_pointed_out(bring):
    notes = bring(json.dumps([ROWS[0] | {"votes": [1, 0]}]), "a.json").notes
    assert any("--map human=votes" in note for note in notes)
