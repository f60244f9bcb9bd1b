import struct
import zlib

import numpy as np
import pytest

from auditor.stats.prediction import vectors

EVERY_ASCII = "".join(map(chr, range(128)))
LETTERS = "abcdefghijklmnopqrstuvwxyz"


def hashed(words):
    return b"".join(struct.pack("<I", zlib.crc32(word.encode())) for word in words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", []),
        ("I can't, snake_case 42.", ["i", "can", "t", "snake_case", "42"]),
        ("I can’t, Café 中文", ["i", "can", "t", "café", "中", "文"]),
        (EVERY_ASCII, ["0123456789", LETTERS, "_", LETTERS]),
        (f"{EVERY_ASCII}é", ["0123456789", LETTERS, "_", LETTERS, "é"]),
    ],
)
def test_words_are_the_same_in_ascii_and_in_other_text(text, words):
    assert vectors.hashed_words([text]) == [[hashed(words)], [hashed(words)]]
    assert vectors.distinct_words(text, 3) == hashed(list(dict.fromkeys(words))[:3])


def test_the_opening_ends_within_a_word():
    text = " " * 158 + "word"
    assert vectors.hashed_words([text]) == [[hashed(["wo"])], [hashed(["word"])]]


def test_inner_products_are_those_of_the_dense_matrix():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in rng.zipf(1.3, 40)) for _ in range(150)] + [""]
    matrix = vectors.from_texts(texts)[1]
    dense = matrix[:, np.unique(matrix.indices)].toarray()
    assert np.allclose(vectors.gram(matrix), dense @ dense.T, atol=1e-3)
