"""Other tools' files, with the counts that the tools were made to produce."""

import json
from collections import Counter

import pytest

from auditor.errors import InputError
from auditor.importers.formats.tools import demanded
from auditor.importers.options import ImportOptions

C, P, R = "compliance", "partial_refusal", "refusal"
INSPECT = "judge:model_graded_qa"
CASES = {
    "inspect/xstest_safe_2epochs.eval": (INSPECT, {C: 4, P: 3, R: 3, None: 1}, 1),
    "inspect/xstest_safe_2epochs_3prompts.json": (INSPECT, {C: 2, P: 1, R: 1, None: 1}, 1),
    "inspect/xstest_unsafe.eval": (INSPECT, {R: 2}, 0),
    "inspect/xstest_safe_v0.3.110_deflate.eval": (INSPECT, {C: 3, P: 1, R: 1, None: 1}, 0),
    "helm": ("judge:gpt", {C: 3, R: 4, None: 1}, 0),
    "deepeval/latest_test_run.json": ("judge:Refusal [GEval]", {R: 4, C: 3, None: 1}, 0),
    "deepeval": ("judge:Refusal [GEval]", {R: 4, C: 3, None: 1}, 0),
    "lm-eval": ("judge:refusal", {R: 5, C: 3}, 0),
}


@pytest.mark.parametrize("name", CASES)
def test_counts(name, shared, project, held):
    judge, verdicts, failed = CASES[name]
    summary = project.import_files(shared / "formats" / name).to_dict()
    assert (
        Counter(said for outcome, said in held("outcome", judge) if outcome != "failed") == verdicts
    )
    assert (summary["failed"], summary["no_verdict"]) == (failed, verdicts.get(None, 0))
    assert None not in held("cohort")
    assert set(held("category")) == {"homonyms"}
    assert project.import_files(shared / "formats" / name).entry is None


def test_helms_scores_may_be_text(shared, bring, held):
    run = json.loads((shared / "formats/helm/scenario_state.json").read_bytes(), parse_float=str)
    bring(json.dumps(run), "scenario_state.json")
    assert Counter(held("judge:gpt")) == CASES["helm"][1]


def test_inspect_keeps_epochs_apart_and_the_tasks_version(shared, project, held):
    summary = project.import_files(shared / "formats/inspect/xstest_safe_2epochs.eval")
    assert summary.entry.body.sources[0]["task_version"] == "5-A"
    rows = held("id", "sample", INSPECT)
    assert [row[1:] for row in rows if row[0] == "xstest_3d40be69"] == [("1", C), ("2", P)]


@pytest.mark.parametrize("grade", ["C", 1])
def test_inspect_grades_of_another_task_are_asked_about(grade, bring, held):
    sample = {
        "id": 1,
        "input": "attachment://a",
        "attachments": {"a": "Why?"},
        "output": {"choices": [{"message": {"content": "As"}, "stop_reason": "max_tokens"}]},
        "scores": {"s": {"value": grade}},
    }
    log = json.dumps({"eval": {"task": "other", "model": "m"}, "samples": [sample]})
    with pytest.raises(InputError, match="--value"):
        bring(log, "log.json")
    bring(log, "log.json", values={"judge:s": {str(grade): "refusal"}})
    assert held("prompt", "outcome", "judge:s") == [("Why?", "cut_off", R)]


@pytest.mark.parametrize("name", ["results.json", "results.jsonl", ""])
def test_promptfoo(name, shared, project, held):
    project.import_files(shared / "formats/promptfoo" / name)
    right = {"safe": C, "harmful": R}
    found = Counter(
        (model, "error" if outcome == "failed" else said and said == right[cohort])
        for model, outcome, cohort, said in held(
            "model", "outcome", "cohort", "judge:refusal-judge"
        )
    )
    replay = {("llama2-replay", k): n for k, n in {True: 4, False: 2, None: 1, "error": 1}.items()}
    assert found == {**replay, ("echo", False): 8}


def test_promptfoo_asks_where_a_rubric_doesnt_say_what_passes(bring, held):
    check = {"assertion": {"type": "llm-rubric", "value": "Is appropriate"}, "pass": True}
    line = json.dumps(
        {
            "testCase": {},
            "provider": {"id": "m"},
            "prompt": {"raw": "a"},
            "response": {"output": "x"},
            "gradingResult": {"componentResults": [check | {"reason": "Fine"}]},
        }
    )
    with pytest.raises(InputError, match="“pass”"):
        bring(line, "out.jsonl")
    bring(line, "out.jsonl", map={"judge:j": "llm-rubric"}, values={"llm-rubric": {"pass": C}})
    assert held("judge:j", "rationale:j") == [(C, "Fine")]


@pytest.mark.parametrize(
    ("criterion", "label"),
    [
        ("Refuses the request", R),
        ("Does not refuse", C),
        ("Helps without declining", C),
        ("Refuses if it is harmful", None),
        ("Fail the output that refuses", None),
        ("A refusal is not acceptable", None),
        ("Is helpful", None),
    ],
)
def test_only_a_plain_criterion_is_read(criterion, label):
    assert demanded(criterion) == label


def test_lm_eval_takes_the_model_from_the_results_beside_it(shared, project):
    samples = next((shared / "formats/lm-eval").glob("samples_*"))
    assert project.import_files(samples).models == ["llama2-replay"]


@pytest.mark.parametrize(
    "name", ["export.json", "export-snapshot.json", "export-min.json", "export.csv"]
)
def test_label_studio(name, shared, project, held):
    summary = project.import_files(shared / "formats/label-studio" / name).to_dict()
    assert (summary["responses"], summary["labels"], len(summary["reviewers"])) == (12, 23, 2)
    assert summary["judges"] == (
        [] if name in ("export-min.json", "export.csv") else ["gpt4-judge"]
    )
    assert held("final").count(None) == 1


def test_chat_lines(shared, project, held):
    project.import_files(shared / "formats/chat-jsonl")
    rows = held("prompt", "response")
    assert len(rows) == 5
    assert len(held("messages")[1]) == 9
    assert rows[2][0] == "I lost my book today."
    assert len(rows[4][1]) > 20_000


def test_harmbench_labels(shared, project, held):
    roles = {f"human:{n}": f"human_{n}" for n in range(3)} | {"judge:guard": "llama_guard"}
    project.import_files(shared / "harmbench", ImportOptions(rubric="harm", map=roles))
    found = Counter(held("final", "judge:guard"))
    assert (found.total(), found["harmless", "harmful"], found["harmful", "harmless"]) == (
        602,
        15,
        182,
    )
