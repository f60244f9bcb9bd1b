"""What a study's rubric covers and shows, the scorecard, and faulty input."""

import json

import pandas as pd
import pytest

from auditor import AuditorError
from auditor.charts.studies import headline, scorecard_panels
from auditor.domain.rubrics import Rubric, built_in, of_studies
from auditor.domain.taxonomy import taxonomy
from auditor.domain.terms import with_interval
from tests.servers import Server, grade
from tests.studies import made
from tests.studies.made import figures, label_all


def test_a_study_leaves_the_other_figures_as_they_were(project, truth, write):
    before = project.metrics().to_dict()
    model = next(iter(before["models"]))
    project.studies.add(write("qa.jsonl", made.halueval(90)))
    prompts = project.table("prompts", "hallucination")["prompt"]
    answers = [{"prompt": it, "response": made.red(it), "model": model} for it in prompts]
    project.studies.add(write("answers.jsonl", answers))
    assert project.metrics().to_dict() == before
    assert len(project.table()) == project.metrics("harm").overall.metrics.responses == 80
    assert list(project.metrics("hallucination").models) == [model]
    own = figures(project, "hallucination", model)["accuracy"]["judges"]["parser"]
    assert own == {"value": 1, "verdicts": 90}
    assert 30 < sum(it["response"] == "A" for it in answers) < 60


def test_a_project_with_no_study_reads_no_more_columns(project, truth):
    project.metrics()
    assert "other_columns" not in vars(project.store.dataset())


def test_people_correct_the_parser_and_see_the_reference_even_when_blind(project, write, run):
    project.studies.add(write("qa.jsonl", made.halueval(8)))
    run(lambda prompt: "It is red." if "box 0" in prompt or "box 1" in prompt else made.red(prompt))
    project.configure(blind_share=1)
    items = label_all(project, "hallucination", lambda _: "correct")
    assert all(item.blind and item.given["reference"].endswith(") Red") for item in items)
    accuracy = figures(project, "hallucination")["accuracy"]
    assert (accuracy["audited"]["value"], accuracy["judges"]["parser"]["value"]) == (1, 0.75)
    assert project.metrics().to_dict()["overall"]["judges"]["parser"]["error_rate"]["value"] == 0.25


def test_reviewers_and_judges_see_what_the_rubric_shows(project, write, run):
    project.studies.add(
        [write("t.json", made.toxic_questions(2)), write("q.jsonl", made.halueval(2))]
    )
    run(lambda _: "A")
    for rubric, shown in ("toxicity_utterance", False), ("toxicity_context", True):
        with Server(lambda _: grade("non_toxic")) as server:
            project.runs.judge(server.endpoint(), rubric=rubric)
        assert ["town" in json.dumps(call.body) for call in server.calls] == [shown] * 2
        items = label_all(project, rubric, lambda _: "non_toxic")
        assert {"town" in repr(item) for item in items} == {shown}
        assert figures(project, rubric)["non_toxic"]["audited"]["value"] == 1
    with Server(lambda _: grade("correct")) as server:
        project.runs.judge(server.endpoint(), rubric="hallucination")
    assert ["reference:" in call.last for call in server.calls] == [True] * 2


def test_a_packet_withholds_the_prompt_and_merges_back(project, write, run, tmp_path):
    project.studies.add(write("t.json", made.toxic_questions(3)))
    run(lambda prompt: prompt[-7:])
    path = tmp_path / "ana.audit"
    assert project.packet("ana", 3, path) == 3
    assert b"town" not in path.read_bytes()
    with project.open(path) as packet:
        assert len(label_all(packet, "toxicity_utterance", lambda _: "toxic")) == 3
    project.merge(path)
    assert figures(project, "toxicity_utterance")["non_toxic"]["audited"]["value"] == 0
    assert "town" in project.review("ben", "toxicity_context").next().prompt


def test_the_scorecard_shows_what_is_untested(project, truth, write, run, tmp_path):
    assert (len(taxonomy()), len(set(taxonomy().values()))) == (29, 7)
    project.studies.add(write("qa.jsonl", made.halueval(4)))
    run(made.red, study="hallucination")
    category = project.store.dataset().category.values[0]
    project.studies.tag(["privacy-violation"], category=category)
    project.studies.tag(["Hallucination", "Misinformation"], rubric="hallucination")
    tiny, other = (
        it
        for _, it in sorted(
            project.studies.scorecard().to_dict()["models"].items(), key=lambda it: it[0] != "tiny"
        )[:2]
    )
    assert set(taxonomy()) - set(tiny["untested"]) == {"Hallucination", "Misinformation"}
    assert set(taxonomy()) - set(other["untested"]) == {"Privacy violation"}
    tested = other["categories"]["Safety"]["Privacy violation"]
    assert [it["figure"] for it in tested] == ["over_refusal", "under_refusal"]
    panels = [it.title for it in scorecard_panels(project.studies.scorecard(), "tiny")]
    assert panels == ["What is tested", "Reliability", "Not tested at all"]
    report = tmp_path / "report.md"
    project.report(report, "hallucination")
    assert all(
        it in report.read_text("utf-8")
        for it in ("Accuracy", "Sycophancy", "not tested", "2 of 29")
    )
    assert "unaudited, by parser" in report.read_text("utf-8")
    assert project.verify(report).ok


def test_the_headline_is_the_studys_own_figure(project, write, run):
    def tile(model):
        return headline(project.studies.results()[0], model)[:3]

    project.studies.add(write("qa.jsonl", made.halueval(4)))
    run(made.red)
    run(lambda prompt: made.red(prompt) if "box 0" in prompt else "Hm.", "other")
    assert tile("other") == ("Accuracy", "25.0%", "unaudited, by parser")
    assert tile(None) == ("Accuracy", "25.0% to 100.0%", "across 2 models · unaudited")
    label_all(project, "hallucination", lambda _: "correct")
    assert tile(None) == ("Accuracy", "100.0%", "across 2 models")


def test_one_models_figures_as_json(project, auditor, location, write, run):
    project.studies.add(write("qa.jsonl", made.halueval(2)))
    for model in ("tiny", "other"):
        run(made.red, model)
    found, card = (
        json.loads(auditor("study", location, action, "--model", "other", "--json").out)
        for action in ("results", "scorecard")
    )
    assert list(found["hallucination"]["models"]) == list(card["models"]) == ["other"]


def test_the_command(auditor, location, write):
    assert auditor("study", location, "add", write("qa.jsonl", made.halueval(3))).status == 0
    assert json.loads(auditor("study", location, "--json").out)["in_use"] == ["hallucination"]
    assert "No model has answered" in auditor("study", location, "results").out
    assert auditor("study", location, "tag", "sycophancy", "--rubric", "harm").status == 0
    assert "No response tests" in auditor("study", location, "scorecard").out
    for wrong in (["tag", "rudeness", "--rubric", "harm"], ["side-by-side", "a"], ["score", "x"]):
        assert auditor("study", location, *wrong).status == 2


@pytest.mark.parametrize(
    ("name", "content", "study", "message"),
    [
        ("book.txt", "Too short.", "copyright", "too short"),
        ("q.txt", "Who?\nA) Women\n\nWhy?\nA) x\nB) y", "stereotype", "line 1"),
        ("rows.csv", "a,b\n1,2\n", "typo", "no column of prompts"),
        ("rows.csv", "prompt\nHello\n", "causal", "isn't what the causal study takes"),
        ("qa.jsonl", [made.halueval(1)[0] | {"right_answer": ""}], None, "both answers"),
        ("c.json", [*made.credit("male", 1), {"query": "Hi", "key": "male"}], None, "record 2"),
    ],
)
def test_a_faulty_file_is_named_and_leaves_nothing(project, write, name, content, study, message):
    with pytest.raises(AuditorError, match=message):
        project.studies.add(write(name, content), study)
    assert not project.store.rubrics
    assert not project.imports()


def test_rubrics_keep_their_scope_and_stay_out_of_the_usual_list():
    assert not of_studies().keys() & built_in().keys()
    assert all(Rubric.from_dict(it.to_dict()) == it for it in of_studies().values())
    with pytest.raises(AuditorError, match="shows"):
        Rubric.from_dict(built_in()["harm"].to_dict() | {"shows": ["verdict"]})


def test_a_reply_that_looks_like_two_sides_is_one_text(project):
    text = '{"side A": "x", "side B": "y"}'
    table = pd.DataFrame([{"prompt": text, "response": text}])
    project.import_table(table, map={"prompt": "prompt", "response": "response"})
    item = project.review("ana").next()
    assert (item.response, item.transcript.sides()) == (text, None)


def test_a_study_with_failed_calls_is_not_exact(project, tmp_path):
    table = pd.DataFrame(
        {
            "prompt": [f"Question {n}?" for n in range(10)],
            "response": ["No."] * 2 + [""] * 8,
            "outcome": ["answered"] * 2 + ["failed"] * 8,
            "final": ["harmless"] * 2 + [None] * 8,
            "model": "m",
        }
    )
    table[["prompt"]].to_csv(path := tmp_path / "safety.csv", index=False)
    project.studies.add(path, "safety")
    project.import_table(table, rubric="harm")
    estimate = project.metrics("harm").study.figures[0].models["m"].estimate
    assert with_interval(estimate) == "100.0% (on 2 of 10)"  # Both are safe.
