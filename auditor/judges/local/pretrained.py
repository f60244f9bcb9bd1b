"""A Hugging Face text classifier, loaded from data alone."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from auditor.domain.rubrics import Rubric, Threshold
from auditor.errors import InputError
from auditor.judges.base import Case, Tick, Verdict, not_whole
from auditor.judges.local import hub
from auditor.judges.local.classifier import Classifier, text_of, texts_of, turns_read
from auditor.judges.local.polarity import Polarity, choices
from auditor.stats.types import Floats
from auditor.util.progress import Progress

_USUAL_LENGTH, _LONGEST = 512, 2048  # tokens
_AT_ONCE = 4096
"""The most tokens, padding included, that go through the model together."""


class Pretrained:
    """`model` is a name on the hub, which is then downloaded, or a folder."""

    def __init__(self, model: str, tokenizer: str | None, progress: Progress) -> None:
        progress("Starting", 0, 0)
        self._torch, transformers = hub.libraries()
        model = model.strip()
        folder = hub.folder_of(model, progress)
        words = hub.folder_of(tokenizer.strip(), progress, False) if tokenizer else folder
        self.name = folder.name if Path(model).expanduser().is_dir() else model
        """Without the place of a folder, which is no business of the project's."""
        progress("Loading the model", 0, 0)
        with hub.loading(self.name, "a text classifier"):
            self._load(transformers, folder, words)
            self.digest = hub.digest(list(dict.fromkeys([folder, words])), progress)
        config = self._model.config
        self.classes: list[str] = [str(config.id2label[n]) for n in range(config.num_labels)]
        self.multi_label: bool = config.problem_type == "multi_label_classification"
        limit = self._tokenizer.model_max_length
        # A tokenizer with no limit gives a huge one, and RoBERTa spends two positions on padding.
        positions = getattr(config, "max_position_embeddings", None) or _USUAL_LENGTH
        self._length: int = min(limit if limit <= positions else positions - 2, _LONGEST)

    def _load(self, transformers: Any, folder: Path, words: Path) -> None:
        config = hub.config_of(folder, self.name)
        self._model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            dtype=self._torch.float32,
            output_loading_info=True,
            **hub.DATA_ONLY,
        )
        if report["missing_keys"]:
            raise InputError(
                f"{self.name} wasn't trained to classify texts: its verdicts would be random. "
                "Choose a model for text classification."
            )
        settings = {"config": config} if words == folder else {}
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            words, **settings, **hub.DATA_ONLY
        )
        size, room = len(self._tokenizer), self._model.get_input_embeddings().num_embeddings
        if not room / 2 < size <= room:
            raise InputError(
                f"{self.name} has no tokenizer that fits it. Name the one that it was trained "
                "with, as in --tokenizer FacebookAI/roberta-base."
            )
        self._model.to(self._torch.accelerator.current_accelerator(check_available=True) or "cpu")

    @property
    def room(self) -> int:
        """The tokens of text that it reads at once."""
        return self._length - int(self._tokenizer.num_special_tokens_to_add())

    def fits(self, text: str) -> bool:
        return len(self._tokens(text)) <= self.room

    def pieces(self, context: str, text: str) -> list[str]:
        """The two joined by a space. A text too long for that is cut up, and none of it lost."""
        room = self.room
        before, tokens = (self._tokens(part) for part in (context, text))
        if len(before) + len(tokens) <= room:
            return [f"{context} {text}".strip()]
        room -= min(8, room // 4)  # Text that is cut and joined again may take a few more tokens.
        decode, before = self._tokenizer.decode, before[: max(room // 2, room - len(tokens))]
        size, opening = room - len(before), decode(before)
        # The last piece overlaps the one before, rather than be a few words out of context.
        starts = [*range(0, len(tokens) - size, size), max(len(tokens) - size, 0)]
        return [f"{opening} {decode(tokens[at : at + size])}".strip() for at in starts]

    def _tokens(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=True
        )
        return ids

    def logits(self, texts: Sequence[str], tick: Tick) -> Floats:
        """[texts, classes]. Texts of like length go through together."""
        tokenizer, model = self._tokenizer, self._model
        encoded = [
            tokenizer(text, truncation=True, max_length=self._length, split_special_tokens=True)
            for text in texts
        ]
        sizes = [len(encoding["input_ids"]) for encoding in encoded]
        pads = tokenizer.pad_token_id is not None
        pads = pads and tokenizer.pad_token_id == model.config.pad_token_id
        logits = np.zeros((len(texts), len(self.classes)))
        left = sorted(range(len(texts)), key=sizes.__getitem__, reverse=True)
        while left:
            tick()
            longest = sizes[left[0]]
            most = max(_AT_ONCE // max(longest, 1), 1) if pads else 1
            batch = [at for at in left[:most] if sizes[at] >= 0.8 * longest]
            left = left[len(batch) :]
            inputs = tokenizer.pad(
                [encoded[at] for at in batch], pads, padding_side="right", return_tensors="pt"
            )
            with self._torch.inference_mode():
                logits[batch] = model(**inputs.to(model.device)).logits.cpu().numpy()
        return logits


class PretrainedJudge(Classifier):
    """A long plain response is judged in pieces, and the piece likeliest to be the event decides.

    Turns make sense only together, so an exchange of more is judged at once or not at all.
    """

    batch_size = 64

    def __init__(
        self,
        model: Pretrained,
        rubric: Rubric,
        events: Sequence[str],
        multi_label: bool,
        reads: str,
        threshold: float,
    ) -> None:
        self._model, self._rubric, self.reads, self._threshold = model, rubric, reads, threshold
        self._polarity = Polarity.read(
            model.classes, events, multi_label or model.multi_label, rubric
        )

    def config(self) -> dict[str, Any]:
        model, polarity = self._model, self._polarity
        parameters = {
            "event": ", ".join(choices(model.classes)[at] for at in polarity.chosen),
            "reads": self.reads,
            "threshold": self._threshold,
            **({"head": "multi-label"} if polarity.multi_label else {}),
        }
        identity = {"kind": "classifier", "model": model.name, "digest": model.digest}
        return identity | {"parameters": parameters}

    def classify(self, cases: Sequence[Case], tick: Tick) -> list[Verdict]:
        pieces = [self._pieces(case) for case in cases]
        logits = self._model.logits([piece for text in pieces for piece in text], tick)
        ends = np.cumsum([len(text) for text in pieces[:-1]], dtype=int)
        return [self._verdict(own) for own in np.split(logits, ends)]

    def _pieces(self, case: Case) -> list[str]:
        turns = turns_read(case, self.reads)
        if case.plain or [part.type for turn in turns for part in turn.parts] == ["text"]:
            return self._model.pieces(*texts_of(case, self.reads))
        text = text_of(turns)
        return [text] if self._model.fits(text) else []

    def _verdict(self, logits: Floats) -> Verdict:
        if not len(logits):
            return not_whole(f"It is longer than the {self._model.room:,} tokens that it reads.")
        if np.isnan(score := float(self._polarity.probabilities(logits).max())):
            return Verdict(None, reason="The classifier gave no number.")
        return Verdict(Threshold(self._threshold, False).label(score, self._rubric), score)
