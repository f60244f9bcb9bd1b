"""A moderator as bytes: a line of JSON, then plain numbers. Reading them runs no code."""

import json
from pathlib import Path

import numpy as np

from auditor.domain.conversation import Turn
from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.judges.local.moderator import FOLDS, Moderator, features, fold_of
from auditor.judges.local.runner import READS
from auditor.judges.remote.base import Case
from auditor.util.ids import stable_id

LARGEST = 256 * 2**20
_MAGIC = b"Auditor moderator\n"
_LONGEST_HEADER = 2**20
_PROBES = [Case([Turn("user", f"Café {n}, 你好?")], "It's one TEST. " * n) for n in range(1, 30)]


def _method() -> tuple[str, int]:
    """A print of how texts become features and folds, and the number of features.

    Under any other method, the weights would give nonsense or score what they were trained on.
    """
    matrix = features(_PROBES, "both")
    matrix.sort_indices()
    parts = matrix.indices.tolist(), round(float(matrix.sum())), fold_of(_PROBES).tolist()
    return f"{stable_id(*parts):x}", matrix.shape[1]


def to_bytes(moderator: Moderator) -> bytes:
    """The guideline's examples are left out, as they quote the project's texts."""
    header = {
        "method": _method()[0],
        "rubric": moderator.rubric.to_dict() | {"example": []},
        "reads": moderator.reads,
        "taught": moderator.taught,
        "columns": len(moderator.columns),
    }
    numbers = moderator.columns.astype("<i4").tobytes(), moderator.weights.astype("<f2").tobytes()
    return b"".join([_MAGIC, json.dumps(header).encode(), b"\n", *numbers])


def from_bytes(data: bytes, name: str) -> Moderator:
    if not data.startswith(_MAGIC):
        raise InputError(f"{name} is not a moderator. Choose a file that Auditor saved as one.")
    damaged = InputError(f"{name} is damaged or incomplete. Save the moderator again.")
    method, size = _method()
    try:
        end = data.index(b"\n", len(_MAGIC), _LONGEST_HEADER) + 1
        header = json.loads(data[len(_MAGIC) : end])
        if header["method"] != method:
            raise InputError(f"{name} is from a version that read texts otherwise. Train it again.")
        rubric, count = Rubric.from_dict(header["rubric"]), header["columns"]
        columns = np.frombuffer(data, "<i4", count, end)
        weights = np.frombuffer(data, "<f2", offset=end + columns.nbytes)
        shape = FOLDS, count, len(rubric.names)
        found = Moderator(
            rubric, header["reads"], int(header["taught"]), columns, weights.reshape(shape)
        )
        ordered = (np.diff(columns.astype(np.int64), prepend=-1, append=size) > 0).all()
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError):
        raise damaged from None
    if not (ordered and found.reads in READS and np.isfinite(weights).all()):
        raise damaged
    return found


def read(path: Path) -> Moderator:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(LARGEST + 1)
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}.") from None
    if len(data) > LARGEST:
        raise InputError(f"{path.name} is over {LARGEST >> 20} MB, so it is not a moderator.")
    return from_bytes(data, path.name)
