"""Finds places in a transcript: what a reader searches for, and what a judge cites or quotes."""

import re
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from auditor.ui.transcript.blocks import Block, Place

_REFERENCE = re.compile(
    r"(?:(?<=\[)|(?<=\d,)|(?<=\d, )|(?<=\d[-–]))M(?P<turn>\d{1,6})(?=[\],\-–])"
    r'|"(?P<straight>[^"]{1,400})"|“(?P<curly>[^”]{1,400})”|«(?P<angled>[^»]{1,400})»'
    r"|`(?P<code>[^`]{1,400})`|(?<!\w)['‘](?P<single>\S.{0,400}?)['’](?!\w)"
)
_MOST_QUOTATIONS = 12
"""Of one judge. Each is a search of the whole transcript, during a key press."""
_SHORTEST_QUOTATION = 4
_MODELS_OWN = ("model", "call")


class Link(NamedTuple):
    """A stretch of a judge's reasons, and where it leads. A cited turn is an empty place."""

    start: int
    end: int
    place: Place


@lru_cache(8)
def _pattern(words: str, flags: int = 0) -> re.Pattern[str]:
    """Matches whatever the spacing, and either kind of apostrophe."""
    spaced = r"\s+".join(map(re.escape, words.split()))
    return re.compile(re.sub("['’]", "['’]", spaced), flags)


def search(blocks: list[Block], words: str) -> list[Place]:
    """Every match, in order, whatever its case."""
    if not words.strip():
        return []
    pattern = _pattern(words, re.IGNORECASE)
    return [
        Place(index, *match.span())
        for index, block in enumerate(blocks)
        for match in pattern.finditer(block.text)
    ]


def links(blocks: list[Block], reasons: str) -> list[Link]:
    """The citations, such as [M3] for the third turn, and the quotations that are really there."""
    references = list(_REFERENCE.finditer(reasons, 0, 20_000))
    if not references:
        return []
    openings = {block.turn: index for index, block in reversed(list(enumerate(blocks)))}
    cited = {match: int(match["turn"]) - 1 for match in references if match["turn"]}
    found = [
        Link(*match.span(), Place(openings[turn], 0, 0))
        for match, turn in cited.items()
        if turn >= 0 and turn in openings
    ]
    # The same words may be in several places. A judge most likely means the model's own.
    turns = set(cited.values())
    likeliest = sorted(
        (pair for pair in enumerate(blocks) if pair[1].kind not in ("notice", "image")),
        key=lambda pair: (pair[1].turn not in turns, pair[1].kind not in _MODELS_OWN),
    )
    for match in islice((m for m in references if not m["turn"]), _MOST_QUOTATIONS):
        if place := _quoted(likeliest, match[match.lastgroup or 0]):
            found.append(Link(*match.span(), place))
    return sorted(found)


def _quoted(blocks: list[tuple[int, Block]], quotation: str) -> Place | None:
    """Writers cut a quotation with dots, add a stop to it, and change its first letter's case."""
    words = max(re.split(r"\[?(?:\.\.\.|…)\]?", quotation), key=len).strip().rstrip(".,;")
    if len(words) < _SHORTEST_QUOTATION:
        return None
    pieces = sorted(re.split(r"[\s'’]", words[1:]), key=len, reverse=True)
    for index, block in blocks:
        # Compiling a pattern takes a millisecond, so plain searches come first.
        if pieces[0] in block.text and all(piece in block.text for piece in pieces):
            for spelling in (words, words[0].swapcase() + words[1:]):
                if (start := block.text.find(spelling)) >= 0:
                    return Place(index, start, start + len(spelling))
                if match := _pattern(spelling).search(block.text):
                    return Place(index, *match.span())
    return None
