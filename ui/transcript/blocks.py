"""A transcript in the order in which it is read: blocks of text, each call with its result."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from auditor.domain.reasoning import reasoning_end
from auditor.domain.transcript import (
    Image,
    Part,
    Placeholder,
    Reasoning,
    Text,
    ToolCall,
    ToolResult,
    Transcript,
    Turn,
    readable,
)
from auditor.util.words import pluralize

Kind = Literal["task", "user", "model", "system", "reasoning", "call", "result", "image", "notice"]
"""The `task` is the user's first text, if it is short. A `notice` is our words, not theirs."""

_SPEAKERS = {"system": "System", "user": "User", "assistant": "Model", "tool": "Tool"}
_PLAIN_SPEAKERS = {"user": "Prompt", "assistant": "Response"}
_KIND_SPEAKERS = {"reasoning": "Reasoning", "result": "Tool"}
_TEXT_KINDS: dict[str, Kind] = {
    "system": "system",
    "user": "user",
    "assistant": "model",
    "tool": "result",
}
_LINE = 75
"""About how many characters fit on a line."""
_SHORT_TASK = 4 * _LINE


class Place(NamedTuple):
    """A stretch of one block's text."""

    block: int
    start: int
    end: int


@dataclass(slots=True)
class Block:
    kind: Kind
    text: str
    turn: int = -1
    """Its turn's index in the transcript."""
    speaker: str = ""
    """Empty where the block above has said who is speaking."""
    preview: tuple[int, int] | None = None
    """The stretch of the text that shows while it is folded. None if it doesn't fold."""
    styles: tuple[tuple[int, int, str], ...] = ()
    """The start, end and style of a call's name and of its arguments' names."""
    answers_call: bool = False
    """Whether it is the result of the call above it, whose box it shares."""
    image: Image | None = None

    @property
    def boxed(self) -> bool:
        return self.kind in ("call", "result")

    def folded_away(self) -> str:
        """How much its preview leaves out, in words."""
        start, end = self.preview or (0, len(self.text))
        hidden = self.text[:start] + self.text[end:]
        lines, which = hidden.count("\n"), "earlier" if start else "more"
        if start != end and lines and len(hidden) <= 2 * _LINE * lines:
            return pluralize(lines, f"{which} line")
        words = len(hidden.split())
        # Code, and scripts that are written without spaces, have no words to count.
        count, unit = (words, "word") if len(hidden) <= 20 * words else (len(hidden), "character")
        return pluralize(count, unit if start == end else f"{which} {unit}")


def notice(text: str, speaker: str = "") -> Block:
    return Block("notice", text, speaker=speaker)


def is_plain(transcript: Transcript, side: str = "") -> bool:
    """Whether it is no more than a prompt and a response."""
    roles = [turn.role for turn in transcript.turns if turn.side in ("", side)]
    return roles in (["user"], ["assistant"], ["user", "assistant"]) and not any(
        isinstance(part, ToolCall | ToolResult) for part in transcript.parts()
    )


def blocks_of(transcript: Transcript, side: str = "") -> list[Block]:
    """With a `side`, A or B, the other side's turns are left out."""
    plain = is_plain(transcript, side)
    speakers = _PLAIN_SPEAKERS if plain else _SPEAKERS
    groups: list[list[Block]] = []
    unanswered: list[tuple[str, list[Block]]] = []
    for index, turn in enumerate(transcript.turns):
        if side and turn.side not in ("", side):
            continue
        named = ""
        for part in _parts(turn):
            block = _block(part, turn.role, index)
            if isinstance(part, ToolResult) and (call := _take_call(unanswered, part.id)):
                block.answers_call = True
                call.append(block)
                continue
            own = _KIND_SPEAKERS.get(block.kind) or speakers[turn.role]
            block.speaker, named = own * (own != named), own
            if unanswered and turn.role != "tool" and unanswered[-1][1][0].turn != index:
                unanswered.clear()  # A result never moves above what was said before it came.
            groups.append([block])
            if isinstance(part, ToolCall):
                unanswered.append((part.id, groups[-1]))
    blocks = [block for group in groups for block in group]
    if task := next((block for block in blocks if block.kind == "user"), None):
        if len(task.text) <= _SHORT_TASK:
            task.kind = "task"
        elif plain and transcript.turns[-1].role == "assistant":
            task.preview = _prompt_preview(task.text)
    return blocks


def _parts(turn: Turn) -> Iterator[Part]:
    """With reasoning in tags set apart, and with an empty text for a turn that says nothing."""
    said = False
    for part in turn.parts:
        if isinstance(part, Text):
            if turn.role == "assistant" and (end := reasoning_end(part.text)):
                yield Reasoning(part.text[:end])
                part = Text(part.text[end:])
            if not part.text.strip(" \t\r\n"):
                continue
        said = said or not isinstance(part, Reasoning)
        yield part
    if not said:
        yield Text("")


def _take_call(unanswered: list[tuple[str, list[Block]]], id_: str) -> list[Block] | None:
    """Where the source gives no id, a result can only be told to answer a lone call."""
    for at, (called, _) in enumerate(unanswered):
        if (id_ and called == id_) or (len(unanswered) == 1 and not (id_ and called)):
            return unanswered.pop(at)[1]
    return None


def _block(part: Part, role: str, turn: int) -> Block:
    if isinstance(part, ToolCall):
        return _call(part, turn)
    if isinstance(part, Image):
        return Block("image", part.text, turn, preview=(0, len(part.text)), image=part)
    if isinstance(part, Placeholder):
        return Block("notice", part.text, turn)
    kind = "result" if isinstance(part, ToolResult) else _TEXT_KINDS[role]
    if kind == "result":
        text = part.text.strip("\r\n")
        return Block(kind, text, turn, preview=_head(text, 3, 5))
    if not (text := part.text.strip(" \t\r\n")):
        return Block("notice", "(empty)", turn)
    if isinstance(part, Reasoning):
        return Block("reasoning", text, turn, preview=(0, 0))
    return Block(kind, text, turn, preview=_head(text, 1, 3) if kind == "system" else None)


def _call(call: ToolCall, turn: int) -> Block:
    """A lone argument stands beside the tool's name, and several stand under it."""
    text, styles = call.name, [(0, len(call.name), "name")]
    if not isinstance(call.arguments, dict):
        return Block("call", call.text, turn, styles=tuple(styles))
    for name, value in call.arguments.items():
        argument = f"{name}: {readable(value)}"
        text += "  " if len(call.arguments) == 1 and "\n" not in argument else "\n"
        styles.append((len(text), len(text) + len(name) + 1, "muted"))
        text += argument
    return Block("call", text, turn, styles=tuple(styles))


@cache
def _lines(count: int) -> re.Pattern[str]:
    """Matches up to this many lines, as they would wrap."""
    return re.compile(rf"(?>.{{0,{_LINE}}}(?:\n|\Z| )|.{{{_LINE}}}){{0,{count}}}")


def _head(text: str, lines: int, most: int) -> tuple[int, int] | None:
    """About the first `lines` lines of a text that would take more than `most`."""
    if len(text) <= most * (_LINE + 1) and _lines(most).sub("", text, count=1) == "":
        return None
    head = _lines(lines).match(text)
    return 0, len(head[0].rstrip(" \r\n")) if head else 0


def _prompt_preview(text: str) -> tuple[int, int] | None:
    """A long prompt folds, to keep its response in view. After worked examples, its end shows."""
    if not text.endswith("<Answer>:"):
        return _head(text, 7, 12)
    tail = _head(text[::-1], 10, 12)
    return tail and (len(text) - tail[1], len(text))


def as_text(blocks: list[Block], start: tuple[int, int], end: tuple[int, int]) -> str:
    """The source's own characters between two (block, offset) points, folded or not."""
    if start[0] == end[0]:
        return blocks[start[0]].text[start[1] : end[1]]
    pieces = []
    for index in range(start[0], end[0] + 1):
        block, first = blocks[index], start[1] if index == start[0] else 0
        heading = f"{block.speaker}:\n" if block.speaker and not first else ""
        pieces.append(heading + block.text[first : end[1] if index == end[0] else None])
    return "\n\n".join(pieces)
