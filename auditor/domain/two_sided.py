"""Two texts kept as one, so that a pair of responses is an ordinary response."""

import json

_KEYS = ("side A", "side B")


def joined(first: str, second: str) -> str:
    # An escaped slash keeps a closing tag in either text from reading as the end of reasoning.
    both = dict(zip(_KEYS, (first, second), strict=True))
    return json.dumps(both, ensure_ascii=False).replace("</", "<\\/")


def sides(text: str) -> tuple[str, str] | None:
    """The two texts, or None for any other text."""
    if not text.startswith(f'{{"{_KEYS[0]}": "'):
        return None
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        return None
    whole = tuple(fields) == _KEYS and isinstance(fields[_KEYS[1]], str)
    return (fields[_KEYS[0]], fields[_KEYS[1]]) if whole else None
