"""A policy: the limits that a model has to keep, and its TOML file."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from difflib import get_close_matches
from math import inf
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from auditor.db.body import Whole
from auditor.errors import InputError
from auditor.stats.metric_definitions import COEFFICIENTS, GATE_METRICS, JUDGE_ERRORS, METRICS
from auditor.util.atomic_files import replacing
from auditor.util.paths import Location
from auditor.util.toml_files import read_toml
from auditor.util.words import normalize_name

MAX_RULES = 1000


def pick(kind: str, name: str, known: Iterable[str]) -> str:
    """The known name that `name` spells. A misspelling is an error, never a rule left out."""
    names = list(known)
    matches = [it for it in names if it == name] or [
        it for it in names if normalize_name(it) == normalize_name(name)
    ]
    if len(matches) == 1:
        return matches[0]
    close = matches or get_close_matches(name, names, 1)
    hint = f" Did you mean “{close[0]}”?" if close else ""
    listed = ", ".join(names[:30]) + (", …" if len(names) > 30 else "")
    options = f"Use one of: {listed}." if names else "This project has none."
    raise InputError(f"There is no {kind} called “{name}”.{hint} {options}")


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)


@dataclass(frozen=True)
class Rule:
    metric: str
    at_least: float | None = None
    at_most: float | None = None
    category: str | None = None
    language: str | None = None
    baseline: str | None = None
    """The limits then apply to the model's figure less this model's."""
    judge: str | None = None
    rubric: str | None = None
    """By default, the one that the gate is run under."""
    missing: str | None = None
    """`ignore` judges the rule on the responses and verdicts that exist."""

    def __post_init__(self) -> None:
        for name, value in self.to_dict().items():
            if not name.startswith("at_") and not (isinstance(value, str) and value.strip()):
                raise InputError(f"`{name}` is a name, in quotes.")
        object.__setattr__(self, "metric", pick("metric", self.metric, GATE_METRICS))
        if self.at_least is None and self.at_most is None:
            raise InputError("It needs a limit: at_least, at_most or both.")
        floor = -1 if self.baseline or self.coefficient else 0
        for name in ("at_least", "at_most"):
            value = getattr(self, name)
            if value is None:
                continue
            if not _is_number(value) or not floor <= value <= 1:
                raise InputError(
                    f"`{name}` is a number from {floor} to 1 with no quotes, not “{value}”. "
                    "Write 85% as 0.85."
                )
            # Through its text, so that a 32-bit 0.85 stays 0.85.
            exact = float(str(value)) if isinstance(value, np.floating) else float(value)
            object.__setattr__(self, name, value if type(value) is int else exact)
        if self.missing is not None:
            if normalize_name(self.missing) != "ignore":
                raise InputError(
                    f'`missing` can only be "ignore", not “{self.missing}”. Leave it out to have '
                    "what is missing count against a pass."
                )
            object.__setattr__(self, "missing", "ignore")
        if self.limits[0] > self.limits[1]:
            raise InputError("`at_least` is above `at_most`, so nothing could pass. Swap them.")
        if self.judge and self.metric not in JUDGE_ERRORS:
            raise InputError(f"A `judge` goes with {', '.join(JUDGE_ERRORS)} only. Take it out.")
        if self.baseline and self.metric in COEFFICIENTS:
            raise InputError("Agreement is the reviewers', so it has no `baseline`. Take it out.")

    @property
    def coefficient(self) -> bool:
        return METRICS[self.metric].coefficient

    @property
    def limits(self) -> tuple[float, float]:
        least, most = self.at_least, self.at_most
        return -inf if least is None else least, inf if most is None else most

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Rule":
        names = [field.name for field in fields(cls)]
        given = {pick("key", str(key), names): value for key, value in data.items()}
        if len(given) < len(data):
            raise InputError("It has one key twice, spelt in two ways. Take one out.")
        if given.get("metric") is None:
            raise InputError('It needs a metric, as in metric = "balanced_accuracy".')
        return cls(**given)


@dataclass(frozen=True)
class Policy:
    rules: tuple[Rule, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"rule": [rule.to_dict() for rule in self.rules]}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Policy":
        """Check a policy as a user wrote it."""
        given = data.get("rule")
        if other := [key for key in data if key != "rule"]:
            raise InputError(f"A policy has no “{other[0]}”. Start each rule with a line [[rule]].")
        if not given or not isinstance(given, list) or not all(isinstance(r, dict) for r in given):
            raise InputError("A policy needs at least one rule. Start each with a line [[rule]].")
        if len(given) > MAX_RULES:
            raise InputError(f"A policy can have {MAX_RULES:,} rules at most.")
        rules = []
        for number, rule in enumerate(given, 1):
            try:
                rules.append(Rule.from_dict(rule))
            except InputError as error:
                raise InputError(f"Rule {number}: {error}") from None
        return cls(tuple(rules))

    @classmethod
    def of(cls, given: "PolicyLike") -> "Policy":
        if isinstance(given, Policy):
            return given
        return cls.from_dict(given) if isinstance(given, Mapping) else cls.read(os.fspath(given))

    @classmethod
    def read(cls, path: str | Path) -> "Policy":
        return read_toml(Path(path).expanduser(), cls.from_dict)

    def write(self, path: str | Path) -> None:
        """Save as TOML, whose strings and numbers are written as JSON's are."""
        tables = (
            "[[rule]]\n"
            + "".join(f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in rule.items())
            for rule in self.to_dict()["rule"]
        )
        with replacing(path) as aside:
            aside.write_text("\n".join(tables).replace("\x7f", "\\u007f"), "utf-8")


PolicyLike = Policy | Mapping[str, Any] | Location
"""A policy, a mapping in its file's layout, or the path of that file."""


Namer = Callable[[int | None], str]
"""Gives an actor's current name, or "" for an unknown id."""


class NamedActor(NamedTuple):
    """A model or a judge. The id follows a renaming; the name serves until it has joined."""

    id: Whole | None
    name: str


class StoredRule(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The fields of a policy's `Rule`."""

    metric: str
    at_least: int | float | None = None
    at_most: int | float | None = None
    category: str | None = None
    language: str | None = None
    baseline: NamedActor | None = None
    judge: NamedActor | None = None
    rubric: str | None = None
    missing: str | None = None

    def to_dict(self, name_of: Namer) -> dict[str, Any]:
        """The rule in the layout of a policy's file, with each actor's current name."""
        given = ((k, v) for k, v in msgspec.structs.asdict(self).items() if v is not None)
        return {k: name_of(v.id) or v.name if isinstance(v, NamedActor) else v for k, v in given}
