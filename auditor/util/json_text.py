"""Compact JSON, written and read quickly."""

import json
from typing import Any

import msgspec
import orjson


def json_bytes(value: Any) -> bytes:
    try:
        return orjson.dumps(value)
    except TypeError:  # A tool's arguments may hold a number of any size, nested to any depth.
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
        return text.encode("utf-8", "replace")


def json_text(value: Any) -> str:
    return json_bytes(value).decode()


def json_value(text: str) -> Any:
    """Unlike orjson, msgspec keeps a whole number of any size exact."""
    try:
        return msgspec.json.decode(text)
    except ValueError:  # Such as NaN, which `json_bytes` can write.
        return json.loads(text)
