"""Telling how a text file is encoded."""

import json
import re
from pathlib import Path

MB = 2**20

_WINDOWS = (*(f"cp{page}" for page in range(1250, 1257)), "cp932", "cp949", "gb18030", "big5")
_AROUND = re.compile(rb"[ -~]{0,20}[\x80-\xff][ -\xff]{0,200}")


def encoding_of(path: Path) -> str:
    """UTF-16 or UTF-8, even where damaged, or else the likeliest Windows code page."""
    with path.open("rb") as file:
        marked = json.detect_encoding(file.read(4))
        file.seek(0)
        chunks = iter(lambda: file.read(MB // 4) + file.readline(4096), b"")
        sample = next((chunk for chunk in chunks if not chunk.isascii()), b"")
    text = sample.decode("utf-8", "replace")
    broken = text.count("\ufffd") - sample.count("\ufffd".encode())
    if marked != "utf-8" or 2 * broken <= len(text) - len(text.encode("ascii", "ignore")):
        return marked
    import chardet

    foreign = b"\n".join(_AROUND.findall(sample))
    guesses = chardet.detect_all(foreign, include_encodings=_WINDOWS, ignore_threshold=True)
    # A few accents fit several Latin pages, and by far the commonest of those is the Western.
    best = max(guesses, key=lambda g: g["confidence"] * (1 + (g["encoding"] == "Windows-1252")))
    return best["encoding"] or "cp1252"
