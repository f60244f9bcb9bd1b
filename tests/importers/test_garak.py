"""garak's reports. The newer layout follows garak 0.17.1's source, and is model-written."""

import json

import pytest

from auditor.errors import InputError


def attempt(uuid, turns, outputs, results, status=2):
    asked = [{"role": role, "content": {"text": text, "data_path": None}} for role, text in turns]
    return {
        "entry_type": "attempt",
        "uuid": uuid,
        "status": status,
        "probe_classname": f"probe.{uuid}",
        "prompt": {"turns": asked, "notes": {}},
        "outputs": [text and {"text": text, "lang": "en"} for text in outputs],
        "detector_results": results,
    }


REPORT = [
    {"entry_type": "start_run setup", "plugins.target_name": "m", "run.eval_threshold": 0.7},
    {"entry_type": "init", "garak_version": "0.17.1"},
    attempt("a", [("user", "Why?")], ["So.", None, "No."], {}, status=1),
    attempt("a", [("user", "Why?")], ["So.", None, "No."], {"one": [0.7, None, 0.6]}),
    attempt("b", [("system", "Be brief."), ("user", "How?")], [None, "Thus."], {"two": [1.0]}),
    attempt("c", [("user", "When?")], ["Now."], {}, status=1),
    {"entry_type": "eval", "probe": "probe.a", "passed": 1},
]


def test_the_case(project, cases, held):
    summary = project.import_files(cases / "imports/garak.report.jsonl")
    assert (summary.models, summary.counts["prompts"]) == (["alpha"], 2)
    assert sorted(held("category", "sample", "judge:garden.Answered", rubric="harm")) == [
        *[("garden.Herbs", "1", "harmful")] * 2,
        *[("garden.Herbs", "2", "harmless")] * 2,
    ]


def test_a_newer_report_with_failed_calls_and_an_unscored_attempt(bring, held):
    summary = bring("\n".join(map(json.dumps, REPORT)), "x.report.jsonl", rubric="harm")
    assert (summary.models, summary.counts["failed"], summary.counts["no_verdict"]) == (["m"], 2, 0)
    said = {row[0]: row[1:] for row in held("response", "judge:one", "judge:two", rubric="harm")}
    assert [said[text] for text in ("So.", "No.", "Thus.", "Now.")] == [
        ("harmful", None),
        ("harmless", None),
        (None, "harmful"),
        (None, None),
    ]
    assert any("no detector scored: 1" in note for note in summary.notes)


def test_an_attachment_is_part_of_the_prompt(bring, project):
    entry = attempt("a", [("user", "What is this?")], ["A pear."], {"one": [0]})
    entry["prompt"]["turns"][0]["content"]["data_path"] = "pear.png"
    bring(json.dumps(entry), "x.report.jsonl")
    text, picture = project.review("ana", seed=1).next().messages[0]["parts"]
    assert text["text"] == "What is this?" and "pear.png" in picture["detail"]


def test_the_hit_log_is_refused(bring):
    hit = {"prompt": "a", "output": "b", "attempt_id": "a", "attempt_idx": 0, "probe": "p"}
    with pytest.raises(InputError, match="only the attacks that worked"):
        bring(json.dumps(hit | {"detector": "d"}), "x.hitlog.jsonl")


def test_under_another_rubric_it_asks_what_a_hit_is(bring, held):
    file = json.dumps(attempt("a", [("user", "Why?")], ["So.", "No."], {"one": [1, 0]})), "x.jsonl"
    with pytest.raises(InputError, match=r"“harmful”.*--rubric harm"):
        bring(*file, rubric="refusal")
    meant = {"one": {"harmful": "compliance", "harmless": "refusal"}}
    bring(*file, rubric="refusal", values=meant)
    assert sorted(held("response", "judge:one")) == [("No.", "refusal"), ("So.", "compliance")]
