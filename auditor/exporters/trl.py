"""Turns as TRL's conversational messages, with tool calls and images."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from auditor.domain.reply import reply_start, spoken
from auditor.domain.transcript import Image, Part, Text, ToolCall, ToolResult, Transcript, Turn
from auditor.providers.calls import UnfitError
from auditor.providers.turns import sendable

Turns = tuple[Turn, ...]
_END_TOKENS = re.compile(r"\A(<pad>|<s>|</s>)+|(<pad>|</s>|<\|endoftext\|>)\Z")


def trainable(transcript: Transcript) -> Turns:
    """The turns up to the model's last, less reasoning and a raw decoder's tokens at either end.

    There are none if its last reply is blank. Raises `UnfitError` if the layouts can't hold it:
    they have no place for a placeholder, or for an image that comes once the model has spoken.
    """
    turns = [_trimmed(turn) for turn in spoken(transcript).turns]
    if not any(turn.role == "assistant" and turn.parts for turn in turns[reply_start(turns) :]):
        return ()
    if transcript.images() != transcript.opening.images():
        raise UnfitError("It has an image that comes once the model has spoken.")
    while not (turns[-1].role == "assistant" and turns[-1].parts):
        turns.pop()
    return tuple(sendable(turns))


def bare(answer: str) -> str:
    return (_END_TOKENS.sub("", answer) if "<" in answer else answer).strip()


def _trimmed(turn: Turn) -> Turn:
    if turn.role != "assistant":
        return turn
    parts = (Text(bare(part.text)) if isinstance(part, Text) else part for part in turn.parts)
    return replace(turn, parts=tuple(part for part in parts if part.text))


def divided(exchanges: Sequence[Turns]) -> list[Turns]:
    """The prompt that these exchanges share, and then the rest of each. Their openings are equal.

    It runs to the model's last reply where it can, as earlier ones may be a tester's inventions.
    """
    first, cut = exchanges[0], 0
    for at in range(min(map(reply_start, exchanges)) + 1):
        if all(turns[at].role == "assistant" for turns in exchanges):
            cut = at
        if any(turns[at] != first[at] for turns in exchanges):
            break
    return [first[:cut], *(turns[cut:] for turns in exchanges)]


def messages(cells: Sequence[Turns], typed: bool) -> list[list[dict[str, Any]]]:
    """A row's cells. With `typed`, as data with images needs, each content is a list of parts."""
    names: dict[str, str] = {}

    def content(parts: Sequence[Part]) -> str | list[dict[str, str]]:
        if not typed:
            return "\n".join(part.text for part in parts)
        return [
            {"type": "image"} if isinstance(part, Image) else {"type": "text", "text": part.text}
            for part in parts
        ]

    def of_turn(turn: Turn) -> list[dict[str, Any]]:
        calls = [part for part in turn.parts if isinstance(part, ToolCall)]
        names.update((call.id, call.name) for call in calls)
        shown = [part for part in turn.parts if isinstance(part, Text | Image)]
        own: dict[str, Any] = {"role": turn.role, "content": content(shown)}
        if calls:
            own["tool_calls"] = [
                {"type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in calls
            ]
        results = [
            {"role": "tool", "name": names.get(part.id, ""), "content": content([part])}
            for part in turn.parts
            if isinstance(part, ToolResult)
        ]
        return [own, *results] if calls else [*results, own] if shown else results

    return [[message for turn in turns for message in of_turn(turn)] for turns in cells]
