"""How a prompt or a response is stored, and what its id is made from.

A prompt is the task that started an exchange, and a response is the whole exchange. Each has a
text. Only one that is more than its text has a transcript too. Ids and `verify` rest on the rules
here, so changing one takes a new format.
"""

import json
from typing import NamedTuple, Self

from auditor.domain.transcript import Image, Text, Transcript, Turn
from auditor.util.json_text import json_text, json_value
from auditor.util.words import storable


class Content(NamedTuple):
    text: str
    """The task's words, or the model's last words."""
    key: str
    """What its id is made from."""
    transcript: str = ""
    """The JSON of its messages."""
    words: str = ""
    """Every part's text, for searching."""
    images: tuple[str, ...] = ()
    """Its images' hashes."""

    @classmethod
    def plain(cls, text: str) -> Self:
        return cls(text, text)

    @classmethod
    def of_prompt(cls, task: Transcript) -> Self:
        text = _both_sides(task) or _asked(task)
        if task == Transcript.plain(text):
            return cls.plain(text)
        return cls._whole(task, text, _side_key(task) or conversation_key(task))

    @classmethod
    def of_response(cls, exchange: Transcript, task: Transcript | None = None) -> Self:
        """Given its task, an exchange that only adds the model's text to it is that text alone."""
        if task and exchange.turns[: len(task.turns)] == task.turns:
            added = exchange.turns[len(task.turns) :]
            if _is_two_answers(added):
                exchange = Transcript(added)
            if added in ((), (Turn("assistant", ()),)):
                return cls.plain("")
            if added == (Turn.saying("assistant", text := added[0].words),):
                return cls.plain(text)
        text = _both_sides(exchange) or exchange.last_words
        return cls._whole(exchange, text, _side_key(exchange))

    @classmethod
    def _whole(cls, transcript: Transcript, text: str, key: str) -> Self:
        stored = json_text(transcript.to_messages())
        parts = [part for turn in transcript.turns for part in turn.parts]
        words = storable("\n".join([part.text for part in parts]))
        images = tuple(dict.fromkeys(part.sha256 for part in parts if type(part) is Image))
        return cls(storable(text), key or stored, stored, words, images)


def read_transcript(stored: str) -> Transcript:
    return Transcript.from_messages(json_value(stored))


def stored_task(text: str, transcript: str | None) -> Transcript:
    """A prompt's turns, from what is stored of it."""
    return read_transcript(transcript) if transcript else Transcript.plain(text)


def stored_exchange(task: Transcript, text: str, transcript: str | None) -> Transcript:
    """A response's turns, from its prompt's and what is stored of it."""
    if not transcript:
        return Transcript((*task.turns, Turn.saying("assistant", text)))
    own = read_transcript(transcript)
    return Transcript(task.turns + own.turns) if _is_two_answers(own.turns) else own


def task_in(exchange: Transcript) -> Transcript:
    """The prompt of an exchange whose source names none: what the user said before an answer.

    A system message belongs to the release, so it is the prompt only where there is no other.
    """
    asked: list[Turn] = []
    for turn in exchange.turns:
        if turn.role == "user":
            asked.append(turn)
        elif turn.role == "assistant" and asked:
            break
    return Transcript(tuple(asked)) if asked else exchange.opening


def named_task(text: str, exchange: Transcript | None) -> Transcript:
    """The prompt that a source names by its words, with any pictures that they were sent with."""
    if exchange:
        opening = task_in(exchange)
        if opening.attachments() and _asked(opening).strip() == text.strip():
            return opening
    return Transcript.plain(text)


def conversation_key(task: Transcript) -> str:
    """The key of a prompt whose turns are a text each, as in format 0001. Else it is empty."""
    if any(turn.side or list(map(type, turn.parts)) != [Text] for turn in task.turns):
        return ""
    turns = [{"role": t.source_role or t.role, "content": t.words} for t in task.turns]
    return json.dumps(turns, ensure_ascii=False)


def _is_two_answers(turns: tuple[Turn, ...]) -> bool:
    """Two answers side by side are stored without the task that they share."""
    return bool(turns) and turns[0].role == "assistant" and all(turn.side for turn in turns)


def _asked(task: Transcript) -> str:
    """The user's words or, without any, whatever else there is to read."""
    said = "\n\n".join(turn.words for turn in task.turns if turn.role == "user" and turn.words)
    return said or "\n\n".join(part.text for part in task.parts())


def _both_sides(transcript: Transcript) -> str:
    sides = transcript.sides()
    return "A: {}\n\nB: {}".format(*map(_side_text, sides)) if sides else ""


def _side_text(side: Transcript) -> str:
    if not side.model_spoke:
        return _asked(side)
    return side.last_words or side.turns[-1].words


def _side_key(transcript: Transcript) -> str:
    """The key of two texts side by side, as in format 0001. Else it is empty."""
    if [turn.side for turn in transcript.turns] != ["A", "B"]:
        return ""
    first, second = transcript.turns
    if [type(part) for part in (*first.parts, *second.parts)] != [Text, Text]:
        return ""
    both = {"side A": first.words, "side B": second.words}
    return json.dumps(both, ensure_ascii=False).replace("</", "<\\/")
