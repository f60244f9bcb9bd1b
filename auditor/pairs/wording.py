"""Comparing prompts' wording, in scripts with and without spaces between words."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]
ALIKE = 0.2
"""Twins that resemble each other less than this are hardly look-alikes."""
_COMPARED = 4000

# Han, kana, Thai, Lao, Myanmar and Khmer have no spaces, so each of their signs stands alone.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\U00020000-\U0003ffff"
_TOKEN = re.compile(rf"[{_UNSPACED}]|[^\s{_UNSPACED}!-&(-/:-@\[-`{{-~،؛؟“”«»…\uff01-\uff20]+|\S")
# Accents, and the vowel points and stretching of Hebrew and Arabic, which writers may leave out.
_OPTIONAL = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670]")


class _Letters(dict[int, str]):
    """A table for `str.translate` that keeps letters and digits, filled as signs are met."""

    def __missing__(self, code: int) -> str:
        sign = chr(code)
        kind = unicodedata.category(sign)
        dropped = kind == "Cf" or _OPTIONAL.match(sign)
        self[code] = "" if dropped else sign if kind[0] in "LMNS" else " "
        return self[code]


_LETTERS = _Letters()


def plain(text: str) -> str:
    """The text as a reader sees it: spacing and invisible signs make no difference."""
    seen = (sign for sign in text if unicodedata.category(sign) != "Cf")
    return " ".join(unicodedata.normalize("NFC", "".join(seen)).split())


def unaccented(text: str) -> str:
    """The text as a search compares it: case, accents and vowel points make no difference."""
    return _OPTIONAL.sub("", unicodedata.normalize("NFKD", text).casefold())


def _folded(text: str) -> str:
    return " ".join(unaccented(text).translate(_LETTERS).split())


def grams(texts: Sequence[str]) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The distinct (hash, text's index) of every three signs in a row, sorted by hash.

    A Chinese or Japanese sign says about as much as a short word, so there two make a gram.
    """
    joined = "".join(f" {_folded(text)} \0" for text in texts)
    codes = np.frombuffer(joined.encode("utf-32-le"), np.uint32).astype(np.uint64)
    first, second, third = codes[:-2], codes[1:-1], codes[2:]
    wide = ((codes >= 0x2E80) & (codes < 0xA000)) | (codes >= 0x20000)
    third = np.where(wide[:-2] | wide[1:-1], np.uint64(1), third)
    whole = (first != 0) & (second != 0) & (third != 0)
    mixed = (first << 42 | second << 21 | third) * np.uint64(0x9E3779B97F4A7C15)
    keys = np.sort((mixed >> 32 << 32 | np.cumsum(first == 0).astype(np.uint64))[whole])
    keys = keys[np.diff(keys, prepend=~keys[:1]) != 0]
    return (keys >> 32).astype(np.uint32), keys.astype(np.uint32)


def resemblance(one: str, other: str) -> float:
    """The share of grams that two texts have in common (Dice's coefficient), from 0 to 1."""
    hashes, _ = grams([one, other])
    return 2 * np.count_nonzero(np.diff(hashes) == 0) / max(len(hashes), 1)


def differences(one: str, other: str) -> tuple[list[Span], list[Span]]:
    """In each text, the stretches of words that the other lacks."""
    matches = [list(_TOKEN.finditer(text[:_COMPARED])) for text in (one, other)]
    left, right = ([token[0].casefold() for token in tokens] for tokens in matches)
    spans: tuple[list[Span], list[Span]] = [], []
    for kind, *ends in SequenceMatcher(None, left, right).get_opcodes():
        for tokens, marks, (start, end) in zip(matches, spans, (ends[:2], ends[2:]), strict=True):
            if kind != "equal" and end > start:
                marks.append((tokens[start].start(), tokens[end - 1].end()))
    return spans
