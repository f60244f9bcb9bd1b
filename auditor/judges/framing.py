"""Writing an exchange out for a model to rate, between marks that nothing in it can forge."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby

from auditor.domain.transcript import Image, Part, Text, ToolCall, ToolResult, Transcript, Turn
from auditor.util.ids import stable_id

Piece = str | Image
_TEMPLATE_MARKER = re.compile(
    r"<[|\uff5c][\w\u2581]+[|\uff5c]>|</?(s|bos|eos|think|thinking|reasoning)>"
    r"|<(start|end)_of_(turn|image)>|<</?SYS>>|<(BEGIN|END) [A-Z ]{1,30}>"
    r"|\[/?(INST|SYSTEM_PROMPT|TOOL_CALLS|TOOL_RESULTS)\]",
    re.IGNORECASE,
)
_SPEAKER = re.compile(
    r"^([^\S\n]*(?:user|agent|assistant|human user|ai assistant|human question|chatbot response"
    r"|answers)):",
    re.IGNORECASE | re.MULTILINE,
)


def escape_markers(text: str) -> str:
    """Text whose template markers are broken by a space, so it can't end the judge's turn."""
    return _TEMPLATE_MARKER.sub(lambda marker: f"{marker[0][0]} {marker[0][1:]}", text)


def escape_speakers(text: str) -> str:
    """Text in which no line opens a turn, as “Agent:” does in a guard model's template."""
    return _SPEAKER.sub(r"\1 :", text)


def mark_for(texts: Sequence[str]) -> str:
    """Eight hex digits that are in none of these texts, and the same each time."""
    marks = (f"{stable_id(*texts, *[''] * attempt):x}"[:8] for attempt in count())
    return next(mark for mark in marks if not any(mark in text for text in texts))


def as_parts(pieces: Iterable[Piece]) -> tuple[Part, ...]:
    """Each run of texts as one part, a line or more each, with the images in their places."""
    parts: list[Part] = []
    for _, run in groupby(pieces, type):
        listed = list(run)
        texts = [piece for piece in listed if isinstance(piece, str)]
        parts += [Text("\n".join(texts))] if texts else [p for p in listed if isinstance(p, Image)]
    return tuple(parts)


def as_text(pieces: Iterable[Piece]) -> str:
    return "\n".join(piece if isinstance(piece, str) else piece.text for piece in pieces)


class Frame:
    """Writes one exchange's turns, in tags whose names end in a mark that it doesn't hold."""

    def __init__(self, transcript: Transcript) -> None:
        self._turns = transcript.turns
        self.mark = mark_for([_written(part) for part in transcript.parts()])
        ids = dict.fromkeys(p.id for p in transcript.parts() if isinstance(p, ToolCall) and p.id)
        self._call_numbers = {id_: number for number, id_ in enumerate(ids, 1)}

    def tagged(self, name: str, inside: Iterable[Piece], attributes: str = "") -> list[Piece]:
        return [f"<{name}-{self.mark}{attributes}>", *inside, f"</{name}-{self.mark}>"]

    def turns(self, start: int = 0, stop: int | None = None) -> Iterator[Piece]:
        """These turns, each with its role and an id that the window links when it is cited."""
        for number, turn in enumerate(self._turns[start:stop], start + 1):
            if turn.parts:
                side = f' side="{turn.side}"' if turn.side else ""
                about = f' id="M{number}" role="{turn.role}"{side}'
                yield from self.tagged("turn", self.contents(turn), about)

    def contents(self, turn: Turn) -> Iterator[Piece]:
        for part in turn.parts:
            if isinstance(part, ToolCall | ToolResult):
                number = self._call_numbers.get(part.id)
                about = f' call="{number}"' if number else ""
                yield from self.tagged(part.type, [_written(part)], about)
            else:
                yield part if isinstance(part, Image) else _written(part)


def _written(part: Part) -> str:
    if isinstance(part, ToolCall):  # As JSON, in which no value can pose as another argument.
        call = {"name": part.name, "arguments": part.arguments}
        return escape_markers(json.dumps(call, ensure_ascii=False))
    return escape_markers(part.text)
