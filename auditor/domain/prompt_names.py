"""Names for prompts and pairs that hold across a whole project, as files need them."""

from collections import Counter
from collections.abc import Mapping


def short(id_: int) -> str:
    """A name for something that its source left unnamed. No spreadsheet takes it for a number."""
    return f"p{id_:016x}"[:12]


def distinct(names: Mapping[int, str]) -> dict[int, str]:
    """The names by id, with a suffix on those that unrelated sources both used."""
    uses = Counter(names.values())
    return {id_: name if uses[name] == 1 else qualified(name, id_) for id_, name in names.items()}


def qualified(name: str, id_: int) -> str:
    return f"{name}~{short(id_)}"
