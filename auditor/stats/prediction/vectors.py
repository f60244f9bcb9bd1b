"""Sparse feature vectors from words and from codes, by hashing. Importing this loads scipy."""

import re
import zlib
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from auditor.stats.arrays import divide
from auditor.stats.types import Floats, Ints

Matrix = sparse.csr_array
Term = tuple[float, Sequence[Ints], Floats | float]
"""A prior variance, the codes whose combination picks the column, and the value to put there."""

COLUMNS = 2**17
_STRIP, _DENSE = 128, 400
_OPENING, _LONGEST = 160, 2000  # characters
# Words, and single characters of the scripts that are written without spaces.
_WORD = re.compile(r"[\u3040-\u9fff]|\w+")
_SPACE_BETWEEN_WORDS = bytes(code if _WORD.match(chr(code)) else ord(" ") for code in range(256))


def from_terms(count: int, terms: Sequence[Term]) -> Matrix:
    """A row for each of `count` subjects, with one entry for each term."""
    columns = np.stack([_mix(at, count, keys) for at, (_, keys, _) in enumerate(terms)], axis=1)
    values = np.stack([np.full(count, prior**0.5) * value for prior, _, value in terms], axis=1)
    lines = np.repeat(np.arange(count, dtype=np.int32), len(terms))
    return Matrix((values.ravel().astype(np.float32), (lines, columns.ravel())), (count, COLUMNS))


def from_texts(texts: Sequence[str], whole: Sequence[bool] = ()) -> list[Matrix]:
    """Log counts of words and pairs of words: of each text's opening, and of all of it."""
    return [from_words(part) for part in hashed_words(texts, whole)]


def hashed_words(texts: Sequence[str], whole: Sequence[bool] = ()) -> list[list[bytes]]:
    """The words of each text's opening, and of all of it, in four bytes each.

    “All” is its first 2,000 characters, unless the text is marked in `whole`.
    """
    lowered = [
        t.lower() if w else t[:_LONGEST].lower()[:_LONGEST] for t, w in zip_longest(texts, whole)
    ]
    return [[_hashed(_words(t[:_OPENING])) for t in lowered], [_hashed(_words(t)) for t in lowered]]


def distinct_words(text: str, most: int) -> bytes:
    """The first so many different words of a text, as `hashed_words` gives them."""
    return _hashed(list(dict.fromkeys(_words(text.lower())))[:most])


def _words(text: str) -> list[bytes]:
    """In UTF-8. Most texts are ASCII, where splitting is several times quicker than the pattern."""
    if text.isascii():
        return text.encode().translate(_SPACE_BETWEEN_WORDS).split()
    return " ".join(_WORD.findall(text)).encode().split()


def _hashed(words: list[bytes]) -> bytes:
    return np.fromiter(map(zlib.crc32, words), "<u4", len(words)).tobytes()


def from_words(texts: Sequence[bytes]) -> Matrix:
    words = np.frombuffer(b"".join(texts), "<u4").astype(np.int64)
    lines = np.repeat(np.arange(len(texts)), [len(text) // 4 for text in texts])
    pairs = np.flatnonzero(lines[1:] == lines[:-1])
    columns = [_mix(0, len(words), [words]), _mix(1, len(pairs), [words[pairs], words[pairs + 1]])]
    lines = np.concatenate([lines, lines[pairs]])
    # Sorting the cells here is several times quicker than leaving it to scipy.
    cells, counts = np.unique(lines * COLUMNS + np.concatenate(columns), return_counts=True)
    values = 1 + np.log(counts.astype(np.float32))
    starts = np.searchsorted(cells, np.arange(len(texts) + 1) * COLUMNS).astype(np.int32)
    return Matrix((values, (cells % COLUMNS).astype(np.int32), starts), (len(texts), COLUMNS))


def gram(matrix: Matrix) -> Floats:
    """The rows' inner products.

    The commonest columns make most of the work, and are far quicker to multiply as a dense block.
    The rest go a strip at a time, since as one sparse product they would take twice the room.
    """
    by_count = np.argsort(-np.bincount(matrix.indices, minlength=matrix.shape[1]), kind="stable")
    dense, rest = matrix[:, by_count[:_DENSE]].toarray(), matrix[:, by_count[_DENSE:]]
    products: Floats = dense @ dense.T
    turned = rest.T.tocsr()
    for start in range(0, len(products), _STRIP):
        products[start : start + _STRIP] += (rest[start : start + _STRIP] @ turned).toarray()
    return products


def scaled(matrix: Matrix, variance: float, columns: Floats | None = None) -> Matrix:
    """The matrix with its columns weighted, and each row's squares summing to `variance`."""
    result = matrix.copy()
    if columns is not None:
        result.data *= columns[result.indices]
    lengths = np.sqrt(result.power(2).sum(axis=1))
    result.data *= np.repeat(divide(variance**0.5, lengths), np.diff(result.indptr))
    return result


def beside(parts: Sequence[Matrix]) -> Matrix:
    return Matrix(sparse.hstack(parts, format="csr"))


def beneath(parts: Sequence[Matrix]) -> Matrix:
    return Matrix(sparse.vstack(parts, format="csr"))


def _mix(salt: int, count: int, keys: Sequence[Ints]) -> Ints:
    """Hash combinations of codes to columns."""
    mixed: NDArray[Any] = np.full(count, salt + 1, np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for key in keys:
        mixed = (mixed * np.uint64(0xD6E8FEB86659FD93)) ^ key.astype(np.uint64)
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15)
    columns: Ints = (mixed >> np.uint64(65 - COLUMNS.bit_length())).astype(np.int32)
    return columns
