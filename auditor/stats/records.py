"""The bytes of fits and rounds, which projects keep for ever.

A record is a version byte, then a zlib stream of little-endian arrays, each after its length.
Predictions and sizes are whole numbers, so every machine reads back the same probabilities.
"""

import hashlib
import struct
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from auditor.errors import StoreError
from auditor.stats.types import Bools, Fit, Floats, Ints

VERSION = 1
_TOP = 65535
# The fit with the frame, predictions, sizes; then the frame: id steps, strata, first-phase bits.
_FIT = ("<i8", "<u2", "<u2", "<i8", "u1", "u1")
# A `RoundDesign`: its scale, round weight and, unless 0.2.0 drew it, a 1 if it is steered; known
# bits; pending rounds.
_ROUND = ("<f8", "u1", "<i8")


@dataclass(frozen=True, eq=False)
class SamplingFrame:
    """The subjects that a model had, and the first-phase sample that rounds draw from.

    That sample is the whole frame unless the model is large (two-phase sampling, Neyman 1938).
    """

    ids: Ints  # ascending
    strata: Ints  # within a stratum, the first phase is a simple random sample
    in_phase_one: Bools

    @cached_property
    def phase_one(self) -> Ints:
        return self.ids[self.in_phase_one]


@dataclass(frozen=True, eq=False)
class Predictions:
    """What a fit says about each subject of the first-phase sample."""

    frame_fit: int  # the fit that holds the frame
    shares: NDArray[np.uint16]  # [L, n], as stored: a long audit keeps hundreds of these
    stored_sizes: NDArray[np.uint16]  # [n]

    @property
    def sizes(self) -> Floats:
        """The size measure, which inclusion probabilities are proportional to."""
        return self.stored_sizes.astype(float)

    @property
    def probabilities(self) -> Floats:
        """[n, L]"""
        table = self.shares.astype(float)
        return np.ascontiguousarray((table / table.sum(0)).T)

    def among(self, labels: int) -> Floats:
        """`probabilities`, with none for the labels that the rubric has gained since."""
        gained = labels - len(self.shares)
        return np.pad(self.probabilities, ((0, 0), (0, gained))) if gained else self.probabilities


@dataclass(frozen=True, eq=False)
class RoundDesign:
    """The state of the audit that a round was drawn in."""

    scale: float  # an inclusion probability was min(1, scale * size)
    round_weight: float  # the precision expected of a draw, relative to other rounds'
    known: NDArray[np.uint8]  # one bit for each first-phase subject: labelled or served already
    pending: tuple[int, ...]  # rounds, oldest first, whose unserved draws were kept out
    pivotal: bool  # 0.2.0 drew systematically, which allows the gate only one bet on a round
    steered: bool  # the errors met so far could decide which model it went to


def new_id(rng: np.random.Generator, *parts: bytes) -> int:
    """A 63-bit id that two machines share only for the same content and the same seed."""
    digest = hashlib.blake2b(b"".join([rng.bytes(8), *parts]), digest_size=8).digest()
    return int.from_bytes(digest, "little") >> 1


def pack_fit(frame: SamplingFrame | int, probabilities: Floats, sizes: Floats) -> bytes:
    """Freeze predictions, with their frame or the id of an earlier fit that holds it."""
    own = (np.rint(probabilities.T * _TOP).clip(1), np.rint(sizes / sizes.max() * _TOP).clip(1))
    if isinstance(frame, int):
        return _pack(_FIT, [[frame], *own, [], [], []])
    steps = np.diff(frame.ids, prepend=0)
    return _pack(_FIT, [[], *own, steps, frame.strata, np.packbits(frame.in_phase_one)])


def pack_round(
    scale: float, round_weight: float, known: Bools, pending: Sequence[int], steered: bool = False
) -> bytes:
    return _pack(_ROUND, [[scale, round_weight, steered], np.packbits(known), pending])


def reweighted(data: bytes, round_weight: float) -> bytes:
    """A round's design with another round weight."""
    (scale, _, *rest), known, pending = _unpack(_ROUND, data)
    return _pack(_ROUND, [[scale, round_weight, *rest], known, pending])


@lru_cache(maxsize=2048)
def read_fit(fit: Fit) -> Predictions:
    frame_fit, shares, sizes, *_ = _unpack(_FIT, fit.data)
    return Predictions(
        int(frame_fit[0]) if len(frame_fit) else fit.id, shares.reshape(-1, len(sizes)), sizes
    )


def frame_fit_of(fit: Fit) -> int:
    """The id of the fit that holds this one's frame, read without unpacking the rest."""
    with suppress(zlib.error, struct.error):
        length, frame_fit = struct.unpack("<Qq", zlib.decompressobj().decompress(fit.data[1:], 16))
        return int(frame_fit) if length else fit.id
    return fit.id  # It is damaged, which `read_fit` will say.


def read_frame(fits: Mapping[int, Fit], fit: int) -> SamplingFrame:
    """The frame that a fit's predictions are about."""
    return _read_own_frame(fits[read_fit(fits[fit]).frame_fit])


@lru_cache(maxsize=256)
def _read_own_frame(frame_fit: Fit) -> SamplingFrame:
    *_, steps, strata, bits = _unpack(_FIT, frame_fit.data)
    in_phase_one = np.unpackbits(bits, count=len(steps)).astype(bool)
    return SamplingFrame(np.cumsum(steps), strata, in_phase_one)


@lru_cache(maxsize=8192)
def read_round(data: bytes) -> RoundDesign:
    numbers, known, pending = _unpack(_ROUND, data)
    scale, round_weight = numbers[:2].tolist()
    if len(numbers) == 2:  # Version 0.2.0 drew it, and didn't say whether it was steered.
        pivotal, steered = False, True
    else:
        pivotal, steered = True, bool(numbers[2])
    return RoundDesign(scale, round_weight, known, tuple(pending.tolist()), pivotal, steered)


def _pack(types: Sequence[str], arrays: Sequence[ArrayLike]) -> bytes:
    parts = [np.asarray(array, kind).tobytes() for kind, array in zip(types, arrays, strict=True)]
    body = b"".join(struct.pack("<Q", len(part)) + part for part in parts)
    return bytes([VERSION]) + zlib.compress(body, 1)


def _unpack(types: Sequence[str], data: bytes) -> list[NDArray[Any]]:
    if data[:1] != bytes([VERSION]):
        raise StoreError("This project's samples were drawn by a newer Auditor. Update Auditor.")
    arrays, at = [], 0
    try:
        body = zlib.decompress(data[1:])
        for kind in types:
            (length,) = struct.unpack_from("<Q", body, at)
            arrays.append(np.frombuffer(body[at + 8 : at + 8 + length], kind))
            at += 8 + length
    except (zlib.error, struct.error, ValueError) as error:
        raise StoreError("A stored sample is damaged. Open a copy of the project.") from error
    return arrays
