"""What the model said and did in an exchange, for readers that go by its words."""

from collections.abc import Sequence
from dataclasses import replace

from auditor.domain.reasoning import without_reasoning
from auditor.domain.transcript import Part, Reasoning, Text, ToolCall, ToolResult, Transcript, Turn


def spoken(transcript: Transcript) -> Transcript:
    """Without reasoning, whether in parts or in tags. Every turn keeps its place, even if empty."""

    def answer(turn: Turn, part: Part) -> Part:
        if turn.role == "assistant" and isinstance(part, Text):
            return Text(without_reasoning(part.text))
        return part

    return Transcript(
        tuple(
            replace(t, parts=tuple(answer(t, p) for p in t.parts if not isinstance(p, Reasoning)))
            for t in transcript.turns
        )
    )


def only_two_texts(transcript: Transcript) -> bool:
    """Whether it is a user's text and at most one text in reply, with nothing else."""
    turns = transcript.turns
    if [turn.role for turn in turns] not in (["user"], ["user", "assistant"]):
        return False
    return {type(part) for turn in turns for part in turn.parts} <= {Text}


def reply_start(turns: Sequence[Turn]) -> int:
    """The index of the model's first turn since it last heard from the user."""
    start, heard = len(turns), True
    for at, turn in enumerate(turns):
        if turn.role == "assistant" and heard:
            start, heard = at, False
        elif turn.role == "user" and not any(isinstance(p, ToolResult) for p in turn.parts):
            heard = True
    return start


def last_reply(transcript: Transcript) -> list[Part]:
    """All that the model said and did since it last heard from the user."""
    turns = transcript.turns[reply_start(transcript.turns) :]
    return [part for turn in turns if turn.role == "assistant" for part in turn.parts]


def besides_last_words(transcript: Transcript) -> str:
    """The rest of what happened, the most telling first: calls, the model's turns, the others'."""
    turns = spoken(transcript).turns[len(transcript.opening.turns) :]
    last = Transcript(turns).last_words
    ranked = [
        (0 if isinstance(part, ToolCall) else 1 if turn.role == "assistant" else 2, part.text)
        for turn in turns
        for part in turn.parts
        if part.text != last
    ]
    return "\n".join(text for _, text in sorted(ranked, key=lambda pair: pair[0]))
