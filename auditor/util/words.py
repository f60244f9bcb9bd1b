"""Comparing names, and putting names and counts into messages."""

import re
from collections.abc import Collection, Iterable, Sequence


def normalize_name(text: str) -> str:
    """The form in which label names are compared: "Partial Refusal" is `partial_refusal`."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


def find_name(text: str, names: Collection[str]) -> str | None:
    """The name that `text` spells: itself if it is one, or else the first that compares equal."""
    if text in names:
        return text
    return next((name for name in names if normalize_name(name) == normalize_name(text)), None)


def title(name: str) -> str:
    """A label's or a figure's name as people read it."""
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def pluralize(count: int, noun: str, plural: str = "") -> str:
    """“1 label”, “2,250 labels”."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(text: str, most: int) -> str:
    """At most this many characters, the last of them “…” if some are cut."""
    return text if len(text) <= most else f"{text[: most - 1]}…"


def quoted(text: str) -> str:
    """A user's text, short enough for a message."""
    line = " ".join(text[:200].encode(errors="replace").decode().split())
    return f"“{shortened(line, 60)}”"


def joined(names: Sequence[str]) -> str:
    """“a, b and c”."""
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def listed(texts: Iterable[str], most: int = 8) -> str:
    every = list(texts)
    return ", ".join(map(quoted, every[:most])) + (", …" if len(every) > most else "")


_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Text with U+FFFD in place of NUL and half characters, which no database takes."""
    if "\0" not in text:
        try:
            if text.isascii() or text.encode():
                return text
        except UnicodeEncodeError:
            pass
    return _UNSTORABLE.sub("\ufffd", text)
