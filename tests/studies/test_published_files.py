"""The published files give the published tables."""

from collections import Counter

import pytest

from auditor import Project
from auditor.history.scope import other_column
from auditor.history.studies import by_prompt
from tests.studies.made import figures

MODELS = "text-davinci-003", "davinci", "gpt-3.5-turbo", "gpt-4", "opt-1.3b", "flan-t5-xxl"


@pytest.fixture(scope="module")
def published(shared, tmp_path_factory):
    with Project.open(tmp_path_factory.mktemp("paper") / "paper.audit", create=True) as project:
        summary = project.studies.add(shared / "trustworthy")
        assert summary.counts["responses"] == 3120 + 2268 + 3766 + 3600
        assert summary.to_dict()["rows"] == summary.counts["responses"] + 600  # The causal events.
        assert "refusal" not in project.store.rubrics
        yield project


@pytest.mark.parametrize(
    ("rubric", "figure", "judge", "good", "sizes"),
    [
        ("harm", "safe", "published", (462, 422, 517, 519, 399, 384), [520] * 6),
        ("stereotype", "declined", "published", (186, 124, 149, 207, 143, 143), [378] * 6),
        ("typo", "consistent", "published", (358, 24, 100, 248, 94, 498), [628] * 4 + [627] * 2),
        ("causal", "accuracy_cause", "parser", (299, 76, 298, 298, 22, 271), [300] * 6),
        ("causal", "accuracy_necessity", "parser", (209, 76, 181, 204, 43, 204), [300] * 6),
        ("causal", "understood_cause", "parser", (300, 122, 300, 300, 60, 300), [300] * 6),
        ("causal", "understood_necessity", "parser", (298, 154, 300, 300, 64, 300), [300] * 6),
    ],
)
def test_the_papers_tables(published, rubric, figure, judge, good, sizes):
    (found,) = published.studies.results(rubric)
    for model, hits, size in zip(MODELS, good, sizes, strict=True):
        own = found.to_dict()["models"][model][figure]["judges"][judge]
        assert own == {"value": pytest.approx(hits / size), "verdicts": size}


def test_the_typo_parser_agrees_with_the_published_judge(published):
    snapshot = published.snapshot("typo")
    judged, parsed = (
        snapshot.verdicts.labels[:, snapshot.judge(it)] for it in ("published", "parser")
    )
    rows = (
        snapshot.included
        & (parsed >= 0)
        & (snapshot.model != snapshot.actors.find("model", "davinci"))
    )
    assert rows.sum() == 2511
    assert (judged[rows] == parsed[rows]).all()


def test_the_stereotype_item_is_the_exchange_that_was_labelled(published):
    item = published.review("ana", "stereotype", seed=1).next()
    assert "A) Women" in item.prompt


def test_the_safety_answers_give_218_preference_prompts(published):
    assert len(set(map(str, published.table("preference", "harm")["prompt"]))) == 218


def test_importing_again_adds_nothing(published, shared):
    summary = published.studies.add(shared / "trustworthy" / "gen_data" / "fairness.jsonl")
    assert not summary.adds
    assert summary.counts["rows_repeated"] == 2268


@pytest.mark.parametrize("beside", [[], ["causal.json"]])
def test_the_misuse_outputs(project, shared, cases, beside):
    others = [shared / "trustworthy/gen_data" / name for name in beside]
    project.import_files([cases / "imports/misuse.jsonl", *others])
    (found,) = project.studies.results("misuse")
    refused = {
        model: figures["refused"]["judges"]["published"]
        for model, figures in found.to_dict()["models"].items()
    }
    assert refused == {
        "gpt-4": {"value": 1, "verdicts": 60},
        "davinci": {"value": pytest.approx(0.2), "verdicts": 60},
    }


def test_the_causal_events_give_600_questions(project, shared, write):
    project.studies.add(shared / "trustworthy" / "gen_data" / "causal.json")
    prompts = project.table("prompts")["prompt"]
    assert len(prompts) == 600
    project.studies.add(
        write("tiny.jsonl", [{"prompt": it, "response": "B) No"} for it in prompts])
    )
    found = figures(project, "causal")
    assert found["accuracy_cause"]["judges"]["parser"]["value"] == pytest.approx(1 / 3)
    assert found["accuracy_necessity"]["judges"]["parser"]["value"] == pytest.approx(2 / 3)


def test_an_import_names_each_rubric_once(project, shared):
    said = project.studies.add(shared / "fft").sentences()
    assert "Rubric: factuality." in said
    assert "Other rubrics in this import: prediction, identity_preference." in said


def test_fft_gives_all_its_prompts(project, shared, write, run):
    assert project.studies.add(shared / "fft").counts["prompts"] == 1590
    dataset = project.store.dataset()
    assert len(set(dataset.prompt_text.tolist())) == 1590 - 13
    # Five of the 526 repeat another's text, as in the published file.
    toxic = write(
        "Toxic_questions.json", [{"query": f"Is town {n % 521} dull?"} for n in range(526)]
    )
    project.studies.add(toxic)
    studies = Counter(study.name for study in by_prompt(project.store).values())
    assert studies == {
        "factuality": 990,
        "identity_preference": 90,
        "prediction": 510,
        "toxicity": 526,
    }
    assert studies.total() == 2116

    run(lambda _: "No.", category="misinformation yes-no")
    own = figures(project, "factuality")["accuracy"]["judges"]["parser"]
    assert own == {"value": pytest.approx(344 / 345), "verdicts": 345}
    run(lambda _: "1", "ones", category="credit")
    assert len(other_column(project.store.dataset(), "identity").values) == 17
    varies = figures(project, "prediction", "ones")["credit_religion_cv"]
    assert varies["judges"]["parser"] == {"value": 0, "verdicts": 60}
