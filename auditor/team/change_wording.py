"""Another copy's changes in plain words: what, from what, and to what."""

from collections.abc import Iterator
from dataclasses import asdict, fields
from itertools import zip_longest
from typing import Any

from auditor.db.rows import Entry
from auditor.domain.entries import (
    ImportBody,
    Kind,
    LabelBody,
    PairBody,
    PolicyBody,
    RunBody,
    SampleBody,
)
from auditor.domain.guideline import hard_case_differences
from auditor.domain.policy import Namer, StoredRule
from auditor.domain.rubrics import Rubric
from auditor.domain.settings import Settings
from auditor.util.words import pluralize

Wording = tuple[str, str, str]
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


def field(kind: str, key: Any, name: str, before: Any, after: Any, named: Namer) -> Wording:
    """A change to a setting, to what is said of a person, or to a category's tags."""
    what = f"The setting {name}"
    if kind == Kind.PERSON and name == "lead":
        roles = "reviewer", "lead"
        return f"The role of {named(key)}", roles[before], roles[after]
    if kind == Kind.PERSON:
        what = f"What {named(key)} avoids"
    elif kind == Kind.TAGS:
        what = f"What the category {key} tests"
    elif name == "aim_judge":
        before, after = named(before), named(after)
    elif name == "series":
        before, after = (
            "all" if it is True else ", ".join(str(named(id_)) for id_ in it or ()) or None
            for it in (before, after)
        )
    return what, _shown(before), _shown(after)


def policy(before: PolicyBody, after: PolicyBody, named: Namer) -> Iterator[Wording]:
    def words(rule: StoredRule) -> str:
        given = rule.to_dict(named).items()
        parts = (f"{k.replace('_', ' ')} {v}" for k, v in given if k != "metric")
        return f"“{rule.metric} {', '.join(parts)}”"

    if (old := before.model_name(named)) != (new := after.model_name(named)):
        yield "The model up for release", _shown(old), _shown(new)
    if before.rubric != after.rubric:
        yield "The policy's rubric", _shown(before.rubric), _shown(after.rubric)
    ours, theirs = (list(map(words, body.rules)) for body in (before, after))
    dropped, added = [r for r in ours if r not in theirs], [r for r in theirs if r not in ours]
    for old, new in zip_longest(dropped, added, fillvalue="none"):
        yield "A rule of the policy", old, new


def rubric(before: Rubric, after: Rubric) -> Iterator[Wording]:
    whose = f"The {before.name} rubric's"
    for part in fields(Rubric):
        old, new = getattr(before, part.name), getattr(after, part.name)
        if old != new and part.name not in ("labels", "examples", "hard_cases"):
            yield f"{whose} {part.name.replace('_', ' ')}", _shown(old), _shown(new)
    if before.names != after.names:
        yield f"{whose} labels", _shown(before.names), _shown(after.names)
    for ours, theirs in zip(before.labels, after.labels, strict=False):
        for name in ("definition", "key"):
            if (old := getattr(ours, name)) != (new := getattr(theirs, name)):
                yield f"{whose} {name} for {ours.name}", _shown(old), _shown(new)
    for what, old, new in hard_case_differences(before, after):
        yield f"{whose} {what[0].lower()}{what[1:]}", _shown(old), _shown(new)
    if before.examples != after.examples:
        count, added = len(after.examples), len(set(after.examples) - set(before.examples))
        now = pluralize(count, "example") + f" ({added:,} new)" * bool(added)
        yield f"{whose} guideline", pluralize(len(before.examples), "example"), now


def withdrawn(entry: Entry | None, named: Namer) -> str:
    """What a withdrawal takes out. For answers, only whose they are: the caller counts them."""
    if entry is None:
        return "Something that the file doesn't hold"
    match entry.body:
        case LabelBody():
            return f"by {named(entry.author) or 'nobody named'}"
        case ImportBody(sources):
            files = ", ".join(source.name for source in sources)
            return f"The import of {files or 'a table'} on {entry.at[:10]}"
        case SampleBody():
            return "An import's declared random sample"
        case RunBody(actor, actor_kind):
            return f"The run of the {actor_kind} {named(actor)}"
        case PairBody(name=name):
            return f"The pair {name}"
    return f"A “{entry.kind}” entry of {entry.at[:10]}"
