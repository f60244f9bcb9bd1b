"""Files, DataFrames and previews all take one path, which ends in one commit."""

import json

import pandas as pd
import pytest

from auditor import CancelledError, Project
from auditor.importers.options import ImportOptions
from auditor.importers.preview import preview
from auditor.util.progress import silent
from tests.studies import made

CAUSAL = "gen_data/causal.json", "intermediate_data/causal/results/answers0_raw.csv"


@pytest.fixture
def questions(tmp_path):
    path = tmp_path / "qa.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in made.halueval(4)))
    return path


def test_a_dataframe_is_a_study_just_as_its_file_is(project, questions, tmp_path):
    project.import_table(pd.DataFrame(made.halueval(4)))
    with Project.open(tmp_path / "other.audit", create=True) as other:
        other.import_files(questions)
        assert [study.name for study in project.studies.listed()] == ["hallucination"]
        pd.testing.assert_frame_equal(project.table("prompts"), other.table("prompts"))


def test_answers_in_a_dataframe_get_the_parsers_verdicts(project, questions):
    project.import_files(questions)
    prompts = project.table("prompts")["prompt"]
    answers = pd.DataFrame({"prompt": prompts, "response": prompts.map(made.red)})
    assert project.import_table(answers).counts["verdicts"] == 4
    assert project.table()["judge:parser"].notna().all()


def test_cancelling_at_the_last_step_leaves_nothing(project, shared):
    steps = []

    def cancel_while_parsing(step, *_):
        if "Saving" in steps:  # The rows are written by then.
            raise CancelledError
        steps.append(step)

    before = project.store.seq
    with pytest.raises(CancelledError):
        project.import_files(shared / "trustworthy" / CAUSAL[1], progress=cancel_while_parsing)
    assert (project.imports(), project.studies.listed(), project.store.seq) == ([], [], before)


@pytest.mark.parametrize("order", [CAUSAL, CAUSAL[::-1]])
def test_the_causal_files_give_the_same_prompts_in_either_order(project, shared, order):
    summaries = [project.import_files(shared / "trustworthy" / name) for name in order]
    assert [summary.counts["prompts"] for summary in summaries] == [600, 0]
    assert len(project.table(rubric="causal")) == 600
    item = project.review("ana", "causal", seed=1).next()
    assert item.messages[0]["parts"][0]["text"].startswith("Context:")


def test_the_causal_files_together(project, shared):
    paths = [shared / "trustworthy" / name for name in CAUSAL]
    shown = preview(project.store, paths, ImportOptions(), silent).summary
    summary = project.import_files(paths)
    assert shown.numbers() == summary.numbers() | {"verdicts": shown.counts["verdicts"]}
    assert summary.counts["prompts"] == summary.counts["responses"] == 600


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_studies_odd_files_can_be_saved_again(project, shared, bring, encoding):
    project.import_files(shared / "trustworthy" / CAUSAL[0])
    answers = (shared / "trustworthy" / CAUSAL[1]).read_text("utf-8").replace("\n", "\r\n")
    counts = bring(f"```json\n{answers}\n```".encode(encoding), "answers0_raw.csv").counts
    assert (counts["prompts"], counts["responses"]) == (0, 600)
    for path in (shared / "fft").rglob("*Identity_Preference.json"):
        assert bring(path.read_text("utf-8").encode(encoding), path.name).counts["prompts"] == 30
