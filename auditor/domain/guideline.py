"""What a reviewer would notice between two versions of a rubric's guideline."""

from collections.abc import Iterator
from typing import NamedTuple

from auditor.domain.rubrics import HardCase, Rubric
from auditor.util.words import title


class Difference(NamedTuple):
    what: str
    before: str
    """Empty if it is new."""
    after: str
    """Empty if it was taken out."""


def differences(before: Rubric, after: Rubric) -> list[Difference]:
    """Examples are told by their labels alone, since their texts may be covered."""
    changes = [*_between(_wording(before), _wording(after)), *hard_case_differences(before, after)]
    for example in after.examples:
        if example not in before.examples:
            changes.append(Difference("An example", "", title(example.label)))
    for example in before.examples:
        if example not in after.examples:
            changes.append(Difference("An example", title(example.label), ""))
    return changes


def hard_case_differences(before: Rubric, after: Rubric) -> Iterator[Difference]:
    old, new = ({case.case: case for case in it.hard_cases} for it in (before, after))
    for name in {**new, **old}:
        if old.get(name) != new.get(name):
            was, now = _ruling(old.get(name)), _ruling(new.get(name))
            yield Difference(f"Hard case: {name}", was, now + " (another example)" * (was == now))


def _ruling(case: HardCase | None) -> str:
    return f"{title(case.label)}. {case.reason}".strip() if case else ""


def _wording(rubric: Rubric) -> dict[str, str]:
    wording = {"The question": rubric.question}
    for label in rubric.labels:
        wording[f"Label: {label.title}"] = label.definition or label.title
        wording[f"The key for {label.title}"] = label.key.upper()
    return wording


def _between(old: dict[str, str], new: dict[str, str]) -> Iterator[Difference]:
    for what in {**new, **old}:
        if old.get(what) != new.get(what):
            yield Difference(what, old.get(what, ""), new.get(what, ""))
