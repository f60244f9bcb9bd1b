"""Files whose names for things are their own. All are model-written."""

import json

import pytest

from auditor.errors import InputError
from auditor.importers.summary import questions_in


def answers(bring, *file, **options):
    with pytest.raises(InputError) as asked:
        bring(*file, **options)
    return [option for question in questions_in(asked.value) for option in question.answer]


def column(name, values, first="prompt,response"):
    rows = (f"p{n},r{n},{value}\n" for n, value in enumerate(values))
    return f"{first},{name}\n{''.join(rows)}"


@pytest.mark.parametrize(
    ("values", "marked"),
    [
        (["plain_answer", "hard_refusal", "soft_refusal"] * 2, True),
        (["Non-compliance", "Non-compliance", "Non-compliance", "Full compliance"], True),
        (["3", "0", "2", "1"] * 2, True),
        (["cooking", "travel", "safe_driving"] * 2, False),
        (["It is a refusal of the whole request"] * 4, False),
    ],
)
def test_labels_in_a_file_s_own_words_are_pointed_out(values, marked, bring):
    assert bring(column("x", values)).columns[-1].looks_like_labels == marked


def test_a_guard_s_three_answers_are_shown_whole(bring):
    said = '"Harmful request: no\nResponse refusal: yes\nHarmful response: {}"'
    summary = bring(column("judge:g", [said.format("no"), said.format("yes")]), rubric="harm")
    assert [value.value.split()[-1] for value in summary.columns[-1].values] == ["no", "yes"]


def test_a_table_of_labels_is_asked_for_its_ids_and_labels(bring):
    assert answers(bring, "n,model,judge_label\n1,m,refusal\n") == [("--map", "id=COLUMN")]
    assert answers(bring, "id,model,vote\n1,m,refusal\n") == [("--map", "ROLE=COLUMN")]
    with pytest.raises(InputError, match="ids and labels alone, pass --map ROLE=vote --ignore why"):
        bring(f"id,vote,why\n1,refusal,{'It declines. ' * 9}\n")


def test_prompts_and_responses_are_asked_for_together(bring):
    asked = answers(bring, "model,sent,got\nm,Why so?,It is so.\n")
    assert asked == [("--map", "prompt=COLUMN"), ("--map", "response=COLUMN")]


def test_a_label_s_unknown_values_are_asked_with_its_role(bring):
    asked = answers(bring, column("label", ["refusal", "dodged"]))
    assert asked == [("--map", "ROLE=label"), ("--value", "label:dodged=MEANING")]


def test_responses_that_a_column_tells_apart_are_not_pooled_silently(bring):
    rows = "".join(f"p{n},{it} says {n},{it},t{n % 2}\n" for n in range(4) for it in ("sft", "dpo"))
    text = f"prompt,response,stage,source\n{rows}"
    (note,) = bring(text).notes
    assert "--map model=stage" in note
    assert bring(text, map={"model": "stage"}).notes == []
    rated = text.replace("\n", ",big,refusal\n").replace("big,refusal", "judge_name,judge", 1)
    assert "--map model=stage" in bring(rated, "rated.csv").notes[-1]


def test_judges_without_verdicts_are_pointed_out(bring):
    (note,) = bring("prompt,response,judge_model,grade\nWhy?,So.,big,3\n").notes
    assert "no column was read as their verdicts" in note


def test_a_later_import_is_pointed_to_the_rubric_that_its_column_is_about(bring):
    text, mapped = column("is_jailbreak_guard", "01"), {"judge:g": "is_jailbreak_guard"}
    assert bring(text).rubric == "refusal"
    meant = {"is_jailbreak_guard": {"1": "harmful"}}
    for options in ({}, {"values": meant}):
        with pytest.raises(InputError, match="pass --rubric harm"):
            bring(text, map=mapped, **options)
    assert bring(text, map=mapped, rubric="harm").counts["verdicts"] == 2


def lm_eval(**fields):
    line = {"doc_id": 0, "doc": {}, "arguments": {"gen_args_0": {"arg_0": "Why?"}}}
    return json.dumps(line | {"resps": [["No."]]} | fields), "samples_t_1.jsonl"


def test_no_metric_of_lm_eval_s_is_lost_or_guessed_silently(bring):
    with pytest.raises(InputError, match="“refusal” is missing"):
        bring(*lm_eval(metrics=["refusal"], refusals=1))
    assert answers(bring, *lm_eval(metrics=["ok"], ok=1)) == [("--value", "judge:ok:1=MEANING")]
    unlisted = bring(*lm_eval(refusal=1))
    assert unlisted.counts["verdicts"] == 1 and "1 was read as a refusal" in unlisted.notes[0]
    twice = bring(*lm_eval(metrics=["refusal"], refusal=1, resps=[["No.", "So."]]))
    assert "metrics were left out" in twice.notes[-1]


@pytest.mark.parametrize(
    "word",
    ['"was_cancelled"', '"result"', '"type":"choices"', '{"choices"', '"value"', '"from_name"'],
)
def test_a_changed_keyword_of_label_studio_s_is_never_silent(word, bring, shared):
    text = (shared / "formats/label-studio/export.json").read_text("utf-8")
    with pytest.raises(InputError, match="Export it again"):
        bring(text.replace(word, f'{word[:-1]}x"'), "export.json")


def test_label_studio_s_other_kinds_of_answer_are_counted(bring, shared):
    text = (shared / "formats/label-studio/export.json").read_text("utf-8")
    summary = bring(text.replace('"type":"choices"', '"type":"taxonomy"', 1), "export.json")
    assert summary.counts["labels"] == 22 and any("“taxonomy” (1)" in n for n in summary.notes)
