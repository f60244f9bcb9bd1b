"""Telling how a text file is encoded."""

import codecs
from pathlib import Path

from auditor.util.batches import batched

_EXAMINED, _AT_ONCE = 32 * 2**20, 2**18
"""In bytes. No other thread runs while a part is decoded."""


def encoding_of(path: Path) -> str:
    """The encoding that chardet finds. ASCII counts as UTF-8, of which it is a part."""
    with path.open("rb") as file:
        data = file.read(_EXAMINED)
    if _is_plainly_utf8(data):
        return "utf-8"
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    guess = chardet.detect(data, encoding_era=era, max_bytes=_EXAMINED, prefer_superset=False)
    name = guess["encoding"]
    return "utf-8" if name is None or name == "ascii" else name


def _is_plainly_utf8(data: bytes) -> bool:
    """Most files are, and chardet is slow to say so. NUL or ESC hints at UTF-16 or ISO 2022."""
    decode = codecs.getincrementaldecoder("utf-8")().decode
    try:
        for part in batched(data, _AT_ONCE):
            decode(part)
        decode(b"", len(data) < _EXAMINED)
    except UnicodeDecodeError:
        return False
    return b"\0" not in data and b"\x1b" not in data
