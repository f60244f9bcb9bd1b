"""Fine-tuning a tiny encoder with random weights. The rows are model-written."""

import json
import sys
import zipfile

import pandas as pd
import pytest

from auditor.errors import CancelledError, InputError
from auditor.judges.local import encoder
from auditor.judges.local.moderator import FOLDS
from auditor.util.user_dirs import user_folder
from tests.judges.local.test_moderator import advice

WORDS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ask", "cheat"]


@pytest.fixture
def tiny(tmp_path):
    """The folder of a BERT with no head."""
    pytest.importorskip("torch", reason="the models extra is not installed")
    transformers = pytest.importorskip("transformers", reason="the models extra is not installed")
    transformers.set_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(WORDS), intermediate_size=16, **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path / "tiny")
    vocabulary = {word: n for n, word in enumerate(WORDS)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(tmp_path / "tiny")
    return tmp_path / "tiny"


def kept():
    return list((user_folder() / "moderators").iterdir())


def test_it_learns_and_a_colleague_needs_its_file(project, tiny, location, auditor, tmp_path):
    project.import_table(advice().assign(response=["ask", "cheat"] * 30), "harm")
    settings = "--epochs", 8, "--learning-rate", 0.01, "--reads", "response"
    file = tmp_path / "ours.moderator"
    ran = auditor("train", location, "--encoder", tiny, *settings, "-o", file, "--json")
    assert json.loads(ran.out)["error_rate"]["value"] == 0
    assert str(tiny) not in ran.out

    (weights,) = kept()
    weights.unlink()
    project.import_table(advice(10, "b", False).assign(response=["ask", "cheat"] * 5), "harm")
    with pytest.raises(InputError, match="aren't on this computer"):
        project.classifiers.moderate("tiny")
    run = project.classifiers.add(file)
    assert (run.name, run.counts, kept()) == ("tiny", {"verdicts": 10}, [weights])
    assert project.table()["judge:tiny"].tolist() == ["harmless", "harmful"] * 35


def test_no_model_judges_a_prompt_that_it_learnt_from(project, tiny, monkeypatch):
    taught, asked, logits = [], {}, encoder.Pretrained.logits

    def note(model, texts, tick):
        asked.setdefault(int(model.name), set()).update(texts)
        return logits(model, texts, tick)

    monkeypatch.setattr(encoder, "_fit", lambda model, texts, *_: taught.append(texts))
    monkeypatch.setattr(encoder.Pretrained, "logits", note)
    project.import_table(pd.concat([advice(), advice(model="b")]), "harm")
    project.classifiers.fine_tune(tiny)
    for fold in range(FOLDS):
        learnt, judged = ({t.split("?")[0] for t in texts} for texts in (taught[fold], asked[fold]))
        assert judged and not learnt & judged and len(learnt | judged) == 60


def test_a_cancelled_fine_tuning_leaves_nothing(project, tiny):
    def cancel(step, done, total):
        if step == "Fine-tuning model 2 of 5":
            raise CancelledError

    project.import_table(advice(), "harm")
    with pytest.raises(CancelledError):
        project.classifiers.fine_tune(tiny, epochs=1, progress=cancel)
    assert (kept(), project.runs.listed()) == ([], [])


def test_a_damaged_file_is_refused(project, tiny, tmp_path):
    project.import_table(advice(), "harm")
    with zipfile.ZipFile(packed := tmp_path / "packed", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("moderator.json", " " * 10_000)
    (cut := tmp_path / "cut").write_bytes(packed.read_bytes()[:50])
    for path in (packed, cut):
        with pytest.raises(InputError, match="damaged"):
            project.classifiers.add(path)
    assert kept() == []


def test_what_is_wrong_is_said_before_any_download(project, location, auditor, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    project.import_table(advice(6), "harm")
    assert "need an --encoder" in auditor("train", location, "--epochs", 2).err
    assert "1 epoch" in auditor("train", location, "--encoder", "a/b", "--epochs", 0).err
    assert "Review more" in auditor("train", location, "--encoder", "a/b").err
    project.import_table(advice(), "harm")
    assert '".[models]"' in auditor("train", location, "--encoder", "a/b").err
