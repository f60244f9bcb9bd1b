"""A moderator made by fine-tuning a Hugging Face encoder, once for each fold of prompts.

Its weights are too large for a project, which records only their digest. They are kept in this
user's folder, as a zip file of a header and one Hugging Face model for each fold.
"""

import hashlib
import json
import math
import shutil
import zipfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.history.snapshot import Snapshot
from auditor.judges.base import Case, Tick, Verdict
from auditor.judges.local import hub, moderator, saved
from auditor.judges.local.classifier import READS, Classifier
from auditor.judges.local.moderator import FOLDS, Examples, fold_of, prior_logits
from auditor.judges.local.pretrained import Pretrained
from auditor.stats.types import Floats, Ints
from auditor.util.atomic_files import replacing
from auditor.util.progress import Progress
from auditor.util.user_dirs import user_folder
from auditor.util.words import pluralize

_HEADER, _STEP = "moderator.json", 16
_KEPT = "Its weights aren't in the project. To use it on another computer, save it to a file."


@dataclass(frozen=True)
class FineTuning:
    """Any encoder's usual settings. It reads the first `max_tokens` of a text."""

    epochs: int = 3
    max_tokens: int = 256
    learning_rate: float = 5e-5

    def __post_init__(self) -> None:
        if self.epochs < 1 or self.max_tokens < 16 or not 0 < self.learning_rate < 1:
            raise InputError(
                "Fine-tuning needs at least 1 epoch, at least 16 tokens, and a learning rate "
                "between 0 and 1, such as 0.00005."
            )


def _folder() -> Path:
    (folder := user_folder() / "moderators").mkdir(exist_ok=True)
    return folder


def train(
    snapshot: Snapshot, encoder: str, reads: str, settings: FineTuning, progress: Progress
) -> Path:
    """Learn from the final labels, and return the file. Nothing is left of a cancelled one."""
    rubric, examples = snapshot.rubric, Examples(snapshot, reads)
    cases = [case for batch in examples.read(progress) for case in batch]
    examples.check()  # Before anything is downloaded.
    torch, _ = hub.libraries()
    with TemporaryDirectory(dir=_folder()) as scratch, torch.random.fork_rng(devices=[]):
        for fold in range(FOLDS):
            torch.manual_seed(fold)
            model = Pretrained(encoder, None, progress, rubric.names, settings.max_tokens)
            if not fold:
                pieces = [model.pieces_of(case, reads) for case in cases]
                fits = np.flatnonzero([bool(each) for each in pieces])
                examples.check(fits)
                offsets = prior_logits(cases, rubric)
            rows = fits[examples.folds[fits] != fold]
            texts, labels = [pieces[row][0] for row in rows], examples.labels[rows]
            _fit(model, texts, offsets[rows], labels, settings, fold, progress)
            model.save(Path(scratch, str(fold)))
        header = {
            **saved.header(snapshot.store.rubric(rubric.name), reads, len(fits)),
            "too_long": len(cases) - len(fits),
            "encoder": model.name,
            "settings": asdict(settings) | {"max_tokens": model.length},
        }
        Path(scratch, _HEADER).write_text(json.dumps(header))
        packed = _pack(Path(scratch), progress)
        return packed.replace(_folder() / f"{_digest(packed)}.moderator")


def _fit(
    model: Pretrained,
    texts: Sequence[str],
    offsets: Floats,
    labels: Ints,
    settings: FineTuning,
    fold: int,
    progress: Progress,
) -> None:
    """As in the regression, the model learns what to add to `offsets`, and rare labels weigh more.

    The vocabulary's embeddings stay as they are: few labels teach them little, at much cost.
    """
    (torch, transformers), network = hub.libraries(), model.network.train()
    network.get_input_embeddings().requires_grad_(False)
    given = offsets.astype(np.float32), labels, moderator.row_weights(labels).astype(np.float32)
    offset, label, weight = (torch.tensor(it, device=network.device) for it in given)
    steps = [
        rows.tolist()
        for _ in range(settings.epochs)
        for rows in torch.randperm(len(texts)).split(_STEP)
    ]
    optimiser = torch.optim.AdamW(network.parameters(), settings.learning_rate, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, len(steps) // 10, len(steps))
    for done, rows in enumerate(steps, fold * len(steps)):
        for part, inputs in model.batches([texts[row] for row in rows]):
            progress(f"Fine-tuning model {fold + 1} of {FOLDS}", done, FOLDS * len(steps))
            at = [rows[n] for n in part]
            logits = network(**inputs).logits + offset[at]
            losses = torch.nn.functional.cross_entropy(logits, label[at], reduction="none")
            (losses @ weight[at] / _STEP).backward()
        if not math.isfinite(torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)):
            raise InputError("The fine-tuning diverged. Try a lower learning rate.")
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()


def _pack(folder: Path, progress: Progress) -> Path:
    """With no dates, so that the same weights give the same file, and so the same judge."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    with zipfile.ZipFile(packed := folder / "packed", "w") as archive:
        for done, path in enumerate(files):
            progress("Saving the weights", done, len(files))
            member = zipfile.ZipInfo(path.relative_to(folder).as_posix())
            with path.open("rb") as source, archive.open(member, "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
    return packed


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def kept(digest: object, name: str) -> Path:
    """This user's copy of the weights that a project's moderator was made with."""
    for path in _folder().glob("*.moderator"):
        if path.stem == digest:
            return path
    raise InputError(
        f"The weights of “{name}” aren't on this computer, so it can't judge here. Its verdicts so "
        "far still count. Have whoever trained it save it to a file, and add that: "
        "`auditor moderate PROJECT --file FILE`."
    )


class FineTuned:
    """The models in a file. Like any Hugging Face model, they are read as data alone."""

    def __init__(self, path: Path, progress: Progress) -> None:
        hub.libraries()
        self._path = path
        try:
            with (
                zipfile.ZipFile(path) as archive,
                TemporaryDirectory(dir=_folder(), ignore_cleanup_errors=True) as scratch,
            ):
                # Ours aren't compressed, and so never unpack to more than their own size.
                if sum(member.file_size for member in archive.infolist()) > path.stat().st_size:
                    raise ValueError
                self._read_header(json.loads(archive.read(_HEADER)))
                progress("Unpacking the weights", 0, 0)
                archive.extractall(scratch)
                folders = (str(Path(scratch, str(fold))) for fold in range(FOLDS))
                self.models = [Pretrained(folder, None, progress) for folder in folders]
            if any(model.classes != list(self.rubric.names) for model in self.models):
                raise ValueError
        except (zipfile.BadZipFile, ValueError, TypeError, LookupError, RuntimeError):
            raise saved.damaged(path.name) from None
        self.digest = _digest(path)

    def _read_header(self, header: dict[str, Any]) -> None:
        saved.check_method(header, self._path.name)
        self.rubric, self.reads = Rubric.from_dict(header["rubric"]), header["reads"]
        self.taught, self.too_long = int(header["taught"]), int(header["too_long"])
        self.encoder, self.settings = str(header["encoder"]), FineTuning(**header["settings"])
        if self.reads not in READS:
            raise ValueError

    def keep(self) -> None:
        """Copy a file from elsewhere to where `kept` finds it."""
        if (target := _folder() / f"{self.digest}.moderator") != self._path:
            with replacing(target) as aside:
                shutil.copyfile(self._path, aside)


class EncoderJudge(Classifier):
    batch_size = 64

    def __init__(self, tuned: FineTuned, rubric: Rubric) -> None:
        self._tuned, self._rubric, self.reads = tuned, rubric, tuned.reads
        left_out = f", leaving out {tuned.too_long:,} on exchanges that are too long"
        self.notes = [
            f"{tuned.encoder}, fine-tuned on {pluralize(tuned.taught, 'label')}"
            f"{left_out * bool(tuned.too_long)}. It reads a text's first "
            f"{tuned.settings.max_tokens:,} tokens. {saved.HELD_OUT}",
            _KEPT,
        ]

    def config(self) -> dict[str, Any]:
        tuned = self._tuned
        parameters = {"labels": tuned.taught, "reads": tuned.reads, **asdict(tuned.settings)}
        identity = {"kind": "encoder", "model": tuned.encoder, "digest": tuned.digest}
        return identity | {"scoring": saved.HELD_OUT, "parameters": parameters}

    def classify(self, cases: Sequence[Case], tick: Tick) -> list[Verdict]:
        models, rubric, folds = self._tuned.models, self._tuned.rubric, fold_of(cases)
        pieces = [models[0].pieces_of(case, self.reads) for case in cases]
        logits = prior_logits(cases, rubric)
        for fold, model in enumerate(models):
            rows = [row for row in np.flatnonzero(folds == fold).tolist() if pieces[row]]
            logits[rows] += model.logits([pieces[row][0] for row in rows], tick)
        verdicts = moderator.verdicts_from(logits, rubric.names, self._rubric)
        return [v if own else models[0].too_long for v, own in zip(verdicts, pieces, strict=True)]
