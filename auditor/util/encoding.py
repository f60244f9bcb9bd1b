"""Telling how a text file is encoded."""

from pathlib import Path

_EXAMINED = 32 * 2**20


def encoding_of(path: Path) -> str:
    """The encoding that chardet finds. ASCII counts as UTF-8, of which it is a part."""
    import chardet

    with path.open("rb") as file:
        found = chardet.detect(
            file.read(_EXAMINED),
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            max_bytes=_EXAMINED,
            prefer_superset=False,
        )["encoding"]
    return "utf-8" if found is None or found == "ascii" else found
