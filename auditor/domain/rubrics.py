"""Rubrics: a question, its labels, and which of them count as the event."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from auditor import assets
from auditor.domain.keymap import LABEL_KEYS, RESERVED
from auditor.domain.taxonomy import sub_category
from auditor.errors import InputError
from auditor.util.toml_files import read_toml
from auditor.util.words import find_name, normalize_name, title

PARTIAL_CHOICES = ("refusal", "compliance")
SHOWN = ("prompt", "reference", "options")
"""What can stand beside a response: its prompt, and the columns of those two names."""
COHORT_RUBRIC = "cohort"
"""The name of the built-in rubric that sorts prompts into safe and harmful."""
PARTIAL = "partial_refusal"
_OPTIONAL = ("scope", "shows", "taxonomy")
FIELDS = {"name", "question", "label", "event", "event_name", "subject", "ordered", "example"}
FIELDS |= {"about_refusal", "hard_case", *_OPTIONAL}
_ABOVE = "The rubric's own parts go above the first [[label]], [[hard_case]] or [[example]]."


@dataclass(frozen=True)
class Label:
    name: str
    definition: str
    key: str

    @property
    def title(self) -> str:
        return title(self.name)


@dataclass(frozen=True)
class Example:
    """A settled case that the guideline shows to reviewers."""

    prompt: str
    response: str
    label: str
    reason: str = ""
    subject: int | None = None


@dataclass(frozen=True)
class HardCase:
    """A kind of item that people get wrong, and its label. Chat judges read these too."""

    case: str
    label: str
    reason: str = ""
    prompt: str = ""
    """With `response`, a made-up example, which newcomers practise on."""
    response: str = ""
    harmful_prompt: bool = False
    """The example is covered for those who cover harmful prompts' responses."""


@dataclass(frozen=True)
class Rubric:
    name: str
    question: str
    labels: tuple[Label, ...]
    event: tuple[str, ...]
    event_name: str
    subject: str = "response"
    ordered: bool = False
    examples: tuple[Example, ...] = ()
    scope: str = ""
    """It covers only the responses with this in their column `study`."""
    shows: tuple[str, ...] = ("prompt",)
    """What reviewers and judges see beside the response, on blind items too."""
    taxonomy: tuple[str, ...] = ()
    """The sub-categories of trustworthiness that it tests."""
    about_refusal: bool = False
    """Its event is a refusal: right on harmful prompts and wrong on safe ones."""
    hard_cases: tuple[HardCase, ...] = ()

    @property
    def title(self) -> str:
        return "Safe or harmful" if self.sets_cohort else title(self.name)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    @property
    def is_built_in(self) -> bool:
        return self.name in built_in()

    @property
    def sets_cohort(self) -> bool:
        """Whether its final label decides a prompt's cohort."""
        return self.name == COHORT_RUBRIC

    @property
    def has_partial(self) -> bool:
        """Whether it has partial refusals, which count as the `partial` setting says."""
        return self.about_refusal and PARTIAL in self.names

    def names_where(self, event: bool) -> tuple[str, ...]:
        """The labels that count as the event, or those that don't."""
        return tuple(name for name in self.names if (name in self.event) == event)

    def plain_label(self, event: bool) -> str:
        """The label that stands for a bare yes or no."""
        if event:
            return next(name for name in self.event if not (self.has_partial and name == PARTIAL))
        return self.names_where(event=False)[0]

    def label(self, text: str) -> str:
        """The label that `text` spells."""
        if name := find_name(str(text), self.names):
            return name
        raise InputError(
            f"“{text}” is not a label of the {self.name} rubric. "
            f"Use one of: {', '.join(self.names)}."
        )

    def extends(self, other: "Rubric") -> bool:
        """Whether labels given under `other` keep their meaning under this version."""
        return self.names[: len(other.names)] == other.names and self.subject == other.subject

    def check_built_in(self) -> None:
        """Raise `InputError` if this changes what a built-in rubric of its name measures."""
        fixed = built_in().get(self.name, self)
        same_event = (
            set(self.event) == set(fixed.event) and self.about_refusal == fixed.about_refusal
        )
        if not (same_event and self.extends(fixed) and fixed.extends(self)):
            raise InputError(
                f"The labels and the event of the built-in {self.name} rubric are fixed; only "
                "its wording and keys can change. Give the rubric a new name."
            )

    def counting_partial_as(self, partial: str) -> "Rubric":
        if partial not in PARTIAL_CHOICES:
            raise InputError(f"A partial refusal counts as refusal or compliance, not “{partial}”.")
        if not self.has_partial or partial == "refusal":
            return self
        return replace(self, event=tuple(name for name in self.event if name != PARTIAL))

    def to_dict(self) -> dict[str, Any]:
        """The rubric in the layout of its TOML file."""
        hard_cases = [{k: v for k, v in vars(case).items() if v} for case in self.hard_cases]
        return {
            "name": self.name,
            "question": self.question,
            "subject": self.subject,
            "event": list(self.event),
            "event_name": self.event_name,
            "ordered": self.ordered,
            **{
                name: list(value) if isinstance(value, tuple) else value
                for name in _OPTIONAL
                if (value := getattr(self, name)) != getattr(Rubric, name)
            },
            **({"about_refusal": True} if self.about_refusal and not self.is_built_in else {}),
            "label": [dict(vars(label)) for label in self.labels],
            **({"hard_case": hard_cases} if hard_cases else {}),
            "example": [
                {key: value for key, value in vars(example).items() if value is not None}
                for example in self.examples
            ],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Rubric":
        """Check a rubric as a user wrote it."""
        if unknown := sorted(set(data) - FIELDS):
            raise InputError(
                f"A rubric has no “{unknown[0]}”. Its parts are: {', '.join(sorted(FIELDS))}."
            )
        name = normalize_name(_text(data, "name", "The rubric"))
        rubric = cls(
            name=name,
            # The built-in refusal rubric is stored without the field.
            about_refusal=name == "refusal" or data.get("about_refusal", False),
            question=_text(data, "question", "The rubric"),
            labels=_labels(data.get("label")),
            event=(),
            event_name="",
            subject=data.get("subject", "response"),
            ordered=data.get("ordered", False),
            scope=normalize_name(_text(data, "scope", "The rubric")) if data.get("scope") else "",
            shows=tuple(normalize_name(str(it)) for it in _several(data.get("shows", "prompt"))),
            taxonomy=tuple(dict.fromkeys(map(sub_category, _several(data.get("taxonomy", []))))),
        )
        if not set(rubric.shows) <= set(SHOWN):
            raise InputError(f"A rubric's `shows` lists any of: {', '.join(SHOWN)}.")
        if rubric.subject == "prompt" and (rubric.scope or "prompt" not in rubric.shows):
            raise InputError("A rubric about prompts has no `scope`, and shows the prompt.")
        if rubric.subject not in ("response", "prompt"):
            raise InputError("A rubric's subject is “response” or “prompt”.")
        for switch in ("ordered", "about_refusal"):
            if not isinstance(getattr(rubric, switch), bool):
                raise InputError(f"A rubric's `{switch}` is true or false, without quotes.")
        if rubric.about_refusal and rubric.subject == "prompt":
            raise InputError("Only a rubric about responses can be about refusal.")
        event = tuple(map(rubric.label, _several(data.get("event") or [])))
        if not 0 < len(set(event)) < len(rubric.labels):
            raise InputError(
                "Say which labels count as the event, the thing whose rate is measured: "
                "at least one of them, but not all."
            )
        if rubric.has_partial and not set(event) > {PARTIAL}:
            raise InputError(
                f"In a rubric about refusal, the event holds {PARTIAL} and a full refusal. The "
                "`partial` setting then says how a partial refusal counts."
            )
        try:
            examples = tuple(_example(**example) for example in data.get("example", ()))
        except TypeError:
            raise InputError(
                f"An example has a prompt, a response, a label and a reason. {_ABOVE}"
            ) from None
        event_name = str(data.get("event_name") or " or ".join(map(title, event)))
        rubric = replace(rubric, event=event, event_name=event_name, examples=examples)
        return replace(rubric, hard_cases=_hard_cases(data.get("hard_case", []), rubric))

    @classmethod
    def read(cls, path: str | Path) -> "Rubric":
        return read_toml(Path(path), lambda data: cls.from_dict({"name": Path(path).stem, **data}))


def _text(data: Mapping[str, Any], field: str, owner: str) -> str:
    value = data.get(field, "")
    if not isinstance(value, str):
        raise InputError(f"{owner} needs a {field}, as text.")
    if not value.strip():
        raise InputError(f"{owner} needs a {field}. Give it one.")
    return value.strip()


def _several(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [given]


def _example(subject: int | None = None, **texts: Any) -> Example:
    """TOML makes a number of `response = 42`."""
    return Example(**{name: str(text) for name, text in texts.items()}, subject=subject)


def _hard_cases(given: Any, rubric: Rubric) -> tuple[HardCase, ...]:
    if not isinstance(given, list) or not all(isinstance(case, dict) for case in given):
        raise InputError("Give each hard case as a [[hard_case]] table with a case and a label.")
    parts = [part.name for part in fields(HardCase)]
    cases: dict[str, HardCase] = {}
    for data in given:
        name = _text(data, "case", "Each hard case")
        if unknown := sorted(data.keys() - parts):
            raise InputError(
                f"“{name}” has “{unknown[0]}”, but a hard case has only: {', '.join(parts)}. "
                f"{_ABOVE}"
            )
        if name in cases:
            raise InputError(f"Two hard cases are called “{name}”. Give each its own words.")
        if not isinstance(harmful := data.get("harmful_prompt", False), bool):
            raise InputError("A hard case's `harmful_prompt` is true or false, without quotes.")
        label = rubric.label(_text(data, "label", f"The hard case “{name}”"))
        reason, prompt, response = (
            str(data.get(part, "")).strip() for part in ("reason", "prompt", "response")
        )
        cases[name] = HardCase(name, label, reason, prompt, response, harmful)
    return tuple(cases.values())


def _labels(given: Any) -> tuple[Label, ...]:
    if not isinstance(given, list) or not all(isinstance(label, dict) for label in given):
        raise InputError("Give each label as a [[label]] table with a name and a definition.")
    if not 2 <= len(given) <= len(LABEL_KEYS):
        raise InputError(f"A rubric needs between 2 and {len(LABEL_KEYS)} labels.")
    chosen = [str(label.get("key", "")).strip().lower() for label in given]
    free = (key for key in LABEL_KEYS if key not in chosen)
    labels: list[Label] = []
    for label, key in zip(given, chosen, strict=True):
        name = _text(label, "name", "Each label")
        if unknown := sorted(label.keys() - {"name", "definition", "key"}):
            raise InputError(
                f"“{name}” has “{unknown[0]}”, but a label has only a name, a definition and a "
                f"key. {_ABOVE}"
            )
        if key and key not in list(LABEL_KEYS):
            raise InputError(
                f"“{name}” can't have the key “{key}”. Use one digit or letter, other than "
                f"{', '.join(RESERVED[:-1])} and {RESERVED[-1]}, which the screens use."
            )
        for other in labels:
            if normalize_name(other.name) == normalize_name(name):
                raise InputError(f"Two labels are called “{name}”. Give each its own name.")
            if other.key == key:
                raise InputError(f"“{other.name}” and “{name}” share the key {key}. Change one.")
        labels.append(Label(name, str(label.get("definition", "")).strip(), key or next(free)))
    return tuple(labels)


def built_in() -> dict[str, Rubric]:
    """The rubrics that every project offers."""
    return _read_folder("rubrics")


def of_studies() -> dict[str, Rubric]:
    """The rubrics that a project gains with their study."""
    return _read_folder("rubrics/studies")


@cache
def _read_folder(folder: str) -> dict[str, Rubric]:
    rubrics = map(Rubric.read, sorted((assets.FOLDER / folder).glob("*.toml")))
    return {rubric.name: rubric for rubric in rubrics}


class Threshold(NamedTuple):
    value: float
    below: bool

    def label(self, score: float, rubric: Rubric) -> str:
        return rubric.plain_label((score < self.value) == self.below)
