"""Which rubrics are asked in one reading."""

from collections.abc import Sequence

from auditor.domain.rubrics import Rubric
from auditor.errors import InputError
from auditor.history.log import History


def named(history: History, rubrics: str | Sequence[str]) -> list[Rubric]:
    """The rubrics in a list, or in a text with commas, each once."""
    given = rubrics.split(",") if isinstance(rubrics, str) else rubrics
    if not (isinstance(given, Sequence) and given and all(isinstance(it, str) for it in given)):
        raise InputError("Name one or more rubrics, as in refusal,harm.")
    return list({it.name: it for it in map(history.rubric, given)}.values())


def checked(history: History, rubrics: str | Sequence[str]) -> tuple[str, ...]:
    """The rubrics' own names, if one reading can serve them all."""
    first, *others = named(history, rubrics)
    for other in others:
        if "prompt" in (first.subject, other.subject):
            why = "only rubrics about responses can"
        elif first.scope != other.scope:
            why = "they are about different responses"
        elif set(first.shows) != set(other.shows):
            why = "one of them shows what the other hides"
        else:
            continue
        raise InputError(f"{first.title} and {other.title} can't be asked together: {why}.")
    return first.name, *(other.name for other in others)


def asked(history: History, rubric: str | Sequence[str] | None) -> tuple[str, ...]:
    """The rubrics that a review or a packet asks. By default, `together` or else the first."""
    if rubric is None and history.settings.together:
        return checked(history, history.settings.together)
    return (history.rubric().name,) if rubric is None else checked(history, rubric)


def asked_with(history: History, rubric: str) -> tuple[str, ...]:
    """A rubric and those that the setting `together` joins it to, in the setting's order."""
    together = history.settings.together
    return together if rubric in together else (rubric,)
