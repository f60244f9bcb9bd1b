"""The few shapes that charts are made of, in pixels from the top left."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from auditor.charts.palette import LIGHT, Palette

Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]
_UNSHOWABLE = re.compile(
    "[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str
    radius: float = 0


class Stroke(NamedTuple):
    points: tuple[Point, ...]
    colour: str
    width: float = 1
    dashed: bool = False


class Area(NamedTuple):
    points: tuple[Point, ...]
    fill: str


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    fill: str | None
    edge: str | None = None


class Words(NamedTuple):
    """One line of text. `y` is its middle."""

    x: float
    y: float
    text: str
    colour: str
    size: float
    anchor: Anchor = "start"
    bold: bool = False


class Region(NamedTuple):
    """A part that can be pointed at: what it says in words, and what choosing it leads to."""

    x: float
    y: float
    width: float
    height: float
    text: str
    target: object = None


Shape = Box | Stroke | Area | Dot | Words


@dataclass
class Drawing:
    width: float
    height: float = 0
    shapes: list[Shape] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def place(self, other: "Drawing", x: float, y: float) -> None:
        """Take in another drawing, with its corner here."""
        for shape in other.shapes:
            if isinstance(shape, Stroke | Area):
                self.add(shape._replace(points=tuple((a + x, b + y) for a, b in shape.points)))
            else:
                self.add(shape._replace(x=shape.x + x, y=shape.y + y))
        self.regions += [it._replace(x=it.x + x, y=it.y + y) for it in other.regions]
        self.height = max(self.height, y + other.height)


def showable(text: str) -> str:
    """Text without the control characters that could break a file or reorder what is around it."""
    return _UNSHOWABLE.sub("\ufffd", text.replace("\r\n", "\n"))


@lru_cache(4096)
def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW%@—…→":
        return 1.0
    if character in " .,:;'!|ijlI()ftr-":
        return 0.36
    return 0.72 if character.isupper() else 0.63


def guess_width(text: str, size: float, bold: bool) -> float:
    """A generous width, for a file that will be shown in a font that we can't know."""
    return sum(map(_ems, text)) * size * (1.08 if bold else 1)


@dataclass(frozen=True)
class Style:
    palette: Palette = LIGHT
    scale: float = 1.0
    measure: Callable[[str, float, bool], float] = guess_width

    @property
    def body(self) -> int:
        return round(13 * self.scale)

    @property
    def small(self) -> int:
        return round(12 * self.scale)

    def ink(self, tone: str) -> str:
        return self.palette.accent if tone == "blue" else self.palette.tones[tone][1]

    def tint(self, colour: str, share: float) -> str:
        """The card's colour with this share of another."""
        mixed = zip(bytes.fromhex(self.palette.card[1:]), bytes.fromhex(colour[1:]), strict=True)
        return "#" + bytes(round(a + (b - a) * share) for a, b in mixed).hex()

    def fit(self, text: str, room: float, size: float, bold: bool = False) -> str:
        """One line, shortened in the middle: long names tend to differ at their ends."""
        shown = text = " ".join(showable(text).split())
        keep = min(len(text), int(room / size * 4))
        while keep > 1 and self.measure(shown, size, bold) > room:
            keep -= 1
            shown = f"{text[: keep // 2]}…{text[len(text) - (keep + 1) // 2 :]}"
        return shown

    def wrap(self, text: str, room: float, size: float, most: int = 4) -> list[str]:
        """Up to `most` lines. A word that is longer than a line is broken."""
        rest = " ".join(showable(text).split())
        lines: list[str] = []
        while len(lines) < most - 1 and self.measure(rest, size, False) > room and len(rest) > 1:
            end = min(len(rest), max(1, int(room / size * 4)))
            while end > 1 and self.measure(rest[:end], size, False) > room:
                end -= 1
            end = max(rest.rfind(" ", 0, end + 1), 0) or end
            lines.append(rest[:end])
            rest = rest[end:].lstrip()
        return [*lines, self.fit(rest, room, size)]
