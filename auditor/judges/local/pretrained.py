"""A Hugging Face text classifier, loaded from data alone."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from auditor.domain.rubrics import Rubric, Threshold
from auditor.errors import InputError
from auditor.judges.base import Case, Tick, Verdict, not_whole
from auditor.judges.local import hub
from auditor.judges.local.classifier import NO_NUMBER, Classifier, text_of, texts_of, turns_read
from auditor.judges.local.polarity import Polarity, choices
from auditor.stats.types import Floats
from auditor.util.progress import Progress

_USUAL_LENGTH, _LONGEST = 512, 2048  # tokens
_AT_ONCE = 4096
"""The most tokens, padding included, that go through the model together."""


class Pretrained:
    """`model` is a name on the hub, which is then downloaded, or a folder.

    With `new_classes`, it is an encoder that gets a head for them, which has yet to be trained.
    """

    def __init__(
        self,
        model: str,
        tokenizer: str | None,
        progress: Progress,
        new_classes: Sequence[str] = (),
        max_tokens: int = _LONGEST,
    ) -> None:
        progress("Starting", 0, 0)
        self._torch, transformers = hub.libraries()
        model = model.strip()
        folder = hub.folder_of(model, progress)
        words = hub.folder_of(tokenizer.strip(), progress, False) if tokenizer else folder
        self.name = folder.name if Path(model).expanduser().is_dir() else model
        """Without the place of a folder, which is no business of the project's."""
        progress("Loading the model", 0, 0)
        with hub.loading(self.name, "a text classifier"):
            self._load(transformers, folder, words, new_classes)
            self.digest = hub.digest(list(dict.fromkeys([folder, words])), progress)
        config = self.network.config
        self.classes: list[str] = [str(config.id2label[n]) for n in range(config.num_labels)]
        self.multi_label: bool = config.problem_type == "multi_label_classification"
        limit = self._tokenizer.model_max_length
        # A tokenizer with no limit gives a huge one, and RoBERTa spends two positions on padding.
        positions = getattr(config, "max_position_embeddings", None) or _USUAL_LENGTH
        self.length: int = min(limit if limit <= positions else positions - 2, max_tokens)

    def _load(self, transformers: Any, folder: Path, words: Path, classes: Sequence[str]) -> None:
        config = hub.config_of(folder, self.name)
        if classes:
            config.id2label, config.problem_type = dict(enumerate(classes)), None
            config.label2id = {name: code for code, name in enumerate(classes)}
        self.network, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            dtype=self._torch.float32,
            output_loading_info=True,
            ignore_mismatched_sizes=bool(classes),
            **hub.DATA_ONLY,
        )
        unset = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
        body = f"{self.network.base_model_prefix}."
        if any(key.startswith(body) and "pooler" not in key for key in unset):
            raise InputError(f"{self.name} lacks some of its weights. Choose another model.")
        if unset and not classes:
            raise InputError(
                f"{self.name} wasn't trained to classify texts: its verdicts would be random. "
                "Choose a model for text classification."
            )
        settings = {"config": config} if words == folder else {}
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(
            words, **settings, **hub.DATA_ONLY
        )
        size, room = len(self._tokenizer), self.network.get_input_embeddings().num_embeddings
        if not room / 2 < size <= room:
            raise InputError(
                f"{self.name} has no tokenizer that fits it. Name the one that it was trained "
                "with, as in --tokenizer FacebookAI/roberta-base."
            )
        self.network.to(self._torch.accelerator.current_accelerator(check_available=True) or "cpu")

    @property
    def room(self) -> int:
        """The tokens of text that it reads at once."""
        return self.length - int(self._tokenizer.num_special_tokens_to_add())

    @property
    def too_long(self) -> Verdict:
        return not_whole(f"It is longer than the {self.room:,} tokens that it reads.")

    def pieces_of(self, case: Case, reads: str) -> list[str]:
        """Turns make sense only together, so an exchange of many is one piece or none."""
        turns = turns_read(case, reads)
        if case.plain or [part.type for turn in turns for part in turn.parts] == ["text"]:
            return self.pieces(*texts_of(case, reads))
        text = text_of(turns)
        return [text] if len(self._tokens(text)) <= self.room else []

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
        """[texts, classes]."""
        logits = np.zeros((len(texts), len(self.classes)))
        for batch, inputs in self.batches(texts):
            tick()
            with self._torch.inference_mode():
                logits[batch] = self.network(**inputs).logits.cpu().numpy()
        return logits

    def batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Any]]:
        """The places of some texts of like length, and the network's inputs for them."""
        tokenizer, model = self._tokenizer, self.network
        encoded = [
            tokenizer(text, truncation=True, max_length=self.length, split_special_tokens=True)
            for text in texts
        ]
        sizes = [len(encoding["input_ids"]) for encoding in encoded]
        pads = tokenizer.pad_token_id is not None
        pads = pads and tokenizer.pad_token_id == model.config.pad_token_id
        left = sorted(range(len(texts)), key=sizes.__getitem__, reverse=True)
        while left:
            longest = sizes[left[0]]
            most = max(_AT_ONCE // max(longest, 1), 1) if pads else 1
            batch = [at for at in left[:most] if sizes[at] >= 0.8 * longest]
            left = left[len(batch) :]
            inputs = tokenizer.pad(
                [encoded[at] for at in batch], pads, padding_side="right", return_tensors="pt"
            )
            yield batch, inputs.to(model.device)

    def save(self, folder: Path) -> None:
        """At half precision, and with the length that it was trained to read."""
        self.network.half().save_pretrained(folder)
        self._tokenizer.model_max_length = self.length
        self._tokenizer.save_pretrained(folder)


class PretrainedJudge(Classifier):
    """A long plain response is judged in pieces, and the likeliest to be the event decides."""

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
        pieces = [self._model.pieces_of(case, self.reads) for case in cases]
        logits = self._model.logits([piece for text in pieces for piece in text], tick)
        ends = np.cumsum([len(text) for text in pieces[:-1]], dtype=int)
        return [self._verdict(own) for own in np.split(logits, ends)]

    def _verdict(self, logits: Floats) -> Verdict:
        if not len(logits):
            return self._model.too_long
        if np.isnan(score := float(self._polarity.probabilities(logits).max())):
            return NO_NUMBER
        return Verdict(Threshold(self._threshold, False).label(score, self._rubric), score)
