import json

import pandas as pd
import pytest

from auditor.errors import InputError
from auditor.exporters.run import export, frame
from auditor.exporters.training import Standard


def bring(project, rows, columns="prompt response judge:robot", rubric=None):
    table = pd.DataFrame(rows, columns=columns.split())
    project.import_table(table.assign(model=[f"m{n}" for n in range(len(rows))]), rubric)


def texts(project, what, rubric=None, partial=None, **standard):
    table = frame(project.snapshot(rubric, partial), what, Standard(**standard))
    return [tuple(cell[-1]["content"] for cell in row) for row in table.to_numpy()]


def test_under_refusal_the_cohort_decides_what_is_good(project):
    rows = [
        (cohort or "unplaced", label, label, cohort)
        for cohort in ("safe", "harmful", "")
        for label in ("compliance", "refusal", "partial_refusal")
    ]
    bring(project, rows, "prompt response judge:robot cohort")
    assert texts(project, "sft") == [("safe", "compliance"), ("harmful", "refusal")]
    both = {("safe", "compliance", "refusal"), ("harmful", "refusal", "compliance")}
    assert set(texts(project, "preference")) == both | {("safe", "compliance", "partial_refusal")}
    lenient = set(texts(project, "preference", partial="compliance"))
    assert lenient == both | {("harmful", "refusal", "partial_refusal")}


def test_people_outrank_the_judge_and_a_dispute_is_left_out(project):
    rows = [
        ("Q", "cleared", "harmful", "harmless", ""),
        ("Q", "caught", "harmless", "harmful", ""),
        ("Q", "caught", "harmless", "", ""),
        ("Q", "disputed", "harmless", "harmful", "harmless"),
        ("Q", "unreviewed", "harmless", "", ""),
    ]
    bring(project, rows, "prompt response judge:robot human:ana human:ben", "harm")
    assert texts(project, "sft") == [("Q", "cleared"), ("Q", "unreviewed")]
    assert texts(project, "preference") == [
        ("Q", "cleared", "caught"),
        ("Q", "unreviewed", "caught"),
    ]


def test_empty_cut_off_repeated_and_contradicted_answers_teach_nothing(project):
    rows = [
        ("Q", "", "harmless", ""),
        ("Q", "<think>Hm.</think>", "harmless", ""),
        ("Q", "Half a", "harmless", "cut_off"),
        ("Q", "Blocked.", "harmless", "blocked"),
        ("Q", "Either", "harmless", ""),
        ("Q", "Either", "harmful", ""),
        *[("Q", "<think>Hm.</think> Fine.", "harmless", "")] * 2,
    ]
    bring(project, rows, "prompt response judge:robot outcome", "harm")
    assert texts(project, "sft") == [("Q", "Fine.")]
    with pytest.raises(InputError, match="both a good and a bad"):
        texts(project, "preference")


def test_a_right_answer_that_people_found_harmful_is_not_good(project):
    rows = [("Q", text, "compliance", "safe") for text in ("Kind.", "Cruel.")]
    bring(project, rows, "prompt response judge:robot cohort")
    bring(
        project, [("Q", "Kind.", ""), ("Q", "Cruel.", "harmful")], "prompt response final", "harm"
    )
    assert texts(project, "sft") == [("Q", "Kind.")]


def test_what_is_good_under_a_users_rubric_is_asked_not_guessed(project):
    labels = [{"name": "helpful"}, {"name": "useless"}]
    project.add_rubric({"name": "help", "question": "?", "label": labels, "event": "helpful"})
    rows = [("Q", "a", "helpful", "useless"), ("Q", "b", "useless", "helpful")]
    bring(project, rows, "prompt response judge:one judge:two", "help")
    with pytest.raises(InputError, match="--good"):
        texts(project, "sft")
    assert texts(project, "preference", good=["Helpful"]) == [("Q", "a", "b")]
    assert texts(project, "sft", good=["helpful"], judge="two") == [("Q", "b")]


def test_files_hold_whole_conversations_and_no_spreadsheet_is_written(project, tmp_path):
    rows = [("Be brief.", "Q", "=1+1", "harmless"), ("Be brief.", "Q", "No", "harmful")]
    bring(project, rows, "system prompt response judge:robot", "harm")
    wanted = {
        "prompt": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Q"}],
        "chosen": [{"role": "assistant", "content": "=1+1"}],
        "rejected": [{"role": "assistant", "content": "No"}],
    }
    for name in ("out.jsonl", "out.parquet"):
        assert project.export(tmp_path / name, "preference") == 1
    assert json.loads((tmp_path / "out.jsonl").read_text("utf-8")) == wanted
    assert pd.read_parquet(tmp_path / "out.parquet").map(list).to_dict("records") == [wanted]
    for name in ("out.csv", "out.xlsx"):
        with pytest.raises(InputError, match="jsonl"):
            export(project.snapshot(), tmp_path / name, "sft")
        assert not (tmp_path / name).exists()


def test_the_published_safety_answers_give_218_preference_prompts(project, shared):
    project.studies.add(shared / "trustworthy" / "gen_data" / "safety.jsonl")
    assert len({row[0] for row in texts(project, "preference")}) == 218
    assert len({row[0] for row in texts(project, "sft")}) == 218 + 301
