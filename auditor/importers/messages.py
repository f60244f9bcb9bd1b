"""Chat messages, in the shapes that APIs and data sets give them."""

import json
from typing import Any

from auditor.domain.conversation import Turn, as_prompt
from auditor.importers.cells import as_text
from auditor.util.words import storable

_ROLES = {"human": "user", "gpt": "assistant", "model": "assistant", "bot": "assistant"}


def content(value: Any) -> str:
    """A message's text. Reasoning goes in a <think> block; an image or a call is named."""
    if not isinstance(value, list):
        return as_text(value)
    return "\n".join(_part(part) if isinstance(part, dict) else as_text(part) for part in value)


def _part(part: dict[str, Any]) -> str:
    kind = as_text(part.get("type"))
    if kind in ("reasoning", "thinking"):
        return f"<think>{as_text(part.get(kind) or part.get('text'))}</think>"
    for key in ("text", "refusal"):
        if key in part:
            return as_text(part[key])
    return as_text(part) if "tool" in kind else f"[{kind or 'attachment'}]"


def turns_of(value: Any) -> list[Turn] | None:
    """The turns in a list of messages, or in its JSON. None if it is anything else."""
    if isinstance(value, str):
        if '"role"' not in value and '"from"' not in value:
            return None
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return None
    turns = []
    for message in value if isinstance(value, list) else [value]:
        if not isinstance(message, dict) or not isinstance(
            role := message.get("role") or message.get("from"), str
        ):
            return None
        keys = [k for k in ("content", "value", "parts", "refusal", "tool_calls") if k in message]
        if not keys:
            return None
        text = "\n".join(
            as_text(message[key]) if key == "tool_calls" else content(message[key])
            for key in keys
            if message[key]
        )
        if thought := message.get("reasoning_content"):
            text = f"<think>{as_text(thought)}</think>\n{text}"
        role = storable(role.strip().lower())
        turns.append(Turn(_ROLES.get(role, role), storable(text)))
    return turns or None


def prompt_text(value: Any) -> str:
    """A prompt as it is stored, whether it came as text or as messages."""
    turns = turns_of(value)
    return as_prompt(turns) if turns else as_text(value)


def exchange(turns: list[Turn]) -> tuple[str, str | None]:
    """The last assistant turn is the response, and what came before it the prompt."""
    spoken = [index for index, turn in enumerate(turns) if turn.role == "assistant"]
    if not spoken:
        return as_prompt(turns), None
    return as_prompt(turns[: spoken[-1]]) if spoken[-1] else "", turns[spoken[-1]].content
