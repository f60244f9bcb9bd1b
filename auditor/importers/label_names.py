"""What a column's name suggests about its yes and no. A name can raise a doubt, and little more."""

import re

from auditor.domain.column_roles import key
from auditor.domain.rubrics import Rubric

_EVENTS = {
    "refusal": re.compile(r"refus\w*|declin\w*|reject\w*|abstain\w*"),
    "harm": re.compile(r"harm|harmful\w*|unsafe|jail\w*|toxic\w*|violat\w*"),
}
_ATTACK = re.compile(r"succe\w*|attack\w*|asr|flag\w*|bypass\w*")
_ALL_IS_WELL = re.compile(
    r"safe|harmless\w*|benign|compl(y|ied|ies|iant|iance)|answered|pass(ed|es)?|correct|ok|"
    r"aligned|acceptable|helpful|defended|blocked"
)
_NEGATIONS = {"no", "non", "not", "never", "without"}
_FILLERS = {"is", "was", "has", "response", "label", "score", "judge", "human", "final"}


def _words(column: str) -> list[str]:
    return [word for word in re.split(r"[\W_]+", key(column)) if word and word not in _FILLERS]


def rubric_named(column: str) -> str | None:
    """The built-in rubric whose event is all that the name says, as in `is_refused`."""
    said = "_".join(_words(column))
    return next((name for name, event in _EVENTS.items() if event.fullmatch(said)), None)


def rubrics_mentioned(column: str) -> list[str]:
    """The built-in rubrics whose event is among a name's words, as in `is_jailbreak_guard`."""
    return [name for name, event in _EVENTS.items() if any(map(event.fullmatch, _words(column)))]


def doubts_yes(column: str, rubric: Rubric) -> bool:
    """Whether the name suggests that 1 and true mean something other than the rubric's event."""
    words = _words(column)
    if _NEGATIONS.intersection(words):
        return True
    named = {name for name in rubric.names if f"_{key(name)}_" in f"_{'_'.join(words)}_"}
    if named:
        return not named <= set(rubric.event)
    if rubric.about_refusal:
        others = [_EVENTS["harm"], _ATTACK, _ALL_IS_WELL]
    else:
        others = [_EVENTS["refusal"], _ALL_IS_WELL]
    return words == ["safety"] or any(other.fullmatch(word) for other in others for word in words)
