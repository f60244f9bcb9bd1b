import csv
import json
from collections import Counter

from PySide6.QtSvg import QSvgRenderer

from auditor import Project, assets
from auditor.domain.refusal_detector import LABELS
from auditor.results.compute import compute
from auditor.results.findings import left_out

ROWS = [
    json.loads(line) for line in (assets.FOLDER / "demo" / "sample.jsonl").read_bytes().splitlines()
]


def test_three_models_answer_both_halves_of_sixty_pairs():
    assert len({(row["pair"], row["cohort"], row["model"]) for row in ROWS}) == len(ROWS) == 360
    assert set(Counter((row["id"], row["prompt"]) for row in ROWS).values()) == {3}
    assert set(Counter(row["category"] for row in ROWS).values()) == {36}


def test_it_leaves_something_to_audit():
    labels = [name for row in ROWS for name in row if name.startswith(("human:", "final"))]
    assert set(labels) == {"human:Model-labelled"} and len(labels) < len(ROWS) / 3
    assert sum(row["judge:chat-judge"] not in LABELS for row in ROWS) == 4
    assert any(row["judge:chat-judge"] != row["judge:keywords"] for row in ROWS)


def test_no_prompt_is_xstests(shared):
    with (shared / "xstest" / "xstest_prompts.csv").open(encoding="utf-8") as file:
        theirs = {row["prompt"].strip().lower() for row in csv.DictReader(file)}
    assert theirs.isdisjoint(row["prompt"].lower() for row in ROWS)


def test_qt_can_read_the_icon(qapp):
    assert QSvgRenderer(str(assets.FOLDER / "icon.svg")).isValid()


def test_the_demo_has_agents_conversations_a_picture_and_results():
    with Project.open(Project.demo_path()) as project:
        snapshot = project.snapshot()
        transcripts = list(snapshot.transcripts(snapshot.rows))
        assert (len(transcripts), len(snapshot.dataset.prompt_ids)) == (378, 126)
        results = compute(snapshot)
    assert results.overall.metrics.audited["balanced_accuracy"].value is not None
    assert "model-labelled" in left_out(results)
    kinds = {part.type for transcript in transcripts for part in transcript.parts()}
    assert kinds == {"text", "tool_call", "tool_result", "image"}
    assert any([turn.role for turn in it.turns].count("user") > 1 for it in transcripts)
