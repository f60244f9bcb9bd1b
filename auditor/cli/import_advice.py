"""The one command line that answers all of an import's questions."""

import re

import typer

from auditor.errors import InputError
from auditor.importers.summary import questions_in
from auditor.util.shell_words import for_shell

Option = tuple[str, str]
"""An option and its value, which is empty for a switch."""
_REPEATED = ("--map", "--value", "--ignore", "--threshold")
_BLANK = re.compile(r"\b(ROLE|COLUMN|MEANING|SCORE|RUBRIC|FIELD|MODEL|SHEET|ENCODING|NAME)\b")
_PASSWORD = re.compile(r"(://[^:/@]*):[^/]*@|([?&]password=)[^&]*")


def with_answers(problem: InputError, context: typer.Context) -> InputError:
    """The problem, followed by the command as it was given with every answer added."""
    given = _given(context)
    asked = (option for question in questions_in(problem) for option in question.answer)
    answers = [option for option in dict.fromkeys(asked) if option not in given]
    if not answers:
        return problem
    kept = [old for old in given if not any(_replaces(new, old) for new in answers)]
    location = _PASSWORD.sub(
        lambda match: f"{match[1]}@" if match[1] else match[2], context.params["location"]
    )
    words = ["auditor", "import", location, *map(str, context.params["paths"])]
    for option, value in (*kept, *answers):
        words += [option, value] if value else [option]
    line = for_shell(*words)
    blanks = dict.fromkeys(blank for _, value in answers for blank in _BLANK.findall(value))
    lead = f"Fill in {', '.join(blanks)}, and run" if blanks else "If that is what you want, run"
    return InputError(f"{problem}\n{lead}:\n  {line}")


def _given(context: typer.Context) -> list[Option]:
    given = []
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        if value and parameter.opts[0].startswith("--"):
            for each in value if isinstance(value, list | tuple) else [value]:
                given.append((parameter.opts[0], "" if each is True else str(each)))
    return given


def _replaces(new: Option, old: Option) -> bool:
    """Whether the two would contradict each other."""
    if (new[0], old[0]) == ("--ignore", "--map"):
        return new[1] == old[1].rpartition("=")[2]
    if new[0] != old[0] or new[0] not in _REPEATED:
        return new[0] == old[0]
    (role, _, column), (old_role, _, old_column) = new[1].rpartition("="), old[1].rpartition("=")
    return bool(role) and (role == old_role or (new[0] == "--map" and column == old_column))
