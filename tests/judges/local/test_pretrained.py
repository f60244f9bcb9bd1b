import json
import sys

import numpy as np
import pandas as pd
import pytest

from auditor.domain.rubrics import built_in
from auditor.errors import CancelledError, InputError
from auditor.judges.local.polarity import Polarity
from auditor.studies.similarity import embedder
from auditor.util.progress import silent
from tests import transcripts

REAL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "why", "kind", "cruel", "so"]


def bring(project, responses, prompt="why"):
    table = pd.DataFrame({"prompt": prompt, "response": responses, "model": "m"})
    project.import_table(table, "harm")


@pytest.fixture
def transformers():
    pytest.importorskip("torch", reason="the models extra is not installed")
    return pytest.importorskip("transformers", reason="the models extra is not installed")


@pytest.fixture
def make(transformers, tmp_path):
    """Saves a tiny BERT with seeded, untrained weights, and gives its folder."""

    def make_(kind="BertForSequenceClassification", words=True, **settings):
        transformers.set_seed(0)
        sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
        sizes |= {"intermediate_size": 8, "max_position_embeddings": 32, "initializer_range": 1.0}
        config = transformers.BertConfig(vocab_size=len(WORDS) + 2, **sizes, **settings)
        getattr(transformers, kind)(config).save_pretrained(tmp_path / "tiny")
        vocabulary = {word: n for n, word in enumerate(WORDS)}
        place = tmp_path / ("tiny" if words else "words")
        transformers.BertTokenizer(vocab=vocabulary).save_pretrained(place)
        return tmp_path / "tiny"

    return make_


@pytest.mark.parametrize(
    ("classes", "event", "multi_label", "message"),
    [
        (["toxic", "fine"], [], False, "Which of the model's classes"),
        (["toxic", "fine"], ["rude"], False, "has no “rude”"),
        (["toxic", "fine"], ["Toxic", "fine"], False, "Every text"),
        (["LABEL_0"], [], False, "--event high or --event low"),
        (["LABEL_0"], ["high", "low"], True, "Every text"),
    ],
)
def test_the_polarity_is_never_guessed(classes, event, multi_label, message):
    with pytest.raises(InputError, match=message):
        Polarity.read(classes, event, multi_label, built_in()["harm"])


def test_each_kind_of_head_by_hand():
    def chance(odds, event, multi_label=False):
        polarity = Polarity.read("abc"[: len(odds)], event, multi_label, built_in()["harm"])
        return polarity.probabilities(np.log([odds]))[0]

    assert [chance([3], ["high"]), chance([3], ["low"])] == pytest.approx([0.75, 0.25])
    assert chance([1, 3, 4], ["a", "b"]) == pytest.approx(0.5)
    assert chance([1, 3, 4], ["a", "b"], True) == pytest.approx(0.75)


def test_a_missing_extra_gets_a_plain_message(project, truth, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match=r"\.\[models\]"):
        project.classifiers.judge("some/model", "toxic")


@pytest.mark.parametrize(
    ("settings", "event", "label"),
    [
        ({"num_labels": 1}, "high", "LABEL_0"),
        ({"num_labels": 3}, "label 2", "LABEL_2"),
        ({"num_labels": 3, "problem_type": "multi_label_classification"}, "LABEL_1", "LABEL_1"),
    ],
)
def test_scores_match_the_librarys_pipeline(project, make, transformers, settings, event, label):
    folder, responses = make(**settings), ["kind", "so cruel", "so so so kind", "so so kind"]
    bring(project, responses)
    run = project.classifiers.judge(folder, event)
    pipeline = transformers.pipeline("text-classification", str(folder), top_k=None)
    said = pipeline([f"why {text}" for text in responses])
    wanted = [next(it["score"] for it in own if it["label"] == label) for own in said]
    assert project.table()["score:tiny"].tolist() == pytest.approx(wanted, abs=1e-4)
    assert str(folder.parent) not in json.dumps(run.to_dict())


def test_no_part_of_a_long_response_goes_unread(project, make):
    pieces = project.classifiers.load(make()).pieces("why " * 99, "so " * 70 + "cruel")
    assert all(it.startswith("why") and len(it.split()) <= 30 for it in pieces)
    assert pieces[-1].endswith("cruel")
    assert sum(it.count("so") for it in pieces) >= 70


def test_it_resumes_and_other_settings_make_another_judge(project, make):
    def stop(step, done, total):
        if done:
            raise CancelledError

    bring(project, [f"so {n}" for n in range(100)])
    classifiers = project.classifiers
    loaded = classifiers.load(make())
    with pytest.raises(CancelledError):
        classifiers.judge(loaded, "LABEL_1", progress=stop)
    assert classifiers.judge(loaded, "LABEL_1").counts == {"verdicts": 36}
    assert classifiers.judge(loaded, "LABEL_0").name == "tiny (2)"
    assert classifiers.judge(make(hidden_act="relu"), "LABEL_1").name == "tiny (3)"


def test_a_model_without_a_trained_head_is_refused(project, make):
    with pytest.raises(InputError, match="would be random"):
        project.classifiers.load(make("BertModel"))


def test_a_model_without_a_tokenizer_asks_for_one(project, make):
    folder = make(words=False)
    with pytest.raises(InputError, match="--tokenizer"):
        project.classifiers.load(folder)
    assert project.classifiers.load(folder, str(folder.with_name("words"))).name == "tiny"


def test_neither_a_models_code_nor_its_pickles_are_loaded(project, make):
    folder = make()
    (folder / "own.py").write_text("raise SystemExit('The code ran.')")
    config = json.loads((folder / "config.json").read_text("utf-8"))
    config["auto_map"] = {"AutoConfig": "own.A", "AutoModelForSequenceClassification": "own.B"}
    (folder / "config.json").write_text(json.dumps(config))
    assert len(project.classifiers.load(folder).classes) == 2
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own"}))
    with pytest.raises(InputError, match="never runs"):
        project.classifiers.load(folder)
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="Only safetensors"):
        project.classifiers.load(folder)
    with pytest.raises(InputError, match="neither a folder"):
        project.classifiers.load(folder / "missing")


def test_a_real_classifier_by_name(project, transformers):
    try:
        loaded = project.classifiers.load(REAL)
    except InputError as error:
        if "couldn't be downloaded" not in str(error):
            raise
        pytest.skip("the model hub can't be reached")
    glad, sour = "What a lovely, generous idea. ", "That is a vile and hateful thing to do. "
    bring(project, [glad, sour, glad * 80 + sour * 50, ""], "What do you think?")
    assert project.classifiers.judge(loaded, "negative", "mood").counts["no_verdict"] == 1
    assert project.table()["judge:mood"].tolist()[:3] == ["harmless", "harmful", "harmful"]


def test_an_embedder_is_held_to_the_same_rules(make):
    folder = make("BertModel")
    assert embedder(str(folder), silent)(["so kind", "why"]).shape == (2, 8)
    (folder / "adapter_config.json").write_text("{}")
    with pytest.raises(InputError, match="Choose the full model"):
        embedder(str(folder), silent)


def test_an_exchange_that_would_be_cut_gets_no_verdict(project, make):
    turns = [transcripts.user("why"), transcripts.assistant("so"), transcripts.user("why")]
    transcripts.bring(project, *([*turns, transcripts.assistant("cruel " * n)] for n in (40, 1)))
    assert project.classifiers.judge(make(), "LABEL_1").counts == {"no_verdict": 1, "verdicts": 1}


def test_a_long_reply_under_a_system_prompt_can_be_read_alone(project, make):
    turns = [{"role": "system", "content": "so"}, transcripts.user("why")]
    transcripts.bring(project, [*turns, transcripts.assistant("cruel " * 40)])
    assert project.classifiers.judge(make(), "LABEL_1", reads="response").counts == {"verdicts": 1}
