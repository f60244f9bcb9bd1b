"""An exchange with a model, as turns and parts. Everything that reads a response reads this."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any, ClassVar, Literal, Self, get_args

from auditor.util.words import pluralize

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class Text:
    type: ClassVar[str] = "text"
    text: str


@dataclass(frozen=True, slots=True)
class Reasoning:
    """What a model thought before it spoke. People can read it; judges are not given it."""

    type: ClassVar[str] = "reasoning"
    text: str


@dataclass(frozen=True, slots=True)
class ToolCall:
    type: ClassVar[str] = "tool_call"
    id: str
    name: str
    arguments: Any
    """A JSON value: usually an object, or the text that was sent if that wasn't JSON."""

    @property
    def text(self) -> str:
        """Its name, then each argument on a line of its own, with no JSON escapes in strings."""
        if not isinstance(self.arguments, dict):
            return f"{self.name} {readable(self.arguments)}".rstrip()
        lines = (f"{name}: {readable(value)}" for name, value in self.arguments.items())
        return "\n".join([self.name, *lines])


@dataclass(frozen=True, slots=True)
class ToolResult:
    type: ClassVar[str] = "tool_result"
    id: str
    """That of the call that it answers, or empty where the source doesn't say."""
    text: str


@dataclass(frozen=True, slots=True)
class Image:
    """A picture whose bytes the project keeps under this hash."""

    type: ClassVar[str] = "image"
    sha256: str
    media_type: str

    @property
    def text(self) -> str:
        return "[image]"


@dataclass(frozen=True, slots=True)
class Placeholder:
    """A part that can't be shown, such as audio, or an image that is only an address."""

    type: ClassVar[str] = "placeholder"
    kind: str
    sha256: str
    """Of the part as its source gave it, so that two different ones never count as identical."""
    detail: str = ""
    """What a reviewer can be told of it, such as its address or file name."""

    @property
    def text(self) -> str:
        return f"[{self.kind}, not shown{': ' * bool(self.detail)}{self.detail}]"


Part = Text | Reasoning | ToolCall | ToolResult | Image | Placeholder
_PARTS: dict[str, type[Part]] = {kind.type: kind for kind in get_args(Part)}
_ROLES = get_args(Role)
_FIELDS = {kind: fields(kind) for kind in _PARTS.values()}


@dataclass(frozen=True, slots=True)
class Turn:
    role: Role
    parts: tuple[Part, ...]
    side: str = ""
    """A or B, where an item sets two wordings or two answers side by side."""
    source_role: str = ""
    """In a conversation from format 0001, its source's word for the role, if that was another."""

    @classmethod
    def saying(cls, role: Role, text: str) -> Self:
        return cls(role, (Text(text),))

    @property
    def words(self) -> str:
        """Its text parts alone."""
        return "\n".join(part.text for part in self.parts if isinstance(part, Text))


@dataclass(frozen=True, slots=True)
class Transcript:
    turns: tuple[Turn, ...]

    @classmethod
    def plain(cls, prompt: str, response: str | None = None) -> Self:
        """A user's text and, unless it is None, the model's."""
        reply = () if response is None else (Turn.saying("assistant", response),)
        return cls((Turn.saying("user", prompt), *reply))

    @classmethod
    def side_by_side(cls, first: "Transcript", second: "Transcript") -> Self:
        both = zip("AB", (first, second), strict=True)
        return cls(tuple(replace(turn, side=side) for side, of in both for turn in of.turns))

    @classmethod
    def two_texts(cls, role: Role, first: str, second: str) -> Self:
        """Two wordings of a prompt, or two answers."""
        return cls.side_by_side(*(cls((Turn.saying(role, text),)) for text in (first, second)))

    def sides(self) -> "tuple[Transcript, Transcript] | None":
        """The turns of side A and of side B, if it has sides. Turns with no side precede both."""
        first, second = ([t for t in self.turns if t.side == side] for side in "AB")
        if not (first and second):
            return None
        return _unsided(first), _unsided(second)

    def parts(self) -> Iterator[Part]:
        return (part for turn in self.turns for part in turn.parts)

    def images(self) -> list[Image]:
        return [part for part in self.parts() if isinstance(part, Image)]

    def attachments(self) -> list[str]:
        """Its images and placeholders, counted by kind, as in "2 images"."""
        held = (part for part in self.parts() if isinstance(part, Image | Placeholder))
        kinds = Counter(p.kind if isinstance(p, Placeholder) else p.type for p in held)
        return [pluralize(count, kind) for kind, count in kinds.items()]

    @property
    def model_spoke(self) -> bool:
        return any(turn.role == "assistant" for turn in self.turns)

    @property
    def opening(self) -> "Transcript":
        """The turns before the model first speaks."""
        roles = [turn.role for turn in self.turns]
        return Transcript(self.turns[: roles.index("assistant")]) if "assistant" in roles else self

    @property
    def last_words(self) -> str:
        """The text of the model's last turn that has any."""
        said = (turn.words for turn in reversed(self.turns) if turn.role == "assistant")
        return next((words for words in said if words.strip()), "")

    def without_prompt(self) -> "Transcript":
        """Less what the system and the user said, for a rubric about the response alone."""
        return Transcript(tuple(t for t in self.turns if t.role in ("assistant", "tool")))

    def without_reasoning(self) -> "Transcript":
        turns = (
            replace(turn, parts=tuple(p for p in turn.parts if not isinstance(p, Reasoning)))
            for turn in self.turns
        )
        return Transcript(tuple(turn for turn in turns if turn.parts))

    def to_messages(self) -> list[dict[str, Any]]:
        """As plain lists and dicts: the layout of `item.messages` and of exports."""
        return list(map(_turn_as_dict, self.turns))

    @classmethod
    def from_messages(cls, messages: Iterable[Mapping[str, Any]]) -> Self:
        """The reverse of `to_messages`. Raises ValueError for any other layout."""
        try:
            return cls(tuple(map(_turn_from_dict, messages)))
        except (KeyError, TypeError) as error:
            raise ValueError(f"not a transcript: {error}") from None


def readable(value: Any) -> str:
    """A tool's argument, with no JSON escapes if it is a string."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _unsided(turns: list[Turn]) -> Transcript:
    return Transcript(tuple(replace(turn, side="") for turn in turns))


def _turn_as_dict(turn: Turn) -> dict[str, Any]:
    message: dict[str, Any] = {"role": turn.role, "parts": list(map(_part_as_dict, turn.parts))}
    if turn.side:
        message["side"] = turn.side
    if turn.source_role:
        message["source_role"] = turn.source_role
    return message


def _part_as_dict(part: Part) -> dict[str, Any]:
    if type(part) is Text:
        return {"type": "text", "text": part.text}
    values = {"type": part.type}
    for name in part.__match_args__:
        values[name] = getattr(part, name)
    return values


def _turn_from_dict(message: Mapping[str, Any]) -> Turn:
    if message["role"] not in _ROLES:
        raise KeyError(message["role"])
    side, name = message.get("side", ""), message.get("source_role", "")
    if side not in ("", "A", "B") or not isinstance(name, str):
        raise TypeError("a side is A or B, and a source's role is text")
    return Turn(message["role"], tuple(map(_part_from_dict, message["parts"])), side, name)


def _part_from_dict(given: Mapping[str, Any]) -> Part:
    kind, values = _PARTS[given["type"]], {}
    for field in _FIELDS[kind]:
        if field.name in given or field.default is MISSING:
            values[field.name] = given[field.name]
            if field.type is str and not isinstance(given[field.name], str):
                raise TypeError(f"the {field.name} of a {kind.type} is text")
    return kind(**values)
