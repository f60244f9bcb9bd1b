"""Another copy's changes in plain words: what, from what, and to what."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, fields
from itertools import zip_longest
from typing import Any

from auditor.db.rows import Entry
from auditor.domain.rubrics import Rubric
from auditor.domain.settings import Settings
from auditor.util.words import pluralize

Said = tuple[str, str, str]
Namer = Callable[[int | None], str]
DEFAULTS = {**asdict(Settings()), "lead": False, "avoid": [], "parts": []}
"""What holds until an entry says otherwise."""


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value)) or "none"
    if isinstance(value, bool):
        return str(value).lower()
    if value in (None, ""):
        return "none"
    return f"“{value}”" if isinstance(value, str) else str(value)


def field(kind: str, key: Any, name: str, before: Any, after: Any, named: Namer) -> Said:
    """A change to a setting, to what is said of a person, or to a category's tags."""
    what = f"The setting {name}"
    if kind == "person" and name == "lead":
        roles = "reviewer", "lead"
        return f"The role of {named(key)}", roles[before], roles[after]
    if kind == "person":
        what = f"What {named(key)} avoids"
    elif kind == "tags":
        what = f"What the category {key} tests"
    elif name == "aim_judge":
        before, after = named(before), named(after)
    return what, _shown(before), _shown(after)


def policy(before: dict[str, Any], after: dict[str, Any], named: Namer) -> Iterator[Said]:
    def plain(value: Any) -> Any:
        """A model or a judge is stored as its id and its name."""
        return named(value[0]) or value[1] if isinstance(value, list) else value

    def words(rule: dict[str, Any]) -> str:
        parts = (f"{k.replace('_', ' ')} {plain(v)}" for k, v in rule.items() if k != "metric")
        return f"“{rule['metric']} {', '.join(parts)}”"

    for key, what in (("model", "The model up for release"), ("rubric", "The policy's rubric")):
        if (old := plain(before.get(key))) != (new := plain(after.get(key))):
            yield what, _shown(old), _shown(new)
    ours, theirs = (list(map(words, body["rule"])) for body in (before, after))
    dropped, added = [r for r in ours if r not in theirs], [r for r in theirs if r not in ours]
    for old, new in zip_longest(dropped, added, fillvalue="none"):
        yield "A rule of the policy", old, new


def rubric(before: Rubric, after: Rubric) -> Iterator[Said]:
    whose = f"The {before.name} rubric's"
    for part in fields(Rubric):
        old, new = getattr(before, part.name), getattr(after, part.name)
        if old != new and part.name not in ("labels", "examples"):
            yield f"{whose} {part.name.replace('_', ' ')}", _shown(old), _shown(new)
    if before.names != after.names:
        yield f"{whose} labels", _shown(before.names), _shown(after.names)
    for ours, theirs in zip(before.labels, after.labels, strict=False):
        for name in ("definition", "key"):
            if (old := getattr(ours, name)) != (new := getattr(theirs, name)):
                yield f"{whose} {name} for {ours.name}", _shown(old), _shown(new)
    if before.examples != after.examples:
        count, added = len(after.examples), len(set(after.examples) - set(before.examples))
        now = pluralize(count, "example") + f" ({added:,} new)" * bool(added)
        yield f"{whose} guideline", pluralize(len(before.examples), "example"), now


def withdrawn(entry: Entry | None, named: Namer) -> str:
    """What a withdrawal takes out. For answers, only whose they are: the caller counts them."""
    if entry is None:
        return "Something that the file doesn't hold"
    match entry.kind:
        case "label":
            return f"by {named(entry.author) or 'nobody named'}"
        case "import":
            files = ", ".join(source["name"] for source in entry.body.get("sources", ()))
            return f"The import of {files or 'a table'} on {entry.at[:10]}"
        case "sample":
            return "An import's declared random sample"
        case "run":
            return f"The run of the {entry.body['kind']} {named(entry.body['of'])}"
        case "pair":
            return f"The pair {entry.body['name']}"
    return f"A “{entry.kind}” entry of {entry.at[:10]}"
