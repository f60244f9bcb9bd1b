"""Asking for a JSON object, and reading one that nothing quoted in it can stand in for."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from auditor.providers.calls import Reply

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


def object_of(properties: Mapping[str, Any]) -> dict[str, Any]:
    """A schema that strict servers take: every property required, and no others."""
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": dict(properties), **closed}


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = {name.casefold(): value for name, value in pairs}
    if len(fields) < len(pairs):
        raise ValueError("a key is repeated")
    return fields


def whole_object(text: str) -> dict[str, Any] | None:
    """The object that is all of `text`, but for a code fence. One amid prose may be a quotation."""
    fenced = _FENCED.fullmatch(text.strip())
    with suppress(ValueError, RecursionError):
        value = json.loads(
            fenced[1] if fenced else text, object_pairs_hook=_once_each, strict=False
        )
        return value if isinstance(value, dict) else None
    return None


def object_in(reply: Reply) -> dict[str, Any] | None:
    """The whole content comes first, since a string in it may quote a tag that ends reasoning."""
    return whole_object(reply.content) or whole_object(reply.answer)
