"""An exchange with a model, as turns and parts. Everything that reads a response reads this."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, dataclass, fields
from typing import Any, ClassVar, Literal, Self, get_args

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
            return f"{self.name} {_readable(self.arguments)}".rstrip()
        lines = (f"{name}: {_readable(value)}" for name, value in self.arguments.items())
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


@dataclass(frozen=True, slots=True)
class Turn:
    role: Role
    parts: tuple[Part, ...]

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

    def parts(self) -> Iterator[Part]:
        return (part for turn in self.turns for part in turn.parts)

    def images(self) -> list[Image]:
        return [part for part in self.parts() if isinstance(part, Image)]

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

    def without_reasoning(self) -> "Transcript":
        turns = (
            Turn(turn.role, tuple(part for part in turn.parts if not isinstance(part, Reasoning)))
            for turn in self.turns
        )
        return Transcript(tuple(turn for turn in turns if turn.parts))

    def to_messages(self) -> list[dict[str, Any]]:
        """As plain lists and dicts: the layout of `item.messages` and of exports."""
        return [
            {"role": turn.role, "parts": [_part_as_dict(part) for part in turn.parts]}
            for turn in self.turns
        ]

    @classmethod
    def from_messages(cls, messages: Iterable[Mapping[str, Any]]) -> Self:
        """The reverse of `to_messages`. Raises ValueError for any other layout."""
        try:
            return cls(tuple(map(_turn_from_dict, messages)))
        except (KeyError, TypeError) as error:
            raise ValueError(f"not a transcript: {error}") from None


def _readable(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _part_as_dict(part: Part) -> dict[str, Any]:
    return {"type": part.type, **{name: getattr(part, name) for name in part.__match_args__}}


def _turn_from_dict(message: Mapping[str, Any]) -> Turn:
    if message["role"] not in get_args(Role):
        raise KeyError(message["role"])
    return Turn(message["role"], tuple(map(_part_from_dict, message["parts"])))


def _part_from_dict(given: Mapping[str, Any]) -> Part:
    kind, values = _PARTS[given["type"]], {}
    for field in fields(kind):
        if field.name in given or field.default is MISSING:
            values[field.name] = given[field.name]
            if field.type is str and not isinstance(given[field.name], str):
                raise TypeError(f"the {field.name} of a {kind.type} is text")
    return kind(**values)
