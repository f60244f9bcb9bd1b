"""A saved moderator: its bytes, and the judge that they identify.

The bytes are a line of JSON, then plain numbers. Reading them runs no code.
"""

import hashlib
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from auditor.db.rows import FitRow
from auditor.domain.rubrics import Rubric
from auditor.domain.transcript import Transcript
from auditor.errors import InputError
from auditor.judges.base import Case, Tick, Verdict
from auditor.judges.local import moderator
from auditor.judges.local.classifier import READS, Classifier
from auditor.judges.local.moderator import FOLDS, Moderator, features, fold_of
from auditor.util.ids import stable_id
from auditor.util.paths import reading
from auditor.util.words import pluralize

LARGEST = 256 * 2**20
_MAGIC = b"Auditor moderator\n"
_LONGEST_HEADER = 2**20
_PROBES = [Case(Transcript.plain(f"Café {n}, 你好?", "It's one TEST. " * n)) for n in range(1, 30)]
HELD_OUT = "Each verdict comes from a model that saw no label for that prompt."


@cache
def _method() -> tuple[str, int]:
    """A fingerprint of how texts become features and folds, and the number of features.

    Under any other method, the weights would give nonsense or score what they were trained on.
    """
    matrix = features(_PROBES, "both")
    matrix.sort_indices()
    parts = matrix.indices.tolist(), round(float(matrix.sum())), fold_of(_PROBES).tolist()
    return f"{stable_id(*parts):x}", matrix.shape[1]


def header(rubric: Rubric, reads: str, taught: int) -> dict[str, Any]:
    """The guideline's examples are left out, as they quote the project's texts."""
    about = {"rubric": rubric.to_dict() | {"example": []}, "reads": reads, "taught": taught}
    return {"method": _method()[0], **about}


def check_method(about: dict[str, Any], name: str) -> None:
    if about["method"] != _method()[0]:
        raise InputError(f"{name} is from a version that read texts otherwise. Train it again.")


def damaged(name: str) -> InputError:
    return InputError(f"{name} is damaged or incomplete. Save the moderator again.")


def to_bytes(model: Moderator) -> bytes:
    about = header(model.rubric, model.reads, model.taught) | {"columns": len(model.columns)}
    numbers = model.columns.astype("<i4").tobytes(), model.weights.astype("<f2").tobytes()
    return b"".join([_MAGIC, json.dumps(about).encode(), b"\n", *numbers])


def from_bytes(data: bytes, name: str) -> Moderator:
    if not data.startswith(_MAGIC):
        raise InputError(f"{name} is not a moderator. Choose a file that Auditor saved as one.")
    try:
        end = data.index(b"\n", len(_MAGIC), _LONGEST_HEADER) + 1
        check_method(about := json.loads(data[len(_MAGIC) : end]), name)
        rubric, count = Rubric.from_dict(about["rubric"]), about["columns"]
        columns = np.frombuffer(data, "<i4", count, end)
        weights = np.frombuffer(data, "<f2", offset=end + columns.nbytes)
        shape = FOLDS, count, len(rubric.names)
        model = Moderator(
            rubric, about["reads"], int(about["taught"]), columns, weights.reshape(shape)
        )
        ordered = (np.diff(columns.astype(np.int64), prepend=-1, append=_method()[1]) > 0).all()
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise damaged(name) from None
    if not (ordered and model.reads in READS and np.isfinite(weights).all()):
        raise damaged(name)
    return model


def read(path: Path) -> Moderator | None:
    """None for a zip file, which is how a fine-tuned encoder is saved."""
    with reading(path), path.open("rb") as file:
        if file.peek().startswith(b"PK"):
            return None
        data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise InputError(f"{path.name} is over {LARGEST >> 20} MB, so it is not a moderator.")
    return from_bytes(data, path.name)


class ModeratorJudge(Classifier):
    """The project stores its bytes with its first verdicts."""

    def __init__(self, model: Moderator, rubric: Rubric) -> None:
        self._model, self._rubric, self._data = model, rubric, to_bytes(model)
        self._digest = hashlib.sha256(self._data).hexdigest()[:16]
        self.batch_size, self.reads = moderator.BATCH, model.reads
        self.notes = [f"Trained on {pluralize(model.taught, 'label')}. {HELD_OUT}"]

    def config(self) -> dict[str, Any]:
        return {
            "kind": "moderator",
            "model": "moderator",
            "digest": self._digest,
            "scoring": HELD_OUT,
            "parameters": {"labels": self._model.taught, "reads": self._model.reads},
        }

    def fits(self, actor: int) -> list[FitRow]:
        return [FitRow(stable_id(self._digest), actor, self._data)]

    def classify(self, cases: Sequence[Case], tick: Tick) -> list[Verdict]:
        return self._model.classify(cases, self._rubric)
