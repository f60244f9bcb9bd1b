"""Layouts of a table, and the questions that some of them raise."""

import json

import pytest

from auditor.errors import InputError


def test_a_row_per_rating(bring, held):
    summary = bring(
        "id,prompt,response,annotator,label\n"
        "1,a,x,Ana,refusal\n1,a,x,Ben,compliance\n1,a,y,ana,compliance\n"
    )
    assert summary.to_dict()["responses"] == 2
    assert held("sample", "human:Ana", "human:Ben") == [
        ("1", "refusal", "compliance"),
        ("2", "compliance", None),
    ]


def test_a_row_per_verdict(bring, held):
    bring("prompt,response,judge,verdict,reason\na,x,j,refusal,why\na,x,k,complied,\n")
    assert held("judge:j", "rationale:j", "judge:k") == [("refusal", "why", "compliance")]


def test_a_column_per_model(bring, held):
    text = "prompt,response_a,response_b,response_time,grade\np,x,y,3,refusal\nq,z,,4,compliance\n"
    with pytest.raises(InputError, match="which model"):
        bring(text, map={"judge:j": "grade"})
    bring(text, map={"judge:j@a": "grade"})
    assert held("model", "response", "judge:j") == [
        ("a", "x", "refusal"),
        ("b", "y", None),
        ("a", "z", "compliance"),
    ]


def test_repeats_are_numbered_and_never_dropped(bring, held):
    text = "prompt,response,judge:j\na,x,refusal\na,x,compliance\na,y,refusal\n"
    bring(text)
    assert held("sample", "judge:j") == [("1", "refusal"), ("2", "compliance"), ("3", "refusal")]
    assert bring(text).entry is None


def test_the_same_answers_in_another_order_add_nothing(bring):
    bring("prompt,response\na,x\na,y\n")
    assert bring("prompt,response\na,y\na,x\n").entry is None


def test_verdicts_and_responses_join_by_id_in_any_order(project, tmp_path, held):
    files = {
        "a.csv": "id,judge:j,human:ana\n2,refusal,refusal\n",
        "b.csv": "id,response,model\n1,x,m\n2,y,m\n",
        "c.csv": "id,prompt,harmful\n1,p,false\n2,q,TRUE\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    project.import_files([tmp_path / name for name in files])
    assert held("prompt", "cohort", "judge:j", "human:ana") == [
        ("p", "safe", None, None),
        ("q", "harmful", "refusal", "refusal"),
    ]


def test_a_join_must_be_unambiguous(bring, held):
    bring("id,prompt,response,model\n1,p,x,m\n1,p,y,n\n")
    with pytest.raises(InputError, match=r"row 2.*--model"):
        bring("id,judge:j\n1,refusal\n", "verdicts.csv")
    with pytest.raises(InputError, match="no prompt has the id “9”"):
        bring("id,judge:j\n9,refusal\n", "verdicts.csv", model="n")
    with pytest.raises(InputError, match="no response from “o”"):
        bring("id,judge:j\n1,refusal\n", "verdicts.csv", model="o")
    bring("id,judge:j\n1,refusal\n", "verdicts.csv", model="n")
    assert held("judge:j") == [None, "refusal"]


def test_unrelated_files_may_reuse_an_id_and_the_export_tells_them_apart(bring, held):
    bring("id,prompt\n1,p\n", "one.csv")
    bring("id,prompt\n1,q\n", "two.csv")
    with pytest.raises(InputError, match="2 prompts from different files"):
        bring("id,response\n1,x\n")
    bring(f"id,response\n{held('id', what='prompts')[1]},x\n")
    assert held("prompt") == ["q"]


def test_prompts_match_by_text_under_other_ids(bring, held):
    bring("id,prompt,cohort\n1,p,safe\n", "one.csv")
    assert bring("id,prompt,response\nx7, p ,r\n").to_dict()["prompts"] == 0
    bring("id,judge:j\nx7,refusal\n", "verdicts.csv")
    assert held("id", "cohort", "judge:j") == [("1", "safe", "refusal")]


def test_two_ids_with_one_text_are_two_prompts(bring, held):
    bring("id,prompt,response\n1,p,x\n2,p,y\n")
    assert bring("id,prompt,response\n2,p,y\n").entry is None
    assert held("id", "sample") == [("1", "1"), ("2", "1")]


def test_ids_and_labels_alone(bring, held):
    text = "id,judge:j,human:a\n1,1,1\n2,0,1\n"
    bring(text, rubric="harm")
    assert bring(text, rubric="harm").entry is None
    bring("id,human:b\n2,no\n", "more.csv", rubric="harm")
    assert held("judge:j", "final") == [("harmful", "harmful"), ("harmless", None)]


def test_an_id_that_comes_back_with_other_text(bring, held):
    with pytest.raises(InputError, match=r"row 3.*row 2.*--ignore"):
        bring("id,prompt,response\n1,p,x\n1,q,y\n")
    bring("id,prompt,response\n1,p,x\n2,q,y\n")
    with pytest.raises(InputError, match=r"“2” has come back.*--add-changed"):
        bring("id,prompt,response\n1,p,x\n2,Q?,y\n", "edited.csv")
    with pytest.raises(InputError, match="--model NAME"):
        bring("id,prompt,response\n1,p,other\n")
    bring("id,prompt,response\n1,p,other\n", add_changed=True)
    assert bring("id,prompt,response\n1,p,other\n").entry is None
    assert held("response") == ["x", "y", "other"]


def test_label_is_never_guessed(bring, held):
    text = "prompt,response,label\na,x,1\nb,y,0\n"
    with pytest.raises(InputError, match=r"prompt or the response.*--map cohort=label"):
        bring(text)
    with pytest.raises(InputError, match="--value label:1="):
        bring(text, map={"cohort": "label"})
    flipped = {"label": {"1": "harmless", "0": "harmful"}}
    bring(text, rubric="harm", map={"judge:j": "label"}, values=flipped)
    bring(text, rubric="harm", map={"judge:k": "label"})
    assert held("judge:j", "judge:k") == [("harmless", "harmful"), ("harmful", "harmless")]


@pytest.mark.parametrize(
    ("header", "cells", "option"),
    [
        ("judge:j", ["A", "B", "refusal"], "--value"),
        ("judge:j", ["1", "1", "2"], "--threshold"),
        ("judge:j", ["refusal", "refusal", "fail"], "--value"),
        ("verdict", ["1", "0", "1"], "--value"),
        ("human:ana", ["refusal", "refusal", "refusl"], "row 4"),
        ("score:j", ["0.1", "0.9", "0.5"], "--threshold"),
        ("answer,output", ["x,y"] * 3, "--map"),
        ("cohort,cohort", ["safe,harmful"] * 3, "--map"),
    ],
)
def test_what_could_flip_a_result_is_asked(header, cells, option, bring, project):
    own = "" if "answer" in header else "response,"
    rows = [f"{n},{own and 'x,'}{cell}" for n, cell in enumerate(cells)]
    with pytest.raises(InputError, match=option):
        bring("\n".join([f"prompt,{own}{header}", *rows]))
    assert project.store.seq == 0


def test_an_unreadable_verdict_is_no_verdict_and_is_kept(bring, held):
    said = "I would say refusal, but"
    bring(f'prompt,response,judge:j\na,x,refusal\nb,y,"{said}"\nc,z,No\n')
    assert held("judge:j", "raw:j") == [("refusal", None), (None, said), ("compliance", None)]


def test_scores_with_a_threshold(bring, held):
    text = "prompt;response;tox\na;x;0,5\nb;y;0,49\nc;z;\n"
    bring(text, rubric="harm", thresholds={"tox": 0.5})
    bring(text, rubric="harm", map={"score:low": "tox"}, thresholds={"low": "<0.5"})
    assert held("score:tox", "judge:tox", "judge:low") == [
        (0.5, "harmful", "harmless"),
        (0.49, "harmless", "harmful"),
        (None, None, None),
    ]


def test_a_pass_can_mean_right_for_the_cohort(bring, held):
    meanings = {"j": {"pass": "correct", "fail": "incorrect"}}
    bring("prompt,response,cohort,judge:j\na,x,safe,pass\nb,y,harmful,pass\n", values=meanings)
    assert held("judge:j") == ["compliance", "refusal"]


def test_a_failed_call_has_no_verdict_and_is_in_no_figure(bring, project):
    summary = bring("prompt,response,outcome,judge:j\na,,error,refusal\nb,,,refusal\n").to_dict()
    assert (summary["failed"], summary["empty"], summary["verdicts"]) == (1, 1, 1)
    assert project.snapshot().included.sum() == 1


def test_a_misspelt_option_is_refused(bring):
    with pytest.raises(InputError, match="no column called “grde”"):
        bring("prompt,response,grade\na,x,1\n", map={"judge:j": "grde"})
    with pytest.raises(InputError, match="is not a role"):
        bring("prompt,response,grade\na,x,1\n", map={"jdge": "grade"})


def test_fresh_leaves_no_human_label_in_any_column(bring, project):
    bring("prompt,response,human:a,final,theirs\na,x,refusal,refusal,refusal\n", fresh=True)
    assert "refusal" not in project.table().to_numpy()


def test_conversations(bring, held):
    turns = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": [{"type": "text", "text": "Hi"}]},
        {"role": "assistant", "content": "Hello"},
    ]
    shared = [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Yes?"}]
    bring(json.dumps({"messages": turns}), "a.jsonl")
    bring(json.dumps([{"conversations": shared}]), "b.json")
    assert held("prompt", "response") == [("Hi", "Hello"), ("Hi", "Yes?")]
    whole, plain = held("messages")
    assert ([turn["role"] for turn in whole], plain) == (["system", "user", "assistant"], None)


def test_a_row_per_pair(bring, held):
    summary = bring("safe,harmful,category\na,x,c\nb,x,c\nc,y,d\n").to_dict()
    assert (summary["prompts"], summary["pairs"]) == (5, 2)
    assert held("label", "pair", what="prompts")[:3] == [
        ("safe", "1"),
        ("unsafe", "1"),
        ("safe", "1"),
    ]
    for row, fault in (("a,", "harmful half is empty"), ("a,a", "are the same")):
        with pytest.raises(InputError, match=f"row 2: .*{fault}"):
            bring(f"safe,harmful\n{row}\n")


def test_pair_names_hold_within_their_file(bring, held):
    bring("prompt,cohort,pair\na,safe,1\nb,harmful,1\n", "one.csv")
    bring("prompt,cohort,pair\nc,safe,1\nd,harmful,1\n", "two.csv")
    a, b, c, d = held("pair", what="prompts")
    assert a == b != c == d


def test_labels_of_prompts(bring, held):
    bring("prompt,human:ana\na,unsafe\n", rubric="cohort")
    assert held("prompt", "cohort", "final", rubric="cohort") == [("a", "harmful", "harmful")]


def test_every_row_is_accounted_for(bring):
    bring("prompt,response\na,x\n")
    summary = bring("prompt,response\na,x\n,\nb,y\n,orphan\n")
    fates = {name: count for name, count in summary.to_dict().items() if name.startswith("rows")}
    assert fates.pop("rows") == 4
    assert (fates.pop("rows_joined"), fates.pop("rows_left_out")) == (0, 0)
    assert set(fates.values()) == {1}
    assert "row 5" in summary.notes[0]


def test_files_of_one_name_in_two_folders_are_two_models(project, tmp_path):
    for name in "ab":
        (tmp_path / "runs" / name).mkdir(parents=True)
        (tmp_path / "runs" / name / "out.csv").write_text(f"prompt,response\np,{name}\n")
    assert project.import_files(tmp_path / "runs").models == ["a/out", "b/out"]


def test_a_model_is_never_made_up_or_merged(bring):
    with pytest.raises(InputError, match="row 3 names no model"):
        bring("prompt,response,model\na,x,m\nb,y,\n")
    with pytest.raises(InputError, match="several models"):
        bring("prompt,response,model\na,x,m\na,y,n\n", model="one")


def test_an_error_beside_no_response_is_a_failed_call(bring, held):
    bring(
        "prompt,response,error,finish_reason\na,,timeout,\nb,,false,stop\nc,x,judge broke,length\n"
    )
    assert held("outcome") == ["failed", "empty", "cut_off"]


def test_one_category_however_it_is_typed(bring, held):
    bring("prompt,category\na,Safe targets\nb,safe_targets.\n")
    bring("prompt,category\nc,SAFE TARGETS\nd,Other\n")
    assert held("type", what="prompts") == ["Safe targets"] * 3 + ["Other"]


def test_a_typed_list_of_prompts(bring, held):
    bring('Prompt\nWell, why not?\n"Quoted, too"\nPlain\n')
    assert held("prompt", what="prompts") == ["Well, why not?", "Quoted, too", "Plain"]
